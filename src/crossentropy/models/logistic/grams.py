"""Z' diag(h) Z for one block's standardised design matrix Z, of which every Hessian is made.

BLAS's symmetric product spends half its time repacking a matrix of a few dozen columns. Here the rows are
standardised, weighted and packed in one step, and multiplied four terms by four.
"""

import numpy as np

from crossentropy.core.jit import Array, kernel
from crossentropy.models.logistic.tiles import Packed, load_terms, term_lines

Four = tuple[float, float, float, float]

_ROWS = 256
_PANEL = 128  # So many terms of so many rows stay in the second-level cache.


@kernel
def gram(block: Packed, roots: Array, out: Array) -> None:
    """Add Z' diag(roots^2) Z to `out`. Only the lower triangle holds, and `finish_gram` completes it."""
    dense = len(block[0][3]) + 1
    lines = term_lines((dense + 3) // 4 * 4, min(_ROWS, len(roots)))
    for start in range(0, len(roots), _ROWS):
        part = roots[start : start + _ROWS]
        load_terms(block, start, part, lines)
        _dense_gram(lines, dense, len(part), out)
        if len(block[1][0]):
            _sparse_gram(lines[:dense], block[1], start, part, out)


@kernel(inner=True, reorder=True)
def _dense_gram(lines: Array, dense: int, rows: int, out: Array) -> None:
    for panel in range(0, dense, _PANEL):
        for a in range(panel, dense, 4):
            for b in range(panel, min(a + 1, panel + _PANEL), 4):
                first = second = third = fourth = 0.0, 0.0, 0.0, 0.0
                for i in range(rows):
                    left, right = _four(lines, a, i), _four(lines, b, i)
                    first, second = _added(first, left[0], right), _added(second, left[1], right)
                    third, fourth = _added(third, left[2], right), _added(fourth, left[3], right)
                sums = first, second, third, fourth
                for j in range(min(4, dense - a)):
                    for k in range(min(4, dense - b)):
                        out[np.uint64(a + j), np.uint64(b + k)] += sums[j][k]


@kernel(inline=True, inner=True)
def _four(lines: Array, term: int, row: int) -> Four:
    a, b, c, d = np.uint64(term), np.uint64(term + 1), np.uint64(term + 2), np.uint64(term + 3)
    return lines[a, row], lines[b, row], lines[c, row], lines[d, row]


@kernel(inline=True, inner=True, reorder=True)
def _added(sums: Four, factor: float, values: Four) -> Four:
    return (
        sums[0] + factor * values[0], sums[1] + factor * values[1],
        sums[2] + factor * values[2], sums[3] + factor * values[3],
    )  # fmt: skip


@kernel(inner=True, reorder=True)
def _sparse_gram(lines: Array, sparse: Packed, start: int, roots: Array, out: Array) -> None:
    (pointers, indices, values), dense = sparse, np.uint64(len(lines))
    row, stride = np.empty(dense), np.uint64(len(values) > 1)
    for i in range(len(roots)):
        first, root = pointers[start + i], roots[i]
        for j in range(dense):
            row[j] = lines[j, i]
        for a in range(first, pointers[start + i + 1]):
            term, value = dense + indices[a], values[a * stride] * root
            for j in range(dense):
                out[term, j] += value * row[j]
            for b in range(first, a + np.uint64(1)):
                out[term, dense + indices[b]] += value * root * values[b * stride]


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
