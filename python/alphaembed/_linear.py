"""Linear algebra on tall float32 matrices, in blocks of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Float32, Float64, blocks
from ._running import Run

_BLOCK = 1 << 20


def gram(a: Float32, b: Float32) -> Float64:
    """aᵀb, summed in float64."""
    total = np.zeros((a.shape[1], b.shape[1]))
    for rows in blocks(len(a), a.shape[1], _BLOCK):
        total += a[rows].T @ b[rows]
    return total


def transform(a: Float32, square: Float64) -> Float32:
    """Replaces `a` by a · `square`."""
    rounded = square.astype(np.float32)
    for rows in blocks(len(a), a.shape[1], _BLOCK):
        a[rows] = a[rows] @ rounded
    return a


def procrustes(a: Float32, b: Float32) -> Float64:
    """The orthogonal R that brings a · R closest to b."""
    left, _, right = np.linalg.svd(gram(a, b))
    return np.asarray(left @ right)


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
