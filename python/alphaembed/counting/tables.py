"""CSV and its kin, as programs and spreadsheets save them: the separator, the header and its columns."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

from .rows import MAX_RECORD_BYTES, Lines, Rows, cut_rows, width_of

SEPARATORS = "\t,;|"
_TITLE_LINES = 30
NUMBERING = 'In a file with no header, name the columns "#1", "#2" and so on'
Row = tuple[int, list[str]]
"""The number of its last line, and its cells."""


def sample_rows(sample: list[str], separator: str) -> Iterator[Row]:
    """The rows among which a header is sought. A stray quotation mark reaches only to the end of its line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    rows, line = partial(csv.reader, delimiter=separator, skipinitialspace=True), 0
    while line < len(sample):
        try:
            cells = next(reader := rows(sample[line:], strict=True))
        except csv.Error:
            cells = next(reader := rows([sample[line][:MAX_RECORD_BYTES]]))
        yield (line := line + reader.line_num), cells


class Table:
    """A file with a header that has some of the `likely` names, or with none if those are "#1" and so on."""

    def __init__(self, lines: Lines, likely: Iterable[str]) -> None:
        sample, wanted = lines.sample, set(map(plain, likely))
        if all(re.fullmatch(r"#\d+", column) for column in wanted):
            separator = max(SEPARATORS, key=lambda mark: sum(mark in line for line in sample))
            width = max((width_of(cells) for _, cells in _possible_headers(sample, separator)), default=0)
            above, self.header = 0, [f"#{column + 1}" for column in range(width)]
        else:
            separator, above, self.header = max(
                ((mark, *_header(sample, mark, wanted)) for mark in SEPARATORS),
                key=lambda row: (len(wanted & set(map(plain, row[2]))), width_of(row[2])),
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
    if len(rows) > 1 and width_of(rows[0][1]) == 1 and plain(rows[0][1][0]) in map(plain, rows[1][1]):
        between = sample[rows[0][0] : rows[1][0] - 1]
        if not "".join(between).replace(separator, "").strip():  # a title that is also a column's name
            del rows[0]
    named = (row for above, row in pairwise([(0, []), *rows]) if _names_columns(row, above, sample, wanted))
    return next(chain(named, (row for row in rows if width_of(row[1]) > 1), rows), (0, []))


def _names_columns(row: Row, above: Row, sample: list[str], wanted: set[str]) -> bool:
    """Under a row as wide as itself, one cell such as "review" is data, unless that row is set apart."""
    (line, cells), (line_above, cells_above) = row, above
    found = len(wanted.intersection(map(plain, cells)))
    if width_of(cells) > width_of(cells_above) or found == len(wanted) > 1:
        return found > 0
    spaced = line > line_above + 1 and bool("".join(sample[line : line + 1]).strip())
    return found > 0 and (spaced or cells_above[0].startswith("# "))


def _possible_headers(sample: list[str], separator: str) -> Iterator[Row]:
    """The rows that are as wide as all above them, which may be titles. Of single cells, only the first."""
    widest = 0
    for line, cells in sample_rows(sample, separator):
        if width_of(cells) >= min(widest + 1, 2) and width_of(cells) >= widest:
            yield line, cells
            widest = width_of(cells)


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
