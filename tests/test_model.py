"""A model's named references and its observed embeddings."""

import numpy as np
import pytest

import alphaembed as ae
from accuracy import assert_close_directions


@pytest.fixture(scope="module")
def matrix():
    """Word 3 has no cell."""
    x = np.random.default_rng(0).integers(0, 30, (12, 12))
    x[3] = x[:, 3] = 0
    return x


@pytest.fixture(scope="module")
def fitted(matrix):
    counts = ae.Cooccurrences.from_scipy(matrix, range(12))
    with pytest.warns(UserWarning, match="no cell"):
        return counts, ae.train_glove(counts, dim=4, x_max=10)


def test_without_token_counts_the_data_reference_is_row_plus_column_sums(matrix, fitted, tmp_path):
    fitted[1].save(tmp_path / "model")
    model, q = ae.load(tmp_path / "model"), np.delete(matrix.sum(0) + matrix.sum(1), 3)
    assert np.array_equal(model.embed(0).vectors, model.embed(0, reference=q).vectors)


def test_observed_embeddings_are_those_of_the_rows(matrix, fitted):
    counts, model = fitted
    rows = np.delete(matrix, 3, axis=1)[[7, 1]]
    expected = ae.embed_distributions(rows, model.context_vectors, -1, reference=model.frequencies, metric=1)
    assert_close_directions(model.embed_observed(counts, -1, words=[7, 1]).vectors, expected, 0)
    with pytest.raises(ValueError, match="the counts lack the model's word 2"):
        model.embed_observed(ae.Cooccurrences.from_scipy(np.ones((2, 2)), [0, 1]))


def test_the_model_reference_follows_changed_vectors(fitted):
    _, model = fitted
    model = ae.GloveModel(model.vocabulary, model.word_vectors.copy(), model.context_vectors)
    model.embed(0, reference="model")
    model.word_vectors[0] *= 3
    q = ae.model_unigram(model.word_vectors, model.context_vectors)
    assert_close_directions(model.embed(0, reference="model").vectors, model.embed(0, reference=q).vectors, 0)


def test_a_callback_can_embed(prose):
    counts, seen = ae.count_cooccurrences(prose[:500]), []
    model = ae.train_glove(
        counts, dim=8, epochs=2, callback=lambda _, model: seen.append(model.blend(counts))
    )
    assert np.array_equal(seen[-1].vectors, model.blend(counts).vectors)
