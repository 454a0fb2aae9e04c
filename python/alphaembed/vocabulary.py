"""The words of a corpus, and how a query finds one."""

import dataclasses
import json
import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._container import Contents
from ._disk import AnyArray
from .text import TextSettings

Word = str | int


class Vocabulary:
    """Distinct words in row order.

    `.counts` is how often each occurred, or None. `.text` is how we tokenised the corpus, or None if it
    came in tokens.
    """

    _scans = 8
    """Lookups that may still scan the list. Making `rows` costs more than all of them."""

    def __init__(
        self, words: Iterable[Word], counts: ArrayLike | None = None, text: TextSettings | None = None
    ) -> None:
        self.words: list[Word] = plain_words(words)
        self.counts: NDArray[np.int64] | None = None if counts is None else np.asarray(counts, np.int64)
        self.text = text
        if len(set(self.words)) != len(self.words):
            raise ValueError(
                f"words must be distinct, but {Counter(self.words).most_common(1)[0][0]!r} repeats"
            )
        if self.counts is not None and self.counts.shape != (len(self.words),):
            raise ValueError(f"there are {len(self.words)} words, but counts has shape {self.counts.shape}")

    @cached_property
    def rows(self) -> dict[Word, int]:
        """Each word's row, by its exact spelling."""
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def spelling_of(self, word: Word) -> Word:
        """`word` as it is if that is known, and otherwise folded as the corpus was."""
        if word in self.rows or self.text is None or not isinstance(word, str):
            return word
        return self.text.fold(word)

    def find(self, word: Word) -> int | None:
        if self._scans and "rows" not in self.__dict__ and isinstance(word, str):
            self._scans -= 1
            with suppress(ValueError):
                return self.words.index(word)
        row = self.rows.get(word)
        return self.rows.get(self.spelling_of(word)) if row is None else row

    def index(self, word: Word) -> int:
        """Like `find`, but an unknown word raises `KeyError`, with the closest spellings."""
        row = self.find(word)
        if row is None:
            raise KeyError(_Unknown(word, self.words))
        return row

    def distinct_rows(self, words: Iterable[Word]) -> list[int]:
        """The `index` of each of `words`, in order. Spellings that fold to one word give one row."""
        return list(dict.fromkeys(map(self.index, plain_words(words))))

    def take(self, rows: Sequence[int] | NDArray[np.integer[Any]]) -> "Vocabulary":
        counts = None if self.counts is None else self.counts[np.asarray(rows, np.intp)]
        return Vocabulary([self.words[row] for row in rows], counts, self.text)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __contains__(self, word: Word) -> bool:
        return self.find(word) is not None

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def _contents(self, kind: str, tensors: Mapping[str, AnyArray], settings: dict[str, Any]) -> Contents:
        """What to save for an object that has this vocabulary."""
        words = json.dumps(self.words, ensure_ascii=False, separators=(",", ":"))
        tensors = {**tensors, "words": np.frombuffer(words.encode(errors="surrogatepass"), np.uint8)}
        if self.counts is not None:
            tensors["word_counts"] = self.counts
        text = None if self.text is None else dataclasses.asdict(self.text)
        return Contents(kind, tensors, {"text": text, "made_with": settings})

    @classmethod
    def _from_contents(cls, contents: Contents) -> "Vocabulary":
        words = json.loads(contents.tensors["words"][:].tobytes().decode(errors="surrogatepass"))
        counts, text = contents.tensors.get("word_counts"), contents.settings["text"]
        # The words were checked before they were saved, and checking them takes longer than reading them.
        vocabulary = cls((), None, None if text is None else TextSettings(**text))
        vocabulary.words, vocabulary.counts = words, None if counts is None else np.asarray(counts[:])
        return vocabulary


class _Unknown:
    """A `KeyError`'s message. Finding the closest spellings is slow, so it waits until someone reads it."""

    def __init__(self, word: Word, words: list[Word]) -> None:
        self._word, self._words = word, words

    def __str__(self) -> str:
        import difflib

        query = str(self._word).casefold()[:100]
        # difflib takes seconds over a large vocabulary, and a slip seldom changes both ends of a word.
        head, tail, near = query[:2], query[-2:], dict[str, Word]()
        for spelling, known in zip(map(str.casefold, map(str, self._words)), self._words, strict=True):
            if (spelling[:2] == head or spelling[-2:] == tail) and abs(len(spelling) - len(query)) <= 2:
                near.setdefault(spelling, known)
        close = ", ".join(repr(near[spelling]) for spelling in difflib.get_close_matches(query, near))
        return f"{self._word!r} is not in the vocabulary" + (f"; closest: {close}" if close else "")

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def plain_words(words: Iterable[Word]) -> list[Word]:
    """A list of built-in strings and integers, also from NumPy's."""
    if isinstance(words, str):
        raise ValueError(f"words must be a collection, not the one string {words[:40]!r}")
    listed: list[Any] = words.tolist() if isinstance(words, np.ndarray) else list(words)
    if set(map(type, listed)) <= {str, int}:
        return listed
    for word in listed:
        if not isinstance(word, str | numbers.Integral):
            raise ValueError(f"a word must be a string or an integer, not {word!r}")
    return [str(word) if isinstance(word, str) else int(word) for word in listed]
