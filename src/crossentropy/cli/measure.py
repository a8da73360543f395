"""`crossentropy measure`: the entropy of some columns, and the information that they share."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from crossentropy.cli.options import Bits, Json, Report, Table, base
from crossentropy.cli.output import say, show_json, show_table
from crossentropy.cli.pages import save_page
from crossentropy.core.errors import InputError, counted, listing
from crossentropy.core.notation import shown_p_value

if TYPE_CHECKING:
    from crossentropy.estimate.measurement import Measurement


def measure(
    table: Table,
    columns: Annotated[list[str], Argument(metavar="COL...", help="The columns to measure.")],
    given: Annotated[list[str] | None, Option(metavar="COL", help="Hold a column fixed. Repeatable.")] = None,
    method: Annotated[
        Literal["auto", "counts", "neighbours"],
        Option(help="Take all values as labels (counts), or all numbers as measurements (neighbours)."),
    ] = "auto",
    bits: Bits = False,
    json: Json = False,
    report: Report = None,
) -> None:
    """Measure the entropy of columns, and what they share."""
    from crossentropy import estimate

    names, conditions = table.find_all(columns), table.find_all(given)
    if both := [name for name in names if name in conditions]:
        raise InputError(f"{listing(both)} cannot be both measured and given.")
    fixed = table.select(conditions) if conditions else None
    result = estimate.measure(table.select(names), fixed, method=method, base=base(bits))
    if json:
        show_json(result)
    else:
        _show_entropies(result)
        if result.pairs:
            _show_pairs(result)
    if report:
        from crossentropy.reports.measurements import measure_page

        save_page(measure_page(result), report)


def _show_entropies(result: "Measurement") -> None:
    from crossentropy.reports.findings import all_entropies, cautions, entropy_cells

    conditional = [f"given {', '.join(result.given)}"] if result.given else []
    rows = [(*entropy_cells(each, result), f"{each.kind}, {each.method}") for each in all_entropies(result)]
    say(f"Entropy, from {counted(result.rows, 'row')}", strong=True)
    say()
    show_table(["column", "values", f"entropy ({result.unit})", *conditional, "method"], rows)
    say()
    say("Entropy is how uncertain a column's value is in a new row.")
    for caution in cautions(result):
        say(caution)


def _show_pairs(result: "Measurement") -> None:
    from crossentropy.reports.findings import finding

    given = f", given {', '.join(result.given)}" if result.given else ""
    rows = [
        (*pair.columns, f"{pair.information:.4f}", shown_p_value(pair.p_value), f"{pair.method}, {pair.test}")
        for pair in result.pairs
    ]
    say()
    say(f"Mutual information{given}", strong=True)
    say()
    show_table(["column", "with", f"information ({result.unit})", "p-value", "method"], rows)
    say()
    say(finding(result))
    if len(result.pairs) > 1:
        say("Each p-value is for its pair alone.")
