"""The pieces' words → the vocabulary."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..cooccurrences import ranges
from ..text import TextSettings
from ..vocabulary import Vocabulary, Word
from .plan import Plan
from .settings import CountSettings
from .tokens import Piece

UNKNOWN = "<unk>"


@dataclass(frozen=True)
class Choice:
    """The vocabulary, and how many tokens and distinct words it was chosen from, stop words aside."""

    vocabulary: Vocabulary
    counts: NDArray[np.int64]
    index: "_core.count.WordIndex"
    aliasing: TextSettings | None
    """What `index` was made with."""
    tokens: int
    distinct: int


def choose_words(
    pieces: Sequence[Piece], settings: CountSettings, plan: Plan, given: Vocabulary | None = None
) -> Choice:
    """Merges the pieces' words, a few shards at a time, so that the rare ones never meet in memory."""
    runner = plan.run.runner
    tally = _core.count.Tally(settings.min_count if given is None else 2**63, settings.max_vocab or 2**63)
    if pieces:
        for first, stop in ranges(np.sum([piece.shards for piece in pieces], axis=0), plan.shard_bytes):
            plan.check_words(tally.add(runner, [piece.word_list(first, stop) for piece in pieces]))
    tokens, distinct, highest = tally.totals
    if not tokens:
        raise ValueError(
            f"the corpus is empty: it has no tokens{' but stop words' if settings.stop_list else ''}"
        )

    text = settings.text if any(piece.from_text for piece in pieces) else None
    if given is None:
        words, counts = tally.take(runner)
        if not words:
            raise ValueError(
                f"min_count={settings.min_count} is above every word's count, which is {highest:,} at most; "
                "lower min_count, or give more text"
            )
        if settings.rare == "unk" and (rare := tokens - int(counts.sum())):
            words, counts = _with_unknown(words, counts, rare)
        index = index_words(words, settings)
    else:
        words = given.words + [UNKNOWN] * (settings.rare == "unk" and UNKNOWN not in given.rows)
        index = index_words(words, settings, text)
        counts = np.zeros(len(words), np.int64)
        for piece in pieces:
            counts += index.counts(runner, piece.word_list())
        if not any(count for word, count in zip(words, counts, strict=True) if word != UNKNOWN):
            raise ValueError("no word of the given vocabulary is in the corpus")
    aliasing = None if given is None else text
    return Choice(Vocabulary(words, counts, text), counts, index, aliasing, tokens, distinct)


def index_words(
    words: list[Word], settings: CountSettings, text: TextSettings | None = None
) -> "_core.count.WordIndex":
    """Finds words by their spelling and, failing that, by what `text` folds them to."""
    aliases: list[tuple[Word, int]] = []
    if text is not None:
        folded = ((word, text.fold(word), row) for row, word in enumerate(words) if isinstance(word, str))
        aliases = [(alias, row) for word, alias, row in folded if alias != word]
    has_unknown = settings.rare == "unk" and UNKNOWN in words
    return _core.count.WordIndex(words, aliases, words.index(UNKNOWN) if has_unknown else _core.count.DROPPED)


def order(word: Word, count: int) -> tuple[int, bool, Word]:
    """The key of a vocabulary's order: falling count, then code point, with integers last."""
    return -count, isinstance(word, int), word


def _with_unknown(
    words: list[Word], counts: NDArray[np.int64], rare: int
) -> tuple[list[Word], NDArray[np.int64]]:
    if UNKNOWN in words:
        row = words.index(UNKNOWN)
        rare += int(counts[row])
        words, counts = words[:row] + words[row + 1 :], np.delete(counts, row)
    row = bisect_left(
        range(len(words)), order(UNKNOWN, rare), key=lambda row: order(words[row], int(counts[row]))
    )
    return [*words[:row], UNKNOWN, *words[row:]], np.insert(counts, row, rare)
