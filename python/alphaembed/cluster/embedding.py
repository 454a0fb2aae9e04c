"""Embedding on a cluster: each task takes a range of rows."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from numpy.typing import NDArray

from .._arrays import blocks
from .shared import SharedArray, SharedObject
from .workers import Allowance, workers_of

if TYPE_CHECKING:
    from ..alpha.embedder import Embedder

T = TypeVar("T")
_TASKS_PER_SLOT = 2
"""Each task builds its own tables of the contexts, which costs as much as embedding d rows."""


def by_rows(
    embedder: "Embedder", method: Callable[..., T], u: NDArray[Any], row_bytes: int, *arguments: Any
) -> Iterator[tuple[slice, T]]:
    """Yields `rows, method(embedder, u[rows], *arguments)` as they finish. A row gives `row_bytes`."""
    with workers_of(embedder.run) as workers:
        even = -(-len(u) // (_TASKS_PER_SLOT * workers.slots))
        parts = list(blocks(len(u), 1, min(even, min(workers.allowance.memory // 8, 1 << 28) // row_bytes)))
        shared = SharedObject.of(embedder, workers.folder), workers.share(u), method, arguments
        for index, result in workers.each(_embed, parts, *shared):
            yield parts[index], result


def _embed(
    allowance: Allowance,
    rows: slice,
    shared: SharedObject["Embedder"],
    u: SharedArray,
    method: Callable[..., T],
    arguments: tuple[Any, ...],
) -> T:
    embedder = shared.load()
    embedder.space.run, dim = allowance.run(), embedder.space.dim
    return method(embedder, u[rows.start * dim : rows.stop * dim].reshape(-1, dim), *arguments)
