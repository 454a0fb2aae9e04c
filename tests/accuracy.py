"""The accuracy that α-embeddings promise, and the definition that they are held to."""

import numpy as np
from scipy.special import log_softmax, softmax

from alphaembed import geometry


def random_model(m, n, d, seed=0):
    """u, v, a Zipf-like reference and context biases. The logits have a spread of about 1."""
    rng = np.random.default_rng(seed)
    u, v = (rng.standard_normal((rows, d), np.float32) / np.float32(d**0.25) for rows in (m, n))
    return u, v + np.float32(0.2), 1 / rng.permutation(np.arange(1, n + 1)), rng.standard_normal(n)


def unit(w):
    w = np.asarray(w, np.float64)
    w = w / np.abs(w).max(axis=-1, keepdims=True)
    return w / np.linalg.norm(w, axis=-1, keepdims=True)


def definition(u, v, alpha, q=None, c=None, t=0):
    """The direction of I^(t/2) W."""
    q = np.full(len(v), 1 / len(v)) if q is None else q / q.sum()
    fisher = geometry.fisher_matrix(v, q)
    if abs(alpha) <= 10 and q.min() > 1e-30:
        return geometry.embedding(u, v, alpha, q, c) @ geometry.fisher_power(fisher, t / 2)
    # p^β is beyond float64 here, so each row is rescaled by its softmax.
    beta, s = (1 - alpha) / 2, np.float64(u) @ np.float64(v).T + (0 if c is None else c)
    weights = softmax(beta * log_softmax(s, axis=1) + (1 - beta) * np.log(q), axis=1)
    return weights @ geometry.centred_statistics(v, q) @ geometry.fisher_power(fisher, t / 2 - 1) / beta


def assert_close_directions(w, exact, alpha):
    error = np.linalg.norm(w - unit(exact), axis=-1).max()
    assert error <= 1e-4 * max(1, abs(alpha) / 10), f"α = {alpha}"
