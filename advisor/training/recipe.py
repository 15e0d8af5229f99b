"""The settings of a training run. The defaults made the shipped weights."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    steps: int = 24_000
    batch_size: int = 512
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.3
    seed: int = 0
