"""Cuts a corpus into shares of whole documents."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from .. import _core
from ..counting.blocks import Block, file_blocks
from ..counting.id_corpus import IdCorpus
from ..counting.settings import CountSettings

_STREAM_BYTES = 1 << 24
_SEARCH_BYTES = 1 << 20
_BREAKS = {"line": re.compile(rb"\n"), "paragraph": re.compile(rb"\n\r?\n")}


@dataclass(frozen=True)
class Span:
    """Whole documents of a file of `size` bytes."""

    path: Path
    size: int
    start: int
    stop: int

    def blocks(self, settings: CountSettings, size: int, threads: int) -> Iterator[Block]:
        if (found := self.path.stat().st_size) != self.size:
            raise ValueError(
                f"{self.path} has {self.size:,} bytes for the client, but {found:,} for a worker. "
                "All machines must see the same file there, and it must not change while it is counted"
            )
        if self.stop - self.start == self.size:
            return file_blocks(self.path, settings, size, None, threads)
        # Of a file that is known to be text, `open` and the name are all that reading asks for.
        return file_blocks(cast(Path, self), replace(settings, format="text"), size, None)

    def open(self, _mode: str) -> BinaryIO:
        return io.BufferedReader(_SpanReader(self))

    def __str__(self) -> str:
        return f"{self.path} from byte {self.start:,} on" if self.start else str(self.path)


class _SpanReader(io.FileIO):
    def __init__(self, span: Span) -> None:
        super().__init__(span.path)
        self._span = span
        self.seek(span.start)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        wanted = memoryview(buffer)[: self._span.stop - self.tell()]
        if not (done := super().readinto(wanted)) and wanted:
            raise ValueError(f"{self._span.path} was cut short while it was read")
        return done or 0


def split_files(files: list[Path], settings: CountSettings, count: int) -> list[list[Span]]:
    """At most `count` shares of about as many bytes. A plain text file is cut where a share ends."""
    sizes = [file.stat().st_size for file in files]
    step = sum(sizes) // count + 1
    shares: list[list[Span]] = [[] for _ in range(count)]
    done = 0
    for file, size in zip(files, sizes, strict=True):
        cuts = _find_breaks(file, range(step - done % step, size, step), settings)
        # Neighbours both have the break, so no span starts with what would pass for a byte order mark.
        for (start, _), (_, stop) in pairwise([(0, 0), *cuts, (size, size)]):
            shares[(done + (start + stop) // 2) // step].append(Span(file, size, start, stop))
        done += size
    return [share for share in shares if share]


def _find_breaks(path: Path, places: range, settings: CountSettings) -> list[tuple[int, int]]:
    """Where the first break between documents after each of `places` starts and stops, if one is near."""
    if not places or settings.documents not in _BREAKS:
        return []
    with path.open("rb") as file:
        if not _is_plain(path, file.read(_SEARCH_BYTES), settings):
            return []
        breaks = []
        for place in places:
            file.seek(place)
            if match := _BREAKS[settings.documents].search(file.read(min(places.step, _SEARCH_BYTES))):
                breaks.append((place + match.start(), place + match.end()))
    return breaks


def _is_plain(path: Path, head: bytes, settings: CountSettings) -> bool:
    """Whether a file is uncompressed UTF-8 text with line feeds, which can be read from any line on."""
    by_line = replace(settings, documents="line")
    return (
        codecs.lookup(settings.encoding or "utf-8").name == "utf-8"
        and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        and b"\r" not in head.partition(b"\n")[0][:-1]
        and _core.count.Decompressor.open(head, lambda _: b"", str(path)) is None
        # Dumps, records and tables have no blocks of lines.
        and all(block.layout == "lines" for block in islice(file_blocks(path, by_line, 1 << 16, None), 1))
    )


def split_ids(corpus: IdCorpus, count: int) -> Iterator[IdCorpus]:
    inner = np.searchsorted(corpus.offsets, np.linspace(0, len(corpus.ids), count + 1)[1:-1])
    for first, stop in pairwise(np.unique([0, *inner, len(corpus)])):
        offsets = corpus.offsets[first : stop + 1]
        yield IdCorpus(corpus.ids[offsets[0] : offsets[-1]], offsets - offsets[0], corpus.names)


def split_stream(blocks: Iterable[Block], count: int) -> Iterator[Iterator[Block]]:
    """Its length is unknown, so the shares grow: each has a `count`-th of what came before it."""
    share = done = 0
    end = _STREAM_BYTES

    def share_of(block: Block) -> int:
        nonlocal share, done, end
        own = share
        done += len(block.text)
        if done >= end and block.closed:
            share, end = share + 1, done + max(_STREAM_BYTES, done // count)
        return own

    return (part for _, part in groupby(blocks, share_of))
