"""A corpus that every Python has: the prose of its standard library."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_PROSE = re.compile(r'"""(.*?)"""' r"|'''(.*?)'''" r"|((?:^[ \t]*#.*?\n)+)", re.DOTALL | re.MULTILINE)
_NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}


def stdlib_documents() -> Iterator[str]:
    """The paragraphs of the standard library's docstrings and comments, each on one line."""
    root = Path(sysconfig.get_path("stdlib"))
    for top in sorted(path for path in root.iterdir() if path.name not in _NOT_THE_LIBRARY):
        for path in sorted(top.rglob("*.py")) if top.is_dir() else [top] * (top.suffix == ".py"):
            if _NOT_THE_LIBRARY.isdisjoint(path.relative_to(root).parts):
                for match in _PROSE.finditer(path.read_text("utf-8", errors="replace")):
                    for paragraph in re.split(r"\n[ \t#]*\n", match[match.lastindex or 0]):
                        if len(words := paragraph.replace("#", " ").split()) >= 5:
                            yield " ".join(words)
