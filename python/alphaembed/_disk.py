"""Arrays that live in a file, and are read a slice at a time."""

import mmap
import tempfile
import weakref
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._files import PathLike


class OpenFile:
    """Keeps a file open for as long as an array refers to it."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        weakref.finalize(self, file.close)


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
        mapped = mmap.mmap(self.source.file.fileno(), size, access=mmap.ACCESS_READ, offset=first - skip)
        return np.frombuffer(mapped, self.dtype, offset=skip)

    def write(self, start: int, values: NDArray[Any]) -> None:
        """Stores `values` from index `start` on. The array grows to hold them."""
        left = np.ascontiguousarray(values, self.dtype).reshape(-1).view(np.uint8).data
        try:
            self.source.file.seek(self.offset + start * self.dtype.itemsize)
            while left:
                left = left[self.source.file.write(left[: 1 << 26]) :]
        except OSError as error:
            message = f"can't write a scratch file ({error.strerror}); choose another folder with scratch="
            raise OSError(error.errno, message, self._folder) from error
        self.length = max(self.length, start + values.size)

    def append(self, values: NDArray[Any]) -> None:
        self.write(self.length, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self[:],)


AnyArray = NDArray[Any] | DiskArray
"""Code that only takes `len` and slices of one of these runs the same in memory and on disk."""
