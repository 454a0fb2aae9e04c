"""The counts themselves, against the naive counter."""

import itertools
import multiprocessing
import os
import pickle
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse

import alphaembed as ae
from alphaembed._disk import DiskArray
from alphaembed._running import Run
from alphaembed.counting import documents as document_module
from alphaembed.counting.adding import add_counts
from alphaembed.counting.id_corpus import IdCorpus
from alphaembed.counting.settings import CountSettings
from naive_counting import assert_counts, assert_same, cells_of, count, fields_of, words_of, zipf_documents

no_pairs_allowed = pytest.mark.filterwarnings("ignore:no two words")
TOKENS = st.sampled_from(
    ["a", "b", "B", "c d", "é", "<unk>", "twelve bytes", "thirteen byte", "1", 1, -1, 2**64 - 1]
)
LETTERS = "abAB_9 \t\r\n\n,'\0\f\x85\xa0\u2028é\u0301Σς≠\u0338İ字\u0915\u093f😀\ufe0f𝒜"


@st.composite
def count_settings(draw):
    window = draw(st.sampled_from([1, 2, 5, 40, None]))
    settings = {
        "window": window,
        "min_count": draw(st.integers(0, 3)),
        "max_vocab": draw(st.none() | st.integers(1, 6)),
        "rare": draw(st.sampled_from(["drop", "unk"])),
        "stop_words": draw(st.none() | st.lists(TOKENS, max_size=2)),
    }
    if window:
        weights = st.lists(st.sampled_from([0, 0.1, 1, 7.5]), min_size=window, max_size=window).filter(any)
        settings["weighting"] = draw(st.sampled_from(["harmonic", "flat", "linear"]) | weights)
        settings["symmetric"] = draw(st.booleans())
    return settings


def as_text(documents):
    return [" ".join(tokens) for tokens in documents]


def as_ids(documents):
    names = list(dict.fromkeys(["never used", *itertools.chain(*documents)]))
    number = {name: index for index, name in enumerate(names)}
    ids = [number[token] for tokens in documents for token in tokens]
    return IdCorpus(ids, np.cumsum([0, *map(len, documents)]), names)


def test_a_count_worked_by_hand():
    counts = ae.count_cooccurrences(["The cat, the THE.", "cat"], min_count=1, window=2)
    assert counts.vocabulary.words == ["the", "cat"]
    assert counts.vocabulary.counts.tolist() == [3, 2]
    assert counts.to_scipy().toarray().tolist() == [[3, 2.5], [2.5, 0]]
    assert (counts.indptr.dtype, counts.indices.dtype, counts.data.dtype) == (np.int64, np.int32, np.float32)


@no_pairs_allowed
@given(st.lists(st.lists(TOKENS, max_size=30), min_size=1, max_size=6), count_settings())
def test_tokens_count_as_the_definition_says(documents, settings):
    assume(count(documents, **{**settings, "rare": "drop"})[0])
    counts = ae.count_cooccurrences(documents, **settings)
    assert_counts(counts, documents, **settings)
    assert counts.vocabulary.text is None
    assert_same(counts, ae.count_cooccurrences(as_ids(documents), **settings))


@no_pairs_allowed
@pytest.mark.parametrize(("tokenizer", "split"), [("words", words_of), ("whitespace", fields_of)])
def test_text_is_tokenised_as_the_definition_says(tokenizer, split, simd):
    random = np.random.default_rng(0)
    for lowercase, letters in itertools.product([True, False], [LETTERS, LETTERS + "abcd" * 60]):
        texts = [
            "".join(letters[i] for i in random.integers(len(letters), size=n)) for n in range(0, 900, 17)
        ]
        counts = ae.count_cooccurrences(
            texts, tokenizer=tokenizer, lowercase=lowercase, min_count=1, window=1
        )
        assert_counts(counts, [split(text, lowercase) for text in texts], min_count=1, window=1)
        assert all(token in counts.vocabulary for text in texts for token in split(text, lowercase=False))


def test_a_run_of_very_many_new_words():
    words = [f"é{index}" for index in range(5000)]
    counts = ae.count_cooccurrences(["a b " * 9 + "—".join(words) + " a b" * 9], min_count=1, window=1)
    assert_counts(counts, [["a", "b"] * 9 + words + ["a", "b"] * 9], min_count=1, window=1)


@pytest.mark.parametrize("settings", [{"min_count": 1, "window": 2}, {"min_count": 1, "window": None}])
def test_rows_of_every_length_on_every_simd_level(settings, simd):
    documents = zipf_documents(14_000, 10**6, mean_length=4)
    assert_counts(ae.count_cooccurrences(documents, **settings), documents, **settings)


@pytest.mark.parametrize(
    "settings", [{}, {"window": None}, {"rare": "unk", "max_vocab": 300, "symmetric": False, "window": 50}]
)
def test_any_split_of_the_work_gives_the_same_bits(settings, tmp_path):
    texts = as_text(zipf_documents(150_000, 30_000, mean_length=20))
    whole = ae.count_cooccurrences(texts, **settings, threads=1)
    assert isinstance(whole._data, np.ndarray)
    for threads, memory in [(3, None), (7, "8MB"), (2, "1MB")]:
        split = ae.count_cooccurrences(texts, **settings, threads=threads, memory=memory, scratch=tmp_path)
        assert_same(split, whole)
    assert isinstance(split._data, DiskArray)
    assert not list(tmp_path.iterdir())
    split.save(tmp_path / "counts")
    assert_same(ae.load(tmp_path / "counts"), whole)
    assert_same(pickle.loads(pickle.dumps(split)), whole)


def test_a_long_tail_stays_exact_under_a_small_budget():
    # Each word's three occurrences lie far apart, in different pieces.
    words = [f"w{index}" for index in range(60_000)]
    documents = [words, words[::-1], words[::500]]
    counts = ae.count_cooccurrences(as_text(documents), min_count=3, memory="1MB")
    assert_counts(counts, documents, min_count=3)


def test_many_chunks_agree_with_long_rows_that_threads_share():
    ids = np.random.default_rng(0).integers(0, 20, 1_100_000)
    assert_same(ae.count_cooccurrences([ids], memory="1kB"), ae.count_cooccurrences([ids], threads=5))


def test_a_cell_above_2_to_the_24():
    n = 3_000_001
    counts = ae.count_cooccurrences(IdCorpus(np.zeros(n, np.uint8), [0, n], ["a"]), weighting="flat")
    assert counts.data.tolist() == [np.float32(2 * sum(n - k for k in range(1, 11)))]


def test_a_basket_is_exact_up_to_3000_items():
    counts = ae.count_cooccurrences([np.arange(6000) % 3000], window=None, min_count=1)
    assert counts.nnz == 3000 * 2999
    assert (counts.data == 1).all()


def test_baskets_weighted_by_size():
    counts = ae.count_cooccurrences([[0, 1], [0, 1, 1, 2, 3, 4]], window=None, weighting="size", min_count=1)
    find, matrix = counts.vocabulary.index, counts.to_scipy()
    assert (matrix[find(0), find(1)], matrix[find(4), find(2)]) == (1.5, 0.5)
    with pytest.raises(ValueError, match="weighting"):
        counts + ae.count_cooccurrences([[0, 1]], window=None, min_count=1)
    with pytest.raises(ValueError, match="window=None"):
        ae.count_cooccurrences([[0, 1]], weighting="size")


def test_a_larger_basket_is_a_fair_sample():
    m = 10_000
    counts = ae.count_cooccurrences([np.arange(m)], window=None, min_count=1)
    matrix = counts.to_scipy()
    assert counts.nnz <= 3000**2
    assert counts.data.sum(dtype=float) == pytest.approx(m * (m - 1), rel=1e-6)
    np.testing.assert_allclose(matrix.sum(axis=1), m - 1, rtol=0.002)
    assert matrix[:2000, 8000:].sum() == pytest.approx(2000**2, rel=0.02)
    assert (matrix[:500, :500] != matrix[:500, :500].T).nnz == 0
    assert_same(counts, ae.count_cooccurrences([np.arange(m)[::-1]], window=None, min_count=1, memory="20MB"))


def test_integer_tokens_stay_integers(tmp_path):
    documents = [[10, 9, -3, 9], [9, 10]]
    counts = ae.count_cooccurrences(documents, min_count=1)
    counts.save(tmp_path / "counts")
    assert ae.load(tmp_path / "counts").vocabulary.words == [9, 10, -3]
    for form in (tuple, iter, np.array, lambda d: np.array(d, np.int8), lambda d: np.array(d, object)):
        assert_same(ae.count_cooccurrences(map(form, documents), min_count=1), counts)
    assert ae.count_cooccurrences(np.array([[2**63, 1]], np.uint64), min_count=1).vocabulary.words == [
        1,
        2**63,
    ]


def test_stop_words_are_folded_only_for_text():
    counts = ae.count_cooccurrences(["a The b", ["a", "the", "THE", "b"]], stop_words={"THE"}, min_count=1)
    assert_counts(counts, [["a", "b"], ["a", "the", "b"]], min_count=1)
    assert ae.count_cooccurrences(["It isn't the cat's hat"], stop_words="english", min_count=1).nnz == 2


def test_a_given_vocabulary_keeps_its_order():
    counts = ae.count_cooccurrences(["b x paris b"], vocabulary=["absent", "Paris", "b"], window=1)
    assert counts.vocabulary.words == ["absent", "Paris", "b"]
    assert counts.vocabulary.counts.tolist() == [0, 1, 2]
    assert cells_of(counts) == {("b", "Paris"): 2, ("Paris", "b"): 2}
    unknown = ae.count_cooccurrences(["b x y"], vocabulary=counts.vocabulary, window=1, rare="unk")
    assert cells_of(unknown) == {("b", "<unk>"): 1, ("<unk>", "b"): 1, ("<unk>", "<unk>"): 2}
    with pytest.raises(ValueError, match="no word of the given vocabulary"):
        ae.count_cooccurrences(["b x y"], vocabulary=["z"], rare="unk")


def test_settings_are_saved(tmp_path):
    settings = {"window": 2, "weighting": np.array([1, 0.5]), "stop_words": {"b", 3}, "lowercase": False}
    counts = ae.count_cooccurrences(["a b c"], min_count=1, **settings)
    counts.save(tmp_path / "counts")
    loaded = ae.load(tmp_path / "counts")
    assert loaded.settings == counts.settings
    assert CountSettings(**loaded.settings["count"]) == CountSettings(min_count=1, **settings)
    assert not loaded.vocabulary.text.lowercase


@pytest.mark.parametrize(
    "wrong",
    [
        *({"window": value} for value in (0, 2.5, float("nan"), 10**6, True)),
        *({"weighting": value} for value in ("gauss", [1, 2], [0] * 10, [float("nan")] * 10, 3)),
        *({"vocabulary": value} for value in ("vocab.txt", [], 3)),
        {"weighting": [1] * 9 + [1e-12]},
        {"symmetric": False, "window": None},
        {"min_count": -1},
        {"max_vocab": 0},
        {"rare": "keep"},
        {"tokenizer": str.split},
        {"stop_words": "french"},
        {"documents": "lines"},
        {"encoding": "rot13"},
        *({"memory": value} for value in ("lots", 4.0, "8")),
        {"threads": 0},
    ],
)
def test_a_wrong_setting_is_named_before_any_work(wrong):
    corpus = iter(["a b"])
    with pytest.raises(ValueError, match=next(iter(wrong))):
        ae.count_cooccurrences(corpus, **wrong)
    assert list(corpus) == ["a b"]


def test_limits_are_refused(tmp_path):
    with pytest.raises(MemoryError, match="max_vocab"):
        ae.count_cooccurrences([np.arange(200_000)], min_count=1, memory="10MB")
    with pytest.raises(FileNotFoundError, match="scratch"):
        ae.count_cooccurrences(["a b"], scratch=tmp_path / "missing")


def test_progress_ends_with_a_summary(capsys):
    ae.count_cooccurrences(["a b a b c"], min_count=2, progress=True)
    assert "read 5 tokens of 3 distinct words; kept 2 words (80.0% of the tokens), in 4 cells" in (
        capsys.readouterr().err
    )


def test_ctrl_c_stops_reading_and_counting(interrupt):
    interrupt(lambda: ae.count_cooccurrences(itertools.repeat("a b c " * 100)))
    n = 5_000_000
    interrupt(lambda: ae.count_cooccurrences(IdCorpus(np.zeros(n, int), [0, n], ["a"]), window=10_000))


def cells_in(texts):
    return ae.count_cooccurrences(texts).nnz


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_counting_works_in_threads_and_after_fork():
    texts = as_text(zipf_documents(20_000, 500))
    expected = cells_in(texts)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(cells_in, [texts] * 3)) == [expected] * 3
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(cells_in, [texts]).get(30) == expected


@pytest.mark.skipif("GLOVE_BUILD" not in os.environ, reason="needs Stanford GloVe's programs")
@pytest.mark.parametrize("symmetric", [True, False])
def test_counts_equal_stanfords(symmetric, tmp_path):
    def stanford(program, *arguments):
        command = [Path(os.environ["GLOVE_BUILD"]).resolve() / program, *map(str, arguments)]
        return subprocess.run(command, input=text, capture_output=True, cwd=tmp_path, check=True).stdout

    text = "\r\n".join(as_text(zipf_documents(20_000, 2000))).replace("w7 ", "W,7\xa0\t").encode() + b"\n"
    (tmp_path / "corpus").write_bytes(text)
    (tmp_path / "vocab.txt").write_bytes(vocabulary := stanford("vocab_count", "-min-count", 5))
    options = [
        "-window-size",
        10,
        "-symmetric",
        int(symmetric),
        "-max-product",
        100,
        "-overflow-length",
        10**6,
    ]
    records = np.frombuffer(stanford("cooccur", *options), "<i4,<i4,<f8").tolist()
    words = [None, *(line.split(" ")[0] for line in vocabulary.decode().split("\n"))]
    ours = ae.count_cooccurrences(
        tmp_path / "corpus", tokenizer="whitespace", lowercase=False, symmetric=symmetric
    )
    assert cells_of(ours) == pytest.approx({(words[i], words[j]): x for i, j, x in records}, rel=1e-7)


@pytest.mark.parametrize("memory", [None, "2MB"])
def test_added_counts_are_those_of_both_corpora(memory, tmp_path):
    old, new = zipf_documents(20_000, 2000, seed=1), [[*d, 7] for d in zipf_documents(9000, 5000, seed=2)]
    ae.count_cooccurrences(old, min_count=1).save(tmp_path / "old")
    parts = ae.load(tmp_path / "old", mmap=bool(memory)), ae.count_cooccurrences(new, min_count=1)
    added, both = add_counts(*parts, memory=memory), ae.count_cooccurrences(old + new, min_count=1)
    assert isinstance(added._data, DiskArray) == bool(memory)
    assert_same(added, sum(parts))
    np.testing.assert_allclose(added.data, both.data, rtol=2e-7)
    both._data = added.data
    assert_same(added, both)


def test_counts_that_mean_different_things_are_not_added():
    def counted(**settings):
        return ae.count_cooccurrences(["a b"], **{"min_count": 1, **settings})

    for name, value in {"window": 3, "lowercase": False, "weighting": "flat", "stop_words": ["c"]}.items():
        with pytest.raises(ValueError, match=name):
            counted() + counted(**{name: value})
    imported = ae.Cooccurrences.from_scipy([[0, 5], [0, 1]], ["c", "a"])
    total = counted(max_vocab=9) + counted() + imported
    assert cells_of(total) == {("a", "b"): 2, ("b", "a"): 2, ("c", "a"): 5, ("a", "a"): 1}


def test_an_item_is_never_split_into_an_integer_and_a_string():
    numbers, strings = (ae.count_cooccurrences([row], min_count=1) for row in ([1, 2], ["2", "2b"]))
    for first, second in ((numbers, strings), (strings, numbers)):
        with pytest.raises(ValueError, match="the integer 2 and the other the string '2'"):
            first + second


def test_sets_are_baskets_and_have_no_window():
    with pytest.raises(ValueError, match=r"document 1 is a set.*window=None"):
        ae.count_cooccurrences([["a"], {"a", "b"}], min_count=1)
    counts = ae.count_cooccurrences([{"a", "b"}], min_count=1, window=None)
    assert cells_of(counts) == {("a", "b"): 1, ("b", "a"): 1}


def test_an_imported_matrix_is_summed_and_pruned():
    values, rows, columns = np.array([100, 100, 0, 3], np.int8), [0, 0, 1, 1], [1, 1, 1, 0]
    unsorted = sparse.csr_matrix((values, columns, [0, 2, 4]), (2, 2))
    for matrix in (sparse.coo_array((values, (rows, columns))), unsorted):
        counts = ae.Cooccurrences.from_scipy(matrix, ["a", 2])
        assert cells_of(counts) == {("a", 2): 200, (2, "a"): 3}
        assert matrix.data.tolist() == [100, 100, 0, 3]


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, 1e39, 1e-50])
def test_an_imported_value_that_is_no_count_is_refused(value):
    with pytest.raises(ValueError, match="for 'b' and 'a'"):
        ae.Cooccurrences.from_scipy(sparse.csc_array([[1, 0], [value, 1]]), ["a", "b"])


def test_an_imported_matrix_must_match_its_words():
    with pytest.raises(ValueError, match="each of 3 words"):
        ae.Cooccurrences.from_scipy(sparse.eye(2), ["a", "b", "c"])


@pytest.mark.parametrize(
    ("ids", "offsets"), [([0, 2], [0, 2]), ([0, 1], [0, 1]), ([0, 1], [0, 3, 2]), ([0.5], [0, 1])]
)
def test_an_id_corpus_is_checked(ids, offsets):
    with pytest.raises(ValueError, match=r"ids|offsets"):
        IdCorpus(ids, offsets, ["a", "b"])


@pytest.mark.parametrize("form", [list, as_text, as_ids, "file"])
def test_each_document_keeps_its_place_as_ids(form, tmp_path, monkeypatch):
    monkeypatch.setattr("alphaembed._memory.available", lambda: 1 << 20)
    monkeypatch.setattr(document_module, "_PIECE_IDS", 3000)
    documents = [[], ["nothing"], *zipf_documents(9000, 300, mean_length=3), ["w1", "w2"] * 5000, []]
    vocabulary = ae.Vocabulary(word for word, _ in Counter(itertools.chain(*documents)).most_common(50))
    (tmp_path / "corpus").write_text("".join(f"{text.upper()}\n" for text in as_text(documents)))
    corpus = tmp_path / "corpus" if form == "file" else form(documents)
    batches = list(document_module.document_ids(corpus, vocabulary, CountSettings(stop_words=["w2"]), Run()))
    found = [rows.tolist() for ids, offsets in batches for rows in np.split(ids, offsets[1:-1])]
    assert len(batches) > 1
    assert found == [[vocabulary.rows[t] for t in ts if t in vocabulary and t != "w2"] for ts in documents]
