"""Finished stages, kept under names made from all that went into them."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .._core import __version__
from .._files import atomic_write
from .._running import Run


class Stages:
    """Files are written whole or not at all, so one that exists is finished. None is ever overwritten."""

    def __init__(self, folder: Path, run: Run) -> None:
        self.folder, self.run = folder, run

    def path(self, name: str, inputs: object, suffix: str = ".ae") -> Path:
        text = json.dumps([__version__, inputs], sort_keys=True, default=_plain)
        return self.folder / f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:16]}{suffix}"

    def result(self, name: str, inputs: object, compute: Callable[[], Any]) -> Any:
        """What `compute` returns, as JSON keeps it."""
        path = self.path(name, inputs, ".json")
        self.run.say(f"{name}: {'reused' if path.exists() else 'scoring'}")
        if not path.exists():
            write_text(path, json.dumps(compute(), allow_nan=False))
        return json.loads(path.read_bytes())


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def digests(files: Iterable[Path]) -> list[str]:
    """Of the contents, so that a corpus may be moved or copied, but not edited, without a new count."""
    found = []
    for path in files:
        with path.open("rb") as file:
            found.append(hashlib.file_digest(file, "sha256").hexdigest())
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return value.tolist() if hasattr(value, "tolist") else vars(value)
