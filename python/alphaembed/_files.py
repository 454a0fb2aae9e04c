"""Writing a file whole or not at all."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


def check_output(path: PathLike) -> None:
    """Raises now the error that writing `path` would raise after the work."""
    with _draft(path):
        pass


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
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "the output must be a file, but this is a folder", str(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"the output must be a regular file, and {path} is a device or a pipe")
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "the output folder doesn't exist", str(target.parent))
    draft = target.with_name(f".alphaembed-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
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
