"""The page of `measure`: how uncertain some columns are, and what they share."""

from collections.abc import Iterator
from functools import partial

from crossentropy.core.errors import counted
from crossentropy.core.notation import shown_p_value
from crossentropy.distributions import Diagram
from crossentropy.estimate.measurement import Measurement
from crossentropy.reports import plot
from crossentropy.reports.document import Block, Document, Heading, Picture, Plot, Table
from crossentropy.reports.findings import all_entropies, cautions, entropy_cells, finding, remaining
from crossentropy.reports.wording import base_of, choices, quoted, unit_aside

_MOST_BARS = 15
_ROWS_A_COMBINATION = 5  # With fewer, the error of the joint entropy would pass for an interaction.


def measure_page(result: Measurement) -> Document:
    """Each column's entropy, the information diagram where there is one, and each pair's information."""
    names = [quoted(each.columns[0], 30) for each in result.entropies]
    subject = " and ".join(names) if len(names) == 2 else f"these {len(names)} columns"
    title = f"How uncertain is {names[0]}?" if len(names) == 1 else f"What do {subject} share?"
    blocks = [unit_aside(result.unit), *_diagram(result), *_entropies(result), *_pairs(result)]
    return Document("Entropy and information", title, finding(result, quoted), blocks)


def _diagram(result: Measurement) -> Iterator[Block]:
    """Circles for two or three discrete columns. A differential entropy is no area: it may be negative."""
    if len(result.entropies) > 3 or not result.joint or result.joint.kind != "discrete":
        return
    if len(result.entropies) == 3 and result.rows < _ROWS_A_COMBINATION * result.joint.distinct:
        yield "There are too few rows for each combination of the three columns to draw how they overlap."
        return
    own = {each.columns[0]: remaining(each) for each in result.entropies}
    shared = {pair.columns: pair.information for pair in result.pairs}
    regions, middle = {}, 0.0
    if len(own) == 3:
        middle = min(remaining(result.joint) - sum(own.values()) + sum(shared.values()), *shared.values())
        regions[tuple(own)] = middle
    for name, entropy in own.items():
        overlap = sum(size for pair, size in shared.items() if name in pair) - middle
        regions[(name,)] = max(entropy - overlap, 0.0)
    regions |= {pair: size - middle for pair, size in shared.items()}
    caption = "Each circle is a column's uncertainty, and an overlap is what one tells about another."
    if len(own) == 3:
        caption += " A pair shares its own overlap plus the middle."
    if middle < -5e-4:
        caption += " A negative middle means that two columns tell more about the third together than apart."
    caption += " The regions come from separate estimates, so they add up only roughly."
    draw = partial(plot.diagram, Diagram(tuple(own), regions, result.unit))
    yield Picture(caption, [Plot("", draw, 280 if len(own) == 2 else 400)])


def _entropies(result: Measurement) -> Iterator[Block]:
    yield Heading("How uncertain is each column?" if result.pairs else "Its entropy")
    yield (
        "Entropy is how hard a column's value is to guess in a new row, estimated here from "
        f"{counted(result.rows, 'row')}. A column of labels can be put in everyday terms: it is as hard to "
        "guess as a pick among so many equally likely answers."
    )
    rows = [
        (
            *entropy_cells(each, result),
            choices(each.entropy, result.unit) if each.kind == "discrete" else "",
            each.kind,
        )
        for each in all_entropies(result)
    ]
    given = ["once the given columns are known"] * bool(result.given)
    yield Table(
        ["column", "values", f"entropy ({result.unit})", *given, "like a pick among", "kind"], rows
    ).filled()
    yield from cautions(result)


def _pairs(result: Measurement) -> Iterator[Block]:
    if not (pairs := sorted(result.pairs, key=lambda pair: -pair.information)):
        return
    yield Heading("What does one tell about another?")
    yield (
        "Mutual information is the uncertainty about one column that goes once the other is known. It is the "
        "same both ways. The p-value is how often luck alone would give this much, for that pair on its own."
    )
    if len(pairs) > 1 and pairs[0].information > 0:
        bars = [{**vars(pair), "feature": pair.columns} for pair in pairs]
        draw = partial(plot.ranking, bars, top=_MOST_BARS, base=base_of(result.unit))
        height = 78 + 25 * min(len(pairs), _MOST_BARS)
        yield Picture("The pairs that share the most come first.", [Plot("", draw, height, wide=True)])
    rows = [(*pair.columns, pair.information, shown_p_value(pair.p_value), pair.method) for pair in pairs]
    fold = f"All {len(pairs)} pairs" * (len(pairs) > _MOST_BARS)
    yield Table(["column", "with", f"information ({result.unit})", "p-value", "method"], rows, fold=fold)
