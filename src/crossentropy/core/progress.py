"""The callback through which long work says how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, fraction: float | None = None) -> None:
    """Tell the listener, if there is one, what is being done and (where known) how much of it is done."""
    if listener := _listener.get():
        listener(stage, fraction)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the reports of the enclosed work to `listener`; None silences them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
