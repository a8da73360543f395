"""`crossentropy predict`: a table's rows, with a saved model's probabilities beside them."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crossentropy.cli.options import Json, Table
from crossentropy.cli.output import say, show_json
from crossentropy.core.errors import InputError, counted, listing

if TYPE_CHECKING:
    from crossentropy.models.encoder import Encoder


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model file, as fit writes it.")],
    table: Table,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="OUT", help="A .csv, .tsv or .parquet file. Default: CSV to stdout."
        ),
    ] = None,
    parts: Annotated[bool, Option("--parts", help="Make OUT a folder, with a file for each piece.")] = False,
    json: Json = False,
) -> None:
    """Add a model's predictions to a table.

    The rows keep their order and their cells, and gain the columns predicted and p_<class>.
    """
    from crossentropy.models.storage import load_model
    from crossentropy.tables.files.writing import Extended, output_format
    from crossentropy.tables.sources import tabulate

    output = None if str(output) == "-" else output
    output_format(output)
    if parts and (output is None or output.exists()):
        raise InputError("--parts needs -o with the name of a folder that does not exist yet.")
    fitted = load_model(model)
    (features,) = tabulate({"The table": _features(table, fitted.encoder)})
    names = ["predicted", *(f"p_{each}" for each in fitted.classes)]
    rows = Extended(
        table.reader, fitted.predict_blocks(features), names, partial(_columns, fitted.classes, names)
    )
    summary = {"rows": features.rows, "classes": fitted.classes, "output": output}
    if output is None and json:
        show_json(summary | {"predictions": [row for frame in rows.frames() for row in frame.to_dicts()]})
        return
    rows.write_parts(output) if output and parts else rows.write(output)
    if json:
        show_json(summary)
    elif output and (output.is_dir() or not str(output).startswith("/dev/")):
        say(f"Wrote {counted(features.rows, 'row')} to {output}, with the new columns {listing(names)}.")


def _features(table: Table, encoder: "Encoder") -> Any:
    """The model's columns under the model's names, or for a model of an array all columns in order."""
    worded = {
        each.name for each in encoder.categories if any(isinstance(level, str) for level in each.levels)
    }
    if not encoder.named and not set(encoder.names) <= set(table.columns):
        text = [own for own, name in zip(table.columns, encoder.names, strict=False) if name in worded]
        return table.selection(table.columns, text)
    names = encoder.used if encoder.named else encoder.names
    found = {table.find(name): name for name in names} or {table.columns[0]: table.columns[0]}
    text = [own for own, name in found.items() if name in worded or name not in names]
    return replace(table.selection(list(found), text), renamed=tuple(found.values()))


def _columns(classes: tuple[Any, ...], names: list[str], probabilities: Any) -> Any:
    import polars as pl

    predicted = pl.Series(classes, strict=False).gather(probabilities.argmax(axis=1))
    return pl.DataFrame(dict(zip(names, [predicted, *probabilities.T], strict=True)))
