"""The default away from where it was tuned, beside centred skip-gram on the same tokens."""

import itertools

import alphaembed as ae

from ._bench import Bench
from ._quality import articles, centred, posts, skip_gram, tokens, tuning_scores


def run(bench: Bench) -> None:
    def tenth():
        return itertools.islice(articles(bench), 0, None, 10)

    openings = (article[:600] for article in itertools.islice(articles(bench), 0, 20_000, 50))
    for name, path, dim in (
        ("a tenth, d = 50", tokens(bench, "tenth", tenth()), 50),
        ("a tenth, no stop list, d = 100", tokens(bench, "tenth-whole", tenth(), stop=False), 100),
        ("20 Newsgroups, d = 100", tokens(bench, "news", posts(bench)), 100),
        ("400 lines, no stop list, d = 100", tokens(bench, "openings", openings, stop=False), 100),
    ):
        ours = ae.fit(path, tokenizer="whitespace", dim=dim, threads=bench.threads)
        theirs = centred(skip_gram(bench, path, min_count=5, dim=dim))
        print(
            f"{name}\n  default:   {tuning_scores(bench, ours)}\n  skip-gram: {tuning_scores(bench, theirs)}",
            flush=True,
        )
