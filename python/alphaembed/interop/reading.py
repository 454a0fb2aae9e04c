"""Reading other tools' vector files."""

import re
import warnings
from contextlib import suppress

import numpy as np

from .._arrays import Float32, matrix
from .._files import PathLike, to_path
from .._running import Run
from .._settings import choice, integer, optional
from ..embeddings import Embeddings
from ..vocabulary import Vocabulary
from ._formats import FORMATS, format_of, word_list_of
from ._input import check_encoding, named, read_lines, reading
from ._rows import read_rows


def read_vectors(
    path: PathLike,
    *,
    format: str | None = None,
    limit: int | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Embeddings:
    """Reads vectors that word2vec, GloVe, fastText, gensim or `Embeddings.export` wrote, also compressed.

    `format` is "word2vec", "word2vec-binary", "glove", "fasttext" or "npy"; by default the file's contents
    tell. `limit` reads only the first rows. `encoding` is that of the words, UTF-8 by default.
    """
    format = optional(choice(*FORMATS))("format", format)
    limit = optional(integer(1))("limit", limit)
    check_encoding(encoding)
    run = Run(threads, progress)
    if format == "npy" or (format is None and format_of(path) == "npy"):
        words, vectors = _read_npy(path, limit, encoding)
    else:
        with reading(path, run) as blocks:
            rows = read_rows(blocks, format, limit, encoding, run)
            words, vectors = rows.words, rows.vectors
            if rows.header_dim not in (None, vectors.shape[1]):
                raise ValueError(
                    f"line 2: it has {vectors.shape[1]} numbers, but the header says {rows.header_dim}. "
                    "If Stanford GloVe wrote it with -model 0, open it with read_glove_model"
                )
            if format is None and rows.header_dim is None:
                _refuse_bare_tables(words, vectors)
    return Embeddings._adopt(*first_of_each(words, vectors, path))


def first_of_each(words: list[str], vectors: Float32, path: PathLike) -> tuple[Vocabulary, Float32]:
    """Drops the later rows of a word that repeats, with a warning."""
    with suppress(ValueError):
        return Vocabulary(words), vectors
    first: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    warnings.warn(
        f"{path}: {len(repeats):,} of its rows repeat a word, such as {repeats[0]!r}; the first is kept",
        stacklevel=3,
    )
    return Vocabulary(first), vectors[list(first.values())]


def _refuse_bare_tables(words: list[str], vectors: Float32) -> None:
    """What `numpy.savetxt` and pandas write by default would parse, with wrong words."""
    if len(words) > 2 and all(re.match(r"-?\d*\.\d+(e|$)", word) for word in words):
        raise ValueError('its rows have no words. If the first numbers are words, pass format="glove"')
    numbered = vectors.shape[1] > 3 and vectors[0, 0] in (0, 1) and (np.diff(vectors[0]) == 1).all()
    if numbered and (vectors[1:2] % 1).any():
        raise ValueError('line 1 numbers the columns. Remove it or, if it is a vector, pass format="glove"')


def _read_npy(path: PathLike, limit: int | None, encoding: str | None) -> tuple[list[str], Float32]:
    with named(path):
        stored = np.lib.format.open_memmap(to_path(path), "r")
        vectors = matrix("the array", np.array(stored[:limit] if stored.ndim else stored))
    words = read_lines(word_list_of(path), encoding)
    if len(words) != len(stored):
        raise ValueError(
            f"{path} has {len(stored):,} rows, but {word_list_of(path)} has {len(words):,} lines"
        )
    return words[:limit], vectors
