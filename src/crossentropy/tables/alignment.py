"""The rows of several arguments, matched with each other."""

from collections.abc import Collection
from typing import Any

import numpy as np

from crossentropy.core.errors import InputError, counted, remark
from crossentropy.tables.columns import is_instance
from crossentropy.tables.frames import Whole, to_whole
from crossentropy.tables.table import Table


def to_wholes(arguments: dict[str, Any], categorical: Collection[str]) -> list[Whole]:
    """Convert arguments in memory. The columns of the first that `categorical` names become categories."""
    aligned = enumerate(_by_index(arguments).items())
    return [to_whole(data, name, () if place else categorical) for place, (name, data) in aligned]


def _by_index(arguments: dict[str, Any]) -> dict[str, Any]:
    """Put pandas arguments whose indexes hold the same labels into the order of the first."""
    indexed = [name for name, data in arguments.items() if _is_indexed(data)]
    return arguments | {
        name: _reordered(
            name, arguments[name], arguments[name].index, indexed[0], arguments[indexed[0]].index
        )
        for name in indexed[1:]
    }


def lazy_index(arguments: dict[str, Any]) -> dict[str, Any]:
    """Where a Dask frame stands beside pandas arguments, one more argument: the hashes of its index.

    dask.dataframe.from_pandas sorts the rows, so their positions would not match.
    """
    frames = [(name, data) for name, data in arguments.items() if hasattr(type(data), "map_partitions")]
    if not (frames and any(map(_is_indexed, arguments.values()))):
        return {}
    name, frame = frames[0]
    return {f"the Dask frame {name}": frame.map_partitions(_hashed_index, meta=(None, "uint64"))}


def by_lazy_index(arguments: dict[str, Any], lead: str, hashes: Table) -> dict[str, Any]:
    """Put pandas arguments into the order of the rows whose `lazy_index` this is."""
    import pandas as pd

    order = pd.Index(np.concatenate([block.numbers[:, 0] for block in hashes.blocks]))
    return arguments | {
        name: _reordered(name, data, pd.Index(_hashed_index(data)), lead, order)
        for name, data in arguments.items()
        if _is_indexed(data)
    }


def _is_indexed(data: Any) -> bool:
    return is_instance(data, "pandas", "Series") or is_instance(data, "pandas", "DataFrame")


def _hashed_index(data: Any) -> Any:
    import pandas as pd

    return pd.util.hash_pandas_object(data.index)


def _reordered(name: str, data: Any, index: Any, lead: str, order: Any) -> Any:
    if len(index) != len(order) or index.equals(order) or not (index.is_unique and order.is_unique):
        return data
    if (places := index.get_indexer(order)).min(initial=0) < 0:
        return data
    remark(
        f"The rows of {name} were matched to those of {lead} by their index, which is in another order. "
        "To match them by position, pass .to_numpy()."
    )
    return data.iloc[places]


def check_lengths(rows: dict[str, int]) -> None:
    """Refuse arguments with different numbers of rows."""
    first, expected = next(iter(rows.items()))
    for name, found in rows.items():
        if found != expected:
            raise InputError(f"{first} has {counted(expected, 'row')}, but {name} has {found:,}.")
