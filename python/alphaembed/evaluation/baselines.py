"""The usual ways to turn a GloVe model into vectors, which α-embeddings are measured against."""

import numpy as np

from .._arrays import Float64, blocks
from .._linear import mean_row, total
from .._parallel import one_blas_thread
from .._running import Run
from .._settings import choice, integer
from ..embeddings import Embeddings
from ..model import GloveModel

BASELINES = ("U", "U+V", "U+V-cn", "U+V-abtt")


def baseline(model: GloveModel, name: str = "U+V", *, threads: int | None = None) -> Embeddings:
    """The vectors "U", "U+V", "U+V-cn" (each column at unit length) or "U+V-abtt" (`all_but_the_top`)."""
    choice(*BASELINES)("name", name)
    vectors = model.word_vectors.copy() if name == "U" else model.word_vectors + model.context_vectors
    if name == "U+V-cn":
        lengths = np.sqrt(np.einsum("ij,ij->j", vectors, vectors, dtype=np.float64))
        vectors /= np.where(lengths > 0, lengths, 1)
    found = Embeddings._adopt(model.vocabulary, vectors, {"baseline": name})
    return all_but_the_top(found, threads=threads) if name == "U+V-abtt" else found


def all_but_the_top(
    vectors: Embeddings, components: int | None = None, *, threads: int | None = None
) -> Embeddings:
    """Removes the mean and the top principal directions (Mu and Viswanath 2018), by default d / 100."""
    if components is None:
        components = min(max(1, round(vectors.dim / 100)), vectors.dim - 1)
    components = integer(0, vectors.dim - 1)("components", components)
    run, rows = Run(threads), vectors.vectors
    mean = mean_row(rows, run)

    def scatter(part: slice) -> Float64:
        centred = rows[part] - mean
        return np.asarray(centred.T @ centred)

    def remove(part: slice) -> None:
        centred = np.subtract(rows[part], mean, out=result[part], dtype=np.float32)
        centred -= centred @ top @ top.T

    with one_blas_thread():
        _, directions = np.linalg.eigh(total(rows.shape, scatter, run))
    top, result = directions[:, vectors.dim - components :].astype(np.float32), np.empty_like(rows)
    run.each(remove, blocks(*rows.shape))
    return Embeddings._adopt(vectors.vocabulary, result, vectors.settings | {"all_but_the_top": components})
