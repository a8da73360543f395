"""Formulas as inline SVG, which needs no script and no installed font."""

import re
from html import escape
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextToPath

_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C", Path.CLOSEPOLY: "Z"}
_EM = TextToPath.FONT_SCALE
_MARGIN = 8


class Typesetter:
    """Sets the formulas of one page. Each letter's outline is stored once, in `definitions`."""

    def __init__(self) -> None:
        self._engine = TextToPath()
        self._font = FontProperties(family="STIXGeneral", size=_EM, math_fontfamily="stix")
        self._glyphs: dict[str, Any] = {}

    def formula(self, tex: str) -> str:
        """A span for each clause, between which, and within which, a line may break."""
        clauses = ("<wbr>".join(map(self._piece, clause.split(r"\\"))) for clause in tex.split(r"\quad"))
        return "".join(f"<span>{clause}</span>" for clause in clauses)

    def definitions(self) -> str:
        """The outlines of all letters that were set."""
        paths = (f'<path id="{escape(name)}" d="{_outline(*each)}"/>' for name, each in self._glyphs.items())
        return f'<svg class="letters" aria-hidden="true"><defs>{"".join(paths)}</defs></svg>'

    def _piece(self, tex: str) -> str:
        source = f"${tex.strip()}$"
        width, height, depth = self._engine.get_text_width_height_descent(source, self._font, ismath=True)
        glyphs, outlines, rules = self._engine.get_glyphs_mathtext(self._font, source)
        self._glyphs |= outlines
        marks = [
            f'<use href="#{escape(name)}" transform="translate({x:.1f} {y:.1f}) scale({scale:.3g})"/>'
            for name, x, y, scale in glyphs
        ] + [f'<path d="{_outline(*rule)}"/>' for rule in rules]
        width, height, depth = width + _MARGIN, height + 2 * _MARGIN, depth + _MARGIN
        size = f"width:{width / _EM:.2f}em;vertical-align:{-depth / _EM:.2f}em"
        box = f"0 {depth - height:.0f} {width:.0f} {height:.0f}"
        return f'<svg viewBox="{box}" style="{size}"><g transform="scale(1 -1)">{"".join(marks)}</g></svg>'


def algebra(text: str) -> str:
    """A sentence with true minus signs, and no line break inside its bits of algebra.

    >>> algebra("a half-bit is -log p").split(" ")
    ['a', 'half-bit', 'is', '\N{MINUS SIGN}log\\xa0p']
    """
    text = re.sub(r"(?<!\w)-", "\N{MINUS SIGN}", text)
    return re.sub(r" (?=[=+|\u2212] )|(?<= [=+|\u2212]) |(?<=\blog) |(?<=\bln) ", "\N{NO-BREAK SPACE}", text)


def _outline(vertices: Any, codes: Any) -> str:
    if not len(vertices):
        return ""
    return "".join(
        _COMMANDS[code] + ("" if code == Path.CLOSEPOLY else " ".join(f"{each:.1f}" for each in points))
        for points, code in Path(vertices, codes).iter_segments(simplify=False)
    )
