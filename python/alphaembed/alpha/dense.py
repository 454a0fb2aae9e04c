"""α-embeddings of anyone's arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays import Float32, Float64, blocks, matrix, real_matrix
from .._files import PathLike
from .._running import Client, Run
from .embedder import Embedder
from .settings import check_alpha
from .tangent import TangentSpace, log_normalised, log_reference, statistics


def alpha_embeddings(
    u: ArrayLike,
    v: ArrayLike,
    alpha: float | Iterable[float],
    *,
    reference: ArrayLike | None = None,
    context_bias: ArrayLike | None = None,
    metric: str | float = "identity",
    normalize: bool = True,
    client: Client | None = None,
    scratch: PathLike | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Float32:
    """The α-embeddings of the distributions p_w(χ) ∝ exp(u_w·v_χ + c_χ), one for each row of `u`.

    `alpha` may be ±inf, or K values, which gives K × m × d. `reference` is positive weights, or None for
    uniform. `metric` is "identity", "fisher" or a number t: the result is I^(t/2) W, so that plain dot
    products are right. Without `normalize`, a W that float32 can't hold raises `OverflowError`.
    With a Dask `client`, its workers embed the rows, and must all see the folder `scratch`.
    """
    given: Any = alpha.tolist() if isinstance(alpha, np.ndarray) else alpha
    several = isinstance(given, Iterable) and not isinstance(given, str)
    alphas = [check_alpha("alpha", value) for value in (given if several else [given])]
    run = Run(threads, progress, client, scratch)
    w = _embed(u, v, alphas, reference, context_bias, metric, 1, normalize, run)
    return w if several else w[0]


def limit_embeddings(
    u: ArrayLike,
    v: ArrayLike,
    *,
    k: int = 1,
    reference: ArrayLike | None = None,
    context_bias: ArrayLike | None = None,
    metric: str | float = "identity",
    normalize: bool = True,
    client: Client | None = None,
    scratch: PathLike | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Float32:
    """The limit α → −∞: I⁻¹ Δv, summed over the `k` contexts with the highest p_w / q.

    Ties go to the lowest index. The other arguments are those of `alpha_embeddings`.
    """
    run = Run(threads, progress, client, scratch)
    return np.asarray(_embed(u, v, [-np.inf], reference, context_bias, metric, k, normalize, run)[0])


def model_unigram(
    u: ArrayLike,
    v: ArrayLike,
    *,
    client: Client | None = None,
    scratch: PathLike | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Float64:
    """The model's marginal q(w) = Z_w / Σ Z, with Z_w = Σ_χ exp(u_w·v_χ)."""
    checked, run = statistics(v), Run(threads, progress, client, scratch)
    return np.exp(log_model_unigram(matrix("u", u, columns=checked.shape[1]), checked, None, run))


def log_model_unigram(u: Float32, v: NDArray[Any], context_bias: ArrayLike | None, run: Run) -> Float64:
    if not len(u):
        raise ValueError("u must have at least one row")
    space = TangentSpace(v, log_reference(None, len(v)), "identity", run)
    with run.bar("unigram", len(u), " words"):
        log_z = Embedder(space, context_bias, 1, True).log_partition(u)
    if not np.isfinite(log_z).all():
        raise OverflowError("the products u·v are too large for float32; scale the vectors down")
    for rows in blocks(*u.shape):
        log_z[rows] += u[rows] @ space.mean
    return log_normalised(log_z)


def _embed(
    u: ArrayLike,
    v: ArrayLike,
    alphas: list[float],
    reference: ArrayLike | None,
    context_bias: ArrayLike | None,
    metric: str | float,
    k: int,
    normalize: bool,
    run: Run,
) -> Float32:
    checked = statistics(v)
    queries = real_matrix("u", u, columns=checked.shape[1])
    space = TangentSpace(checked, log_reference(reference, len(checked)), metric, run)
    return Embedder(space, context_bias, k, normalize).embed(queries, alphas)
