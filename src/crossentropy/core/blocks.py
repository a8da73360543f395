"""The sum over blocks of rows.

Almost every statistic here is a function of one block, added up over the blocks in order: a loss, a gradient,
a table of counts. An algorithm sees only `Blocks`, and so runs unchanged on threads, from disk or on a
cluster. Its functions must be pure, leave their arguments as they are, and accept a block of no rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from crossentropy.core.threads import in_order, parallel_map

Item = TypeVar("Item")
Result = TypeVar("Result")


class Blocks(ABC, Generic[Item]):
    """One item for each block of rows, wherever the items are kept.

    `map` and `sum` call function(item, *arguments). An argument that is itself `Blocks`, over the same rows,
    is replaced by its item for the same block; any other goes whole to every call.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Item]:
        """Bring the items here, one at a time."""

    @abstractmethod
    def map(self, function: Callable[..., Result], *arguments: Any) -> "Blocks[Result]":
        """Compute a new item for each block, once, and keep it where the block is."""

    @abstractmethod
    def sum(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Combine the blocks' results with `add`, first block first."""

    def nearby(self, size: float) -> "Blocks[Item]":
        """The same blocks of `size` bytes in all, for work of thousands of passes.

        A cluster takes milliseconds over the least of sums, so it hands over blocks that are small.
        """
        return self

    def room(self) -> int | None:
        """The bytes of rows that one of `tasks` may hold, or None where all rows are in memory anyway."""
        return None

    def tasks(
        self, take: Callable[..., Any], work: Callable[..., Result], count: int, *arguments: Any
    ) -> list[Result]:
        """Run `count` separate tasks, each on its own draw from the blocks. No argument may be `Blocks`.

        Task i is work(drawn, i, *arguments), where `drawn` is the sum of take(item, i, *arguments).
        """
        return parallel_map(lambda index: work(self.sum(take, index, *arguments), index, *arguments), count)


def add(left: Any, right: Any) -> Any:
    """The + of two results. Tuples, named ones too, add field by field; lists are joined, so gather."""
    if isinstance(left, tuple):
        fields = map(add, left, right)
        return type(left)(*fields) if hasattr(left, "_fields") else tuple(fields)
    return None if left is None else left + right


class Held(Blocks[Item]):
    """Blocks in memory, worked on by threads."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def map(self, function: Callable[..., Result], *arguments: Any) -> Blocks[Result]:
        return Held(parallel_map(self._task(function, arguments), len(self)))

    def sum(self, function: Callable[..., Result], *arguments: Any) -> Result:
        total: list[Result] = []

        def receive(result: Result) -> None:
            total[:] = [add(total[0], result) if total else result]

        in_order(self._task(function, arguments), len(self), receive)
        return total[0]

    def _task(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Callable[[int], Result]:
        def task(index: int) -> Result:
            own = [each.items[index] if isinstance(each, Held) else each for each in arguments]
            return function(self.items[index], *own)

        return task


def row_ranges(rows: int, cells_per_row: float = 1, least_cells: int = 0) -> list[slice]:
    """Cut rows into at least one block. The cuts depend on the shape alone, never on the threads."""
    size = max(int(max(_CELLS, least_cells) / max(cells_per_row, 2)), _LEAST_ROWS)
    count = max(-(-rows // size), 1)
    if count > _PLENTY:
        count = max(count // 2, _PLENTY)
    count += count > 1 and count % 2  # An odd last block would leave every other thread idle.
    return [slice(rows * index // count, rows * (index + 1) // count) for index in range(count)]


_CELLS = 2**19  # Enough work to hide a dispatch, which costs tens of microseconds.
_PLENTY = 32  # With so many blocks to share out, they may grow to twice that size.
_LEAST_ROWS = 256
