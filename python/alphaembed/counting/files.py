"""Names → files, and a file → its text as UTF-8, decompressed and decoded."""

import codecs
import errno
import glob
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from .. import _core
from .._files import PathLike, to_path

Advance = Callable[[int], object]
File = Path | None
"""A file, or None for standard input."""

END = b"\xff"
"""Ends a document. UTF-8 never holds it."""
CELL = b"\xfd"
"""Ends a cell of a table. UTF-8 never holds it either."""
PACKED = (".gz", ".bz2", ".xz", ".zst")
_UNPACKED_BYTES = 1 << 21
"""The most to decompress at a time, so that Ctrl-C is heard soon."""
_MARKS = {  # UTF-32's starts as UTF-16's does
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def find_files(name: PathLike) -> list[File]:
    """The files that a name stands for: "-", a file, a folder or a glob."""
    if name == "-":
        return [None]
    path = to_path(name)
    # Unlike pathlib's, these functions say no to a name that is too long, and skip hidden files.
    exists = name != "" and os.path.lexists(path)
    matches = [path] if exists or name == "" else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches or name == "":
        hint = "; pass text itself as a list of documents" if " " in str(name) else ""
        raise FileNotFoundError(errno.ENOENT, f"no such file or folder{hint}", str(name)[:200])
    files: list[File] = [
        file for match in matches for file in (_walk(match, set()) if match.is_dir() else [match])
    ]
    if len(matches) > 1:  # a glob can match a folder and what is in it
        files = list(dict.fromkeys(files))
    if not files:
        raise ValueError(f"the corpus is empty: {name} holds no files, apart from hidden ones")
    return files


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) not in seen:  # links can lead back
        seen.add(real)
        for entry in sorted(os.scandir(folder), key=lambda entry: os.path.normcase(entry.name)):
            if not entry.name.startswith(".") and entry.name not in ("Thumbs.db", "desktop.ini"):
                yield from _walk(folder / entry.name, seen) if entry.is_dir() else [folder / entry.name]


def name_of(file: File) -> str:
    return "standard input" if file is None else str(file).encode(errors="replace").decode()


def read_utf8(
    file: File,
    encoding: str | None = None,
    size: int = 1 << 21,
    advance: Advance | None = None,
    threads: int = 1,
) -> Iterator[bytes]:
    """A file's text in parts of about `size` bytes, each valid UTF-8, without a byte order mark.

    `advance` is told of the bytes that are read from the file itself.
    """
    old_mac = None
    for part in _decode(read_bytes(file, size, advance, threads), encoding, name_of(file)):
        if old_mac is None:
            part = part.removeprefix(codecs.BOM_UTF8)
            old_mac = b"\n" not in part and part.find(b"\r", 0, -1) >= 0
        yield part.replace(b"\r", b"\n") if old_mac else part


def read_text(file: File, encoding: str | None = None) -> str:
    return b"".join(read_utf8(file, encoding)).decode()


def cut_after(mark: bytes, parts: Iterable[bytes], step: int, limit: int, too_long: str) -> Iterator[bytes]:
    """The same bytes in runs of about `step` that end with `mark`, and then the rest, even if empty."""
    rest = bytearray()
    for piece in (memoryview(part)[at : at + step] for part in parts for at in range(0, len(part), step)):
        start = max(0, len(rest) - len(mark))
        rest += piece
        if (found := rest.rfind(mark, start)) >= 0:
            yield bytes(memoryview(rest)[: found + len(mark)])
            del rest[: found + len(mark)]
        if len(rest) > limit:
            raise ValueError(too_long)
    yield bytes(rest)


def task_bytes(size: int, threads: int) -> int:
    """What a thread takes at a time, so that all have about `size` bytes in hand."""
    return min(1 << 20, size // (2 * threads) + 4096)


def read_bytes(file: File, size: int, advance: Advance | None, threads: int = 1) -> Iterator[bytes]:
    with nullcontext(sys.stdin.buffer) if file is None else file.open("rb") as stream:

        def read(size: int) -> bytes:
            data = stream.read(size)
            if advance:
                advance(len(data))
            return data

        part = read(size)
        # A thread that unpacks takes 8 MB, and `size` is a share of the memory budget.
        threads = min(threads, size >> 18)
        if packed := _core.count.Decompressor.open(part, read, name_of(file), threads):
            while part := packed.read(min(size, _UNPACKED_BYTES)):
                yield part
        while part:
            yield part
            part = read(size) if len(part) == size else b""


def _decode(parts: Iterator[bytes], encoding: str | None, name: str) -> Iterator[bytes]:
    part, line, rest = next(parts, b""), 1, b""
    if part.startswith(b"PK\x03\x04") or part.startswith((b"ustar\x0000", b"ustar  \x00"), 257):
        raise ValueError(f"{name} is a zip or tar archive. Unpack it, and pass the files or their folder")
    encoding = encoding or next((codec for mark, codec in _MARKS.items() if part.startswith(mark)), "utf-8")
    decoder = None if codecs.lookup(encoding).name == "utf-8" else codecs.getincrementaldecoder(encoding)()
    while True:
        ended = not part
        try:
            text = rest + part if decoder is None else decoder.decode(part, ended).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
            break
        valid, lines, broken = _core.count.check_utf8(text)
        line, rest = line + lines, text[valid:]
        if broken or (ended and rest):
            break
        if valid:
            yield text[:valid]
        if ended:
            return
        part = next(parts, b"")
    raise ValueError(
        f"{name}, line {line}: these bytes aren't valid {encoding.upper()}. If the file is text, name its "
        'encoding, as in encoding="cp1252" (--encoding)'
    )
