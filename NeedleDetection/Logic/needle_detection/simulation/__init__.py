"""A seeded B-mode simulator, for sample data, training and tests."""

from .examination import Simulation, sample, simulate, simulate_insertion

__all__ = ["Simulation", "sample", "simulate", "simulate_insertion"]
