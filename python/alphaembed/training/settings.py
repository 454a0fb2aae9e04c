"""The settings that decide a model."""

from dataclasses import dataclass

from .._arrays import MAX_DIM
from .._settings import Settings, integer, number, setting


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Settings):
    dim: int = setting(100, integer(1, MAX_DIM), "Numbers in a vector.", int)
    epochs: int = setting(25, integer(1), "Passes over the counts.", int)
    x_max: float = setting(
        100.0, number(0, above=True), "The count from which a cell has full weight.", float
    )
    power: float = setting(0.75, number(0, 100), "A smaller count x has weight (x / x_max)^power.", float)
    learning_rate: float = setting(0.05, number(0, 1e6, above=True), "AdaGrad's first step size.", float)
    seed: int = setting(0, integer(0, 2**64 - 1), "Decides the starting values and the order of cells.", int)
