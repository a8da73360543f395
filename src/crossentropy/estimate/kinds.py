"""Whether a column's numbers are measurements or labels, judged from the values and never from their type."""

import math
import operator

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.estimate.binning import bin_count
from crossentropy.estimate.counts import Coded, encode
from crossentropy.estimate.discrete import Contingency
from crossentropy.estimate.sample import Group, Sample, Variable
from crossentropy.estimate.spacings import grid_step

_FEW = 32
_ROWS_A_LEVEL = 8
_ROWS_A_CATEGORY = 25
_KEPT = 0.7  # Measurements keep this share of their information when neighbouring numbers are merged.
_QUARTERS = 4
_QUIET = 20_000


def is_continuous(sample: Sample) -> bool:
    """Whether any column holds measurements rather than a set of values that recur."""
    return any(continuous(variable, sample) for variable in sample.variables)


def continuous(variable: Variable, sample: Sample) -> bool:
    """Numbers are continuous if most occur once, or if there are many that seldom recur or lie on no grid."""
    numbers = variable.numbers
    if len(numbers) < 4:
        return False
    if len(numbers) > _FEW and (len(numbers) * _ROWS_A_LEVEL > sample.rows or not _on_grid(numbers)):
        return True
    return _mostly_single(variable, sample)


def few_valued(sample: Sample) -> list[Variable]:
    """The numeric columns that serve better as categories, because their combinations are well filled."""
    chosen: list[Variable] = []
    numeric = [each for each in sample.variables if each.levels is None]
    most = sample.rows / _ROWS_A_CATEGORY
    if small := [each for each in numeric if each.coded.size <= most]:
        text = [each for each in sample.variables if each.levels is not None]
        for variable in sorted(small, key=lambda each: each.coded.size):
            if sample.joint(text, chosen, [variable]).size <= most:
                chosen.append(variable)
    return chosen


def with_labels(sample: Sample) -> Sample | None:
    """The sample with categories for numbers whose order hides what they tell. None if there are none."""

    def judged(variable: Variable, own: Group) -> Variable:
        if len(variable.numbers) <= _QUARTERS or _mostly_single(variable, sample):
            return variable
        others = (group for group in sample.groups if group and group is not own)
        unordered = any(_unordered(variable, other, sample) for other in others)
        return variable.as_labels() if unordered else variable

    labelled = sample._replace(groups=[[judged(each, group) for each in group] for group in sample.groups])
    return None if all(map(operator.is_, labelled.variables, sample.variables)) else labelled


def order_matters(sample: Sample, table: Contingency) -> bool:
    """Whether a sparse table of numbers shows about as much once neighbouring numbers are merged.

    Then the numbers are rounded measurements, and counting them as labels would miss part of what they share.
    Where neither table shows anything, neighbours are the less noisy, which matters only with few rows.
    """
    bins = _resolution(sample.rows)
    if all(len(variable.numbers) <= bins for variable in sample.variables) or table.chance < 0.01:
        return False
    coarse = sample.regrouped(*(_merged(group, sample, bins) for group in sample.groups)).contingency()
    if coarse.clear:
        return coarse.corrected() > _KEPT * table.corrected()
    return sample.rows <= _QUIET and not table.clear


def _unordered(variable: Variable, other: Group, sample: Sample) -> bool:
    """Whether much of what a column tells about another argument is clearly lost by merging neighbours."""
    if not _fills_its_range(variable.numbers) and sample.joint([variable], other).size > variable.coded.size:
        sample = sample._replace(counts=np.ones(len(sample.counts)))  # Copied rows would pass for a code.
    bins = min(_resolution(sample.rows), len(variable.numbers) // 2)
    quarters = _merged(other, sample, _QUARTERS)
    reduced = sample.regrouped([variable], quarters, _merged([variable], sample, bins))
    lost, (x, y, _) = reduced.contingency(), reduced.groups
    if not lost.clear:
        return False
    whole = Contingency.of(reduced.counts, reduced.joint(x), reduced.joint(y))
    return lost.counted - lost.chance > (1 - _KEPT) * (whole.counted - whole.chance)


def _merged(group: Group, sample: Sample, bins: int) -> Group:
    """The columns with their numbers in quantile bins."""

    def binned(variable: Variable) -> Variable:
        totals = variable.coded.totals(sample.counts)
        places = np.floor((totals.cumsum() - totals / 2) * (bins / totals.sum()))
        places[len(variable.numbers) :] = bins
        merged = encode(places)
        return variable._replace(coded=Coded(merged.codes[variable.coded.codes], merged.values))

    return [binned(each) if len(each.numbers) > bins else each for each in group]


def _resolution(rows: int) -> int:
    """About as many bins as nearest neighbours can tell apart."""
    return max(bin_count(rows), min(math.isqrt(rows) // 10, 256))


def _mostly_single(variable: Variable, sample: Sample) -> bool:
    if variable.coded.size == sample.rows:
        return True
    return bool(np.count_nonzero(variable.coded.totals(sample.counts) == 1) > 0.75 * len(variable.numbers))


def _fills_its_range(numbers: Array) -> bool:
    """Whether few steps between the least and the greatest number are unused, as with numbered levels."""
    return float(numbers[-1]) - float(numbers[0]) < 1.25 * len(numbers) * grid_step(numbers)


def _on_grid(numbers: Array) -> bool:
    """Whether these could be codes, or rounded values in any unit."""
    return numbers.dtype.kind != "f" or bool((numbers == np.rint(numbers)).all() or grid_step(numbers))
