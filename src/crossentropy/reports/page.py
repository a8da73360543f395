"""A document as one HTML file, with no scripts and nothing to fetch."""

from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from crossentropy.core.atomic import PathLike, replacing
from crossentropy.core.notation import LONGEST_CELL, cut, is_figure, printable
from crossentropy.reports.document import Document, Lines, Plot, Table
from crossentropy.reports.drawing import panel_svg
from crossentropy.reports.plot.curves import draw_lines
from crossentropy.reports.typesetting import Typesetter, algebra

_WIDTHS = {"wide": 740, "narrow": 354}
_LONGEST_NAME = 26
_PHONE_LETTERS = 51


def write_page(document: Document, path: PathLike) -> None:
    """Write the page, whole or not at all."""
    page = render(document).encode()
    with replacing(path) as file:
        file.write(page)


def render(document: Document) -> str:
    """The page's HTML."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    typesetter = Typesetter()
    return environment.get_template("page.html").render(
        document=document,
        kind=lambda block: type(block).__name__,
        drawn=partial(_drawn, numbers=count()),
        laid_out=_laid_out,
        algebra=algebra,
        formula=lambda tex: Markup(typesetter.formula(tex)),
        letters=lambda: Markup(typesetter.definitions()),
    )


def _drawn(panel: Plot | Lines, numbers: Any) -> dict[str, Markup]:
    """A panel by width. A wide one is drawn again for phones, since shrunken text could not be read."""
    if isinstance(panel, Lines):
        panel = Plot(panel.title, partial(draw_lines, panel))
    return {
        name: Markup(panel_svg(panel.draw, width, panel.height, str(next(numbers))))
        for name, width in _WIDTHS.items()
        if panel.wide or name == "narrow"
    }


def _laid_out(table: Table) -> tuple[str, list[str], list[list[str]]]:
    """The table's class, each column's class, and the cells. A phone stacks the cells of a broad table."""
    rows = [[cut(cell, LONGEST_CELL) for cell in row] for row in table.cells()]
    columns = [[row[place] for row in rows] for place in range(len(table.headers))]
    kinds = list(map(_kind, columns))
    breadth = sum(map(_least_width, table.headers, columns, kinds))
    slim = len(columns) < 4 and "prose" not in kinds[1:]
    shape = "broad" if breadth > _PHONE_LETTERS else "slim" if slim else ""
    return shape, kinds, rows


def _kind(cells: list[str]) -> str:
    if all(map(is_figure, cells)):
        return "figure"
    return "prose" if max(len(cell.encode(errors="replace")) for cell in cells) > _LONGEST_NAME else "name"


def _least_width(header: str, cells: list[str], kind: str) -> int:
    """About how many letters a column needs, with its gap, once its text has wrapped."""
    unbroken = {"figure": cells, "name": " ".join(cells).split(), "prose": ["x" * 15]}[kind]
    return 2 + max(map(len, [*header.split(), *unbroken]), default=0)
