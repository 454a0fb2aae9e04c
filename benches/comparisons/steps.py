"""Each step of the standard run: its serial share, and its time on AVX2, which most laptops stop at."""

import os
from collections.abc import Callable
from functools import partial
from unittest import mock

import numpy as np

import alphaembed as ae

from ._bench import Bench, audit


def run(bench: Bench) -> None:
    counts, model = bench.standard_counts(), bench.standard_model(300)
    parts, vectors = [bench.text(part) for part in (1, 2, 3, 4)], model.blend(counts)
    words, alphas = model.vocabulary.words[::70], np.linspace(-30, 10, 181)
    steps: dict[str, Callable[..., object]] = {
        "counting": partial(ae.count_cooccurrences, parts, **bench.standard_settings()),
        "training, 4 epochs at d = 300": partial(ae.train_glove, counts, dim=300, epochs=4),
        "the blend": partial(model.blend, counts),
        "α = −4": partial(model.embed, -4),
        "the limit": partial(model.embed, -np.inf),
        "181 α of 994 words": lambda threads: list(model.embed_each(alphas, words=words, threads=threads)),
        "every word's 10 nearest": partial(fresh_nearest, vectors),
    }
    for name, step in steps.items():
        on_avx2 = mock.patch.dict(os.environ, ALPHAEMBED_SIMD="avx2")(partial(step, threads=bench.threads))
        slow = name.startswith(("training", "α"))
        audit(
            bench, name, lambda threads, step=step: step(threads=threads), "AVX2", on_avx2, 1 if slow else 3
        )


def fresh_nearest(vectors: ae.Embeddings, threads: int) -> object:
    """An index keeps the instruction set that it was made with."""
    return ae.Embeddings(vectors.words, vectors.vectors).nearest(vectors.vectors, threads=threads)
