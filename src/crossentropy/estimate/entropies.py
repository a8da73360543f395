"""Entropy from samples: discrete, differential, and entropy power."""

import math
from typing import Any

import numpy as np

from crossentropy.core.arguments import choice
from crossentropy.core.errors import InputError, counted, remark
from crossentropy.core.jit import Array
from crossentropy.core.units import nats_per_unit
from crossentropy.estimate.copies import without_copies
from crossentropy.estimate.counts import encode
from crossentropy.estimate.discrete import ENTROPIES
from crossentropy.estimate.information import information, plan
from crossentropy.estimate.kinds import continuous, is_continuous
from crossentropy.estimate.sample import Group, Sample, Variable, read_sample
from crossentropy.estimate.spacings import spacing_entropy, unrounded

DEFAULT = "chao-wang-jost"
_MOST_ROWS = 50_000_000
_MASS = 0.1
_FLAT = 1e-9  # A residual this small beside its column is the rounding of the arithmetic.


def entropy(x: Any, given: Any = None, *, method: str = DEFAULT, base: float | None = None) -> float:
    """Estimate the discrete entropy H(X | Z) = -sum p(x, z) ln p(x | z), in nats unless `base` is set.

    Each different row of `x` is an outcome, a missing value included. `method` is "chao-wang-jost", which
    allows for outcomes not yet seen, "chao-shen", "miller-madow" or "plugin". A constant gives 0, and the
    result is always finite. Given continuous or sparse columns, it is H(X) less `mutual_information`.

    >>> round(entropy(["a", "b", "c", "c"] * 100, method="plugin", base=2), 4)
    1.5
    """
    unit = nats_per_unit(base)
    choice("method", method, ("auto", *ENTROPIES))
    sample = read_sample(x=x, given=given)
    if found := [each.name for each in sample.groups[0] if _fractions(each) and continuous(each, sample)]:
        remark(
            f"Every number in {found[0]} was counted as a label. For measurements, use differential_entropy."
        )
    return discrete_entropy(sample, DEFAULT if method == "auto" else method) / unit


def differential_entropy(x: Any, given: Any = None, *, base: float | None = None) -> float:
    """Estimate h(X | Z) = -E ln f(X | Z) for numeric columns, in nats unless `base` is set.

    One column is measured by the gaps between its sorted values, and more by the chain rule, with nearest
    neighbours for what they share. Tied values are taken as rounded. The result may be negative, moves by ln
    a when a column is multiplied by a, and is -inf where there is no density, as for a constant. Rows where
    `x` has a gap are left out, with a remark; `given` may hold anything.

    >>> round(differential_entropy(np.random.default_rng(0).uniform(0, 0.5, 10_000)), 2)  # ln 0.5
    -0.69
    """
    unit = nats_per_unit(base)
    return continuous_entropy(read_sample(x=x, given=given)) / unit


def entropy_power(x: Any, given: Any = None) -> float:
    """e^(2h / d) / (2 pi e): the variance at which d independent Gaussians have the entropy h of `x`.

    It is in the square of the columns' unit, and 0 where h is -inf.

    >>> round(entropy_power(np.random.default_rng(0).normal(0, 2, 100_000)), 1)
    4.0
    """
    sample = read_sample(x=x, given=given)
    with np.errstate(over="ignore"):
        return float(np.exp(2 * continuous_entropy(sample) / len(sample.groups[0])) / (2 * math.pi * math.e))


def discrete_entropy(sample: Sample, method: str = DEFAULT) -> float:
    """The entropy in nats of the first group given the second."""
    (x, given), estimator = sample.groups, ENTROPIES[method]
    own = estimator(sample.joint(x).totals(sample.counts))
    if not given:
        return own
    strata = sample.joint(given).totals(sample.counts)
    # A stratum of one row would pass for certainty, and a difference of entropies cannot allow for that.
    if method == DEFAULT and np.count_nonzero(strata < 5) > strata.sum() / 50:
        labels = [each.as_labels() for each in x]
        return max(own - information(plan(Sample([labels, given, []], sample.counts))), 0.0)
    return min(max(estimator(sample.counts) - estimator(strata), 0.0), own)


def continuous_entropy(sample: Sample) -> float:
    """The differential entropy in nats of the first group given the second."""
    sample = _complete_rows(sample)
    if sample.rows > _MOST_ROWS:
        raise InputError(f"Differential entropy takes at most {_MOST_ROWS:,} rows. Pass a random sample.")
    x, given = sample.groups
    if is_continuous(sample):
        sample = without_copies(sample)
    for variable in x:
        _remark_on_mass(variable, sample)
    if len(sample.variables) == 1:
        return spacing_entropy(x[0].numbers, x[0].coded.totals(sample.counts))
    rows = np.repeat(np.arange(len(sample.counts)), sample.counts.astype(np.intp))
    known = [each._replace(coded=each.coded.at(rows)) for each in given]
    total = 0.0
    for seed, variable in enumerate(x, 1):
        values = unrounded(variable.numbers, variable.coded.codes[rows], seed)
        total += _next_entropy(variable, values, known)
        known.append(variable._replace(coded=encode(values)))
    return total


def _next_entropy(variable: Variable, values: Array, known: Group) -> float:
    """h(x | known) = h(r) - I(r; known), where r is the narrower of x and x less its linear prediction."""
    counts, candidates = np.ones(len(values)), [encode(values)]
    if (residual := _residual(values, known)) is not None:
        candidates.append(encode(residual))
    entropies = [spacing_entropy(each.values, each.totals(counts)) for each in candidates]
    least, column = min(entropies), variable._replace(coded=candidates[np.argmin(entropies)])
    if not known or least == -np.inf:
        return least
    return least - information(plan(Sample([], counts).regrouped([column], known, []), "neighbours"))


def _residual(values: Array, known: Group) -> Array | None:
    numeric = [each.coded for each in known if 1 < len(each.numbers) == each.coded.size]
    if not numeric or len(values) < 10 * len(numeric):
        return None
    design = np.stack([_standardised(each.values[each.codes]) for each in numeric], axis=1)
    centred = values - values.mean()
    residual = centred - design @ np.linalg.lstsq(design, centred)[0]
    return residual * (np.abs(residual).max() > _FLAT * np.abs(centred).max())


def _standardised(values: Array) -> Array:
    centred = values - values.mean(dtype=np.float64)
    return centred / np.abs(centred).max()


def _complete_rows(sample: Sample) -> Sample:
    """The rows in which the first group has all its numbers."""
    x = sample.groups[0]
    if text := [each.name for each in x if each.levels is not None]:
        raise InputError(f"Differential entropy needs numbers, but {text[0]} holds text. Use entropy.")
    complete = np.all([each.coded.codes < len(each.numbers) for each in x], axis=0)
    if sample.counts[complete].sum() < 2:
        raise InputError("Differential entropy needs at least 2 rows without missing values.")
    if complete.all():
        return sample
    remark(f"Left out {counted(int(sample.counts[~complete].sum()), 'row')} with a missing number.")
    return sample.where(complete)


def _remark_on_mass(variable: Variable, sample: Sample) -> None:
    totals = variable.coded.totals(sample.counts)
    if len(totals) > 10 and totals.max() > max(_MASS * sample.rows, 10 * np.partition(totals, -2)[-2]):
        remark(
            f"{totals.max() / sample.rows:.0%} of {variable.name} is the one value "
            f"{variable.numbers[totals.argmax()]:g}. With no density, its entropy means little."
        )


def _fractions(variable: Variable) -> bool:
    numbers = variable.numbers
    return len(numbers) > 20 and numbers.dtype.kind == "f" and bool((numbers != np.rint(numbers)).any())
