"""Some terms of the design, gathered from all blocks as compressed columns."""

from typing import Any

import numpy as np
from scipy import sparse

from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.models.logistic.design import Scaling
from crossentropy.models.logistic.objective import Objective, Rows

Columns = tuple[Array, Array, Array]  # Pointers, rows and values.

NO_COLUMNS = readonly(np.zeros(1), np.uint64), readonly(np.empty(0), np.uint32), np.empty(0)


def gather(objective: Objective, terms: Array, before: Columns) -> Columns:
    """More columns, for sorted terms. Numeric terms are standardised, and sparse ones only scaled."""
    numeric, others = terms[terms < objective.dense], terms[terms >= objective.dense]
    places = np.full(objective.shape[0] - objective.dense, len(others), np.uint32)
    places[others - objective.dense] = np.arange(len(others))
    matrix = sparse.vstack(objective.blocks.sum(_columns, objective.scaling, numeric, others, places), "csc")
    pointers, rows, values = before
    pointers = np.append(pointers, matrix.indptr[1:].astype(np.uint64) + pointers[-1])
    rows = np.concatenate([rows, matrix.indices], dtype=np.uint32, casting="unsafe")
    return readonly(pointers, np.uint64), readonly(rows, np.uint32), np.append(values, matrix.data)


@kernel
def add_product(pointers: Array, rows: Array, values: Array, weights: Array, out: Array) -> None:
    """out += columns @ weights, passing over the weights that are 0."""
    for j in range(len(weights)):
        for k in range(weights.shape[1]):
            weight = weights[j, k]
            if weight != 0.0:
                for a in range(pointers[j], pointers[j + 1]):
                    out[rows[a], k] += weight * values[a]


def _columns(rows: Rows, scaling: Scaling, numeric: Array, others: Array, places: Array) -> list[Any]:
    design, (fill, center, unit, _) = rows.design, scaling
    numbers = design.numbers[:, design.columns[numeric - 1]]
    numbers = (np.where(np.isnan(numbers), fill[numeric], numbers) - center[numeric]) * unit[numeric]
    counts = np.zeros(len(places), np.int32)
    _count(design.indices, counts)
    pointers = np.cumsum(np.append(numbers.size, counts[places < len(others)]))
    # One spare cell takes whatever belongs to no wanted term, which is quicker than a branch.
    indices, values = np.empty(pointers[-1] + 1, np.int32), np.empty(pointers[-1] + 1)
    indices[: numbers.size], values[: numbers.size] = (
        np.tile(np.arange(design.rows), len(numeric)),
        numbers.T.ravel(),
    )
    cells = design.pointers, design.indices, design.values
    _scatter(
        *cells, readonly(places, np.uint32), np.append(unit[others], 0.0), pointers.copy(), indices, values
    )
    pointers = np.append(np.arange(len(numeric)) * design.rows, pointers).astype(np.int32)
    return [sparse.csc_array((values[:-1], indices[:-1], pointers), (design.rows, len(pointers) - 1))]


@kernel
def _count(terms: Array, counts: Array) -> None:
    for a in range(len(terms)):
        counts[terms[a]] += 1


@kernel
def _scatter(
    pointers: Array,
    terms: Array,
    cells: Array,
    places: Array,
    unit: Array,
    ends: Array,
    rows: Array,
    values: Array,
) -> None:
    stride, unwanted = np.uint64(len(cells) > 1), len(ends) - 1
    for i in range(len(pointers) - 1):
        for a in range(pointers[i], pointers[i + 1]):
            place = places[terms[a]]
            end = np.uint64(ends[place])
            rows[end], values[end] = i, cells[a * stride] * unit[place]
            ends[place] += place != unwanted
