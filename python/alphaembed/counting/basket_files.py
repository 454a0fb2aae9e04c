"""Files with a row of items on each line → integers."""

import re
import sys
from collections.abc import Iterator
from itertools import compress, takewhile

import numpy as np

from .. import _core
from .._running import Run
from .id_corpus import IdCorpus
from .inspection import warn
from .item_files import Codes, coded, each_file, joined
from .rows import Lines, Rows, cut_rows
from .sources import Source
from .tables import SEPARATORS, sample_rows

_NUMBERED = re.compile(r"(item|product|article|column|v)[ _.]?\d{1,9}", re.IGNORECASE)
_TITLE_LINES = 5


def read_baskets(source: Source, encoding: str | None, ordered: bool, run: Run) -> IdCorpus:
    coder, files, name = _core.count.Coder(), [], "the corpus"
    for lines in each_file(source, encoding, run):
        name = lines.name
        parts = (coder.add(run.runner, rows.columns[0], name) for rows in _basket_rows(lines))
        files.append((name, joined(parts)))
    names = coder.names()
    codes = joined([_without_title(codes, names, name) for name, codes in files])
    is_end = codes == _core.count.END
    ends, codes = np.flatnonzero(is_end), codes[~is_end]
    used = np.zeros(len(names), bool)
    used[codes] = True
    if not used.all():
        codes, names = (np.cumsum(used, dtype=np.uint32) - 1)[codes], list(compress(names, used))
    codes, items = coded(codes, names, name)
    return IdCorpus(codes, np.concatenate([[0], ends - np.arange(len(ends))]), items, ordered=ordered)


def _without_title(codes: Codes, names: list[str], name: str) -> Codes:
    """A file's codes, which have `END` after each row, from its first basket on.

    No name of a title occurs twice. Also the only empty rows set it apart, or it has words above numbers.
    """
    is_end = codes == _core.count.END
    if is_end.all() or np.count_nonzero(codes == codes[is_end.argmin()]) > 1:  # the usual case, found quickly
        return codes
    ends, counts = np.flatnonzero(is_end), np.bincount(codes[~is_end])
    sizes = np.diff(ends, prepend=-1) - 1
    for rows in range(min(_TITLE_LINES, len(ends) - 1), 0, -1):
        start = ends[rows - 1] + 1
        title = codes[:start][~is_end[:start]]
        if not len(title) or (counts[title] > 1).any() or not sizes[rows:].any():
            continue
        worded = {code for code in np.flatnonzero(counts) if any(map(str.isalpha, names[code]))}
        set_apart = not sizes[rows - 1] and np.trim_zeros(sizes[rows:]).all()
        last_row = title[len(title) - sizes[rows - 1] :]
        if set_apart or (worded.intersection(last_row) and worded.issubset(title)):
            warn(
                f"{name} starts with {', '.join(names[code] for code in title)!r:.80}, which looks like a "
                'title, and was skipped. Start a title with "# " to say so; if it is a basket, move it down'
            )
            return codes[start:]
    return codes


def _basket_rows(lines: Lines) -> Iterator[Rows]:
    notes = list(takewhile(re.compile(r'"?# |sep=.\s*$').match, lines.sample))
    above, body = len(notes), lines.sample[len(notes) :]
    said = [note[4] for note in notes if note.startswith("sep=")]  # Excel's hint
    separator = said[0] if said else _basket_separator(body, lines.name)
    rows = list(sample_rows(body, separator))
    first = [cells for _, cells in rows]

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
            return cut_rows(lines, above + rows[first.index(header)][0], separator, header, items)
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
