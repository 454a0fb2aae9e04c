"""Arrays and objects in the shared folder. They are pickled by name."""

import pickle
import secrets
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._arrays import blocks
from .._disk import AnyArray, DiskArray, OpenFile, writing_scratch

T = TypeVar("T")


def new_path(folder: Path) -> Path:
    return folder / f"alphaembed-{secrets.token_hex(12)}"


@contextmanager
def _writing(path: Path, mode: str) -> Iterator[BinaryIO]:
    """A network's file system shows writes to others, and reports a full disk, when the file is closed."""
    with writing_scratch(path.parent), path.open(mode) as file:
        yield file  # type: ignore[misc]


class SharedArray(DiskArray):
    """A `DiskArray` whose file is open only while it is used."""

    def __init__(self, path: Path, dtype: DTypeLike, offset: int = 0, length: int = 0) -> None:
        self.path, self.dtype, self.offset, self.length = path, np.dtype(dtype), offset, length

    @classmethod
    def create(cls, folder: Path, dtype: DTypeLike, length: int = 0) -> "SharedArray":
        array = cls(new_path(folder), dtype, 0, length)
        with _writing(array.path, "xb") as file:
            file.truncate(length * array.dtype.itemsize)
        return array

    @classmethod
    def copy_of(cls, values: AnyArray, folder: Path) -> "SharedArray":
        """A flat copy."""
        array = cls.create(folder, values.dtype)
        array.fill(0, values)
        return array

    @property
    def source(self) -> OpenFile:  # type: ignore[override]
        try:
            return OpenFile(self.path.open("rb", buffering=0))
        except FileNotFoundError as error:
            message = "a scratch file has vanished; nothing else may clean the scratch folder during a run"
            raise FileNotFoundError(error.errno, message, str(self.path)) from None

    def write(self, start: int, values: NDArray[Any]) -> None:
        with _writing(self.path, "r+b") as file:
            file.seek(self.offset + start * self.dtype.itemsize)
            file.write(np.ascontiguousarray(values, self.dtype).reshape(-1).view(np.uint8).data)
        self.length = max(self.length, start + values.size)

    def fill(self, start: int, values: AnyArray) -> None:
        """Writes `values`, a few of them in memory at a time."""
        width = int(np.prod(values.shape[1:]))
        for rows in blocks(len(values), width, 1 << 22):
            self.write(start + rows.start * width, values[rows])

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedArray, (self.path, self.dtype, self.offset, self.length)


class KeptFile(OpenFile):
    """A result that stays in the scratch folder, for later steps' workers, until nothing refers to it."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path.replace(new_path(scratch))
        super().__init__(self.path.open("rb", buffering=0))
        weakref.finalize(self, _remove, self.file, self.path)


def _remove(file: BinaryIO, path: Path) -> None:
    file.close()
    with suppress(OSError):  # Windows keeps a file that is still mapped
        path.unlink()


@dataclass(frozen=True)
class SharedObject(Generic[T]):
    """What is too large to travel with each task. Unlike scattered data, it outlives any worker."""

    path: Path

    @staticmethod
    def of(value: T, folder: Path) -> "SharedObject[T]":
        with _writing(path := new_path(folder), "xb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        return SharedObject(path)

    def load(self) -> T:
        with self.path.open("rb") as file:
            value: T = pickle.load(file)
        return value
