"""The rows of several arguments, matched with each other."""

from collections.abc import Collection
from typing import Any

from crossentropy.core.errors import InputError, counted, remark
from crossentropy.tables.columns import is_instance
from crossentropy.tables.frames import Whole, to_whole


def to_wholes(arguments: dict[str, Any], categorical: Collection[str]) -> list[Whole]:
    """Convert arguments in memory. The columns of the first that `categorical` names become categories."""
    aligned = enumerate(_by_index(arguments).items())
    return [to_whole(data, name, () if place else categorical) for place, (name, data) in aligned]


def _by_index(arguments: dict[str, Any]) -> dict[str, Any]:
    """Put pandas arguments whose indexes hold the same labels into the order of the first."""
    indexed = [
        name
        for name, data in arguments.items()
        if is_instance(data, "pandas", "Series") or is_instance(data, "pandas", "DataFrame")
    ]
    aligned = dict(arguments)
    for name in indexed[1:]:
        lead, index = arguments[indexed[0]].index, arguments[name].index
        if len(index) != len(lead) or index.equals(lead) or not (index.is_unique and lead.is_unique):
            continue
        if (places := index.get_indexer(lead)).min() >= 0:
            remark(
                f"The rows of {name} were matched to those of {indexed[0]} by their index, which is in "
                "another order. To match them by position, pass .to_numpy()."
            )
            aligned[name] = arguments[name].iloc[places]
    return aligned


def check_lengths(rows: dict[str, int]) -> None:
    """Refuse arguments with different numbers of rows."""
    first, expected = next(iter(rows.items()))
    for name, found in rows.items():
        if found != expected:
            raise InputError(f"{first} has {counted(expected, 'row')}, but {name} has {found:,}.")
