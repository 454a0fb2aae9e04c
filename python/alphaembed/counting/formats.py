"""What a file holds, by its name and its first bytes."""

import json
import re

from .files import PACKED, File, name_of
from .settings import CountSettings

HEAD_BYTES = 1 << 16
DUMP = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]")
EXTRACTED = re.compile(rb'\s*<doc id="[^\n]*title="')


def format_of(file: File, head: bytes, settings: CountSettings) -> str:
    """The `format` of a file whose text starts with `head`: `HEAD_BYTES` or more, or all of it."""
    if settings.format != "auto":
        return settings.format
    if DUMP.match(head) or EXTRACTED.match(head):
        return "wikipedia"
    name = name_of(file).lower()
    name = name.rpartition(".")[0] if name.endswith(PACKED) else name
    if name.endswith((".jsonl", ".ndjson", ".json")) or _starts_with_record(head):
        return "jsonl"
    return "csv" if name.endswith((".csv", ".tsv", ".tab")) or settings.field is not None else "text"


def _starts_with_record(head: bytes) -> bool:
    if not re.match(rb'\s*\{\s*"[^"\n]*"\s*:', head):
        return False
    line, ended, _ = head.lstrip()[:HEAD_BYTES].partition(b"\n")
    try:
        return bool(json.loads(line))
    except (ValueError, RecursionError):
        return not ended and len(line) == HEAD_BYTES
