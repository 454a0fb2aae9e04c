"""The tangent space at the reference q, where every α-embedding lives."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arrays import Float32, Float64, blocks, real_matrix, unit_rows, vector
from ..geometry import fisher_power
from .settings import METRICS, check_metric


def log_normalised(log_weights: Float64) -> Float64:
    shifted = log_weights - log_weights.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))


def log_reference(reference: ArrayLike | None, n: int) -> Float64:
    if reference is None:
        return np.full(n, -np.log(n))
    if isinstance(reference, str):
        raise ValueError(f"reference must be None or weights here; GloveModel.embed takes {reference!r}")
    weights = vector("reference", reference, n)
    if weights.min() <= 0:
        raise ValueError(f"reference must be positive, but index {weights.argmin()} is {weights.min():g}")
    return log_normalised(np.log(weights))


def statistics(v: ArrayLike) -> NDArray[Any]:
    checked = real_matrix("v", v)
    if not len(checked):
        raise ValueError("v must have at least one row")
    return checked


class TangentSpace:
    """ΔV and the Fisher matrix I, in float64. A sum of rows of ΔV has the coordinates sum · I^(t/2 − 1)."""

    def __init__(self, v: NDArray[Any], log_q: Float64, metric: str | float = "identity") -> None:
        metric = check_metric("metric", metric)
        self.v, self.log_q, self.q = v, log_q, np.exp(log_q)
        self.n, self.dim = v.shape
        self._power = (METRICS[metric] if isinstance(metric, str) else metric) / 2 - 1
        # Measured from one row, a constant column's mean is exact.
        self.mean = v[self.q.argmax()].astype(np.float64)
        self.mean = self.mean + sum(self.q[block] @ self.centred(block) for block in self.blocks())

    def blocks(self) -> list[slice]:
        return list(blocks(self.n, self.dim))

    def centred(self, rows: slice | NDArray[np.int64]) -> Float64:
        """Rows of ΔV."""
        centred = self.v[rows].astype(np.float64, order="C")
        centred -= self.mean
        return centred

    @cached_property
    def keys(self) -> Float32:
        keys = np.empty(self.v.shape, np.float32)
        for block in self.blocks():
            np.subtract(self.v[block], self.mean, out=keys[block], casting="same_kind")
        return keys

    @cached_property
    def fisher(self) -> Float64:
        fisher = np.zeros((self.dim, self.dim))
        for block in self.blocks():
            weighted = self.centred(block)
            weighted *= np.sqrt(self.q[block])[:, None]
            fisher += weighted.T @ weighted
        return fisher

    @cached_property
    def _scale(self) -> float:
        return float(self.fisher.diagonal().max()) or 1.0

    @cached_property
    def transform(self) -> Float64:
        """I^(t/2 − 1), over a constant that keeps the values within float32. `finish` restores it."""
        return np.asarray(fisher_power(self.fisher / self._scale, self._power) / np.sqrt(self._scale))

    @cached_property
    def values(self) -> _core.alpha.Table:
        """ΔV · `transform`. Applying I⁻¹ to float32 sums instead would lose digits."""
        table = _core.alpha.Table(self.n, self.dim)
        for block in self.blocks():
            table.fill(block.start, (self.centred(block) @ self.transform).astype(np.float32))
        return table

    def finish(self, sums: NDArray[Any], log_scales: Float64 | float, normalize: bool) -> Float32:
        """W from sums of `values`, each of which still lacks a factor e^log_scale."""
        if not np.isfinite(sums).all():
            raise OverflowError("the products u·v are too large for float32; scale the vectors down")
        if normalize:
            return unit_rows(sums, sums if sums.dtype == np.float32 else None)
        log_scales = log_scales + (self._power + 0.5) * np.log(self._scale)
        with np.errstate(over="ignore"):
            w: Float32 = (sums * np.exp(np.minimum(log_scales, 700)).reshape(-1, 1)).astype(np.float32)
        if (
            not np.isfinite(w).all()
            or (sums.any(axis=1) & (np.abs(w).max(axis=1) < np.finfo(w.dtype).tiny)).any()
        ):
            raise OverflowError(
                "W is outside the range of float32 at this α; normalize=True gives its direction"
            )
        return w
