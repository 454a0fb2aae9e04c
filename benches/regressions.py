"""Fails when a criterion bench is slower than a saved baseline by more than the noise.

    cargo bench -- --save-baseline main
    python benches/regressions.py main [FILTER]

A bench is slower when the whole 95% interval of its median lies above the baseline's, by more than --noise.
A busy machine slows one run far more often than three, so a bench that looks slower is run twice more.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

CANDIDATE = "candidate"
RUNS = 3


def slower(results: Path, baseline: str, noise: float) -> dict[str, float]:
    """The benches that are slower than in `baseline`, each with the ratio of the medians."""
    found = {}
    for folder in sorted(results.glob(f"**/{CANDIDATE}")):
        name = json.loads((folder / "benchmark.json").read_text())["full_id"]
        if not (folder.parent / baseline).is_dir():
            sys.exit(f"{name} has no baseline {baseline!r}; save one with cargo bench -- --save-baseline")
        old, new = (
            json.loads((folder.parent / run / "estimates.json").read_text())["median"]
            for run in (baseline, CANDIDATE)
        )
        if (
            new["confidence_interval"]["lower_bound"]
            > (1 + noise) * old["confidence_interval"]["upper_bound"]
        ):
            found[name] = new["point_estimate"] / old["point_estimate"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("baseline")
    parser.add_argument("filter", nargs="?", default=".", help="a regular expression that picks benches")
    parser.add_argument("--noise", type=float, default=0.1, help="the share to forgive (default: 0.1)")
    arguments = parser.parse_args()
    results, pattern = Path(os.environ.get("CARGO_TARGET_DIR", "target")) / "criterion", arguments.filter

    for _ in range(RUNS):
        for folder in list(results.glob(f"**/{CANDIDATE}")):
            shutil.rmtree(folder)
        subprocess.run(
            ["cargo", "bench", "--bench", "kernels", "--", "--save-baseline", CANDIDATE, pattern], check=True
        )
        if not any(results.glob(f"**/{CANDIDATE}")):
            sys.exit(f"no bench matches {pattern!r}")
        if not (found := slower(results, arguments.baseline, arguments.noise)):
            print(f"no bench is slower than {arguments.baseline}")
            return
        pattern = "|".join(f"^{re.escape(name)}$" for name in found)
    sys.exit(
        "\n".join(
            f"{name} takes {ratio:.2f}× as long as in {arguments.baseline}" for name, ratio in found.items()
        )
    )


if __name__ == "__main__":
    main()
