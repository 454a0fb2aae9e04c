"""A corpus's documents as rows of a vocabulary that is already there."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._running import Run
from ..vocabulary import Vocabulary
from .id_corpus import IdCorpus
from .inspection import inspected
from .plan import Plan, Store
from .settings import CountSettings
from .sources import Corpus, Source
from .tokens import Ids, Piece, piece_of_ids, tokenize
from .words import index_words

_PIECE_IDS = 1 << 23
_indexes: "WeakKeyDictionary[Vocabulary, dict[object, _core.count.WordIndex]]" = WeakKeyDictionary()
"""Indexing the words would take most of a call with a few documents."""


class Documents(NamedTuple):
    """Document `d` is the rows `ids[offsets[d]:offsets[d + 1]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]


def document_ids(
    corpus: Corpus, vocabulary: Vocabulary, settings: CountSettings, run: Run
) -> Iterator[Documents]:
    """Every document of `corpus`, in order, in batches. One with no known word, or a blank line, is empty.

    Text is read and tokenised by `settings`, and loses its stop words. Other words that the vocabulary lacks
    are dropped too, or become `<unk>` if `settings.rare` says so and the vocabulary has it.
    """
    plan = Plan.make(run)
    text, indexes = settings.text if vocabulary.text is None else None, _indexes.setdefault(vocabulary, {})
    if (index := indexes.get((settings.rare, text))) is None:
        index = indexes[settings.rare, text] = index_words(vocabulary.words, settings, text)
    return _batches(
        rows for piece in _pieces(corpus, settings, plan) for rows in piece.take_rows(index, plan)
    )


def _pieces(corpus: Corpus, settings: CountSettings, plan: Plan) -> Iterator[Piece]:
    if isinstance(corpus, IdCorpus):
        yield piece_of_ids(corpus, settings, plan, Store(plan))
        return
    with closing(Source.of(corpus).read(settings, plan.block_bytes, threads=plan.run.threads)) as blocks:
        # A piece is used up before the next is made, so they need never go to disk.
        yield from tokenize(inspected(blocks, settings), settings, plan, Store(plan, np.inf), _PIECE_IDS)


def _batches(runs: Iterable[Ids]) -> Iterator[Documents]:
    begun: list[Ids] = []
    for run in runs:
        is_end = run == _core.count.END
        ends, ids = np.flatnonzero(is_end), run[~is_end]
        if len(ends):
            ends -= np.arange(len(ends))
            offsets = np.concatenate([[0], ends + sum(map(len, begun))])
            yield Documents(np.concatenate([*begun, ids[: ends[-1]]]).view(np.int32), offsets)
            begun, ids = [], ids[ends[-1] :]
        begun.append(ids)
