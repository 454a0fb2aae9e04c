"""Our file format: safetensors, with a kind, a version, settings and checksums in the metadata.

The safetensors library needs every tensor in memory at once, so the container is streamed here.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._disk import AnyArray, DiskArray, OpenFile
from ._files import PathLike, atomic_write, to_path

FORMAT_VERSION = 1
_DTYPES = {"F64": "<f8", "I64": "<i8", "U64": "<u8", "F32": "<f4", "I32": "<i4", "U32": "<u4", "U8": "|u1"}
_DTYPE_NAMES = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}
_PIECE_BYTES = 1 << 24
_MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
_NO_CHECKSUM = "00000000"


@dataclass(frozen=True)
class Contents:
    """What one file holds. `settings` is anything that JSON can hold."""

    kind: str
    tensors: Mapping[str, AnyArray]
    settings: dict[str, Any]


def write(path: PathLike, contents: Contents) -> None:
    # Widest first, so that every tensor is aligned.
    tensors = dict(sorted(contents.tensors.items(), key=lambda item: -item[1].dtype.itemsize))
    checksums = dict.fromkeys(tensors, _NO_CHECKSUM)
    with atomic_write(path) as file:
        file.write(_header(contents, tensors, checksums))
        for name, tensor in tensors.items():
            value = 0
            for piece in _pieces(tensor):
                value = _core.crc32(piece, value)
                file.write(piece.data)
            checksums[name] = f"{value:08x}"
        file.seek(0)
        file.write(_header(contents, tensors, checksums))


def read(path: PathLike, *, mmap: bool = False) -> Contents:
    """Reads and verifies a file. With `mmap`, flat tensors stay on disk and the others are mapped."""
    source = OpenFile(to_path(path).open("rb"))
    header, start = _read_header(source, path)
    metadata = header.pop("__metadata__")
    expected = start + max((entry["data_offsets"][1] for entry in header.values()), default=0)
    actual = os.fstat(source.file.fileno()).st_size
    if actual != expected:
        fault = "cut short" if actual < expected else "damaged"
        raise ValueError(f"{path} is {fault}: it has {actual:,} bytes, and should have {expected:,}")

    tensors: dict[str, AnyArray] = {}
    for name, entry in header.items():
        shape = entry["shape"]
        stored = DiskArray(
            source, _DTYPES[entry["dtype"]], start + entry["data_offsets"][0], math.prod(shape)
        )
        tensor: AnyArray = stored
        if not mmap:
            tensor = np.empty(len(stored), stored.dtype)
            stored.read(np.array([0]), np.array([len(stored)]), tensor)
        if f"{checksum(tensor):08x}" != metadata[f"crc32.{name}"]:
            raise ValueError(f"{path} is damaged: the checksum of {name!r} doesn't match")
        tensors[name] = tensor if len(shape) == 1 else tensor[:].reshape(shape)
    return Contents(metadata["kind"], tensors, json.loads(metadata["settings"]))


def is_ours(path: PathLike) -> bool:
    """Whether a file starts as ours do. A pipe is not read, since that would use up its bytes."""
    if not (path := to_path(path)).is_file():
        return False
    with path.open("rb") as file:
        return starts_as_ours(file.read(64))


def starts_as_ours(data: bytes) -> bool:
    return data.startswith(b'{"__metadata__": {"format": "alphaembed"', 8)


def checksum(tensor: AnyArray) -> int:
    value = 0
    for piece in _pieces(tensor):
        value = _core.crc32(piece, value)
    return value


def _pieces(tensor: AnyArray) -> Iterator[NDArray[np.uint8]]:
    """A tensor's bytes, in pieces small enough for Ctrl-C to be heard between them."""
    rows = max(1, _PIECE_BYTES // max(1, tensor.dtype.itemsize * math.prod(tensor.shape[1:])))
    for start in range(0, len(tensor), rows):
        yield np.ascontiguousarray(tensor[start : start + rows]).reshape(-1).view(np.uint8)


def _header(contents: Contents, tensors: Mapping[str, AnyArray], checksums: Mapping[str, str]) -> bytes:
    metadata = {
        "format": "alphaembed",
        "version": str(FORMAT_VERSION),
        "kind": contents.kind,
        "settings": json.dumps(contents.settings),
        **{f"crc32.{name}": value for name, value in checksums.items()},
    }
    header: dict[str, Any] = {"__metadata__": metadata}
    offset = 0
    for name, tensor in tensors.items():
        end = offset + math.prod(tensor.shape) * tensor.dtype.itemsize
        header[name] = {
            "dtype": _DTYPE_NAMES[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": [offset, end],
        }
        offset = end
    metadata["header_crc32"] = _header_checksum(header)
    text = json.dumps(header).encode()
    text += b" " * (-(8 + len(text)) % 64)
    return len(text).to_bytes(8, "little") + text


def _header_checksum(header: dict[str, Any]) -> str:
    return f"{checksum(np.frombuffer(json.dumps(header, sort_keys=True).encode(), np.uint8)):08x}"


def _read_header(source: OpenFile, path: PathLike) -> tuple[dict[str, Any], int]:
    """The verified header, and where the tensors start."""
    length = int.from_bytes(source.file.read(8), "little")
    text = source.file.read(length if length <= _MAX_HEADER_BYTES else 64)
    if b'"alphaembed"' not in text:
        raise ValueError(
            f"{path} is not an alphaembed file, or its start is damaged or cut short. "
            "Open other tools' vectors with read_vectors, or with the convert command"
        )
    try:
        header = json.loads(text)
        metadata = header["__metadata__"]
        version = int(metadata["version"])
        intact = len(text) == length and metadata.pop("header_crc32", None) == _header_checksum(header)
    except (ValueError, KeyError, TypeError):
        version, intact = FORMAT_VERSION, False
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} is {'' if intact else 'damaged, or '}in format version {version}, from a newer "
            f"alphaembed; this one reads up to version {FORMAT_VERSION}. Upgrade alphaembed"
        )
    if not intact:
        raise ValueError(f"{path} is damaged or cut short: its header doesn't match its checksum")
    return header, 8 + length
