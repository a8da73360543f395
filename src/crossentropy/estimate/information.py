"""Mutual information from samples of any kind, and the choice between counting and neighbours."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.jit import Array
from crossentropy.core.units import nats_per_unit
from crossentropy.estimate.binning import bin_count
from crossentropy.estimate.copies import without_copies, without_whole_copies
from crossentropy.estimate.counts import Coded, encode
from crossentropy.estimate.discrete import ENTROPIES, Contingency, plugin
from crossentropy.estimate.neighbours import Space, ceiling, embed, few_valued, fitted_information
from crossentropy.estimate.sample import Sample, Variable, read_sample
from crossentropy.estimate.spacings import grid_step

METHODS = ("auto", "counts", "neighbours", *ENTROPIES)
_FEW = 32
_ROWS_A_LEVEL = 8
_NEAR_CEILING = 1.0
_QUIET = 20_000


class Plan(NamedTuple):
    """A method, and the sample as that method takes it: a table of counts, or a space of neighbours."""

    method: str
    sample: Sample
    table: Contingency | None = None
    space: Space | None = None


def mutual_information(
    x: Any, y: Any, given: Any = None, *, method: str = "auto", base: float | None = None
) -> float:
    """Estimate I(X; Y | Z) = H(X | Z) - H(X | Y, Z) from rows of observations, in nats unless `base` is set.

    Each argument is one or several columns of numbers, text or both; a missing value is a value like any
    other. Discrete data is counted, and what chance would give is taken out ("counts"). Continuous and mixed
    data goes to nearest neighbours on normal scores ("neighbours"). `method` may name either, or an estimator
    of `entropy` to combine. The result is never negative nor above a discrete argument's entropy. Where the
    truth is infinite, as for a continuous column against itself, it is near ln n, and a remark says so.

    >>> a, b = [0, 0, 1, 1] * 25, [0, 1, 0, 1] * 25
    >>> xor = [0, 1, 1, 0] * 25
    >>> mutual_information(a, b), round(mutual_information(a, b, given=xor, base=2), 4)
    (0.0, 1.0)
    """
    unit = nats_per_unit(base)
    check_method(method, METHODS)
    return information(plan(read_sample(x=x, y=y, given=given), method)) / unit


def check_method(method: str, known: Collection[str]) -> None:
    """Refuse a method that is not among those known."""
    if not isinstance(method, str) or method not in known:
        raise InputError(f"method must be one of {listing(known, len(known))}, not {method!r}.")


def plan(sample: Sample, method: str = "auto") -> Plan:
    """Choose the method from the values, unless one is named, and prepare the sample for it."""
    if method not in ("auto", "neighbours"):
        return Plan(method, sample, contingency(sample))
    if is_continuous(sample):
        sample = without_copies(sample)
        return Plan("neighbours", sample, space=embed(sample, few_valued(sample)))
    sample = without_whole_copies(sample)
    if method == "auto" and not _order_matters(sample, table := contingency(sample)):
        return Plan("counts", sample, table)
    return Plan("neighbours", sample, space=embed(sample, []))


def information(chosen: Plan) -> float:
    """The estimate in nats."""
    if chosen.table is not None:
        table = chosen.table
        nats = table.corrected() if chosen.method == "counts" else table.combined(ENTROPIES[chosen.method])
        return max(0.0, nats)
    sample, space = chosen.sample, chosen.space
    assert space is not None
    if any(all(each.coded.size == 1 for each in group) for group in sample.groups[:2]):
        return 0.0
    if (nats := min(fitted_information(space), ceiling(space))) <= 0:
        return 0.0
    nats = min(nats, _entropy_bound(sample, 0), _entropy_bound(sample, 1))
    if nats > max(ceiling(space) - _NEAR_CEILING, _NEAR_CEILING):
        remark(
            f"The estimate is at its ceiling: {sample.rows:,} rows show little more than {nats:.2f} nats. "
            "One argument may be a function of the other, and the true value larger or infinite."
        )
    return nats


def contingency(sample: Sample) -> Contingency:
    """The table of the first group against the second, in strata of the third."""
    x, y, given = sample.groups
    return Contingency.of(sample.counts, sample.joint(x), sample.joint(y), sample.joint(given))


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
    return bool(np.count_nonzero(variable.coded.totals(sample.counts) == 1) > 0.75 * len(numbers))


def _on_grid(numbers: Array) -> bool:
    """Whether these could be codes, or rounded values in any unit."""
    return numbers.dtype.kind != "f" or bool((numbers == np.rint(numbers)).all() or grid_step(numbers))


def _order_matters(sample: Sample, table: Contingency) -> bool:
    """Whether a sparse table of numbers shows about as much once neighbouring numbers are merged.

    Then the numbers are rounded measurements, and counting them as labels would miss part of what they share.
    Where neither table shows anything, neighbours are the less noisy, which matters only with few rows.
    """
    bins = max(bin_count(sample.rows), min(math.isqrt(sample.rows) // 10, 256))
    if all(len(variable.numbers) <= bins for variable in sample.variables) or table.chance < 0.01:
        return False
    groups = [[_merged(variable, sample, bins) for variable in group] for group in sample.groups]
    coarse = contingency(sample.regrouped(*groups))
    if coarse.clear:
        return coarse.corrected() > 0.7 * table.corrected()
    return sample.rows <= _QUIET and not table.clear


def _merged(variable: Variable, sample: Sample, bins: int) -> Variable:
    if len(variable.numbers) <= bins:
        return variable
    totals = variable.coded.totals(sample.counts)
    places = np.floor((totals.cumsum() - totals / 2) * (bins / totals.sum()))
    places[len(variable.numbers) :] = bins
    merged = encode(places)
    return variable._replace(coded=Coded(merged.codes[variable.coded.codes], merged.values))


def _entropy_bound(sample: Sample, place: int) -> float:
    """The plug-in entropy of one argument, which no information about it can pass."""
    group = sample.groups[place]
    if any(variable.coded.size == sample.rows for variable in group):
        return math.log(sample.rows)
    return plugin(sample.joint(group).totals(sample.counts))
