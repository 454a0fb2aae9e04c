"""The three steps on a local Dask cluster of one-thread workers, against the threads of one process."""

import time
from typing import Any

import numpy as np

import alphaembed as ae

from ._bench import Bench


def run(bench: Bench) -> None:
    from distributed import Client, LocalCluster

    alone = steps(bench, "one process", threads=bench.threads)
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=bench.threads, **local) as cluster, Client(cluster) as client:
        spread = steps(bench, f"{bench.threads} workers", client=client, scratch=bench.scratch)
    if not all(map(np.array_equal, alone, spread)):
        raise SystemExit("the cluster's bits are not one process's")
    print("the same counts, model and vectors")


def steps(bench: Bench, label: str, **where: Any) -> list[Any]:
    files, times = [bench.text(part) for part in (1, 2, 3, 4)], [time.perf_counter()]
    counts = ae.count_cooccurrences(files, **bench.standard_settings(), **where)
    times.append(time.perf_counter())
    model = ae.train_glove(counts, dim=100, epochs=2, **where)
    times.append(time.perf_counter())
    vectors = model.embed(-np.inf, **where).vectors
    counting, training, embedding = np.diff([*times, time.perf_counter()])
    print(f"{label}: counting {counting:.1f} s, 2 epochs {training:.1f} s, limit embedding {embedding:.1f} s")
    return [counts.indptr, counts.indices, counts.data, model.word_vectors, model.context_vectors, vectors]
