"""An epoch beside Stanford's `glove`, and both costs after three epochs."""

import re
import subprocess
import time
from pathlib import Path

import numpy as np

import alphaembed as ae

from ._bench import Bench, report, run_program

EPOCHS = 3


def run(bench: Bench) -> None:
    counts = ae.count_cooccurrences(
        bench.text(), min_count=5, window=10, tokenizer="whitespace", lowercase=False, threads=bench.threads
    )
    print(f"{len(counts.vocabulary):,} words, {counts.nnz:,} cells")
    shuffling = write_stanford_input(bench, counts)
    for dim in (100, 300):
        theirs, their_cost = stanford(bench, dim)
        ours, arranging, cost = alphaembed(bench, counts, dim)
        note = f"cost {cost:.5f} against {their_cost:.5f} ({cost / their_cost - 1:+.1%})"
        report(f"an epoch, d = {dim}", ours, "Stanford", theirs, note)
        report(f"before the first epoch, d = {dim}", arranging, "Stanford's shuffle", shuffling)


def alphaembed(bench: Bench, counts: ae.Cooccurrences, dim: int) -> tuple[float, float, float]:
    """The mean time of the epochs after the first, the time before the first, and the last cost."""
    times = [time.perf_counter()]
    model = ae.train_glove(
        counts,
        dim=dim,
        epochs=EPOCHS,
        threads=bench.threads,
        callback=lambda *_: times.append(time.perf_counter()),
    )
    epoch = np.diff(times[1:]).mean()
    return epoch, times[1] - times[0] - epoch, model.losses[-1]


def write_stanford_input(bench: Bench, counts: ae.Cooccurrences) -> float:
    """Gives Stanford's programs the same cells, and returns the time that `shuffle` takes."""
    ae.export_glove(counts, ordered := bench.scratch / "ordered.bin", bench.scratch / "vocab.txt")
    command = [bench.stanford("shuffle"), "-memory", 4, "-seed", 1]
    seconds = run_program(command, bench.scratch, ordered, bench.scratch / "shuffled.bin").seconds
    ordered.unlink()
    return seconds


def stanford(bench: Bench, dim: int) -> tuple[float, float]:
    """The mean time of the epochs after the first, by when `glove` reports each, and the last cost."""
    command = [
        bench.stanford("glove"),
        *f"-input-file shuffled.bin -vocab-file vocab.txt -save-file vectors -binary 1 -seed 1 -x-max 100 "
        f"-vector-size {dim} -iter {EPOCHS} -threads {bench.threads}".split(),
    ]
    times, costs = [], []
    with subprocess.Popen(command, cwd=bench.scratch, stderr=subprocess.PIPE, text=True) as program:
        for line in program.stderr:
            if match := re.search(r"cost: (\S+)", line):
                times.append(time.perf_counter())
                costs.append(float(match[1]))
    if program.returncode or len(costs) != EPOCHS:
        raise RuntimeError(f"{Path(command[0]).name} failed after {len(costs)} epochs")
    return np.diff(times).mean(), costs[-1]
