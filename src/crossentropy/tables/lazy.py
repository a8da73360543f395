"""Tables that are not in memory: Polars LazyFrames, Dask collections, and columns of large files."""

import math
import uuid
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from crossentropy.core.cluster import Remote, current_client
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
    """Several are not optimised apart, which could shuffle each one's rows in another way."""
    parts = {name: _partitions(data, name, optimise=len(arguments) == 1) for name, data in arguments.items()}
    if len(set(map(len, parts.values()))) == 1:
        return _computed(parts, categorical)
    apart = enumerate(parts.items())
    return [_computed({name: each}, () if place else categorical)[0] for place, (name, each) in apart]


def _partitions(data: Any, name: str, optimise: bool) -> list[Any]:
    if data.ndim not in (1, 2):
        raise InputError(f"{name} must be a column of values or a table of rows, not {data.ndim} dimensions.")
    if not hasattr(data, "numblocks"):
        return list(data.to_delayed(optimize_graph=optimise))
    rows = data.rechunk({1: -1}) if data.numblocks[1:] > (1,) else data
    return list(rows.to_delayed(optimize_graph=optimise).ravel())


def _computed(parts: dict[str, list[Any]], categorical: Collection[str]) -> list[Table]:
    """On the caller's client, or without one on this machine's threads."""
    from dask.task_spec import Task, TaskRef
    from dask.threaded import get

    client, keeper = current_client(), Keeper(table_room())
    graph = _graph(each[0] for each in parts.values())
    convert = partial(_named_wholes, list(parts), categorical)
    name, rows = f"ingest-{uuid.uuid4().hex}", list(zip(*parts.values(), strict=True))
    keys = [(name, place) for place in range(len(rows))]
    for key, together in zip(keys, rows, strict=True):
        task = Task(key, convert, *(TaskRef(part.key) for part in together))
        graph[key] = task if client else Task(key, partial(_kept, keeper), task)
    report("Reading")
    return reconciled_each(
        Remote(client, client.get(graph, keys, sync=False)) if client else keeper.blocks(get(graph, keys))
    )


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

    parts, name = _partitions(data, "X", optimise=True), f"predict-{uuid.uuid4().hex}"
    graph = _graph(parts[:1])
    for place, part in enumerate(parts):
        key = (name, place, 0)[: 1 + empty.ndim]
        graph[key] = Task(key, apply, TaskRef(part.key))
    counts = data.chunks[0] if hasattr(data, "numblocks") else (math.nan,) * len(parts)
    return DaskArray(graph, name, (counts, empty.shape[1:])[: empty.ndim], meta=empty)


def _applied(function: Callable[[Any], Array], empty: Array, rows: Any) -> Array:
    return function(rows) if rows.shape[0] else empty


def _as_frame(values: Array, names: Sequence[str]) -> Any:
    import polars as pl

    if values.dtype == object:
        return pl.Series(names[0], values.tolist(), pl.String).to_frame()
    return pl.from_numpy(values.reshape(len(values), len(names)), schema=list(names), orient="row")
