"""Recall@k: hold one item of each basket out, and see whether the rest of the basket finds it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from .._running import Run
from .._settings import integer
from ..blend.contexts import embed_baskets
from ..embeddings import Embeddings
from ..search import POPULARITY
from ..vocabulary import Word, plain_words
from .scoring import embeddings

Baskets = list[list[Word]]


@dataclass(frozen=True)
class Recall:
    """`score` is the share of `total` baskets whose held-out item was among the first `k` suggested.

    `popularity` is the same for suggesting the commonest items. Only the `covered` baskets, whose held-out
    item and at least one other have vectors, can count as found, for either.
    """

    score: float
    popularity: float
    k: int
    covered: int
    total: int

    def __float__(self) -> float:
        return self.score

    def __str__(self) -> str:
        coverage = f"covering {self.covered:,} of {self.total:,} baskets"
        return f"recall@{self.k} {self.score:.3f} (popularity {self.popularity:.3f}), {coverage}"


def hold_out(baskets: Iterable[Iterable[Word]], seed: int = 0) -> tuple[Baskets, list[Word | None]]:
    """Each basket without one of its distinct items, and those items. A basket of one item stays whole."""
    rng = np.random.default_rng(integer(0)("seed", seed))
    if isinstance(baskets, str) or not isinstance(baskets, Iterable):
        raise ValueError(f"baskets must be lists of items, such as those of events, not {baskets!r:.60}")
    rest: Baskets = []
    held: list[Word | None] = []
    for basket in map(plain_words, baskets):
        distinct = list(dict.fromkeys(basket))
        held.append(distinct[rng.integers(len(distinct))] if len(distinct) > 1 else None)
        rest.append([item for item in basket if item != held[-1]])
    return rest, held


def evaluate_items(
    vectors: Embeddings | Callable[[Baskets], Embeddings],
    baskets: Iterable[Iterable[Word]],
    *,
    k: int = 10,
    seed: int = 0,
    popularity: float = POPULARITY,
    threads: int | None = None,
    progress: bool | None = None,
) -> Recall:
    """The recall of `Embeddings.recommend`, beside that of popularity. A basket's own items are excluded.

    `vectors` is either trained on other baskets, or a function that trains on what is left of these, such as
    `lambda rest: ae.fit(rest, window=None)`. Vectors trained on these baskets whole have seen the answers.
    """
    k, run = integer(1)("k", k), Run(threads, progress)
    rest, held = hold_out(baskets, seed)
    vectors = embeddings(vectors(rest) if callable(vectors) else vectors)
    find = vectors.vocabulary.find
    known = [[row for item in basket if (row := find(item)) is not None] for basket in rest]
    answers = [None if item is None else find(item) for item in held]
    cases = [
        (rows, answer) for rows, answer in zip(known, answers, strict=True) if rows and answer is not None
    ]
    total = len(held) - held.count(None)
    if not cases:
        raise ValueError(f"the vocabulary covers none of the {total:,} baskets that have two or more items")

    given, wanted = [rows for rows, _ in cases], np.array([answer for _, answer in cases])
    queries = embed_baskets(vectors, given, run)
    counts = vectors.counts
    if counts is None:
        counts, popularity = np.bincount([row for rows in known for row in rows], minlength=len(vectors)), 0
    found, _ = vectors.nearest(
        queries, k, given, popularity=popularity, threads=run.threads, progress=run.progress
    )

    ranks = np.argsort(np.argsort(-counts, kind="stable")).tolist()
    ahead = [ranks[answer] - sum(ranks[row] < ranks[answer] for row in set(rows)) for rows, answer in cases]
    hits = int((found == wanted[:, None]).sum()), int(np.less(ahead, k).sum())
    return Recall(hits[0] / total, hits[1] / total, k, len(cases), total)
