"""The model that a callback sees."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ..model import GloveModel
from ..vocabulary import Vocabulary

Callback = Callable[[int, GloveModel], object]


class _Snapshot(GloveModel):
    """Copies the parameters out of the run when one of them is first read."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        losses: list[float],
        settings: dict[str, Any],
        copy: Callable[[], GloveModel],
    ) -> None:
        self.vocabulary, self.losses, self.settings = vocabulary, losses, settings
        self._copy = copy

    @property
    def dim(self) -> int:
        return int(self.settings["train"]["dim"]) if "_copy" in vars(self) else super().dim

    def detach(self) -> None:
        if "_copy" in vars(self):
            vars(self).update(vars(self._copy()) | vars(self))
            vars(self).pop("_copy", None)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__") and name != "_copy":
            self.detach()
        return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        self.detach()
        return vars(self)


def asks_to_stop(
    callback: Callback,
    vocabulary: Vocabulary,
    losses: list[float],
    settings: dict[str, Any],
    copy: Callable[[], GloveModel],
) -> bool:
    """Shows `callback` the model. If it keeps the model, the parameters are copied before they change."""
    snapshot = _Snapshot(vocabulary, losses, settings, copy)
    answer = callback(len(losses), snapshot)
    reference = weakref.ref(snapshot)
    del snapshot
    if (kept := reference()) is not None:
        kept.detach()
    # Only True stops the run: a callback that ends in file.write(…) returns a number.
    return isinstance(answer, bool | np.bool_) and bool(answer)
