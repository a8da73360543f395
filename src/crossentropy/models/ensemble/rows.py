"""Rows in the compact form in which members hold them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from crossentropy.core.jit import Array


class Rows(NamedTuple):
    """A float32 `values` matrix of squashed numbers and level codes, and the wide inputs in CSR form.

    Row i has the wide inputs places[starts[i]:starts[i + 1]], in the matching `amounts`. Rows that are only
    to be predicted have no columns of `targets`.
    """

    values: Array
    starts: Array
    places: Array
    amounts: Array
    targets: Array

    def compact(self, chosen: Array) -> tuple["Rows", Array]:
        """As a `Source`, these rows are ready."""
        return self, chosen

    def take(self, chosen: Array) -> "Rows":
        """A copy of the rows with these numbers."""
        lengths = np.diff(self.starts)[chosen]
        starts = np.append(0, np.cumsum(lengths))
        cells = np.repeat(self.starts[chosen] - starts[:-1], lengths) + np.arange(starts[-1])
        return Rows(
            self.values[chosen], starts, self.places[cells], self.amounts[cells], self.targets[chosen]
        )


class Source(Protocol):
    """Where a member gets its rows."""

    @property
    def targets(self) -> Array: ...

    def compact(self, chosen: Array) -> tuple[Rows, Array]:
        """Compact rows that include the chosen ones, and the numbers of those among them."""


class Sample(NamedTuple):
    """Rows of positive weight. `start` is the table's row number at which their block began."""

    rows: Rows
    weights: Array
    start: int = 0

    def take(self, chosen: Array) -> "Sample":
        """A copy of the rows with these numbers."""
        return Sample(self.rows.take(chosen), self.weights[chosen], self.start)


def joined(samples: Sequence[Sample]) -> Sample:
    """Several samples as one."""
    if len(samples) == 1:
        return samples[0]
    parts = {name: [getattr(each.rows, name) for each in samples] for name in Rows._fields}
    starts = np.cumsum(np.concatenate([[0], *map(np.diff, parts.pop("starts"))]))
    rows = Rows(starts=starts, **{name: np.concatenate(arrays) for name, arrays in parts.items()})
    return Sample(rows, np.concatenate([each.weights for each in samples]))
