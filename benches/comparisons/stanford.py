"""Three round trips with Stanford GloVe's programs, on the start of the corpus."""

import re
import sys
from pathlib import Path

import numpy as np

import alphaembed as ae

from ._bench import Bench, run_program

TEXT_BYTES = 3_000_000
DIM, EPOCHS, X_MAX = 50, 5, 10


def run(bench: Bench) -> None:
    folder = bench.scratch / "stanford"
    folder.mkdir()

    def stanford(command: str, stdin: str | None = None, stdout: str | None = None) -> str:
        program, *options = command.split()
        files = (name and folder / name for name in (stdin, stdout))
        return run_program([bench.stanford(program), *options], folder, *files).log

    with bench.text().open(encoding="utf-8") as source:
        words = (re.findall(r"\w+", line.lower()) for line in source.readlines(TEXT_BYTES))
        (folder / "corpus").write_text("".join(" ".join(line) + "\n" for line in words), encoding="utf-8")
    ours = ae.count_cooccurrences(
        folder / "corpus",
        window=10,
        min_count=5,
        tokenizer="whitespace",
        lowercase=False,
        threads=bench.threads,
    )

    ae.export_glove(ours, folder / "ours.bin", folder / "ours.vocab")
    stanford("shuffle -memory 0.5 -seed 1", "ours.bin", "cooccurrence.shuf.bin")
    settings = f"-vector-size {DIM} -iter {EPOCHS} -x-max {X_MAX} -threads {bench.threads} -seed 1"
    cost = re.findall(r"cost: (\S+)", stanford(f"glove -vocab-file ours.vocab -binary 1 {settings}"))[-1]
    print(f"its glove on our counts: {ours.nnz:,} cells, cost {float(cost):.4f} after {EPOCHS} epochs")

    stanford("vocab_count -min-count 5", "corpus", "vocab.txt")
    stanford("cooccur -window-size 10 -memory 0.5 -max-product 100", "corpus", "theirs.bin")
    stanford("shuffle -memory 0.5 -seed 1", "theirs.bin", "shuffled.bin")
    theirs = ae.read_glove_counts(folder / "shuffled.bin", folder / "vocab.txt", threads=bench.threads)
    order = [theirs.vocabulary.index(word) for word in ours.vocabulary]
    difference = abs(theirs.to_scipy()[order][:, order] - ours.to_scipy()).multiply(_inverse(ours)).max()
    model = ae.train_glove(theirs, dim=DIM, epochs=EPOCHS, x_max=X_MAX, threads=bench.threads)
    print(f"ours on its counts:      {theirs.nnz:,} cells, cost {model.losses[-1]:.4f} after {EPOCHS} epochs")
    print(f"largest relative difference between the counts: {difference:.1e}")

    vectors = ae.read_glove_model(folder / "vectors.bin", folder / "ours.vocab").embed(
        -4, threads=bench.threads
    )
    ae.export_glove(vectors, folder / "alpha.txt", folder / "alpha.vocab")
    scripts = bench.stanford("glove").parents[1] / "eval"
    (folder / "eval").symlink_to(scripts)
    files = ["--vocab_file", "alpha.vocab", "--vectors_file", "alpha.txt"]
    log = run_program([sys.executable, "eval/python/evaluate.py", *files], folder).log
    print(f"its evaluate.py on α-embeddings of its model: {re.search('Total accuracy: (.*)', log)[1]}")
    print(f"our analogy on the same questions:            {_analogies(vectors, scripts / 'question-data')}")


def _inverse(counts: ae.Cooccurrences):
    inverse = counts.to_scipy().copy()
    inverse.data = 1 / inverse.data
    return inverse


def _analogies(vectors: ae.Embeddings, folder: Path) -> str:
    lines = (line.split() for path in folder.glob("*.txt") for line in path.read_text().splitlines())
    covered = (words for words in lines if len(words) == 4 and all(word in vectors for word in words))
    rows = np.array([[vectors.vocabulary.index(word) for word in words] for words in covered])
    a, b, c = (vectors.vectors[rows[:, column]] for column in range(3))
    right = np.sum(vectors.nearest(b - a + c, 1, rows[:, :3])[0][:, 0] == rows[:, 3])
    return f"{right / len(rows):.2%}  ({right}/{len(rows)})"
