"""Wikipedia's XML dumps and wikiextractor's files → articles, each with `END` after it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from .. import _core
from .files import END, cut_after
from .formats import DUMP, EXTRACTED

MAX_PAGE_BYTES = 1 << 26
_TASK_BYTES = 1 << 20


def articles(head: bytes, parts: Iterator[bytes], name: str, size: int, threads: int) -> Iterator[bytes]:
    """The articles in `parts`, which start as `head` does. About `size` bytes are worked on at a time."""
    if DUMP.match(head):
        step = min(_TASK_BYTES, size // threads + 4096)
        small = (part[at : at + step] for part in parts for at in range(0, len(part), step))
        return _of_dump(small, name, threads)
    if EXTRACTED.match(head):
        return _of_extracted(parts, name)
    raise ValueError(f"{name} starts neither as a dump does, with <mediawiki, nor with wikiextractor's <doc")


def _of_dump(parts: Iterable[bytes], name: str, threads: int) -> Iterator[bytes]:
    """Threads strip runs of pages, while this one unpacks the next."""
    from concurrent.futures import Future, ThreadPoolExecutor
    from html.entities import html5

    def result(task: Future[bytes]) -> bytes:
        try:
            return task.result()
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    too_long = (
        f"{name} has a page of over {MAX_PAGE_BYTES >> 20} MB; use a pages-articles dump, with no history"
    )
    runs = cut_after(b"</page>", parts, MAX_PAGE_BYTES, too_long)
    pages, tasks = next(runs), deque[Future[bytes]]()
    entities = {entity[:-1]: text for entity, text in html5.items() if entity.endswith(";")}
    try:
        dump = _core.count.Dump(pages.partition(b"<page>")[0], entities)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    with ThreadPoolExecutor(threads) as pool:
        for following in runs:
            tasks.append(pool.submit(dump.articles, pages))
            pages = following
            while tasks and (len(tasks) > threads or tasks[0].done()):
                yield result(tasks.popleft())
        if not pages.rstrip().endswith(b"</mediawiki>"):
            raise ValueError(f"{name} is cut short: it doesn't end with </mediawiki>")
        tasks.append(pool.submit(dump.articles, pages))
        yield from map(result, tasks)


def _of_extracted(parts: Iterable[bytes], name: str) -> Iterator[bytes]:
    too_long = f"{name} has an article of over {MAX_PAGE_BYTES >> 20} MB, or lacks its </doc> lines"
    for run in cut_after(b"\n</doc>", parts, MAX_PAGE_BYTES, too_long):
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
