"""The times of events, and the pauses between them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .files import CELL

_SECONDS = {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_SECONDS |= {"d": 86400, "day": 86400, "w": 604800, "week": 604800}
_UNIX_RANGE = (3e8, 5e9)
"""Seconds from 1970 to 1979 and to 2128. No count of seconds here is one of milliseconds too."""
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_DATE = re.compile(rb"(0000-00-00(?:[T ]00:00(?::00(?:\.0{1,6})?)?)?)(Z)?" + CELL)
_ALWAYS_VALID = ((b"01", b"12"), (b"01", b"28"), (b"00", b"23"), (b"00", b"59"), (b"00", b"59"))
"""Months, days, hours, minutes and seconds."""
_MICROSECOND = timedelta(microseconds=1)
_EPOCHS = {"dates": datetime(1970, 1, 1), "dates with a time zone": datetime(1970, 1, 1, tzinfo=UTC)}


class Times(NamedTuple):
    values: NDArray[Any]
    """int64 or float64."""
    kind: str = "numbers"
    per_second: float | None = None


def gap_check(name: str, value: Any) -> float | str:
    """A number, or a duration in its plain form, such as "1800s"."""
    if isinstance(value, np.timedelta64):
        value = timedelta(seconds=float(value / np.timedelta64(1, "s")))
    if isinstance(value, timedelta):
        value = f"{value.total_seconds():f}s"
    if found := re.fullmatch(r"(\d+\.?\d*(?:e[+-]?\d\d?)?) ?([a-z]*)", str(value).strip().lower()):
        amount, unit = float(found[1]), found[2]
        if not unit:
            return amount
        if seconds := _SECONDS.get(unit) or (len(unit) > 3 and _SECONDS.get(unit.removesuffix("s"))):
            return f"{amount * seconds:.15g}s"
    raise ValueError(
        f'{name} must be a number of at least 0, or a duration such as "90s", "30min", "2h" or "1d", '
        f"not {value!r:.60}"
    )


def gap_in_units(gap: float | str, times: Times) -> float:
    if not isinstance(gap, str):
        if times.per_second:
            raise ValueError(f'the times are dates, so gap needs a unit, as in "{gap:g}s" or "{gap:g}min"')
        return gap
    per_second = times.per_second
    if per_second is None:
        low, high = times.values.min(), times.values.max()
        fitting = (n for n in (1, 1e3, 1e6, 1e9) if _UNIX_RANGE[0] * n <= low <= high <= _UNIX_RANGE[1] * n)
        if (per_second := next(fitting, None)) is None:
            raise ValueError(
                f"the times run from {low} to {high}, which doesn't show their unit as Unix time would. Give "
                "gap as a plain number, in that unit"
            )
    return round(float(gap[:-1]) * per_second, 6)


def times_of(column: Any, name: str) -> Times:
    """From a data frame's column, which lacks no value."""
    if getattr(getattr(column, "dtype", None), "tz", None):
        column = column.dt.tz_convert(None)
    values = np.asarray(column)
    if values.dtype.kind in "mM":
        if np.datetime_data(values.dtype)[0] not in ("ms", "us", "ns"):
            values = values.astype(f"{values.dtype.kind}8[s]")
        per_second = np.timedelta64(1, "s") / np.timedelta64(1, np.datetime_data(values.dtype)[0])  # type: ignore[call-overload,unused-ignore]
        return Times(values.view(np.int64), "dates", float(per_second))
    if values.dtype.kind in "iu" and values.max() < 2**63:
        return Times(values.astype(np.int64, copy=False))
    if values.dtype.kind == "f" and np.isfinite(values).all():
        return Times(values.astype(np.float64, copy=False))
    return parse_times(
        b"".join(str(value).encode(errors="replace") + CELL for value in values),
        lambda row: f"{name!r}, row {row}",
    )


def parse_times(column: bytes, where: Callable[[int], str]) -> Times:
    """Cells of numbers, or of dates with the year first. Other dates don't show which part is the month."""
    if (integers := _core.count.integers(column)) is not None:
        return Times(integers)
    if plain := _plain_dates(column):
        return plain
    cells = [cell.decode() for cell in column.split(CELL)[:-1]]
    parse, values = float if _is_number(cells[0]) else _date, list[Any]()
    try:
        values.extend(map(parse, cells))
    except ValueError:
        raise _not_a_time(cells, len(values), where) from None
    if parse is float:
        for at, cell in enumerate(cells):
            if not _is_number(cell):
                raise _not_a_time(cells, at, where)
        return Times(np.array(values))
    kind = list(_EPOCHS)[values[0].tzinfo is not None]
    try:
        return Times(np.array([(value - _EPOCHS[kind]) // _MICROSECOND for value in values]), kind, 1e6)
    except TypeError:
        raise ValueError(f"from {where(0)} on, only some of the times have a time zone") from None


def _plain_dates(column: bytes) -> Times | None:
    """NumPy is quick, but takes more than it should, so it gets only dates that are all of one shape."""
    shapes, width = column.translate(_ZEROS), column.index(CELL) + 1
    if not (shape := _DATE.fullmatch(shapes[:width])) or shapes != shape[0] * (len(column) // width):
        return None

    def field(start: int, length: int) -> NDArray[Any]:
        return np.ndarray(len(column) // width, f"S{length}", column, start, (width,))

    # Casting a long array crashes Python if a date doesn't exist, so those that might not are tried first.
    dates, doubtful = field(0, shape.end(1)), np.zeros(len(column) // width, bool)
    for start, (low, high) in zip(range(5, shape.end(1), 3), _ALWAYS_VALID, strict=False):
        digits = field(start, 2).view(">u2")
        doubtful |= (digits < int.from_bytes(low)) | (digits > int.from_bytes(high))
    try:
        np.array(dates[doubtful].tolist(), "M8[us]")
    except ValueError:
        return None
    return Times(dates.astype("M8[us]").view(np.int64), list(_EPOCHS)[bool(shape[2])], 1e6)


def _date(cell: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    # As spreadsheets and databases write them: 2024/1/5 9:30, or with UTC at the end.
    padded = re.sub(r"(?<=[-/ ])\d\b", r"0\g<0>", cell)
    return datetime.fromisoformat(padded.replace("/", "-").replace(" UTC", "Z"))


def _is_number(cell: str) -> bool:
    """A spreadsheet's 9.65E+08 isn't one: it has lost its last digits."""
    return bool(re.fullmatch(r"[+-]?(\d{1,99}\.?\d*|\.\d+)(e[+-]?\d\d?)?", cell))


def _not_a_time(cells: Sequence[str], at: int, where: Callable[[int], str]) -> ValueError:
    return ValueError(
        f"{where(at)}: can't be sure of the time {cells[at][:40]!r}. Times must all be plain numbers, as "
        "1700000000.5 is, with no digit rounded away, or all be dates with the year first, as in 2024-01-31 "
        "18:05:00"
    )


def join_times(parts: list[Times], name: str) -> Times:
    if len(kinds := sorted({part.kind for part in parts})) > 1:
        raise ValueError(f"{name} has times of different kinds: {', and '.join(kinds)}")
    return parts[0]._replace(values=np.concatenate([part.values for part in parts]))
