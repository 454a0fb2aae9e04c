"""NumPy work on our own threads."""

import itertools
import threading
import time

import pytest
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from alphaembed._parallel import _blas, one_blas_thread
from alphaembed._running import Run


def blas_threads():
    ours = {library["filepath"] for library in _blas(False).info()}
    return {library["num_threads"] for library in threadpool_info() if library["filepath"] in ours}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_results_keep_their_order(threads, count):
    assert list(Run(threads).map(lambda x: x * x, range(count))) == [x * x for x in range(count)]


def test_items_are_taken_only_a_little_ahead_and_no_thread_is_left():
    before, items = threading.active_count(), itertools.count()
    results = Run(3).map(str, items)
    assert list(itertools.islice(results, 10)) == [str(x) for x in range(10)]
    results.close()
    assert next(items) <= 10 + 2 * 3
    assert threading.active_count() == before


@pytest.mark.parametrize("threads", [1, 3])
def test_blas_has_one_thread_inside_and_its_own_number_afterwards_even_after_an_error(threads):
    if not blas_threads():
        pytest.skip("this NumPy's BLAS has no setting for threads")
    with threadpool_limits(2, "blas"):
        assert list(Run(threads).map(lambda _: blas_threads(), range(9))) == [{1}] * 9
        with pytest.raises(ZeroDivisionError):
            list(Run(threads).map(lambda x: 1 / (x - 4), range(9)))
        assert blas_threads() == {2}
        first, second = (Run(threads).map(str, range(9)) for _ in range(2))
        assert [next(first), next(second)] == ["0", "0"]
        assert list(first) == list(second)
        assert blas_threads() == {2}


def test_threads_that_overlap_never_leave_blas_at_one_thread(monkeypatch):
    if not blas_threads():
        pytest.skip("this NumPy's BLAS has no setting for threads")
    limit, delays = ThreadpoolController.limit, [0.1, 0.05]

    def slow_limit(self, **options):
        """Lets both threads look at BLAS before the first one limits it."""
        time.sleep(delays.pop())
        return limit(self, **options)

    def in_a_thread(function, *arguments):
        thread = threading.Thread(target=function, args=arguments)
        thread.start()
        return thread

    # Not from this thread: while it holds a limit, threadpoolctl may ignore the others.
    before = ThreadpoolController().limit(limits=None)
    in_a_thread(threadpool_limits, 2, "blas").join()
    with monkeypatch.context() as patch:
        patch.setattr(ThreadpoolController, "limit", slow_limit)
        for thread in [in_a_thread(one_blas_thread()(time.sleep), 0.15) for _ in range(2)]:
            thread.join()
    with before:
        assert blas_threads() == {2}
