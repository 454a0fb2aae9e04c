"""Using vectors: queries, other tools' files, evaluation and their commands, on inputs of three sizes."""

import shutil
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from gensim.models import KeyedVectors

import alphaembed as ae
from alphaembed.counting.files import read_bytes

from ._bench import Bench, audit, best_of, command, report, run_program
from ._quality import similarity_set

Call = Callable[[], object]
SLICE = 20
"""A slow peer gets one part in so many of a large input, and its time is scaled."""


def run(bench: Bench) -> None:
    model, large = bench.standard_model(100), random_vectors(400_000, 100)
    trained = ae.baseline(bench.standard_model(300))
    queries(bench, trained, large)
    methods(bench, trained)
    files(bench, large)
    stanford(bench, model)
    evaluation(bench, trained, model)
    commands(bench, large)


def random_vectors(rows: int, dim: int) -> ae.Embeddings:
    values = 0.4 * np.random.default_rng(0).standard_normal((rows, dim), np.float32)
    return ae.Embeddings([f"word{row}" for row in range(rows)], values)


def beside(task: str, ours: Call, peer: str, theirs: Call, scale: int = 1, repeats: int = 2) -> None:
    """For a call that takes no threads, or a peer that does one part in `scale`."""
    seconds, other = best_of(repeats, ours, theirs)
    report(task, seconds, peer, other * scale, f"scaled from 1/{scale}" * (scale > 1))


def each(function: Callable[..., object], items: list, *more: object, **options: object) -> Call:
    return lambda: [function(item, *more, **options) for item in items]


def queries(bench: Bench, trained: ae.Embeddings, large: ae.Embeddings) -> None:
    import faiss

    small, thin, wide = (random_vectors(*shape) for shape in ((1000, 50), (200_000, 25), (20_000, 768)))
    for vectors, k in ((small, 10), (thin, 10), (wide, 100), (trained, 10), (large, 1000)):
        words = vectors.words[:: len(vectors) // 100][:100]
        theirs = each(vectors.to_gensim().most_similar, words, topn=k)
        task = f"100 most_similar, {len(vectors):,} × {vectors.dim}, k = {k:,}"
        beside(task, each(vectors.most_similar, words, k), "gensim", theirs)
    for vectors, k in ((thin, 10), (wide, 10), (trained, 100)):
        unit, flat = vectors.vectors.copy(), faiss.IndexFlatIP(vectors.dim)
        faiss.normalize_L2(unit)
        flat.add(unit)
        task = f"2,000 nearest, {len(vectors):,} × {vectors.dim}, k = {k}"
        ours, theirs = partial(vectors.nearest, unit[:2000], k), partial(flat.search, unit[:2000], k)
        audit(bench, task, lambda threads, ours=ours: ours(threads=threads), "faiss, flat", theirs)


def methods(bench: Bench, vectors: ae.Embeddings) -> None:
    from scipy.linalg import orthogonal_procrustes
    from sklearn.decomposition import PCA

    keyed, words, rows = vectors.to_gensim(), vectors.words[::3][:20_000], vectors.vectors
    other = ae.Embeddings(vectors.words, rows[:, ::-1])
    with bench.text().open(encoding="utf-8") as file:
        lines = file.readlines(10_000_000)

    def misses(lookup: Callable[[str], object]) -> None:
        for word in words:
            try:  # noqa: SIM105
                lookup(word + "?")
            except KeyError:
                pass

    def without_the_top() -> np.ndarray:
        pca = PCA(3).fit(rows)
        return rows - pca.inverse_transform(pca.transform(rows))

    def mean_vectors() -> list:
        return [keyed.get_mean_vector(line.lower().split() or ["the"]) for line in lines[::SLICE]]

    for task, ours, theirs in (
        ("20,000 lookups", each(vectors.__getitem__, words), each(keyed.__getitem__, words)),
        ("20,000 unknown words", lambda: misses(vectors.__getitem__), lambda: misses(keyed.__getitem__)),
        (
            "20,000 similarity",
            each(vectors.similarity, words, "river"),
            each(keyed.similarity, words, "river"),
        ),
        ("subset of 20,000", lambda: vectors.subset(words), lambda: keyed.vectors_for_all(words)),
    ):
        beside(task, ours, "gensim", theirs)
    beside("embed_documents, 10 MB", lambda: vectors.embed_documents(lines), "gensim", mean_vectors, SLICE)
    size = f"{len(vectors):,} × {vectors.dim}"
    beside(
        f"align, {size}",
        lambda: vectors.align(other),
        "SciPy, rows matched",
        lambda: rows @ orthogonal_procrustes(rows, other.vectors)[0],
    )
    audit(
        bench,
        f"all_but_the_top, {size}",
        lambda threads: ae.all_but_the_top(vectors, threads=threads),
        "scikit-learn",
        without_the_top,
    )


def files(bench: Bench, vectors: ae.Embeddings) -> None:
    """Only our times include a flush to the disk."""
    part = vectors.subset(vectors.words[::SLICE])
    keyed, size = part.to_gensim(), f"{len(vectors):,} × {vectors.dim}"
    for kind, name in (("text", "vectors.txt"), ("binary", "vectors.bin")):
        ours, theirs, binary = bench.scratch / name, str(bench.scratch / f"part-{name}"), kind == "binary"
        write, read = keyed.save_word2vec_format, KeyedVectors.load_word2vec_format
        beside(
            f"write {size}, {kind}",
            partial(vectors.export, ours, threads=bench.threads),
            "gensim",
            partial(write, theirs, binary=binary),
            SLICE,
        )
        beside(
            f"read {size}, {kind}",
            partial(ae.read_vectors, ours, threads=bench.threads),
            "gensim",
            partial(read, theirs, binary=binary),
            SLICE,
        )
        if not np.array_equal(ae.read_vectors(theirs).vectors, part.vectors):
            raise RuntimeError(f"{theirs} was misread")
        ours.unlink()
    for packing in ("gz", "zst", "xz", "bz2"):
        part.export(path := bench.scratch / f"vectors.txt.{packing}")
        audit(
            bench,
            f"read {len(part):,} × {part.dim}, .{packing}",
            lambda threads, path=path: ae.read_vectors(path, threads=threads),
            "unpacking alone, 1 thread",
            lambda path=path: sum(map(len, read_bytes(path, 1 << 21, None))),
        )


def stanford(bench: Bench, model: ae.GloveModel) -> None:
    from scipy.sparse import coo_array

    with bench.text().open(encoding="utf-8") as file:
        counts = ae.count_cooccurrences(file.readlines(15_000_000), threads=bench.threads)
    path, vocab, record = bench.scratch / "stanford.bin", bench.scratch / "vocab.txt", "<i4,<i4,<f8"

    def with_scipy() -> object:
        cells = np.fromfile(path, record)
        return coo_array((cells["f2"], (cells["f0"], cells["f1"]))).tocsr()

    copy = partial(shutil.copyfile, path, bench.scratch / "copy")
    beside(
        f"export_glove, {counts.nnz:,} cells",
        partial(ae.export_glove, counts, path, vocab),
        "copying the file",
        copy,
    )
    np.fromfile(path, "V16")[np.random.default_rng(0).permutation(counts.nnz)].tofile(path)
    audit(
        bench,
        "read_glove_counts, the same shuffled",
        lambda threads: ae.read_glove_counts(path, vocab, threads=threads),
        "SciPy",
        with_scipy,
    )
    ae.export_glove(model, path, vocab)
    beside(
        f"read_glove_model, {len(model.vocabulary):,} × {model.dim}",
        partial(ae.read_glove_model, path, vocab),
        "NumPy, without words",
        lambda: np.fromfile(path).astype(np.float32),
    )


def evaluation(bench: Bench, vectors: ae.Embeddings, model: ae.GloveModel) -> None:
    from sklearn.cluster import KMeans

    keyed, men = vectors.to_gensim(), similarity_set(bench, "MEN-TR-3k")
    beside(
        "evaluate_similarity, MEN, no interval",
        lambda: ae.evaluate_similarity(vectors, men, resamples=0),
        "gensim",
        lambda: keyed.evaluate_word_pairs(men, delimiter=None),
    )
    google = ae.read_evaluation_set(bench.data / "analogy/questions-words.txt")
    asked = [(a, b, c) for a, b, c, (d,), _ in google.questions if all(w in vectors for w in (a, b, c, d))]

    def cosmul(question: tuple[str, ...]) -> object:
        a, b, c = map(str.lower, question)
        return keyed.most_similar_cosmul([b, c], [a], topn=1)

    beside(
        f"{len(asked):,} analogies by 3CosMul",
        lambda: ae.evaluate_analogies(vectors, google, method="3cosmul"),
        "gensim",
        each(cosmul, asked[::200]),
        200,
    )

    battig = ae.read_evaluation_set(bench.data / "categories/battig.csv")
    points = np.array([keyed.get_vector(word, norm=True) for word, _ in battig.members if word in keyed])
    means = KMeans(len({name for _, name in battig.members}), n_init=10, random_state=0)
    audit(
        bench,
        f"evaluate_categories, {len(points):,} words",
        lambda threads: ae.evaluate_categories(vectors, battig, threads=threads),
        "scikit-learn",
        lambda: means.fit(points),
    )

    pairs, alphas = ae.read_evaluation_set(men), np.linspace(-30, 10, 181)
    words = {word for pair in pairs.pairs for word in pair[:2] if word in vectors}
    audit(
        bench,
        "select_alpha, MEN, 181 α",
        lambda threads: ae.select_alpha(model, pairs, alphas, threads=threads),
        "embedding alone",
        lambda: sum(1 for _ in model.embed_each(alphas, words=words)),
        repeats=1,
    )


def commands(bench: Bench, large: ae.Embeddings) -> None:
    small, pairs = random_vectors(1000, 50), "".join(f"word{n}\tword{n + 1}\t{n % 7}\n" for n in range(300))
    (bench.scratch / "pairs.txt").write_text(pairs)
    for name, vectors in (("small", small), ("large", large)):
        vectors.save(bench.scratch / f"{name}.ae")
        vectors.to_gensim().save(str(bench.scratch / f"{name}.kv"))
    ae.GloveModel(small.words, small.vectors, small.vectors[::-1]).save(bench.scratch / "model.ae")
    load = "from gensim.models import KeyedVectors; KeyedVectors.load"
    for arguments, peer, program in (
        ("similar small.ae word7", "import numpy", "import numpy"),
        ("sweep model.ae pairs.txt --reference uniform", "import numpy", "import numpy"),
        ("similar large.ae word7", "gensim", f"{load}('large.kv', mmap='r').most_similar('word7')"),
        ("evaluate small.ae pairs.txt", "gensim", f"{load}('small.kv').evaluate_word_pairs('pairs.txt')"),
        (
            "convert large.ae -o out.bin",
            "gensim",
            f"{load}('large.kv').save_word2vec_format('out.bin', binary=True)",
        ),
        (
            "plot small.ae -o out.png",
            "an empty plot",
            "import matplotlib.figure as m; f = m.Figure(); f.subplots(); f.savefig('out.png')",
        ),
    ):
        theirs = partial(run_program, [sys.executable, "-c", program], bench.scratch)
        beside(f"alphaembed {arguments}", partial(command, bench, *arguments.split()), peer, theirs)

    documents = np.random.default_rng(0).choice(small.words, (2000, 100))
    (bench.scratch / "corpus.txt").write_text("\n".join(map(" ".join, documents)))
    experiment = partial(command, bench, *"experiment corpus.txt -o out --set pairs.txt --epochs 5".split())  # noqa: SIM905
    fit = partial(command, bench, "fit", "corpus.txt", "-o", "out.ae", "--epochs", 5)
    beside("alphaembed experiment, 200,000 tokens", experiment, "alphaembed fit", fit, repeats=1)
