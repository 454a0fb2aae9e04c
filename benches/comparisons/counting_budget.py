"""Counting within a budget: the standard run, and ten times its text. It needs about 20 GB of disk."""

import random

from ._bench import Bench
from ._counting import Counted, count_in_process

RESPELLED = b"bgkpv"
"""Letters that half of the words have, and few of the stop words."""


def run(bench: Bench) -> None:
    lines = [line for part in (1, 2, 3, 4) for line in bench.text(part).read_bytes().splitlines(True)]
    once, tenfold = bench.scratch / "once.txt", bench.scratch / "tenfold.txt"
    once.write_bytes(b"".join(lines))
    settings = {**bench.standard_settings(), "scratch": str(bench.scratch)}

    unlimited = count_in_process(bench, once, settings)
    show("standard run", unlimited, unlimited, "with no limit")
    limited = count_in_process(bench, once, {**settings, "memory": "1GB"})
    show("standard run in 1GB", limited, unlimited, "with no limit")

    # Each copy swaps some letters, so that the words and the cells grow as well as the tokens.
    shuffler = random.Random(0)
    with tenfold.open("wb") as file:
        for _ in range(10):
            letters = bytes(shuffler.sample(RESPELLED, len(RESPELLED)))
            table = bytes.maketrans(RESPELLED + RESPELLED.upper(), letters + letters.upper())
            file.writelines(line.translate(table) for line in shuffler.sample(lines, len(lines)))
    large = count_in_process(bench, tenfold, {**settings, "memory": "4GB"}, repeats=1)
    show("ten times that in 4GB", large, limited, "in 1GB")
    tenfold.unlink()


def show(task: str, counted: Counted, base: Counted, base_name: str) -> None:
    ratio = (counted.seconds / counted.tokens) / (base.seconds / base.tokens)
    print(
        f"{task:<24}{counted.seconds:7.2f} s   peak {counted.peak_bytes / 1e9:.2f} GB   "
        f"{counted.tokens:,} tokens, {counted.words:,} words, {counted.cells:,} cells   "
        f"{ratio:.2f}× the time per token {base_name}",
        flush=True,
    )
