"""Tables that are not in memory: Polars LazyFrames, Dask collections, and columns of large files."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from crossentropy.core.cluster import Remote, current_client, new_keys
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.memory import table_room
from crossentropy.core.progress import report
from crossentropy.core.spilled import Keeper
from crossentropy.tables.alignment import to_wholes
from crossentropy.tables.columns import is_instance
from crossentropy.tables.frames import Whole
from crossentropy.tables.partitions import Deferred, reconciled_each
from crossentropy.tables.table import Table

Ingester = Callable[[dict[str, Any], Collection[str]], list[Table]]

_BATCH_CELLS = 2**20
_LEAST_ROWS = 256


def ingester(data: Any) -> Ingester | None:
    """What turns arguments of this one's kind into tables; None for data in memory."""
    return data.source.tabulate if isinstance(data, Deferred) else _ingester_of(data.__class__)


def is_lazy(data: Any) -> bool:
    """Whether this is a Dask collection or a Polars LazyFrame."""
    return _ingester_of(data.__class__) is not None


def column_names(data: Any) -> Any:
    """The names of a frame's columns, lazy or not, or of an Arrow table's; None for anything else."""
    if is_instance(data, "polars", "LazyFrame"):
        return data.collect_schema().names()
    return getattr(data, "column_names", getattr(data, "columns", None))


def lazily(function: Callable[[Any], Array], data: Any, empty: Array, names: Sequence[str]) -> Any:
    """function(rows) over all the rows, not yet computed: a Dask array, or a LazyFrame with these columns.

    `empty` is the result for no rows, and so shows the type and the shape.
    """
    apply = partial(_applied, function, empty)
    if is_instance(data, "polars", "LazyFrame"):
        schema = _as_frame(empty, names).schema
        return data.map_batches(
            lambda rows: _as_frame(apply(rows), names).cast(schema), schema=schema, streamable=True
        )
    return _dask_array(apply, data, empty)


@lru_cache
def _ingester_of(kind: type) -> Ingester | None:
    library = kind.__module__.partition(".")[0]
    if library == "polars" and kind.__name__ == "LazyFrame":
        return _from_polars
    return _from_dask if library == "dask" and hasattr(kind, "to_delayed") else None


def _from_polars(arguments: dict[str, Any], categorical: Collection[str]) -> list[Table]:
    """All in one query: what they share runs once, so that rows of no fixed order still match."""
    import polars as pl

    joined = pl.concat(
        [data.select(pl.struct(pl.all()).alias(name)) for name, data in arguments.items()], how="horizontal"
    )
    size = max(_BATCH_CELLS // sum(len(data.collect_schema()) for data in arguments.values()), _LEAST_ROWS)
    keeper = Keeper(table_room())

    def keep(batch: pl.DataFrame) -> Any:
        return _kept(keeper, to_wholes({part.name: part.struct.unnest() for part in batch}, categorical))

    report("Reading")
    try:
        receipts = [*map(keep, joined.collect_batches(chunk_size=size))] or [keep(joined.clear().collect())]
    except pl.exceptions.ShapeError as error:
        raise InputError(f"{' and '.join(arguments)} must have the same number of rows ({error}).") from None
    return reconciled_each(keeper.blocks(receipts))


def _from_dask(arguments: dict[str, Any], categorical: Collection[str]) -> list[Table]:
    """All in one graph, on the caller's client or else on this machine's threads."""
    from dask.task_spec import Task, TaskRef
    from dask.threaded import get

    parts = {name: _partitions(data, name, alone=len(arguments) == 1) for name, data in arguments.items()}
    side_by_side = len(set(map(len, parts.values()))) == 1
    groups = [list(parts)] if side_by_side else [[name] for name in parts]
    graph, client = _graph(each[0] for each in parts.values()), current_client()
    keeper = Keeper(table_room())
    keys: list[list[Any]] = []
    for names in groups:
        convert = partial(_named_wholes, names, () if keys else categorical)
        keys.append(own := new_keys("ingest", len(parts[names[0]]), stay=True))
        for place, key in enumerate(own):
            task = Task(key, convert, *(TaskRef(parts[name][place].key) for name in names))
            graph[key] = task if client else Task(key, partial(_kept, keeper), task)
    report("Reading")
    results = client.get(graph, keys, sync=False) if client else get(graph, keys)
    wholes = [Remote(client, each) if client else keeper.blocks(each) for each in results]
    return [table for each in wholes for table in reconciled_each(each)]


def _partitions(data: Any, name: str, alone: bool) -> list[Any]:
    """Only what stands `alone` is optimised.

    Dask would give each collection a join or a shuffle of its own, and those leave rows in no fixed order.
    """
    if data.ndim not in (1, 2):
        raise InputError(f"{name} must be a column of values or a table of rows, not {data.ndim} dimensions.")
    if not hasattr(data, "numblocks"):
        return list(data.to_delayed(optimize_graph=alone))
    rows = data.rechunk({1: -1}) if data.numblocks[1:] > (1,) else data
    return list(rows.to_delayed(optimize_graph=alone).ravel())


def _graph(parts: Iterable[Any]) -> dict[Any, Any]:
    """One graph, in which what the parts share stands once.

    The aliases of dask.dataframe.from_delayed carry wrong keys, on which Dask's optimiser of arrays fails.
    """
    from dask.task_spec import Alias

    tasks = (pair for part in parts for pair in part.dask.items())
    return {key: Alias(key, task.target) if isinstance(task, Alias) else task for key, task in tasks}


def _named_wholes(names: list[str], categorical: Collection[str], *parts: Any) -> list[Whole]:
    return to_wholes(dict(zip(names, parts, strict=True)), categorical)


def _kept(keeper: Keeper, wholes: list[Whole]) -> Any:
    return keeper.keep(
        wholes, sum(8 * whole.block.numbers.size + whole.block.codes.nbytes for whole in wholes)
    )


def _dask_array(apply: Callable[[Any], Array], data: Any, empty: Array) -> Any:
    from dask.array import Array as DaskArray
    from dask.task_spec import Task, TaskRef

    parts = _partitions(data, "X", alone=False)  # The outcomes may yet be set beside these predictions.
    keys = [(*key, 0)[: 1 + empty.ndim] for key in new_keys("predict", len(parts), stay=False)]
    graph = _graph(parts[:1]) | {
        key: Task(key, apply, TaskRef(part.key)) for key, part in zip(keys, parts, strict=True)
    }
    counts = data.chunks[0] if hasattr(data, "numblocks") else (math.nan,) * len(parts)
    return DaskArray(graph, keys[0][0], (counts, empty.shape[1:])[: empty.ndim], meta=empty)


def _applied(function: Callable[[Any], Array], empty: Array, rows: Any) -> Array:
    return function(rows) if rows.shape[0] else empty


def _as_frame(values: Array, names: Sequence[str]) -> Any:
    import polars as pl

    if values.dtype == object:
        return pl.Series(names[0], values.tolist(), pl.String).to_frame()
    return pl.from_numpy(values.reshape(len(values), len(names)), schema=list(names), orient="row")
