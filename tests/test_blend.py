"""The default vectors, on corpora whose meaning is planted."""

import itertools
import multiprocessing
import os
import string
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

import alphaembed as ae
from accuracy import unit
from alphaembed._running import Run
from alphaembed.blend import contexts, recipe, spelling
from alphaembed.counting.documents import document_ids
from alphaembed.evaluation.items import hold_out
from alphaembed.text import TextSettings

TOPICS, SIZE = 40, 12
RNG = np.random.default_rng(0)
WORDS = np.array(["".join(RNG.choice(list(string.ascii_lowercase), 8)) for _ in range(TOPICS * SIZE)], object)
WORDS = WORDS.reshape(TOPICS, SIZE)


def documents(topics=WORDS, count=4000, seed=1):
    """Ten words of one topic, and two of any."""
    rng = np.random.default_rng(seed)
    return [
        [*rng.choice(topics[rng.integers(len(topics))], 10), *rng.choice(topics.ravel(), 2)]
        for _ in range(count)
    ]


def text(topics=WORDS, **options):
    return [" ".join(document) for document in documents(topics, **options)]


def topic_of(vectors, vector):
    return int(np.argwhere(vectors.words[vectors.nearest(vector, 1)[0][0]] == WORDS)[0, 0])


@pytest.fixture(scope="module")
def fitted():
    return ae.fit(text(), dim=50)


@pytest.mark.parametrize(("topics", "lines", "dim"), [(TOPICS, 4000, 50), (5, 300, 100), (2, 100, 300)])
def test_recovers_topics_also_with_fewer_words_than_dimensions(topics, lines, dim):
    vectors = ae.fit(text(WORDS[:topics], count=lines), dim=dim)
    np.testing.assert_allclose(np.linalg.norm(vectors.vectors, axis=1), 1, rtol=1e-6)
    for topic in WORDS[:topics]:
        for word in topic:
            assert {near for near, _ in vectors.most_similar(word, 5)} <= set(topic)


@pytest.mark.parametrize("corpus", [["a b"], ["a a a"], ["a b", "c"], ["a b c d"] * 3])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.filterwarnings("ignore:the model leaves out")
def test_the_smallest_corpora_give_finite_vectors(corpus, symmetric):
    assert np.isfinite(ae.fit(corpus, min_count=1, symmetric=symmetric).vectors).all()


@pytest.mark.parametrize(
    "name", ["sku{number:05}", "{number:08}", "order_{letters}", "productcode{letters}", "{long}"]
)
def test_look_alikes_with_unrelated_contexts_stay_apart(name):
    topics = WORDS.copy()
    for number in range(TOPICS):
        letters = string.ascii_lowercase[number // 26] + string.ascii_lowercase[number % 26]
        topics[number, 0] = name.format(
            number=number, letters=letters, long=WORDS[number // 2 * 2, 0] + letters
        )
    closeness = []
    for spelled in (True, False):
        alike = ae.fit(text(topics), dim=50, spelling=spelled).subset(topics[:, 0]).vectors
        closeness.append(np.mean([a @ b for a, b in zip(alike[::2], alike[1::2], strict=True)]))
    assert closeness[0] == pytest.approx(closeness[1], abs=0.01)


def test_spelling_joins_words_that_agree_and_only_in_text():
    topics = WORDS.copy()
    topics[:, 1] = topics[:, 0] + "ing"
    on, off = (ae.fit(text(topics, count=800), dim=50, spelling=spelled) for spelled in (True, False))
    assert all(on.similarity(a, b) > off.similarity(a, b) for a, b in topics[:, :2])
    assert np.array_equal(ae.fit(documents(topics, count=800), dim=50).vectors, off.vectors)


def test_spelling_matches_its_definition():
    rng = np.random.default_rng(2)
    words = ["".join(letters) for letters in itertools.product("abé", repeat=4)] + ["aaaaaaaa", "aaaa1", 7]
    words += [f"{letter}abba" for letter in "cdefghi"] + ["aaa\ud800", "a" * 41, "abbe\u0301", "abbe\u0301s"]
    vectors = unit(
        rng.standard_normal((len(words), 30)) + 2 * rng.standard_normal((11, 30))[np.arange(len(words)) // 9]
    )
    centred = vectors - vectors.mean(axis=0)
    cosines = unit(centred) @ unit(centred).T
    low, high = np.multiply((1.5, 3), np.sqrt(np.mean(cosines[np.triu_indices(len(words), 1)] ** 2)))
    grams = [
        {f"<{word}>"[i : i + n] for n in (4, 5, 6) for i in range(len(word) + 3 - n)}
        if str(word).replace("\u0301", "").isalpha() and len(word) <= 40
        else set()
        for word in words
    ]
    expected = vectors.copy()
    for row in range(len(words)):
        pull, used = 0, 0
        for gram in grams[row]:
            if others := [other for other in range(len(words)) if other != row and gram in grams[other]]:
                total = centred[others].sum(axis=0)
                agreement = np.clip((unit(total) @ unit(centred[row]) - low) / (high - low), 0, 1)
                pull, used = pull + agreement * total / (len(others) + 3), used + agreement
        expected[row] += 1.15 * pull / (used + 1)
    assert np.abs(expected - vectors).max() > 0.05

    found = spelling.add_spelling(words, centred.astype(np.float32), Run())
    np.testing.assert_allclose(found + vectors.mean(axis=0), expected, atol=1e-5)

    # An unseen word has its n-grams' shrunk means.
    unseen = {"<aaaaé>"[i : i + n] for n in (4, 5, 6) for i in range(8 - n)}
    groups = [[row for row, own in enumerate(grams) if gram in own] for gram in unseen]
    expected = unit(sum(vectors[rows].sum(axis=0) / (len(rows) + 3) for rows in groups))
    known = ae.Embeddings(ae.Vocabulary(words, text=TextSettings()), vectors)
    np.testing.assert_allclose(known.embed_spelling(["aaaaé"]).vectors[0], expected, atol=1e-5)


def test_the_blend_matches_its_definition_in_many_blocks(monkeypatch):
    monkeypatch.setattr("alphaembed._linear._BLOCK", 500)
    monkeypatch.setattr(recipe, "_CHUNK_CELLS", 2000)
    counts = ae.count_cooccurrences(documents(count=800))
    model = ae.train_glove(counts, dim=8, x_max=10)
    seen, v = model.frequencies[:, None], model.context_vectors.astype(float)
    observed = seen**-0.34 * (counts.to_scipy().sqrt() @ (seen**-0.2 * unit(v - v.mean(axis=0))))
    values, directions = np.linalg.eigh(observed.T @ observed)
    white = unit(observed @ (directions * values**-0.42))
    white, glove = unit(white - white.mean(axis=0)), unit(model.word_vectors + v)
    expected = unit(white @ orthogonal_procrustes(white, glove)[0] + 0.6 * glove)

    alone, together = (model.blend(counts, threads=threads).vectors for threads in (1, 3))
    np.testing.assert_allclose(alone, expected, atol=1e-5)
    assert np.array_equal(alone, together)


def test_fit_is_its_three_steps_and_keeps_them(tmp_path):
    vectors = ae.fit(text(count=500), dim=8, save_counts=tmp_path / "c", save_model=tmp_path / "m", threads=1)
    counts, model = ae.load(tmp_path / "c", mmap=True), ae.load(tmp_path / "m")
    assert np.array_equal(model.blend(counts, threads=3).vectors, vectors.vectors)


def test_alpha_gives_the_papers_variants():
    model = ae.train_glove(ae.count_cooccurrences(text(count=500)), dim=8)
    assert np.array_equal(ae.fit(text(count=500), dim=8, alpha=-np.inf).vectors, model.embed(-np.inf).vectors)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"dim": 0}, ValueError, "dim"),
        ({"alpha": np.nan}, ValueError, "alpha"),
        ({"metric": "fisher"}, ValueError, "only with alpha"),
        ({"alpha": 0, "spelling": False}, ValueError, "only without alpha"),
        ({"windows": 3}, TypeError, "windows"),
        ({"save_model": "no-such-folder/model"}, FileNotFoundError, "folder"),
    ],
)
def test_fit_refuses_before_it_reads(settings, error, message):
    corpus = iter(["a b"])
    with pytest.raises(error, match=message):
        ae.fit(corpus, **settings)
    assert next(corpus) == "a b"


def test_an_unseen_word_from_a_few_sentences_also_after_saving(fitted, tmp_path):
    fitted.save(tmp_path / "vectors")
    sentences = [
        f"{' '.join(WORDS[topic, :4])} Newword{topic} unknown {WORDS[topic, 5]}" for topic in range(TOPICS)
    ]
    new = ae.load(tmp_path / "vectors").embed_contexts(
        sentences, [f"NEWWORD{topic}" for topic in range(TOPICS)]
    )
    assert [topic_of(fitted, new[f"newword{topic}"]) for topic in range(TOPICS)] == list(range(TOPICS))


def test_a_known_word_as_one_part_uses_it(fitted):
    word = WORDS[0, 0]
    assert (
        topic_of(fitted, fitted.embed_contexts([f"{word} {word} {' '.join(WORDS[7, :5])}"], [word])[word])
        == 7
    )
    assert fitted.embed_contexts(text(), [word])[word] @ fitted[word] > 0.9


def test_a_word_with_no_context_is_an_error(fitted):
    with pytest.raises(ValueError, match="never has 'absent'"):
        fitted.embed_contexts([" ".join(WORDS[0])], ["absent"])


def test_an_unseen_word_from_its_spelling(fitted):
    new = fitted.embed_spelling(word.upper() + "s" for word in WORDS[:, 3])
    assert [topic_of(fitted, vector) for vector in new.vectors] == list(range(TOPICS))
    for word in ("ñññññ", WORDS[0, 0] + "7"):
        with pytest.raises(KeyError, match=word):
            fitted.embed_spelling([word])
    with pytest.raises(ValueError, match="only to text"):
        ae.Embeddings(["abcde"], [[1]]).embed_spelling(["abcdef"])


def test_documents_match_their_definition(fitted):
    a, b = WORDS[0, 0], WORDS[5, 1]
    weight = dict(zip(fitted.words, fitted.counts**-0.2, strict=True))
    expected = unit(2**0.5 * weight[a] * fitted[a] + weight[b] * fitted[b])
    found = fitted.embed_documents([f"{a.upper()}, {b} unknown {a}!", "", "unknown", [a, b, a]])
    np.testing.assert_allclose(found, [expected, 0 * expected, 0 * expected, expected], atol=1e-6)
    assert fitted.embed_documents([]).shape == (0, fitted.dim)


def test_documents_in_many_batches_keep_their_order(fitted, monkeypatch):
    lines = text(count=50)
    whole = fitted.embed_documents(lines)
    monkeypatch.setattr(contexts, "_PART_VALUES", 7 * fitted.dim)
    assert np.array_equal(fitted.embed_documents(lines, threads=3), whole)

    def batches(_corpus, *arguments):
        return (batch for line in lines for batch in document_ids([line], *arguments))

    monkeypatch.setattr(contexts, "document_ids", batches)
    assert np.array_equal(fitted.embed_documents(lines, threads=3), whole)


def test_align_undoes_a_rotation_also_for_new_words(fitted):
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((50, 50)))[0]
    target = ae.Embeddings(
        [*fitted.words[::-2], "other"], np.vstack([fitted.vectors[::-2], np.ones(50)]) @ rotation
    )
    aligned = fitted.align(target)
    np.testing.assert_allclose(aligned.vectors, fitted.vectors @ rotation, atol=1e-4)
    sentence = [f"new {' '.join(WORDS[3, :6])}"]
    before, after = (vectors.embed_contexts(sentence, ["new"]).vectors for vectors in (fitted, aligned))
    np.testing.assert_allclose(after, before @ rotation, atol=1e-4)
    with pytest.raises(ValueError, match="50 shared words"):
        fitted.align(target.subset(target.words[:9]))


def test_recall_matches_recommend_and_beats_popularity():
    baskets = [*documents(np.arange(TOPICS * SIZE).reshape(TOPICS, SIZE), count=1500), [5], [1, 9999]]
    rest, held = hold_out(baskets)
    assert all(
        {*left, item} - {None} == set(whole) and item not in left
        for whole, left, item in zip(baskets, rest, held, strict=True)
    )
    vectors = ae.fit(rest, window=None, dim=50)
    cases = [(left, item) for left, item in zip(rest[:-1], held, strict=False) if item is not None]
    found = sum(item in dict(vectors.recommend(left)) for left, item in cases)
    common = sum(item in [word for word in vectors if word not in left][:10] for left, item in cases)

    recall = ae.evaluate_items(lambda rest: ae.fit(rest, window=None, dim=50), baskets)
    assert (recall.covered, recall.total) == (1500, 1501)
    assert (recall.score, recall.popularity) == (found / 1501, common / 1501)
    assert recall.score > 0.6 > 0.1 > recall.popularity


def test_text_is_not_folded_for_cased_vectors_from_elsewhere():
    cased, lower = (ae.Embeddings(words, np.eye(2)) for words in (["apple", "Apple"], ["pear", "apple"]))
    assert cased.embed_documents(["Apple", "apple"]).tolist() == [[0, 1], [1, 0]]
    assert lower.embed_documents(["Apple"]).tolist() == [[0, 1]]


def test_fit_never_saves_over_its_corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("a b " * 9)
    for corpus in (str(path), [path], tmp_path, ["a document", tmp_path / "*.txt"]):
        with pytest.raises(ValueError, match=r"save_model would overwrite .* the corpus"):
            ae.fit(corpus, save_model=path)
    assert path.read_text() == "a b " * 9


def test_works_from_several_threads_and_after_a_fork():
    def job(_=None):
        vectors = ae.fit(text(count=300), dim=8, epochs=2)
        return vectors.most_similar(vectors.words[0]), ae.alpha_embeddings(
            vectors.vectors, vectors.vectors, 0
        ).tolist()

    expected = job()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(job, range(3))) == [expected] * 3
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(job() != expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0
