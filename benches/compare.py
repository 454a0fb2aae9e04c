"""Times alphaembed and its peers in one run, and prints the ratios.

    python benches/compare.py [SECTION ...] --data ../shared/data

Each section is a module of `comparisons`. Stanford GloVe's programs are in the folder named by GLOVE_BUILD.
"""

import argparse
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

import comparisons


def main() -> None:
    sections = [module.name for module in pkgutil.iter_modules(comparisons.__path__) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(sections)} (default: all)"
    )
    parser.add_argument(
        "--data", type=Path, default=Path("../shared/data"), help="corpus and evaluation sets"
    )
    parser.add_argument("--cache", type=Path, help="keeps unpacked text and trained inputs between runs")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {', '.join(unknown)}")

    # BLAS and OpenMP read these when they are loaded.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(arguments.threads)
    from comparisons._bench import Bench

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, arguments.cache or Path(scratch), Path(scratch), arguments.threads)
        print(bench.machine())
        for section in arguments.sections or sections:
            print(f"\n## {section}", flush=True)
            importlib.import_module(f"comparisons.{section}").run(bench)


if __name__ == "__main__":
    main()
