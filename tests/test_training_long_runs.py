"""Memory budgets, checkpoints and warm starts."""

import errno
import os
import random
import subprocess
import sys
import time
import tracemalloc
from functools import partial

import numpy as np
import pytest

import alphaembed as ae
from alphaembed import _memory
from alphaembed._disk import DiskArray
from alphaembed.training import checkpoint as checkpoints
from alphaembed.training import glove
from training_inputs import bits, counts_of, zipf_counts


@pytest.fixture(scope="module")
def large():
    return zipf_counts(1500, 3_000_000)


@pytest.fixture(scope="module")
def small():
    return zipf_counts(60, 6000)


def test_any_budget_gives_the_same_bits_and_holds(large, tmp_path, capsys):
    expected = bits(ae.train_glove(large, dim=4, epochs=2))
    large.save(tmp_path / "counts")
    stored, scratch = ae.load(tmp_path / "counts", mmap=True), tmp_path / "scratch"
    scratch.mkdir()
    ae.train_glove(stored, dim=4, epochs=1, memory="1MB", progress=True)  # imports all that the run needs
    for memory, on_disk in ((2_000_000, True), (4_000_000, True), (9_000_000, False)):
        capsys.readouterr()
        tracemalloc.start()
        model = ae.train_glove(stored, dim=4, epochs=2, memory=memory, scratch=scratch, progress=True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert ("on disk" in capsys.readouterr().err) == on_disk
        assert bits(model) == expected
        assert peak < memory
    assert bits(ae.train_glove(large, dim=4, epochs=2, memory="1MB", threads=3)) == expected
    assert not list(scratch.iterdir())


def test_fit_moves_the_counts_to_disk_to_make_room_for_the_model(monkeypatch):
    visits, seen = np.random.default_rng(0).integers(1000, size=(1000, 20)).tolist(), []

    def train(counts, **settings):
        seen.append(counts.on_disk)
        return ae.train_glove(counts, **settings)

    monkeypatch.setattr("alphaembed.pipeline.train_glove", train)
    assert not ae.count_cooccurrences(visits, memory="8MB").on_disk
    tight, roomy = (ae.fit(visits, dim=280, epochs=1, memory=memory).vectors for memory in ("8MB", "20MB"))
    assert seen == [True, False]
    assert np.array_equal(tight, roomy)


@pytest.mark.parametrize(
    ("group", "mount", "limit", "used"),
    [
        ("0::/job/step", "", "memory.max", "anon"),
        ("4:memory:/job/step", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_container_s_limit_bounds_the_default_budget(tmp_path, monkeypatch, group, mount, limit, used):
    files = {
        "proc/self/cgroup": f"3:cpu:/other\n{group}\n",
        f"sys/fs/cgroup/{mount}/job/{limit}": "3000000\n",
        f"sys/fs/cgroup/{mount}/job/memory.stat": f"file 900000\n{used} 1000000\n",
        f"sys/fs/cgroup/{mount}/job/step/{limit}": "max\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(_memory, "_container_headroom", partial(_memory._container_headroom, tmp_path))
    assert _memory.budget(None) == 1_200_000


def test_a_corpus_file_that_vanishes_is_named(tmp_path):
    first, second = tmp_path / "a.txt", tmp_path / "b.txt"

    def corpus():
        yield first
        second.unlink()
        yield second

    for path in (first, second):
        path.write_text("one two three\n")
    with pytest.raises(FileNotFoundError, match=r"b\.txt"):
        ae.count_cooccurrences(corpus(), min_count=1)


def test_more_words_than_one_block_can_hold():
    counts = zipf_counts(300_000, 1000)
    model = ae.train_glove(counts, dim=2, epochs=10, x_max=1)
    assert len(model.vocabulary) == 300_000
    assert model.losses[-1] < model.losses[0] / 10


def test_a_model_too_large_is_refused_at_the_start(large):
    with pytest.raises(MemoryError, match=r"1,500 words at dim=1000 needs 36\.\d MB.*budget is 10\.0 MB"):
        ae.train_glove(large, dim=1000, memory="10MB")
    with pytest.raises(MemoryError, match=r"needs 39\d\.\d GB, but only .* is free"):
        ae.train_glove(zipf_counts(1_000_000, 1), dim=16_384, memory="100TB")


def test_a_missing_or_full_scratch_folder_is_an_error(large, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="scratch folder doesn't exist"):
        ae.train_glove(large, scratch=tmp_path / "missing")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(DiskArray, "write", full)
    with pytest.raises(OSError, match="No space"):
        ae.train_glove(large, dim=4, memory="2MB", scratch=tmp_path)
    assert not list(tmp_path.iterdir())


def test_counts_that_are_cut_short_while_in_use_are_refused(large, tmp_path):
    large.save(tmp_path / "counts")
    stored = ae.load(tmp_path / "counts", mmap=True)
    os.truncate(tmp_path / "counts", 100_000)
    for memory in ("2MB", None):
        with pytest.raises(ValueError, match="counts was cut short while it was in use"):
            ae.train_glove(stored, dim=4, memory=memory)


def test_ctrl_c_stops_a_streamed_run(large, interrupt, tmp_path):
    interrupt(lambda: ae.train_glove(large, dim=4, epochs=10**9, memory="2MB", scratch=tmp_path))
    assert not list(tmp_path.iterdir())


def test_more_epochs_continue_a_finished_or_stopped_run(small, tmp_path):
    path, seen = tmp_path / "run", []
    ae.train_glove(small, dim=5, epochs=2, checkpoint=path)
    ae.train_glove(small, dim=5, checkpoint=path, callback=lambda epoch, _: seen.append(epoch) or epoch == 4)
    for _ in range(2):
        model = ae.train_glove(
            small, dim=5, epochs=6, checkpoint=path, threads=1, callback=lambda epoch, _: seen.append(epoch)
        )
        assert bits(model) == bits(ae.train_glove(small, dim=5, epochs=6))
    assert seen == [3, 4, 5, 6]


def test_a_checkpoint_of_another_run_is_refused_and_left_whole(small, tmp_path):
    path = tmp_path / "run"
    model = ae.train_glove(small, dim=5, epochs=3, checkpoint=path)
    saved = path.read_bytes()
    renamed = ae.Cooccurrences(ae.Vocabulary(range(60)), small.indptr, small.indices, small.data)
    for changes, message in (
        ({"dim": 6}, "dim is 5 there and 6 here"),
        ({"seed": 1, "x_max": 10}, "x_max is 100.0 there and 10.0 here; seed is 0 there and 1 here"),
        ({"power": 0.5}, "power is"),
        ({"learning_rate": 0.01}, "learning_rate is"),
        ({"init": model}, "init is None there and GloveModel"),
        ({"epochs": 2}, "already at epoch 3, but epochs is 2"),
        ({"counts": counts_of(small.to_scipy() * 2)}, "checksum of the counts' cells"),
        ({"counts": renamed}, "checksum of the counts' words"),
        ({"counts": zipf_counts(61, 6000)}, "number of words is 60 there and 61 here"),
    ):
        with pytest.raises(ValueError, match=message):
            ae.train_glove(**{"counts": small, "dim": 5, "checkpoint": path} | changes)
    assert path.read_bytes() == saved


def test_a_file_that_is_no_sound_checkpoint_is_refused_and_left_whole(small, tmp_path):
    path = tmp_path / "run"
    model = ae.train_glove(small, dim=5, epochs=1, checkpoint=path)
    saved = path.read_bytes()
    model.save(path)
    for content, message in (
        (path.read_bytes(), "holds model, not a checkpoint"),
        (saved[:-9], "cut short"),
        (saved[:-9] + bytes([saved[-9] ^ 1]) + saved[-8:], "damaged"),
        (b"my notes", "not an alphaembed file"),
    ):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            ae.train_glove(small, dim=5, checkpoint=path)
        assert path.read_bytes() == content
    with pytest.raises(FileNotFoundError):
        ae.train_glove(small, epochs=10**9, checkpoint=tmp_path / "missing" / "run")


def test_killed_runs_resume_to_the_same_bits(small, tmp_path):
    counts, path = tmp_path / "counts", tmp_path / "run"
    small.save(counts)
    # Writing after every epoch makes it likely that a kill lands in a write.
    script = """import sys, alphaembed as ae
from alphaembed.training import checkpoint
checkpoint._WORK_PER_WRITE = 0
report = lambda epoch, _: print(epoch, flush=True)
ae.train_glove(ae.load(sys.argv[1]), epochs=10**9, checkpoint=sys.argv[2], callback=report)"""
    last = 0
    for delay in random.Random(0).sample(range(50), 4):
        with subprocess.Popen([sys.executable, "-c", script, counts, path], stdout=subprocess.PIPE) as child:
            first = int(child.stdout.readline())
            time.sleep(delay / 1000)
            child.kill()
            assert first > last
            last = max([first, *map(int, child.stdout.read().split())])
    resumed = ae.train_glove(small, epochs=last + 3, checkpoint=path)
    assert bits(resumed) == bits(ae.train_glove(small, epochs=last + 3))


def test_the_command_resumes_on_its_own_and_new_counts_start_afresh(cli, small, tmp_path, monkeypatch):
    source, output = tmp_path / "counts", tmp_path / "model"
    command = ("train", source, "-o", output, "--dim", 5, "--epochs", 6, "--progress")
    monkeypatch.setattr(checkpoints, "_AUTOMATIC_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "_WORK_PER_WRITE", 0)
    small.save(source)
    schedule = glove.schedule

    def interrupted(blocks, seed, epoch):
        if epoch == 4:
            raise KeyboardInterrupt
        return schedule(blocks, seed, epoch)

    with monkeypatch.context() as patch:
        patch.setattr(glove, "schedule", interrupted)
        assert cli(*command)[0] == 130
    [left] = tmp_path.glob("model*")
    assert left.suffix == ".checkpoint"

    assert "resuming" not in cli(*command, "--seed", 1)[2]
    zipf_counts(60, 6000, seed=1).save(source)
    assert "resuming" not in cli(*command)[2]
    small.save(source)
    assert "resuming after epoch 3" in cli(*command)[2]
    assert bits(ae.load(output)) == bits(ae.train_glove(small, dim=5, epochs=6))
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_a_model_starts_the_words_that_it_has(small):
    rows = np.arange(50)[::-1]
    trained = ae.train_glove(small, dim=5, epochs=100)
    arrays = (trained.word_vectors, trained.context_vectors, trained.word_biases, trained.context_biases)
    old = ae.GloveModel([*(f"w{row}" for row in rows), "gone"], *(array[[*rows, 0]] for array in arrays))
    before = bits(old)

    # Steps this small leave trained float32 vectors as they are.
    still = ae.train_glove(small, dim=5, epochs=1, learning_rate=1e-12, init=old)
    assert still.vocabulary.words == small.vocabulary.words
    assert np.array_equal(still.word_vectors[:50], trained.word_vectors[:50])
    assert np.array_equal(still.context_vectors[:50], trained.context_vectors[:50])
    assert 0 < np.abs(still.word_vectors[50:]).max() <= 0.5 / 5

    warm, cold = (ae.train_glove(small, dim=5, epochs=1, init=init).losses[0] for init in (old, None))
    assert warm < cold / 2
    assert bits(old) == before


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20, np.geomspace(100, 0.01, 50)[:, None]])
def test_pretrained_vectors_of_any_scale_give_their_directions(small, scale):
    directions = np.random.default_rng(0).normal(size=(50, 40))
    pretrained = ae.Embeddings(small.vocabulary.words[:50], scale * directions)
    model = ae.train_glove(small, dim=40, epochs=5, init=pretrained)
    sums = (model.word_vectors + model.context_vectors)[:50]
    cosines = (
        np.sum(sums * directions, axis=1) / np.linalg.norm(sums, axis=1) / np.linalg.norm(directions, axis=1)
    )
    assert np.median(cosines) > 0.9
    assert model.losses[-1] < model.losses[0]


def test_an_init_that_can_not_apply_is_refused(small):
    with pytest.raises(ValueError, match="init has 3 dimensions, but dim is 100"):
        ae.train_glove(small, init=ae.Embeddings(["w0"], np.ones((1, 3))))
    with pytest.raises(ValueError, match="none of the counts' words"):
        ae.train_glove(small, dim=3, init=ae.Embeddings(["W0"], np.ones((1, 3))))
