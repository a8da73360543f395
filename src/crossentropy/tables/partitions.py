"""Partitions that were converted one by one, to tables whose blocks share one schema.

A partition knows only its own rows: it may be empty, lack a level, or hold nothing but gaps in a column that
is text elsewhere. One sum finds what they hold together, and one map renumbers their codes.
"""

import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np

from crossentropy.core.blocks import Blocks, Held
from crossentropy.core.cluster import Remote
from crossentropy.core.errors import InputError, listing
from crossentropy.core.jit import Array
from crossentropy.core.memory import table_room
from crossentropy.core.spilled import Keeper, Spilled
from crossentropy.tables.frames import Whole, is_sparse
from crossentropy.tables.table import MISSING, Block, Kind, Level, Schema, Table

MOST_LEVELS = 2**20
_WIDENING: tuple[Kind, ...] = ("boolean", "integer", "number")


class Deferred:
    """Columns that are still to be read: source.tabulate(several of them, categorical) gives their tables."""

    source: Any


@dataclass
class _Contents:
    """What some partitions hold. `kinds` has the kinds seen in each column, where it had any value;
    `levels` has None for a column with too many.
    """

    schema: Schema
    vector: bool
    kinds: dict[str, set[Kind]]
    levels: dict[str, set[Level] | None]
    dtypes: set[np.dtype[Any]]

    def __add__(self, other: "_Contents") -> "_Contents":
        """Adds in place: copying the levels for every partition would take quadratic time."""
        if odd := sorted(self.kinds.keys() ^ other.kinds.keys()):
            raise InputError(
                f"Some partitions have {listing(odd)} and others do not. All need the same columns."
            )
        for name, kinds in other.kinds.items():
            self.kinds[name] |= kinds
        for name, levels in other.levels.items():
            own = self.levels.setdefault(name, set())
            if own is not None and levels is not None:
                own |= levels
            if own is None or levels is None or len(own) > MOST_LEVELS:
                self.levels[name] = None
        self.dtypes |= other.dtypes
        return self


@dataclass(frozen=True)
class _Counted(Table):
    """A table that remembers its blocks' numbers of rows, which would take a pass to learn."""

    counts: Sequence[int] = ()


def reconciled_each(wholes: Blocks[list[Whole]]) -> list[Table]:
    """The tables of several arguments whose partitions were converted side by side."""
    tables: list[Table] = []
    for place, (contents, counts, sparse) in enumerate(wholes.sum(_describe_each)):
        schema, starts = _shared_schema(contents), Held([0, *accumulate(counts[:-1])])
        dtype = np.result_type(*contents.dtypes or [np.float64])
        blocks = wholes.map(_conformed, place, starts, schema, dtype)
        tables.append(_Counted(schema, sum(counts), blocks, contents.vector, bool(sparse), counts))
    return tables


def placed(items: Sequence[Any], client: Any, size: int = 0) -> Blocks[Any]:
    """Small descriptions of partitions, where the `size` bytes that will be made from them should be kept."""
    if client is not None:
        return Remote(client, items)
    return Spilled(items) if size > table_room() else Held(items)


def cut_like(table: Table, lead: Table) -> Table:
    """A table with the same number of rows as `lead`, in blocks that are cut and kept as its are."""
    have, want = _counts(table), _counts(lead)
    if have == want and type(table.blocks) is type(lead.blocks):
        return table
    table = _Counted(table.schema, table.rows, table.blocks, table.vector, table.sparse, want)
    starts, home = [0, *accumulate(want)], lead.blocks
    if isinstance(home, Remote) and isinstance(table.blocks, Remote):
        groups = _overlapping(zip(table.blocks.futures, have, strict=True), starts)
        bounds = Held(starts[:-1]), Held(starts[1:])
        return replace(table, blocks=Remote(home.client, list(groups)).map(_joined, *bounds))
    blocks = map(_joined, _overlapping(zip(table.blocks, have, strict=True), starts), starts, starts[1:])
    if isinstance(home, Remote):
        return replace(table, blocks=Remote(home.client, list(blocks)).map(Block._make))
    keeper = Keeper(0 if isinstance(home, Spilled) else sys.maxsize)
    return replace(table, blocks=keeper.blocks([keeper.keep(block, 0) for block in blocks]))


def _describe_each(wholes: list[Whole]) -> tuple[Any, ...]:
    return tuple(map(_describe, wholes))


def _describe(whole: Whole) -> tuple[_Contents, list[int], int]:
    schema, numbers = whole.schema, whole.block.numbers
    levels: dict[str, set[Level] | None] = {name: set(found) for name, found in schema.levels.items()}
    blank = {name for name, found in levels.items() if not found} | _blank_numbers(schema, numbers)
    kinds = {
        name: set() if name in blank else {kind}
        for name, kind in zip(schema.names, schema.kinds, strict=True)
    }
    dtypes = {numbers.dtype} if whole.block.rows else set()
    if blank and whole.block.rows and any(name in levels for name in blank):
        dtypes.add(np.dtype(np.float64))  # The blank column may prove to be numeric, and need NaN.
    contents = _Contents(replace(schema, levels={}), whole.vector, kinds, levels, dtypes)
    return contents, [whole.block.rows], int(is_sparse(numbers))


def _blank_numbers(schema: Schema, numbers: Any) -> set[str]:
    if is_sparse(numbers):
        return set()
    suspects = np.flatnonzero(np.isnan(numbers[:1]).all(axis=0))
    names = list(schema.numeric)
    return {names[place] for place in suspects if np.isnan(numbers[:, place]).all()}


def _shared_schema(contents: _Contents) -> Schema:
    schema = contents.schema
    kinds = {
        name: _shared_kind(name, contents.kinds[name] or {declared})
        for name, declared in zip(schema.names, schema.kinds, strict=True)
    }
    levels: dict[str, Sequence[Level]] = {}
    for name in [name for name, kind in kinds.items() if kind == "category"]:
        found = contents.levels[name]
        if found is None:
            kinds[name], levels[name] = "identifier", []
        elif len({isinstance(value, str) for value in found}) > 1:
            raise _mixture(name, {"category", "number"})
        else:
            levels[name] = sorted(found)
    return replace(schema, kinds=tuple(kinds.values()), levels=levels)


def _shared_kind(name: str, kinds: set[Kind]) -> Kind:
    if len(kinds) > 1 and not kinds <= set(_WIDENING):
        raise _mixture(name, kinds)
    return max(kinds, key=_WIDENING.index) if len(kinds) > 1 else next(iter(kinds))


def _mixture(name: str, kinds: set[Kind]) -> InputError:
    words = sorted("text" if kind == "category" else f"{kind}s" for kind in kinds)
    return InputError(
        f"Column {name!r} holds {words[0]} in one part of the table and {words[1]} in another. "
        "Give it one type everywhere."
    )


def _conformed(wholes: list[Whole], which: int, start: int, schema: Schema, dtype: np.dtype[Any]) -> Block:
    whole = wholes[which]
    own, (numbers, own_codes, _), rows = whole.schema, whole.block, whole.block.rows
    if own.numeric != schema.numeric:
        numbers = np.empty((rows, len(schema.numeric)), dtype, order="F")
        for name, place in schema.numeric.items() if rows else ():
            numbers[:, place] = whole.block.numbers[:, own.numeric[name]] if name in own.numeric else np.nan
    codes = np.full((rows, len(schema.categorical)), MISSING, np.int32, order="F")
    for name, place in schema.categorical.items():
        if name in own.categorical:
            renumber = _renumbering(own.levels[name], schema.levels[name])
            codes[:, place] = renumber[own_codes[:, own.categorical[name]]]
    return Block(numbers.astype(dtype, copy=False), codes, start)


def _renumbering(own: Sequence[Any], shared: Sequence[Any]) -> Array:
    """An identifier lists no levels, so all its values become 0. The last entry serves a missing code."""
    places = [bisect_left(shared, level) for level in own] if shared else [0] * len(own)
    return np.array([*places, MISSING], np.int32)


def _counts(table: Table) -> Sequence[int]:
    return table.counts if isinstance(table, _Counted) else [block.rows for block in table.blocks]


def _overlapping(blocks: Iterator[tuple[Any, int]], starts: list[int]) -> Iterator[list[Any]]:
    """For each range of rows between two starts, the blocks that hold them: one at least."""
    block, reached = next(blocks)
    group = [block]
    for stop in starts[1:]:
        while reached < stop:
            block, rows = next(blocks)
            group, reached = [*group, block], reached + rows
        yield group
        group = group[-1:]


def _joined(blocks: list[Block], start: int, stop: int) -> Block:
    cuts = [slice(max(start - block.start, 0), stop - block.start) for block in blocks]
    numbers = [block.numbers[rows] for block, rows in zip(blocks, cuts, strict=True)]
    codes = np.concatenate([block.codes[rows] for block, rows in zip(blocks, cuts, strict=True)])
    if is_sparse(numbers[0]):
        from scipy.sparse import vstack

        return Block(vstack(numbers, format="csr"), codes, start)
    return Block(numbers[0] if len(numbers) == 1 else np.concatenate(numbers), codes, start)
