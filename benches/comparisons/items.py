"""Recall@10 on MovieLens and groceries, beside gensim's item2vec, implicit's ALS and popularity.

One item of each basket is held out for the test, and one more to choose settings. Each method gets four
training settings, and ours and item2vec the same five weights of popularity. The chosen settings are then
scored on three splits. item2vec is scored as gensim ranks, by the cosine with the basket's mean unit vector,
and also through our `recommend`.
"""

import csv
import itertools
import random
from collections import defaultdict
from functools import cache, partial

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
TESTS, VALIDATION = (0, 2, 3), 1


def run(bench: Bench) -> None:
    users = defaultdict(list)
    with (bench.data / "items/ml-latest-small/ratings.csv").open() as file:
        for row in csv.DictReader(file):
            users[row["userId"]].append(int(row["movieId"]))
    with (bench.data / "items/groceries.csv").open() as file:
        groceries = [[item.strip() for item in row] for row in csv.reader(file)]

    for name, baskets in (("MovieLens", list(users.values())), ("groceries", groceries)):
        default = [ae.evaluate_items(partial(ours, bench=bench), baskets, seed=seed) for seed in TESTS]
        show(f"{name}, popularity", [recall.popularity for recall in default])
        show(f"{name}, alphaembed untuned", [recall.score for recall in default])
        grid = [{"dim": dim, "x_max": x_max} for dim in DIMS for x_max in (1, 10)]
        tuned(f"{name}, alphaembed", partial(ours, bench=bench), grid, baskets, [recommend])
        grid = [{"dim": dim, "epochs": epochs} for dim in DIMS for epochs in (10, 40)]
        tuned(f"{name}, item2vec", partial(item2vec, bench=bench), grid, baskets, [by_mean, recommend])
        training = hold_out(baskets, TESTS[0])[0]
        best = max(
            itertools.product(DIMS, (0.1, 30)), key=lambda each: als(bench, training, VALIDATION, *each)
        )
        show(f"{name}, ALS {best}", [als(bench, baskets, seed, *best) for seed in TESTS])


def show(name, recalls) -> None:
    print(
        f"{name}: {100 * np.mean(recalls):.1f} ({', '.join(f'{100 * each:.1f}' for each in recalls)})",
        flush=True,
    )


def tuned(name, train, grid, baskets, scorers) -> None:
    @cache
    def trained(index, *seeds):
        rest = baskets
        for seed in seeds:
            rest = hold_out(rest, seed)[0]
        return train(rest, **grid[index])

    training = hold_out(baskets, TESTS[0])[0]
    for score in scorers:
        _, index, weight = max(
            (score(trained(index, TESTS[0], VALIDATION), training, VALIDATION, weight), index, weight)
            for index in range(len(grid))
            for weight in POPULARITIES
        )
        recalls = [score(trained(index, seed), baskets, seed, weight) for seed in TESTS]
        show(f"{name}, {score.__name__} {grid[index]}, popularity={weight}", recalls)


def recommend(vectors: ae.Embeddings, baskets, seed: int, popularity: float) -> float:
    return ae.evaluate_items(vectors, baskets, seed=seed, popularity=popularity).score


def by_mean(vectors: ae.Embeddings, baskets, seed: int, popularity: float) -> float:
    rest, held = hold_out(baskets, seed)
    rows = vectors.vocabulary.rows
    means = ae.Embeddings(vectors.words, vectors.vectors).embed_documents(rest)  # without counts, unweighted
    own = [[rows[item] for item in basket if item in rows] for basket in rest]
    return recall_of(vectors.nearest(means, 10, own, popularity=popularity)[0], held, rows)


def recall_of(found, held, rows) -> float:
    return float(
        np.mean(
            [rows.get(item, -2) in top for item, top in zip(held, found, strict=True) if item is not None]
        )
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
    return recall_of(found, held, columns)
