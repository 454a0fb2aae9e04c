"""Checkpoints: all that a run needs to go on to the same bits."""

import hashlib
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from .. import _container, _core
from .._arrays import blocks
from .._disk import AnyArray
from .._files import PathLike, check_output, to_path
from .._running import Run
from ..cooccurrences import Cooccurrences, Rows
from .parameters import Parameters
from .settings import TrainSettings
from .warm_start import WarmStart

_KIND = "checkpoint"
_WORK_PER_WRITE = 50  # so writing takes 2% of a run
_GUESSED_BYTES_PER_SECOND = 500e6
_AUTOMATIC_SECONDS = 20.0


class AutoCheckpoint:
    """A command's own checkpoint, beside its output, under a name made from the counts and the settings.

        with AutoCheckpoint(output) as checkpoint:
            train_glove(counts, checkpoint=checkpoint).save(output)

    Only a long run writes it, and it is deleted when the block ends without an error.
    """

    def __init__(self, output: PathLike) -> None:
        self._output = to_path(output)
        self._paths: list[Path] = []

    def path(self, key: object) -> Path:
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]
        self._paths.append(self._output.with_name(f"{self._output.name[:50]}.{digest}.checkpoint"))
        return self._paths[-1]

    def __enter__(self) -> "AutoCheckpoint":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        for path in self._paths if error is None else ():
            path.unlink(missing_ok=True)


class Checkpoint:
    """The checkpoint of one run. `.costs` are those of the epochs that its file holds.

    An epoch's schedule follows from the seed and its number, so the file needs no random state.
    """

    def __init__(
        self,
        target: PathLike | AutoCheckpoint,
        counts: Cooccurrences,
        settings: TrainSettings,
        warm_start: WarmStart | None,
        block_count: int,
        run: Run,
    ) -> None:
        self._identity = _identity(counts, settings, warm_start, block_count, run)
        self._automatic = isinstance(target, AutoCheckpoint)
        if isinstance(target, AutoCheckpoint):
            target = target.path([self._identity, settings.epochs, _core.__version__])
        self.path = to_path(target)
        check_output(self.path)
        self._saved = self._open(settings.epochs) if self.path.exists() else None
        self.costs: list[float] = self._saved.tensors["costs"][:].tolist() if self._saved else []
        self._written_at = time.monotonic()
        self._write_seconds: float | None = None

    def restore(self, parameters: Parameters) -> None:
        if self._saved is not None:
            values = parameters.values.reshape(-1)
            for part in blocks(len(values), 1, 1 << 22):
                values[part] = self._saved.tensors["parameters"][part]
            self._saved = None  # Windows can't replace a file that is open

    def due(self, parameters: Parameters, *, last: bool) -> bool:
        if last:
            return not self._automatic
        write_seconds = self._write_seconds or parameters.values.nbytes / _GUESSED_BYTES_PER_SECOND
        pause = max(_WORK_PER_WRITE * write_seconds, _AUTOMATIC_SECONDS if self._automatic else 0)
        return time.monotonic() - self._written_at >= pause

    def write(self, parameters: Parameters, costs: list[float]) -> None:
        start = time.monotonic()
        tensors = {"parameters": parameters.values.reshape(-1), "costs": np.array(costs)}
        _container.write(self.path, _container.Contents(_KIND, tensors, self._identity))
        self.costs, self._written_at = list(costs), time.monotonic()
        self._write_seconds = self._written_at - start

    def _open(self, epochs: int) -> _container.Contents:
        advice = "To start afresh, delete it or choose another checkpoint path"
        try:
            saved = _container.read(self.path, mmap=True)
        except ValueError as error:
            raise ValueError(f"can't resume: {str(error).split('. Open ')[0]}. {advice}") from error
        if saved.kind != _KIND:
            raise ValueError(
                f"{self.path} holds {saved.kind}, not a checkpoint. Choose another checkpoint path"
            )
        differences = [
            f"{name} is {saved.settings.get(name)} there and {value} here"
            for name, value in self._identity.items()
            if saved.settings.get(name) != value
        ]
        if differences:
            raise ValueError(
                f"{self.path} is the checkpoint of another run: {'; '.join(differences)}. {advice}"
            )
        if (done := len(saved.tensors["costs"])) > epochs:
            raise ValueError(f"{self.path} is already at epoch {done}, but epochs is {epochs}. {advice}")
        return saved


def _identity(
    counts: Cooccurrences, settings: TrainSettings, warm_start: WarmStart | None, block_count: int, run: Run
) -> dict[str, Any]:
    """All that decides the parameters after any epoch."""

    def checksums(rows: Rows) -> list[int]:
        arrays = np.asarray(rows.indices, np.int32), np.asarray(rows.data, np.float32)
        return [_container.checksum(array) for array in arrays]

    indices, data = map(_container.checksum, np.array(list(run.map(checksums, counts.chunks(1 << 20)))).T)
    words = np.frombuffer(json.dumps(counts.vocabulary.words).encode(), np.uint8)
    init = None
    if warm_start is not None:
        arrays: list[AnyArray] = [warm_start.rows, warm_start.sources, *warm_start.arrays()]
        init = f"{type(warm_start.init).__name__} {_digest(*map(_container.checksum, arrays))}"
    return {
        "the counts' number of words": len(counts.vocabulary),
        "the counts' number of cells": counts.nnz,
        "the checksum of the counts' words": _digest(_container.checksum(words)),
        "the checksum of the counts' cells": _digest(_container.checksum(counts.indptr), indices, data),
        **{name: value for name, value in settings.to_dict().items() if name != "epochs"},
        "init": init,
        "the number of blocks": block_count,
    }


def _digest(*checksums: int) -> str:
    return "".join(f"{checksum:08x}" for checksum in checksums)
