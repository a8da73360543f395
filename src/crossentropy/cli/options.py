"""The arguments that commands share.

A command is a plain function. If it has a parameter `table: Table`, the command line gains the TABLE argument
and the options for reading it, and the function receives the opened file.
"""

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from typer import Argument, Option

from crossentropy.cli.status import showing_status
from crossentropy.core.atomic import check_output, is_among
from crossentropy.core.errors import InputError

if TYPE_CHECKING:
    from crossentropy.tables.files import TableFile

Table: TypeAlias = "TableFile"
Bits = Annotated[bool, Option("--bits", help="Give information in bits, not nats.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Report = Annotated[Path | None, Option(metavar="PAGE.html", help="Also write a page with plots.")]
Drop = Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")]
Categorical = Annotated[
    list[str] | None, Option(metavar="COL", help="A column whose numbers are only labels. Repeatable.")
]
Weight = Annotated[str | None, Option(metavar="COL", help="The column of row weights.")]
WeightKind = Annotated[
    Literal["counts", "relative"] | None, Option(help="By default, whole numbers are counts.")
]

_Row = Literal["skip", "keep"] | None
_TABLE = Argument(
    metavar="TABLE", help="A CSV, TSV, Parquet or Excel file, a folder or pattern of files, or - for stdin."
)
_READING: dict[str, Any] = {
    "sheet": Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")],
    "encoding": Annotated[str | None, Option(metavar="NAME", help="If not UTF-8: cp1252, gbk, utf-16, ...")],
    "separator": Annotated[str | None, Option(metavar="CHAR", help="What stands between cells, or 'tab'.")],
    "decimal": Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")],
    "dates": Annotated[Literal["dmy", "mdy"] | None, Option(help="Whether the day or month comes first.")],
    "missing": Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="What marks a missing value, in place of NA. Repeatable."),
    ],
    "categorical": Categorical,
    "case": Annotated[Literal["fold", "keep"] | None, Option(help="Whether Yes and yes are one value.")],
    "first_row": Annotated[_Row, Option(help="Skip a row of units below the header, or keep it as data.")],
    "last_row": Annotated[_Row, Option(help="Skip a row of totals at the end, or keep it as data.")],
    "scheduler": Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")],
}
_OUTPUTS = ("output", "report")


def base(bits: bool) -> float | None:
    """The library's `base=` for the --bits flag."""
    return 2 if bits else None


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as Typer should call it: table opened, outputs checked, remarks and progress shown."""
    own = inspect.signature(function).parameters

    def command(**given: Any) -> None:
        files = {
            name: value for name, value in given.items() if isinstance(value, Path) and str(value) != "-"
        }
        inputs = [path for name, path in files.items() if name not in _OUTPUTS]
        with showing_status() as status, ExitStack() as stack:
            if "table" in own:
                from crossentropy.tables.files import open_table

                reading = {name: given[name] if name in own else given.pop(name) for name in _READING}
                table = given["table"] = stack.enter_context(open_table(given["table"], **reading))
                stack.enter_context(status.about(table, [str(path) for path in files.values()]))
                inputs += table.paths or [Path("/dev/stdin")]
            _check_outputs(given, inputs)
            function(**given)
            sys.stdout.flush()

    parameters = _with_reading(own) if "table" in own else list(own.values())
    command.__doc__ = function.__doc__
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _with_reading(own: Mapping[str, inspect.Parameter]) -> list[inspect.Parameter]:
    kind = inspect.Parameter.KEYWORD_ONLY
    added = {
        name: inspect.Parameter(name, kind, default=None, annotation=hint) for name, hint in _READING.items()
    }
    table = own["table"].replace(annotation=Annotated[str, _TABLE])
    return [*{**own, "table": table}.values(), *(each for name, each in added.items() if name not in own)]


def _check_outputs(given: dict[str, Any], inputs: list[Path]) -> None:
    """Only rows can go to standard output, and only `predict`, which has `parts`, writes rows."""
    outputs = [given[name] for name in _OUTPUTS if given.get(name) is not None]
    if Path("-") in outputs and "parts" not in given:
        raise InputError("A model or a page cannot go to standard output. Give the name of a file.")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError(f"--output and --report are both {outputs[0]}. Give each a file of its own.")
    if is_among("/dev/stdout", inputs):
        raise InputError("Standard output leads to an input, which it would damage. Choose another file.")
    for path in set(outputs) - {Path("-")}:
        check_output(path, inputs)
