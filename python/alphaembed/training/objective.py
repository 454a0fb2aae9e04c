"""The weights of the cells, and what a sound loss looks like."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .settings import TrainSettings

_LEAST_MEAN_WEIGHT = 0.004  # text gives more than this, even if every pair is seen once, 15 words apart
_CAPPED_SHARE = 0.002  # about the share of Wikipedia's cells above the default x_max
_HUGE = 1e3  # trained parameters stay below 100


class Objective:
    """Σ f(x) (u·v + b + c − log x)², given the `largest` count and a `sample` of counts.

    AdaGrad's sums start at 1, so tiny weights would mean tiny steps, and vectors that stay random. When no
    count reaches x_max, the kernel therefore gets the largest count as its `.x_max`. That multiplies every
    weight by one constant, which leaves the best parameters as they are, and `.scale` takes it out of the
    loss again. If a few cells would still hold nearly all the weight, they are capped as they are in text.
    """

    def __init__(self, settings: TrainSettings, largest: float, sample: NDArray[np.float32]) -> None:
        self.settings = settings
        counts = sample.astype(np.float64)
        self.x_max = min(settings.x_max, largest)
        if largest < settings.x_max and self._weights(counts).mean() < _LEAST_MEAN_WEIGHT:
            self.x_max = float(np.quantile(counts, 1 - _CAPPED_SHARE))
        self.scale = math.pow(self.x_max / settings.x_max, settings.power)
        # A little more than the mean cost when every parameter is zero.
        self._untrained = float(np.mean(self._weights(counts) * (np.log(counts) ** 2 + 1))) / 2

    @property
    def rule(self) -> tuple[int, float, float, float]:
        """What the kernel takes."""
        return self.settings.dim, self.x_max, self.settings.power, self.settings.learning_rate

    def check_costs(self, costs: Sequence[float], *, warm: bool) -> None:
        """Raises if the last of the kernel's mean costs shows divergence. A warm start may begin anywhere."""
        if len(costs) == 1:
            ceiling = math.inf if warm else 10 * self._untrained
        else:
            # The first steps of the biases overshoot, so a sound run's loss can rise before it falls.
            settled = not warm and len(costs) == self.settings.epochs > 5
            ceiling = costs[0] + self._untrained * (0.05 if settled else 1)
        if not costs[-1] < ceiling:
            raise self._diverged(f"the loss is {costs[-1] * self.scale:.3g} in epoch {len(costs)}")

    def check_size(self, largest_parameter: float) -> None:
        if not largest_parameter < _HUGE:
            raise self._diverged(f"a parameter has reached {largest_parameter:.3g}")

    def _weights(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.power(np.minimum(counts, self.x_max) / self.x_max, self.settings.power)

    def _diverged(self, sign: str) -> ValueError:
        return ValueError(
            f"training diverged: {sign}. Lower learning_rate, which is {self.settings.learning_rate:g}"
        )
