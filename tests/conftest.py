import os

# The tests' matrices are small, and BLAS threads that wait by spinning starve a busy machine.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import signal
import threading
import time
from pathlib import Path

import pytest
from hypothesis import settings

import alphaembed as ae
from alphaembed import _core
from alphaembed.cli import main
from alphaembed.demo import stdlib_documents

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the third-party data in ../shared/data")
    return folder


@pytest.fixture(params=_core.simd_levels())
def simd(request, monkeypatch):
    """Runs a test on each SIMD level that this CPU has."""
    monkeypatch.setenv("ALPHAEMBED_SIMD", request.param)
    return request.param


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its exit status, standard output and standard error."""

    def run(*arguments):
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def interrupt():
    """Sends Ctrl-C into a call that would otherwise run for a very long time, and expects it to stop."""

    def run(call, after=0.3):
        sender = threading.Thread(target=lambda: (time.sleep(after), os.kill(os.getpid(), signal.SIGINT)))
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                sender.start()
                call()
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            sender.join()
            signal.signal(signal.SIGINT, previous)

    return run


@pytest.fixture(scope="session")
def prose():
    """A few thousand paragraphs of English."""
    return list(stdlib_documents())


@pytest.fixture(scope="session")
def trained(prose):
    return ae.train_glove(ae.count_cooccurrences(prose, max_vocab=1203), dim=37, epochs=15, x_max=10)
