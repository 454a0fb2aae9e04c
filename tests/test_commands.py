"""The main job from the command line."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import alphaembed as ae


@pytest.fixture
def folder(tmp_path, monkeypatch, prose):
    (tmp_path / "corpus.txt").write_text("\n".join(prose[:3000]), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_fit_then_query(cli, folder):
    assert cli("fit", "corpus.txt", "-o", "v", "--dim", 16, "--epochs", 3) == (0, "", "")
    vectors = ae.fit("corpus.txt", dim=16, epochs=3)
    assert sorted(path.name for path in folder.iterdir()) == ["corpus.txt", "v"]
    assert np.array_equal(ae.load("v").vectors, vectors.vectors)

    found = json.loads(cli("similar", "v", "File", "-k", 3, "--json")[1])
    assert [(each["word"], each["cosine"]) for each in found] == vectors.most_similar("file", 3)
    answer, cosine = vectors.analogy("file", "files", "name")[0]
    assert cli("analogy", "v", "file", "files", "name")[1] == f"{answer}\t{cosine:.4f}\n"
    facts = json.loads(cli("info", "v", "--json")[1])
    assert (facts["kind"], facts["words"], facts["settings"]["train"]["epochs"]) == (
        "embeddings",
        len(vectors),
        3,
    )


def test_step_by_step(cli, folder):
    cli("count", "corpus.txt", "-o", "c")
    cli("train", "c", "-o", "m", "--dim", 8, "--epochs", 2)
    model = ae.load("m")
    for options, expected in (
        (["--counts", "c", "--no-spelling"], model.blend(ae.load("c"), spelling=False)),
        (["--alpha", "-inf", "--k", 2], model.embed(-np.inf, k=2)),
        (
            ["--alpha", -4, "--metric", "-0.5", "--context-bias"],
            model.embed(-4, metric=-0.5, context_bias=True),
        ),
    ):
        assert cli("embed", "m", "-o", "v", *options) == (0, "", "")
        assert np.array_equal(ae.load("v").vectors, expected.vectors)
    assert f"cells: {ae.load('c').nnz}\n" in cli("info", "c")[1]


def test_integer_items_can_be_typed(cli, folder):
    ae.Embeddings([10, -2], [[1, 0], [1, 1]]).save("v")
    assert cli("similar", "v", 10)[1] == "-2\t0.7071\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit missing.txt -o out", "missing.txt"),
        ("fit corpus.txt -o nowhere/out", "folder doesn't exist"),
        ("fit corpus.txt -o out --dim 0", "dim must be"),
        ("fit corpus.txt -o out --save-model out", "overwrite"),
        ("fit corpus.txt -o corpus.txt", "overwrite"),
        ("count corpus.txt -o corpus.txt", "overwrite"),
        ("embed v -o out --alpha 0", "both"),
        ("embed m -o out", "--counts"),
        ("embed m -o m --alpha 0", "overwrite"),
        ("similar v rivr", "closest: 'river'"),
        ("similar m river", "fit or embed"),
        ("info corpus.txt", "not an alphaembed file"),
        ("fit corpus.txt -o ~nobody-at-all/out", "folder doesn't exist"),
        ("frobnicate", "No such command"),
    ],
)
def test_a_mistake_is_one_line(cli, folder, arguments, message):
    ae.Embeddings(["river"], [[1]]).save("v")
    ae.GloveModel(["river"], [[1]], [[1]]).save("m")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, error = cli(*arguments.split())
    assert (bool(status), out, error.count("\n")) == (True, "", 1)
    assert message in error
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    "arguments",
    [
        "count texts -o texts/a.txt",
        "count corpus.txt texts/*.txt -o texts/a.txt",
        "fit te* -o out --save-counts texts/../texts/a.txt",
        "count corpus.txt --vocabulary texts/a.txt -o texts/a.txt",
        "fit corpus.txt --stop-words texts/a.txt -o texts/a.txt",
    ],
)
def test_no_output_replaces_a_file_that_is_read(cli, folder, arguments):
    (folder / "texts").mkdir()
    (folder / "texts/a.txt").write_text("file\nname\n")
    assert "would overwrite" in cli(*arguments.split())[2]
    assert (folder / "texts/a.txt").read_text() == "file\nname\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "a.words.txt -o a.npy",
        "b.npy -o b.words.txt",
        "b.npy -o b.part --to npy --limit 1",
        "v -o out --to stanford --vocab v",
    ],
)
def test_no_word_list_replaces_a_file_that_is_converted(cli, folder, arguments):
    vectors = ae.Embeddings(["river", "sea"], [[1, 2], [3, 4]])
    vectors.save("v")
    vectors.export("a.words.txt")
    vectors.export("b.npy")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "would overwrite" in cli("convert", *arguments.split())[2]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_no_output_replaces_standard_input(folder):
    command = [sys.executable, "-m", "alphaembed", "count", "-", "-o", "corpus.txt"]
    with (folder / "corpus.txt").open() as corpus:
        assert b"would overwrite" in subprocess.run(command, stdin=corpus, capture_output=True).stderr


def test_words_are_not_taken_for_files(cli, folder):
    (folder / "words").write_text("file\nenglish\nname\n~nobody-at-all\n")
    options = ["--vocabulary", "words", "--stop-words", "english"]
    assert cli("count", "corpus.txt", *options, "-o", "english") == (0, "", "")


def test_demo(cli):
    status, out, _ = cli("demo")
    assert status == 0
    assert "files" in out.split("\nfile\n")[1].split("\n\n")[0].split()


def test_output_that_is_not_unicode():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    finished = subprocess.run(
        [sys.executable, "-m", "alphaembed", "--help"], env=environment, capture_output=True
    )
    assert (finished.returncode, finished.stderr) == (0, b"")
