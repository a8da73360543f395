"""The lessons in their order, and how one becomes a document."""

import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from crossentropy.core.errors import InputError, listing
from crossentropy.lessons.parts import Amounts, Part
from crossentropy.reports.document import Block, Document, Lines, Picture, Plot, Table

LESSONS = {
    "entropy": ("Surprise and entropy", "Rare events are surprising, and entropy is the surprise to expect."),
    "weather": ("Two weather forecasters", "Cross-entropy is entropy plus the price of being wrong."),
    "inequalities": ("Four inequalities", "Why a wrong forecast can never beat the truth on average."),
    "joint": ("Two variables at once", "What knowing one thing tells about another."),
    "channel": ("Noisy channels", "How much of a message can get through noise."),
    "differential": ("Entropy of measurements", "What changes when the outcomes are real numbers."),
    "saturation": ("Confidently wrong", "Why squared error stalls where cross-entropy learns."),
    "backprop": ("Backpropagation, step by step", "One row goes forward, and its error comes back."),
    "gradients": ("One gradient, two regressions", "Linear and logistic regression learn by the same rule."),
    "logistic": ("Logistic regression on six points", "A curve is fitted, step by step, and never finishes."),
    "xor": ("Learning exclusive or", "Two losses race on an easy problem and a hard one."),
}


def settings_of(name: str) -> list[str]:
    """What a student can change in a lesson."""
    return list(inspect.signature(_lesson(name)).parameters)


def teach(name: str, *, bits: bool = False, **settings: Any) -> Document:
    """Work through one lesson. Amounts are given in nats and in bits, or with `bits`, in bits alone."""
    blocks = [_block(part, bits) for part in _lesson(name)(**settings)]
    return Document(f"Lesson {list(LESSONS).index(name) + 1}: {name}", *LESSONS[name], blocks, algebra=True)


def course(*, bits: bool = False, **settings: Any) -> Document:
    """Every lesson as a chapter. Each takes those of the settings that it has."""
    chapters = [
        teach(name, bits=bits, **{key: settings[key] for key in settings_of(name) if key in settings})
        for name in LESSONS
    ]
    summary = "From a coin toss to a neural network, in eleven lessons."
    opening = (
        "Surprise can be measured. Its average tells how uncertain something is, how good a forecast is, and "
        "which way a network should change its weights. Every figure below was computed as this page was "
        "made."
    )
    return Document("A short course", "Cross-entropy", summary, [opening], chapters)


def _lesson(name: str) -> Callable[..., Iterator[Part]]:
    if name not in LESSONS:
        raise InputError(f"There is no lesson {name!r}. There are {listing(LESSONS, len(LESSONS))}.")
    return import_module(f"crossentropy.lessons.{name}").lesson


def _block(part: Part, bits: bool) -> Block:
    if isinstance(part, Amounts):
        units = {"bits": math.log(2)} if bits else {"nats": 1.0, "bits": math.log(2)}
        rows = [(name, *(nats / size for size in units.values())) for name, nats in part.nats.items()]
        return Table([part.title, *units], rows, part.digits)
    if isinstance(part, Picture) and bits:
        return replace(part, panels=[_in_bits(panel) for panel in part.panels])
    return part


def _in_bits(panel: Plot | Lines) -> Plot | Lines:
    if not (isinstance(panel, Lines) and panel.y_label.endswith("(nats)")):
        return panel
    return replace(
        panel,
        y_label=panel.y_label.replace("(nats)", "(bits)"),
        curves={name: np.divide(y, math.log(2)) for name, y in panel.curves.items()},
        points={name: (x, np.divide(y, math.log(2))) for name, (x, y) in panel.points.items()},
    )
