"""The settings of counting."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from .._files import to_path
from .._settings import choice, flag, integer, number, optional, setting
from ..text import TextSettings
from ..vocabulary import Word, plain_words
from .files import read_text
from .stop_words import ENGLISH
from .times import gap_check

MAX_WINDOW = 10_000
FORMATS = ("text", "wikipedia", "jsonl", "csv", "baskets", "sequences")
READING = ("documents", "encoding", "format", "field", "group", "item", "time", "gap")
"""The settings that say how a corpus's files are read, rather than how its documents are counted."""
_WEIGHTINGS = ("harmonic", "flat", "linear", "size")
_WEIGHT_RANGE = 1e9
"""The largest weight over the smallest that is not zero. Fixed-point sums can't hold a wider range."""


def _stop_words(name: str, value: Any) -> str | list[Word]:
    if isinstance(value, str) and value == "english":
        return value
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise ValueError(f'{name} must be "english" or a collection of words, not {value!r}')
    return sorted(set(plain_words(value)), key=lambda word: (isinstance(word, int), word))


def _weighting(name: str, value: Any) -> str | list[float]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return str(choice(*_WEIGHTINGS)(name, value))
    weights = [number(0, 1e9)(f"each weight in {name}", weight) for weight in value]
    smallest = min(filter(None, weights), default=0)
    if smallest < max([1, *weights]) / _WEIGHT_RANGE:
        raise ValueError(
            f"{name} needs a weight above 0, and each such weight must be at least {1 / _WEIGHT_RANGE:g} "
            "and that share of the largest; scale the weights, or set the smallest to 0"
        )
    return weights


def _encoding(name: str, value: Any) -> str:
    try:
        "".encode(value).decode(value)
    except (LookupError, TypeError, ValueError):
        raise ValueError(f'{name} must name a text encoding, such as "latin-1", not {value!r}') from None
    return str(value)


def _name(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be the name of a column or field, not {value!r:.60}")
    return value


def _parse_window(text: str) -> int | None:
    if not re.fullmatch(r"none|[+-]?\d+", text := str(text).strip().lower()):
        raise ValueError(f"{text!r} is neither a whole number nor none")
    return None if text == "none" else int(text)


def _parse_stop_words(text: str) -> str | list[str]:
    if text == "english":
        return text
    lines = [line for line in read_text(to_path(text)).split("\n") if not line.startswith("# ")]
    # Alone on its line, a comma is a word.
    lists = (line.split() if len(line.strip()) < 2 else re.split(r"[\s,;]+", line) for line in lines)
    return [word[1:-1] if re.fullmatch(r'".+"', word) else word for words in lists for word in words if word]


def _parse_weighting(text: str) -> str | list[float]:
    return text if text.isalpha() else [float(weight) for weight in text.split(",")]


@dataclass(frozen=True, kw_only=True)
class CountSettings(TextSettings):
    window: int | None = setting(
        10,
        optional(integer(1, MAX_WINDOW)),
        "How far apart two tokens may be. With none, each document is a basket.",
        _parse_window,
    )
    min_count: int = setting(5, integer(0), "The fewest times that a word must occur.", int)
    max_vocab: int | None = setting(
        None, optional(integer(1)), "Keep only so many of the commonest words.", int
    )
    rare: str = setting("drop", choice("drop", "unk"), "What becomes of the other words: drop or unk.")
    stop_words: str | list[Word] | None = setting(
        None, optional(_stop_words), "Words to remove: english, or a file of them.", _parse_stop_words
    )
    weighting: str | list[float] = setting(
        "harmonic",
        _weighting,
        "A pair's weight by distance: harmonic, flat, linear, or numbers such as 1,0.5. Baskets: size.",
        _parse_weighting,
    )
    symmetric: bool = setting(True, flag, "Count the words before a word, as well as those after it.")
    documents: str = setting(
        "line", choice("line", "paragraph", "file"), "What a document is in a file: line, paragraph or file."
    )
    encoding: str | None = setting(None, optional(_encoding), "The files' encoding.  [default: UTF-8]")
    format: str = setting(
        "auto", choice("auto", *FORMATS), f"What the files hold: {', '.join(FORMATS[:-1])} or {FORMATS[-1]}."
    )
    field: str | None = setting(None, optional(_name), "The text's field in JSON Lines, or column in CSV.")
    group: str | None = setting(None, optional(_name), "In a table of events, the column of users or orders.")
    item: str | None = setting(None, optional(_name), "In a table of events, the column of items.")
    time: str | None = setting(
        None, optional(_name), "The column that orders events. Without it, each group is a basket."
    )
    gap: float | str | None = setting(
        None,
        optional(gap_check),
        "A longer pause starts a new visit: a number in time's unit, or such as 30min.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window is None:
            if self._needs_order:
                raise ValueError(
                    "with window=None a basket has no order, so leave out symmetric and weighting"
                )
        elif self.weighting == "size":
            raise ValueError('weighting="size" is for baskets, so it needs window=None')
        elif isinstance(self.weighting, list) and len(self.weighting) != self.window:
            raise ValueError(
                f"weighting needs one weight per distance, but it has {len(self.weighting)} and window is "
                f"{self.window}"
            )
        self._check_reading()

    def _check_reading(self) -> None:
        if (self.group, self.item, self.time, self.gap) != (None,) * 4:
            if self.group is None or self.item is None:
                raise ValueError("a table of events needs both group and item, the names of two columns")
            if self.group == self.item:
                raise ValueError("group and item must be different columns")
            if self.gap is not None and self.time is None:
                raise ValueError("gap needs time, the column that says when each event was")
            if self.field is not None or self.format not in ("auto", "csv"):
                raise ValueError(
                    "with group and item the corpus is a CSV table, so leave out format and field"
                )
        elif self.field is not None and self.format not in ("auto", "jsonl", "csv"):
            raise ValueError(f"field is for JSON Lines and CSV, not for format={self.format!r}")

    def for_baskets(self) -> "CountSettings":
        """For a corpus whose items have no order, where the default window gives way."""
        if self.window not in (None, CountSettings.window) or self._needs_order:
            raise ValueError(
                "these items have no order, so leave out window, symmetric and weighting. To give them one, "
                'name the events\' time, or read rows of items with format="sequences"'
            )
        return replace(self, window=None)

    @property
    def _needs_order(self) -> bool:
        return not self.symmetric or self.weighting not in ("harmonic", "flat", "size")

    @property
    def text(self) -> TextSettings:
        return TextSettings(**{name: getattr(self, name) for name in TextSettings.names()})

    @property
    def stop_list(self) -> list[Word]:
        return list(ENGLISH if isinstance(self.stop_words, str) else self.stop_words or ())

    @property
    def weights(self) -> list[float] | None:
        """The weight of each distance from 1 on, or None for baskets."""
        if self.window is None:
            return None
        if not isinstance(self.weighting, str):
            return self.weighting
        window = self.window
        return [
            {"harmonic": 1 / k, "flat": 1.0, "linear": (window + 1 - k) / window}[self.weighting]
            for k in range(1, window + 1)
        ]
