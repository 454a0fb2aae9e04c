"""Optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Imports `module`, or says which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, from alphaembed's {extra!r} extra: "
            f'run pip install ".[{extra}]" in a clone of alphaembed',
            name=error.name,
        ) from error
