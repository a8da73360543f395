import multiprocessing
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from crossentropy.core.blocks import Held, row_ranges
from crossentropy.core.threads import serial_blas

PARTS = Held(np.array_split(np.random.default_rng(0).normal(size=5000) * 1e10, 50))


def total():
    return PARTS.sum(np.sum)


def test_sums_are_in_order_for_any_number_of_threads(monkeypatch):
    expected = 0.0
    for part in PARTS:
        expected += part.sum()
    for threads in "1", "2", "5":
        monkeypatch.setenv("CROSSENTROPY_THREADS", threads)
        assert total() == expected


def test_tuples_add_by_field_lists_gather_and_blocks_pair_up():
    left, right = Held([1, 2, 3]), Held([10, 20, 30])
    assert left.sum(lambda a, b, c: (a * b, [a + c]), right, 100) == (140, [101, 102, 103])


def test_the_earliest_failure_is_raised():
    def fail_from_three(number):
        if number >= 3:
            raise KeyError(number)
        return number

    with pytest.raises(KeyError, match="3"):
        Held(range(40)).sum(fail_from_three)


def test_a_failure_that_is_no_exception_never_leaves_a_partial_sum(monkeypatch):
    class Panic(BaseException):
        pass

    def panic_on_the_helper(number):
        both.wait(10)
        if threading.current_thread() is not threading.main_thread():
            raise Panic
        return number

    monkeypatch.setenv("CROSSENTROPY_THREADS", "2")
    both = threading.Barrier(2)
    with pytest.raises(Panic):
        Held([1, 2]).sum(panic_on_the_helper)


def test_a_thread_can_sum_after_the_main_one_has_ended(monkeypatch):
    script = """
import threading
from crossentropy.core.blocks import Held
Held([1, 2]).sum(abs)
threading.Thread(target=lambda: (threading.main_thread().join(), print(Held([3, 4]).sum(abs)))).start()
"""
    monkeypatch.setenv("CROSSENTROPY_THREADS", "2")
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60) == "7\n"


def test_many_callers_leave_blas_as_they_found_it():
    with serial_blas():
        pass
    before = threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: total(), range(32))) == {total()}
    assert threadpool_info() == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_can_sum():
    expected = total()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python and Polars warn of any fork in a process with threads.
        child = multiprocessing.get_context("fork").Process(target=lambda: exit(int(total() != expected)))
        child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.parametrize("rows", [0, 1, 1000, 3_000_001])
def test_ranges_cover_the_rows_once(rows):
    ranges = row_ranges(rows, 7)
    assert [each.start for each in ranges] + [rows] == [0] + [each.stop for each in ranges]
