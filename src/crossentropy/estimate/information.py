"""Mutual information from samples of any kind, by counting or by neighbours."""

import math
from typing import Any, NamedTuple

from crossentropy.core.arguments import choice
from crossentropy.core.errors import remark
from crossentropy.core.units import nats_per_unit
from crossentropy.estimate.copies import without_copies, without_whole_copies
from crossentropy.estimate.discrete import ENTROPIES, Contingency, plugin
from crossentropy.estimate.kinds import few_valued, is_continuous, order_matters, with_labels
from crossentropy.estimate.neighbours import Space, ceiling, embed, fitted_information
from crossentropy.estimate.sample import Sample, read_sample

METHODS = ("auto", "counts", "neighbours", *ENTROPIES)
_NEAR_CEILING = 1.0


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
    choice("method", method, METHODS)
    return information(plan(read_sample(x=x, y=y, given=given), method)) / unit


def plan(sample: Sample, method: str = "auto") -> Plan:
    """Choose the method from the values, unless one is named, and prepare the sample for it."""
    if method not in ("auto", "neighbours"):
        return Plan(method, sample, sample.contingency())
    measured = is_continuous(sample)
    sample = without_copies(sample) if measured else without_whole_copies(sample)
    if method == "auto":
        if not measured and (counting := _counting(sample)):
            return counting
        if labelled := with_labels(sample):
            sample, measured = labelled, is_continuous(labelled)
            if not measured and (counting := _counting(sample)):
                return counting
    return Plan("neighbours", sample, space=embed(sample, few_valued(sample) if measured else []))


def _counting(sample: Sample) -> Plan | None:
    """The plan to count a sample, unless that would miss what the order of its numbers shows."""
    table = sample.contingency()
    return None if order_matters(sample, table) else Plan("counts", sample, table)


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


def _entropy_bound(sample: Sample, place: int) -> float:
    """The plug-in entropy of one argument, which no information about it can pass."""
    group = sample.groups[place]
    if any(variable.coded.size == sample.rows for variable in group):
        return math.log(sample.rows)
    return plugin(sample.joint(group).totals(sample.counts))
