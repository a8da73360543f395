"""The Kullback-Leibler divergence between the distributions of two samples."""

import math
from typing import Any

import numpy as np

from crossentropy.core.arguments import choice
from crossentropy.core.errors import InputError, counted, listing, remark
from crossentropy.core.jit import Array
from crossentropy.core.units import nats_per_unit
from crossentropy.estimate.axes import count_near, radii
from crossentropy.estimate.copies import without_copies
from crossentropy.estimate.counts import Coded, encode
from crossentropy.estimate.kinds import few_valued, is_continuous, with_labels
from crossentropy.estimate.neighbours import choose_centres, embed, mean_digamma
from crossentropy.estimate.sample import Sample, Variable, read_sample
from crossentropy.tables.table import MISSING

_NEIGHBOURS = 5
_MANY = 32


def kl_divergence(x: Any, y: Any, *, method: str = "auto", base: float | None = None) -> float:
    """Estimate D(P || Q) = E_P ln(p / q) from samples `x` of P and `y` of Q, in nats unless `base` is set.

    The samples may differ in length, and named columns are matched by name. Discrete data is counted with its
    bias taken out ("counts"), and other data goes to nearest neighbours ("neighbours"). Neither is ever
    negative. Where `y` never comes near a part of `x` the truth may be infinite: the estimate stays below
    about the log of y's length, and a remark says so. "plugin" is the divergence of the observed shares,
    which is then infinite.

    >>> round(kl_divergence(["a", "b"] * 500, ["a", "b", "b", "b"] * 500), 3)  # 0.5 ln 2 + 0.5 ln(2/3)
    0.143
    """
    unit = nats_per_unit(base)
    choice("method", method, ("auto", "counts", "neighbours", "plugin"))
    samples = [read_sample(x=x), read_sample(y=y)]
    if method in ("auto", "neighbours"):
        samples = [without_copies(each) if is_continuous(each) else each for each in samples]
    stacked = _stacked_samples(*samples)
    pooled, p, q = _pooled((with_labels(stacked) if method == "auto" else None) or stacked)
    rounded = not q.all() and any(len(each.numbers) > _MANY for each in pooled.variables)
    if method == "neighbours" or (method == "auto" and (rounded or is_continuous(pooled))):
        return max(_by_neighbours(pooled, p, q), 0.0) / unit
    return _by_counts(p, q, method) / unit


def _by_counts(p: Array, q: Array, method: str) -> float:
    p, q, p_rows, q_rows = p[p > 0], q[p > 0], p.sum(), q.sum()
    if unseen := int(p[q == 0].sum()):
        outcome = "is infinite" if method == "plugin" else "may be larger than this estimate, or infinite"
        remark(f"x has {counted(unseen, 'row')} with a value that y never has, so the divergence {outcome}.")
    if method != "plugin":
        return max(_log_ratio(p, q + 1, p, p_rows, q_rows), 0.0)
    return math.inf if unseen else max(float((p * np.log(p * q_rows / (q * p_rows))).sum() / p_rows), 0.0)


def _log_ratio(p: Array, q: Array, weights: Array, p_rows: float, q_rows: float) -> float:
    """The mean of ln(p / q) from counts around rows of x, each with that row among them.

    For a binomial count c of m, psi(c + 1) - psi(m + 1) is almost free of the bias that ln(c / m) has.
    """
    from scipy.special import digamma

    return float(mean_digamma(p, weights) - mean_digamma(q, weights) + digamma(q_rows + 1) - digamma(p_rows))


def _by_neighbours(pooled: Sample, p: Array, q: Array) -> float:
    """Wang, Kulkarni and Verdú's estimate: each box is the least that holds k other rows of x and k of y."""
    space = embed(pooled, few_valued(pooled) if is_continuous(pooled) else [])
    axes, k = space.axes, _NEIGHBOURS * (2 if space.tied else 1)
    centres, weights = choose_centres(p, len(axes))
    radius = np.maximum(radii(axes, p, centres, k + 1), radii(axes, q, centres, k))
    near_p = count_near(axes, p, centres, radius, space.tied)
    near_q = count_near(axes, q, centres, radius, space.tied) + 1
    nats = _log_ratio(near_p, near_q, weights, p.sum(), q.sum())
    if weights[near_p / p.sum() > np.maximum(near_q, k) * 20 / q.sum()].sum() > 0.05 * weights.sum():
        remark("Part of x lies where y has almost no rows, so the divergence may be larger, or infinite.")
    return nats


def _stacked_samples(x: Sample, y: Sample) -> Sample:
    """The rows of x above those of y, and as a second group the sample that each came from."""
    pairs = zip(x.variables, _matched(x.variables, y.variables), strict=True)
    source = Variable("source", encode(np.repeat([0, 1], [len(x.counts), len(y.counts)])))
    return Sample([[_stacked(*pair) for pair in pairs], [source]], np.concatenate([x.counts, y.counts]))


def _pooled(stacked: Sample) -> tuple[Sample, Array, Array]:
    """The different rows of both samples together, and their counts in each."""
    (columns, (source,)), counts = stacked
    rows, from_y = stacked.joint(columns), source.coded.codes
    examples = np.empty(rows.size, np.intp)
    examples[rows.codes] = np.arange(len(counts))
    p, q = rows.totals(counts * (1 - from_y)), rows.totals(counts * from_y)
    return Sample([columns], counts).where(examples)._replace(counts=p + q), p, q


def _matched(first: list[Variable], second: list[Variable]) -> list[Variable]:
    """y's columns in the order of x's."""
    if len(first) != len(second):
        raise InputError(f"x has {counted(len(first), 'column')}, but y has {len(second):,}.")
    if len(first) == 1 or first[0].column is None or second[0].column is None:
        return second
    by_name = {each.column: each for each in second}
    if absent := [each.column for each in first if each.column not in by_name]:
        raise InputError(f"x has the column {listing(absent)}, but y has only {listing(by_name)}.")
    return [by_name[each.column] for each in first]


def _stacked(top: Variable, bottom: Variable) -> Variable:
    """One column below the other. Categories are matched by name."""
    if top.levels is None and bottom.levels is None:
        places, values = encode(np.concatenate([top.coded.values, bottom.coded.values]))
    else:
        names = [*_names(top), *_names(bottom)]
        if len({isinstance(name, str) for name in names if name is not None}) > 1:
            raise InputError(f"{top.name} and {bottom.name} cannot be compared: one is text and one numbers.")
        known = {name: place for place, name in enumerate(dict.fromkeys(names))}
        places, values = np.array([known[name] for name in names]), np.arange(len(known))
        top = top._replace(levels=list(known))
    codes = np.concatenate([top.coded.codes, bottom.coded.codes + top.coded.size])
    return top._replace(coded=Coded(places[codes], values))


def _names(variable: Variable) -> list[Any]:
    values, levels = variable.coded.values.tolist(), variable.levels
    if levels is None:
        return [value if value == value else None for value in values]
    return [None if code == MISSING else levels[code] for code in values]
