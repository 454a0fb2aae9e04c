"""Linear algebra on tall float32 matrices, in blocks of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Float32, Float64, blocks
from ._running import Run

_BLOCK = 1 << 20


def total(shape: tuple[int, ...], term: Callable[[slice], NDArray[Any]], run: Run) -> Float64:
    """The float64 sum of `term` over the blocks of rows, in an order that the threads don't change."""
    return np.asarray(
        sum(part.astype(np.float64) for part in run.map(term, blocks(shape[0], shape[1], _BLOCK)))
    )


def mean_row(vectors: Float32, run: Run) -> Float64:
    return total(vectors.shape, lambda rows: vectors[rows].sum(axis=0, dtype=np.float64), run) / len(vectors)


def update(vectors: Float32, new: Callable[[slice], Float32], run: Run) -> Float32:
    run.each(lambda rows: np.copyto(vectors[rows], new(rows)), blocks(len(vectors), vectors.shape[1], _BLOCK))
    return vectors


def procrustes(products: Float64) -> Float32:
    """The orthogonal R that brings a · R closest to b, from aᵀb."""
    left, _, right = np.linalg.svd(products)
    return np.asarray(left @ right, np.float32)


def whitening(covariance: Float64, rows: int, power: float) -> Float64:
    """`covariance` to a negative `power`, up to a scale, in at most one direction for each ten `rows`.

    Whitening as many directions as there are rows would make all the rows orthogonal.
    """
    values, directions = np.linalg.eigh(covariance)
    floor = max(values[-min(len(values), max(2, rows // 10))], 1e-6 * values[-1])
    gains = (np.maximum(values, floor) / floor) ** power if floor > 0 else np.ones_like(values)
    return np.asarray((directions * gains) @ directions.T)


def table_of(values: Float32, weights: Float64 | None = None) -> _core.alpha.Table:
    """`values`, each row times its weight, ready for `sparse_product`."""
    table = _core.alpha.Table(*values.shape)
    for rows in blocks(*values.shape):
        table.fill(
            rows.start,
            values[rows] if weights is None else values[rows] * weights[rows, None].astype(np.float32),
        )
    return table


def sparse_product(
    indptr: NDArray[Any], indices: NDArray[Any], data: NDArray[Any], table: _core.alpha.Table, run: Run
) -> Float32:
    csr = (np.asarray(indptr, np.int64), np.asarray(indices, np.int32), np.asarray(data, np.float32))
    return _core.alpha.sparse_product(run.runner, csr, table)
