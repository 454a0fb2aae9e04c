"""Words held out of training, then embedded from 10 sentences each, beside the mean of their contexts."""

import random
import re
from collections import defaultdict

import numpy as np

import alphaembed as ae

from ._bench import Bench
from ._quality import SIMILARITY_SETS, articles, similarity_set

HELD_OUT, SENTENCES = 400, 10


def run(bench: Bench) -> None:
    sets = [ae.read_evaluation_set(similarity_set(bench, name)) for name in SIMILARITY_SETS]
    candidates = sorted({word.lower() for dataset in sets for pair in dataset.pairs for word in pair[:2]})
    settings, rng = bench.standard_settings(), random.Random(0)
    held = set(rng.sample(candidates, HELD_OUT)) - set(settings["stop_words"])
    parts = [bench.text(part) for part in (1, 2, 3, 4)]
    words = [word for word in bench.standard_counts().vocabulary if word not in held]
    known = bench.cached(
        "held-out.vectors",
        lambda: ae.fit(parts, **settings, vocabulary=words, dim=300, threads=bench.threads),
    )

    found = defaultdict(list)
    for sentence in (sentence for article in articles(bench) for sentence in article.lower().split(". ")):
        # One held-out word a sentence, so that none is seen more often than the others.
        if len(present := held.intersection(re.findall(r"\w+", sentence))) == 1:
            found[present.pop()].append(sentence)
    chosen = {
        word: rng.sample(found[word], SENTENCES) for word in sorted(found) if len(found[word]) >= SENTENCES
    }

    mean = np.array(
        [
            np.mean([known[near] for near in re.findall(r"\w+", " ".join(own)) if near in known], axis=0)
            for own in chosen.values()
        ]
    )
    methods = {
        "embed_contexts": known.embed_contexts(
            [text for own in chosen.values() for text in own], chosen
        ).vectors,
        "mean of the contexts": mean,
        "that mean, centred": mean - mean.mean(axis=0),
    }
    for name, new in methods.items():
        vectors = ae.Embeddings([*known, *chosen], np.vstack([known.vectors, new]))
        own = [
            [pair for pair in each.pairs if chosen.keys() & {pair[0].lower(), pair[1].lower()}]
            for each in sets
        ]
        scores = [ae.evaluate_similarity(vectors, pairs, resamples=0) for pairs in own]
        pairs = sum(score.covered for score in scores)
        rho = 100 * np.mean([score.score for score in scores])
        print(f"{name}: mean ρ {rho:.1f}; {len(chosen)} words, {pairs} pairs")
