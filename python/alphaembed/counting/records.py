"""JSON Lines and CSV → the text of one field, a document for each record, with `END` after it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from .. import _core
from .._parallel import map_ahead
from .files import END
from .rows import Lines
from .tables import NUMBERING, Table, listed, plain

TEXT_NAMES = ("text", "content", "contents", "body", "document", "sentence", "review", "tweet", "message")
"""With no `field`, the text is in the first of these, or in the only other one that is there."""
_decode = json.JSONDecoder(strict=False).decode


def json_texts(lines: Lines, field: str | None) -> Iterator[bytes]:
    """The core reads strict JSON. Lines that it declines are read here, to say why or to be lenient."""
    if field is None:
        first = None
        with suppress(ValueError, RecursionError):
            first = _decode(next((line for line in lines.sample if not line.isspace()), ""))
        field = _json_field(first, lines.name) if isinstance(first, dict) else None

    def strictly(run: bytes) -> tuple[bytes, int, bytes | None]:
        return (
            run,
            _core.count.check_utf8(run)[1],
            None if field is None else _core.count.json_texts(run, field),
        )

    above = 0
    for run, count, texts in map_ahead(strictly, lines.runs(), lines.threads):
        if texts is None:
            # JSON can hold half of an emoji.
            texts = b"".join(
                text.encode(errors="replace") + END for text in _json_texts(run, above, field, lines.name)
            )
        above += count
        yield texts


def _json_texts(run: bytes, above: int, field: str | None, name: str) -> Iterator[str]:
    for number, line in enumerate(map(bytes.decode, run.splitlines()), above + 1):
        if not line.strip():
            continue
        try:
            # Files that were joined end to end can have a byte order mark on any line.
            record = _decode(line.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{name}, line {number}: this isn't one whole JSON value ({getattr(error, 'msg', error)}). "
                "JSON Lines has a record on each line, not in one array. To count plain lines, pass "
                'format="text" (--format)'
            ) from None
        if isinstance(record, dict):
            field = _json_field(record, name) if field is None else field
            try:
                record = record[field] if field in record else _nested(record, field)
            except (KeyError, TypeError):
                raise ValueError(
                    f"{name}, line {number}: there is no field {field!r}, only {listed(list(record))}"
                ) from None
        elif field is not None or not isinstance(record, str):
            raise ValueError(f"{name}, line {number}: each line must be one JSON object, not {line!r:.60}")
        if not isinstance(record, str | None):
            raise ValueError(f"{name}, line {number}: the field {field!r} must be text, not {record!r:.60}")
        yield record or ""


def _json_field(record: dict[str, Any], name: str) -> str:
    names = list(record)
    if (place := 0 if list(map(type, record.values())) == [str] else _obvious(names)) is None:
        raise ValueError(
            f"{name} is JSON Lines, with the fields {listed(names)}. Name the one that holds the text with "
            'field= (--field), or pass format="text" to count the lines as they are'
        )
    return names[place]


def _nested(record: Any, field: str) -> Any:
    for key in field.split("."):
        record = record[key]
    return record


def csv_texts(lines: Lines, field: str | None) -> Iterator[bytes]:
    table = Table(lines, TEXT_NAMES if field is None else [field])
    column = _obvious(table.header) if field is None else table.column(field, "field")
    if column is None:
        raise ValueError(
            f"{lines.name} is a table that starts with {listed(table.header)}. Say what it holds: text in "
            'one column, with field= (--field); a basket of items in each row, with format="baskets" '
            "(--format); events, with group= and item= (--group, --item); or plain lines, with "
            f'format="text". {NUMBERING}'
        )
    return (rows.columns[0] for rows in table.rows(column))


def _obvious(names: Sequence[str]) -> int | None:
    for likely in (TEXT_NAMES[:1], TEXT_NAMES):
        if len(places := [at for at, name in enumerate(names) if plain(name) in likely]) == 1:
            return places[0]
    return None
