"""Small counts for the tests of training."""

import hashlib

import numpy as np
from scipy.sparse import csr_array

import alphaembed as ae


def counts_of(matrix):
    x = csr_array(matrix, dtype=np.float32)
    words = ae.Vocabulary([f"w{row}" for row in range(x.shape[0])])
    return ae.Cooccurrences(words, x.indptr.astype(np.int64), x.indices.astype(np.int32), x.data)


def zipf_counts(words, pairs, seed=0):
    """Every word has a cell in its row and in its column."""
    drawn = ((words + 1) ** np.random.default_rng(seed).random((2, pairs))).astype(int) - 1
    rows, columns = np.hstack([drawn, [np.arange(words)] * 2])
    return counts_of(csr_array((np.ones(len(rows)), (rows, columns))))


def bits(model):
    arrays = (
        model.word_vectors,
        model.context_vectors,
        model.word_biases,
        model.context_biases,
        model.losses,
    )
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()
