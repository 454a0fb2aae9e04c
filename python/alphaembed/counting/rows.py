"""A file of records → runs of its lines, and the rows that the core cuts from those on all threads."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._parallel import map_ahead
from .files import cut_after, task_bytes

MAX_RECORD_BYTES = 1 << 28
_SAMPLE_LINES = 200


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
                f"{width_of(header)}. Remove it if it is a note, keep the separator of a cell that is empty, "
                "and put quotation marks around a cell that holds the separator or a line break"
            )
        if len(row_lines):
            yield Rows(cells, row_lines.astype(np.int64) + above, lines.name)
        rest, tried, above = bytearray(run[used:]), len(run) - used, above + line_count


def width_of(cells: list[str]) -> int:
    """Without the empty cells at the end. Old programs end a file with Ctrl-Z."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip() not in ("", "\x1a")), 0)
