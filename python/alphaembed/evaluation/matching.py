"""How the words of a set find the rows of a vocabulary."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._settings import Settings, choice, integer, optional, setting
from ..vocabulary import Vocabulary, Word

Rows = NDArray[np.int64]

_GENSIM_WORDS = 300_000
_CONVENTIONS: dict[str, tuple[Callable[[Word], str], str]] = {
    "default": (
        lambda word: unicodedata.normalize("NFC", str(word).lower()),
        "words match as spelled or, failing that, in any letter case",
    ),
    "stanford": (str, "words match only as spelled"),
    "gensim": (lambda word: str(word).upper(), "a word matches its first spelling in any letter case"),
}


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
        self.key, self.rule = _CONVENTIONS[settings.convention]
        limit = settings.max_words or (_GENSIM_WORDS if settings.convention == "gensim" else len(vocabulary))
        self.size = min(limit, len(vocabulary))
        if self.size < len(vocabulary):
            self.rule += f", among the first {self.size:,}"

    @cached_property
    def spellings(self) -> dict[str, list[int]]:
        """The rows of each word's forms in every letter case that the convention treats as that word."""
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(map(self.key, self.vocabulary.words[: self.size])):
            rows.setdefault(key, []).append(row)
        return rows

    def rows(self, words: Iterable[Word]) -> Rows:
        """Each word's row, or −1."""
        words = list(words)
        found = {word: self._row(word) for word in set(words)}
        return np.array([found[word] for word in words], np.int64)

    def _row(self, word: Word) -> int:
        if self.settings.convention == "default":
            row = self.vocabulary.rows.get(word, self.size)
            if row < self.size:
                return row
        return self.spellings.get(self.key(word), [-1])[0]
