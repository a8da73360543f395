"""Entropy, cross-entropy and divergences of each row of a matrix.

One pass takes a row's plain sum together with its totals, which check it and renormalise it afterwards. That
sum's rounding is absolute, so a small result is computed again from terms that are each 0 or more.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from crossentropy.core.elementary import atanh_excess, bare_log, log
from crossentropy.core.jit import Array, kernel, readonly
from crossentropy.core.losses import times
from crossentropy.core.probabilities import is_rounding
from crossentropy.core.threads import parallel_map

ENTROPY, CROSS_ENTROPY, DIVERGENCE, JENSEN_SHANNON = range(4)

_SMALL = 1e-3
_TILE = 2**18
_CHUNK = 2**11
_WIDE = 128
_NEAR = 0.17


def row_measures(measure: int, p: Array, q: Array) -> Array | None:
    """The measure of each row, in nats, or None if a row is no distribution. For entropy, q is p."""
    sums = _over_tiles(_plain_sums, measure, p, q)
    results, delicate = np.empty(len(p)), np.empty(len(p), np.bool_)
    faults, count = _renormalise(measure, sums, results, delicate)
    if faults:
        return None
    if count:
        rows = slice(None) if count == len(p) else np.flatnonzero(delicate)
        results[rows] = _carefully(measure, p[rows], q[rows], sums[1, rows], sums[2, rows])
    return results


def _over_tiles(function: Callable[..., Array], measure: int, p: Array, q: Array, *by_row: Array) -> Array:
    """function(measure, p, q, ...) gives some sums for each row. Take them over tiles, on threads."""
    rows, width = p.shape
    if rows * width <= _TILE:
        return function(measure, p, q, *by_row)
    height, pieces = max(_TILE // width, 1), -(-width // _TILE)

    def tile(index: int) -> Array:
        band, piece = divmod(index, pieces)
        own = slice(band * height, (band + 1) * height)
        cells = own, slice(width * piece // pieces, width * (piece + 1) // pieces)
        return function(measure, p[cells], q[cells], *(each[own] for each in by_row))

    sums = np.concatenate(parallel_map(tile, -(-rows // height) * pieces), axis=1)
    return sums if pieces == 1 else sums.reshape(-1, rows, pieces).sum(axis=2)


def _plain_sums(measure: int, p: Array, q: Array) -> Array:
    """Each row's sum of terms, of p, and of p - q."""
    sums, left = np.zeros((3, len(p))), readonly(p).reshape(-1)
    _add_rows(measure, left, left if measure == ENTROPY else readonly(q).reshape(-1), p.shape[1], sums)
    return sums


@kernel(reorder=True)
def _add_rows(measure: int, p: Array, q: Array, width: int, sums: Array) -> None:
    """Short rows have their terms taken many rows at a time, so that they fill vectors too."""
    height = 1 if width >= _WIDE else _CHUNK // width
    terms = np.empty(_CHUNK)
    for row in range(0, sums.shape[1], height):
        end = min((row + height) * width, len(p))
        for start in range(row * width, end, _CHUNK):
            left, right = p[start : min(start + _CHUNK, end)], q[start:]
            summed, total, excess = _terms(measure, left, right, terms)
            for own in range(height if height == 1 else len(left) // width):
                if height > 1:
                    summed, total, excess = 0.0, 0.0, 0.0
                    for j in range(np.uintp(own * width), np.uintp((own + 1) * width)):
                        summed += terms[j]
                        total += left[j]
                        excess += _difference(left[j], right[j])
                sums[0, row + own] += summed
                sums[1, row + own] += total
                sums[2, row + own] += excess


@kernel(reorder=True, inner=True)
def _terms(measure: int, p: Array, q: Array, terms: Array) -> tuple[float, float, float]:
    """Write each outcome's term, NaN for a negative probability. Returns the sums of terms, p and p - q."""
    summed, total, excess = 0.0, 0.0, 0.0
    if measure == ENTROPY:
        for i in range(len(p)):
            terms[i] = term = -p[i] * bare_log(p[i]) if p[i] >= 0 else np.nan
            summed, total = summed + term, total + p[i]
        return summed, total, excess
    sign = 1.0 if measure == DIVERGENCE else -1.0
    for i in range(len(p)):
        nats = log(abs(p[i] / q[i] if measure == DIVERGENCE else q[i]))
        terms[i] = term = times(sign * p[i], nats) if (p[i] >= 0) & (q[i] >= 0) else np.nan
        summed, total, excess = summed + term, total + p[i], excess + _difference(p[i], q[i])
    return summed, total, excess


@kernel(inline=True, inner=True)
def _difference(left: float, right: float) -> float:
    """Compiled without leave to regroup, so that a sum of these keeps each one exact."""
    return left - right


@kernel
def _renormalise(measure: int, sums: Array, results: Array, delicate: Array) -> tuple[int, int]:
    """The results for rows that sum to exactly 1. Counts the faulty rows, and those that need more care."""
    faults, count = 0, 0
    for i in range(len(results)):
        summed, total, other = sums[0, i], sums[1, i], sums[1, i] - sums[2, i]
        result = summed / total + log(other / total if measure == DIVERGENCE else other)
        again = (
            (result < _SMALL) | (measure == JENSEN_SHANNON) | ((measure == DIVERGENCE) & (result == np.inf))
        )
        results[i], delicate[i] = result, again
        faults += not (is_rounding(total) & is_rounding(other) & (summed == summed))
        count += again
    return faults, count


def _carefully(measure: int, p: Array, q: Array, total: Array, excess: Array) -> Any:
    if measure == CROSS_ENTROPY:
        return _carefully(ENTROPY, p, q, total, excess) + _carefully(DIVERGENCE, p, q, total, excess)
    if measure != ENTROPY:
        return _over_tiles(_divergence_sums, measure, p, q, total, excess)[0]
    summed, rest = _over_tiles(_minor_sums, measure, p, q, total)
    return summed - (1 - rest) * np.log1p(-rest)


def _minor_sums(_measure: int, p: Array, _q: Array, total: Array) -> Array:
    """A small entropy has one outcome near 1, whose distance from 1 only the others know exactly."""
    minor = np.where(p < 0.5, p / total[:, None], 0.0)
    return _plain_sums(CROSS_ENTROPY, minor, minor)[:2]


def _divergence_sums(measure: int, p: Array, q: Array, total: Array, excess: Array) -> Array:
    sums = np.zeros((1, len(p)))
    _add_divergences(measure == JENSEN_SHANNON, readonly(p), readonly(q), total, excess, sums[0])
    return sums


@kernel(reorder=True)
def _add_divergences(symmetric: bool, p: Array, q: Array, total: Array, excess: Array, sums: Array) -> None:
    """Rows go a chunk at a time: their shares, then all the terms as one vector loop, then their sums."""
    rows, width = p.shape
    height, step = max(_CHUNK // width, 1), min(width, _CHUNK)
    left, right, gap, terms = np.empty(_CHUNK), np.empty(_CHUNK), np.empty(_CHUNK), np.empty(_CHUNK)
    for top in range(0, rows, height):
        for start in range(0, width, step):
            band, count = min(height, rows - top), min(step, width - start)
            for i in range(band):
                row = top + i
                ours, theirs = 1 / total[row], 1 / (total[row] - excess[row])
                for k in range(count):
                    cell, column = np.uintp(i * count + k), np.uintp(start + k)
                    left[cell], right[cell] = p[row, column] * ours, q[row, column] * theirs
                    gap[cell] = _gap(p[row, column], q[row, column], excess[row] * theirs) * ours
            _divergence_terms(symmetric, left[: band * count], right, gap, terms)
            for i in range(band):
                summed = 0.0
                for j in range(np.uintp(i * count), np.uintp((i + 1) * count)):
                    summed += terms[j]
                sums[top + i] += summed


@kernel(inline=True, inner=True)
def _gap(p: float, q: float, tilt: float) -> float:
    """p - q (1 + tilt), in an order that keeps the digits of a small difference."""
    return (p - q) - q * tilt


@kernel(inner=True)
def _divergence_terms(symmetric: bool, p: Array, q: Array, gap: Array, terms: Array) -> None:
    if symmetric:  # Against the sum and not the mean, since halving can round a probability to 0.
        for i in range(len(p)):
            both = p[i] + q[i]
            terms[i] = (_term(2 * p[i], both, gap[i]) + _term(2 * q[i], both, -gap[i])) / 4
    else:
        for i in range(len(p)):
            terms[i] = _term(p[i], q[i], gap[i])


@kernel(inline=True, inner=True)
def _term(p: float, q: float, gap: float) -> float:
    """p ln(p / q) - p + q. With s = (p - q) / (p + q), ln(p / q) = 2 atanh s, whose first order cancels."""
    s = gap / (p + q)
    far = times(p, log(p) - log(q)) - p + q
    return s * (gap + p * atanh_excess(s)) if abs(s) < _NEAR else far
