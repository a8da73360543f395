"""Products with one block's standardised design matrix Z.

A fit is bound by memory, so the kernels take a tile of rows at a time and do all their work on it while it is
in the cache. Weights are terms by outputs. See `Design.unpacked` for the layout of `block`.
"""

import numpy as np

from crossentropy.core.blas import product
from crossentropy.core.jit import Array, kernel
from crossentropy.core.losses import loss_slope, times
from crossentropy.core.matvec import add_matvec
from crossentropy.models.logistic.tiles import Packed, flipped, read_tile, tile_rows, workspace


@kernel
def forward(block: Packed, weights: Array, logits: Array) -> None:
    """logits = Z weights."""
    raw, step = _unscaled(block, weights), tile_rows(block)
    scratch = workspace(block, step)
    for start in range(0, len(logits), step):
        part = logits[start : start + step]
        _forward(read_tile(block, start, len(part), scratch), block[1], start, raw, part)


@kernel
def backward(block: Packed, slopes: Array, gradient: Array) -> None:
    """gradient = Z' slopes. `gradient` must hold zeros."""
    step = tile_rows(block)
    scratch = workspace(block, step)
    for start in range(0, len(slopes), step):
        part = slopes[start : start + step]
        _backward(read_tile(block, start, len(part), scratch), block[1], start, part, gradient)
    _rescale(block, gradient)


@kernel(reorder=True)
def loss_gradient(
    block: Packed, weights: Array, targets: Array, row_weights: Array, gradient: Array, kept: Array
) -> float:
    """The summed loss, and its gradient in `gradient`, which must hold zeros. No row weights means ones.

    `kept`, unless empty, receives the logits.
    """
    raw, step = _unscaled(block, weights), tile_rows(block)
    scratch = workspace(block, step)
    outputs, total = weights.shape[1], 0.0
    all_logits, all_slopes, losses = np.empty((step, outputs)), np.empty((step, outputs)), np.empty(step)
    for start in range(0, len(targets), step):
        rows = min(step, len(targets) - start)
        tile, logits, slopes = read_tile(block, start, rows, scratch), all_logits[:rows], all_slopes[:rows]
        _forward(tile, block[1], start, raw, logits)
        for i in range(rows if len(kept) else 0):
            for k in range(outputs):
                kept[start + i, k] = logits[i, k]
        loss_slope(logits, targets[start : start + rows], losses, slopes)
        for i in range(rows if len(row_weights) else 0):
            losses[i] = times(row_weights[start + i], losses[i])
            for k in range(outputs):
                slopes[i, k] *= row_weights[start + i]
        for i in range(rows):
            total += losses[i]
        _backward(tile, block[1], start, slopes, gradient)
    _rescale(block, gradient)
    return total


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


@kernel(inner=True, reorder=True)
def _forward(tile: Array, sparse: Packed, start: int, weights: Array, logits: Array) -> None:
    (rows, width), outputs, (pointers, indices, values) = tile.shape, weights.shape[1], sparse
    for k in range(outputs):
        for i in range(rows):
            logits[i, k] = weights[0, k]
    if width and outputs == 1:
        add_matvec(tile, weights[1:], logits)
    elif width:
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
    if width and outputs == 1:
        add_matvec(flipped(tile), slopes, gradient[1:])
    elif width:
        product(flipped(tile), slopes, gradient[1 : width + 1], 1.0)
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
