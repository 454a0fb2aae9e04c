"""Training, the blend, `fit`, saved files and their commands, on inputs of three sizes."""

import os
import pickle
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import alphaembed as ae
from alphaembed import _core
from alphaembed._running import Run
from alphaembed.training.parameters import Parameters

from ._bench import Bench, audit, best_of, command, report, run_program
from ._quality import posts, tokens
from .training import write_stanford_input


def run(bench: Bench) -> None:
    lines = tokens(bench, "news", posts(bench)).read_text().splitlines(keepends=True)
    texts = {count: bench.scratch / f"{count}.txt" for count in (30, 1000, len(lines))}
    for count, path in texts.items():
        path.write_text("".join(lines[:count]))
    items = (200_000 ** np.random.default_rng(0).random((100_000, 20))).astype(int).tolist()
    tiny, small, news, zipf, wiki = (
        ae.count_cooccurrences(corpus, threads=bench.threads)
        for corpus in (*texts.values(), items, bench.text(4))
    )
    beside_stanford(bench, [(tiny, 100, 25), (small, 25, 2), (small, 50, 2), (small, 768, 1)])
    beside_the_kernel(bench, [("news", news, 25, 4), ("items", zipf, 50, 4), ("items", zipf, 768, 1)])
    beside_the_kernel(bench, [("Wikipedia", wiki, 100, 2)])
    with mock.patch.dict(os.environ, ALPHAEMBED_SIMD="avx2" if "avx2" in _core.simd_levels() else ""):
        beside_the_kernel(bench, [("news, AVX2", news, 100, 2)])
    for name, counts, dim in (("news", tiny, 100), ("news", news, 300), ("Wikipedia", wiki, 50)):
        blend(bench, name, counts, dim)
    for path, skip_gram in zip(texts.values(), (True, True, False), strict=True):
        fit(bench, path, skip_gram)
    estimator(bench, lines[:1000], lines)
    files(bench, "counts", wiki)
    files(bench, "a model", ae.train_glove(news, dim=300, epochs=1, threads=bench.threads))
    commands(bench, texts[30], news)


def beside_stanford(bench: Bench, cases: list[tuple[ae.Cooccurrences, int, int]]) -> None:
    for counts, dim, epochs in cases:
        write_stanford_input(bench, counts)
        options = (
            "-input-file shuffled.bin -vocab-file vocab.txt -save-file vectors -binary 1 "
            f"-vector-size {dim} -iter {epochs} -threads {bench.threads}"
        )
        theirs = partial(run_program, [bench.stanford("glove"), *options.split()], bench.scratch)
        audit(bench, *training("news", counts, dim, epochs), "Stanford", theirs, repeats=1 + (dim < 768))


def beside_the_kernel(bench: Bench, cases: list[tuple[str, ae.Cooccurrences, int, int]]) -> None:
    """The limit is as many updates of a few rows that stay in cache, with no cells to arrange."""
    tile, run = np.empty(1 << 14, "u2,u2,f4"), Run(bench.threads, progress=False)
    tile["f0"], tile["f1"] = np.arange(len(tile)) % 4, np.arange(len(tile)) % 7
    tile["f2"] = np.random.default_rng(0).uniform(0.1, 10, len(tile))
    for name, counts, dim, epochs in cases:
        values = Parameters(64 * bench.threads, dim, bench.threads, 0, run).values
        blocks = np.arange(epochs * counts.nnz // len(tile)) % bench.threads
        plan = np.column_stack([blocks, blocks, 0 * blocks, 0 * blocks + len(tile)])
        arguments = run.runner, (dim, 100, 0.75, 0.05), tile.view(np.uint64), plan, values, bench.threads
        limit = partial(_core.glove.train_tiles, *arguments)
        audit(
            bench, *training(name, counts, dim, epochs), "the kernel in cache", limit, repeats=1 + (dim < 768)
        )


def training(name: str, counts: ae.Cooccurrences, dim: int, epochs: int):
    task = f"train_glove, {name}, {epochs} × {counts.nnz / 1e6:.2g}M cells, d = {dim}"
    return task, lambda threads: ae.train_glove(counts, dim=dim, epochs=epochs, threads=threads)


def blend(bench: Bench, name: str, counts: ae.Cooccurrences, dim: int) -> None:
    model, x = ae.train_glove(counts, dim=dim, epochs=1, threads=bench.threads), counts.to_scipy()
    task = f"blend, {name}, {counts.nnz / 1e6:.2g}M cells, d = {dim}"
    product = partial(x.dot, model.context_vectors)
    audit(bench, task, lambda threads: model.blend(counts, threads=threads), "SciPy's X·V alone", product)


def fit(bench: Bench, path: Path, skip_gram: bool) -> None:
    """Both with their defaults. Skip-gram would take half a minute on the largest text."""
    from gensim.models import Word2Vec

    task = f"fit, news, {len(path.read_text().split()):,} tokens"
    theirs = partial(Word2Vec, corpus_file=str(path), sg=skip_gram, workers=bench.threads)
    peer = f"gensim's {'skip-gram' if skip_gram else 'CBOW'}"
    audit(bench, task, lambda threads: ae.fit(path, threads=threads), peer, theirs, repeats=1 + skip_gram)


def estimator(bench: Bench, few: list[str], many: list[str]) -> None:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    from alphaembed.sklearn import DocumentEmbedder

    ours, lsa = DocumentEmbedder(), make_pipeline(TfidfVectorizer(min_df=5), TruncatedSVD(100))
    for method, documents in (("fit_transform", few), ("transform", many)):
        audit(
            bench,
            f"DocumentEmbedder.{method}, {len(documents):,} posts",
            lambda threads, m=method, x=documents: getattr(ours.set_params(threads=threads), m)(x),
            "TF-IDF and SVD",
            partial(getattr(lsa, method), documents),
            repeats=1 + (documents is many),
        )


def files(bench: Bench, name: str, saved: ae.Cooccurrences | ae.GloveModel) -> None:
    saved.save(path := bench.scratch / "saved")
    data = np.fromfile(path, np.uint8)

    def write() -> None:
        with (bench.scratch / "copy").open("wb", buffering=0) as file:
            file.write(data)
            os.fsync(file.fileno())

    def pickled(value: object) -> object:
        return pickle.loads(pickle.dumps(value, 5))

    read = partial(np.fromfile, path, np.uint8)
    for task, ours, peer, theirs in (
        ("save", partial(saved.save, path), "write and fsync", write),
        ("load", partial(ae.load, path), "read", read),
        ("load with mmap", partial(ae.load, path, mmap=True), "read", read),
        ("pickle and unpickle", partial(pickled, saved), "one array", partial(pickled, data)),
    ):
        mine, other = best_of(3, ours, theirs)
        report(f"{task}, {name}, {len(data) / 1e6:.0f} MB", mine, peer, other)


def commands(bench: Bench, text: Path, counts: ae.Cooccurrences) -> None:
    counts.save(bench.scratch / "news")
    start = partial(run_program, [sys.executable, "-c", "import numpy"], bench.scratch)
    call = partial(ae.train_glove, counts, epochs=4, threads=bench.threads)
    for line in (
        "--version",
        "--help",
        f"fit {text.name} -o v --save-counts c",
        "train c -o m",
        "embed m --counts c -o v",
        "info v",
        "demo",
        f"train news -o m --epochs 4 --threads {bench.threads}",
    ):
        peer, theirs = ("train_glove", call) if "news" in line else ("import numpy", start)
        mine, other = best_of(3, partial(command, bench, *line.split()), theirs)
        report(f"alphaembed {line}", mine, peer, other)
