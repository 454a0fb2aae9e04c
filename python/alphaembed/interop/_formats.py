"""The names of the vector formats, and what a file's name says about it."""

from pathlib import Path

from .._files import PathLike, to_path

FORMATS = ("word2vec", "word2vec-binary", "glove", "fasttext", "npy")
_BY_EXTENSION = {".txt": "word2vec", ".bin": "word2vec-binary", ".vec": "fasttext", ".npy": "npy"}
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def compression_of(path: PathLike) -> str | None:
    extension = Path(path).suffix.lower()
    return extension if extension in _COMPRESSIONS else None


def format_of(path: PathLike) -> str | None:
    name = Path(path).with_suffix("") if compression_of(path) else Path(path)
    return _BY_EXTENSION.get(name.suffix.lower())


def word_list_of(path: PathLike) -> Path:
    """The file that holds the words of a .npy matrix."""
    return to_path(path).with_suffix(".words.txt")
