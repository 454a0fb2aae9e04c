"""CSV and its kin, as programs and spreadsheets save them. This finds the header; the core cuts rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._parallel import map_ahead
from .files import cut_after, task_bytes

SEPARATORS = "\t,;|"
MAX_RECORD_BYTES = 1 << 28
_SAMPLE_LINES = 200
_TITLE_LINES = 30
NUMBERING = 'In a file with no header, name the columns "#1", "#2" and so on'
Row = tuple[int, list[str]]
"""The number of its line, and its cells."""


class Lines:
    """A file of records, with a `sample` of its first lines. About `size` bytes are worked on at a time."""

    def __init__(self, parts: Iterable[bytes], name: str, size: int, threads: int) -> None:
        self.name, self.threads = name, threads
        too_long = f"{name} has a line of over {MAX_RECORD_BYTES >> 20} MB, which is the limit for a record"
        self._runs = cut_after(b"\n", parts, task_bytes(size, threads), MAX_RECORD_BYTES, too_long)
        self._head = b""
        for run in self._runs:
            self._head += run
            if self._head.count(b"\n") >= _SAMPLE_LINES or len(self._head) > 1 << 24:
                break
        self.sample = list(
            islice(io.TextIOWrapper(io.BytesIO(self._head), "utf-8", newline=""), _SAMPLE_LINES)
        )

    def runs(self, skipped: int = 0) -> Iterator[bytes]:
        """Runs of whole lines, without the first `skipped` of the sample."""
        return chain([self._head[len("".join(self.sample[:skipped]).encode()) :]], self._runs)


class Rows(NamedTuple):
    """Some rows' cells, a column in each `bytes`, and each row's last line."""

    columns: list[bytes]
    lines: NDArray[np.int64]
    name: str

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"


def cut_rows(
    lines: Lines, above: int, separator: str, header: list[str], columns: int | range | list[int]
) -> Iterator[Rows]:
    """The rows under the first `above` lines. `columns` is one of text, a range of items, or a list of names.

    Threads cut each run as if a row began there. If a quoted cell proves to reach into it, it is cut again.
    """
    table, rest, tried = _core.count.Table(separator, header, columns), bytearray(), 0
    guesses = map_ahead(lambda run: (run, table.cut(run, False)), lines.runs(above), lines.threads)
    for run, cut in chain(guesses, [(b"", None)]):
        if rest or cut is None:
            rest += run
            last = cut is None or len(rest) > MAX_RECORD_BYTES
            if len(rest) < 2 * tried and not last:  # keeps a very long cell's time linear
                continue
            cut = table.cut(run := bytes(rest), last)
        cells, row_lines, used, line_count, fault = cut
        if fault == 0:
            raise ValueError(
                f"{lines.name}, line {above + line_count + 1}: a quotation mark doesn't close at the end of "
                'its cell. Inside quotation marks, write one as ""'
            )
        if fault is not None:
            raise ValueError(
                f"{lines.name}, line {above + line_count}: this row has {fault} cells, and the header "
                f"{_width(header)}. Remove it if it is a note, keep the separator of a cell that is empty, "
                "and put quotation marks around a cell that holds the separator or a line break"
            )
        if len(row_lines):
            yield Rows(cells, row_lines.astype(np.int64) + above, lines.name)
        rest, tried, above = bytearray(run[used:]), len(run) - used, above + line_count


def cells_of(line: str, separator: str) -> list[str]:
    """A line's cells, if it could be a header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return []


class Table:
    """A file with a header that has some of the `likely` names, or with none if those are "#1" and so on."""

    def __init__(self, lines: Lines, likely: Iterable[str]) -> None:
        sample, wanted = lines.sample, set(map(plain, likely))
        if all(re.fullmatch(r"#\d+", column) for column in wanted):
            separator = max(SEPARATORS, key=lambda mark: sum(mark in line for line in sample))
            width = max((_width(cells) for _, cells in _possible_headers(sample, separator)), default=0)
            above, self.header = 0, [f"#{column + 1}" for column in range(width)]
        else:
            separator, above, self.header = max(
                ((mark, *_header(sample, mark, wanted)) for mark in SEPARATORS),
                key=lambda row: (len(wanted & set(map(plain, row[2]))), _width(row[2])),
            )
        if not self.header:
            raise ValueError(f"{lines.name} has no rows")
        self._lines, self._above, self._separator = lines, above, separator

    def column(self, wanted: str, argument: str) -> int:
        try:
            return find(self.header, wanted, argument, self._lines.name)
        except ValueError as error:
            raise ValueError(f"{error}. {NUMBERING}") from None

    def rows(self, columns: int | list[int]) -> Iterator[Rows]:
        """The rows under the header that aren't empty."""
        return cut_rows(self._lines, self._above, self._separator, self.header, columns)


def _header(sample: list[str], separator: str, wanted: set[str]) -> Row:
    """The first row that has a wanted name or, failing that, the first that isn't plainly a title."""
    rows = list(_possible_headers(sample[:_TITLE_LINES], separator))
    if len(rows) > 1 and _width(rows[0][1]) == 1 and plain(rows[0][1][0]) in map(plain, rows[1][1]):
        between = sample[rows[0][0] : rows[1][0] - 1]
        if not "".join(between).replace(separator, "").strip():  # a title that is also a column's name
            del rows[0]
    named = (row for above, row in pairwise([(0, []), *rows]) if _names_columns(row, above, sample, wanted))
    return next(chain(named, (row for row in rows if _width(row[1]) > 1), rows), (0, []))


def _names_columns(row: Row, above: Row, sample: list[str], wanted: set[str]) -> bool:
    """Under a row as wide as itself, one cell such as "review" is data, unless that row is set apart."""
    (line, cells), (line_above, cells_above) = row, above
    found = len(wanted.intersection(map(plain, cells)))
    if _width(cells) > _width(cells_above) or found == len(wanted) > 1:
        return found > 0
    spaced = line > line_above + 1 and bool("".join(sample[line : line + 1]).strip())
    return found > 0 and (spaced or cells_above[0].startswith("# "))


def _possible_headers(sample: list[str], separator: str) -> Iterator[Row]:
    """The rows that are as wide as all above them, which may be titles. Of single cells, only the first."""
    widest = 0
    for line, text in enumerate(sample, 1):
        cells = cells_of(text, separator)
        if _width(cells) >= min(widest + 1, 2) and _width(cells) >= widest:
            yield line, cells
            widest = _width(cells)


def _width(cells: list[str]) -> int:
    """Without the empty cells at the end. Old programs end a file with Ctrl-Z."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip() not in ("", "\x1a")), 0)


def plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def find(names: Sequence[str], wanted: str, argument: str, where: str) -> int:
    """The place of the name that `argument` gives: as it is spelled or, failing that, in any case."""
    places = [at for at, name in enumerate(names) if name == wanted]
    places = places or [at for at, name in enumerate(names) if plain(name) == plain(wanted)]
    if len(places) != 1:
        problem = "more than one column" if places else "no column"
        raise ValueError(f"{where} has {problem} {wanted!r} for {argument}; it has {listed(names)}")
    return places[0]


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:30]) + ", …" * (len(names) > 30)
