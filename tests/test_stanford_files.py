"""Stanford GloVe's files. Tests with its programs need GLOVE_BUILD, the folder that holds them."""

import bz2
import os
import re
import struct
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import alphaembed as ae

RECORDS = [(1, 1, 2.0), (1, 3, 0.5), (3, 1, 0.25), (3, 2, 7.0)]
DENSE = [[2, 0, 0.5], [0, 0, 0], [0.25, 7, 0]]
PARAMETERS = np.arange(18.0).reshape(2, 3, 3) / 4
U, V = PARAMETERS
LAYOUTS = {0: np.hstack([U, V]), 1: U[:, :2], 2: (U + V)[:, :2]}
VOCAB = "the 9\n\x85 4\n12 3\n"
WORDS = ["the", "\x85", "12"]


def pack(records):
    return b"".join(struct.pack("<iid", *record) for record in records)


def text(values):
    return "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, values, strict=True))


def write(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def parameters(model):
    u = np.column_stack([model.word_vectors, model.word_biases])
    return np.stack([u, np.column_stack([model.context_vectors, model.context_biases])])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("vocab.txt", VOCAB)


@pytest.mark.parametrize(
    "records", [RECORDS, RECORDS[::-1], [(3, 2, 3.0), *RECORDS[:3], (2, 2, 0), (3, 2, 4.0)]]
)
def test_counts_both_ways(records):
    counts = ae.read_glove_counts(write("in.bin", pack(records)), "vocab.txt")
    assert counts.vocabulary.words == WORDS
    assert counts.to_scipy().toarray().tolist() == DENSE
    assert counts.indices.tolist() == [0, 2, 0, 1]
    counts.save("saved")
    ae.export_glove(ae.load("saved", mmap=True), "out.bin", "out.txt")
    assert Path("out.bin").read_bytes() == pack(RECORDS)
    assert Path("out.txt").read_bytes() == VOCAB.encode()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no counts"),
        (pack(RECORDS)[:-1], "record 4.*cut short"),
        (pack([*RECORDS, (1, 4, 1)]), "record 5.*words 1 to 3"),
        (pack([(0, 1, 1)]), "words 1 to 3"),
        (pack([(1, -(2**31), 1)]), "words 1 to 3"),
        (pack([(1, 1, -1)]), "negative"),
        (pack([(1, 1, np.nan)]), "NaN"),
        (pack([(1, 1, 1e39)]), "too large"),
        (pack([(1, 1, 3e38)] * 2), "too large"),
    ],
)
def test_faulty_counts(data, message):
    with pytest.raises(ValueError, match=f"in.bin: .*{message}"):
        ae.read_glove_counts(write("in.bin", data), "vocab.txt")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r", " \n\n"])
def test_a_vocabulary_as_people_save_it(encoding, end):
    write("vocab.txt", VOCAB.replace(" ", "\t").replace("\n", end).encode(encoding))
    vocabulary = ae.read_glove_counts(write("in.bin", pack(RECORDS)), "vocab.txt").vocabulary
    assert (vocabulary.words, vocabulary.counts.tolist()) == (WORDS, [9, 4, 3])


@pytest.mark.parametrize(
    ("vocab", "message"),
    [("a 1\nb\n", "line 2"), ("a 1\na 1\n", "line 2.*repeats"), ("", "no words"), (b"\xff 1\n", "encoding=")],
)
def test_faulty_vocabularies(vocab, message):
    with pytest.raises(ValueError, match=f"vocab.txt.*{message}"):
        ae.read_glove_counts(write("in.bin", pack(RECORDS)), write("vocab.txt", vocab))


def test_models_both_ways():
    model = ae.read_glove_model(write("in.bin", PARAMETERS.tobytes()), "vocab.txt")
    assert np.array_equal(parameters(model), PARAMETERS)
    ae.export_glove(model, "out.bin", "out.vocab")
    assert Path("out.bin").read_bytes() == PARAMETERS.tobytes()
    for layout, values in LAYOUTS.items():
        ae.export_glove(model, "out.txt", "out.vocab", model=layout)
        assert Path("out.txt").read_bytes() == text(values).encode()


@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_text_with_both_matrices(header):
    write("in.txt", header + text(LAYOUTS[0]) + "<unk>" + " 0" * 6)
    model = ae.read_glove_model("in.txt", "vocab.txt", model=None if header else 0)
    assert np.array_equal(parameters(model), PARAMETERS)
    assert (model.vocabulary.words, model.vocabulary.counts.tolist()) == (WORDS, [9, 4, 3])


@pytest.mark.parametrize(
    ("data", "layout"),
    [(text(LAYOUTS[0]), None), (text(LAYOUTS[2]), 2), (text(U), 0), ("3 6\n" + text(LAYOUTS[0]), 0)],
)
def test_one_matrix_says_how_to_save_both(data, layout):
    with pytest.raises(ValueError, match="-binary 2 or -model 0"):
        ae.read_glove_model(write("in.txt", data), model=layout)


def test_faulty_binary_models():
    with pytest.raises(ValueError, match="vocab="):
        ae.read_glove_model(write("in.bin", PARAMETERS.tobytes()))
    with pytest.raises(ValueError, match="cut short"):
        ae.read_glove_model(write("in.bin", PARAMETERS.tobytes()[:-8]), "vocab.txt")
    with pytest.raises(ValueError, match=r"in\.bin.*NaN"):
        ae.read_glove_model(write("in.bin", (PARAMETERS * [1, 1, np.nan]).tobytes()), "vocab.txt")


def test_words_that_glove_refuses():
    ae.export_glove(ae.Embeddings(["<unk>", "a b", 3], U), "out.txt", "out.vocab", spaces="_")
    assert Path("out.vocab").read_text() == "<raw_unk> 0\na_b 0\n3 0\n"
    assert ae.read_vectors("out.txt").words == ["<raw_unk>", "a_b", "3"]
    for words, message in ((["<unk>", "<raw_unk>", "c"], "both"), (["a" * 1000, "b", "c"], "999 bytes")):
        with pytest.raises(ValueError, match=message):
            ae.export_glove(ae.Embeddings(words, U), "out.txt", "out.vocab")


@pytest.mark.parametrize(("kind", "data"), [("counts", pack(RECORDS)), ("model", PARAMETERS.tobytes())])
def test_convert_both_ways(cli, kind, data):
    write("in.bin", data)
    assert (
        cli("convert", "in.bin", "--from", f"stanford-{kind}", "--vocab", "vocab.txt", "-o", "ours")[0] == 0
    )
    assert cli("convert", "ours", "--to", "stanford", "--vocab", "out.txt", "-o", "out.bin")[0] == 0
    assert Path("out.bin").read_bytes() == data
    ours = Path("ours").read_bytes()
    assert cli("convert", "ours", "--to", "stanford", "--vocab", "./ours", "-o", "out.bin")[0] != 0
    assert Path("ours").read_bytes() == ours


@pytest.fixture
def stanford():
    """Makes corpus.txt with its vocab.txt and cooccurrence.bin, and gives a runner of its programs."""
    if "GLOVE_BUILD" not in os.environ:
        pytest.skip("needs Stanford GloVe's programs in GLOVE_BUILD")

    def run(command, stdin=None, stdout=None):
        program, *options = command.split()
        finished = subprocess.run(
            [Path(os.environ["GLOVE_BUILD"], program), *options],
            input=Path(stdin).read_bytes() if stdin else b"",
            capture_output=True,
            check=True,
        )
        if stdout:
            write(stdout, finished.stdout)
        return finished.stderr.decode()

    random = np.random.default_rng(0)
    topics = [[f"t{topic}w{word}" for word in range(15)] + ["The", "the,", "é"] for topic in range(4)]
    write(
        "corpus.txt",
        "".join(" ".join(random.choice(topics[line % 4], 5 + line % 31)) + "\n" for line in range(400)),
    )
    run("vocab_count -min-count 5", "corpus.txt", "vocab.txt")
    run("cooccur -window-size 5 -memory 0.01 -max-product 100", "corpus.txt", "cooccurrence.bin")
    return run


def our_counts():
    return ae.count_cooccurrences("corpus.txt", window=5, tokenizer="whitespace", lowercase=False)


def mean_cost(model, counts, x_max):
    x = counts.to_scipy().tocoo()
    fitted = model.word_vectors @ model.context_vectors.T + model.word_biases[:, None] + model.context_biases
    return np.mean(np.minimum(1, x.data / x_max) ** 0.75 * (fitted[x.row, x.col] - np.log(x.data)) ** 2) / 2


def test_we_train_on_its_counts(stanford):
    stanford("shuffle -memory 0.01 -seed 1", "cooccurrence.bin", "shuffled.bin")
    ours = our_counts()
    for name in ("cooccurrence.bin", "shuffled.bin"):
        theirs = ae.read_glove_counts(name, "vocab.txt")
        order = [theirs.vocabulary.index(word) for word in ours.vocabulary]
        assert np.array_equal(theirs.vocabulary.counts[order], ours.vocabulary.counts)
        np.testing.assert_allclose(
            theirs.to_scipy()[order][:, order].toarray(), ours.to_scipy().toarray(), 1e-6
        )
    losses = ae.train_glove(theirs, dim=8, epochs=20, x_max=10).losses
    assert losses[-1] < losses[0] / 5


@pytest.mark.parametrize("header", [0, 1])
@pytest.mark.parametrize("layout", range(3))
def test_it_trains_on_our_counts(stanford, layout, header):
    ae.export_glove(counts := our_counts(), "ours.bin", "vocab.txt")
    stanford("shuffle -memory 0.01 -seed 1", "ours.bin", "cooccurrence.shuf.bin")
    settings = "-vector-size 8 -x-max 10 -threads 1 -seed 1"
    log = stanford(f"glove {settings} -iter 30 -binary 2 -model {layout} -write-header {header}")
    model = ae.read_glove_model("vectors.bin", "vocab.txt")
    assert mean_cost(model, counts, 10) < float(re.findall(r"cost: (\S+)", log)[0]) / 5

    # Huge AdaGrad sums freeze the parameters, so it reports the cost of the very model that we give it.
    ae.export_glove(model, "start.bin", "vocab.txt")
    np.full(parameters(model).shape, 1e30).tofile("sums.bin")
    start = "-load-init-param 1 -init-param-file start.bin -load-init-gradsq 1 -init-gradsq-file sums.bin"
    log = stanford(f"glove {settings} -iter 1 -save-file frozen {start}")
    assert mean_cost(model, counts, 10) == pytest.approx(float(re.findall(r"cost: (\S+)", log)[0]), abs=1e-6)

    ae.export_glove(model, "ours.txt", "vocab.txt", model=layout)
    if layout == 0:
        from_text = ae.read_glove_model("vectors.txt", model=layout)
        np.testing.assert_allclose(from_text.context_vectors, model.context_vectors, atol=1e-6)
    if layout in (1, 2) or not header:
        theirs, ours = ae.read_vectors("vectors.txt"), ae.read_vectors("ours.txt")
        assert theirs.words == [*ours.words, "<unk>"]
        np.testing.assert_allclose(theirs.vectors[:-1], ours.vectors, atol=1e-6)


def test_its_evaluation_reads_our_vectors(stanford):
    root = Path(os.environ["GLOVE_BUILD"]).parent
    sections = [path.read_text().splitlines() for path in (root / "eval/question-data").glob("*.txt")]
    words = sorted({word for lines in sections for line in lines[:8] for word in line.split()})
    vectors = ae.Embeddings([*words, "<unk>"], np.random.default_rng(0).normal(size=(len(words) + 1, 8)))
    ae.export_glove(vectors, "vectors.txt", "vocab.txt")
    files = ["--vocab_file", Path("vocab.txt").resolve(), "--vectors_file", Path("vectors.txt").resolve()]
    log = subprocess.check_output([sys.executable, "eval/python/evaluate.py", *files], cwd=root, text=True)

    questions = [line.split() for lines in sections for line in lines]
    known = [question for question in questions if len(question) == 4 and set(question) <= set(words)]
    right = sum(vectors.analogy(a, b, c)[0][0] == d for a, b, c, d in known)
    assert right > 0
    assert re.search(rf"Total accuracy: .*\({right}/{len(known)}\)", log)


@pytest.mark.parametrize("pack", [bytes, partial(bz2.compress, compresslevel=1)], ids=["plain", "bz2"])
def test_many_shuffled_records_are_summed_and_the_first_fault_is_named(tmp_path, pack):
    rng, n = np.random.default_rng(0), 300
    records = np.empty(150_000, "<i4,<i4,<f8")
    records["f0"], records["f1"], records["f2"] = rng.integers(1, n + 1, (3, len(records)))
    (tmp_path / "vocab").write_text("".join(f"w{row} 1\n" for row in range(n)))
    (tmp_path / "cells").write_bytes(pack(records.tobytes()))
    expected = np.zeros((n, n))
    np.add.at(expected, (records["f0"] - 1, records["f1"] - 1), records["f2"])
    found = ae.read_glove_counts(tmp_path / "cells", tmp_path / "vocab", threads=3)
    assert np.array_equal(found.to_scipy().toarray(), expected)

    records["f2"][[131_000, 131_100]] = -1
    (tmp_path / "cells").write_bytes(pack(records.tobytes()))
    with pytest.raises(ValueError, match="record 131001:"):
        ae.read_glove_counts(tmp_path / "cells", tmp_path / "vocab", threads=3)
