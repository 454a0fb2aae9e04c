"""The objects of "Natural Alpha Embeddings" (Volpi and Malagò), by their definitions, in float64.

This module is for reading and for checking: it holds an m×n array where `alpha_embeddings` works in tiles.

A distribution lies along the last axis, so `p` may be one or a stack of them. `q` is one reference
distribution, `v` holds the n context vectors, and β = (1 − α) / 2.
"""

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Float64, real, vector
from ._settings import integer, number

EIGENVALUE_CUTOFF = 1e-10


def conditional(u: ArrayLike, v: ArrayLike, context_bias: ArrayLike | None = None) -> Float64:
    """The model p_w(χ) = exp(u_w·v_χ + c_χ) / Z_w, for each row of `u`."""
    logits = _logits(u, v, context_bias)
    return _normalised(np.exp(logits - logits.max(axis=-1, keepdims=True)))


def centred_statistics(v: ArrayLike, q: ArrayLike) -> Float64:
    """ΔV = V − E_q[V]."""
    v = _finite("v", v)
    # Shifting first makes a constant column exactly zero, not rounding noise that I⁻¹ would blow up.
    shifted = v - v[0]
    return np.asarray(shifted - _distribution("q", q) @ shifted)


def fisher_matrix(v: ArrayLike, q: ArrayLike) -> Float64:
    """I = Σ q(χ) Δv_χ Δv_χᵀ."""
    centred = centred_statistics(v, q)
    return np.asarray((centred.T * _distribution("q", q)) @ centred)


def fisher_spectrum(fisher: ArrayLike) -> tuple[Float64, Float64]:
    """The eigenvalues of I, without those below 1e-10 of the largest, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(_finite("fisher", fisher))
    kept = (values > 0) & (values >= EIGENVALUE_CUTOFF * values[-1])
    return values[kept], vectors[:, kept]


def fisher_power(fisher: ArrayLike, exponent: float) -> Float64:
    """The symmetric power I^exponent, on `fisher_spectrum`.

    −1 gives the pseudo-inverse, and 0 the projection on the range of I.
    """
    values, vectors = fisher_spectrum(fisher)
    with np.errstate(over="ignore"):
        powers = _held("the power of the Fisher matrix", values ** number()("exponent", exponent))
    return np.asarray((vectors * powers) @ vectors.T)


def h(p: ArrayLike, alpha: float) -> Float64:
    """The α-representation p^β / β, or log p at α = 1."""
    beta = _beta(alpha)
    p = _measure("p", p, zeros=beta > 0)
    with np.errstate(over="ignore"):
        return _held("h_α(p)", p**beta / beta if beta else np.log(p))


def h_inverse(x: ArrayLike, alpha: float) -> Float64:
    """(βx)^(1/β), or exp x at α = 1. An `x` that `h` can't give is a `ValueError`."""
    beta, x = _beta(alpha), _finite("x", x)
    if (beta > 0 and (x < 0).any()) or (beta < 0 and (x >= 0).any()):
        sign = "negative" if beta > 0 else "zero or positive"
        raise ValueError(f"the point is outside the range of h_α: at α = {alpha:g}, no entry may be {sign}")
    with np.errstate(over="ignore"):
        return _held("h_α⁻¹(x)", (beta * x) ** (1 / beta) if beta else np.exp(x))


def metric(p: ArrayLike, alpha: float) -> Float64:
    """The diagonal p^α of g_α, the metric under which h_α is an isometry of the Fisher–Rao metric."""
    with np.errstate(over="ignore", divide="ignore"):
        diagonal = _measure("p", p) ** number()("alpha", alpha)
        _held("g_α(p)", 1 / diagonal)
        return _held("g_α(p)", diagonal)


def log_map(q: ArrayLike, p: ArrayLike, alpha: float) -> Float64:
    """Log_q(p) = h_α(p) − h_α(q), in a form that keeps its digits near α = 1."""
    beta, q = _beta(alpha), _measure("q", q)
    with np.errstate(all="ignore"):
        log_ratio = np.log(_measure("p", p, zeros=beta > 0)) - np.log(q)
        return _held("Log_q(p)", q**beta * _deformed_log(log_ratio, beta))


def exp_map(q: ArrayLike, a: ArrayLike, alpha: float) -> Float64:
    """Exp_q(a) = h_α⁻¹(h_α(q) + a). It is a positive measure, whose sum need not be 1."""
    return h_inverse(h(q, alpha) + _finite("a", a), alpha)


def geodesic(p: ArrayLike, q: ArrayLike, t: ArrayLike, alpha: float) -> Float64:
    """The α-geodesic from `p` (t = 0) to `q` (t = 1), on the simplex. Several `t` give one row each."""
    t = _finite("t", t)[..., None]
    return _normalised(h_inverse((1 - t) * h(p, alpha) + t * h(q, alpha), alpha))


def divergence(p: ArrayLike, q: ArrayLike, alpha: float) -> Float64:
    """D_α(p‖q) = (1 − Σ p^β q^(1−β)) / (β (1 − β)): KL(p‖q) at α = −1, and KL(q‖p) at α = 1."""
    beta = _beta(alpha)
    p, q = _distribution("p", p, zeros=beta > 0), _distribution("q", q, zeros=beta < 1)
    if alpha < 0:  # D_α(p‖q) = D_−α(q‖p), and the form below is smooth through α = 1 only.
        p, q, beta = q, p, 1 - beta
    with np.errstate(all="ignore"):
        terms = np.where(q > 0, q * _deformed_log(np.log(p) - np.log(q), beta), 0)
    return _held("D_α(p‖q)", terms.sum(axis=-1) / (beta - 1))


def tangent_basis(v: ArrayLike, q: ArrayLike, alpha: float) -> Float64:
    """A = diag(q^β) ΔV, whose columns span the family's tangent space at h_α(q)."""
    return np.asarray(_distribution("q", q)[:, None] ** _beta(alpha) * centred_statistics(v, q))


def project(a: ArrayLike, v: ArrayLike, q: ArrayLike, alpha: float) -> Float64:
    """Π(a) = I⁻¹ Aᵀ g_α(q) a: the coordinates, in A, of the projection of `a` on the tangent space."""
    dual_basis = metric(q, alpha)[:, None] * tangent_basis(v, q, alpha)
    with np.errstate(over="ignore", invalid="ignore"):
        return _held("Π(a)", _finite("a", a) @ dual_basis @ fisher_power(fisher_matrix(v, q), -1))


def embedding(
    u: ArrayLike,
    v: ArrayLike,
    alpha: float,
    reference: ArrayLike | None = None,
    context_bias: ArrayLike | None = None,
) -> Float64:
    """The α-embedding W_w = Π(Log_q(p_w)) of each row of `u`. `reference` is weights, or None for uniform."""
    q = _reference(reference, v)
    return project(log_map(q, conditional(u, v, context_bias), alpha), v, q, alpha)


def limit_embedding(
    u: ArrayLike,
    v: ArrayLike,
    reference: ArrayLike | None = None,
    context_bias: ArrayLike | None = None,
    k: int = 1,
) -> Float64:
    """LE_w = I⁻¹ Σ Δv_χ over the `k` contexts with the highest p_w(χ) / q(χ): W's direction as α → −∞."""
    q = _reference(reference, v)
    ranked = np.argsort(np.log(q) - _logits(u, v, context_bias), axis=-1, kind="stable")
    best = centred_statistics(v, q)[ranked[..., : integer(1, len(q))("k", k)]]
    return np.asarray(best.sum(axis=-2) @ fisher_power(fisher_matrix(v, q), -1))


def similarity(a: ArrayLike, b: ArrayLike, v: ArrayLike, q: ArrayLike, alpha: float) -> Float64:
    """The α-similarity of two distributions: the cosine, under I, of their projected Log maps at `q`.

    It is 0 where either projection is zero.
    """
    root = fisher_power(fisher_matrix(v, q), 0.5)
    x, y = (_direction(project(log_map(q, p, alpha), v, q, alpha) @ root) for p in (a, b))
    return np.asarray((x * y).sum(axis=-1))


def analogy(
    a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike, v: ArrayLike, q: ArrayLike, alpha: float
) -> Float64:
    """How far four distributions are from a : b = c : d, as ‖Π(Log_a(b) − Log_c(d))‖ under I.

    Parallel transport to `q` is a translation in h_α coordinates, so the two Log maps subtract as they are.
    """
    gap = project(log_map(a, b, alpha) - log_map(c, d, alpha), v, q, alpha)
    return np.asarray(np.linalg.norm(gap @ fisher_power(fisher_matrix(v, q), 0.5), axis=-1))


def _beta(alpha: float) -> float:
    return float(1 - number()("alpha", alpha)) / 2


def _deformed_log(log_ratio: Float64, beta: float) -> Float64:
    """(r^β − 1) / β, which tends to log r as β → 0."""
    return np.expm1(beta * log_ratio) / beta if beta else log_ratio


def _logits(u: ArrayLike, v: ArrayLike, context_bias: ArrayLike | None) -> Float64:
    u, v = _finite("u", u), _finite("v", v)
    if v.ndim != 2 or u.shape[-1:] != v.shape[1:]:
        raise ValueError(f"v must be n×d and u must have d columns, but they are {v.shape} and {u.shape}")
    return np.asarray(u @ v.T + (0 if context_bias is None else vector("context_bias", context_bias, len(v))))


def _reference(weights: ArrayLike | None, v: ArrayLike) -> Float64:
    n = len(_finite("v", v))
    return _normalised(
        np.ones(n) if weights is None else _measure("reference", vector("reference", weights, n))
    )


def _normalised(weights: Float64) -> Float64:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _direction(x: Float64) -> Float64:
    x = x / np.maximum(
        np.abs(x).max(axis=-1, keepdims=True), np.finfo(float).tiny
    )  # so that x² can't overflow
    return np.asarray(x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), np.finfo(float).tiny))


def _finite(name: str, values: ArrayLike) -> Float64:
    array = real(name, values).astype(np.float64, copy=False)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has NaN or an infinity")
    return array


def _measure(name: str, values: ArrayLike, zeros: bool = False) -> Float64:
    array = _finite(name, values)
    if (array < 0).any() or not (zeros or array.all()):
        raise ValueError(f"{name} must be {'zero or ' if zeros else ''}positive, but has {array.min():g}")
    return array


def _distribution(name: str, values: ArrayLike, zeros: bool = False) -> Float64:
    array = _measure(name, values, zeros)
    if not np.allclose(array.sum(axis=-1), 1, rtol=0, atol=1e-6):
        raise ValueError(f"{name} must sum to 1 along its last axis: divide it by its sum")
    return _normalised(array)


def _held(what: str, values: ArrayLike) -> Float64:
    if not np.isfinite(values).all():
        raise OverflowError(f"{what} is outside the range of float64: use a smaller |α| or exponent")
    return np.asarray(values, np.float64)
