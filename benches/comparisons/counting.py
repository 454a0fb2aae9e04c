"""Counting, beside Stanford's vocab_count and cooccur: time, peak memory, and every cell."""

import numpy as np

import alphaembed as ae

from ._bench import Bench, report
from ._counting import count_in_process, count_with_stanford

SETTINGS = {"min_count": 5, "window": 10, "tokenizer": "whitespace", "lowercase": False}
RECORD = np.dtype([("row", "<i4"), ("column", "<i4"), ("value", "<f8")])


def run(bench: Bench) -> None:
    text = bench.text()
    # Stanford leaves over a gigabyte for the system to write out, which would share our cores.
    ours, *_, slowest = count_in_process(bench, text, SETTINGS)
    stanford = count_with_stanford(bench, text)
    seconds, peak = sum(step.seconds for step in stanford), max(step.peak_bytes for step in stanford)
    memory = f"peak {ours.peak_bytes / 1e9:.2f} GB against {peak / 1e9:.2f} GB"
    report("count enwiki-1", ours.seconds, "Stanford", seconds, memory)
    report("the same, with Python's start and exit", ours.process_seconds, "Stanford", seconds)
    # A virtual machine can give its free memory back to its host, and then new memory is slow to touch.
    report("the same, the slowest of 5 runs", slowest.seconds, "Stanford", seconds)

    counts = ae.count_cooccurrences(text, **SETTINGS, threads=bench.threads)
    vocabulary, cells = bench.scratch / "vocab.txt", bench.scratch / "cooccurrence.bin"
    error = largest_error(counts, vocabulary.read_bytes(), np.fromfile(cells, RECORD))
    print(
        f"{len(counts.vocabulary):,} words and {counts.nnz:,} cells, as Stanford's; error {error:.1e} at most"
    )


def largest_error(counts: ae.Cooccurrences, vocabulary: bytes, records: np.ndarray) -> float:
    """The largest relative difference. It fails unless the words and cells are the same, to float32."""
    from scipy.sparse import csr_array

    theirs = [line.decode().rsplit(" ", 1) for line in vocabulary.split(b"\n")[:-1]]
    ours = dict(zip(counts.vocabulary.words, counts.vocabulary.counts.tolist(), strict=True))
    if {word: int(count) for word, count in theirs} != ours:
        raise AssertionError("the vocabularies differ")
    # Stanford's ids start at 1, and its ties are in another order.
    rows = np.array([0, *(counts.vocabulary.rows[word] for word, _ in theirs)], np.int32)
    matrix = csr_array((records["value"], (rows[records["row"]], rows[records["column"]])), (len(ours),) * 2)
    np.testing.assert_array_equal(matrix.indptr, counts.indptr)
    np.testing.assert_array_equal(matrix.indices, counts.indices)
    error = float(np.abs(counts.data / matrix.data - 1).max())
    if error > np.finfo(np.float32).eps:
        raise AssertionError(f"a cell differs from Stanford's by {error:.1e} of its value")
    return error
