"""Writing vectors for other tools."""

import re
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import numpy as np

from .._arrays import Float32, blocks
from .._core import formats
from .._files import PathLike, atomic_write
from .._running import Run
from .._settings import choice
from ..embeddings import Embeddings
from ..vocabulary import Vocabulary, Word
from ._formats import FORMATS, compression_of, format_of, word_list_of

MAX_WORD_BYTES = 1 << 16
# What C's isspace and string functions take as the end of a word, and so do word2vec, fastText and GloVe.
_SEPARATORS = " \t\n\r\v\f\0"


def export(
    embeddings: Embeddings,
    path: PathLike,
    format: str | None = None,
    *,
    spaces: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> None:
    """Writes vectors as "word2vec", "word2vec-binary", "glove", "fasttext", or "npy" with a word list.

    By default .bin, .vec and .npy name the format, and any other file is "word2vec". A name that ends in .gz,
    .bz2, .xz or .zst is compressed. Text gives the same float32 values back. A word with white space is
    refused, unless `spaces` gives what to write in its place, such as "_".
    """
    format = choice(*FORMATS)("format", format_of(path) or "word2vec" if format is None else format)
    run = Run(threads, progress)
    if format == "npy":
        return _write_npy(path, spell(embeddings.vocabulary, spaces, "\n\r"), embeddings.vectors)
    words = spell(embeddings.vocabulary, spaces)
    with atomic_write(path) as file:
        if format != "glove":
            file.write(formats.compress(f"{len(words)} {embeddings.dim}\n".encode(), compression_of(path)))
        write_rows(file, words, embeddings.vectors, run, format == "word2vec-binary", compression_of(path))


def spell(
    words: Vocabulary,
    spaces: str | None,
    separators: str = _SEPARATORS,
    max_bytes: int = MAX_WORD_BYTES,
    rename: Callable[[Word], str] = str,
) -> list[bytes]:
    """The words in UTF-8, or an error that names one that other programs would misread."""
    separator = re.compile(f"[{separators}]")
    names = list(map(rename, words))
    if not names:
        raise ValueError("there are no words to export")
    if spaces is not None:
        if not isinstance(spaces, str) or separator.search(spaces):
            raise ValueError(f'spaces must be text without white space, such as "_", not {spaces!r}')
        names = [re.sub(f"[{_SEPARATORS}]", lambda _: spaces, name) for name in names]
    if any(map("".join(names).__contains__, separators)):
        word = next(filter(separator.search, names))
        raise ValueError(f'this format can\'t hold the white space in {word!r}; replace it with spaces="_"')
    if names != words.words and len(set(names)) != len(names):
        raise ValueError(f"two words would both be written as {Counter(names).most_common(1)[0][0]!r}")
    if not all(names) or names[0].startswith("\ufeff"):
        word = names[0] if all(names) else ""
        raise ValueError(f"the word {word!r} would not be read back; leave it out with subset")
    try:
        spelled = list(map(str.encode, names))
    except UnicodeEncodeError as error:
        raise ValueError(f"the word {error.object!r} can't be written in UTF-8") from None
    if len(longest := max(spelled, key=len)) > max_bytes:
        raise ValueError(f"the word {longest.decode()[:40]!r}… is over this format's {max_bytes:,} bytes")
    return spelled


def write_rows(
    file: BinaryIO, words: list[bytes], vectors: Float32, run: Run, binary: bool, compression: str | None
) -> None:
    # Batches are whole pieces, so that a compressed file is the same for any number of threads.
    step = max(1, formats.PIECE_VALUES // vectors.shape[1]) * 16 * run.threads
    with run.bar("writing", len(words), " words"), ThreadPoolExecutor(1) as writer:
        writing = writer.submit(file.flush)
        for start in range(0, len(words), step):
            rows = slice(start, start + step)
            pieces = formats.write_rows(run.runner, words[rows], vectors[rows], binary, compression)
            writing.result()
            writing = writer.submit(file.writelines, [piece.data for piece in pieces])
        writing.result()


def _write_npy(path: PathLike, words: list[bytes], vectors: Float32) -> None:
    if compression_of(path):
        raise ValueError(f"{path}: NumPy can't open a compressed .npy file; choose another name or format")
    with atomic_write(word_list_of(path)) as word_list, atomic_write(path) as file:
        word_list.write(b"\n".join(words) + b"\n")
        word_list.flush()
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(vectors))
        for rows in blocks(*vectors.shape):
            file.write(vectors[rows].data)
