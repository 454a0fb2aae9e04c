"""A corpus that is already integers."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from ..vocabulary import Word, plain_words


class IdCorpus:
    """Document `d` is the items `names[i]` for `i` in `ids[offsets[d]:offsets[d + 1]]`.

    It counts as those lists of tokens would, with no work in Python for each token. If it isn't
    `ordered`, its documents are counted as baskets.
    """

    def __init__(
        self, ids: ArrayLike, offsets: ArrayLike, names: Iterable[Word], *, ordered: bool = True
    ) -> None:
        self.ordered = ordered
        self.ids, self.names = _integers("ids", ids), plain_words(names)
        self.offsets = _integers("offsets", offsets).astype(np.int64, copy=False)
        if len(self.ids) and not 0 <= self.ids.min() <= self.ids.max() < len(self.names):
            raise ValueError(f"ids must be from 0 to {len(self.names) - 1}, an index of names")
        ends = self.offsets[:1].tolist() + self.offsets[-1:].tolist()
        if ends != [0, len(self.ids)] or (np.diff(self.offsets) < 0).any():
            raise ValueError(f"offsets must rise from 0 to the number of ids, {len(self.ids)}")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[Word]]:
        for start, stop in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield [self.names[item] for item in self.ids[start:stop].tolist()]

    def __repr__(self) -> str:
        kind = "documents" if self.ordered else "baskets"
        return f"<Corpus of {len(self):,} {kind}, {len(self.ids):,} tokens>"

    def runs(self, size: int) -> Iterator[NDArray[np.uint32]]:
        """The ids with `END` after each document, `size` ids at a time."""
        ends, done = self.offsets[1:], 0
        for start in range(0, len(self.ids) or 1, size):
            ended = int(np.searchsorted(ends, start + size, "right"))
            ids = self.ids[start : start + size].astype(np.uint32)
            yield np.insert(ids, ends[done:ended] - start, _core.count.END)
            done = ended


def _integers(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a flat array of integers, not {array.dtype} of shape {array.shape}")
    return array
