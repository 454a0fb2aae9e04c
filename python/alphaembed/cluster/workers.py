"""One call's use of a Dask client: its folder, what each task may take, and its futures."""

import errno
import shutil
import socket
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

from .. import _core, _memory
from .._disk import AnyArray, DiskArray, scratch_folder
from .._extras import require
from .._running import Client, Run
from .shared import KeptFile, SharedArray

Future = Any
_WAIT_SECONDS = 300


@dataclass(frozen=True)
class Allowance:
    """What one task may use."""

    threads: int
    memory: int
    folder: Path

    def run(self) -> Run:
        return Run(self.threads, progress=False)


class Workers:
    """`.slots` tasks run at once. Those on one machine share its CPUs, and those of one worker its memory."""

    def __init__(self, run: Run, folder: Path, memory: int | str | None) -> None:
        self.run, self.folder = run, folder
        self.client = cast(Client, run.client)
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        self.client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        answers = self.client.run(_describe, folder, on_error="return")
        found = {name: answer for name, answer in answers.items() if isinstance(answer, _Worker)}
        for name, answer in answers.items():
            # An OSError is a worker that has just died, and that is Dask's to deal with.
            if name not in found and not (found and isinstance(answer, OSError)):
                raise ValueError(f"the worker {name} can't run alphaembed: {answer!r}")
        for name, worker in found.items():
            worker.check(name, folder.parent)

        workers, slots = found.values(), Counter[str]()
        for worker in workers:
            slots[worker.host] += worker.slots
        self.slots = slots.total()
        threads = max(1, min(worker.cpus // slots[worker.host] for worker in workers))
        budget = min(worker.task_memory(memory, slots[worker.host]) for worker in workers)
        self.allowance = Allowance(threads, max(1, budget), folder)

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future:
        future = self.client.submit(task, *arguments, pure=False)
        self._futures.add(future)
        return future

    def each(self, task: Callable[..., Any], items: Sequence[Any], *shared: Any) -> Iterator[tuple[int, Any]]:
        """Yields `index, task(allowance, items[index], *shared)` as they finish."""
        return self.finished([self.submit(task, self.allowance, item, *shared) for item in items])

    def finished(self, futures: list[Future]) -> Iterator[tuple[int, Any]]:
        """Yields each future's index and result. It empties the list, so that workers can drop them."""
        indices = {future.key: index for index, future in enumerate(futures)}
        coming = require("distributed", "cluster").as_completed(futures, loop=self.client.loop)
        futures.clear()
        for future in coming:
            yield indices[future.key], future.result()

    def map(self, label: str, task: Callable[..., Any], items: Sequence[Any], *shared: Any) -> list[Any]:
        """The results of `each`, in order."""
        results: list[Any] = [None] * len(items)
        with self.run.bar(label, len(items), " tasks") as advance:
            for index, result in self.each(task, items, *shared):
                results[index] = result
                advance(1)
        return results

    def share(self, values: AnyArray) -> SharedArray:
        """`values`, flat, where the workers can read them. They are copied unless they are there already."""
        if isinstance(values, DiskArray) and isinstance(kept := values.source, KeptFile):  # noqa: SIM102
            if kept.path.parent == self.folder.parent and kept.path.exists():
                return SharedArray(kept.path, values.dtype, values.offset, len(values))
        return SharedArray.copy_of(values, self.folder)

    def cancel(self) -> None:
        if pending := [future for future in self._futures if not future.done()]:
            with suppress(Exception):  # a lost scheduler must not hide the error that it caused
                self.client.cancel(pending)


@contextmanager
def workers_of(run: Run, memory: int | str | None = None) -> Iterator[Workers]:
    """On leaving, their tasks are cancelled and their files removed."""
    if not isinstance(client := run.client, require("distributed", "cluster").Client):
        raise ValueError(f"client must be a dask.distributed.Client, not {client!r:.60}")
    folder = Path(tempfile.mkdtemp(prefix="alphaembed-", dir=scratch_folder(run.scratch).resolve()))
    workers = None
    try:
        workers = Workers(run, folder, memory)
        yield workers
    finally:
        if workers is not None:
            workers.cancel()
        with suppress(OSError):  # tasks that are still running can't add files under the old name
            folder = folder.rename(folder.with_suffix(".removed"))
        shutil.rmtree(folder, ignore_errors=True)


class _Worker(NamedTuple):
    version: str
    sees_folder: bool
    host: str
    cpus: int
    slots: int
    free: int
    limit: int | None

    def check(self, name: str, scratch: Path) -> None:
        if self.version != _core.__version__:
            raise ValueError(
                f"the worker {name} has alphaembed {self.version}, and this is {_core.__version__}; "
                "install the same version everywhere"
            )
        if not self.sees_folder:
            message = f"the worker {name} can't write here; set scratch= to a folder that all machines share"
            raise FileNotFoundError(errno.ENOENT, message, str(scratch))

    def task_memory(self, memory: int | str | None, slots_on_host: int) -> int:
        if memory is not None:
            return _memory.size("memory", memory) // self.slots
        return int(
            _memory.DEFAULT_SHARE * min(self.free / slots_on_host, (self.limit or self.free) / self.slots)
        )


def _describe(folder: Path, dask_worker: Any) -> _Worker:
    try:
        SharedArray.create(folder, "u1")
        sees_folder = True
    except OSError:
        sees_folder = False
    return _Worker(
        _core.__version__,
        sees_folder,
        socket.gethostname(),
        _core.available_threads(),
        dask_worker.state.nthreads,
        _memory.available(),
        dask_worker.memory_manager.memory_limit,
    )
