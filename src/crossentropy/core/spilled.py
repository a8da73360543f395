"""Blocks on disk, for tables larger than memory.

Large arrays are written once to temporary files, and mapped back while a function works on their block. The
files have no names, so the system takes them back however the process ends.
"""

import copy
import io
import mmap
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.blocks import Blocks, Held, Item, Result
from crossentropy.core.jit import Array
from crossentropy.core.memory import table_room
from crossentropy.core.threads import thread_count

_LARGE = 2**14  # Anything smaller stays in memory.


class Spilled(Blocks[Item]):
    """Blocks on disk, worked on by threads."""

    def __init__(self, records: Sequence[Any]) -> None:
        """The records are items that have been stored, or small ones as they are."""
        self.records = Held(records)

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Item]:
        return (copy.deepcopy(_restored(record)) for record in self.records)

    def map(self, function: Callable[..., Result], *arguments: Any) -> Blocks[Result]:
        return Spilled(list(self.records.map(_stored_call, function, _Store(), *_held(arguments))))

    def sum(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return self.records.sum(_detached_call, function, *_held(arguments))

    def room(self) -> int:
        return table_room() // thread_count()


class Keeper:
    """Takes items as they come, from any thread: into memory while `room` bytes last, and then to disk."""

    def __init__(self, room: int) -> None:
        self.room, self.store, self.lock = room, _Store(), threading.Lock()

    def keep(self, item: Any, size: int) -> Any:
        """A receipt for an item of this many bytes."""
        with self.lock:
            self.room -= size
            fits = self.room > 0
        return item if fits else _record(item, self.store)

    def blocks(self, receipts: Sequence[Any]) -> Blocks[Any]:
        """The items, in the order of their receipts."""
        return Held(receipts) if self.room > 0 else Spilled(receipts)


class _Store:
    """A temporary file that is only added to. It lasts while any record refers to it."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(prefix="crossentropy-", buffering=0)  # noqa: SIM115
        self.lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def put(self, content: Array) -> "_Extent":
        with self.lock:
            offset = self.file.seek(-self.file.tell() % mmap.ALLOCATIONGRANULARITY, io.SEEK_CUR)
            try:
                while (done := self.file.tell() - offset) < content.nbytes:
                    self.file.write(content[done:].data)
            except OSError as error:
                cause = f"{error.strerror}. The table needs temporary space: set TMPDIR to a larger disk"
                raise OSError(error.errno, cause, tempfile.gettempdir()) from None
        return _Extent(self, offset, content.nbytes)


class _Extent(NamedTuple):
    store: _Store
    offset: int
    size: int

    def mapped(self) -> "_Mapping":
        mapping = _Mapping(self.store.file.fileno(), self.size, offset=self.offset, access=mmap.ACCESS_COPY)
        mapping.extent = self
        return mapping


class _Mapping(mmap.mmap):
    extent: _Extent


class _View(NamedTuple):
    """An array that lies in an extent."""

    extent: _Extent
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    writeable: bool  # Part of a kernel's signature, so a change would compile the kernel again.

    def array(self) -> Array:
        array: Array = np.ndarray(self.shape, self.dtype, self.extent.mapped(), self.offset, self.strides)
        array.flags.writeable = self.writeable
        return array


class _Record(NamedTuple):
    """A pickled item, whose large arrays are numbers in the list of views."""

    skeleton: bytes | _Extent
    views: list[_View]


def _record(item: Any, store: _Store) -> _Record:
    pickler = _Pickler(stream := io.BytesIO(), store)
    pickler.dump(item)
    skeleton = stream.getvalue()
    small = len(skeleton) < _LARGE
    return _Record(skeleton if small else store.put(np.frombuffer(skeleton, np.uint8)), pickler.views)


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, store: _Store) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.store = store
        self.views: list[_View] = []

    def persistent_id(self, value: Any) -> int | None:
        if type(value) is not np.ndarray or value.nbytes < _LARGE or value.dtype.hasobject:
            return None
        self.views.append(_existing_view(value) or _new_view(value, self.store))
        return len(self.views) - 1


def _existing_view(array: Array) -> _View | None:
    """Where an array already is, if a function has passed on all or part of one that it was given."""
    base: Any = array
    while isinstance(base, np.ndarray):
        base = base.base
    if not isinstance(base, _Mapping):
        return None
    offset = array.ctypes.data - np.frombuffer(base, np.uint8).ctypes.data
    return _View(base.extent, offset, array.shape, array.strides, array.dtype, array.flags.writeable)


def _new_view(array: Array, store: _Store) -> _View:
    whole = array if array.flags.forc else array.copy("K")
    extent = store.put(whole.ravel("K").view(np.uint8))
    return _View(extent, 0, whole.shape, whole.strides, whole.dtype, array.flags.writeable)


def _restored(record: Any) -> Any:
    if not isinstance(record, _Record):
        return record
    skeleton = record.skeleton if isinstance(record.skeleton, bytes) else record.skeleton.mapped()[:]
    return _Unpickler(skeleton, record.views).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, skeleton: bytes, views: list[_View]) -> None:
        super().__init__(io.BytesIO(skeleton))
        self.views = views

    def persistent_load(self, number: int) -> Array:
        return self.views[number].array()


def _held(arguments: tuple[Any, ...]) -> list[Any]:
    return [each.records if isinstance(each, Spilled) else each for each in arguments]


def _stored_call(record: Any, function: Callable[..., Any], store: _Store, *arguments: Any) -> _Record:
    return _record(function(_restored(record), *map(_restored, arguments)), store)


def _detached_call(record: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """A result may be a view of its block, which a copy keeps from staying mapped."""
    return copy.deepcopy(function(_restored(record), *map(_restored, arguments)))
