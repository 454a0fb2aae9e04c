import pickle

import numpy as np
import pytest

import alphaembed as ae
from accuracy import unit
from alphaembed.text import TextSettings


def random_embeddings(n, d, offset=0.0):
    rng = np.random.default_rng(n)
    return ae.Embeddings(
        [f"w{row}" for row in range(n)], (rng.standard_normal((n, d)) + offset) * rng.lognormal(0, 9, (n, 1))
    )


@pytest.mark.parametrize(
    ("n", "d", "m", "k"), [(1, 1, 1, 1), (70, 3, 13, 70), (9001, 33, 1, 10), (999, 301, 200, 5)]
)
@pytest.mark.parametrize("offset", [0, 30])
def test_nearest_is_exact(simd, n, d, m, k, offset):
    vectors = random_embeddings(n, d, offset)
    queries = np.random.default_rng(1).standard_normal((m, d)) + offset
    cosines = unit(queries) @ unit(vectors.vectors).T
    rows, scores = vectors.nearest(queries, k, threads=3)
    best = -np.sort(-cosines, axis=1)[:, :k]
    np.testing.assert_allclose(np.take_along_axis(cosines, rows, 1), best, rtol=0, atol=1e-7)
    np.testing.assert_allclose(scores, best, rtol=0, atol=2e-7)
    assert all(len(set(found)) == k for found in rows.tolist())


@pytest.mark.parametrize(("n", "d", "k"), [(700, 5, 30), (3000, 19, 1), (3000, 70, 200)])
def test_one_query_is_a_row_of_a_batch_and_ties_go_to_the_lowest_row(simd, monkeypatch, n, d, k):
    distinct = np.random.default_rng(0).random((n // 20, d), np.float32) - 0.5
    vectors = ae.Embeddings(range(n), np.tile(distinct, (20, 1)))
    first = vectors.most_similar(7, k)
    monkeypatch.setattr("alphaembed.search._THREAD_BYTES", 1)
    rows, scores = vectors.nearest(vectors.vectors[:9], k, [[row] for row in range(9)], threads=3)
    assert first == vectors.most_similar(7, k) == list(zip(rows[7].tolist(), scores[7].tolist(), strict=True))
    ranked = np.argsort(-np.tile(unit(distinct) @ unit(distinct)[7], 20), kind="stable")
    assert rows[7].tolist() == ranked[1 : k + 1].tolist()


def test_equal_vectors_tie_also_where_their_cosine_is_zero(simd):
    rng = np.random.default_rng(0)
    for key in rng.integers(-2, 3, (40, 5)):
        vectors = ae.Embeddings(range(200), np.tile(key, (200, 1)))
        assert (vectors.nearest(rng.integers(-2, 3, (300, 5)), 3)[0] == [0, 1, 2]).all()


def test_exclusions_ties_and_padding():
    vectors = ae.Embeddings(["a", "b", "c", "d"], [[1, 0], [2, 0], [0, 0], [-1, 0]])
    assert vectors.nearest([1, 0], 9)[0].tolist() == [0, 1, 2, 3]
    assert vectors.nearest([[1, 0], [-1, 0]], 2, exclude=[3, 0])[0].tolist() == [[1, 2], [2, 1]]
    rows, scores = vectors.nearest([[1, 0], [1, 0]], 2, exclude=[[2, 1, 0], []])
    assert (rows.tolist(), scores.tolist()) == ([[3, -1], [0, 1]], [[-1, -np.inf], [1, 1]])
    assert vectors.most_similar("a") == [("b", 1), ("c", 0), ("d", -1)]
    for exclude in ([4], [-1], ["a"], [[0], [1]]):
        with pytest.raises(ValueError, match="exclude"):
            vectors.nearest([1, 0], exclude=exclude)


def test_queries_agree_with_gensim():
    from gensim.models import KeyedVectors

    ours = ae.Embeddings(
        [f"w{row}" for row in range(500)], np.random.default_rng(0).standard_normal((500, 20))
    )
    theirs = KeyedVectors(20)
    theirs.add_vectors(ours.words, ours.vectors)
    for found, expected in (
        (ours.most_similar("w3"), theirs.most_similar("w3")),
        (ours.analogy("w1", "w2", "w3", k=10), theirs.most_similar(["w2", "w3"], ["w1"])),
    ):
        assert [word for word, _ in found] == [word for word, _ in expected]
        assert dict(found) == pytest.approx(dict(expected), abs=1e-6)
    assert ours.similarity("w1", "w9") == pytest.approx(theirs.similarity("w1", "w9"), abs=1e-6)


def test_queries_are_folded_as_the_corpus_was():
    vectors = ae.Embeddings(ae.Vocabulary(["café", "river"], text=TextSettings()), np.eye(2))
    assert "CAFE\u0301" in vectors
    assert "River" not in ae.Embeddings(["river"], [[1]])
    with pytest.raises(KeyError, match="closest: 'river'") as caught:
        vectors["rivr"]
    message = "'rivr' is not in the vocabulary; closest: 'river'"
    assert (str(caught.value), pickle.loads(pickle.dumps(caught.value)).args) == (repr(message), (message,))
    assert [vectors.vocabulary.find(word) for word in ["river", "RIVER", "rivr"] * 5] == [1, 1, None] * 5


def test_the_callers_array_can_change_without_harm():
    array = np.eye(3, dtype=np.float32)
    vectors = ae.Embeddings([1, 2, 3], np.broadcast_to(array, (3, 3)))  # a read-only view
    array[:] = 0
    assert vectors.similarity(1, 1) == 1
    with pytest.raises(ValueError, match="read-only"):
        vectors.vectors[0] = 0


def test_subset_and_pickle_after_a_search():
    vectors = random_embeddings(20, 4)
    expected = vectors.most_similar("w1")
    assert pickle.loads(pickle.dumps(vectors)).most_similar("w1") == expected
    part = vectors.subset(["w7", "w2"])
    assert part.words == ["w7", "w2"]
    assert np.array_equal(part.vectors, vectors.vectors[[7, 2]])


def test_searches_with_other_popularities_can_take_turns():
    vectors = ae.Embeddings(ae.Vocabulary(["a", "b"], [1, 100]), np.eye(2))
    for popularity in (0, 1, 0, 0.1, 1, 0):
        rows, scores = vectors.nearest([1, 0], popularity=popularity)
        np.testing.assert_allclose(scores[np.argsort(rows)], [1, popularity * np.log(100)], rtol=1e-6)
