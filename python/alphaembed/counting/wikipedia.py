"""Wikipedia's XML dumps and wikiextractor's files → articles, each with `END` after it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeVar

from .. import _core
from .._parallel import map_ahead
from .files import END, cut_after, task_bytes
from .formats import DUMP, EXTRACTED

MAX_PAGE_BYTES = 1 << 26
T = TypeVar("T")


def articles(head: bytes, parts: Iterator[bytes], name: str, size: int, threads: int) -> Iterator[bytes]:
    """The articles in `parts`, which start as `head` does. About `size` bytes are worked on at a time."""
    if DUMP.match(head):
        return _of_dump(parts, name, task_bytes(size, threads), threads)
    if EXTRACTED.match(head):
        return _of_extracted(parts, name, size)
    raise ValueError(f"{name} starts neither as a dump does, with <mediawiki, nor with wikiextractor's <doc")


def _of_dump(parts: Iterable[bytes], name: str, step: int, threads: int) -> Iterator[bytes]:
    """Threads strip runs of pages, while this one unpacks the next."""
    from html.entities import html5

    def named(function: Callable[..., T], *arguments: object) -> T:
        try:
            return function(*arguments)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    runs = _runs_of_pages(parts, name, step)
    first = next(runs)
    entities = {entity[:-1]: text for entity, text in html5.items() if entity.endswith(";")}
    dump = named(_core.count.Dump, first.partition(b"<page>")[0], entities)
    return map_ahead(lambda pages: named(dump.articles, pages), chain([first], runs), threads)


def _runs_of_pages(parts: Iterable[bytes], name: str, step: int) -> Iterator[bytes]:
    too_long = (
        f"{name} has a page of over {MAX_PAGE_BYTES >> 20} MB; use a pages-articles dump, with no history"
    )
    for run in cut_after(b"</page>", parts, step, MAX_PAGE_BYTES, too_long):
        if not run.endswith(b"</page>") and not run.rstrip().endswith(b"</mediawiki>"):
            raise ValueError(f"{name} is cut short: it doesn't end with </mediawiki>")
        yield run


def _of_extracted(parts: Iterable[bytes], name: str, step: int) -> Iterator[bytes]:
    too_long = f"{name} has an article of over {MAX_PAGE_BYTES >> 20} MB, or lacks its </doc> lines"
    for run in cut_after(b"\n</doc>", parts, step, MAX_PAGE_BYTES, too_long):
        *documents, rest = run.split(b"\n</doc>")
        texts = []
        for document in documents:
            tag, _, text = document.lstrip().partition(b"\n")
            if not tag.startswith(b"<doc ") or re.search(rb'\n<doc id="', text):
                raise ValueError(
                    f"{name}: <doc> and </doc> don't match, at {tag[:100].decode(errors='ignore')!r}"
                )
            texts += [text.strip(), END]
        if rest.strip():
            raise ValueError(f"{name} is cut short: it doesn't end with </doc>")
        # Newer versions escape these three.
        yield b"".join(texts).replace(b"&lt;", b"<").replace(b"&gt;", b">").replace(b"&amp;", b"&")
