"""Rows that are copies of each other, which neighbours would mistake for a perfect dependence."""

import numpy as np

from crossentropy.core.errors import remark
from crossentropy.core.jit import Array
from crossentropy.estimate.sample import Sample, Variable
from crossentropy.estimate.spacings import crowded, scattered

_LEAST_VALUES = 10
_LEAST_ROWS = 50
_REMEDY = " If they are separate observations, use the method 'counts'."


def without_copies(sample: Sample) -> Sample:
    """Count copied rows once, with a remark, if they repeat far beyond what the columns' own ties explain."""
    if sample.counts.max() == 1 or not _copied(sample):
        return without_whole_copies(sample)
    return sample._replace(counts=counted_once(sample.counts, _REMEDY))


def without_whole_copies(sample: Sample) -> Sample:
    """Undo the copying of a whole table, which shows even in coarse values: one number divides every count.

    Few rows, or equal counts in a well-filled table, could be a design. A column that the rows hardly
    outnumber could be a key.
    """
    counts = sample.counts
    if len(counts) < _LEAST_ROWS or counts.min() == 1:
        return sample
    *_, second, most = sorted([1, *(variable.coded.size for variable in sample.variables)])
    if len(counts) < 1.2 * most or (counts.min() == counts.max() and len(counts) > most * second / 20):
        return sample
    if (times := np.gcd.reduce(counts.astype(np.int64))) == 1:
        return sample
    _remark_on_copies(counts, counts / times, _REMEDY)
    return sample._replace(counts=counts / times)


def counted_once(counts: Array, remedy: str = "") -> Array:
    """The counts with the copies taken out, and a remark.

    A row far more common than the others, such as all zeros, is a real mass and keeps its share.
    """
    masses = counts > 4 * np.median(counts[counts > 1]) + 8
    kept = np.where(masses, np.maximum(np.rint(counts / counts[~masses].mean()), 1), 1.0)
    _remark_on_copies(counts, kept, remedy)
    return kept


def _remark_on_copies(counts: Array, kept: Array, remedy: str) -> None:
    remark(
        f"{counts.sum() - kept.sum():,.0f} of the {counts.sum():,.0f} rows are copies of others, far more "
        f"than ties explain, so they were counted once.{remedy}"
    )


def _copied(sample: Sample) -> bool:
    """Whether rows that share a number agree in all else far more often than rows with neighbouring numbers.

    After mere rounding the two would be alike. The column with the most different numbers is the witness;
    on its own, it has copies if its values show no rounding.
    """
    witness = max(sample.variables, key=lambda variable: len(variable.numbers))
    others = [variable for variable in sample.variables if variable is not witness]
    if len(witness.numbers) < _LEAST_VALUES:
        return False
    if not others:
        return bool(np.mean(sample.counts > 1) > 0.1) and scattered(witness.numbers)
    levels, rest = witness.coded, sample.joint(others).codes
    repeated = levels.totals(sample.counts) > 1
    mixed = np.bincount(levels.codes) > 1
    example = np.empty(levels.size, np.intp)
    example[levels.codes] = rest
    expected = np.count_nonzero((example[1:] != example[:-1]) & repeated[1:])
    if np.count_nonzero(mixed) < expected / 20 and _determined(witness, sample):
        return False
    return bool(np.count_nonzero(mixed) < expected / 2 - expected**0.5)


def _determined(witness: Variable, sample: Sample) -> bool:
    """Whether rows that always agree with their witness do so because it decides the other columns.

    Codes and rounded numbers that crowd their grid tie by chance, so among copies some rows would disagree.
    """
    uneven = sample.counts.min() < sample.counts.max()
    return uneven and crowded(witness.numbers) and not any(scattered(v.numbers) for v in sample.variables)
