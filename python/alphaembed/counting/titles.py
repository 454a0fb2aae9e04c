"""Telling a title or a header above rows of items from a basket."""

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .inspection import warn

_MAX_LINES = 5
_TELLING_ROWS = 50
"""With fewer baskets, it is no surprise if one has only items that no other has."""


def without_titles(codes: NDArray[np.uint32], names: list[str], name: str) -> NDArray[np.uint32]:
    """A file's codes, which have `END` after each row, from its first basket on.

    A title has no name that comes again below it. Also an empty row sets it apart, or it has words above
    nothing but numbers, or hardly any basket is like that.
    """
    is_end = codes == _core.count.END
    starts = np.flatnonzero(is_end) + 1
    for start in starts[:-1][:_MAX_LINES][::-1]:
        head, body = codes[:start][~is_end[:start]], codes[start:]
        # Nearly always, the next few baskets settle it.
        if not len(head) or np.isin(head, body[:10_000]).any() or np.isin(head, body).any():
            continue
        rows = [[names[code] for code in row[:-1]] for row in np.split(codes[:start], starts[starts < start])]
        if _is_title(rows, body, names):
            text = " / ".join(", ".join(row) for row in rows if row)
            warn(
                f"{name} starts with {text!r:.80}, which looks like a title or a header, and was skipped. "
                'Start a title with "# " to say so; if it is a basket, move it down'
            )
            return body
    return codes


def _is_title(rows: list[list[str]], body: NDArray[np.uint32], names: list[str]) -> bool:
    is_end = body == _core.count.END
    sizes, items = np.diff(np.flatnonzero(is_end), prepend=-1) - 1, body[~is_end]
    filled = sizes[sizes > 0]
    if not len(filled):
        return False
    if not rows[-1] and np.trim_zeros(sizes).all():
        return True
    counts = np.bincount(items)
    worded = all(_has_letter("".join(row)) for row in rows if row)
    if worded and not any(_has_letter(names[code]) for code in np.flatnonzero(counts)):
        return True
    alike = ~np.logical_or.reduceat((counts > 1)[items], np.cumsum(filled) - filled)
    return len(filled) >= _TELLING_ROWS and 1000 * int(alike.sum()) <= len(filled)


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))
