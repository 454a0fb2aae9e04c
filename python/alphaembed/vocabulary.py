"""The words of a corpus, and how a query finds one."""

import dataclasses
import json
import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
        return self.rows.get(self.spelling_of(word))

    def index(self, word: Word) -> int:
        """Like `find`, but an unknown word raises `KeyError`, with the closest spellings."""
        row = self.find(word)
        if row is None:
            close = ", ".join(map(repr, self._closest(word)))
            raise KeyError(f"{word!r} is not in the vocabulary" + (f"; closest: {close}" if close else ""))
        return row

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

    def _closest(self, word: Word) -> list[Word]:
        import difflib

        query = str(word).casefold()[:100]
        # difflib takes seconds over a large vocabulary, and a slip seldom changes both ends of a word.
        near: dict[str, Word] = {}
        for known in self.words:
            spelling = str(known).casefold()
            if abs(len(spelling) - len(query)) <= 2 and (
                spelling[:2] == query[:2] or spelling[-2:] == query[-2:]
            ):
                near.setdefault(spelling, known)
        return [near[spelling] for spelling in difflib.get_close_matches(query, near)]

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
        return cls(
            words, None if counts is None else counts[:], None if text is None else TextSettings(**text)
        )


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
