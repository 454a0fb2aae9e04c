"""Writing a file whole or not at all."""

import errno
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

PathLike = str | os.PathLike[str]


def to_path(name: PathLike) -> Path:
    """With ~ expanded. As in a shell, and unlike in pathlib, a ~name that is no user's stays as it is."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def check_output(path: PathLike, name: str = "", others: Iterable[tuple[str, PathLike]] = ()) -> None:
    """Raises now the error that writing `path` would raise after the work, or if it is one of `others`.

    Those are a call's inputs and other outputs, each with the name that its user knows it by.
    """
    with _draft(path) as (_, target):
        for other_name, other in others:
            if other_name != name and _is_same_file(other, target):
                raise ValueError(f"{name} would overwrite {path}, which is also {other_name}")


def _is_same_file(name: PathLike, target: Path) -> bool:
    """The system knows best: letter case may not matter, and standard input may come from a file."""
    try:
        return os.path.samestat(os.fstat(0) if name == "-" else to_path(name).stat(), target.stat())
    except OSError:
        return Path(os.path.realpath(to_path(name))) == target


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yields a new file, which replaces `path` only if the block ends without an error."""
    with _draft(path) as (file, target):
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        Path(file.name).replace(target)


@contextmanager
def _draft(path: PathLike) -> Iterator[tuple[BinaryIO, Path]]:
    target = to_path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "the output must be a file, but this is a folder", str(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"the output must be a regular file, and {path} is a device or a pipe")
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "the output folder doesn't exist", str(target.parent))
    prefix = f".alphaembed-{zlib.crc32(os.fsencode(target.name)):08x}-"
    for other in target.parent.glob(f"{prefix}*.tmp"):
        _remove_if_abandoned(other)
    draft = target.with_name(f"{prefix}{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file, _claimed(file):
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777 | 0o200)  # a private file stays private
            yield file, target
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, f"can't write the output ({error.strerror})", str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def _claimed(file: BinaryIO) -> Iterator[None]:
    """Marks a draft as alive, also between its closing and its renaming. The mark dies with the process."""
    if sys.platform == "win32":  # where an open file can't be removed
        yield
        return
    with os.fdopen(os.dup(file.fileno()), "wb") as twin:
        with suppress(OSError):  # where there are no locks, nobody gets one to remove the draft either
            fcntl.flock(twin, fcntl.LOCK_EX)
        yield


def _remove_if_abandoned(draft: Path) -> None:
    """Clears what a killed writer left. An empty draft may be one that is about to be claimed."""
    with suppress(OSError):
        if draft.stat().st_size:
            if sys.platform != "win32":
                with draft.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            draft.unlink()
