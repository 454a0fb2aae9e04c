"""A table of who had which item when → a corpus."""

import os
from collections.abc import Hashable
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._running import Run
from ..vocabulary import plain_words
from .id_corpus import IdCorpus
from .item_files import Coded, read_events
from .settings import CountSettings
from .sources import Source
from .tables import find
from .times import Times, gap_in_units, times_of


def events(
    table: Any,
    *,
    group: Hashable,
    item: Hashable,
    time: Hashable | None = None,
    gap: float | str | timedelta | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> IdCorpus:
    """A log of events as a corpus, in which each group's items are a document.

    Args:
        table: A data frame or a dict of columns; or CSV with a header, in a file, a folder or a glob.
        group: The column that says whose event it is: a user, a session, an order.
        item: The column of items, strings or integers. They are never split or folded.
        time: The column that orders a group's events: numbers or dates. Equal times keep the table's order.
            Without it, each group is a basket, and is counted as one.
        gap: A longer pause starts a new document. A number in `time`'s unit, or a duration such as "30min".
        encoding: The files' encoding.
    """
    columns = {"group": group, "item": item} | ({} if time is None else {"time": time})
    names: dict[str, Any] = {role: str(column) for role, column in columns.items()}
    settings = CountSettings(**names, gap=gap, encoding=encoding)  # type: ignore[arg-type]
    return corpus_of_events(table, settings, Run(threads, progress))


def corpus_of_events(table: Any, settings: CountSettings, run: Run) -> IdCorpus:
    columns = {
        role: name for role in ("group", "item", "time") if (name := getattr(settings, role)) is not None
    }
    if isinstance(table, str | os.PathLike | list | tuple) and (source := Source.of(table)).files:
        groups, items, times = read_events(source, columns, settings.encoding, run)
    else:
        groups, items, times = _read_frame(table, columns, run)
    if not len(items.codes):
        raise ValueError("the table has no events")

    keys = np.zeros(len(items.codes), np.int64) if times is None else _in_order(times.values)
    ordered = np.empty((len(keys), 2), np.int64)
    offsets = _core.count.sort_events(
        run.runner, (groups.codes, len(groups.names)), keys, items.codes, ordered
    )
    if times is not None and settings.gap is not None:
        starts = np.ones(len(keys) + 1, bool)
        starts[1:-1] = _pauses(ordered[:, 0], times.values.dtype) > gap_in_units(settings.gap, times)
        starts[offsets] = True
        offsets = np.flatnonzero(starts)
    return IdCorpus(ordered[:, 1].astype(np.uint32), offsets, items.names, ordered=times is not None)


def _in_order(values: NDArray[Any]) -> NDArray[np.int64]:
    """Integers that sort as the values do."""
    if values.dtype.kind == "f":
        return _mirror_negatives((values + 0.0).view(np.int64))  # which makes −0 into 0
    return np.ascontiguousarray(values)


def _mirror_negatives(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.where(bits < 0, bits ^ np.int64(2**63 - 1), bits)


def _pauses(keys: NDArray[np.int64], dtype: np.dtype[Any]) -> NDArray[Any]:
    """From each event to the next of its group. Unsigned, the difference of two integers can't overflow."""
    return np.diff(_mirror_negatives(keys).view(np.float64) if dtype.kind == "f" else keys.view(np.uint64))


def _read_frame(table: Any, columns: dict[str, str], run: Run) -> tuple[Coded, Coded, Times | None]:
    from concurrent.futures import ThreadPoolExecutor

    labels = getattr(
        table, "column_names", getattr(table, "columns", table if isinstance(table, dict) else None)
    )
    if labels is None:
        raise ValueError(
            f"events must be in a data frame, a dict of columns or a CSV file, not {table!r:.60}"
        )
    labels = list(labels)
    names = list(map(str, labels))
    found = {role: table[labels[find(names, name, role, "the table")]] for role, name in columns.items()}
    if len(lengths := set(map(len, found.values()))) > 1 or lengths == {0}:
        raise ValueError(
            "the table has no events" if lengths == {0} else "the table's columns differ in length"
        )

    # While threads do the work, this one can hear Ctrl-C.
    pool = ThreadPoolExecutor(min(run.threads, len(found)))
    try:
        groups, items = (pool.submit(_coded, found[role], columns[role]) for role in ("group", "item"))
        times = pool.submit(_times, found["time"], columns["time"]).result() if "time" in found else None
        return groups.result(), _named(items.result(), columns["item"]), times
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _times(column: Any, name: str) -> Times:
    return times_of(_complete(column, name), name)


def _complete(column: Any, name: str) -> Any:
    """A column of pandas as it is, and any other as an array. It is refused if it lacks a value."""
    if hasattr(column, "isna"):
        missing = np.asarray(column.isna())
    else:
        # NumPy would make strings of a list's numbers, if it has both.
        column = np.fromiter(column, object) if isinstance(column, list | tuple) else np.asarray(column)
        missing = (column != column) | (column.dtype == object and np.equal(column, None))  # type: ignore[call-overload]
    if missing.ndim != 1:
        raise ValueError(f"{name!r} must be one flat column")
    if missing.any():
        raise ValueError(
            f"{name!r} lacks {missing.sum():,} of its values, first in row {missing.argmax()}. Fill them "
            "in, or remove those rows, as dropna does"
        )
    return column


def _coded(column: Any, name: str) -> Coded:
    column = _complete(column, name)
    try:
        if hasattr(column, "factorize"):
            codes, names = column.factorize()
        elif column.dtype == object:
            known: dict[Any, int] = {}
            codes = np.fromiter((known.setdefault(value, len(known)) for value in column), np.uint32)
            names = np.fromiter(known, object)
        else:
            names, codes = np.unique(column, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"{name!r} must hold one string or number in each row ({error})") from None
    return Coded(codes.astype(np.uint32, copy=False), names)


def _named(items: Coded, name: str) -> Coded:
    names = np.asarray(items.names)
    # pandas keeps integers as floats once a value has been missing.
    if names.dtype.kind == "f" and (abs(names) < 2 ** (np.finfo(names.dtype).nmant + 1)).all():
        names = names if (names % 1).any() else names.astype(np.int64)
    try:
        return Coded(items.codes, plain_words(names))
    except ValueError as error:
        raise ValueError(f"in {name!r}, {error}") from None
