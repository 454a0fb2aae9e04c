"""Names in files → integers, and the columns of a table of events."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._parallel import map_ahead
from .._running import Run
from .files import CELL, name_of, read_utf8
from .rows import Lines, Rows
from .sources import Source
from .tables import Table
from .times import Times, join_times, parse_times

Codes = NDArray[np.uint32]
_BYTES_IN_HAND = 1 << 23
_INTEGERS = re.compile(rb"(?:(?:0|-?[1-9][0-9]{0,17})(?:\.0)?%b)*+" % CELL)
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_MISSING = {"NA", "N/A", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None", "\\N"}
"""How R, spreadsheets, databases and Python write a missing value."""


class Coded(NamedTuple):
    """A column as `names[codes]`."""

    codes: Codes
    names: Any


def coded(codes: Codes, names: list[str], where: str) -> Coded:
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


def each_file(source: Source, encoding: str | None, run: Run) -> Iterator[Lines]:
    with run.bar("reading", source.total_bytes, "B") as advance:
        for file in source.files or []:
            parts = read_utf8(file, encoding, advance=advance, threads=run.threads)
            yield Lines(parts, name_of(file), _BYTES_IN_HAND, run.threads)


def joined(parts: Iterable[Codes]) -> Codes:
    return np.concatenate([np.empty(0, np.uint32), *parts])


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
    for lines in each_file(source, encoding, run):
        table, name = Table(lines, columns.values()), lines.name
        places = [table.column(column, role) for role, column in columns.items()]
        for rows, own_times in map_ahead(checked, table.rows(places), run.threads):
            times += own_times
            for (coder, codes), cells in zip(coders, rows.columns, strict=False):
                codes.append(coder.add(run.runner, cells, name))
    groups, items = (coded(joined(codes), coder.names(), name) for coder, codes in coders)
    return groups, items, join_times(times, name) if times else None
