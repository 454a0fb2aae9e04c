"""Fails when a kernel is slower than in a saved build, by more than the noise.

    python benches/regressions.py --save main    # before a change
    python benches/regressions.py main [FILTER]  # after it

A machine's speed drifts from minute to minute, so the baseline is the benches' program, not its times.
The two programs take turns, and a bench fails only if it is slower in every turn.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

TURNS = 5


def build() -> Path:
    command = ["cargo", "bench", "--bench", "kernels", "--no-run", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(command, text=True).splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def medians(program: Path, pattern: str) -> dict[str, int]:
    """The nanoseconds of each bench that matches."""
    command = [program, "--bench", "--discard-baseline", "--output-format", "bencher", pattern]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    found = re.findall(r"test (.+?) \.\.\. bench: +([\d,]+) ns", output)
    return {name: int(time.replace(",", "")) for name, time in found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("baseline")
    parser.add_argument("filter", nargs="?", default=".", help="a regular expression that picks benches")
    parser.add_argument("--save", action="store_true", help="keep this build as the baseline")
    parser.add_argument("--noise", type=float, default=0.1, help="the share to forgive (default: 0.1)")
    arguments = parser.parse_args()

    program = build()
    saved = program.with_name(f"baseline-{arguments.baseline}{program.suffix}")
    if arguments.save:
        shutil.copy(program, saved)
        return
    if not saved.exists():
        sys.exit(f"there is no baseline {arguments.baseline!r}; make one with --save")

    pattern = arguments.filter
    for _ in range(TURNS):
        old, new = medians(saved, pattern), medians(program, pattern)
        if not (ratios := {name: new[name] / old[name] for name in new if name in old}):
            sys.exit(f"no bench of both builds matches {pattern!r}")
        print(
            *(f"{name:<32}{ratio:.2f}× the time" for name, ratio in ratios.items()), "", sep="\n", flush=True
        )
        if not (slower := [name for name, ratio in ratios.items() if ratio > 1 + arguments.noise]):
            print(f"no bench is slower than in {arguments.baseline}")
            return
        pattern = "|".join(f"^{re.escape(name)}$" for name in slower)
    sys.exit(f"slower than in {arguments.baseline}, {TURNS} times running: {'; '.join(slower)}")


if __name__ == "__main__":
    main()
