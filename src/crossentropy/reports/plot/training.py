"""How the loss fell during training."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from crossentropy.core.arguments import choice
from crossentropy.core.errors import InputError
from crossentropy.core.units import nats_per_unit, unit_name
from crossentropy.network import History
from crossentropy.reports.plot import style
from crossentropy.reports.plot.curves import draw_curve

_LABELS = {
    "cross_entropy": "cross-entropy (nats)",
    "squared_error": "half the squared error",
    "mean_squared_error": "mean squared error",
    "rate": "learning rate",
}


def history(
    runs: Any,
    measure: Literal["loss", "mean_squared_error", "rate"] = "loss",
    *,
    base: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw training by epoch.

    `runs` is a result of `Network.train`, a list of them (drawn as the median, with a band for the middle
    80%), or a mapping from names to either. It may also be a fitted `MLPClassifier`, whose members' training
    and held-out losses are drawn in nats unless `base` says otherwise, with a dot where each was kept.

    >>> import crossentropy as ce
    >>> from matplotlib.figure import Figure
    >>> run = ce.Network([1, 1]).train([[0], [1]], [0, 1], epochs=20)
    >>> history(run, "mean_squared_error", ax=Figure().subplots()).get_ylabel()
    'mean squared error'
    """
    choice("measure", measure, ("loss", "mean_squared_error", "rate"))
    if curves := getattr(runs, "curves_", None) or getattr(runs, "curves", None):
        if measure != "loss":
            raise InputError("A classifier records only its loss.")
        return _members(style.axes(ax), curves, base)
    if base is not None:
        raise InputError("base applies to a classifier's history. A network's is drawn as it was recorded.")
    named = runs if isinstance(runs, Mapping) else {"": runs}
    series = [_values(each, measure) for each in named.values()]
    ax = style.axes(ax)
    lines = [draw_curve(ax, np.arange(1, y.shape[-1] + 1), y, len(ax.lines)) for y in series]
    if entries := [(line, style.shortened(n)) for line, n in zip(lines, named, strict=True) if n != ""]:
        style.legend(ax, style.legend_entries(ax) + entries)
    ax.set(xlabel="epoch", ylabel=_label(named.values(), measure))
    return ax


def _values(runs: Any, measure: str) -> Any:
    if isinstance(runs, History):
        return getattr(runs, measure)
    if not (isinstance(runs, list | tuple) and runs and all(isinstance(run, History) for run in runs)):
        raise InputError("A history is drawn from results of Network.train, or from a fitted MLPClassifier.")
    if len({len(run.loss) for run in runs}) > 1 or not len(runs[0].loss):
        raise InputError("Runs that share a band must have the same number of epochs, and at least one.")
    return np.array([getattr(run, measure) for run in runs])


def _label(groups: Iterable[Any], measure: str) -> str:
    runs = (run for group in groups for run in ([group] if isinstance(group, History) else group))
    names = dict.fromkeys(run.loss_name for run in runs) if measure == "loss" else [measure]
    return " or ".join(_LABELS[name] for name in names)


def _members(ax: Axes, curves: Sequence[Any], base: float | None) -> Axes:
    unit = nats_per_unit(base)
    for curve in curves:
        (learnt,) = ax.plot(curve.epoch, curve.training / unit, linewidth=1, alpha=0.7, **style.stroke(1))
        (held,) = ax.plot(curve.epoch, curve.held_out / unit, linewidth=1, alpha=0.8, **style.stroke(0))
        best = curve.epoch[curve.best], curve.held_out[curve.best] / unit
        (kept,) = ax.plot(*best, "o", color=style.INK, markersize=4, zorder=3)
    style.legend(ax, [(learnt, "training"), (held, "held out"), (kept, "kept")])
    ax.set(xlabel="epoch", ylabel=f"log loss ({unit_name(base)})", ylim=(0, 1.05 * ax.dataLim.ymax or 1))
    return ax
