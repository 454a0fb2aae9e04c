"""What checkpoints cost, and 20 runs that are killed at random moments and then resumed."""

import random
import subprocess
import sys
import time

import alphaembed as ae

from ._bench import Bench, best_of

RUNS = 20


def run(bench: Bench) -> None:
    counts = ae.count_cooccurrences(bench.text(), max_vocab=1500, threads=bench.threads)
    source, output, checkpoint = (
        bench.scratch / f"recovery.{kind}" for kind in ("counts", "model", "checkpoint")
    )
    counts.save(source)

    def afresh(**options: object) -> None:
        checkpoint.unlink(missing_ok=True)
        ae.train_glove(counts, epochs=100, threads=bench.threads, **options)

    plain, saving = best_of(7, afresh, lambda: afresh(checkpoint=checkpoint))
    print(f"100 epochs: {plain:.2f} s, and {saving:.2f} s with a checkpoint ({saving / plain - 1:+.1%})")

    command = [sys.executable, "-m", "alphaembed", "train", source, "-o", output, "--checkpoint", checkpoint]
    command += ["--epochs", "100", "--threads", str(bench.threads)]
    checkpoint.unlink()
    start = time.perf_counter()
    subprocess.run(command, check=True)
    seconds, expected = time.perf_counter() - start, output.read_bytes()

    moments, killed, resumed, identical = random.Random(0), 0, 0, 0
    while killed < RUNS:
        output.unlink()
        checkpoint.unlink()
        with subprocess.Popen(command) as child:
            try:
                child.wait(moments.uniform(0, seconds))
                continue
            except subprocess.TimeoutExpired:
                child.kill()
        killed += 1
        resumed += checkpoint.exists()
        whole = not output.exists() or output.read_bytes() == expected
        subprocess.run(command, check=True)
        identical += whole and output.read_bytes() == expected
    print(
        f"{killed} runs killed, {resumed} of them after a checkpoint: {identical} ended with the same bytes"
    )
    if identical < killed:
        raise SystemExit("a killed run left a half-written model, or ended with other bits")
