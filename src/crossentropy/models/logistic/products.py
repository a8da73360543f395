"""Products with one block's standardised design matrix Z.

A fit is bound by memory, so the kernels take a tile of rows at a time and do all their work on it while it is in
the cache. Weights are terms by outputs. See `Design.unpacked` for the layout of `block`.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from crossentropy.core.blas import add_gram, product
from crossentropy.core.jit import Array, kernel
from crossentropy.core.losses import loss_slope

Packed = tuple[Any, ...]


@kernel
def forward(block: Packed, weights: Array, logits: Array) -> None:
    """logits = Z weights."""
    raw, step, scratch = _unscaled(block, weights), _tile_rows(block), _scratch(block)
    for start in range(0, len(logits), step):
        part = logits[start : start + step]
        _forward(_tile(block, start, len(part), scratch), block[1], start, raw, part)


@kernel
def backward(block: Packed, slopes: Array, gradient: Array) -> None:
    """gradient = Z' slopes. `gradient` must hold zeros."""
    step, scratch = _tile_rows(block), _scratch(block)
    for start in range(0, len(slopes), step):
        part = slopes[start : start + step]
        _backward(_tile(block, start, len(part), scratch), block[1], start, part, gradient)
    _rescale(block, gradient)


@kernel(reorder=True)
def loss_gradient(
    block: Packed, weights: Array, targets: Array, row_weights: Array, gradient: Array
) -> float:
    """The summed loss, and its gradient in `gradient`, which must hold zeros. No row weights means ones."""
    raw, step, scratch = _unscaled(block, weights), _tile_rows(block), _scratch(block)
    outputs, total = weights.shape[1], 0.0
    all_logits, all_slopes, losses = np.empty((step, outputs)), np.empty((step, outputs)), np.empty(step)
    for start in range(0, len(targets), step):
        rows = min(step, len(targets) - start)
        tile, logits, slopes = _tile(block, start, rows, scratch), all_logits[:rows], all_slopes[:rows]
        _forward(tile, block[1], start, raw, logits)
        loss_slope(logits, targets[start : start + rows], losses, slopes)
        for i in range(rows if len(row_weights) else 0):
            losses[i] *= row_weights[start + i]
            for k in range(outputs):
                slopes[i, k] *= row_weights[start + i]
        for i in range(rows):
            total += losses[i]
        _backward(tile, block[1], start, slopes, gradient)
    _rescale(block, gradient)
    return total


@kernel
def gram(block: Packed, roots: Array, out: Array) -> None:
    """Add the lower triangle of Z' diag(roots^2) Z to `out`, with the sparse terms not yet standardised."""
    pointers, indices, values = block[1]
    step, scratch, stride = _tile_rows(block), _scratch(block), np.uint64(len(values) > 1)
    dense = len(block[0][3]) + 1
    line, lower = np.empty(dense), out[dense:]
    for start in range(0, len(roots), step):
        tile = _load(block, start, roots[start : start + step], scratch)
        add_gram(tile, out[:dense, :dense])
        for i in range(len(tile) if len(pointers) else 0):
            root, first = roots[start + i], pointers[start + i]
            for j in range(dense):
                line[j] = tile[i, j]
            for a in range(first, pointers[start + i + 1]):
                row, value = lower[indices[a]], values[a * stride] * root
                for j in range(dense):
                    row[j] += value * line[j]
                rest = row[dense:]
                for b in range(first, a + np.uint64(1)):
                    rest[indices[b]] += value * root * values[b * stride]


@kernel
def finish_gram(out: Array, dense: int, center: Array, unit: Array) -> None:
    """Standardise the terms of a summed `gram` from `dense` on, and fill in its upper triangle."""
    for a in range(len(out) - 1, -1, -1):
        for b in range(a, -1, -1):  # In this order, since every entry needs the first column as it was.
            if a >= dense:
                entry = out[a, b] - center[a] * out[b, 0]
                if b >= dense:
                    entry = (entry - center[b] * (out[a, 0] - center[a] * out[0, 0])) * unit[b]
                out[a, b] = entry * unit[a]
            out[b, a] = out[a, b]


@kernel(inner=True)
def _tile_rows(block: Packed) -> int:
    """Tiles of contiguous rows should fit the first-level cache; those of columns need long runs instead."""
    width, by_rows = len(block[0][3]) + 1, block[0][2] == 1
    return max(min(512, 2**17 // width), 16) if not by_rows else max(min(512, 4096 // width // 16 * 16), 32)


@kernel(inner=True)
def _scratch(block: Packed) -> Array:
    return np.empty((len(block[0][3]) + 1) * (_tile_rows(block) + 8) + _tile_rows(block))


@kernel(inner=True)
def _tile(block: Packed, start: int, rows: int, scratch: Array) -> Array:
    """The numeric terms of some rows: the caller's own numbers where they are plain, else a standardised copy."""
    _, row_step, column_step, columns, _, direct = block[0]
    if len(direct):
        return as_strided(direct[start * row_step :], (rows, len(columns)), (8 * row_step, 8 * column_step))
    ones = scratch[len(scratch) - rows :]
    for i in range(rows):
        ones[i] = 1.0
    return _load(block, start, ones, scratch)[:, 1:]


@kernel(inner=True)
def _load(block: Packed, start: int, factors: Array, scratch: Array) -> Array:
    """Standardise the intercept and numeric terms of some rows, each times a factor, in the source's layout."""
    cells, row_step, column_step, columns, whole, _ = block[0]
    fill, center, unit = block[2][0][1:], block[2][1][1:], block[2][2][1:]
    rows, width = len(factors), len(columns)
    if column_step == 1:
        for i in range(rows):
            line, out, factor = cells[(start + i) * row_step :], scratch[i * (width + 1) + 1 :], factors[i]
            scratch[i * (width + 1)] = factor
            for j in range(width if whole else 0):
                out[j] = _standard(line[j], fill[j], center[j], unit[j]) * factor
            for j in range(0 if whole else width):
                out[j] = _standard(line[np.uint64(columns[j])], fill[j], center[j], unit[j]) * factor
        return as_strided(scratch, (rows, width + 1), (8 * (width + 1), 8))
    lead = rows + 8  # Columns a power of two apart would compete for the same cache lines.
    for i in range(rows):
        scratch[i] = factors[i]
    for j in range(width):
        line, out = cells[columns[j] * column_step + start :], scratch[(j + 1) * lead :]
        gap, middle, size = fill[j], center[j], unit[j]
        for i in range(rows):
            out[i] = _standard(line[i], gap, middle, size) * factors[i]
    return as_strided(scratch, (rows, width + 1), (8, 8 * lead))


@kernel(inline=True, inner=True)
def _standard(value: float, fill: float, center: float, unit: float) -> float:
    return ((fill if np.isnan(value) else value) - center) * unit


@kernel(inner=True)
def _first_raw(block: Packed) -> int:
    """The first term that the kernels read unstandardised."""
    return 1 if len(block[0][5]) else len(block[0][3]) + 1


@kernel(inner=True)
def _unscaled(block: Packed, weights: Array) -> Array:
    """Weights that do to the terms as they are read what `weights` does to the standardised ones."""
    _, center, unit = block[2]
    raw, first = np.empty(weights.shape), _first_raw(block)
    for k in range(weights.shape[1]):
        shift = 0.0
        for j in range(len(weights)):
            raw[j, k] = weights[j, k] * unit[j] if j >= first else weights[j, k]
            shift += center[j] * raw[j, k] if j >= first else 0.0
        raw[0, k] -= shift
    return raw


@kernel(inner=True)
def _rescale(block: Packed, gradient: Array) -> None:
    _, center, unit = block[2]
    for k in range(gradient.shape[1]):
        total = gradient[0, k]
        for j in range(_first_raw(block), len(gradient)):
            gradient[j, k] = (gradient[j, k] - center[j] * total) * unit[j]


@kernel(inner=True)
def _forward(tile: Array, sparse: Packed, start: int, weights: Array, logits: Array) -> None:
    (rows, width), outputs, (pointers, indices, values) = tile.shape, weights.shape[1], sparse
    for k in range(outputs):
        for i in range(rows):
            logits[i, k] = weights[0, k]
    if width:
        product(tile, weights[1 : width + 1], logits, 1.0)
    rest, stride = weights[width + 1 :], np.uint64(len(values) > 1)
    for i in range(rows if len(pointers) else 0):
        first, last, total = pointers[start + i], pointers[start + i + 1], 0.0
        if outputs == 1:
            for a in range(first, last):
                total += values[a * stride] * rest[indices[a], 0]
            logits[i, 0] += total
            continue
        for a in range(first, last):
            term, value = indices[a], values[a * stride]
            for k in range(outputs):
                logits[i, k] += value * rest[term, k]


@kernel(inner=True, reorder=True)
def _backward(tile: Array, sparse: Packed, start: int, slopes: Array, gradient: Array) -> None:
    (rows, width), outputs, (pointers, indices, values) = tile.shape, gradient.shape[1], sparse
    for k in range(outputs):
        total = 0.0
        for i in range(rows):
            total += slopes[i, k]
        gradient[0, k] += total
    if width:
        product(as_strided(tile, (width, rows), tile.strides[::-1]), slopes, gradient[1 : width + 1], 1.0)
    rest, stride = gradient[width + 1 :], np.uint64(len(values) > 1)
    for i in range(rows if len(pointers) else 0):
        first, last, slope = pointers[start + i], pointers[start + i + 1], slopes[i, 0]
        if outputs == 1:
            for a in range(first, last):
                rest[indices[a], 0] += values[a * stride] * slope
            continue
        for a in range(first, last):
            term, value = indices[a], values[a * stride]
            for k in range(outputs):
                rest[term, k] += value * slopes[i, k]
