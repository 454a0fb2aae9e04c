"""Recall@10 on MovieLens and groceries, beside gensim's item2vec, implicit's ALS and popularity.

One item of each basket is held out, in three splits. Settings are chosen on further items, held out of the
first split's rest. Each method gets four training settings, and ours and item2vec the same five weights of
popularity. item2vec ranks as gensim does, by the cosine with the basket's mean unit vector.
"""

import csv
import itertools
import random
from collections import defaultdict
from functools import partial

import numpy as np
from gensim.models import Word2Vec
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import alphaembed as ae
from alphaembed._running import Run
from alphaembed.blend.contexts import embed_baskets
from alphaembed.evaluation.items import hold_out

from ._bench import Bench

DIMS = (32, 100)
POPULARITIES = (0, 0.05, 0.1, 0.2, 0.4)
MIN_COUNT = 5
SPLITS = (0, 2, 3)


def run(bench: Bench) -> None:
    users = defaultdict(list)
    with (bench.data / "items/ml-latest-small/ratings.csv").open() as file:
        for row in csv.DictReader(file):
            users[row["userId"]].append(int(row["movieId"]))
    with (bench.data / "items/groceries.csv").open() as file:
        groceries = [[item.strip() for item in row] for row in csv.reader(file)]

    # With one item from each of MovieLens's 610 baskets, the choice of settings would be mostly chance.
    for name, baskets, tuning_items in (("MovieLens", list(users.values()), 6), ("groceries", groceries, 1)):
        untuned = partial(ae.fit, window=None, threads=bench.threads)
        default = [ae.evaluate_items(untuned, baskets, seed=seed) for seed in SPLITS]
        show(f"{name}, popularity", [recall.popularity for recall in default])
        show(f"{name}, alphaembed untuned", [recall.score for recall in default])
        for method, values in ((alphaembed, (1, 10)), (item2vec, (10, 40)), (als, (0.1, 30))):
            tuned(f"{name}, {method.__name__}", partial(method, bench), values, baskets, tuning_items)


def tuned(name, train, values, baskets, tuning_items) -> None:
    """`train` returns a function from a weight of popularity to each basket's ten suggestions."""
    rest, answers = hold_out(baskets, SPLITS[0])[0], []
    for seed in range(11, 11 + tuning_items):
        rest, held = hold_out(rest, seed)
        answers.append(held)
    scores = {}
    for settings in itertools.product(DIMS, values):
        suggest = train(rest, *settings)
        for weight in POPULARITIES:
            found = suggest(weight)
            scores[settings, weight] = np.mean([recall(found, held) for held in answers])
    settings, weight = max(scores, key=scores.get)
    tests = [(train(rest, *settings), held) for rest, held in (hold_out(baskets, seed) for seed in SPLITS)]
    for each in dict.fromkeys((weight, 0)):
        show(
            f"{name} {settings}, popularity={each}", [recall(suggest(each), held) for suggest, held in tests]
        )


def alphaembed(bench: Bench, baskets, dim: int, x_max: float):
    vectors = ae.fit(baskets, window=None, min_count=MIN_COUNT, dim=dim, x_max=x_max, threads=bench.threads)
    own = rows_of(vectors.vocabulary, baskets)
    return partial(suggestions, vectors, embed_baskets(vectors, [rows or [0] for rows in own], Run()), own)


def item2vec(bench: Bench, baskets, dim: int, epochs: int):
    """Skip-gram on baskets that are shuffled anew for each epoch, centred."""
    rng = random.Random(0)
    model = Word2Vec(sg=1, vector_size=dim, window=20, min_count=MIN_COUNT, workers=bench.threads)
    model.build_vocab(baskets)
    shuffled = [rng.sample(basket, len(basket)) for _ in range(epochs) for basket in baskets]
    model.train(shuffled, total_examples=len(shuffled), epochs=1)
    vocabulary = ae.Vocabulary(model.wv.index_to_key, model.wv.expandos["count"])
    vectors = ae.Embeddings(vocabulary, model.wv.vectors - model.wv.vectors.mean(axis=0))
    means = ae.Embeddings(vectors.words, vectors.vectors).embed_documents(baskets)  # no counts, so unweighted
    return partial(suggestions, vectors, means, rows_of(vocabulary, baskets))


def als(bench: Bench, baskets, dim: int, regularization: float):
    """It learns popularity by itself, so the weight is ignored."""
    vocabulary = ae.count_cooccurrences(baskets, window=None, min_count=MIN_COUNT).vocabulary
    cells = [(user, row) for user, rows in enumerate(rows_of(vocabulary, baskets)) for row in rows]
    matrix = csr_matrix(
        (np.ones(len(cells), np.float32), np.transpose(cells)), (len(baskets), len(vocabulary))
    )
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(dim, regularization, random_state=0, num_threads=bench.threads)
        model.fit(matrix, show_progress=False)
        found, _ = model.recommend(np.arange(len(baskets)), matrix, N=10)
    return lambda _: np.array(vocabulary.words)[found].tolist()


def rows_of(vocabulary: ae.Vocabulary, baskets):
    return [[vocabulary.rows[item] for item in basket if item in vocabulary.rows] for basket in baskets]


def suggestions(vectors: ae.Embeddings, queries, own, popularity: float):
    found = np.array(vectors.words)[vectors.nearest(queries, 10, own, popularity=popularity)[0]].tolist()
    return [top if rows else [] for top, rows in zip(found, own, strict=True)]


def recall(found, held) -> float:
    return float(np.mean([item in top for item, top in zip(held, found, strict=True) if item is not None]))


def show(name: str, recalls) -> None:
    each = ", ".join(f"{100 * recall:.1f}" for recall in recalls)
    print(f"{name}: {100 * np.mean(recalls):.1f} ({each})", flush=True)
