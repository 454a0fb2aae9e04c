import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from scipy.stats import entropy

from alphaembed import geometry as g

ALPHAS = [-30, -4, -1, 0, 0.5, 1, 3, 10]
N, D = 40, 5
rng = np.random.default_rng(0)
U, V, BIAS = rng.normal(size=(N, D)) / 2, rng.normal(size=(N, D)) / 2 + 0.3, rng.normal(size=N)
Q = rng.dirichlet(np.full(N, 5))
P = g.conditional(U, V)
UNIFORM = np.full(N, 1 / N)
every_alpha = pytest.mark.parametrize("alpha", ALPHAS)


def cosine(a, b, metric):
    return a @ metric @ b / np.sqrt((a @ metric @ a) * (b @ metric @ b))


def test_the_model_is_a_softmax():
    assert_allclose(g.conditional(U * 500, V, BIAS), softmax(U * 500 @ V.T + BIAS, axis=1))


def test_the_fisher_matrix_is_the_hessian_of_log_z():
    step = np.eye(D) * 1e-5
    hessian = (g.conditional(U[0] + step, V) - g.conditional(U[0] - step, V)) @ V / 2e-5
    assert_allclose(g.fisher_matrix(V, P[0]), hessian, atol=1e-9)


def test_powers_of_a_singular_fisher_matrix_leave_its_null_space_at_zero():
    fisher = g.fisher_matrix(np.c_[V, V[:, 0], np.full(N, 7.0)], Q)
    assert_allclose(g.fisher_power(fisher, -1), np.linalg.pinv(fisher, 1e-10), atol=1e-10)
    assert_allclose(g.fisher_power(fisher, 0.5) @ g.fisher_power(fisher, 0.5), fisher, atol=1e-12)
    assert np.trace(g.fisher_power(fisher, 0)) == pytest.approx(D)
    assert not g.embedding(U, np.full((N, D), 0.1), 0, Q).any()


def test_h_is_the_identity_the_sphere_and_the_logarithm():
    assert_allclose(g.h(Q, -1), Q)
    assert np.linalg.norm(g.h(Q, 0)) == pytest.approx(2)
    assert_allclose(g.h(Q, 1), np.log(Q))


@every_alpha
def test_h_is_an_invertible_isometry(alpha):
    assert_allclose(g.h_inverse(g.h(P, alpha), alpha), P)
    velocity = Q * (BIAS - Q @ BIAS)
    pushed = (g.h(Q + 1e-6 * velocity, alpha) - g.h(Q - 1e-6 * velocity, alpha)) / 2e-6
    assert pushed**2 @ g.metric(Q, alpha) == pytest.approx(velocity**2 @ (1 / Q), rel=1e-6)


@pytest.mark.parametrize("alpha", [-4, -1, 0, 1, 3])
def test_exp_undoes_log(alpha):
    assert_allclose(g.log_map(Q, P, alpha), g.h(P, alpha) - g.h(Q, alpha))
    assert_allclose(g.exp_map(Q, g.log_map(Q, P, alpha), alpha), P)


def test_geodesics_are_mixtures_and_geometric_means():
    assert_allclose(g.geodesic(P[0], P[1], 0.25, -1), 0.75 * P[0] + 0.25 * P[1])
    assert_allclose(g.geodesic(P[0], P[1], 0.25, 1), g.conditional(0.75 * U[0] + 0.25 * U[1], V))
    path = g.geodesic(P[0], P[1], [0, 0.5, 1], 3)
    assert_allclose(path[[0, 2]], P[:2])
    assert_allclose(path.sum(axis=1), 1)


@every_alpha
def test_the_basis_is_the_jacobian_and_its_gram_matrix_is_fisher(alpha):
    basis, step = g.tangent_basis(V, P[0], alpha), np.eye(D) * 1e-6
    ahead, behind = (g.h(g.conditional(U[0] + sign * step, V), alpha) for sign in (1, -1))
    assert_allclose(basis, (ahead - behind).T / 2e-6, rtol=1e-4)
    assert_allclose(basis.T * g.metric(P[0], alpha) @ basis, g.fisher_matrix(V, P[0]))
    assert_allclose(g.project(basis @ U[1], V, P[0], alpha), U[1])


def test_the_divergence():
    for near in (0, 1e-12):
        assert g.divergence(P[0], Q, -1 + near) == pytest.approx(entropy(P[0], Q))
        assert g.divergence(P[0], Q, 1 + near) == pytest.approx(entropy(Q, P[0]))
    for beta in (-2, 0.3, 0.5, 0.8, 4):
        expected = (1 - P**beta @ Q ** (1 - beta)) / (beta * (1 - beta))
        assert_allclose(g.divergence(P, Q, 1 - 2 * beta), expected)
    assert g.divergence([1, 0], [0.5, 0.5], -1) == pytest.approx(np.log(2))
    assert g.divergence([1, 0], [0, 1], 0) == pytest.approx(4)


@pytest.mark.parametrize("alpha", [alpha for alpha in ALPHAS if alpha != 1])
def test_the_embedding_is_a_scaled_softmax_average(alpha):
    beta, logits = (1 - alpha) / 2, U @ V.T + BIAS
    z = beta * logits + (1 - beta) * np.log(Q)
    scale = np.exp(logsumexp(z, axis=1) - beta * logsumexp(logits, axis=1)) / beta
    mean = np.linalg.solve(np.cov(V.T, aweights=Q, bias=True), (softmax(z, axis=1) @ (V - Q @ V)).T).T
    assert_allclose(g.embedding(U, V, alpha, 3 * Q, BIAS), scale[:, None] * mean)


@pytest.mark.parametrize("near", [0, 1e-12, -1e-12])
def test_theorem_1_at_alpha_1_the_embedding_is_the_difference_of_parameters(near):
    assert_allclose(g.embedding(U, V, 1 + near, P[7]), U - U[7], atol=1e-10)
    assert_allclose(g.embedding(U, V, 1 + near), U, atol=1e-10)


def test_at_alpha_1_the_measures_are_those_of_the_parameters_under_fisher():
    fisher, gap = g.fisher_matrix(V, P[7]), U[1] - U[0] - U[3] + U[2]
    assert g.similarity(P[0], P[1], V, P[7], 1) == pytest.approx(cosine(U[0] - U[7], U[1] - U[7], fisher))
    assert g.analogy(*P[:4], V, P[7], 1) == pytest.approx(np.sqrt(gap @ fisher @ gap))


def test_isotropic_statistics_give_the_euclidean_measures():
    v = np.linalg.qr(V - V.mean(axis=0))[0] * np.sqrt(N)
    p = g.conditional(U, v)
    assert_allclose(g.fisher_matrix(v, UNIFORM), np.eye(D), atol=1e-12)
    assert g.similarity(p[0], p[1], v, UNIFORM, 1) == pytest.approx(cosine(U[0], U[1], np.eye(D)))
    assert g.analogy(*p[:4], v, UNIFORM, 1) == pytest.approx(np.linalg.norm(U[1] - U[0] - U[3] + U[2]))


@pytest.mark.parametrize("alpha", [-4, 0, 3])
def test_the_measures_can_be_read_from_the_embeddings(alpha):
    w, fisher = g.embedding(U, V, alpha, Q), g.fisher_matrix(V, Q)
    gap = w[1] - w[0] - w[3] + w[2]
    assert g.similarity(P[0], P[1], V, Q, alpha) == pytest.approx(cosine(w[0], w[1], fisher))
    assert g.analogy(*P[:4], V, Q, alpha) == pytest.approx(np.sqrt(gap @ fisher @ gap))
    assert g.similarity(Q, P[1], V, Q, alpha) == 0


def test_the_limit_is_the_direction_at_very_negative_alpha():
    ratios = np.sort(np.log(P / Q), axis=1)
    clear = ratios[:, -1] - ratios[:, -2] > 0.3
    assert clear.sum() >= 5
    for w, limit in zip(g.embedding(U[clear], V, -100, Q), g.limit_embedding(U[clear], V, Q), strict=True):
        assert cosine(w, limit, np.eye(D)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: g.h_inverse([-1, 1], 0), ValueError, "outside the range"),
        (lambda: g.h_inverse([0, -1], 3), ValueError, "outside the range"),
        (lambda: g.geodesic(P[0], P[1], 50, -1), ValueError, "outside the range"),
        (lambda: g.h([0, 1], 1), ValueError, "p must be positive"),
        (lambda: g.fisher_matrix(V, 2 * Q), ValueError, "sum to 1"),
        (lambda: g.embedding(U, V, np.nan), ValueError, "alpha"),
        (lambda: g.embedding(U, V, -1000), OverflowError, "float64"),
        (lambda: g.metric(Q, 1000), OverflowError, "float64"),
    ],
)
def test_what_has_no_value_is_an_error(call, error, message):
    with pytest.raises(error, match=message):
        call()
