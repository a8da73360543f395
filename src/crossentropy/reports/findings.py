"""What a measurement shows, in the sentences that the terminal and the page share."""

import math
from collections.abc import Callable, Iterator

from crossentropy.core.multiplicity import SIGNIFICANCE
from crossentropy.estimate.measurement import ColumnEntropy, Measurement
from crossentropy.reports.wording import amount, base_of


def remaining(column: ColumnEntropy) -> float:
    """The entropy that is left once the given columns are known."""
    return column.entropy if column.conditional_entropy is None else column.conditional_entropy


def all_entropies(result: Measurement) -> list[ColumnEntropy]:
    """Each column's entropy, then that of all together if there is one."""
    return [*result.entropies, *filter(None, [result.joint])]


def entropy_cells(column: ColumnEntropy, result: Measurement) -> tuple[object, ...]:
    """The start of a table's row: the name, the number of values, the entropy, and any that remains."""
    name = column.columns[0] if len(column.columns) == 1 else "all together"
    return name, column.distinct, column.entropy, *[column.conditional_entropy] * bool(result.given)


def finding(result: Measurement, named: Callable[[str], str] = str) -> str:
    """The entropy of a lone column, or the pair that shares the most."""
    verb = "are" if len(result.given) > 1 else "is"
    given = f", once {' and '.join(map(named, result.given))} {verb} known" if result.given else ""
    if not result.pairs:
        return f"Its entropy is about {amount(remaining(result.entropies[0]), result.unit)}{given}."
    if not (found := [pair for pair in result.pairs if pair.p_value < SIGNIFICANCE]):
        subject = "No pair on its own shares" if len(result.pairs) > 1 else "The two share no"
        return f"{subject} more than chance would give{given}."
    best = max(found, key=lambda pair: pair.information)
    (first, second), size = map(named, best.columns), amount(best.information, result.unit)
    claim = f"Knowing {first} removes {size} of the uncertainty about {second}{given}."
    if best.p_value * len(result.pairs) < SIGNIFICANCE:
        return claim
    return f"{claim} But it is the best of {len(result.pairs)} pairs, so its test cannot rule out luck."


def cautions(result: Measurement) -> Iterator[str]:
    """What would otherwise puzzle a reader of the entropies."""
    base = base_of(result.unit) or math.e
    labels = (each for each in all_entropies(result) if each.kind == "discrete")
    if above := [each.distinct for each in labels if each.entropy > math.log(each.distinct, base) + 5e-5]:
        yield (
            "A sample looks less varied than its source, so the estimate adds an allowance for that, and for "
            f"values not yet seen. This is why it can exceed {math.log(above[0], base):.4f} {result.unit}, "
            f"the entropy of {above[0]:,} equally likely values."
        )
    if any(each.kind == "differential" for each in result.entropies):
        yield (
            "A measurement has a differential entropy, which leaves out missing numbers, depends on the "
            "column's unit, and may be negative. What two columns share does not depend on their units."
        )
