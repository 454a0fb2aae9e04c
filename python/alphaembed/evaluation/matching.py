"""How the words of a set find the rows of a vocabulary."""

import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from .._settings import Settings, choice, integer, optional, setting
from ..vocabulary import Vocabulary, Word

Rows = NDArray[np.int64]

_GENSIM_WORDS = 300_000
_CONVENTIONS: dict[str, tuple[list[Callable[[str], str]], str]] = {
    "default": (
        [str.lower, partial(unicodedata.normalize, "NFC")],
        "words match as spelled or, failing that, in any letter case",
    ),
    "stanford": ([], "words match only as spelled"),
    "gensim": ([str.upper], "a word matches its first spelling in any letter case"),
}
"""The steps that take a word to its key, and the rule in words."""


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings(Settings):
    convention: str = setting(
        "default",
        choice(*_CONVENTIONS),
        "How words match: default (as spelled, else in any case), stanford (as spelled) or gensim.",
    )
    max_words: int | None = setting(
        None, optional(integer(1)), "Use only the first words.  [default: all; gensim's 300,000]", int
    )
    unknown: str = setting(
        "skip", choice("skip", "count"), "Items with an unknown word: skip, or count as wrong (cosine 0)."
    )
    method: str = setting("3cosadd", choice("3cosadd", "3cosmul"), "Analogy rule: 3cosadd or 3cosmul.")
    resamples: int = setting(1000, integer(0, 100_000), "Bootstrap resamples, or 0 for no intervals.", int)
    seed: int = setting(0, integer(0), "Seeds all that is random.", int)


class Matcher:
    def __init__(self, vocabulary: Vocabulary, settings: EvaluationSettings) -> None:
        self.vocabulary, self.settings = vocabulary, settings
        self._steps, self.rule = _CONVENTIONS[settings.convention]
        limit = settings.max_words or (_GENSIM_WORDS if settings.convention == "gensim" else len(vocabulary))
        self.size = min(limit, len(vocabulary))
        if self.size < len(vocabulary):
            self.rule += f", among the first {self.size:,}"

    @cached_property
    def keys(self) -> list[str]:
        """One for each row. Rows with one key are forms of one word, by the convention."""
        return self._keys_of(self.vocabulary.words[: self.size])

    def rows(self, words: Iterable[Word]) -> Rows:
        """Each word's row, or −1."""
        words = list(words)
        spelled = self.vocabulary.rows if self.settings.convention == "default" else {}
        found = {word: row for word in set(words) if (row := spelled.get(word, self.size)) < self.size}
        found |= {word: rows[0] for word, rows in self.forms(set(words) - found.keys()).items() if rows}
        return np.array([found.get(word, -1) for word in words], np.int64)

    def forms(self, words: Collection[Word]) -> dict[Word, list[int]]:
        """The rows of each word's forms."""
        keys = self._keys_of(words)
        rows: dict[str, list[int]] = {key: [] for key in keys}
        for row in compress(count(), map(rows.__contains__, self.keys)) if rows else ():
            rows[self.keys[row]].append(row)
        return {word: rows[key] for word, key in zip(words, keys, strict=True)}

    def _keys_of(self, words: Iterable[Word]) -> list[str]:
        keys = map(str, words)
        for step in self._steps:
            keys = map(step, keys)
        return list(keys)
