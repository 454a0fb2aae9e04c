"""The sets that took no part in tuning the default. It reuses what `quality` leaves in the cache."""

import alphaembed as ae
from alphaembed.text import TextSettings

from ._bench import Bench
from ._quality import articles, centred, similarity_set, skip_gram, tokens, tuning_scores
from .quality import STANDARD

LONG = {"window": 10, "epochs": 8, "sample": 1e-5}
"""Subsampling frequent words, as word2vec's authors advise, widens the window further."""


def run(bench: Bench) -> None:
    path, data = tokens(bench, "standard", articles(bench)), bench.data

    models = {
        "default": bench.cached("default-1.vectors", lambda: ae.fit(path, **STANDARD, seed=1)),
        "skip-gram": centred(bench.cached("skip-gram-1.vectors", lambda: skip_gram(bench, path, seed=1))),
        "long skip-gram": centred(
            bench.cached("skip-gram-long.vectors", lambda: skip_gram(bench, path, seed=1, **LONG))
        ),
        "GloVe U+V": ae.baseline(bench.standard_model(300)),
    }
    # The same words, in the same order, matched and tokenised by the same rule.
    shared = ae.Vocabulary(
        [word for word in models["default"] if all(word in each for each in models.values())],
        text=TextSettings(),
    )
    models = {name: ae.Embeddings(shared, each.subset(shared.words).vectors) for name, each in models.items()}
    for name, vectors in models.items():
        print(f"{name}: {tuning_scores(bench, vectors)}")

    sources = [
        (similarity_set(bench, name), "similarity")
        for name in ("SimVerb-3500", "MTurk-287", "RG-65", "YP-130")
    ]
    sources += [(data / "analogy" / name, "analogies") for name in ("msr.csv", "bats")]
    sources += [(path, "categories") for path in sorted((data / "categories").iterdir())]
    sources += [
        ((data / "documents/20news-train.tsv.xz", data / "documents/20news-test.tsv.xz"), "documents"),
        ((data / "documents/stsa.binary.train", data / "documents/stsa.binary.test"), "documents"),
    ]
    sets = [ae.read_evaluation_set(source, kind) for source, kind in sources]
    sets.append(ae.read_evaluation_set(data / "documents/rt-polarity.all", "documents", encoding="latin-1"))
    print("| Set | Covered |", " | ".join(models), "|")
    for dataset in sets:
        scores = [ae.evaluate(vectors, dataset, resamples=0) for vectors in models.values()]
        row = " | ".join(f"{100 * score.score:.1f}" for score in scores)
        print(f"| {scores[0].name} | {scores[0].covered:,} of {scores[0].total:,} | {row} |", flush=True)
