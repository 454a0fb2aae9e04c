"""Our own format, and writing a file whole or not at all."""

import errno
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

import alphaembed as ae
from alphaembed import _container
from alphaembed._files import atomic_write, check_output
from alphaembed.text import TextSettings

VOCABULARY = ae.Vocabulary(["naïve", 7, "a\n\0\ud800"], [5, 3, 1], TextSettings(lowercase=False))
U = np.arange(6, dtype=np.float32).reshape(3, 2)
CSR = np.int64([0, 2, 2, 3]), np.int32([0, 2, 1]), np.float32([1, 0.5, 2])
OBJECTS = {
    ("vectors",): ae.Embeddings(VOCABULARY, U, settings={"alpha": -np.inf}),
    ("word_vectors", "context_vectors", "word_biases", "context_biases", "losses"): ae.GloveModel(
        VOCABULARY, U, -U, [1, 2, 3], [4, 5, 6], [0.1], {"dim": 2}
    ),
    ("indptr", "indices", "data"): ae.Cooccurrences(VOCABULARY, *CSR, {"window": 3}),
}


@pytest.fixture
def saved(tmp_path):
    ae.Embeddings(["a", "b", "c"], U).save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("pickled", [False, True])
@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize(("arrays", "original"), OBJECTS.items())
def test_objects_come_back_whole(tmp_path, arrays, original, mmap, pickled):
    original.save(tmp_path / "saved")
    loaded = ae.load(tmp_path / "saved", mmap=mmap)
    loaded = pickle.loads(pickle.dumps(loaded)) if pickled else loaded
    assert type(loaded) is type(original)
    assert loaded.settings == original.settings
    assert loaded.vocabulary.words == VOCABULARY.words
    assert loaded.vocabulary.counts.tolist() == [5, 3, 1]
    assert loaded.vocabulary.text == VOCABULARY.text
    for name in arrays:
        np.testing.assert_array_equal(getattr(loaded, name), getattr(original, name), strict=True)


def test_the_safetensors_library_reads_it(saved):
    with safe_open(saved, "numpy") as file:
        assert np.array_equal(file.get_tensor("vectors"), U)
        assert json.loads(file.get_tensor("words").tobytes()) == ["a", "b", "c"]
        assert file.metadata().items() >= {"format": "alphaembed", "kind": "embeddings"}.items()


@pytest.mark.skipif(os.name == "nt", reason="Windows can't replace a mapped file")
def test_mmap_shares_the_file_and_outlives_its_replacement(saved):
    mapped = ae.load(saved, mmap=True)
    with saved.open("r+b") as file:
        file.seek(saved.read_bytes().index(U.tobytes()))
        file.write(np.float32(9).tobytes())
    assert mapped.vectors[0, 0] == 9
    ae.Embeddings(["z"], [[1]]).save(saved)
    assert np.array_equal(mapped.vectors[1:], U[1:])


def test_every_cut_is_refused(saved):
    whole = saved.read_bytes()
    for data in [*(whole[:size] for size in range(len(whole))), whole + b"\0"]:
        saved.write_bytes(data)
        with pytest.raises(ValueError, match="cut short" if len(data) < len(whole) else "damaged"):
            ae.load(saved)


@pytest.mark.parametrize("mmap", [False, True])
def test_every_flipped_bit_is_refused(saved, mmap):
    whole = saved.read_bytes()
    with saved.open("r+b", buffering=0) as file:
        for bit in range(8 * len(whole)):
            data = bytearray(whole)
            data[bit // 8] ^= 1 << bit % 8
            file.seek(0)
            file.write(data)
            with pytest.raises(ValueError, match="damaged"):
                ae.load(saved, mmap=mmap)


def test_a_newer_version_says_to_upgrade(saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_container, "FORMAT_VERSION", 2)
        ae.load(saved).save(saved)
    with pytest.raises(ValueError, match=r"version 2, from a newer.*Upgrade"):
        ae.load(saved)


def test_another_tool_s_file_points_to_read_vectors(saved):
    saved.write_text("the 0.1 0.2\n")
    with pytest.raises(ValueError, match="read_vectors"):
        ae.load(saved)


def assert_untouched(saved):
    assert np.array_equal(ae.load(saved).vectors, U)
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file sizes")
@pytest.mark.parametrize("call", ["big.save(path)", "export(big, path)", "export(big, path, 'npy')"])
def test_running_out_of_room_keeps_the_previous_output(saved, call):
    script = f"""
import resource, sys, numpy as np, alphaembed as ae
from alphaembed.interop import export
big, path = ae.Embeddings(range(1000), np.ones((1000, 100))), sys.argv[1]
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
{call}"""
    error = subprocess.run([sys.executable, "-c", script, saved], capture_output=True, text=True).stderr
    assert f"can't write the output (File too large): '{saved}'" in error.splitlines()[-1]
    assert_untouched(saved)


@pytest.mark.parametrize(
    ("owner", "name", "code"), [(os, "fsync", errno.ENOSPC), (Path, "replace", errno.EACCES)]
)
def test_a_full_disk_or_a_failed_rename_keeps_the_previous_output(saved, monkeypatch, owner, name, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(owner, name, fail)
    with pytest.raises(OSError, match="can't write the output") as error:
        ae.Embeddings(["z"], [[1]]).save(saved)
    assert (error.value.errno, error.value.filename) == (code, str(saved))
    assert_untouched(saved)


def test_a_killed_writer_s_draft_is_cleared_and_a_live_one_s_is_not(saved):
    script = """import sys, alphaembed._files as files
with files.atomic_write(sys.argv[1]) as file:
    file.write(b"theirs" * 10_000)
    print(flush=True)
    input()"""
    command, pipes = (
        [sys.executable, "-c", script, saved],
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
    )
    with subprocess.Popen(command, **pipes) as killed, subprocess.Popen(command, **pipes) as alive:
        killed.stdout.readline(), alive.stdout.readline()
        killed.kill(), killed.wait()
        assert len(list(saved.parent.glob(".*"))) == 2
        with atomic_write(saved) as file:
            file.write(b"ours")
        assert len(list(saved.parent.glob(".*"))) == 1
        alive.communicate(b"\n")
    assert saved.read_bytes() == b"theirs" * 10_000
    assert list(saved.parent.iterdir()) == [saved]


def test_ctrl_c_keeps_the_previous_output(saved):
    with pytest.raises(KeyboardInterrupt), atomic_write(saved) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert_untouched(saved)


def test_an_output_that_can_t_be_written_is_found_early(saved):
    check_output(saved)
    with pytest.raises(IsADirectoryError):
        check_output(saved.parent)
    with pytest.raises(FileNotFoundError, match="folder"):
        check_output(saved.parent / "missing" / "out")
    assert_untouched(saved)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX files")
def test_links_and_permissions_stay_and_pipes_are_refused(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link")).symlink_to(saved)
    ae.Embeddings(["z"], [[1]]).save(link)
    assert link.is_symlink() and ae.load(saved).words == ["z"]
    assert saved.stat().st_mode & 0o777 == 0o600
    os.mkfifo(saved.with_name("pipe"))
    with pytest.raises(ValueError, match="regular file"):
        check_output(saved.with_name("pipe"))
