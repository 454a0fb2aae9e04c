"""Nearest neighbours beside gensim."""

import numpy as np

import alphaembed as ae

from ._bench import Bench, best_of, report


def run(bench: Bench) -> None:
    words = [f"w{row}" for row in range(400_000)]
    ours = ae.Embeddings(words, np.random.default_rng(0).standard_normal((len(words), 100), np.float32))
    theirs, asked = ours.to_gensim(), words[::400]

    def afresh() -> list[float]:
        new, keyed = ae.Embeddings(words, ours.vectors), ours.to_gensim()
        return best_of(1, lambda: new.most_similar(words[-1]), lambda: keyed.most_similar(words[-1]))

    first = np.min([afresh() for _ in range(4)], axis=0)
    report("the first query, 400,000 × 100", first[0], "gensim", first[1], "each builds what it keeps")
    one = best_of(9, lambda: ours.most_similar("w2"), lambda: theirs.most_similar("w2"))
    report("one most_similar query", one[0], "gensim", one[1])
    many = best_of(
        2,
        lambda: ours.nearest(
            ours.vectors[::400], 10, np.arange(0, len(words), 400)[:, None], threads=bench.threads
        ),
        lambda: [theirs.most_similar(word) for word in asked],
    )
    report("1,000 queries through nearest", many[0], "gensim, one by one", many[1])
