"""The experiment's own settings, and the paper's."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._arrays import MAX_DIM
from .._settings import Settings, flag, integer, number, optional, setting
from ..evaluation.selection import TUNING_SHARE
from ..evaluation.sweeping import ALPHAS, check_alphas, parse_alphas

PAPER: dict[str, Any] = {
    "stop_words": "english",
    "min_count": 1000,
    "rare": "unk",
    "window": 10,
    "dims": (100, 200, 300),
    "epochs": 1000,
}
USUAL_SETS = ("wordsim353", "men", "simlex999", "rw", "mturk771", "scws", "google")
_FEW_ALPHAS = (-30.0, -16.0, -8.0, -6.0, -4.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 4.0, 10.0)


def _dims(name: str, value: Any) -> list[int]:
    dims = [integer(1, MAX_DIM)(name, dim) for dim in (value if isinstance(value, Iterable) else [value])]
    if not dims:
        raise ValueError(f"{name} must hold at least one dimension")
    return list(dict.fromkeys(dims))


def _parse_dims(text: str | tuple[int, ...]) -> list[int]:
    return [int(dim) for dim in (text.split(",") if isinstance(text, str) else text)]


def _finite_alphas(name: str, value: Any) -> list[float]:
    alphas = sorted(set(check_alphas(name, value)) - {-math.inf})
    if not alphas or math.isinf(alphas[-1]):
        raise ValueError(f"{name} must hold finite values; the limit embeddings are always scored")
    return alphas


@dataclass(frozen=True, kw_only=True)
class ExperimentSettings(Settings):
    dims: Iterable[int] = setting((100,), _dims, "The dimensions to train, such as 100,300.", _parse_dims)
    alphas: list[float] | None = setting(
        None,
        optional(_finite_alphas),
        "Values and START:STOP:COUNT ranges, with commas.  [default: 181 for similarity, 13 for the rest]",
        parse_alphas,
    )
    tuning_share: float = setting(
        TUNING_SHARE, number(0, 1, above=True), "The share of the items to choose α on.", float
    )
    track_every: int | None = setting(
        None, optional(integer(1)), "Score after every so many epochs.  [default: 1, 2, 5, 10, 20, …]", int
    )
    analogies_at_alpha: bool = setting(
        False, flag, "Also score analogies at each variant's chosen α, which embeds every word 12 times."
    )

    def grid(self, kind: str) -> list[float]:
        """Each α costs a clustering or a classifier for the other kinds, so they get fewer."""
        return self.alphas or list(ALPHAS[1:] if kind == "similarity" else _FEW_ALPHAS)

    def tracked(self, epochs: int) -> list[int]:
        steps: Iterable[int] = (step * 10**power for power in range(19) for step in (1, 2, 5))
        if self.track_every is not None:
            steps = range(self.track_every, epochs, self.track_every)
        return [*(epoch for epoch in steps if epoch < epochs), epochs]
