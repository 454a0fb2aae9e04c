import numpy as np
import pytest
from scipy import sparse

import alphaembed as ae
from accuracy import assert_close_directions, random_model
from alphaembed import geometry


def definition(p, v, alpha, q):
    q = q / q.sum()
    return geometry.project(geometry.log_map(q, p / p.sum(axis=1, keepdims=True), alpha), v, q, alpha)


@pytest.mark.parametrize(
    ("m", "n", "d", "density"), [(3, 9, 2, 0.5), (300, 2003, 70, 0.05), (9, 5001, 17, 0.001)]
)
def test_sparse_rows_match_the_definition(simd, m, n, d, density):
    _, v, q, _ = random_model(1, n, d)
    rng = np.random.default_rng(1)
    p = rng.integers(1, 50, (m, n)) * (rng.random((m, n)) < density)
    p[:, -1] = 1
    for alpha in (-19, -1, 0, 0.999):
        w = ae.embed_distributions(sparse.coo_array(p), v, alpha, reference=q)
        assert_close_directions(w, definition(p, v, alpha, q), alpha)
    exact = definition(p, v, 0, q)
    w = ae.embed_distributions(p, v, 0, reference=q, normalize=False)
    np.testing.assert_allclose(w, exact, atol=1e-5 * np.abs(exact).max())


@pytest.mark.parametrize("alpha", [-np.inf, -30, -1, 0, 1 - 1e-8, 1, 1 + 1e-8, 4, np.inf])
def test_the_models_own_distributions_give_its_alpha_embeddings(alpha):
    u, v, q, _ = random_model(20, 150, 9)
    w = ae.embed_distributions(geometry.conditional(u, v), v, alpha, reference=q, metric="fisher")
    assert_close_directions(w, ae.alpha_embeddings(u, v, alpha, reference=q, metric="fisher"), 0)


def test_the_reference_embeds_at_zero():
    _, v, q, _ = random_model(1, 40, 5)
    assert not ae.embed_distributions([7 * q], v, 0, reference=q).any()


def test_duplicates_are_summed_without_changing_the_input():
    _, v, _, _ = random_model(1, 4, 2)
    p = sparse.csr_array(([1.0, 2, 0, 3], [2, 0, 1, 2], [0, 4]), shape=(1, 4))
    assert np.array_equal(ae.embed_distributions(p, v, 0), ae.embed_distributions([[2, 0, 4, 0]], v, 0))
    assert p.nnz == 4


@pytest.mark.parametrize(
    ("p", "alpha", "message"),
    [
        ([[1, 1, 1], [0, 0, 0]], 0, "row 1 of p is all zero"),
        ([[1, 0, 1]], 1, "row 0 of p has a zero"),
        ([[1, -1, 1]], 0, "negative"),
        ([[1, np.nan, 1]], 0, "finite"),
        ([[1, 1]], 0, "a column for each"),
    ],
)
def test_bad_distributions(p, alpha, message):
    with pytest.raises(ValueError, match=message):
        ae.embed_distributions(p, np.eye(3), alpha)
