"""Tokens, peers and scores that the sections on quality share."""

import lzma
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import alphaembed as ae
from alphaembed._files import atomic_write

from ._bench import Bench

SIMILARITY_SETS = ("WS-353-ALL", "MEN-TR-3k", "SIMLEX-999", "RW-STANFORD", "MTurk-771", "SCWS")


def tokens(bench: Bench, name: str, documents: Iterable[str], stop: bool = True) -> Path:
    """A file that every tool reads alike: runs of `\\w`, in lower case, a document a line."""
    path, stop_words = (
        bench.cache / f"{name}.tokens",
        set(bench.standard_settings()["stop_words"] if stop else ()),
    )
    if not path.exists():
        with atomic_write(path) as file:
            for text in documents:
                words = (word for word in re.findall(r"\w+", text.lower()) if word not in stop_words)
                file.write(f"{' '.join(words)}\n".encode())
    return path


def articles(bench: Bench) -> Iterable[str]:
    return ae.read_documents([bench.text(part) for part in (1, 2, 3, 4)])


def posts(bench: Bench) -> list[str]:
    """The texts of 20 Newsgroups."""
    files = (lzma.decompress(path.read_bytes()) for path in sorted(bench.data.glob("documents/20news-*")))
    return [line.partition("\t")[2] for file in files for line in file.decode().split("\n")]


def skip_gram(bench: Bench, path: Path, min_count: int = 20, dim: int = 300, **settings) -> ae.Embeddings:
    """gensim's, with its defaults but for `settings`."""
    from gensim.models import Word2Vec

    model = Word2Vec(
        corpus_file=str(path), sg=1, vector_size=dim, min_count=min_count, workers=bench.threads, **settings
    )
    return ae.Embeddings(model.wv.index_to_key, model.wv.vectors)


def centred(vectors: ae.Embeddings) -> ae.Embeddings:
    return ae.Embeddings(vectors.words, vectors.vectors - vectors.vectors.mean(axis=0))


def similarity_set(bench: Bench, name: str) -> Path:
    return bench.data / f"similarity/EN-{name}.txt"


def tuning_scores(bench: Bench, vectors: ae.Embeddings) -> str:
    """The mean ρ on the six similarity sets, and the accuracy on the Google questions."""
    rho = [
        ae.evaluate_similarity(vectors, similarity_set(bench, name), resamples=0).score
        for name in SIMILARITY_SETS
    ]
    google = ae.evaluate_analogies(vectors, bench.data / "analogy/questions-words.txt", resamples=0)
    right = google.sections["semantic"].score
    return (
        f"similarity {100 * np.mean(rho):.1f}, analogy {100 * google.score:.1f}, semantic {100 * right:.1f}"
    )
