"""A local Dask cluster of separate processes gives one machine's bits, also when a worker is killed."""

import codecs
import gc
import gzip
import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import alphaembed as ae
from alphaembed.cluster import splitting
from alphaembed.cluster import training as cluster_training
from alphaembed.counting.id_corpus import IdCorpus
from alphaembed.counting.settings import CountSettings
from training_inputs import bits, zipf_counts

pytestmark = pytest.mark.filterwarnings("ignore:.*prose wrapped")


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    serving = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, scheduler_kwargs=serving, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def shared(client, tmp_path):
    """The keywords of a call on the cluster. No file may be left in its folder."""
    (scratch := tmp_path / "scratch").mkdir()
    yield {"client": client, "scratch": scratch}
    gc.collect()
    assert not list(scratch.iterdir())


@pytest.fixture(scope="module")
def lines(prose):
    return [" ".join(paragraph.split()) for paragraph in prose[:1500]]


@pytest.fixture
def corpus(lines, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def cells(counts):
    arrays = (counts.vocabulary.counts, counts.indptr, counts.indices, counts.data)
    return counts.vocabulary.words, counts.settings, [array.tobytes() for array in arrays]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"window": None, "min_count": 10},
        {"rare": "unk", "max_vocab": 200, "symmetric": False, "stop_words": "english", "memory": "1MB"},
        {"vocabulary": ["File", "the", "of", "never-seen"]},
    ],
)
def test_counts_are_one_machine_s(shared, corpus, settings):
    counts = ae.count_cooccurrences(corpus, **settings, **shared)
    assert counts.on_disk
    assert cells(counts) == cells(ae.count_cooccurrences(corpus, **settings))


@pytest.mark.parametrize("documents", ["line", "paragraph", "file"])
def test_files_of_every_kind_are_split_between_documents(shared, lines, tmp_path, documents):
    text = "".join(f"\ufeff{line}\n" + "\n" * (row % 3 == 0) for row, line in enumerate(lines[:400]))
    kinds = {
        "plain": text.encode(),
        "windows": codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        "mac": text.replace("\n", "\r").encode(),
        "wide": text.encode("utf-16"),
        "packed": gzip.compress(text.encode()),
        "unbroken": text.replace("\n", " ").encode(),
    }
    (folder := tmp_path / "corpus").mkdir()
    for name, content in (kinds | {"empty": b""}).items():
        (folder / name).write_bytes(content)
    settings = {"documents": documents, "tokenizer": "whitespace", "min_count": 2}
    for corpus in (folder, *(folder / name for name in kinds)):
        counts = ae.count_cooccurrences(corpus, **settings, **shared)
        assert cells(counts) == cells(ae.count_cooccurrences(corpus, **settings)), corpus


def test_records_are_read_whole(shared, lines, tmp_path):
    path = tmp_path / "records.jsonl"
    path.write_text("".join(json.dumps({"id": 1, "text": line}) + "\n" for line in lines))
    assert cells(ae.count_cooccurrences(path, **shared)) == cells(ae.count_cooccurrences(path))


def test_a_plain_file_is_shared_out_evenly(corpus):
    spans = [span for (span,) in splitting.split_files([corpus], CountSettings(), 4)]
    assert [(span.stop - span.start) / corpus.stat().st_size for span in spans] == pytest.approx(
        [0.25] * 4, abs=0.02
    )


def test_corpora_that_are_not_files(shared, lines, monkeypatch):
    monkeypatch.setattr(splitting, "_STREAM_BYTES", 20_000)
    random = np.random.default_rng(0)
    ids = IdCorpus(random.zipf(1.5, 9000) % 300, [0, 0, *range(7, 9000, 31), 9000], range(300))
    mixed = [line.split() if row % 50 > 30 else line for row, line in enumerate(lines)]
    for make in (lambda: ids, lambda: iter(mixed)):
        counts = ae.count_cooccurrences(make(), memory="2MB", **shared)
        assert cells(counts) == cells(ae.count_cooccurrences(make()))


def test_errors_and_warnings_reach_the_caller(shared, corpus, tmp_path):
    (tmp_path / "chinese.txt").write_text(
        "自然语言处理是计算机科学的一个领域，它研究语言。\n" * 50, encoding="utf-8"
    )
    with pytest.warns(UserWarning, match="needs a segmenter"):
        ae.count_cooccurrences(tmp_path / "chinese.txt", **shared)
    with pytest.warns(UserWarning, match="nothing to train on"):
        assert not ae.count_cooccurrences([["a"]] * 5, **shared).nnz
    corpus.write_bytes(corpus.read_bytes() + b"\xe9t\xe9")
    with pytest.raises(ValueError, match=r"corpus.txt from byte [\d,]+ on, line \d+: .* valid UTF-8"):
        ae.count_cooccurrences(corpus, **shared)
    corpus.write_bytes(b"")
    with pytest.raises(ValueError, match="the corpus is empty"):
        ae.count_cooccurrences(corpus, **shared)
    with pytest.raises(ValueError, match=r"client must be a dask\.distributed\.Client"):
        ae.count_cooccurrences(corpus, client="a cluster")


@pytest.mark.parametrize(
    ("words", "pairs", "arcs"), [(1500, 3_000_000, 64), (1500, 3_000_000, 3), (9, 4, 64)]
)
def test_a_model_is_one_machine_s(shared, monkeypatch, words, pairs, arcs):
    monkeypatch.setattr(cluster_training, "_MAX_ARCS", arcs)
    counts = zipf_counts(words, pairs)
    model = ae.train_glove(counts, dim=6, epochs=2, memory="3MB", **shared)
    assert bits(model) == bits(ae.train_glove(counts, dim=6, epochs=2))


def test_a_checkpoint_moves_between_a_cluster_and_one_machine(shared, tmp_path):
    counts = zipf_counts(200, 50_000)
    for epochs, where in ((1, shared), (2, {}), (3, shared)):
        model = ae.train_glove(counts, dim=5, epochs=epochs, checkpoint=tmp_path / "run", **where)
    assert bits(model) == bits(ae.train_glove(counts, dim=5, epochs=3))


def test_a_scratch_file_that_vanishes_is_an_error(shared):
    def clean(*_):
        for path in shared["scratch"].glob("*/*"):
            path.unlink()

    with pytest.raises(FileNotFoundError, match="a scratch file has vanished"):
        ae.train_glove(zipf_counts(200, 50_000), dim=5, callback=clean, **shared)


def test_ctrl_c_stops_a_run(shared, interrupt):
    counts = zipf_counts(200, 50_000)
    interrupt(lambda: ae.train_glove(counts, dim=5, epochs=10**9, **shared), after=0.7)


def test_embeddings_are_one_machine_s(shared, trained):
    u, v = trained.word_vectors, trained.context_vectors
    calls = [
        lambda **where: ae.alpha_embeddings(u, v, [-np.inf, 0, 1, 3], normalize=False, **where),
        lambda **where: ae.alpha_embeddings(u[:0], v, 0, **where),
        lambda **where: ae.limit_embeddings(u[::3].astype(float), v, k=3, **where),
        lambda **where: ae.model_unigram(u, v, **where),
        lambda **where: trained.embed(-4, words=["file", "the"], **where).vectors,
        lambda **where: [found.vectors for found in trained.embed_each(range(-9, 3), **where)],
    ]
    for call in calls:
        np.testing.assert_array_equal(call(**shared), call())


def test_fit_and_the_commands(shared, corpus, cli, tmp_path):
    expected = ae.fit(corpus, dim=8, epochs=2)
    assert np.array_equal(ae.fit(corpus, dim=8, epochs=2, **shared).vectors, expected.vectors)

    cluster = ("--scheduler", shared["client"].scheduler.address, "--scratch", shared["scratch"])
    counts, model, vectors, fitted = (tmp_path / name for name in ("counts", "model", "vectors", "fitted"))
    for command in (
        ("count", corpus, "-o", counts),
        ("train", counts, "-o", model, "--dim", 8, "--epochs", 1),
        ("embed", model, "-o", vectors, "--alpha", -2),
        ("fit", corpus, "-o", fitted, "--dim", 8, "--epochs", 1, "--alpha", -2),
    ):
        assert cli(*command, *cluster)[0] == 0
    expected = ae.fit(corpus, dim=8, epochs=1, alpha=-2)
    for path in (vectors, fitted):
        assert np.array_equal(ae.load(path).vectors, expected.vectors)


def killer(task, after, folder):
    class Killer(WorkerPlugin):
        """Kills the first worker that finishes `after` such tasks, with results that no other worker has."""

        seen = 0

        def transition(self, key, start, finish, **_):
            self.seen += finish == "memory" and start == "executing" and str(key).startswith(task)
            if self.seen == after:
                try:
                    Path(folder, task).touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    return Killer()


def test_a_worker_is_killed_in_each_step(shared, corpus, tmp_path):
    client, deaths = shared["client"], {"_sum": 1, "_train": 13, "_embed": 1}
    for task, after in deaths.items():
        client.register_plugin(killer(task, after, str(tmp_path)), name=task)

    counts, expected = ae.count_cooccurrences(corpus, **shared), ae.count_cooccurrences(corpus)
    assert (tmp_path / "_sum").exists()
    assert cells(counts) == cells(expected)
    model, expected = (
        ae.train_glove(counts, dim=8, epochs=3, **shared),
        ae.train_glove(expected, dim=8, epochs=3),
    )
    assert (tmp_path / "_train").exists()
    assert bits(model) == bits(expected)
    vectors = model.embed(-2, **shared).vectors
    assert (tmp_path / "_embed").exists()
    assert np.array_equal(vectors, expected.embed(-2).vectors)
