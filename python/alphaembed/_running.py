"""What every long call has: threads, a SIMD level, progress bars and a closing summary."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from . import _core
from ._files import PathLike
from ._parallel import R, T, map_ahead, one_blas_thread
from ._settings import flag, integer, optional

MAX_THREADS = 4096
Client = Any
"""A `dask.distributed.Client`."""


class Run:
    """The context of one public call. Pass `.runner` to the functions of `_core`.

    With a Dask `client`, its workers do the heavy work, and share the folder `scratch`.
    """

    def __init__(
        self,
        threads: int | None = None,
        progress: bool | None = None,
        client: Client | None = None,
        scratch: PathLike | None = None,
    ) -> None:
        self.client, self.scratch = client, scratch
        self.threads: int = optional(integer(1, MAX_THREADS))("threads", threads) or _core.available_threads()
        if optional(flag)("progress", progress) is None:
            progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.progress = bool(progress)
        self.advance: Callable[[int], object] = _ignore
        self._simd = os.environ.get("ALPHAEMBED_SIMD") or None
        self._runners = {os.getpid(): _core.Runner(self.threads, self._simd)}

    @property
    def runner(self) -> _core.Runner:
        """An iterator may take its call into the child of a `fork`, which has none of the threads."""
        if (process := os.getpid()) not in self._runners:
            self._runners[process] = _core.Runner(self.threads, self._simd)
        return self._runners[process]

    @contextmanager
    def bar(self, label: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
        """Shows a bar that the core's work advances. Other work calls `.advance`, which this yields."""
        if not self.progress:
            yield _ignore
            return
        from tqdm.auto import tqdm

        with tqdm(desc=label, total=total, unit=unit, unit_scale=True, leave=False, delay=0.2) as bar:
            self.runner.report_to(bar.update)
            self.advance = bar.update
            try:
                yield bar.update
            finally:
                self.runner.report_to(None)
                self.advance = _ignore

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """`map` on this call's threads, for work that releases the GIL, as NumPy's on a block does."""
        # OpenBLAS has one limit for the process, which is set here. MKL has one for each thread.
        with one_blas_thread():
            yield from map_ahead(one_blas_thread()(function), items, self.threads)

    def each(self, function: Callable[[T], object], items: Iterable[T]) -> None:
        """`map`, for its effects."""
        for _ in self.map(function, items):
            pass

    def say(self, summary: str) -> None:
        if self.progress:
            print(summary, file=sys.stderr)


def _ignore(_units: int) -> None:
    pass
