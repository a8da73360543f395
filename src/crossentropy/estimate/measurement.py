"""All that can be said about a few columns: their entropies, and what each pair shares."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

from crossentropy.core.arguments import choice
from crossentropy.core.errors import InputError
from crossentropy.core.units import nats_per_unit, unit_name
from crossentropy.estimate.entropies import DEFAULT, continuous_entropy, discrete_entropy
from crossentropy.estimate.independence import run_test
from crossentropy.estimate.information import plan
from crossentropy.estimate.kinds import continuous
from crossentropy.estimate.sample import Group, Sample, read_sample

MOST_MEASURED = 20


@dataclass(frozen=True)
class ColumnEntropy:
    """The entropy of one column or several, "discrete" or "differential", alone and given the conditions."""

    columns: tuple[str, ...]
    kind: str
    method: str
    distinct: int
    entropy: float
    conditional_entropy: float | None


@dataclass(frozen=True)
class PairInformation:
    """What two columns share, given the conditions. The p-value is not corrected for the number of pairs."""

    columns: tuple[str, ...]
    information: float
    p_value: float
    method: str
    test: str


@dataclass(frozen=True)
class Measurement:
    """The result of `measure`. `joint` is None for one column, and for a mix of the two kinds of entropy."""

    unit: str
    rows: int
    given: tuple[str, ...]
    entropies: tuple[ColumnEntropy, ...]
    joint: ColumnEntropy | None
    pairs: tuple[PairInformation, ...]


def measure(table: Any, given: Any = None, *, method: str = "auto", base: float | None = None) -> Measurement:
    """Estimate each column's entropy, their joint entropy, and each pair's mutual information with its test.

    A column gets its discrete or its differential entropy, as its values suit. `method` is "auto", "counts"
    to take every column as discrete, or "neighbours" to take all numbers as continuous.

    >>> result = measure({"a": [0, 0, 1, 1] * 50, "b": ["x", "x", "y", "y"] * 50}, base=2)
    >>> round(result.pairs[0].information, 4), result.pairs[0].method
    (1.0, 'counts')
    """
    unit = nats_per_unit(base)
    choice("method", method, ("auto", "counts", "neighbours"))
    sample = read_sample(table=table, given=given)
    columns, conditions = sample.groups
    if len(columns) > MOST_MEASURED:
        raise InputError(
            f"At most {MOST_MEASURED} columns can be measured in pairs, not {len(columns):,}. "
            "To compare many columns with one, rank them."
        )
    entropies = tuple(_entropy(sample, [column], method, unit) for column in columns)
    alike = len(columns) > 1 and len({each.kind for each in entropies}) == 1
    joint = _entropy(sample, columns, method, unit) if alike else None
    pairs = []
    for x, y in combinations(columns, 2):
        test = run_test(plan(sample.regrouped([x], [y], conditions), method), unit=unit)
        pairs.append(PairInformation(_names([x, y]), test.information, test.p_value, test.method, test.test))
    return Measurement(unit_name(base), sample.rows, _names(conditions), entropies, joint, tuple(pairs))


def _entropy(sample: Sample, columns: Group, method: str, unit: float) -> ColumnEntropy:
    alone, conditions = sample.regrouped(columns, []), sample.groups[1]
    if (method == "auto" and _measurements(columns, sample)) or (
        method == "neighbours" and _numbers(columns)
    ):
        kind, how = "differential", "spacings" if len(columns) == 1 else "neighbours"
    else:
        kind, how = "discrete", DEFAULT
    estimator = discrete_entropy if kind == "discrete" else continuous_entropy
    conditional = estimator(sample.regrouped(columns, conditions)) / unit if conditions else None
    return ColumnEntropy(_names(columns), kind, how, len(alone.counts), estimator(alone) / unit, conditional)


def _measurements(columns: Group, sample: Sample) -> bool:
    return all(continuous(column, sample) for column in columns)


def _numbers(columns: Group) -> bool:
    return all(len(column.numbers) > 2 for column in columns)


def _names(columns: Group) -> tuple[str, ...]:
    return tuple(column.column or column.name for column in columns)
