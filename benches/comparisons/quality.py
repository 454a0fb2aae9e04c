"""The default vectors beside skip-gram, from the same tokens: time, scores, and stability across seeds."""

import time

import numpy as np

import alphaembed as ae

from ._bench import Bench, report
from ._quality import articles, centred, skip_gram, tokens, tuning_scores

STANDARD = {"tokenizer": "whitespace", "min_count": 20, "window": 10, "dim": 300}


def run(bench: Bench) -> None:
    path, seconds, found = tokens(bench, "standard", articles(bench)), {}, {}
    makers = {
        "default": lambda seed: ae.fit(path, **STANDARD, seed=seed, threads=bench.threads),
        "skip-gram": lambda seed: skip_gram(bench, path, seed=seed),
    }
    for name, make in makers.items():
        start = time.perf_counter()
        found[name] = make(1)
        seconds[name] = time.perf_counter() - start
        found[name].save(bench.cache / f"{name}-1.vectors")
    report("text to vectors", seconds["default"], "skip-gram", seconds["skip-gram"])

    for name, make in makers.items():
        first, second = found[name], bench.cached(f"{name}-2.vectors", lambda make=make: make(2))
        if name == "skip-gram":
            first, second = centred(first), centred(second)
        print(
            f"{name}: {tuning_scores(bench, first)}; top-10 overlap across seeds {overlap(first, second):.1%}"
        )


def overlap(first: ae.Embeddings, second: ae.Embeddings) -> float:
    """The mean share of a word's ten nearest neighbours that the two have in common."""
    itself = np.arange(len(first))[:, None]
    a, b = (each.nearest(each.vectors, 10, itself)[0] for each in (first, second.subset(first.words)))
    return float((a[:, :, None] == b[:, None, :]).any(axis=2).mean())
