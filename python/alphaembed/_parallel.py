"""Python's share of the work, on threads."""

import itertools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_LOCKS: dict[int, threading.Lock] = {}
"""One for each process, since a `fork` may copy one that is held."""


def map_ahead(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map`, with at most two items per thread taken ahead of the one that is asked for."""
    items = itertools.chain(items)  # never asks again once it has ended
    first = list(itertools.islice(items, 2 * threads if threads > 1 else 0))
    if len(first) < 2:
        yield from map(function, itertools.chain(first, items))
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        pending = deque(pool.submit(function, item) for item in first)
        del first
        while pending:
            yield pending.popleft().result()
            pending.extend(pool.submit(function, item) for item in itertools.islice(items, 1))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """NumPy's BLAS would spread only the products, ignore `threads=`, and spin beside the core's threads."""
    # A limit that is there already is left to its holder: restoring it later could make it last for good.
    with _LOCKS.setdefault(os.getpid(), threading.Lock()):
        blas = _blas("scipy.linalg" in sys.modules)
        free = [library["filepath"] for library in blas.info() if library["num_threads"] != 1]
        limit = blas.select(filepath=free).limit(limits=1)
    with limit:
        yield


@cache
def _blas(_with_scipy: bool) -> Any:
    """The libraries that are loaded. SciPy brings one of its own, so they are looked for again then."""
    import numpy  # noqa: F401 (loads the library that is to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
