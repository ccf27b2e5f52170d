"""SOAP (Vyas et al., 2024): Adam in the eigenvectors of a matrix's gradients.

Neighbouring samples of a tube are much alike, which makes Adam itself slow. PyTorch has no SOAP.
"""

import torch
from torch import Tensor

MOMENTUM, MEMORY, WEIGHT_DECAY = 0.95, 0.98, 0.05
STEPS_PER_BASIS = 25
"""The eigenvectors turn slowly, and finding them costs more than a step."""


class Soap:
    """Optimises one matrix or vector in place."""

    def __init__(self, weight: Tensor) -> None:
        self.weight, self.steps = weight.detach().view(-1, weight.shape[-1]), 0
        self.mean, self.power = torch.zeros_like(self.weight), torch.zeros_like(self.weight)
        self.covariances = [torch.zeros(size, size) for size in self.weight.shape]
        self.bases = [torch.eye(size) for size in self.weight.shape]

    def step(self, gradient: Tensor, rate: float) -> None:
        gradient = gradient.view_as(self.weight)
        for covariance, side in zip(self.covariances, (gradient, gradient.T), strict=True):
            covariance.addmm_(side, side.T, beta=MEMORY)
        if self.steps % STEPS_PER_BASIS == 0:
            self.bases = [torch.linalg.eigh(each.double())[1].float() for each in self.covariances]
        self.steps += 1
        left, right = self.bases
        self.mean.lerp_(gradient, 1 - MOMENTUM)
        self.power.lerp_((left.T @ gradient @ right).square(), 1 - MEMORY)
        turned = (left.T @ self.mean @ right) / (self.power.sqrt() + 1e-8)
        unbiased = (1 - MEMORY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        # Just after the basis has turned, the powers may belong to other directions.
        update = left @ (turned * unbiased).clip(-1, 1) @ right.T
        self.weight -= rate * (update + WEIGHT_DECAY * self.weight)
