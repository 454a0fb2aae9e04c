"""A corpus → pieces: its tokens as provisional ids, with the words that those stand for."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .blocks import Block, batches
from .id_corpus import IdCorpus
from .plan import Plan, Store, Stored
from .settings import CountSettings

Ids = NDArray[np.uint32]
ALL = slice(None)
_MAX_ID = 1 << 30


@dataclass
class Piece:
    """Consecutive tokens that share one set of ids. A document can go on in the next piece."""

    runs: deque[Stored]
    """The ids, with `END` after each document."""
    length: int
    id_bound: int
    words: Stored
    shards: NDArray[np.int64]
    """Where each shard of `words` starts, and where the last ends."""
    from_text: bool

    def word_list(
        self, first: int = 0, stop: int | None = None
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """A range of the shards of its words."""
        bounds = self.shards[first : None if stop is None else stop + 1]
        return self.words(slice(bounds[0], bounds[-1])), bounds - bounds[0]

    def take_rows(self, index: "_core.count.WordIndex", plan: Plan) -> Iterator[Ids]:
        """Its tokens as rows of a vocabulary. The ids are freed as it goes."""
        rows = index.rows_of_ids(plan.run.runner, self.word_list(), self.id_bound)
        while self.runs:
            yield _core.count.renumber(plan.run.runner, self.runs.popleft()(ALL), rows)


def tokenize(
    blocks: Iterable[Block],
    settings: CountSettings,
    plan: Plan,
    store: Store,
    max_ids: float = np.inf,
) -> Iterator[Piece]:
    """A piece ends when its words fill their share of memory, or when it has `max_ids` ids."""
    runner = plan.run.runner
    tokenizer = _core.count.Tokenizer(
        settings.tokenizer == "words", settings.lowercase, settings.stop_list, plan.run.threads
    )
    runs: deque[Stored] = deque()
    length, from_text = 0, False

    def piece() -> Piece:
        id_bound = tokenizer.id_bound
        words, shards = tokenizer.take_words(runner)
        return Piece(runs, length, id_bound, store.put(words), shards, from_text)

    for batch in batches(blocks, plan.block_bytes // 2):
        ids = tokenizer.add_texts(runner, batch)
        runs.append(store.put(ids))
        length += len(ids)
        from_text = from_text or any(block.layout != "tokens" for block in batch)
        if tokenizer.bytes > plan.tokenizer_bytes or tokenizer.id_bound > _MAX_ID or length >= max_ids:
            yield piece()
            runs, length, from_text = deque(), 0, False
    if runs:
        yield piece()


def piece_of_ids(corpus: IdCorpus, settings: CountSettings, plan: Plan, store: Store) -> Piece:
    n = len(corpus.names)
    counts, runs = np.zeros(n, np.int64), deque[Stored]()
    for ids in corpus.runs(max(plan.block_bytes // 4, n)):
        counts += _core.count.occurrences(plan.run.runner, ids, n)
        runs.append(store.put(ids))
    removed = {"", *settings.stop_list}
    counts[np.fromiter(map(removed.__contains__, corpus.names), bool, n)] = 0
    words, shards = _core.count.list_words(plan.run.runner, corpus.names, counts)
    return Piece(runs, len(corpus.ids) + len(corpus), n, store.put(words), shards, from_text=False)
