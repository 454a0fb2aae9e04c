"""Counting as its definition reads, in exact fractions."""

import unicodedata
from collections import Counter
from fractions import Fraction
from itertools import groupby, permutations

import numpy as np


def words_of(text, lowercase=True):
    def in_word(letter):
        return letter == "_" or unicodedata.category(letter)[0] in "LMN"

    tokens = []
    for is_word, letters in groupby(unicodedata.normalize("NFC", text), in_word):
        token = "".join(letters) if is_word else ""
        while token and unicodedata.category(token[0])[0] == "M":
            token = token[1:]
        if token:
            tokens.append(unicodedata.normalize("NFC", token.lower() if lowercase else token))
    return tokens


def fields_of(text, lowercase=True):
    text = text.replace("\r", "").replace("\t", " ").replace("\n", " ")
    return [token.lower() if lowercase else token for token in text.split(" ") if token]


def count(
    documents,
    window=10,
    min_count=5,
    max_vocab=None,
    rare="drop",
    stop_words=None,
    weighting="harmonic",
    symmetric=True,
):
    """The (word, count) pairs in order, and the cells by their two words."""

    def in_order(counts):
        return sorted(counts.items(), key=lambda item: (-item[1], isinstance(item[0], int), item[0]))

    documents = [[token for token in tokens if token not in (stop_words or ())] for tokens in documents]
    totals = Counter(token for tokens in documents for token in tokens)
    kept = {word for word, total in in_order(totals)[:max_vocab] if total >= min_count}
    documents = [[t if t in kept else "<unk>" for t in ts if t in kept or rare == "unk"] for ts in documents]

    cells = Counter()
    for tokens in documents:
        if window is None:
            cells.update(permutations(set(tokens), 2))
            continue
        for k in range(1, window + 1):
            if isinstance(weighting, str):
                named = {"harmonic": Fraction(1, k), "flat": 1, "linear": Fraction(window + 1 - k, window)}
                weight = named[weighting]
            else:
                weight = Fraction(weighting[k - 1])
            for (left, right), times in Counter(zip(tokens, tokens[k:], strict=False)).items():
                cells[left, right] += weight * times
                cells[right, left] += weight * times * symmetric
    return in_order(Counter(token for tokens in documents for token in tokens)), +cells


def cells_of(counts):
    words, cells = counts.vocabulary.words, counts.to_scipy().tocoo()
    return {(words[i], words[j]): x for i, j, x in zip(cells.row, cells.col, cells.data, strict=True)}


def assert_counts(counts, documents, **settings):
    vocabulary, cells = count(documents, **settings)
    assert list(zip(counts.vocabulary.words, counts.vocabulary.counts, strict=True)) == vocabulary
    assert counts.to_scipy().has_canonical_format
    found = cells_of(counts)
    assert found.keys() == cells.keys()
    # Within one rounding to float32.
    exact = [float(cells[pair]) for pair in found]
    np.testing.assert_allclose(np.array(list(found.values()), float), exact, rtol=2**-24 * 1.001)


def assert_same(one, other):
    assert one.vocabulary.words == other.vocabulary.words
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
    np.testing.assert_array_equal(one.vocabulary.counts, other.vocabulary.counts)


def zipf_documents(tokens, words, seed=0, mean_length=40):
    random = np.random.default_rng(seed)
    ids = (words ** random.random(tokens)).astype(int)
    ends = np.sort(random.integers(0, tokens, tokens // mean_length))
    return [[f"w{i}" for i in part] for part in np.split(ids, ends)]
