"""Files of items → integers: rows of baskets, and tables of events."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, takewhile
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._running import Run
from .files import File, lines_of, name_of, read_utf8
from .id_corpus import IdCorpus
from .sources import Source
from .tables import SAMPLE_LINES, SEPARATORS, Row, Table, rows_of
from .times import Times, join_times, parse_times

_ROWS_AT_ONCE = 512
"""Few enough to stay in the cache, and to be freed before the garbage collector looks at them."""
_NUMBERED = re.compile(r"(item|product|article|column|v)[ _.]?\d{1,9}", re.IGNORECASE)
_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0)?")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_MISSING = ("NA", "N/A", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None", "\\N")
"""How R, spreadsheets, databases and Python write a missing value."""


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
        codes = np.asarray(self.codes, np.uint32)
        self._refuse_missing(codes, where)
        if all(map(_INTEGER.fullmatch, self._known)):
            numbers = np.array([int(name.removesuffix(".0")) for name in self._known], np.int64)
            numbers, merged = np.unique(numbers, return_inverse=True)
            return Coded(merged.astype(np.uint32)[codes], numbers.tolist())
        if rounded := next(filter(_ROUNDED.fullmatch, self._known), None):
            raise ValueError(
                f"{where} has the name {rounded!r}, a long number that a spreadsheet has rounded, so "
                "different ones may have become the same. Save the column as text"
            )
        return Coded(codes, list(self._known))

    def _refuse_missing(self, codes: NDArray[np.uint32], where: str) -> None:
        """NA can be a name too, but hardly the commonest one, or the only one among integers."""
        if marks := [mark for mark in _MISSING if mark in self._known]:
            counts = np.bincount(codes)
            mark = max(marks, key=lambda mark: counts[self._known[mark]])
            others = (name for name in self._known if name not in marks)
            if counts[self._known[mark]] == counts.max() > 1 or all(map(_INTEGER.fullmatch, others)):
                raise ValueError(
                    f"{where} has {mark!r} where a name should be, which looks like a missing value. Remove "
                    "those events, or empty those cells of baskets; if it is a name, spell it another way"
                )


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
    notes = list(takewhile(re.compile(r'"?# |sep=.\s*$').match, sample))
    body = sample[len(notes) :]
    said = [note[4] for note in notes if note.startswith("sep=")]  # Excel's hint
    separator = said[0] if said else _basket_separator(body, name)
    numbered = rows_of(chain(["\n"] * len(notes), body, lines), separator, name)
    rows = islice(map(itemgetter(1), numbered), len(notes), None)
    first = list(islice(rows, SAMPLE_LINES))

    # pandas numbers the columns from 0, and puts each row's label before them.
    if first and len(first[0]) > 2 and first[0] == ["", *map(str, range(len(first[0]) - 1))]:
        return (cells[1:] for cells in chain(first[1:], rows))
    # Under a header such as "id, Item 1, Item 2", only the numbered columns hold items.
    headers = {tuple(cells) for cells in first if any(_NUMBERED.fullmatch(cell.strip()) for cell in cells)}
    if len(headers) == 1:  # if there are more, the items themselves have such names
        header = list(headers.pop())
        columns = [column for column, cell in enumerate(header) if _NUMBERED.fullmatch(cell.strip())]
        numbers = [int(re.sub(r"\D", "", header[column])) for column in columns]
        if len(columns) > 1 and numbers == list(range(1, len(columns) + 1)) and header in first[:5]:
            items = slice(columns[0], columns[-1] + 1 if columns[-1] + 1 < len(header) else None)
            return (cells[items] for cells in chain(first[first.index(header) :], rows) if cells != header)
    return chain(first, rows)


def _basket_separator(sample: list[str], name: str) -> str:
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in sample]
    lines = {mark: sum(mark in line for line in unquoted) for mark in SEPARATORS}
    if 2 * max(lines[mark] for mark in "\t;|") >= lines[","] > 0:
        # Between other separators, a spreadsheet doesn't quote a name such as "milk, whole".
        lines[","] = sum(bool(re.search(r",(?! )", line)) for line in unquoted)
    first, second = sorted(SEPARATORS, key=lambda mark: -lines[mark])[:2]
    if not lines[first] and any(" " in line.strip() for line in unquoted):
        raise ValueError(
            f"{name} has no commas, semicolons, tabs or bars between its items. If spaces part them, pass "
            'format="text", tokenizer="whitespace" and lowercase=False, with window=None for baskets'
        )
    if first != "\t" and 2 * lines[second] >= lines[first] > 0:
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
        places = {role: table.column(column, role) for role, column in columns.items()}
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
