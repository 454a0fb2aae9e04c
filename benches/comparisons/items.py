"""Recall@10 on MovieLens and groceries, beside gensim's item2vec, implicit's ALS and popularity.

One item of each basket is held out for the test, and one more to choose settings. Each method gets four
training settings, and ours and item2vec the same five weights of popularity.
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
from alphaembed.evaluation.items import hold_out

from ._bench import Bench

DIMS = (32, 100)
POPULARITIES = (0, 0.05, 0.1, 0.2, 0.4)
MIN_COUNT = 5
TEST, VALIDATION = 0, 1


def run(bench: Bench) -> None:
    users = defaultdict(list)
    with (bench.data / "items/ml-latest-small/ratings.csv").open() as file:
        for row in csv.DictReader(file):
            users[row["userId"]].append(int(row["movieId"]))
    with (bench.data / "items/groceries.csv").open() as file:
        groceries = [[item.strip() for item in row] for row in csv.reader(file)]

    for name, baskets in (("MovieLens", list(users.values())), ("groceries", groceries)):
        default = ae.evaluate_items(partial(ours, bench=bench), baskets, seed=TEST)
        print(f"{name}, alphaembed untuned: {default}")
        for method, train, grid in (
            ("alphaembed", ours, [{"dim": dim, "x_max": x_max} for dim in DIMS for x_max in (1, 10)]),
            ("item2vec", item2vec, [{"dim": dim, "epochs": epochs} for dim in DIMS for epochs in (10, 40)]),
        ):
            tuned(f"{name}, {method}", partial(train, bench=bench), grid, baskets)
        grid = list(itertools.product(DIMS, (0.1, 30)))
        best = max(grid, key=lambda settings: als(bench, hold_out(baskets, TEST)[0], VALIDATION, *settings))
        print(f"{name}, ALS {best}: recall@10 {als(bench, baskets, TEST, *best):.3f}", flush=True)


def tuned(name, train, grid, baskets) -> None:
    training, scores = hold_out(baskets, TEST)[0], {}
    for index, settings in enumerate(grid):
        vectors = train(hold_out(training, VALIDATION)[0], **settings)
        for weight in POPULARITIES:
            scores[index, weight] = ae.evaluate_items(
                vectors, training, seed=VALIDATION, popularity=weight
            ).score
    index, weight = max(scores, key=scores.get)
    vectors = train(training, **grid[index])
    recall, plain = (ae.evaluate_items(vectors, baskets, seed=TEST, popularity=each) for each in (weight, 0))
    print(
        f"{name} {grid[index]}, popularity={weight}: {recall}; by cosine alone {plain.score:.3f}", flush=True
    )


def ours(baskets, bench: Bench, **settings) -> ae.Embeddings:
    return ae.fit(baskets, window=None, min_count=MIN_COUNT, threads=bench.threads, **settings)


def item2vec(baskets, bench: Bench, dim: int, epochs: int) -> ae.Embeddings:
    """Skip-gram on baskets that are shuffled anew for each epoch, centred."""
    rng = random.Random(0)
    model = Word2Vec(sg=1, vector_size=dim, window=20, min_count=MIN_COUNT, workers=bench.threads)
    model.build_vocab(baskets)
    shuffled = [rng.sample(basket, len(basket)) for _ in range(epochs) for basket in baskets]
    model.train(shuffled, total_examples=len(shuffled), epochs=1)
    vocabulary = ae.Vocabulary(model.wv.index_to_key, model.wv.expandos["count"])
    return ae.Embeddings(vocabulary, model.wv.vectors - model.wv.vectors.mean(axis=0))


def als(bench: Bench, baskets, seed: int, dim: int, regularization: float) -> float:
    rest, held = hold_out(baskets, seed)
    columns = ae.count_cooccurrences(rest, window=None, min_count=MIN_COUNT).vocabulary.rows
    cells = [(user, columns[item]) for user, basket in enumerate(rest) for item in basket if item in columns]
    matrix = csr_matrix((np.ones(len(cells), np.float32), np.transpose(cells)), (len(rest), len(columns)))
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(dim, regularization, random_state=0, num_threads=bench.threads)
        model.fit(matrix, show_progress=False)
        found, _ = model.recommend(np.arange(len(rest)), matrix, N=10)
    return float(
        np.mean(
            [columns.get(item, -2) in row for item, row in zip(held, found, strict=True) if item is not None]
        )
    )
