"""What a command prints: sentences, tables or JSON. Text from a user's table is only ever shown as text."""

import dataclasses
import json
import math
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crossentropy.cli.status import bar
from crossentropy.core.notation import LONGEST_CELL, cut, figure, is_figure, printable

_UNLIMITED = 10_000  # A pipe or a file has no width, and what reads it wants each row on one line.


def say(sentence: str = "", *, strong: bool = False) -> None:
    """Print a sentence, wrapped to the terminal; without one, an empty line."""
    from rich.text import Text

    _show(Text(printable(sentence), style="bold" if strong else ""))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table. Cells are formatted by `figure`, and a column of figures is set to the right."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    cells = [[_shortened(figure(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        figures = all(is_figure(row[place]) for row in cells)
        least = max((len(row[place]) for row in cells), default=0) if figures else None
        title = Text(_shortened(header))
        table.add_column(title, justify="right" if figures else "left", overflow="fold", min_width=least)
    for row in cells:
        table.add_row(*map(Text, row))
    _show(table)


def show_json(result: Any) -> None:
    """Print one JSON object. Infinity is the string "Infinity", NaN is null, a frame is a list of rows."""
    bar.clear()
    print(json.dumps(_plain(result), indent=2, allow_nan=False))


def _show(renderable: Any) -> None:
    from rich.console import Console

    bar.clear()
    console = Console(
        width=min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else _UNLIMITED
    )
    with console.capture() as captured:
        console.print(renderable)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _shortened(text: str) -> str:
    return printable(cut(text, LONGEST_CELL))


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = (field.name for field in dataclasses.fields(value) if not field.name.startswith("_"))
        return {name: _plain(getattr(value, name)) for name in fields}
    for conversion in ("_asdict", "to_dicts", "to_list", "tolist"):
        if hasattr(value, conversion):
            return _plain(getattr(value, conversion)())
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value if value is None or isinstance(value, str | int | float) else str(value)
