"""What a lesson yields, beside the blocks of any document, and the check of a student's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.reports.document import Block, Table


@dataclass(frozen=True)
class Amounts:
    """Named amounts of information in nats, which become a table in the units that the reader chose."""

    title: str
    nats: Mapping[str, float]
    digits: int = 6


Part = Block | Amounts


def values(title: str, named: Mapping[str, Any], digits: int = 6) -> Table:
    """A table of named values that are not amounts of information."""
    return Table([title, "value"], list(named.items()), digits)


def checked_labels(labels: Sequence[float], rows: int) -> Array:
    """One label, 0 or 1, for each of a lesson's rows."""
    if len(labels) != rows or not set(labels) <= {0, 1}:
        raise InputError(f"This lesson has {rows} rows, and needs a label of 0 or 1 for each.")
    return np.array(labels, int)
