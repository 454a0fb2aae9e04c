"""The usual sets by name. `named.json` holds each one's credit, its pinned source and its checksums."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._extras import require
from .._files import to_path

_HOST = "https://raw.githubusercontent.com"


@cache
def registry() -> dict[str, dict[str, Any]]:
    return dict(json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8")))


def named_sets() -> dict[str, str]:
    """The sets that can be given by name, each with its kind and the people who made it."""
    return {name: f"{entry['kind']}: {entry['credit']}" for name, entry in registry().items()}


def fetch(name: str) -> list[Path]:
    """The set's files in the cache. They are downloaded only if they are missing or fail their checksum."""
    pooch, entry = require("pooch", "datasets"), registry()[name]
    folder = to_path(os.environ.get("ALPHAEMBED_DATA") or pooch.os_cache("alphaembed")) / name
    host = (os.environ.get("ALPHAEMBED_MIRROR") or _HOST).rstrip("/")
    paths = []
    for file, checksum in entry["files"].items():
        url, path = f"{host}/{entry['source']}/{quote(file)}", folder / file
        try:
            pooch.retrieve(url, f"sha256:{checksum}", path.name, path.parent)
        except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
            cause = "it fails its checksum" if "hash of downloaded" in str(error) else type(error).__name__
            raise OSError(
                f"can't download the set {name!r} from {url} to {folder} ({cause}). "
                f"Get the file another way, and pass its path in place of {name!r}"
            ) from error
        paths.append(path)
    return paths
