"""NumPy work on our own threads, with its BLAS held to one thread each.

BLAS would spread only the products, ignore `threads=`, and leave its threads spinning beside the core's.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    # A limit that is there already is left to its holder: restoring it later could make it last for good.
    free = [library["filepath"] for library in _blas().info() if library["num_threads"] != 1]
    with _blas().select(filepath=free).limit(limits=1):
        yield


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map`, with at most two items per thread taken ahead of the one that is asked for."""
    limited, items = one_blas_thread()(function), iter(items)
    first = list(itertools.islice(items, 2 * threads if threads > 1 else 0))
    if len(first) < 2:
        yield from map(limited, itertools.chain(first, items))
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    # OpenBLAS has one limit for the process, which is set here. MKL has one for each thread.
    with one_blas_thread():
        try:
            pending = deque(pool.submit(limited, item) for item in first)
            del first
            while pending:
                yield pending.popleft().result()
                pending.extend(pool.submit(limited, item) for item in itertools.islice(items, 1))
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def _blas() -> Any:
    import numpy  # noqa: F401 (loads the library that is to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
