"""Settings, each declared once with its default, its check and its help.

The functions' signatures, the command line's options and the saved metadata all come from a `Settings` class.
"""

import dataclasses
import math
import numbers
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Check = Callable[[str, Any], Any]
"""Takes an argument's name and value. Returns the value in its plain form, or raises `ValueError`."""


def setting(default: T, check: Check, help: str, parse: Callable[[str], Any] = str) -> T:
    """Declares a field of a `Settings` class. `parse` turns an option's text into a value."""
    return dataclasses.field(default=default, metadata={"check": check, "help": help, "parse": parse})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = field.metadata["check"](field.name, getattr(self, field.name))
            object.__setattr__(self, field.name, value)

    def to_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]


def is_real(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def integer(low: int, high: int = 2**63 - 1) -> Check:
    def check(name: str, value: Any) -> int:
        if not (is_real(value) and isinstance(value, numbers.Integral)) or int(value) < low:
            raise ValueError(f"{name} must be a whole number of at least {low}, not {value!r}")
        if int(value) > high:
            raise ValueError(f"{name} must be at most {high:,}, not {value!r}")
        return int(value)

    return check


def number(low: float = -math.inf, high: float = math.inf, *, above: bool = False) -> Check:
    """A finite number from `low` to `high`. With `above`, `low` itself is refused."""

    def check(name: str, value: Any) -> float:
        if not is_real(value) or not math.isfinite(value):
            raise ValueError(f"{name} must be a finite number, not {value!r}")
        if value < low or (above and value == low):
            raise ValueError(f"{name} must be {'above' if above else 'at least'} {low:g}, not {value!r}")
        if value > high:
            raise ValueError(f"{name} must be at most {high:g}, not {value!r}")
        return float(value)

    return check


def choice(*allowed: str) -> Check:
    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in allowed:
            raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
        return value

    return check


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)
