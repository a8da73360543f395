"""Small tables of text, for a terminal and for a notebook."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from crossentropy.core.notation import cut, printable
from crossentropy.distributions.support import Support

Cells = list[list[str]]

_MOST_ROWS = 20
_MOST_COLUMNS = 10
_LONGEST_LABEL = 40


def joint_cells(names: Sequence[str], support: Support) -> Cells:
    """Two small variables as a grid; otherwise a list of the outcomes, or of the likeliest of many."""
    labels, codes, probabilities = support
    if len(names) == 2 and len(labels[0]) <= _MOST_ROWS and len(labels[1]) <= _MOST_COLUMNS:
        grid = np.zeros((len(labels[0]), len(labels[1])))
        grid[tuple(codes)] = probabilities
        rows = [
            [_plain(label), *(f"{p:.4g}" for p in row)] for label, row in zip(labels[0], grid, strict=True)
        ]
        return [[f"{_plain(names[0])} \\ {_plain(names[1])}", *map(_plain, labels[1])], *rows]
    hidden = len(probabilities) - _MOST_ROWS
    shown = (
        np.argsort(-probabilities, kind="stable")[:_MOST_ROWS] if hidden > 0 else range(len(probabilities))
    )
    rows = [[labels[k][code] for k, code in enumerate(codes[:, i])] for i in shown]
    lasts = ["probability", *(f"{probabilities[i]:.4g}" for i in shown)]
    cells = [[*_narrowed(row), last] for row, last in zip([list(names), *rows], lasts, strict=True)]
    return [*cells, [*["..."] * (len(cells[0]) - 1), f"{hidden:,} more"]] if hidden > 0 else cells


def as_text(title: str, cells: Cells) -> str:
    """A title over right-aligned columns."""
    cells = [[printable(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in cells)
    return "\n".join([title, *lines])


def as_html(title: str, cells: Cells) -> str:
    """A table whose first row is its header. All text is escaped."""
    header = "".join(f"<th>{escape(cell)}</th>" for cell in cells[0])
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in cells[1:]
    )
    head = f"<caption>{escape(title)}</caption><thead><tr>{header}</tr></thead>"
    return f"<table>{head}<tbody>{body}</tbody></table>"


def _narrowed(row: list[Any]) -> list[str]:
    return [*map(_plain, row[:_MOST_COLUMNS]), *["..."] * (len(row) > _MOST_COLUMNS)]


def _plain(label: Any) -> str:
    return cut(printable(str(label)), _LONGEST_LABEL)
