"""Inputs, timers and output that the sections share."""

import lzma
import os
import platform
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import alphaembed as ae
from alphaembed import _core
from alphaembed._files import atomic_write


@dataclass(frozen=True)
class Bench:
    data: Path
    cache: Path
    scratch: Path
    threads: int

    def machine(self) -> str:
        simd = os.environ.get("ALPHAEMBED_SIMD") or _core.simd_levels()[0]
        return f"alphaembed {ae.__version__}, {platform.machine()}, {simd}, {self.threads} threads"

    def text(self, part: int = 1) -> Path:
        """One part of the Wikipedia corpus, unpacked."""
        path = self.cache / f"enwiki-{part}.txt"
        if not path.exists():
            with lzma.open(self.data / "corpus" / f"{path.name}.xz") as packed, atomic_write(path) as file:
                shutil.copyfileobj(packed, file)
        return path

    def standard_settings(self) -> dict[str, Any]:
        """How the standard run counts."""
        return {
            "min_count": 20,
            "window": 10,
            "stop_words": (self.data / "stop-words.txt").read_text().split(),
        }

    def standard_counts(self) -> ae.Cooccurrences:
        def count() -> ae.Cooccurrences:
            parts = [self.text(part) for part in (1, 2, 3, 4)]
            return ae.count_cooccurrences(parts, **self.standard_settings(), threads=self.threads)

        return self.cached("standard.counts", count)

    def standard_model(self, dim: int) -> ae.GloveModel:
        """GloVe on the standard run's counts, for 50 epochs."""
        return self.cached(
            f"standard-{dim}.model",
            lambda: ae.train_glove(self.standard_counts(), dim=dim, epochs=50, threads=self.threads),
        )

    def cached(self, name: str, make: Callable[[], Any]) -> Any:
        if not (self.cache / name).exists():
            make().save(self.cache / name)
        return ae.load(self.cache / name)

    def stanford(self, program: str) -> Path:
        if "GLOVE_BUILD" not in os.environ:
            raise SystemExit("set GLOVE_BUILD to the folder that holds Stanford GloVe's programs")
        return Path(os.environ["GLOVE_BUILD"]).resolve() / program


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    log: str


def run_program(
    command: list[Any], cwd: Path, stdin: Path | None = None, stdout: Path | None = None
) -> Finished:
    """Runs a program under GNU time, for a peak of resident memory that doesn't include this process's."""
    peak = cwd / "peak-kib"
    with ExitStack() as files:
        start = time.perf_counter()
        finished = subprocess.run(
            ["time", "-f", "%M", "-o", peak, *map(str, command)],
            cwd=cwd,
            stdin=files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL,
            stdout=files.enter_context(stdout.open("wb")) if stdout else subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        seconds = time.perf_counter() - start
    log = ((finished.stdout or b"") + finished.stderr).decode(errors="replace")
    if finished.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{log[-2000:]}")
    return Finished(seconds, int(peak.read_text()) * 1024, log)


def best_of(repeats: int, *calls: Callable[[], object]) -> list[float]:
    """Each call's shortest time in seconds. The calls take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(repeats):
        for index, call in enumerate(calls):
            time.sleep(0.2)  # lets the previous call's BLAS or OpenMP threads stop spinning
            start = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def report(task: str, ours: float, peer: str, theirs: float, note: str = "") -> None:
    times = f"{ours:9.4f} s   {peer} {theirs:.4f} s   {theirs / ours:.2f}×"
    print(f"{task:<44}{times}   {note}".rstrip(), flush=True)


def audit(
    bench: Bench,
    task: str,
    ours: Callable[[int], object],
    peer: str,
    theirs: Callable[[], object],
    repeats: int = 2,
) -> None:
    """Times `ours(threads)` on one thread and on all, beside a peer or a limit, and gives its serial share.

    With serial work s and parallel work p, N threads take s + p/N seconds and s + p CPU seconds. Unlike
    the ratio of two runs, that doesn't mistake a shared cache or memory bus for serial work.
    """
    shares = []

    def on_all() -> None:
        cpu, start = _cpu_seconds(), time.perf_counter()
        ours(bench.threads)
        seconds, cpu = time.perf_counter() - start, _cpu_seconds() - cpu
        shares.append((bench.threads * seconds - cpu) / max(1, bench.threads - 1) / cpu)

    one, many, other = best_of(repeats, lambda: ours(1), on_all, theirs)
    report(task, many, peer, other, f"1 thread {one:.4f} s, serial {min(1, max(0, min(shares))):.0%}")


def command(bench: Bench, *arguments: object, stdin: Path | None = None) -> Finished:
    """Runs `alphaembed ARGUMENTS` in a fresh process."""
    return run_program([sys.executable, "-m", "alphaembed", *arguments], bench.scratch, stdin)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
