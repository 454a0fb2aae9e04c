import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import alphaembed as ae
from alphaembed.sklearn import DocumentEmbedder

RANDOM = np.random.default_rng(0)
TOPICS = [[f"{topic}{word}" for word in range(20)] for topic in ("sea", "law", "art")]
LABELS = np.arange(300) % 3
# GloVe learns only from pairs that occur, so each text has some words from any topic.
TEXTS = [" ".join(RANDOM.choice(TOPICS[label] * 10 + [*np.ravel(TOPICS)], 30)) for label in LABELS]
SETTINGS = {"dim": 6, "epochs": 50, "x_max": 10, "min_count": 2, "threads": 1}


@pytest.fixture(scope="module")
def fitted():
    return DocumentEmbedder(**SETTINGS).fit(TEXTS)


# scikit-learn's other checks feed arrays of numbers. The tests below repeat theirs on text.
@pytest.mark.parametrize(
    "check",
    [
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_get_params_invariance",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
        "check_transformers_unfitted",
        "check_valid_tag_types",
    ],
)
def test_estimator_checks(check):
    getattr(estimator_checks, check)("DocumentEmbedder", DocumentEmbedder())


def test_it_is_fit_and_embed_documents(fitted):
    expected = ae.fit(TEXTS, **SETTINGS).embed_documents(TEXTS)
    assert (expected.shape, expected.dtype) == ((300, 6), np.float32)
    assert np.array_equal(fitted.transform(TEXTS), expected)
    assert np.array_equal(clone(fitted).fit_transform(iter(TEXTS)), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).transform(TEXTS), expected)
    assert fitted.get_params() == DocumentEmbedder(**SETTINGS).get_params()


def test_a_document_s_vector_doesn_t_depend_on_the_others(fitted):
    together = fitted.transform(TEXTS[:10])
    np.testing.assert_allclose(fitted.transform(TEXTS[9::-1])[::-1], together, atol=1e-6)
    np.testing.assert_allclose([fitted.transform([text])[0] for text in TEXTS[:10]], together, atol=1e-6)


@pytest.mark.parametrize("column", [list, np.array, pd.Series, lambda texts: [t.split() for t in texts]])
def test_any_column_of_documents(fitted, column):
    assert np.array_equal(fitted.transform(column(TEXTS[:5])), fitted.transform(TEXTS[:5]))


def test_missing_and_unknown_text_keeps_its_row(fitted):
    rows = fitted.transform([None, np.nan, pd.NA, "", "unheard", TEXTS[0]])
    assert rows.any(axis=1).tolist() == [False] * 5 + [True]


@pytest.mark.parametrize("samples", [TEXTS[0], pd.DataFrame({"text": TEXTS}), np.ones((3, 2)), [1.5], None])
def test_other_input_is_refused(fitted, samples):
    with pytest.raises(ValueError, match="document"):
        fitted.transform(samples)


def test_mistakes():
    with pytest.raises(NotFittedError):
        DocumentEmbedder().transform(TEXTS)
    with pytest.raises(ValueError, match="dim"):
        DocumentEmbedder(dim=0).fit(TEXTS)
    with pytest.raises((TypeError, ValueError), match="windw"):
        DocumentEmbedder().set_params(windw=3).fit(TEXTS)
    with pytest.raises(ValueError, match="transform"):
        DocumentEmbedder(transform=3)


def test_given_embeddings_are_used_as_they_are(fitted):
    given = clone(DocumentEmbedder(embeddings=fitted.embeddings_)).fit(["other words"])
    assert np.array_equal(given.transform(TEXTS), fitted.transform(TEXTS))
    with pytest.raises(ValueError, match="dim would have no effect"):
        given.set_params(dim=3).fit(TEXTS)


def test_a_table_in_and_out():
    table = pd.DataFrame({"text": TEXTS}, index=range(1000, 1300))
    columns = ColumnTransformer([("words", DocumentEmbedder(**SETTINGS), "text")]).set_output(
        transform="pandas"
    )
    result = columns.fit_transform(table)
    assert list(result.columns) == [f"words__documentembedder{column}" for column in range(6)]
    assert result.index.equals(table.index)


def test_a_parallel_grid_search():
    pipeline = make_pipeline(DocumentEmbedder(**SETTINGS), LogisticRegression())
    grid = {"documentembedder__stop_words": [TOPICS[0] + TOPICS[1], None]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(TEXTS, LABELS)
    assert search.best_params_ == {"documentembedder__stop_words": None}
    assert search.best_score_ > 0.95
