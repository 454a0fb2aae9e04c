"""Stanford GloVe's files, both ways."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .. import _memory
from .._arrays import MAX_DIM, Float32, blocks
from .._core import formats
from .._files import PathLike, atomic_write, check_output, to_path
from .._running import Run
from .._settings import integer, optional
from ..cooccurrences import Cooccurrences
from ..embeddings import Embeddings
from ..model import GloveModel
from ..vocabulary import Vocabulary, Word
from ._formats import compression_of
from ._input import check_encoding, named, read_lines, reading
from ._rows import read_rows
from .exporting import spell, write_rows
from .foreign import one_matrix_error
from .reading import first_of_each

_RECORD = np.dtype([("row", "<i4"), ("column", "<i4"), ("value", "<f8")])
_ENTRY = re.compile(r"([^ \t]+)[ \t]+([0-9]{1,18})")
_MAX_WORD_BYTES = 999
_check_model = optional(integer(0, 2))


def read_glove_counts(
    path: PathLike,
    vocab: PathLike,
    *,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Cooccurrences:
    """Reads Stanford GloVe's cooccurrence.bin, sorted or shuffled, with its vocab.txt."""
    check_encoding(encoding)
    run = Run(threads, progress)
    vocabulary = _read_vocab(vocab, encoding)
    size = 0 if path == "-" else to_path(path).stat().st_size
    if 2 * size > _memory.available():
        raise MemoryError(f"reading {path} takes about {_memory.format_size(2 * size)}, more than is free")
    cells = formats.Cells(len(vocabulary))
    with (
        reading(path, run) as parts,
        run.bar("reading", None if compression_of(path) else size, "B") as advance,
    ):
        for block in parts:
            cells.read(run.runner, block)
            advance(len(block))
        indptr, indices, data = cells.take(run.runner)
        if not len(data):
            raise ValueError("there are no counts in it")
    return Cooccurrences(vocabulary, indptr, indices, data)


def read_glove_model(
    path: PathLike,
    vocab: PathLike | None = None,
    *,
    model: int | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> GloveModel:
    """Reads U, V and their biases from Stanford GloVe's vectors.bin or text.

    A file named .bin needs `vocab`, its vocab.txt. Text must be from glove's -model 0, and needs `model=0` to
    say so, unless it has a header; there `vocab` only adds the words' counts.
    """
    model = _check_model("model", model)
    check_encoding(encoding)
    run = Run(threads, progress)
    known = None if vocab is None else _read_vocab(vocab, encoding)
    if _is_binary(path):
        if known is None:
            raise ValueError(f'{path} holds no words; pass its vocabulary too, as in vocab="vocab.txt"')
        with named(path):
            u, v = _read_parameters(to_path(path), len(known))
            return GloveModel(known, u[:, :-1], v[:, :-1], u[:, -1], v[:, -1])

    with reading(path, run) as parts:
        rows = read_rows(parts, "glove", None, encoding, run)
        _check_layout(model, rows.vectors.shape[1], rows.header_dim)
    # glove refuses <unk> as a word, and then adds a row of that name: the mean of the rarest words.
    count = len(rows.words) - (rows.words[-1] == "<unk>")
    vocabulary, vectors = first_of_each(rows.words[:count], rows.vectors[:count], path)
    if known is not None:
        if missing := [word for word in vocabulary if word not in known]:
            raise ValueError(f"{path} has words that {vocab} lacks, such as {missing[0]!r}")
        vocabulary = known.take([known.rows[word] for word in vocabulary])
    u, v = np.hsplit(vectors, 2)
    return GloveModel(vocabulary, u[:, :-1], v[:, :-1], u[:, -1], v[:, -1])


def export_glove(
    source: Cooccurrences | GloveModel | Embeddings,
    path: PathLike,
    vocab: PathLike,
    *,
    model: int | None = None,
    spaces: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> None:
    """Writes `path` and its vocab.txt for Stanford GloVe's programs.

    Counts become a sorted cooccurrence.bin, and embeddings become text. A model becomes vectors.bin if `path`
    ends in .bin, or else text in the layout of glove's -model, by default 2. `<unk>` is written `<raw_unk>`.
    """
    model = _check_model("model", model)
    if not isinstance(source, Cooccurrences | GloveModel | Embeddings):
        raise ValueError(f"source must be counts, a model or embeddings, not {type(source).__name__}")
    if model is not None and (not isinstance(source, GloveModel) or _is_binary(path)):
        raise ValueError("model= picks a layout for a GloveModel's text, and doesn't apply here")
    if isinstance(source, Embeddings) and _is_binary(path):
        raise one_matrix_error()
    if compression_of(path) or compression_of(vocab):
        raise ValueError("Stanford GloVe's programs don't read compressed files; choose other names")
    check_output(path, "path", [("vocab", vocab)])
    run = Run(threads, progress)
    words = spell(source.vocabulary, spaces, max_bytes=_MAX_WORD_BYTES, rename=_not_unk)
    counts = [0] * len(words) if source.vocabulary.counts is None else source.vocabulary.counts.tolist()

    with atomic_write(vocab) as vocab_file, atomic_write(path) as file:
        vocab_file.write(b"".join(map(b"%s %d\n".__mod__, zip(words, counts, strict=True))))
        vocab_file.flush()
        if isinstance(source, Cooccurrences):
            _write_records(file, source, run)
        elif isinstance(source, Embeddings):
            write_rows(file, words, source.vectors, run, False, None)
        elif _is_binary(path):
            _write_parameters(file, source)
        else:
            write_rows(file, words, _columns(source, 2 if model is None else model), run, False, None)


def _is_binary(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".bin"


def _not_unk(word: Word) -> str:
    return "<raw_unk>" if word == "<unk>" else str(word)


def _read_vocab(path: PathLike, encoding: str | None) -> Vocabulary:
    counts: dict[str, int] = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        entry = _ENTRY.fullmatch(line := line.strip(" \t"))
        if entry is None and line:
            raise ValueError(f"{path}: line {number}: expected a word and its count, not {line[:60]!r}")
        if entry is not None:
            if entry[1] in counts:
                raise ValueError(f"{path}: line {number}: {entry[1]!r} repeats")
            counts[entry[1]] = int(entry[2])
    if not counts:
        raise ValueError(f"{path}: there are no words in it")
    return Vocabulary(counts, list(counts.values()) if any(counts.values()) else None)


def _check_layout(model: int | None, columns: int, header_dim: int | None) -> None:
    """Refuses text that isn't known to hold U and V. Columns can't tell: 100 may be 2 × (49 + 1)."""
    if model in (1, 2) or columns % 2 or columns < 4 or header_dim not in (None, columns // 2 - 1):
        raise one_matrix_error()
    if model is None and header_dim is None:
        raise ValueError(f"pass model=0 if glove's -model was 0. Otherwise: {one_matrix_error()}")


def _read_parameters(path: Path, n: int) -> Float32:
    """Words and contexts, 2 × n × (d + 1)."""
    columns, left = divmod(size := path.stat().st_size, 2 * n * 8)
    if left or not 1 <= columns - 1 <= MAX_DIM:
        raise ValueError(
            f"its {size:,} bytes aren't two vectors for each of {n:,} words. It is cut short, belongs to "
            "another vocabulary, or isn't Stanford GloVe's; read_vectors opens word2vec's .bin"
        )
    parameters = np.empty((2 * n, columns), np.float32)
    with path.open("rb") as file, np.errstate(over="ignore", invalid="ignore"):
        for rows in blocks(*parameters.shape):
            parameters[rows] = np.fromfile(file, "<f8", parameters[rows].size).reshape(-1, columns)
    return parameters.reshape(2, n, columns)


def _write_parameters(file: BinaryIO, model: GloveModel) -> None:
    for vectors, biases in (
        (model.word_vectors, model.word_biases),
        (model.context_vectors, model.context_biases),
    ):
        for rows in blocks(*vectors.shape):
            file.write(np.column_stack([vectors[rows], biases[rows]]).astype("<f8").data)


def _columns(source: GloveModel, model: int) -> Float32:
    u, v = source.word_vectors, source.context_vectors
    if model in (1, 2):
        return u if model == 1 else u + v
    return np.column_stack([u, source.word_biases, v, source.context_biases])


def _write_records(file: BinaryIO, counts: Cooccurrences, run: Run) -> None:
    with run.bar("writing", counts.nnz, " cells") as advance:
        for rows in counts.chunks(1 << 18):
            records = np.empty(len(rows.data), _RECORD)
            records["row"] = np.repeat(np.arange(rows.start + 1, rows.stop + 1), np.diff(rows.indptr))
            records["column"] = rows.indices + 1
            records["value"] = rows.data
            file.write(records.data)
            advance(len(records))
