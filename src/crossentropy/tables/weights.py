"""Row weights, which are either counts of repeated rows or relative."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.tables.table import Block, Table

WeightKind = Literal["counts", "relative"]

_MOST_COUNT = 2.0**53  # Beyond this every float is whole, so being whole says nothing.


@dataclass(frozen=True)
class Weights:
    """Checked weights, one float64 vector a block. `total` is the number of rows that they stand for."""

    blocks: Blocks[Array]
    kind: WeightKind
    total: float


def read_weights(table: Table, kind: WeightKind | None = None, used: Blocks[Array] | None = None) -> Weights:
    """Check a column of weights, and rescale relative ones to the effective sample size (sum w)^2 / sum w^2.

    Whole numbers are counts unless `kind` says otherwise. Rows that are false in `used` get weight 0.
    """
    if kind not in (None, "counts", "relative"):
        raise InputError(f"weight_kind must be 'counts' or 'relative', not {kind!r}.")
    if len(table.schema.names) != 1 or table.schema.levels or table.sparse:
        raise InputError("The weights must be one column of numbers.")
    blocks = table.blocks.map(_checked, used)
    largest = max(blocks.sum(_largest))
    if largest == 0:
        raise InputError("The weights are all zero: at least one weight must be above zero.")
    total, squares, fractions = blocks.sum(_moments, largest)
    countable = largest <= _MOST_COUNT
    if kind == "counts" and not countable:
        raise InputError(f"A weight of {largest:g} is too large for a count: the limit is 2**53.")
    if (kind or ("counts" if countable and not fractions else "relative")) == "counts":
        return Weights(blocks, "counts", float(blocks.sum(np.sum)))
    return Weights(blocks.map(_rescaled, largest, total / squares), "relative", total**2 / squares)


def _checked(block: Block, used: Array | None) -> Array:
    weights = np.ascontiguousarray(block.numbers[:, 0], dtype=np.float64)
    if used is not None:
        weights = np.where(used, weights, 0.0)
    if len(weights) and not (weights.min() >= 0 and weights.max() < np.inf):
        row = int(np.argmin((weights >= 0) & (weights < np.inf)))
        found = "missing" if np.isnan(weights[row]) else weights[row]
        raise InputError(
            f"The weight of row {block.start + row} is {found}: weights must be finite, 0 or more."
        )
    return weights


def _largest(weights: Array) -> list[float]:
    return [float(weights.max(initial=0.0))]


def _moments(weights: Array, largest: float) -> tuple[float, float, int]:
    shares = weights / largest
    return float(shares.sum()), float(np.square(shares).sum()), int((weights != np.rint(weights)).any())


def _rescaled(weights: Array, largest: float, factor: float) -> Array:
    return weights / largest * factor
