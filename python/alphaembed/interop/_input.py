"""A file as blocks of bytes, as whole lines, and as words."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import chain

from .._core import formats
from .._files import PathLike, to_path
from .._running import Run
from ..counting.files import File, name_of, read_bytes, read_text
from ..counting.settings import CountSettings

CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BLOCK_BYTES = 1 << 23


@contextmanager
def reading(path: PathLike, run: Run) -> Iterator[Iterator[bytes]]:
    """Yields the file's unpacked blocks, at least one, and puts its name before any `ValueError`."""
    file = None if path == "-" else to_path(path)
    with closing(_blocks(file, run.threads)) as blocks, named(name_of(file)):
        yield blocks


@contextmanager
def named(path: PathLike) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise ValueError(f"{path}: {error}. Name the file's encoding with encoding=") from None
    except ValueError as error:
        raise ValueError(str(error) if str(error).startswith(f"{path} is ") else f"{path}: {error}") from None


def _blocks(file: File, threads: int) -> Generator[bytes]:
    source = read_bytes(file, _BLOCK_BYTES, None, threads)
    yield next(source, b"")
    with closing(source), ThreadPoolExecutor(1) as reader:  # type: ignore[type-var]
        ahead = reader.submit(next, source, b"")
        while block := ahead.result():
            ahead = reader.submit(next, source, b"")
            yield block


def plain_text(
    first: bytes, blocks: Iterator[bytes], encoding: str | None
) -> tuple[bytes, Iterator[bytes], str | None]:
    """The same text with ASCII's digits, spaces and line feeds, and with no byte order mark.

    Other bytes stay as they are: words are decoded later, since binary values may lie between them.
    """
    if encoding is None and first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    if encoding is not None and "0 \n".encode(encoding) != b"0 \n":
        blocks = (text.encode() for text in codecs.iterdecode(chain([first], blocks), encoding))
        first, encoding = next(blocks, b""), None
    first = first.removeprefix(codecs.BOM_UTF8)
    if b"\r" in first and b"\n" not in first and not CONTROL.search(first):
        first, blocks = first.replace(b"\r", b"\n"), (block.replace(b"\r", b"\n") for block in blocks)
    return first, blocks, encoding


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only after line feeds. They stop inside a line that is too long."""
    tail = b""
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield b"".join([tail, memoryview(block)[:end]])
            tail = b""
        tail += block[end:]
        if len(tail) > formats.MAX_LINE_BYTES:
            break
    yield tail


def check_encoding(encoding: str | None) -> None:
    CountSettings(encoding=encoding)


def decode_words(data: bytes, encoding: str | None) -> list[str]:
    """Words that each end in a line feed. They may hold other line breaks, such as U+0085."""
    try:
        return data.decode(encoding or "utf-8").split("\n")[:-1]
    except UnicodeDecodeError as error:
        before = data[: error.start].split(b"\n")
        shown = (before[-1] + data[error.start : error.end])[-40:]
        raise ValueError(
            f"word {len(before):,}: {shown!r} is not valid {error.encoding}. "
            'Name the encoding with encoding= (convert --encoding); "latin-1" accepts any bytes'
        ) from None


def read_lines(path: PathLike, encoding: str | None) -> list[str]:
    """A word list's lines, without their ends."""
    return read_text(to_path(path), encoding).replace("\r\n", "\n").removesuffix("\n").split("\n")
