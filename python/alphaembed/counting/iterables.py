"""An iterable of strings, lists of tokens and paths → blocks.

The core takes runs of ordinary documents straight from the iterator. The first few, and any that is of a new
kind, long or at fault, come here.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from .. import _core
from .._files import PathLike
from .blocks import Block, cut_blocks
from .files import END
from .settings import CountSettings

GIVEN = "a document"
"""What messages call text that came as strings."""
_NAMES_CHECKED = 16
_JOINED_BYTES = 1 << 18


def blocks_of(
    entries: Iterable[Any], settings: CountSettings, size: int, *, sets: bool
) -> Iterator[Block | list[PathLike]]:
    """Blocks of about `size` bytes or less, and the runs of paths between them. `sets` may be documents."""
    rest = chain(entries)  # which stays at its end, whereas some iterators start again
    number, named, size = 0, 0, min(size, _JOINED_BYTES)
    paths: list[PathLike] = []
    waiting: list[Any] = []
    while waiting := waiting or list(islice(rest, 1)):
        entry, number = waiting.pop(), number + 1
        if isinstance(entry, os.PathLike):
            paths.append(entry)
            continue
        if paths:
            yield paths
            paths = []
        if is_text := isinstance(entry, str):
            named += number <= _NAMES_CHECKED and _is_file(entry)
            yield from cut_blocks(_encoded(entry, number - 1, size), settings, GIVEN)
        else:
            yield from _token_blocks(entry, number - 1, size, sets)
        while number >= _NAMES_CHECKED and not waiting:
            text, taken, waiting = _core.count.join_documents(rest, size, not is_text, sets)
            if not taken:
                break
            yield Block(text, "prose", GIVEN) if is_text else Block(text, "tokens", f"document {number}")
            number += taken
    if paths:
        yield paths
    if named == number > 0:
        raise _names_a_file(entry)


def _is_file(text: str) -> bool:
    """A plain word can be a file's name by chance, but a name with a dot or a folder is refused at once."""
    is_file = len(text) < 4096 and os.path.isfile(text)  # noqa: PTH113
    if is_file and ("." in text or os.sep in text):
        raise _names_a_file(text)
    return is_file


def _names_a_file(text: str) -> ValueError:
    return ValueError(
        f"a string in a corpus is a document, but {text!r} names a file. To read files, pass Paths, as in "
        f"[Path({text!r}), …]; to count it as text, pass it as a list of tokens"
    )


def _encoded(text: str, number: int, size: int) -> Iterator[bytes]:
    for start in range(0, len(text) or 1, size):
        try:
            part = text[start : start + size].encode()
        except UnicodeEncodeError as error:
            raise ValueError(f"document {number} isn't valid Unicode: {error}") from None
        yield part + END * (start + size >= len(text))


def _token_blocks(tokens: Any, number: int, size: int, sets: bool) -> Iterator[Block]:
    name = f"document {number}"
    if isinstance(tokens, bytes | bytearray | Mapping) or not isinstance(tokens, Iterable):
        raise ValueError(f"{name} must be a string, a list of tokens or a Path, not {tokens!r:.60}")
    if isinstance(tokens, set | frozenset) and not sets:
        raise ValueError(
            f"{name} is a set, which has no order for a window. Pass window=None to count baskets, "
            "or pass lists"
        )
    rest, text = iter(tokens), b""
    if isinstance(tokens, np.ndarray) and tokens.ndim == 1:  # whose own scalars are slow to make
        rest = chain.from_iterable(tokens[at : at + size].tolist() for at in range(0, len(tokens), size))
    while not text.endswith(END):
        yield Block(text := _core.count.join_tokens(rest, size, name), "tokens", name)
