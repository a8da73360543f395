"""Work on threads whose result does not depend on how many there are."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_stop: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("stop", default=None)


class _AbandonedError(Exception):
    """Ends a task whose result is no longer wanted."""


def thread_count() -> int:
    """CROSSENTROPY_THREADS if it is set, else the processors that this process may use."""
    chosen = os.environ.get("CROSSENTROPY_THREADS", "")
    if chosen.isdecimal():
        return max(int(chosen), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(task: Callable[[int], Result], count: int, receive: Callable[[Result], None]) -> None:
    """Run task(0) to task(count - 1) on threads, and pass their results to `receive` in that order.

    The caller works too, so Ctrl-C is heard between tasks. Of several failures the earliest task's is raised.
    Tasks that start tasks run them on their own thread.
    """
    helpers = 0 if count < 2 or _stop.get() else min(thread_count(), count) - 1
    if not helpers:
        for index in range(count):
            checkpoint()
            receive(task(index))
        return
    team = _Team(task, count, receive)
    with serial_blas():
        try:
            with suppress(RuntimeError):  # No thread is to be had under a limit, or once the main one ends.
                for _ in range(helpers):
                    _pool().submit(contextvars.copy_context().run, team.work)
            contextvars.copy_context().run(team.work)
            team.wait()
        finally:
            team.stop.set()
    if team.failures:
        raise team.failures[min(team.failures)]


def parallel_map(task: Callable[[int], Result], count: int) -> list[Result]:
    """[task(0), ..., task(count - 1)], computed on threads."""
    results: list[Result] = []
    in_order(task, count, results.append)
    return results


def checkpoint() -> None:
    """A long task calls this now and then, and ends here after Ctrl-C or another task's failure."""
    stop = _stop.get()
    if stop and stop.is_set():
        raise _AbandonedError


class _Team:
    def __init__(self, task: Callable[[int], Any], count: int, receive: Callable[[Any], None]) -> None:
        self.task, self.receive = task, receive
        self.tickets = iter(range(count))
        self.early: dict[int, Any] = {}
        self.failures: dict[int, BaseException] = {}
        self.due = self.working = 0
        self.lock, self.stop = threading.Condition(), threading.Event()

    def work(self) -> None:
        _stop.set(self.stop)
        with self.lock:
            self.working += 1
        try:
            while not self.stop.is_set() and (index := next(self.tickets, None)) is not None:
                self._attempt(index)
        finally:
            with self.lock:
                self.working -= 1
                self.lock.notify()

    def wait(self) -> None:
        """For those who have begun. A helper who comes later finds nothing left to do."""
        with self.lock:
            self.lock.wait_for(lambda: not self.working)

    def _attempt(self, index: int) -> None:
        try:
            self._deliver(index, self.task(index))
        except _AbandonedError:
            pass
        except BaseException as failure:  # A panic in Polars is no Exception.
            self.failures[index] = failure
            self.stop.set()

    def _deliver(self, index: int, result: Any) -> None:
        with self.lock:
            self.early[index] = result
            while self.due in self.early:
                self.receive(self.early.pop(self.due))
                self.due += 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="crossentropy")


class _Blas:
    """The BLAS libraries of NumPy and SciPy, and how many callers hold them to one thread."""

    def __init__(self) -> None:
        import scipy.linalg  # noqa: F401  Loads SciPy's BLAS, so that the controller finds it.
        from threadpoolctl import ThreadpoolController

        self.libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self.holders = 0
        self.before: list[int] = []

    def hold(self) -> None:
        self.holders += 1
        if self.holders == 1:
            self.before = [library.get_num_threads() for library in self.libraries]
            for library in self.libraries:
                library.set_num_threads(1)

    def release(self) -> None:
        self.holders -= 1
        if self.holders == 0:
            for library, threads in zip(self.libraries, self.before, strict=True):
                library.set_num_threads(threads)


_blas = cache(_Blas)
_blas_lock = cache(threading.Lock)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its pools fight ours and each other, and their count changes its rounding."""
    with _blas_lock():
        blas = _blas()
        blas.hold()
    try:
        yield
    finally:
        with _blas_lock():
            blas.release()


def _forget_threads() -> None:
    """A forked child has none of its parent's threads, and may have inherited a held lock."""
    _pool.cache_clear()
    _blas_lock.cache_clear()
    _blas_lock()


_blas_lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
