"""`fit` on a million Zipf-distributed items, in a fresh process and within a budget."""

import sys

import numpy as np

from ._bench import Bench, run_program

ITEMS = 1_000_000
EVENTS = 20_000_000
VISIT = 20
BUDGET = 4e9

SCRIPT = """
import numpy as np
import alphaembed as ae

def visits():
    with open("visits.bin", "rb") as file:
        while len(items := np.fromfile(file, np.int32, {visit} * 10_000)):
            yield from items.reshape(-1, {visit}).tolist()

vectors = ae.fit(visits(), min_count=1, memory={budget}, scratch=".", threads={threads})
print(len(vectors))
"""


def run(bench: Bench) -> None:
    random = np.random.default_rng(0)
    drawn = ((ITEMS + 1) ** random.random(EVENTS - ITEMS)).astype(np.int32) - 1
    random.permutation(np.append(drawn, np.arange(ITEMS, dtype=np.int32))).tofile(
        bench.scratch / "visits.bin"
    )
    script = SCRIPT.format(visit=VISIT, budget=BUDGET, threads=bench.threads)
    done = run_program([sys.executable, "-c", script], bench.scratch)
    print(
        f"{EVENTS:,} events, {int(done.log):,} items, memory={BUDGET / 1e9:.0f}GB: {done.seconds:.1f} s, "
        f"peak {done.peak_bytes / 1e9:.2f} GB"
    )
    if done.peak_bytes > BUDGET:
        raise SystemExit("fit broke its budget")
