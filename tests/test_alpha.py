"""The dense kernels against the float64 definitions of `geometry`."""

from unittest.mock import MagicMock

import numpy as np
import pytest
from scipy.special import softmax

import alphaembed as ae
from accuracy import assert_close_directions, definition, random_model, unit
from alphaembed import geometry

ALPHAS = [-60, -19, -4, -1, 0, 0.9, 0.999, 1 - 1e-9, 1, 1 + 1e-9, 1.01, 3, 10]


@pytest.mark.parametrize(("m", "n", "d"), [(1, 2, 1), (5, 7, 3), (67, 97, 13), (131, 389, 70)])
def test_matches_the_definition_on_ragged_sizes(simd, m, n, d):
    u, v, q, c = random_model(m, n, d)
    for alpha in ALPHAS:
        w = ae.alpha_embeddings(u, v, alpha, reference=q, context_bias=c)
        assert (w.dtype, w.shape) == (np.float32, (m, d))
        assert_close_directions(w, definition(u, v, alpha, q, c), alpha)


@pytest.mark.parametrize("reference", ["uniform", "model", "data"])
@pytest.mark.parametrize("query", ["u", "u+v"])
def test_every_variant_on_trained_vectors(simd, trained, reference, query):
    u, v = trained.word_vectors.astype(np.float64), trained.context_vectors.astype(np.float64)
    q = {"uniform": None, "model": np.exp(u @ v.T).sum(axis=1), "data": trained.vocabulary.counts}[reference]
    words = trained.vocabulary.words[::29]
    queries = (u + v if query == "u+v" else u)[::29]
    for alpha in [-1000, *ALPHAS, 1000]:
        for metric, t in (("identity", 0), ("fisher", 1)):
            w = trained.embed(alpha, reference=reference, query=query, metric=metric, words=words)
            assert_close_directions(w.vectors, definition(queries, v, alpha, q, t=t), alpha)


@pytest.mark.parametrize("scale", [1e-6, 1, 3])
def test_a_sweep_matches_the_definition(simd, scale):
    u, v, q, c = random_model(37, 1001, 70)
    q, c = (None, None) if scale < 1 else (q, c)
    alphas = [*np.linspace(-30, 10, 70), 1, 1 - 1e-7, -1000]
    for alpha, w in zip(
        alphas, ae.alpha_embeddings(u * scale, v, alphas, reference=q, context_bias=c), strict=True
    ):
        assert_close_directions(w, definition(u * scale, v, alpha, q, c), alpha)


@pytest.mark.parametrize("order", [1, -1])
def test_a_sweep_over_several_bands_and_more_bins_than_stay_open(simd, order):
    u, v, _, _ = random_model(9, 14_000, 65)
    q = np.exp(np.linspace(0, -150, len(v)))[::order]
    alphas = [-30, -19, -4, -2, -1, -0.5, 0, 0.5, 0.9, 1.01]
    # Under this bias, contexts of any q share a bin. Without it, t spans 1,500 bins.
    for c in (np.log(q), None):
        for alpha, w in zip(
            alphas, ae.alpha_embeddings(u, v, alphas, reference=q, context_bias=c), strict=True
        ):
            assert_close_directions(w, definition(u, v, alpha, q, c), alpha)


def peaked_model():
    """Queries from 0 to 8 times as long: their softmax goes from flat to a single context."""
    u, v, q, c = random_model(50, 2_503, 37)
    return u * np.linspace(0, 8, len(u), dtype=np.float32)[:, None], v, q, c


@pytest.mark.parametrize("alpha", [-1e6, -1000, -19, -4, 0, 6, 30])
def test_peaked_rows_among_flat_ones(simd, alpha):
    u, v, q, c = peaked_model()
    w = ae.alpha_embeddings(u, v, alpha, reference=q, context_bias=c, threads=3)
    assert_close_directions(w, definition(u, v, alpha, q, c), np.clip(alpha, -30, 30))
    for rows in (slice(-1, None), slice(3, None, 4)):
        alone = ae.alpha_embeddings(u[rows], v, alpha, reference=q, context_bias=c, threads=1)
        assert np.array_equal(alone, w[rows])


def test_lengths_and_partition_functions_of_peaked_rows(simd):
    u, v, q, _ = peaked_model()
    exact = geometry.embedding(u, v, -4, q)
    error = ae.alpha_embeddings(u, v, -4, reference=q, normalize=False) - exact
    assert (np.linalg.norm(error, axis=1) < 1e-4 * np.linalg.norm(exact, axis=1)).all()
    z = np.exp(u.astype(np.float64) @ v.T).sum(axis=1)
    np.testing.assert_allclose(ae.model_unigram(u, v), z / z.sum(), rtol=1e-4)


def test_a_peak_at_the_mean_of_the_contexts_hides_no_other_term():
    u, v, _, _ = peaked_model()
    v = np.concatenate([v, -v, np.zeros_like(v[:1])])
    logits = u[-1].astype(np.float64) @ v[:-1].T
    c = np.append(np.zeros(len(logits)), logits.max() + 2.1)  # a lead of e^21 for the context whose Δv is 0
    exact = softmax(10 * logits) @ v[:-1] @ np.linalg.inv(v.astype(np.float64).T @ v)
    assert_close_directions(ae.alpha_embeddings(u[-1:], v, -19, context_bias=c), exact, -19)


def test_many_small_terms_that_point_one_way_are_not_left_out():
    v = np.random.default_rng(0).normal(0, 1e-3, (20_000, 3))
    v[0], v[1:10_000, :2], v[10_000:, :2] = (1, 0, 0), v[1:10_000, :2] + (0, 1), v[10_000:, :2] - (0, 1)
    u = np.array([[lead + 0.5, 0.5, 0] for lead in np.linspace(0.5, 4, 36)])
    assert_close_directions(ae.alpha_embeddings(u, v, -19, metric=2), definition(u, v, -19, t=2), -19)


def test_embed_each_yields_every_alpha_in_order(trained, monkeypatch):
    words, alphas = trained.vocabulary.words[::17], [-np.inf, *np.linspace(-30, 10, 21), np.inf]
    monkeypatch.setattr("alphaembed.alpha.variants.SWEEP_BYTES", 11 * len(words) * trained.dim * 4)
    for alpha, w in zip(alphas, trained.embed_each(alphas, words=words), strict=True):
        assert w.words == words
        assert_close_directions(w.vectors, trained.embed(alpha, words=words).vectors, np.clip(alpha, -30, 30))


@pytest.mark.parametrize("t", [0, 1, -1.5])
def test_lengths_without_normalising(simd, t):
    u, v, q, c = random_model(20, 150, 9)
    root = geometry.fisher_power(geometry.fisher_matrix(v, q / q.sum()), t / 2)
    alphas = [-9, -4, -2, -1, 0, 0.5, 0.9999, 1, 1.5, 2, 4]
    swept = ae.alpha_embeddings(u, v, alphas, reference=q, context_bias=c, metric=t, normalize=False)
    for alpha, shared in zip(alphas, swept, strict=True):
        exact = geometry.embedding(u, v, alpha, q, c) @ root
        alone = ae.alpha_embeddings(u, v, alpha, reference=q, context_bias=c, metric=t, normalize=False)
        for w in (alone, shared):
            assert (np.linalg.norm(w - exact, axis=1) < 1e-4 * np.linalg.norm(exact, axis=1)).all()


def test_closed_forms():
    u, v, q, _ = random_model(30, 200, 11)
    np.testing.assert_allclose(ae.alpha_embeddings(u, v, 1, normalize=False), u, atol=1e-6)
    p = np.exp(u.astype(np.float64) @ v.T)
    p, q = p / p.sum(axis=1, keepdims=True), q / q.sum()
    exact = np.linalg.solve(np.cov(v.T, aweights=q, bias=True), ((p - q) @ v).T).T
    np.testing.assert_allclose(ae.alpha_embeddings(u, v, -1, reference=q, normalize=False), exact, atol=2e-5)


def test_is_continuous_through_one(simd):
    u, v, q, _ = random_model(30, 200, 11)
    at_one = ae.alpha_embeddings(u, v, 1, reference=q, normalize=False)
    for step in (1e-6, -1e-6, 1e-15, -1e-15):
        near = ae.alpha_embeddings(u, v, 1 + step, reference=q, normalize=False)
        np.testing.assert_allclose(near, at_one, atol=1e-5)


@pytest.mark.parametrize("sign", [-1, 1])
def test_converges_to_the_limit(simd, sign):
    u, v, q, c = random_model(30, 200, 11)
    limit = ae.alpha_embeddings(u, v, sign * np.inf, reference=q, context_bias=c)
    far = ae.alpha_embeddings(
        u, v, [sign * alpha for alpha in (10, 100, 1e7, 1e300)], reference=q, context_bias=c
    )
    gaps = np.linalg.norm(far - limit, axis=2).mean(axis=1)
    assert gaps[0] > gaps[1] > 1e-5 > max(gaps[2:])


@pytest.mark.parametrize(
    ("m", "n", "d", "k"), [(1, 2, 1, 1), (7, 65, 5, 3), (200, 5003, 37, 1), (3, 9001, 130, 20)]
)
def test_limit_matches_the_definition(simd, m, n, d, k):
    u, v, q, c = random_model(m, n, d)
    w = ae.limit_embeddings(u, v, k=k, reference=q, context_bias=c, normalize=False)
    np.testing.assert_allclose(w, geometry.limit_embedding(u, v, q, c, k), rtol=1e-5, atol=1e-6)


def test_limit_on_trained_vectors(simd, trained):
    u, v = trained.word_vectors, trained.context_vectors
    exact = geometry.limit_embedding(u, v, trained.vocabulary.counts)
    assert_close_directions(trained.embed(-np.inf, query="u", metric="identity").vectors, exact, 0)


def test_limit_ties_go_to_the_lowest_index():
    v = np.array([[0, 0], [1, 5], [1, -3], [-2, 1]])
    centred = v - v.mean(axis=0)
    w = ae.limit_embeddings([[1, 0]], v, metric=2, normalize=False)
    np.testing.assert_allclose(w[0], centred[1])


def test_limit_of_tiny_queries_among_huge_contexts(simd):
    u, v, _, _ = random_model(7, 700, 8)
    u, v = np.ldexp(u, -100), np.ldexp(v, 124)
    best = np.argsort(-np.float64(u) @ np.float64(v).T)[:, :500]
    exact = (v - v.mean(axis=0, dtype=np.float64))[best].sum(axis=1)
    assert_close_directions(ae.limit_embeddings(u, v, k=500, metric=2), exact, 0)


def test_model_unigram(simd):
    u, v, _, _ = random_model(150, 150, 9)
    z = np.exp(5.0 * u.astype(np.float64) @ v.T).sum(axis=1)
    np.testing.assert_allclose(ae.model_unigram(5 * u, v), z / z.sum(), rtol=2e-5)


@pytest.mark.parametrize("alphas", [[-4, 1, 0.5, 7], np.linspace(-4, 4, 10)])
def test_a_zero_w_stays_zero(alphas):
    _, v, q, _ = random_model(1, 50, 4)
    v[:, 1], v[:, 3] = v[:, 0], 0.1
    u = [[0, 0, 0, 0], [0.3, -0.3, 0, 0], [0, 0, 0, 2]]
    assert not ae.alpha_embeddings(u, v, alphas).any()
    assert not ae.alpha_embeddings(u, v, alphas, reference=q, context_bias=np.log(q), normalize=False).any()


def test_a_singular_fisher_matrix():
    u, v, q, _ = random_model(9, 6, 20)
    for alpha in (-4, 1, 2):
        assert_close_directions(
            ae.alpha_embeddings(u, v, alpha, reference=q), definition(u, v, alpha, q), alpha
        )


def test_a_reference_far_below_float32():
    u, v, q, _ = random_model(9, 60, 5)
    q[::7] = 1e-200
    for alpha in (-1, 0, 2):
        assert_close_directions(
            ae.alpha_embeddings(u, v, alpha, reference=q), definition(u, v, alpha, q), alpha
        )


def test_any_dtype_strides_and_threads_give_the_same_bits():
    rng = np.random.default_rng(0)
    u, v = rng.integers(-1, 2, (300, 6)), rng.integers(-2, 3, (210, 6))
    expected = ae.alpha_embeddings(u.astype(np.float32), v.astype(np.float32), [0, -np.inf], threads=1)
    for convert in (
        np.asfortranarray,
        np.float16,
        np.int8,
        np.ndarray.tolist,
        lambda x: x[::-1].astype(">f4")[::-1],
    ):
        assert np.array_equal(ae.alpha_embeddings(convert(u), convert(v), [0, -np.inf], threads=3), expected)


def test_no_rows_and_no_alphas():
    u, v, _, _ = random_model(4, 9, 3)
    assert ae.alpha_embeddings(u[:0], v, [0, 1, np.inf]).shape == (3, 0, 3)
    assert ae.alpha_embeddings(u, v, []).shape == (0, 4, 3)


def test_overflow_is_an_error():
    u, v, _, _ = random_model(4, 90, 3)
    np.testing.assert_allclose(np.linalg.norm(unit(ae.alpha_embeddings(u, v, -1000)), axis=1), 1)
    with pytest.raises(OverflowError, match="normalize=True"):
        ae.alpha_embeddings(u, v, -1000, normalize=False)
    with pytest.raises(OverflowError, match="too large"):
        ae.alpha_embeddings(u * 1e30, v * 1e30, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": np.nan}, "alpha"),
        ({"alpha": "0"}, "alpha"),
        ({"u": np.ones((2, 4))}, "u must have 3 columns"),
        ({"u": [[0, 0, 0], [0, np.inf, 0]]}, "u has NaN.* row 1"),
        ({"u": np.ones((2, 3), complex)}, "real"),
        ({"v": np.ones((0, 3))}, "v must have"),
        ({"reference": [1, 0, 1, 1, 1]}, "reference must be positive"),
        ({"reference": [1e-40, 1, 1e-40, 1e-40, 1e-40]}, "index 1 all but 1e-15"),
        ({"reference": "data"}, "GloveModel.embed"),
        ({"context_bias": [1, 2]}, "context_bias"),
        ({"metric": "cosine"}, "metric"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_arguments(change, message):
    u, v, _, _ = random_model(2, 5, 3)
    with pytest.raises(ValueError, match=message):
        ae.alpha_embeddings(**{"u": u, "v": v, "alpha": 0} | change)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("alphas", [[-4, 0, 1, np.inf], np.linspace(-1, 2, 13)])
def test_the_bar_rises_to_its_total(monkeypatch, alphas, normalize):
    bars = MagicMock()
    monkeypatch.setattr("tqdm.auto.tqdm", bars)
    u, v, _, _ = peaked_model()
    ae.alpha_embeddings(u, v, alphas, normalize=normalize, progress=True)
    steps = [call.args[0] for call in bars.return_value.__enter__.return_value.update.call_args_list]
    assert min(steps) >= 0
    assert sum(steps) == bars.call_args.kwargs["total"]


@pytest.mark.parametrize("alpha", [0, -np.inf, np.linspace(-3, 0, 10)])
def test_ctrl_c(interrupt, alpha):
    v = np.random.default_rng(0).standard_normal((1_000_000, 4), np.float32)
    interrupt(lambda: ae.alpha_embeddings(v, v, alpha))
