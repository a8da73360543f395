"""`crossentropy rank`: which columns tell the most about a target."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from crossentropy.cli.options import Bits, Categorical, Drop, Json, Report, Table, base
from crossentropy.cli.output import say, show_json, show_table
from crossentropy.cli.pages import save_page
from crossentropy.core.errors import InputError, counted
from crossentropy.core.notation import figure, percent, shown_p_value

if TYPE_CHECKING:
    from crossentropy.estimate.ranking import Ranking


def rank(
    table: Table,
    target: Annotated[str, Option(metavar="COL", help="The column to explain: classes or a quantity.")],
    select: Annotated[
        int | None, Option(metavar="K", min=1, help="Choose K columns that tell the most together.")
    ] = None,
    drop: Drop = None,
    categorical: Categorical = None,
    bits: Bits = False,
    json: Json = False,
    report: Report = None,
) -> None:
    """Rank the columns by what they tell about a target."""
    from crossentropy.estimate.ranking import ranking
    from crossentropy.estimate.selection import selection

    target, labels = table.find(target), table.find_all(categorical)
    left_out = {target, *table.find_all(drop)}
    if not (names := [name for name in table.columns if name not in left_out]):
        raise InputError(f"There are no columns to rank beside the target {target!r}.")
    X = table.select(names, text=[name for name in labels if name not in left_out], keys=True)
    y = table.column(target, text=target in labels)
    result = selection(X, y, select, base=base(bits)) if select else ranking(X, y, base=base(bits))
    if json:
        show_json({"target": target, "method": "counts", **vars(result)})
    else:
        (_show_selection if select else show_ranking)(result, target)
    if report:
        from crossentropy.reports.rankings import rank_page

        save_page(rank_page(result, target), report)


def show_ranking(result: "Ranking", target: str) -> None:
    """Print a ranking, and what it means."""
    from crossentropy.core.multiplicity import SIGNIFICANCE

    rows = result.features.rows()
    _introduce(result, target)
    cells = [
        (name, f"{value:.4f}", percent(share), shown_p_value(p), note) for name, value, share, p, note in rows
    ]
    show_table(["column", f"information ({result.unit})", "share", "p-value", "note"], cells)
    say()
    if found := [row for row in rows if row[3] < SIGNIFICANCE]:
        say(
            f"{len(found):,} of {counted(len(rows), 'column')} told more than chance would. The best, "
            f"{found[0][0]}, removes {percent(found[0][2])} of the uncertainty about {target}."
        )
    else:
        say(f"No column on its own tells more about {target} than chance would.")
    say("Method: counts less chance, numbers in quantile bins. P-values allow for the number of columns.")


def _show_selection(result: "Ranking", target: str) -> None:
    _introduce(result, target)
    show_table(["column", f"information ({result.unit})", "gain", "note"], result.features.rows())
    say()
    say("In the order chosen. Information is a column's own; gain is what it adds to those above it.")
    say("Method: counts less chance, numbers in quantile bins.")


def _introduce(result: "Ranking", target: str) -> None:
    levels = f"{result.levels:,} {'quantile bins' if result.binned else 'classes'}"
    entropy = f"{figure(result.entropy)} {result.unit}"
    say(f"{target} has an entropy of {entropy} ({levels}, {counted(result.rows, 'row')}).", strong=True)
    say()
