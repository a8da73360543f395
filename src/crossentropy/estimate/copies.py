"""Rows that are copies of each other, which neighbours would mistake for a perfect dependence."""

import numpy as np

from crossentropy.core.errors import remark
from crossentropy.core.jit import Array
from crossentropy.estimate.sample import Sample
from crossentropy.estimate.spacings import scattered

_LEAST_VALUES = 10
_LEAST_ROWS = 50


def without_copies(sample: Sample) -> Sample:
    """Count copied rows once, with a remark, if rows repeat far beyond what the columns' own ties explain.

    A row far more common than the others, such as all zeros, is a real mass and keeps its share.
    """
    counts = sample.counts
    if counts.max() == 1 or not _copied(sample):
        return without_whole_copies(sample)
    masses = counts > 4 * np.median(counts[counts > 1]) + 8
    kept = np.where(masses, np.maximum(np.rint(counts / counts[~masses].mean()), 1), 1.0)
    return _collapsed(sample, kept)


def without_whole_copies(sample: Sample) -> Sample:
    """Undo the copying of a whole table, which shows even in coarse values: one number divides every count.

    Few rows or equal counts could be a design, and a column that the rows hardly outnumber could be a key.
    """
    counts = sample.counts
    if len(counts) < _LEAST_ROWS or not 1 < counts.min() < counts.max():
        return sample
    if len(counts) < 2 * max(variable.coded.size for variable in sample.variables):
        return sample
    times = np.gcd.reduce(counts.astype(np.int64))
    return _collapsed(sample, counts / times) if times > 1 else sample


def _collapsed(sample: Sample, kept: Array) -> Sample:
    remark(
        f"{sample.rows - int(kept.sum()):,} of the {sample.rows:,} rows are copies of others, far more than "
        "ties explain, so they were counted once. If they are separate observations, use the method 'counts'."
    )
    return sample._replace(counts=kept)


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
    return bool(np.count_nonzero(mixed) < expected / 2 - expected**0.5)
