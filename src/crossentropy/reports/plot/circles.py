"""The information diagram: a circle for each variable, and an amount in each region."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Circle

from crossentropy.core.errors import InputError
from crossentropy.distributions import Diagram, Joint
from crossentropy.reports.plot import style
from crossentropy.reports.wording import decimal

_CENTRES = {2: [(-0.55, 0.0), (0.55, 0.0)], 3: [(-0.55, 0.32), (0.55, 0.32), (0.0, -0.63)]}
_REGIONS: dict[int, dict[tuple[int, ...], tuple[float, float]]] = {
    2: {(0,): (-1.0, 0.0), (1,): (1.0, 0.0), (0, 1): (0.0, 0.0)},
    3: {
        (0,): (-1.0, 0.55), (1,): (1.0, 0.55), (2,): (0.0, -1.12),
        (0, 1): (0.0, 0.72), (0, 2): (-0.63, -0.32), (1, 2): (0.63, -0.32), (0, 1, 2): (0.0, 0.0),
    },
}  # fmt: skip
_WORDS = {2: ("its own", "shared"), 3: ("its own", "given\nthe third", "all three")}


def diagram(
    joint: Joint | Diagram, *variables: Any, base: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the information diagram of two or three variables of a `Joint`, or a result of `Joint.diagram`.

    Each circle is a variable's entropy, and an overlap is what they share, in nats unless `base` says
    otherwise. Areas are not to scale, since the middle of three circles may be negative.

    >>> from matplotlib.figure import Figure
    >>> diagram(Joint([[0.5, 0], [0, 0.5]]), base=2, ax=Figure().subplots()).get_xlabel()
    'bits; areas are not to scale'
    """
    if isinstance(joint, Joint):
        joint = joint.diagram(*variables, base=base)
    elif not isinstance(joint, Diagram) or variables or base:
        raise InputError("A diagram is drawn from a Joint, or from the result of Joint.diagram as it is.")
    count = len(joint.names)
    ax = style.axes(ax, 3.6 if count == 2 else 4.8, 4.8)
    for place, (centre, name) in enumerate(zip(_CENTRES[count], joint.names, strict=True)):
        _circle(ax, centre, name, place)
    for inside, size in joint.regions.items():
        _region(ax, joint, inside, size)
    ax.set(xlim=(-1.7, 1.7), ylim=(-1.1, 1.35) if count == 2 else (-2.0, 1.67), xticks=[], yticks=[])
    ax.set(aspect="equal", frame_on=False, xlabel=f"{joint.unit}; areas are not to scale")
    return ax


def _circle(ax: Axes, centre: tuple[float, float], name: str, place: int) -> None:
    colour = (style.BLUE, style.AMBER, style.GREEN)[place]
    ax.add_patch(Circle(centre, 1, facecolor=(colour, 0.16), edgecolor=colour, linewidth=1.5))
    x, y = (0.0, -1.82) if place == 2 else (centre[0] * 1.55, centre[1] + 1.16)
    text = style.shortened(name, 36 if place == 2 else 19)
    ax.text(x, y, text, ha="center", va="center", weight="bold", **style.as_typed(text))


def _region(ax: Axes, shown: Diagram, inside: tuple[str, ...], size: float) -> None:
    count = len(shown.names)
    x, y = _REGIONS[count][tuple(map(shown.names.index, inside))]
    brief = all(len(str(name)) == 1 and str(name).isalnum() for name in shown.names)
    words = shown.formula(inside) if brief else _WORDS[count][len(inside) - 1]
    ax.text(x, y, decimal(size), ha="center", va="bottom", size="large" if count == 2 else "medium")
    ax.text(x, y - 0.03, words, ha="center", va="top", size="small", **style.as_typed(words))
