"""Tokens as rows → chunks of the corpus that fit in memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .. import _core
from .plan import Plan
from .settings import CountSettings
from .tokens import Ids, Piece


class Chunk(NamedTuple):
    """It counts the contexts of `tokens[start:stop]`. The tokens around those belong to its neighbours."""

    tokens: Ids
    start: int
    stop: int
    is_last: bool


def chunks_of_pieces(
    pieces: list[Piece], index: "_core.count.WordIndex", settings: CountSettings, plan: Plan
) -> Iterator[Chunk]:
    """It empties `pieces`, to free them as it goes."""

    def rows() -> Iterator[Ids]:
        pieces.reverse()
        while pieces:
            yield from pieces.pop().take_rows(index, plan)

    return chunks_of(rows(), sum(piece.length for piece in pieces), settings, plan)


def chunks_of(runs: Iterable[Ids], length: int, settings: CountSettings, plan: Plan) -> Iterator[Chunk]:
    """Cuts at most `length` ids into chunks. Each takes the place in memory of the one before."""
    reach = settings.window or _core.count.MAX_EXACT_BASKET
    if settings.window is None:
        runs = _baskets(runs, settings.weighting == "size", plan)
        length *= 2  # each group has an ending
    tokens = np.empty(min(length, max(plan.chunk_tokens, 4 * reach)), np.uint32)
    start = filled = 0
    for run in runs:
        while len(run):
            if filled == len(tokens):
                yield Chunk(tokens, start, filled - reach, is_last=False)
                tokens[: 2 * reach] = tokens[-2 * reach :]
                start, filled = reach, 2 * reach
            taken = min(len(run), len(tokens) - filled)
            plan.copy(run[:taken], tokens[filled:])
            run, filled = run[taken:], filled + taken
    yield Chunk(tokens[:filled], start, filled, is_last=True)


def _baskets(runs: Iterable[Ids], by_size: bool, plan: Plan) -> Iterator[Ids]:
    begun = np.empty(0, np.uint32)
    for run in runs:
        groups, begun = _core.count.lay_out_baskets(plan.run.runner, np.concatenate([begun, run]), by_size)
        yield groups
