"""Text → documents, in the form that the tokenizer reads.

Every kind of file ends here: `file_blocks` is the one place that knows what a document is in a file.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple

from .. import _core
from .files import END, Advance, File, name_of, read_utf8
from .formats import HEAD_BYTES, format_of
from .records import csv_texts, json_texts
from .rows import Lines
from .settings import CountSettings
from .wikipedia import articles


class Block(NamedTuple):
    """Bytes that end between two tokens. `END` ends a document."""

    text: bytes
    layout: Literal["prose", "lines", "tokens"]
    """UTF-8; UTF-8 in which a line feed ends a document too; or what the core makes of lists of tokens."""
    name: str

    @property
    def ending(self) -> bytes:
        return b"\n" if self.layout == "lines" else END

    @property
    def closed(self) -> bool:
        """If not, its last document goes on in the next block."""
        return self.text.endswith(self.ending)


def batches(blocks: Iterable[Block], size: int) -> Iterator[list[Block]]:
    """Runs of blocks, each of at least `size` bytes but for the last."""
    batch, length = [], 0
    for block in blocks:
        batch.append(block)
        length += len(block.text) + 256
        if length >= size:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def file_blocks(
    file: File, settings: CountSettings, size: int, advance: Advance | None, threads: int = 1
) -> Iterator[Block]:
    """A file's documents, in blocks of about `size` bytes. The last block is closed."""
    parts, name, first = read_utf8(file, settings.encoding, size, advance, threads), name_of(file), []
    for part in parts:
        first.append(part)
        if sum(map(len, first)) >= HEAD_BYTES:
            break
    head, parts = b"".join(first), chain(iter(first), parts)
    format = format_of(file, head, settings) if head and not head.isspace() else "text"
    if format == "text":
        parts = _ENDINGS[settings.documents](parts)
    elif format == "wikipedia":
        parts = articles(head, parts, name, size, threads)
    elif format in ("jsonl", "csv"):
        texts = json_texts if format == "jsonl" else csv_texts
        parts = texts(Lines(parts, name, size, threads), settings.field)
    else:
        raise ValueError(f"with format={format!r}, {name} holds items rather than text")
    del head, first
    yield from cut_blocks(parts, settings, name, lines=format == "text" and settings.documents == "line")


def cut_blocks(
    parts: Iterable[bytes], settings: CountSettings, name: str, *, lines: bool = False
) -> Iterator[Block]:
    """Cuts text anew: after a document where it can, else after a token. The text must end a document."""
    rest = b""
    block = partial(Block, layout="lines" if lines else "prose", name=name)
    for part in parts:
        if cut := part.rfind(b"\n" if lines else END) + 1:
            yield block(part if cut == len(part) and not rest else rest + memoryview(part)[:cut])
            rest = part[cut:]
        else:
            part = rest + part
            cut = _core.count.last_break(part, settings.tokenizer == "words")
            if len(part) - cut > _core.count.MAX_TOKEN_BYTES:
                cut = len(part)  # for the tokenizer to refuse
            if cut:
                yield block(part[:cut])
            rest = part[cut:]


def _end_lines(parts: Iterable[bytes]) -> Iterator[bytes]:
    part = b"\n"
    for part in parts:
        yield part
    if part and not part.endswith(b"\n"):
        yield b"\n"


def _end_paragraphs(parts: Iterable[bytes]) -> Iterator[bytes]:
    paragraphs = _core.count.Paragraphs()
    for part in map(paragraphs.mark, parts):
        yield part if paragraphs.open else part[: part.rfind(END) + 1]
    if paragraphs.open:
        yield END


def _end_file(parts: Iterable[bytes]) -> Iterator[bytes]:
    yield from parts
    yield END


_ENDINGS = {"line": _end_lines, "paragraph": _end_paragraphs, "file": _end_file}
