"""The tangent space at the reference q, where every α-embedding lives."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arrays import Float32, Float64, blocks, real_matrix, unit_rows, vector
from .._parallel import one_blas_thread
from .._running import Run
from ..geometry import fisher_spectrum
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

    def __init__(self, v: NDArray[Any], log_q: Float64, metric: str | float, run: Run) -> None:
        metric = check_metric("metric", metric)
        if len(v) > 1 and log_q.max() > -1e-15:
            # The other words would span the tangent space, and their terms are lost beside that one's.
            raise ValueError(
                f"the reference gives index {log_q.argmax()} all but 1e-15 of its weight; use a flatter one"
            )
        self.v, self.log_q, self.q, self.run = v, log_q, np.exp(log_q), run
        self.n, self.dim = v.shape
        self._power = (METRICS[metric] if isinstance(metric, str) else metric) / 2 - 1
        # Measured from one row, a constant column's mean is exact.
        self.mean = v[self.q.argmax()].astype(np.float64)
        self.mean = self.mean + self.expectation(1.0)

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's worker gives it a `run` of its own."""
        return vars(self) | {"run": None}

    def _blocks(self) -> Iterator[slice]:
        """Runs of rows, long enough that a d × d matrix for each costs little."""
        return blocks(self.n, self.dim, max(1 << 18, 2 * self.dim**2))

    def centred(self, rows: slice | NDArray[np.int64]) -> Float64:
        """Rows of ΔV."""
        centred = self.v[rows].astype(np.float64, order="C")
        centred -= self.mean
        return centred

    def expectation(self, factors: Float64 | float) -> Float64:
        """E_q[factor · Δv]."""
        weights = self.q * factors
        return self._sum(lambda rows: weights[rows] @ self.centred(rows))

    def _sum(self, term: Callable[[slice], Float64]) -> Float64:
        return np.asarray(sum(self.run.map(term, self._blocks())))

    @cached_property
    def keys(self) -> Float32:
        keys = np.empty(self.v.shape, np.float32)
        self.run.each(lambda rows: np.copyto(keys[rows], self.centred(rows)), self._blocks())
        return keys

    @cached_property
    def fisher(self) -> Float64:
        def term(rows: slice) -> Float64:
            weighted = self.centred(rows)
            weighted *= np.sqrt(self.q[rows])[:, None]
            return weighted.T @ weighted

        return self._sum(term)

    @cached_property
    def _scale(self) -> float:
        return float(self.fisher.diagonal().max()) or 1.0

    @cached_property
    @one_blas_thread()
    def _spectrum(self) -> tuple[Float64, Float64]:
        return fisher_spectrum(self.fisher / self._scale)

    @cached_property
    @one_blas_thread()
    def transform(self) -> Float64:
        """I^(t/2 − 1), over a constant that keeps the values within float32. `finish` restores it."""
        values, vectors = self._spectrum
        return np.asarray((vectors * (values**self._power / np.sqrt(self._scale))) @ vectors.T)

    @cached_property
    def values(self) -> _core.alpha.Table:
        """ΔV · `transform`. Applying I⁻¹ to float32 sums instead would lose digits."""
        table, transform = _core.alpha.Table(self.n, self.dim), self.transform
        for start, values in self.run.map(
            lambda rows: (rows.start, (self.centred(rows) @ transform).astype(np.float32)),
            self._blocks(),
        ):
            table.fill(start, values)
        return table

    @one_blas_thread()
    def without_null_rows(self, u: NDArray[Any]) -> NDArray[Any]:
        """Zeroes the rows that a singular I can't see, whose logits would be nothing but rounding."""
        _, seen = self._spectrum
        if seen.shape[1] == self.dim:
            return u
        null = np.abs(u @ seen).max(axis=1, initial=0) <= 1e-12 * np.abs(u).max(axis=1)
        return np.where(null[:, None], 0, u)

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
