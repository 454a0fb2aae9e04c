"""Arrays that live in a file, and are read a slice at a time."""

import errno
import mmap
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._files import PathLike, to_path

_PIECE_BYTES = 1 << 26


def scratch_folder(scratch: PathLike | None) -> Path:
    folder = to_path(tempfile.gettempdir() if scratch is None else scratch)
    if not folder.is_dir():
        raise FileNotFoundError(errno.ENOENT, "the scratch folder doesn't exist", str(scratch))
    return folder


@contextmanager
def writing_scratch(folder: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"can't write a scratch file ({error.strerror}); choose another folder with scratch="
        raise OSError(error.errno, message, str(folder)) from error


class OpenFile:
    """Keeps a file open for as long as an array refers to it."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self._position = threading.Lock()
        weakref.finalize(self, file.close)

    def cut_short(self) -> ValueError:
        return ValueError(f"{self.file.name} was cut short while it was in use")

    def read(self, at: int, into: memoryview) -> int:
        """Safe from any thread, and from forked processes, which share the file's position."""
        if sys.platform == "win32":
            with self._position:
                self.file.seek(at)
                return self.file.readinto(into)
        return os.preadv(self.file.fileno(), [into], at)


class DiskArray:
    """A flat array in a file. A slice is mapped read-only, and leaves memory when it is dropped."""

    def __init__(self, source: OpenFile, dtype: DTypeLike, offset: int = 0, length: int = 0) -> None:
        self.source, self.dtype, self.offset, self.length = source, np.dtype(dtype), offset, length
        self._folder = ""

    @classmethod
    def scratch(cls, dtype: DTypeLike, folder: PathLike | None = None) -> "DiskArray":
        """An empty array in a file with no name, which the system removes however the process ends."""
        array = cls(OpenFile(tempfile.TemporaryFile(dir=folder, buffering=0)), dtype)  # noqa: SIM115
        array._folder = str(folder or tempfile.gettempdir())
        return array

    @property
    def shape(self) -> tuple[int]:
        return (self.length,)

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> NDArray[Any]:
        start, stop, _ = part.indices(self.length)
        if stop <= start:
            return np.empty(0, self.dtype)
        first = self.offset + start * self.dtype.itemsize
        skip = first % mmap.ALLOCATIONGRANULARITY
        size = skip + (stop - start) * self.dtype.itemsize
        source = self.source
        if os.fstat(source.file.fileno()).st_size < first - skip + size:
            raise source.cut_short()
        mapped = mmap.mmap(source.file.fileno(), size, access=mmap.ACCESS_READ, offset=first - skip)
        return np.frombuffer(mapped, self.dtype, offset=skip)

    def view(self, start: int, length: int, dtype: DTypeLike | None = None) -> "DiskArray":
        """`length` values of `dtype`, from this array's index `start` on, in the same file."""
        view = object.__new__(type(self))
        vars(view).update(vars(self), offset=self.offset + start * self.dtype.itemsize, length=length)
        view.dtype = self.dtype if dtype is None else np.dtype(dtype)
        return view

    def read(self, starts: NDArray[np.int64], sizes: NDArray[np.int64], into: NDArray[Any]) -> None:
        """Copies runs to `into`, one after another. Unlike a mapping, it brings no pages around them."""
        source, left = self.source, into.view(np.uint8).data
        places = self.offset + starts * self.dtype.itemsize
        for at, size in zip(places.tolist(), (sizes * self.dtype.itemsize).tolist(), strict=True):
            while size:
                if not (done := source.read(at, left[: min(size, _PIECE_BYTES)])):
                    raise source.cut_short()
                left, at, size = left[done:], at + done, size - done

    def write(self, start: int, values: NDArray[Any]) -> None:
        """Stores `values` from index `start` on. The array grows to hold them."""
        left = np.ascontiguousarray(values, self.dtype).reshape(-1).view(np.uint8).data
        with writing_scratch(self._folder):
            self.source.file.seek(self.offset + start * self.dtype.itemsize)
            while left:
                left = left[self.source.file.write(left[:_PIECE_BYTES]) :]
        self.length = max(self.length, start + values.size)

    def append(self, values: NDArray[Any]) -> None:
        self.write(self.length, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self[:],)


AnyArray = NDArray[Any] | DiskArray
"""Code that only takes `len` and slices of one of these runs the same in memory and on disk."""
