"""A corpus, in any of its forms → blocks."""

import os
import stat
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._files import PathLike
from .._running import Run
from .blocks import Block, batches, file_blocks
from .files import PACKED, Advance, File, find_files
from .id_corpus import IdCorpus
from .inspection import inspected
from .iterables import GIVEN, blocks_of
from .plan import Plan
from .settings import CountSettings

Corpus = PathLike | Iterable[Any] | IdCorpus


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
        self,
        settings: CountSettings,
        size: int,
        advance: Advance | None = None,
        threads: int = 1,
        *,
        counting: bool = False,
    ) -> Generator[Block, None, None]:
        """The corpus, in blocks of about `size` bytes.

        In `counting`, the order of documents doesn't matter, so files are unpacked side by side. The order
        within one does, if there is a window.
        """
        if self.files is not None:
            yield from _read_files(self, settings, size, advance, threads, counting)
            return
        for block in blocks_of(self.entries, settings, size, sets=not counting or settings.window is None):
            if isinstance(block, Block):
                if advance:
                    advance(len(block.text))
                yield block
            else:
                yield from Source.of(block).read(settings, size, advance, threads, counting=counting)

    @contextmanager
    def counted(self, settings: CountSettings, plan: Plan) -> Iterator[Iterator[Block]]:
        """The blocks as counting takes them: under a bar, and inspected."""
        with plan.run.bar("reading", self.total_bytes, "B") as advance:
            blocks = self.read(settings, plan.block_bytes, advance, plan.run.threads, counting=True)
            with closing(blocks):
                yield inspected(blocks, settings)


def read_documents(
    corpus: Corpus,
    *,
    documents: str = CountSettings.documents,
    encoding: str | None = CountSettings.encoding,
    format: str = CountSettings.format,
    field: str | None = CountSettings.field,
    threads: int | None = None,
) -> Iterator[str]:
    """The documents of a corpus as text, in order, just as `count_cooccurrences` finds them.

    Use it to put a tokenizer of your own before counting. A blank line is an empty document, so that the
    documents stay in step with a file of labels. `threads` unpack bzip2 and take records apart.
    """
    settings = CountSettings(documents=documents, encoding=encoding, format=format, field=field)
    return _texts(Source.of(corpus).read(settings, 1 << 21, threads=Run(threads).threads), documents)


def _texts(blocks: Generator[Block, None, None], documents: str) -> Iterator[str]:
    begun: list[bytes] = []
    with closing(blocks):
        for block in blocks:
            if block.layout == "tokens":
                raise ValueError(f"read_documents gives text, but {block.name} is already in tokens")
            *ended, rest = block.text.split(block.ending)
            if ended and begun:
                ended[0], begun = b"".join([*begun, ended[0]]), []
            begun.append(rest)
            texts = map(bytes.decode, ended)
            yield from texts if block.name is GIVEN else map(partial(_tidy, documents), texts)


def _tidy(documents: str, document: str) -> str:
    """A file's document with plain line ends, and without those around it."""
    if "\r" in document:  # much quicker than a search for both
        document = document.replace("\r\n", "\n")
    if documents == "paragraph":
        return "\n".join(line for line in document.split("\n") if line.strip(" \t\r\f"))
    return document.rstrip("\r\n")


def _read_files(
    source: Source, settings: CountSettings, size: int, advance: Advance | None, threads: int, mixed: bool
) -> Iterator[Block]:
    """Readers work ahead, each on a thread. If there are several, their files' documents are mixed."""
    files = source.files or []
    packed = sum(str(file).lower().endswith(PACKED) for file in files)
    readers = max(1, min(threads, packed * mixed))
    # A thread that waits for a pipe can't be stopped, and a small corpus isn't worth one.
    if threads == 1 or source.total_bytes is None or (source.total_bytes < size and readers == 1):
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

    all_readers = [blocks() for _ in range(readers)]
    try:
        with ThreadPoolExecutor(readers) as pool:
            runs = [batches(reader, min(size // readers, 1 << 21) // 2) for reader in all_readers]
            ahead = deque((run, pool.submit(next, run, None)) for run in runs)
            while ahead:
                run, future = ahead.popleft()
                if taken := future.result():
                    # No other file may come into the middle of a document.
                    enqueue = ahead.append if taken[-1].closed else ahead.appendleft
                    enqueue((run, pool.submit(next, run, None)))
                    yield from taken
    finally:
        for reader in all_readers:
            reader.close()
