"""Files of items → integers: rows of baskets, and tables of events."""

import re
import sys
from collections.abc import Iterator
from itertools import compress, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._running import Run
from .ahead import map_ahead
from .files import CELL, name_of, read_utf8
from .id_corpus import IdCorpus
from .sources import Source
from .tables import SEPARATORS, Lines, Rows, Table, cells_of, cut_rows
from .times import Times, join_times, parse_times
from .titles import without_titles

Codes = NDArray[np.uint32]
_BYTES_IN_HAND = 1 << 23
_NUMBERED = re.compile(r"(item|product|article|column|v)[ _.]?\d{1,9}", re.IGNORECASE)
_INTEGERS = re.compile(rb"(?:(?:0|-?[1-9][0-9]{0,17})(?:\.0)?%b)*+" % CELL)
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_MISSING = {"NA", "N/A", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None", "\\N"}
"""How R, spreadsheets, databases and Python write a missing value."""


class Coded(NamedTuple):
    """A column as `names[codes]`."""

    codes: Codes
    names: Any


def _coded(codes: Codes, names: list[str], where: str) -> Coded:
    """If all the names are plain integers they become `int`s, as they would in a data frame."""
    _refuse_missing(codes, names, where)
    if (numbers := _integers(names)) is not None:
        distinct, merged = np.unique(numbers, return_inverse=True)
        return Coded(merged.astype(np.uint32)[codes], distinct.tolist())
    if rounded := next(filter(_ROUNDED.fullmatch, names), None):
        raise ValueError(
            f"{where} has the name {rounded!r}, a long number that a spreadsheet has rounded, so "
            "different ones may have become the same. Save the column as text"
        )
    return Coded(codes, names)


def _integers(names: list[str]) -> NDArray[np.int64] | None:
    cells = CELL.join(map(str.encode, names)) + CELL
    return _core.count.integers(cells.replace(b".0", b"")) if _INTEGERS.fullmatch(cells) else None


def _refuse_missing(codes: Codes, names: list[str], where: str) -> None:
    """NA can be a name too, but hardly the commonest one, or the only one among integers."""
    if marks := [code for code, name in enumerate(names) if name in _MISSING]:
        counts = np.bincount(codes)
        mark = max(marks, key=counts.__getitem__)
        others = [name for name in names if name not in _MISSING]
        if counts[mark] == counts.max() > 1 or not others or _integers(others) is not None:
            raise ValueError(
                f"{where} has {names[mark]!r} where a name should be, which looks like a missing value. "
                "Remove those events, or empty those cells of baskets; if it is a name, spell it another way"
            )


def _each_file(source: Source, encoding: str | None, run: Run) -> Iterator[Lines]:
    with run.bar("reading", source.total_bytes, "B") as advance:
        for file in source.files or []:
            parts = read_utf8(file, encoding, advance=advance, threads=run.threads)
            yield Lines(parts, name_of(file), _BYTES_IN_HAND, run.threads)


def _joined(parts: list[Codes]) -> Codes:
    return np.concatenate([np.empty(0, np.uint32), *parts])


def read_baskets(source: Source, encoding: str | None, ordered: bool, run: Run) -> IdCorpus:
    coder, files, name = _core.count.Coder(), [], "the corpus"
    for lines in _each_file(source, encoding, run):
        name = lines.name
        files.append(
            (name, _joined([coder.add(run.runner, rows.columns[0], name) for rows in _basket_rows(lines)]))
        )
    names = coder.names()
    codes = _joined([without_titles(codes, names, name) for name, codes in files])
    is_end = codes == _core.count.END
    ends, codes = np.flatnonzero(is_end), codes[~is_end]
    used = np.zeros(len(names), bool)
    used[codes] = True
    if not used.all():
        codes, names = (np.cumsum(used, dtype=np.uint32) - 1)[codes], list(compress(names, used))
    codes, items = _coded(codes, names, name)
    return IdCorpus(codes, np.concatenate([[0], ends - np.arange(len(ends))]), items, ordered=ordered)


def _basket_rows(lines: Lines) -> Iterator[Rows]:
    notes = list(takewhile(re.compile(r'"?# |sep=.\s*$').match, lines.sample))
    above, body = len(notes), lines.sample[len(notes) :]
    said = [note[4] for note in notes if note.startswith("sep=")]  # Excel's hint
    separator = said[0] if said else _basket_separator(body, lines.name)
    first = [cells_of(line, separator) for line in body]

    # pandas numbers the columns from 0, and puts each row's label before them.
    if first and len(first[0]) > 2 and first[0] == ["", *map(str, range(len(first[0]) - 1))]:
        return cut_rows(lines, above, separator, first[0], range(1, sys.maxsize))
    # Under a header such as "id, Item 1, Item 2", only the numbered columns hold items.
    headers = {tuple(cells) for cells in first if any(_NUMBERED.fullmatch(cell.strip()) for cell in cells)}
    if len(headers) == 1:  # if there are more, the items themselves have such names
        header = list(headers.pop())
        columns = [column for column, cell in enumerate(header) if _NUMBERED.fullmatch(cell.strip())]
        numbers = [int(re.sub(r"\D", "", header[column])) for column in columns]
        if len(columns) > 1 and numbers == list(range(1, len(columns) + 1)) and header in first[:5]:
            items = range(columns[0], columns[-1] + 1 if columns[-1] + 1 < len(header) else sys.maxsize)
            return cut_rows(lines, above + first.index(header), separator, header, items)
    return cut_rows(lines, above, separator, [], range(sys.maxsize))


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
    """The columns that "group", "item" and maybe "time" name, in that order."""

    def checked(rows: Rows) -> tuple[Rows, list[Times]]:
        for column, cells in zip(columns.values(), rows.columns, strict=True):
            ends = np.frombuffer(CELL + cells, np.uint8) == ord(CELL)
            if (ends[1:] & ends[:-1]).any():
                where = rows.where(cells.split(CELL).index(b""))
                raise ValueError(f"{where}: {column!r} is empty. Fill it in, or remove such rows")
        return rows, [parse_times(cells, rows.where) for cells in rows.columns[2:]]

    coders = [(_core.count.Coder(), list[Codes]()) for _ in ("group", "item")]
    times, name = [], "the table"
    for lines in _each_file(source, encoding, run):
        table, name = Table(lines, columns.values()), lines.name
        places = [table.column(column, role) for role, column in columns.items()]
        for rows, own_times in map_ahead(checked, table.rows(places), run.threads):
            times += own_times
            for (coder, codes), cells in zip(coders, rows.columns, strict=False):
                codes.append(coder.add(run.runner, cells, name))
    groups, items = (_coded(_joined(codes), coder.names(), name) for coder, codes in coders)
    return groups, items, join_times(times, name) if times else None
