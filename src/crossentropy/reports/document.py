"""What a page or a lesson is made of. Blocks are plain values, and nothing is drawn until a page is written.

All text is plain text, whoever wrote it. A `str` among the blocks is a paragraph.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from crossentropy.core.notation import figure


@dataclass(frozen=True)
class Heading:
    """The start of a section."""

    text: str


@dataclass(frozen=True)
class Aside:
    """A short explanation that stands apart from the argument."""

    title: str
    text: str


@dataclass(frozen=True)
class Headlines:
    """A few large figures, each with the words that explain it."""

    figures: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Formula:
    r"""TeX, as Matplotlib's mathtext reads it. A line may break at `\quad`, or with no gap, at `\\`."""

    tex: str


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers. A table with a `fold` is hidden behind those words until it is opened."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]
    digits: int = 4
    fold: str = ""

    def filled(self) -> "Table":
        """The table without its empty columns."""
        kept = [place for place in range(len(self.headers)) if any(row[place] != "" for row in self.rows)]
        headers, *rows = ([row[place] for place in kept] for row in (self.headers, *self.rows))
        return replace(self, headers=headers, rows=rows)

    def cells(self) -> list[list[str]]:
        """The rows as text."""
        return [[figure(cell, self.digits) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Plot:
    """A panel that `draw` fills, given Matplotlib axes as `ax`. Its height is in pixels."""

    title: str
    draw: Callable[..., object]
    height: float = 280
    wide: bool = False


@dataclass(frozen=True)
class Lines:
    """A panel of named curves over one x, and of named points.

    A curve with a row for each of many runs is drawn as their median, with a band. `log` names the axes, "x",
    "y" or "xy", that are logarithmic.
    """

    title: str
    x_label: str
    y_label: str
    x: Any
    curves: Mapping[str, Any]
    points: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    log: str = ""


@dataclass(frozen=True)
class Picture:
    """Panels that stand side by side where there is room, over one caption."""

    caption: str
    panels: Sequence[Plot | Lines]


Block = str | Heading | Aside | Headlines | Formula | Table | Picture


@dataclass(frozen=True)
class Document:
    """A title, a sentence that sums up, and the blocks.

    `kicker` says what kind of document it is. With `algebra`, the prose is our own and holds some, so a page
    may improve its typography.
    """

    kicker: str
    title: str
    summary: str
    blocks: Sequence[Block]
    chapters: Sequence["Document"] = ()
    algebra: bool = False
