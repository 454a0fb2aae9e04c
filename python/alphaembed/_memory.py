"""Memory: how much this process may use, and the budget that `memory=` sets."""

import re
from pathlib import Path
from typing import Any

from ._settings import is_real

DEFAULT_SHARE = 0.6
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def size(name: str, value: Any) -> int:
    """The check of a size: a number of bytes, or text such as "2GB" (powers of 1000) or "512MiB"."""
    if isinstance(value, str) and (
        match := re.fullmatch(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?))?b?", value.strip().lower())
    ):
        value = float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2] or ""]
    if not is_real(value) or not 1 <= value < 2**63:
        raise ValueError(f'{name} must be a number of bytes or a size such as "2GB", not {value!r}')
    return int(value)


def format_size(size: float) -> str:
    power = min(4, (len(f"{size:.0f}") - 1) // 3)
    return f"{size / 1000**power:,.{1 if power else 0}f} {['B', 'kB', 'MB', 'GB', 'TB'][power]}"


def available() -> int:
    """The bytes that this process can still take: free memory, or less under a container's limit."""
    import psutil

    return min([int(psutil.virtual_memory().available), *_container_headroom()])


def budget(memory: int | str | None) -> int:
    return int(DEFAULT_SHARE * available()) if memory is None else size("memory", memory)


def _container_headroom(root: Path = Path("/")) -> list[int]:
    """What is left under the limit of each of this process's cgroups and their parents."""
    membership = root / "proc/self/cgroup"
    headroom = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if not controllers:
            mount, limit_file, used = root / "sys/fs/cgroup", "memory.max", "anon"
        elif "memory" in controllers.split(","):
            mount, limit_file, used = root / "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"
        else:
            continue
        relative = Path(group.lstrip("/"))
        for folder in (mount / part for part in (relative, *relative.parents)):
            if (folder / limit_file).exists() and (
                limit := (folder / limit_file).read_text().strip()
            ) != "max":
                # The page cache also counts against a limit, but the kernel gives it back.
                stat = dict(row.split() for row in (folder / "memory.stat").read_text().splitlines())
                headroom.append(max(0, int(limit) - int(stat.get(used, 0))))
    return headroom
