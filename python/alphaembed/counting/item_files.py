"""Files of items → integers: rows of baskets, and tables of events."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._running import Run
from ..vocabulary import Word
from .files import File, lines_of, name_of, read_utf8
from .id_corpus import IdCorpus
from .sources import Source
from .tables import SAMPLE_LINES, SEPARATORS, Row, Table, find, rows_of
from .times import Times, join_times, parse_times

_ROWS_AT_ONCE = 512
"""Few enough to stay in the cache, and to be freed before the garbage collector looks at them."""
_NUMBERED = re.compile(r"(item|product|article|column|v)[ _.]?\d+", re.IGNORECASE)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")


class Coded(NamedTuple):
    """A column as `names[codes]`."""

    codes: NDArray[np.uint32]
    names: Any


class _Coder:
    def __init__(self) -> None:
        self.codes = array("I")
        self._known: dict[str, int] = defaultdict(count().__next__)

    def add(self, names: Iterable[str]) -> None:
        self.codes.extend(map(self._known.__getitem__, names))

    def coded(self, where: str) -> Coded:
        """If all the names are plain integers they become `int`s, as they would in a data frame."""
        names: Sequence[Word] = list(self._known)
        if all(map(_INTEGER.fullmatch, self._known)):
            names = list(map(int, names))
        elif rounded := next(filter(_ROUNDED.fullmatch, self._known), None):
            raise ValueError(
                f"{where} has the name {rounded!r}, a long number that a spreadsheet has rounded, so "
                "different ones may have become the same. Save the column as text"
            )
        return Coded(np.asarray(self.codes, np.uint32), names)


def _each_file(source: Source, encoding: str | None, run: Run) -> Iterator[tuple[str, Iterator[str]]]:
    files: list[File] = source.files or []
    with run.bar("reading", source.total_bytes, "B") as advance:
        for file in files:
            yield name_of(file), lines_of(read_utf8(file, encoding, advance=advance), name_of(file))


def read_baskets(source: Source, encoding: str | None, ordered: bool, run: Run) -> IdCorpus:
    items, offsets, name = _Coder(), array("q", [0]), "the corpus"
    for name, lines in _each_file(source, encoding, run):
        for cells in _basket_rows(lines, name):
            items.add(filter(None, map(str.strip, cells)))
            offsets.append(len(items.codes))
    codes, names = items.coded(name)
    return IdCorpus(codes, offsets, names, ordered=ordered)


def _basket_rows(lines: Iterator[str], name: str) -> Iterator[Sequence[str]]:
    sample = list(islice(lines, SAMPLE_LINES))
    if sample and (said := re.fullmatch(r"sep=(.)\s*", sample[0])):  # Excel's hint
        rows = rows_of(chain(sample, lines), said[1], name)
        next(rows)
    else:
        rows = rows_of(chain(sample, lines), _basket_separator(sample, name), name)
    first = [cells for _, cells in islice(rows, 10)]
    for at, header in enumerate(first):
        # Under a header such as "id, Item 1, Item 2", only the numbered columns hold items.
        columns = [column for column, cell in enumerate(header) if _NUMBERED.fullmatch(cell.strip())]
        numbers = [int(re.sub(r"\D", "", header[column])) for column in columns]
        widest = max(map(len, first))
        if len(columns) > 2 and numbers == list(range(1, len(columns) + 1)) and len(header) == widest:
            if _items_recur(header, first[at + 1 :]):
                break
            below = chain(first[at + 1 :], map(itemgetter(1), rows))
            stop = None if columns[-1] + 1 == len(header) else columns[-1] + 1
            return (cells[columns[0] : stop] for cells in below if cells != header)
    return chain(first, map(itemgetter(1), rows))


def _items_recur(header: list[str], below: list[list[str]]) -> bool:
    """Whether the items themselves have names such as "item1"."""
    return any(_NUMBERED.fullmatch(cell.strip()) for cells in below if cells != header for cell in cells)


def _basket_separator(sample: list[str], name: str) -> str:
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in sample]
    lines = {mark: sum(mark in line for line in unquoted) for mark in SEPARATORS}
    first, second = sorted(SEPARATORS, key=lambda mark: -lines[mark])[:2]
    if not lines[first] and any(" " in line.strip() for line in unquoted):
        raise ValueError(
            f"{name} has no commas, semicolons, tabs or bars between its items. If spaces part them, pass "
            'format="text", tokenizer="whitespace" and lowercase=False, with window=None for baskets'
        )
    if first != "\t" and 2 * lines[second] > lines[first]:
        raise ValueError(
            f"{name} has both {first!r} and {second!r} on many lines, so it isn't clear which one parts the "
            f"items. Say which on a first line, as in sep={second}"
        )
    return first


def read_events(
    source: Source, columns: dict[str, str], encoding: str | None, run: Run
) -> tuple[Coded, Coded, Times | None]:
    """The columns that "group", "item" and maybe "time" name."""
    coders, times, name = {"group": _Coder(), "item": _Coder()}, [], "the table"
    for name, lines in _each_file(source, encoding, run):
        table = Table(lines, name, columns.values())
        places = {role: find(table.header, column, role, name) for role, column in columns.items()}
        rows = table.rows(list(places.values()))
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            for role, place in places.items():
                cells = _filled_column(batch, place, columns[role], name)
                if role in coders:
                    coders[role].add(cells)
                else:
                    times.append(parse_times(cells, lambda at: f"{name}, line {batch[at][0]}"))  # noqa: B023
    groups, items = (coder.coded(name) for coder in coders.values())
    return groups, items, join_times(times, name) if times else None


def _filled_column(rows: list[Row], place: int, column: str, name: str) -> list[str]:
    cells = [cells[place].strip() for _, cells in rows]
    if "" in cells:
        line = rows[cells.index("")][0]
        raise ValueError(f"{name}, line {line}: {column!r} is empty. Fill it in, or remove such rows")
    return cells
