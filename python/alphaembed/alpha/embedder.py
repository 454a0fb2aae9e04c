"""α-embeddings of the model's distributions p_w, a range of rows at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arrays import Float32, Float64, blocks, matrix, vector
from .._linear import table_of, update
from .._parallel import one_blas_thread
from .._running import Run
from .._settings import flag, integer
from .tangent import TangentSpace

MIN_SWEEP = 10
"""From this many α on, one sweep costs less than a pass for each."""
MAX_SWEEP_BETA = 16.0
"""A sweep needs bins in proportion to |β|."""
MAX_BETA = 1e15
"""Far past this, β·t would overflow float32. The weights have long since reached their limit."""

Piece = tuple[int, slice, Float32]
"""The index of an α, a range of rows, and their embeddings."""


class Embedder:
    """Everything about W that doesn't depend on the words or on α."""

    def __init__(self, space: TangentSpace, context_bias: ArrayLike | None, k: int, normalize: bool) -> None:
        self.space = space
        self.k, self.normalize = integer(1, space.n)("k", k), flag("normalize", normalize)
        bias = np.zeros(space.n) if context_bias is None else vector("context_bias", context_bias, space.n)
        # t = u·Δv + offset is s − log q, centred under q.
        offsets = bias - space.log_q
        constant = np.ptp(offsets) <= 1e-14 * (np.abs(bias).max() + np.abs(space.log_q).max())
        self.offsets: Float64 = np.zeros(space.n) if constant else offsets - (space.q * offsets).sum()

    @property
    def run(self) -> Run:
        return self.space.run

    def embed(self, u: NDArray[Any], alphas: Sequence[float]) -> Float32:
        """K × m × d."""
        w = np.empty((len(alphas), *u.shape), np.float32)
        for index, rows, piece in self.pieces(u, alphas):
            update(w[index, rows], piece.__getitem__, self.run)
        return w

    def pieces(self, u: NDArray[Any], alphas: Sequence[float]) -> Iterator[Piece]:
        return self._pieces(u, alphas) if self.run.client is None else self._cluster_pieces(u, alphas)

    def log_partition(self, u: Float32) -> Float64:
        """log Σ q e^t of each row."""
        if self.run.client is not None:
            from ..cluster.embedding import by_rows

            log_z = np.empty(len(u))
            for rows, part in by_rows(self, Embedder.log_partition, u, 16):
                log_z[rows] = part
                self.run.advance(len(part))
            return log_z
        sums, exponent = self._attend(u, table_of(np.ones((self.space.n, 1), np.float32)), [1.0])
        total = sums[:, 0].astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.logaddexp(0, np.log(np.maximum(total, 0)) + exponent * math.log(2)))

    def _cluster_pieces(self, u: NDArray[Any], alphas: Sequence[float]) -> Iterator[Piece]:
        from ..cluster.embedding import by_rows

        _ = self.space.transform  # made once, so that all workers have the same bits
        with self.run.bar("embedding", len(u) * len(alphas), " vectors") as advance:
            for rows, w in by_rows(self, Embedder.embed, u, 4 * self.space.dim * max(1, len(alphas)), alphas):
                advance(w.shape[0] * w.shape[1])
                yield from ((index, rows, piece) for index, piece in enumerate(w))

    def _pieces(self, u: NDArray[Any], alphas: Sequence[float]) -> Iterator[Piece]:
        betas = {index: (1 - alpha) / 2 for index, alpha in enumerate(alphas)}
        swept = [index for index, beta in betas.items() if 0 < abs(beta) <= MAX_SWEEP_BETA]
        swept = swept if len(swept) >= MIN_SWEEP else []
        groups = ([swept] if swept else []) + [[index] for index in sorted(betas.keys() - set(swept))]
        # Lengths take one more pass for each group that is summed.
        more = 0 if self.normalize else sum(0 < abs(betas[group[0]]) < math.inf for group in groups)
        with self.run.bar("embedding", len(u) * (len(alphas) + more), " vectors"):
            for group in groups:
                # Whole tasks of the kernels for every thread, in about 16 MB a thread.
                step = 64 * self.run.threads * max(1, (1 << 16) // (len(group) * self.space.dim))
                for rows in blocks(len(u), 1, step):
                    found = self._rows(u[rows], [betas[index] for index in group])
                    yield from ((index, rows, w) for index, w in zip(group, found, strict=True))

    def _rows(self, u: NDArray[Any], betas: list[float]) -> list[Float32]:
        if math.isinf(betas[0]):
            return [self._limit(matrix("u", u), np.float32(math.copysign(1, betas[0])))]
        u = self.space.without_null_rows(u)
        if betas[0] == 0:
            self.run.advance(len(u))
            return [self._linear(u)]
        return self._softmax(matrix("u", u), betas)

    def _linear(self, u: NDArray[Any]) -> Float32:
        """α = 1: Σ q t Δv = u I + Cov_q(v, c − log q)."""
        slope, intercept = self._line
        return self._by_blocks(len(u), lambda rows: u[rows] @ slope + intercept)

    @cached_property
    @one_blas_thread()
    def _line(self) -> tuple[Float64, Float64]:
        space = self.space
        return space.fisher @ space.transform, space.expectation(self.offsets) @ space.transform

    def _limit(self, u: Float32, sign: np.float32) -> Float32:
        """α = ∓inf: ±Δv summed over the k contexts with the highest ±t."""
        space, runner = self.space, self.run.runner
        keys = matrix("v", space.v)  # not centred: rounding would break ties
        index = _core.alpha.Index(runner, keys, float(sign) * self.offsets, cosine=False)
        transform = float(sign) * space.transform
        parts = []
        for queries in (u[rows] for rows in blocks(len(u), self.k, 1 << 22)):
            best, _ = index.search(
                runner, keys, queries if sign > 0 else -queries, self.k, np.empty(0, np.int64), []
            )
            parts.append(self._sum_contexts(best, transform))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _sum_contexts(self, contexts: NDArray[np.int64], transform: Float64) -> Float32:
        def sums(rows: slice) -> Float64:
            total = self.space.centred(contexts[rows, 0])
            for column in contexts[rows, 1:].T:
                total += self.space.centred(column)
            return total @ transform

        return self._by_blocks(len(contexts), sums)

    def _softmax(self, u: Float32, betas: list[float]) -> list[Float32]:
        """Σ l Δv = (e^(−βA) / β) Σ q expm1(βt) Δv, where A = log Σ q e^t."""
        held = np.clip(betas, -MAX_BETA, MAX_BETA).tolist()
        sums, exponents = self._attend(u, self.space.values, held)
        log_scales = exponents.reshape(len(u), -1) * math.log(2) - np.log(np.abs(betas))
        if not self.normalize:
            log_scales -= np.outer(self.log_partition(u), held)
        signs = np.tile(np.sign(betas).astype(np.float32), len(u))[:, None]
        w = self._by_blocks(len(sums), lambda rows: sums[rows] * signs[rows], log_scales.ravel(), sums)
        return [w[index :: len(betas)] for index in range(len(betas))]

    def _attend(self, u: Float32, values: _core.alpha.Table, betas: list[float]) -> tuple[Float32, Float64]:
        space, offsets = self.space, matrix("context_bias", self.offsets[:, None]).ravel()
        return _core.alpha.attend(self.run.runner, u, space.keys, offsets, space.log_q, values, betas)

    def _by_blocks(
        self,
        count: int,
        sums: Callable[[slice], NDArray[Any]],
        log_scales: Float64 | None = None,
        out: Float32 | None = None,
    ) -> Float32:
        w = np.empty((count, self.space.dim), np.float32) if out is None else out

        def finish(rows: slice) -> None:
            w[rows] = self.space.finish(
                sums(rows), 0.0 if log_scales is None else log_scales[rows], self.normalize
            )

        self.run.each(finish, blocks(*w.shape))
        return w
