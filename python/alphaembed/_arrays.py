"""Checks of users' arrays, and work on them in blocks of rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_DIM = 16_384
Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]


def blocks(rows: int, columns: int, values: int = 1 << 18) -> Iterator[slice]:
    """Runs of rows that hold about `values` values: they stay in cache, and Ctrl-C is heard between them."""
    step = max(1, values // max(1, columns))
    return (slice(start, min(rows, start + step)) for start in range(0, rows, step))


def real(name: str, values: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def real_matrix(
    name: str, values: ArrayLike, rows: int | None = None, columns: int | None = None
) -> NDArray[Any]:
    """`values` as a 2-D array in its own dtype, with values that float32 can hold."""
    array = real(name, values)
    if array.ndim != 2 or not 1 <= array.shape[1] <= MAX_DIM:
        raise ValueError(f"{name} must be a matrix of 1 to {MAX_DIM:,} columns, not of shape {array.shape}")
    for axis, expected, what in ((0, rows, "rows"), (1, columns, "columns")):
        if expected is not None and array.shape[axis] != expected:
            raise ValueError(f"{name} must have {expected} {what}, but has {array.shape[axis]}")
    with np.errstate(over="ignore"):
        for block in blocks(*array.shape):
            finite = np.isfinite(array[block].astype(np.float32, copy=False))
            if not finite.all():
                row = block.start + int(np.argmin(finite.all(axis=1)))
                raise ValueError(f"{name} has NaN, an infinity or a value too large for float32 in row {row}")
    return array


def matrix(name: str, values: ArrayLike, rows: int | None = None, columns: int | None = None) -> Float32:
    """`values` as a finite, C-contiguous float32 matrix. It is copied only if it isn't one."""
    return np.require(real_matrix(name, values, rows, columns), np.float32, ("C", "A"))


def vector(name: str, values: ArrayLike, length: int) -> Float64:
    array = real(name, values).astype(np.float64)
    if array.shape != (length,):
        raise ValueError(f"{name} must have one value per word, {length} in all, not shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has NaN or an infinity at index {np.argmin(np.isfinite(array))}")
    return array


def unit_rows(values: NDArray[Any], out: Float32 | None = None) -> Float32:
    """The rows at unit length, in float32. A zero row stays zero. `out` may be `values`."""
    out = np.empty(values.shape, np.float32) if out is None else out
    for block in blocks(*values.shape):
        rows = values[block].astype(np.float64)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        rows *= 1 / np.where(lengths > 0, lengths, 1)[:, None]
        out[block] = rows
    return out
