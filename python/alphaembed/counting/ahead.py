"""A map that works ahead of its reader."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_ahead(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` on threads, two items each ahead. Unlike `Run.map`, it leaves the reader's BLAS its threads."""
    items = iter(items)
    first = list(islice(items, 2 * threads))
    if len(first) < 3:  # a small file is a run of lines, and an empty rest
        yield from map(function, chain(first, items))
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        pending = deque(pool.submit(function, item) for item in first)
        del first
        while pending:
            yield pending.popleft().result()
            pending.extend(pool.submit(function, item) for item in islice(items, 1))
