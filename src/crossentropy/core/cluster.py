"""Blocks on the workers of a Dask cluster.

Every item is the result of a task, never data sent from here, so that the scheduler can make it again when
its worker dies.
"""

import logging
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any

from crossentropy.core.blocks import Blocks, Held, Item, Result, add
from crossentropy.core.errors import InputError
from crossentropy.core.memory import TABLE_SHARE, table_room
from crossentropy.core.threads import serial_blas

_FAN_IN = 32  # The most results that one task, or the caller, adds up.
_SMALL = 2**24  # No more bytes than the sample that starts a large logistic fit.
_STAYING = "split-stage"  # Idle workers steal tasks and copy their inputs, but Dask exempts this prefix.


def current_client() -> Any:
    """The caller's Dask client, or None."""
    try:
        return sys.modules["distributed"].get_client()
    except (KeyError, ValueError):
        return None


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install it with: pip install 'dask[dataframe,distributed]', "
            "or install this package with its extra 'cluster'."
        ) from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with _without_tracebacks(client), client:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            raise InputError(
                f"The scheduler has no workers. Start some with: dask worker {address}"
            ) from None
        try:
            yield client
        except KilledWorker:
            raise OSError("One task keeps killing its worker. Give the workers more memory") from None
        except CancelledError as error:
            reason = getattr(error, "reason", None) or "cancelled"
            raise OSError(f"The cluster at {address} gave up the work ({reason})") from None


@contextmanager
def _without_tracebacks(client: Any) -> Iterator[None]:
    """A client logs one for each task that Ctrl-C or a lost scheduler cuts short."""
    client.loop.asyncio_loop.set_exception_handler(lambda _loop, _context: None)
    log = logging.getLogger("distributed.client")
    before, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = before


def new_keys(name: str, count: int, stay: bool) -> list[tuple[Any, ...]]:
    """Keys for one task a block. Those that `stay` run where their input is."""
    group = f"{_STAYING}-{name}_{uuid.uuid4().hex}" if stay else f"{name}-{uuid.uuid4().hex}"
    return [(group, place) for place in range(count)]


class Remote(Blocks[Item]):
    """Blocks that stay on their workers. Functions and arguments go to them, and only sums come back."""

    def __init__(self, client: Any, futures: Sequence[Any]) -> None:
        """The futures may also be small items as they are, which then travel with each task."""
        self.client, self.futures = client, futures

    def __len__(self) -> int:
        return len(self.futures)

    def __iter__(self) -> Iterator[Item]:
        return (self.client.gather(future) for future in self.futures)

    def map(self, function: Callable[..., Result], *arguments: Any) -> Blocks[Result]:
        """Returns at once. A failure is raised by the first sum that needs the block."""
        return Remote(self.client, self._submit(function, arguments))

    def sum(self, function: Callable[..., Result], *arguments: Any) -> Result:
        futures = self._submit(function, arguments)
        while len(futures) > _FAN_IN:
            groups = [futures[start : start + _FAN_IN] for start in range(0, len(futures), _FAN_IN)]
            futures = self.client.map(_total, groups, pure=False)
        return _total(self._gathered(futures))

    def nearby(self, size: float) -> Blocks[Item]:
        return Held(self._gathered(self.futures)) if size <= _SMALL else self

    def room(self) -> int:
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        shares = (
            (each["memory_limit"] // TABLE_SHARE or table_room()) // each["nthreads"] for each in workers
        )
        return int(min(shares, default=table_room()))

    def tasks(
        self, take: Callable[..., list[Any]], work: Callable[..., Result], count: int, *arguments: Any
    ) -> list[Result]:
        """In rounds of one task a thread, so that no more samples exist at once than can be worked on."""
        results: list[Result] = []
        threads = max(sum(self.client.nthreads().values()), 1)
        for first in range(0, count, threads):
            futures = []
            for index in range(first, min(first + threads, count)):
                job = _job(partial(_work_on_sum, work), (index, *arguments))
                pieces = self._submit(take, (index, *arguments))
                futures.append(self.client.submit(job, pieces, key=f"member-{uuid.uuid4().hex}"))
            results += self._gathered(futures)
        return results

    def _gathered(self, futures: Sequence[Any]) -> list[Any]:
        """Of several failures the earliest block's is raised, whichever happens first."""
        try:
            return self.client.gather(futures)
        except InputError:
            return [future.result() for future in futures]

    def _submit(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> list[Any]:
        own = [each.items if isinstance(each, Held) else each.futures for each in arguments if _split(each)]
        name = getattr(function, "__name__", "block").strip("_")
        held = any(isinstance(each[0], sys.modules["distributed"].Future) for each in (self.futures, *own))
        keys = new_keys(name, len(self), stay=held)
        return self.client.map(_job(function, arguments), self.futures, *own, key=keys)


def _split(argument: object) -> bool:
    return isinstance(argument, Held | Remote)


def _job(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """Arguments are pickled once for all tasks, which also keeps Dask from searching and rebuilding them."""
    places = [place for place, each in enumerate(arguments) if _split(each)]
    shared = [None if _split(each) else each for each in arguments]
    return partial(_run, pickle.dumps((function, shared, places), pickle.HIGHEST_PROTOCOL))


def _run(job: bytes, item: Any, *own: Any) -> Any:
    function, arguments, places = pickle.loads(job)
    for place, each in zip(places, own, strict=True):
        arguments[place] = each
    with serial_blas():
        return function(item, *arguments)


def _total(results: list[Result]) -> Result:
    return reduce(add, results)


def _work_on_sum(work: Callable[..., Result], pieces: list[Any], *arguments: Any) -> Result:
    return work(_total(pieces), *arguments)
