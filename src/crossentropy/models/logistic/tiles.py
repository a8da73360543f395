"""The numeric terms of a few rows at a time, read from the caller's array in whatever layout it has."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from crossentropy.core.jit import Array, kernel

Packed = tuple[Any, ...]  # A block as `Design.unpacked` gives it.

_MOST_ROWS = 512
_PADDING = 8  # Columns a power of two apart would compete for the same cache lines.
_RUN = 512  # Short rows are standardised several at a time, in runs long enough to vectorise well.


@kernel(inner=True)
def tile_rows(block: Packed) -> int:
    """As many rows as keep a tile within the second-level cache."""
    return max(min(_MOST_ROWS, 2**16 // (len(block[0][3]) + 1)), 16)


@kernel(inner=True)
def workspace(block: Packed, rows: int) -> tuple[Array, Array]:
    """Room for a tile, and the fill, center and unit of each cell of a run."""
    width, (fill, center, unit) = len(block[0][3]), block[2]
    pattern = np.empty((3, width * max(_RUN // max(width, 1), 1)))
    for cell in range(pattern.shape[1]):
        term = cell % width + 1
        pattern[0, cell], pattern[1, cell], pattern[2, cell] = fill[term], center[term], unit[term]
    return np.empty(width * (rows + _PADDING)), pattern


@kernel(inner=True)
def read_tile(block: Packed, start: int, rows: int, scratch: tuple[Array, Array]) -> Array:
    """The caller's own numbers where they are plain, else a standardised copy."""
    _, row_step, column_step, columns, _, direct = block[0]
    if len(direct):
        return as_strided(direct[start * row_step :], (rows, len(columns)), (8 * row_step, 8 * column_step))
    return _load_tile(block, start, rows, scratch)


@kernel(inner=True)
def _load_tile(block: Packed, start: int, rows: int, scratch: tuple[Array, Array]) -> Array:
    """A standardised copy, in the layout of its source."""
    cells, row_step, column_step, columns, whole, _ = block[0]
    (tile, pattern), width = scratch, len(columns)
    fill, center, unit = pattern[0], pattern[1], pattern[2]
    if column_step != 1:
        for j in range(width):
            line, out = cells[columns[j] * column_step + start :], tile[j * (rows + _PADDING) :]
            gap, middle, size = fill[j], center[j], unit[j]
            for i in range(rows):
                out[i] = _standard(line[i], gap, middle, size)
        return as_strided(tile, (rows, width), (8, 8 * (rows + _PADDING)))
    if whole and row_step == width:
        for first in range(0, rows * width, len(fill)):
            line, out = cells[start * width + first :], tile[first:]
            for j in range(min(len(fill), rows * width - first)):
                out[j] = _standard(line[j], fill[j], center[j], unit[j])
    else:
        for i in range(rows):
            for j in range(width):
                cell = np.uint64((start + i) * row_step + columns[j])
                tile[np.uint64(i * width + j)] = _standard(cells[cell], fill[j], center[j], unit[j])
    return as_strided(tile, (rows, width), (8 * width, 8))


@kernel(inner=True)
def term_lines(terms: int, rows: int) -> Array:
    """Zeros, with a line for each term that starts on a cache line and has room for the rows."""
    length = (rows + 7) // 8 * 8 + _PADDING
    cells = np.zeros(terms * length + 8)
    first = -np.intp(cells.ctypes.data) % 64 // 8
    return cells[first : first + terms * length].reshape(terms, length)


@kernel(inner=True)
def load_terms(block: Packed, start: int, factors: Array, lines: Array) -> None:
    """Put the intercept and each numeric term on a line, standardised, with each row times its factor."""
    (cells, row_step, column_step, columns, _, _), (fill, center, unit) = block[0], block[2]
    for i in range(len(factors)):
        lines[0, i] = factors[i]
    for i in range(len(factors) if column_step == 1 else 0):
        for j in range(len(columns)):
            lines[np.uint64(j + 1), i] = cells[np.uint64((start + i) * row_step + columns[j])]
    for j in range(len(columns)):
        line, gap, middle, size = lines[j + 1], fill[j + 1], center[j + 1], unit[j + 1]
        source = cells[columns[j] * column_step + start :]
        for i in range(0 if column_step == 1 else len(factors)):
            line[i] = source[i]
        for i in range(len(factors)):
            line[i] = _standard(line[i], gap, middle, size) * factors[i]


@kernel(inner=True)
def flipped(tile: Array) -> Array:
    """The transpose. Numba's own takes longer to compile."""
    return as_strided(tile, (tile.shape[1], tile.shape[0]), (tile.strides[1], tile.strides[0]))


@kernel(inline=True, inner=True)
def _standard(value: float, fill: float, center: float, unit: float) -> float:
    return ((fill if np.isnan(value) else value) - center) * unit
