"""From examples to the rows that members read: a compact copy, or for a large table, the table itself."""

from dataclasses import dataclass

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.ensemble.inputs import Inputs
from crossentropy.models.ensemble.rows import Rows, Sample, Source, joined
from crossentropy.models.examples import Examples
from crossentropy.models.features import Matching
from crossentropy.tables.table import Block

_MOST_COPIED_CELLS = 2**22


@dataclass(frozen=True)
class TableRows:
    """Rows that stay in their blocks, and are made compact whenever they are wanted.

    `places` holds each one's row number in the table.
    """

    blocks: list[Block]
    matching: Matching
    inputs: Inputs
    places: Array
    targets: Array

    def compact(self, chosen: Array) -> tuple[Rows, Array]:
        """The chosen rows, each once and in the table's order, and where each of `chosen` is among them."""
        distinct, order = np.unique(chosen, return_inverse=True)
        places = self.places[distinct]
        parts = np.split(places, places.searchsorted([block.start for block in self.blocks[1:]]))
        own = [(block, part - block.start) for block, part in zip(self.blocks, parts, strict=True)]
        gathered = Block(
            np.concatenate([block.numbers[rows] for block, rows in own]),
            np.concatenate([block.codes[rows] for block, rows in own]),
        )
        return self.inputs.rows(self.matching(gathered), self.targets[distinct]), order


def block_sample(
    block: Block, targets: Array, weights: Array | None, matching: Matching, inputs: Inputs
) -> Sample:
    """A compact copy of a block's rows of positive weight."""
    weights = np.ones(block.rows) if weights is None else weights
    sample = Sample(inputs.rows(matching(block), targets), weights, block.start)
    return sample if weights.all() else sample.take(np.flatnonzero(weights))


def shared_rows(examples: Examples, matching: Matching, inputs: Inputs) -> tuple[Source, Array]:
    """The rows of positive weight of a table in memory, for all members to read, and their weights."""
    table = examples.table
    if table.sparse or table.rows * len(table.schema.names) <= _MOST_COPIED_CELLS:
        samples = table.blocks.map(block_sample, examples.targets, examples.weights, matching, inputs)
        return joined(list(samples))[:2]
    weights = np.concatenate(list(examples.weights)) if examples.weights else np.broadcast_to(1.0, table.rows)
    places = np.flatnonzero(weights)
    targets = np.concatenate(list(examples.targets))
    if len(places) < table.rows:
        targets, weights = targets[places], weights[places]
    return TableRows(list(table.blocks), matching, inputs, places, targets), weights
