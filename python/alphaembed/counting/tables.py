"""CSV and its kin, as programs and spreadsheets save them, read a row at a time."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise

from .files import MAX_RECORD_BYTES

SEPARATORS = "\t,;|"
SAMPLE_LINES = 200
_TITLE_LINES = 30
NUMBERING = 'In a file with no header, name the columns "#1", "#2" and so on'
Row = tuple[int, list[str]]
"""The number of its last line, and its cells."""


def rows_of(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    if separator == "\t":
        yield from _tab_rows(lines)
        return
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for cells in reader:
            yield (line := reader.line_num), cells
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line + 1}: a quotation mark doesn't close at the end of its cell ({error}). "
            'Inside quotation marks, write one as ""'
        ) from None


def _tab_rows(lines: Iterable[str]) -> Iterator[Row]:
    """Spreadsheets quote cells between tabs, but most programs don't, and then a `"` is just text."""
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line)
        return line

    reader = csv.reader(map(take, lines), delimiter="\t", strict=True)
    while True:
        try:
            cells = next(reader, [])
            plain = len(taken) > 1 and 0 < taken[0].count("\t") == taken[-1].count("\t") >= len(cells) - 1
        except csv.Error:
            plain = True
        if not taken:
            return
        if plain:
            first = reader.line_num - len(taken) + 1
            yield from enumerate((line.rstrip("\r\n").split("\t") for line in taken), first)
        else:
            yield reader.line_num, cells
        taken.clear()


class Table:
    """A file with a header that has some of the `likely` names, or with none if those are "#1" and so on."""

    def __init__(self, lines: Iterator[str], name: str, likely: Iterable[str]) -> None:
        sample, wanted = list(islice(lines, SAMPLE_LINES)), set(map(plain, likely))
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
            raise ValueError(f"{name} has no rows")
        self.name = name
        self._rows = rows_of(chain(["\n"] * above, sample[above:], lines), separator, name)

    def column(self, wanted: str, argument: str) -> int:
        try:
            return find(self.header, wanted, argument, self.name)
        except ValueError as error:
            raise ValueError(f"{error}. {NUMBERING}") from None

    def rows(self, columns: Sequence[int]) -> Iterator[Row]:
        """The rows under the header that aren't empty. Each reaches `columns`."""
        header, width, needed = self.header, _width(self.header), max(columns) + 1
        width = max(width, needed)
        for row in self._rows:
            line, cells = row
            if len(cells) == width and cells[0].strip() and cells != header:
                yield row
            # Files that were joined end to end repeat their header.
            elif (filled := _width(cells)) and cells != header:
                if filled > width or len(cells) < needed:
                    raise ValueError(
                        f"{self.name}, line {line}: this row has {filled} cells, and the header {width}. "
                        "Remove it if it is a note, or put quotation marks around a cell that holds the "
                        "separator or a line break"
                    )
                yield row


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
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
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
