"""The settings of a supervised recipe's features. A model file stores those that it was trained on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from ..core.model import RETRAIN
from ..errors import InputError
from .beam_lines import beam_line_space, cartesian_space
from .classifier import strongest_feature
from .enhance import MAPPINGS, clahe, repeated_median, subtract_background
from .features import VECTORS, Features, vesselness_filter
from .pooling import centre_responses
from .proposer import Filter, VoxelProposer
from .wavelets import bank_2017, bank_thesis

PARTS: dict[str, Filter] = {"magnitude": np.abs, "even": np.real}
CHOICES: dict[str, tuple[object, ...]] = {
    "background": (False, True),
    "median_passes": tuple(range(6)),
    "beam_lines": (False, True),
    "clahe": (None, *MAPPINGS),
    "vector": tuple(VECTORS),
    "wavelet": ("2017", "thesis"),
    "part": tuple(PARTS),
    "window": (1, 2, 3, 4, 5),
    "group": (1, 2, 3, 4),
}
RANGES = {
    "wavelength": (3, 16),
    "bandwidth": (0.3, 2),
    "gamma_x": (0.01, 1.5),
    "gamma_y": (0.01, 1.5),
    "roll_degrees": (0, 90),
    "sigma": (0.5, 8),
    "alpha": (0.01, 10),
    "beta": (0.01, 10),
    "c": (0.001, 10),
}


@dataclass(frozen=True)
class Design:
    """Lengths are in voxels of the working grid, about two to the width of a needle's echo."""

    background: bool = False
    median_passes: int = 0
    beam_lines: bool = False
    clahe: str | None = None
    vector: str = "F_G"
    wavelet: str = "2017"
    wavelength: float = 5.0
    bandwidth: float = 1.5
    gamma_x: float = 1.3
    gamma_y: float = 0.4
    roll_degrees: float = 0.0
    part: str = "even"
    window: int = 2
    group: int = 1
    sigma: float = 1.2
    alpha: float = 0.5
    beta: float = 0.5
    c: float = 0.2

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if name in CHOICES:
                if not any(value == choice and type(value) is type(choice) for choice in CHOICES[name]):
                    raise InputError(f"The setting {name} is {value!r}; choose from {CHOICES[name]}.")
            elif not (isinstance(value, int | float) and RANGES[name][0] <= value <= RANGES[name][1]):
                raise InputError("The setting {} is {!r}; give {} to {}.".format(name, value, *RANGES[name]))

    @classmethod
    def stored(cls, settings: Mapping[str, Any]) -> "Design":
        if set(settings) != {field.name for field in fields(cls)}:
            raise InputError(f"The model was trained on other features than this version computes. {RETRAIN}")
        return cls(**settings)

    @property
    def feature_count(self) -> int:
        responses = 144 if self.wavelet == "2017" else 60
        return len(range(2 + responses)[VECTORS[self.vector]])

    @property
    def denoise(self) -> tuple[Filter, ...]:
        background = (subtract_background,) if self.background else ()
        return (
            *background,
            *([partial(repeated_median, passes=self.median_passes)] if self.median_passes else []),
        )

    @property
    def enhance(self) -> tuple[Filter, ...]:
        return (partial(clahe, mapping=self.clahe),) if self.clahe else ()

    def proposer(self, classify: Filter = strongest_feature) -> VoxelProposer:
        shape: dict[str, Any] = {
            "wavelength": self.wavelength,
            "bandwidth": self.bandwidth,
            "gamma_y": self.gamma_y,
        }
        thesis = self.wavelet == "thesis"
        features = Features(
            vector=self.vector,
            bank=partial(bank_thesis, **shape)
            if thesis
            else partial(bank_2017, gamma_x=self.gamma_x, roll_degrees=self.roll_degrees, **shape),
            part=PARTS[self.part],
            vesselness=partial(
                vesselness_filter, sigma=self.sigma, alpha=self.alpha, beta=self.beta, c=self.c
            ),
            centre=partial(centre_responses, flips=thesis),
            window=self.window,
            group=self.group,
        )
        space = beam_line_space if self.beam_lines else cartesian_space
        return VoxelProposer(self.denoise, space, self.enhance, features, classify)
