"""Delimited text as people save it: any usual separator, with or without titles, comments and a header."""

import csv
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ..counting.files import read_text

Columns = Sequence[str | int]

SEPARATORS = ("\t", ";", "|", ",")
_SPACES = " "
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")
_MEANT_AS_NUMBER = re.compile(r"^[+\-−.,]?(\d|inf$)|\d[.,]\d|^#[A-Z/0]+[!?]$")
_HEADING = re.compile(r'"?:(?: |(?=\w\w))(.*)')
_COMMENT = re.compile(r'#|"# |"?sep=.\W*$')
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-"}


class Row(NamedTuple):
    line: int
    cells: list[str]
    section: str = ""


@dataclass
class Table:
    """Rows of equal width. `header` is empty if there is none."""

    source: str
    header: list[str]
    rows: list[Row]

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    def column(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows]

    def variety(self, index: int) -> int:
        return len(set(self.column(index)))

    def columns(self, numeric: bool) -> list[int]:
        """The columns that hold mostly numbers, or mostly text. Empty ones and row numbers are left out."""
        found = []
        for index in range(self.width):
            cells = (row.cells[index] for row in self.rows[:1000])
            values = [number(cell) for cell in cells if cell.lower() not in _MISSING]
            is_numeric = 2 * values.count(None) < len(values)
            if values and is_numeric == numeric and not (index == 0 and self._numbers_the_rows(values)):
                found.append(index)
        return found

    def named(self, names: Collection[str]) -> list[int]:
        return [index for index, cell in enumerate(self.header) if plain_name(cell) in names]

    def pick(self, columns: Columns, wanted: Sequence[str]) -> list[int]:
        """The indices of the user's columns, which are header names or numbers from 1."""
        if len(columns) != len(wanted):
            raise ValueError(
                f"columns must list {len(wanted)} columns ({', '.join(wanted)}), not {columns!r}"
            )
        picked = []
        for column in columns:
            if isinstance(column, str):
                matches = [i for i, cell in enumerate(self.header) if cell.lower() == column.strip().lower()]
            else:
                matches = [column - 1] if 1 <= column <= self.width else []
            if len(matches) != 1:
                self.refuse(f"there is no single column {column!r}", wanted)
            picked += matches
        if len(set(picked)) < len(picked):
            self.refuse("a column is given twice", wanted)
        return picked

    def refuse(self, problem: str, wanted: Sequence[str]) -> NoReturn:
        names = self.header or self.rows[0].cells
        listed = ", ".join(f"{index + 1} {name[:30]!r}" for index, name in enumerate(names[:30]))
        raise ValueError(
            f"{self.source}: {problem}. Its columns are {listed}. "
            f"Give {', '.join(wanted)} with columns= (--columns), by name or number"
        )

    def cells(self, row: Row, indices: Sequence[int]) -> list[str]:
        if not all(cells := [row.cells[index] for index in indices]):
            raise ValueError(
                f"{self.source}, line {row.line}: column {indices[cells.index('')] + 1} is empty"
            )
        return cells

    def _numbers_the_rows(self, values: list[float | None]) -> bool:
        if self.header:
            return plain_name(self.header[0]) in {"", "id", "index", "no", "unnamed0"}
        return self.width > 3 and any(values == list(range(n, n + len(values))) for n in (0, 1))


def number(cell: str) -> float | None:
    cell = cell.replace("−", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", cell).lower())


def read_lines(path: Path, encoding: str | None) -> list[tuple[int, str]]:
    """Numbered lines. Only CR and LF end one, since words and documents may hold U+0085 or U+2028."""
    return list(enumerate(re.split(r"\r\n|\r|\n", read_text(path, encoding)), 1))


def read_table(path: Path, encoding: str | None, names: Collection[str], width: int) -> Table:
    """Reads rows of at least `width` cells. `names` are those that a header is likely to have."""
    lines, section = [], ""
    for line_number, line in read_lines(path, encoding):
        line = line.strip(" ")
        if heading := _HEADING.match(line):
            section = heading[1].strip('\t;|," ')
        elif line.strip('\t;|," \xa0\x1a') and not _COMMENT.match(line):
            lines.append((line_number, line, section))
    if not lines:
        raise ValueError(f"{path} has no rows")
    separator = _separator([line for _, line, _ in lines[:200]], width)
    rows = [Row(line_number, split(line, separator), section) for line_number, line, section in lines]
    usual = _usual_width(row.cells for row in rows)
    start = next(i for i, row in enumerate(rows) if row.section or not _is_title(row.cells, usual, separator))
    header: list[str] = []
    while start + 1 < len(rows) and _is_header(rows[start].cells, rows[start + 1 : start + 30], names):
        if header and not _has_names(rows[start].cells, names):
            break  # A title can pass for a header, but so can a first row with a mistake.
        header, start = rows[start].cells, start + 1
    above = rows[start - 1]
    if above.line + 1 == rows[start].line and sum(plain_name(cell) in names for cell in above.cells) < 2:
        warn_skipped(str(path), above)
    if header and len(header) == usual - 1:
        if lines[start - 1][1].rstrip('"').endswith(separator):
            header = [*header, ""]
        elif rows[start].cells[0].isdigit():
            header = ["", *header]  # R leaves the column of row names without a name.
    return _even(str(path), header, rows[start:], len(header) or usual)


def warn_skipped(source: str, row: Row) -> None:
    """For a first line that has no names that we know, and so could also be data with a mistake."""
    warnings.warn(
        f"{source}, line {row.line}: {' '.join(row.cells)[:60]!r} is unlike the rows below it, and is taken "
        "as a header or a title. Start it with # if it is one",
        stacklevel=2,
    )


def table_of(items: Any) -> Table:
    """A table from tuples, a mapping or a pandas DataFrame."""
    header = [str(name) for name in getattr(items, "columns", [])]
    if header:
        items = items.itertuples(index=False)
    rows = []
    for line, item in enumerate(items.items() if isinstance(items, Mapping) else items, 1):
        if isinstance(item, str) or not isinstance(item, Iterable):
            raise ValueError(f"each row of a set must be a tuple, but row {line} is {item!r}")
        rows.append(Row(line, ["" if cell is None else str(cell) for cell in item]))
    if not rows:
        raise ValueError("the set has no rows")
    return _even("the set", header, rows, _usual_width(row.cells for row in rows))


def split(line: str, separator: str) -> list[str]:
    """The cells of a line, without the empty ones at its end."""
    if separator == _SPACES:
        line = line.replace("\t", " ").replace("\xa0", " ").strip()
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):  # a quotation mark that is part of the text
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    elif separator == _SPACES:
        cells = list(filter(None, cells))
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(lines: list[str], width: int) -> str:
    """The first separator that cuts all the lines evenly or, failing that, most of them."""
    fitting = []
    for separator in (*SEPARATORS, _SPACES):
        rows = [split(line, separator) for line in lines]
        usual = _usual_width(rows)
        if usual >= width:
            body = [len(cells) for cells in rows if not _is_title(cells, usual, separator)]
            gaps = any("" in cells[1:] for cells in rows)
            fitting.append((gaps or set(body) != {usual}, separator))
    # Spaces would hide an empty cell, so of the separators that fit, they win only over tabs.
    if len(fitting) > 1 and fitting[0][1] != "\t":
        fitting = [entry for entry in fitting if entry[1] != _SPACES]
    return min(fitting, key=lambda entry: entry[0])[1] if fitting else _widest(lines)


def _widest(lines: list[str]) -> str:
    return max((*SEPARATORS, _SPACES), key=lambda mark: _usual_width(split(line, mark) for line in lines))


def _usual_width(rows: Iterable[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def _is_title(cells: list[str], usual: int, separator: str) -> bool:
    if len(cells) == usual:
        return False
    prose = len(cells) < usual and any(" " in cell for cell in cells)
    return separator == _SPACES or len(cells) == 1 or prose


def _is_header(cells: list[str], below: list[Row], names: Collection[str]) -> bool:
    numeric = [
        index
        for index in range(len(cells))
        if 2 * sum(index < len(row.cells) and number(row.cells[index]) is not None for row in below)
        > len(below)
    ]
    if any(cells[i].lower() not in _MISSING and not _MEANT_AS_NUMBER.search(cells[i]) for i in numeric):
        return True
    if numeric and cells[0]:
        return all(plain_name(cell) in names for cell in cells)
    return bool(numeric) or _has_names(cells, names)


def _has_names(cells: list[str], names: Collection[str]) -> bool:
    return 2 * sum(plain_name(cell) in names for cell in cells) > len(cells)


def _even(source: str, header: list[str], rows: list[Row], width: int) -> Table:
    for row in rows:
        if len(row.cells) > width:
            raise ValueError(
                f"{source}, line {row.line}: there are {len(row.cells)} columns, where the rest has {width}. "
                "Put quotation marks around a cell that holds the separator"
            )
        row.cells.extend([""] * (width - len(row.cells)))
    # Files that were joined end to end repeat their header.
    return Table(source, header, [row for row in rows if row.cells != header] or rows)
