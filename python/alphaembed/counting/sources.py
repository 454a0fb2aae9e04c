"""A corpus, in any of its forms → blocks of text, and documents that are already in tokens."""

import os
import stat
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from .._files import PathLike
from .blocks import Block, cut_blocks, file_blocks
from .files import END, PACKED, Advance, File, find_files
from .id_corpus import IdCorpus
from .settings import CountSettings

Corpus = PathLike | Iterable[Any] | IdCorpus
_NAMES_CHECKED = 16
_GIVEN = "a document"
"""What messages call text that came as strings."""


class Tokens(NamedTuple):
    """A document that is already in tokens, and its place in the corpus."""

    tokens: Iterable[Any]
    number: int


@dataclass(frozen=True)
class Source:
    """A corpus whose files have been found, as far as they can be before it is read."""

    entries: Iterable[Any]
    """Files and documents."""
    files: list[File] | None
    """The same, if the corpus is known to be only files."""
    total_bytes: int | None

    @classmethod
    def of(cls, corpus: Corpus) -> "Source":
        names = [corpus] if isinstance(corpus, str | os.PathLike) else None
        if isinstance(corpus, list | tuple) and all(isinstance(entry, os.PathLike) for entry in corpus):
            names = list(corpus)
        if names is not None:
            return cls.of_files([file for name in names for file in find_files(name)])
        if hasattr(corpus, "columns") or isinstance(corpus, bytes | Mapping):
            raise ValueError(
                f"corpus can't be a {type(corpus).__name__}: pass the documents, such as one column, "
                "or events(table, group=…, item=…)"
            )
        try:
            return cls(iter(corpus), None, None)  # type: ignore[arg-type]
        except TypeError:
            if isinstance(corpus, Iterable):
                raise
            raise ValueError(
                f"corpus must be a path or an iterable of documents, not {corpus!r:.60}"
            ) from None

    @classmethod
    def of_files(cls, files: list[File]) -> "Source":
        """Its size is unknown if a file is a pipe."""
        details = [file.stat() for file in files if file is not None]
        sizes = [detail.st_size for detail in details if stat.S_ISREG(detail.st_mode)]
        return cls((), files, sum(sizes) if len(sizes) == len(files) else None)

    def read(
        self, settings: CountSettings, size: int, advance: Advance | None = None, readers: int = 0
    ) -> Generator[Block | Tokens, None, None]:
        """The corpus, in blocks of about `size` bytes and documents in tokens.

        One reader reads ahead on a thread. More decompress files side by side, and so mix their documents.
        """
        if self.files is not None:
            yield from _read_files(self, settings, size, advance, readers)
            return
        for kind, entries in groupby(enumerate(self.entries), lambda entry: _kind(*entry)):
            if kind is str:
                yield from cut_blocks(_join_texts(entries, size, advance), settings, _GIVEN)
            elif kind is Path:
                files = [file for _, name in entries for file in find_files(name)]
                yield from Source.of_files(files).read(settings, size, advance, readers)
            else:
                yield from (Tokens(tokens, number) for number, tokens in entries)


def read_documents(
    corpus: Corpus,
    *,
    documents: str = CountSettings.documents,
    encoding: str | None = CountSettings.encoding,
    format: str = CountSettings.format,
    field: str | None = CountSettings.field,
) -> Iterator[str]:
    """The documents of a corpus as text, in order, just as `count_cooccurrences` finds them.

    Use it to put a tokenizer of your own before counting. A blank line is an empty document, so that the
    documents stay in step with a file of labels.
    """
    settings = CountSettings(documents=documents, encoding=encoding, format=format, field=field)
    return _texts(Source.of(corpus), settings)


def _texts(source: Source, settings: CountSettings) -> Iterator[str]:
    begun: list[bytes] = []
    with closing(source.read(settings, 1 << 21)) as blocks:
        for block in blocks:
            if isinstance(block, Tokens):
                raise ValueError(
                    f"read_documents gives text, but document {block.number} is already in tokens"
                )
            *ended, rest = block.text.split(block.ending)
            for text in ended:
                document = b"".join([*begun, text]).decode()
                begun.clear()
                yield document if block.name is _GIVEN else _tidy(document, settings.documents)
            begun.append(rest)


def _tidy(document: str, documents: str) -> str:
    """A file's document with plain line ends, and without those around it."""
    document = document.replace("\r\n", "\n")
    if documents == "paragraph":
        return "\n".join(line for line in document.split("\n") if line.strip(" \t\r\f"))
    return document.rstrip("\r\n")


def _kind(number: int, entry: Any) -> type:
    if isinstance(entry, str):
        return str
    if isinstance(entry, list):
        return list
    if isinstance(entry, os.PathLike):
        return Path
    if isinstance(entry, bytes | bytearray | Mapping) or not isinstance(entry, Iterable):
        raise ValueError(f"document {number} must be a string, a list of tokens or a Path, not {entry!r:.60}")
    return list


def _join_texts(texts: Iterable[tuple[int, str]], size: int, advance: Advance | None) -> Iterator[bytes]:
    """The documents as UTF-8, each with its ending, in parts of about `size` bytes."""
    joined, all_files = bytearray(), True
    for number, text in texts:
        is_file = number < _NAMES_CHECKED and len(text) < 4096 and os.path.isfile(text)  # noqa: PTH113
        all_files &= is_file
        # A plain word can be a file's name by chance.
        if is_file and ("." in text or os.sep in text):
            raise _names_a_file(text)
        for start in range(0, len(text) or 1, size):
            try:
                joined += text[start : start + size].encode()
            except UnicodeEncodeError as error:
                raise ValueError(f"document {number} isn't valid Unicode: {error}") from None
            if start + size >= len(text):
                joined += END
            if len(joined) >= size:
                yield _take(joined, advance)
    if all_files:
        raise _names_a_file(text)
    yield _take(joined, advance)


def _take(joined: bytearray, advance: Advance | None) -> bytes:
    part = bytes(joined)
    joined.clear()
    if advance:
        advance(len(part))
    return part


def _names_a_file(text: str) -> ValueError:
    return ValueError(
        f"a string in a corpus is a document, but {text!r} names a file. To read files, pass Paths, as in "
        f"[Path({text!r}), …]; to count it as text, pass it as a list of tokens"
    )


def _read_files(
    source: Source, settings: CountSettings, size: int, advance: Advance | None, readers: int
) -> Iterator[Block]:
    files = source.files or []
    packed = sum(file is not None and file.suffix.lower() in PACKED for file in files)
    threads, readers = max(1, readers), min(readers, max(1, packed))
    # A thread that waits for a pipe can't be stopped, and a small corpus isn't worth one.
    if not readers or source.total_bytes is None or (source.total_bytes < size and readers == 1):
        for file in files:
            yield from file_blocks(file, settings, size, advance, threads)
        return

    from concurrent.futures import ThreadPoolExecutor

    waiting = deque(files)

    def blocks() -> Generator[Block, None, None]:
        while True:
            try:
                file = waiting.popleft()
            except IndexError:
                return
            yield from file_blocks(file, settings, size // readers + 4096, advance, threads // readers)

    def next_blocks(reader: Iterator[Block]) -> list[Block]:
        """About a block's worth, also of small files."""
        taken, length = [], 0
        for block in reader:
            taken.append(block)
            length += len(block.text) + 256
            if length >= min(size // readers, 1 << 21) // 2:
                break
        return taken

    all_readers = [blocks() for _ in range(readers)]
    try:
        with ThreadPoolExecutor(readers) as pool:
            ahead = deque((reader, pool.submit(next_blocks, reader)) for reader in all_readers)
            while ahead:
                reader, future = ahead.popleft()
                if taken := future.result():
                    # No other file may come into the middle of a document.
                    enqueue = ahead.append if taken[-1].closed else ahead.appendleft
                    enqueue((reader, pool.submit(next_blocks, reader)))
                    yield from taken
    finally:
        for reader in all_readers:
            reader.close()
