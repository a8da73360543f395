"""Cross-entropy against squared error on a small network, over many starts."""

from collections.abc import Iterator, Sequence

import numpy as np

import crossentropy as ce
from crossentropy.core.errors import counted
from crossentropy.core.jit import Array
from crossentropy.lessons.parts import Part, checked_labels
from crossentropy.lessons.saturation import LOSSES
from crossentropy.network import Network
from crossentropy.reports.document import Formula, Heading, Lines, Picture, Table

INPUTS = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]])
FIRST_INPUT, XOR = (0, 0, 1, 1), (0, 1, 1, 0)
GOAL = 0.01
MOST_EPOCHS_IN_ALL = 10**7


def lesson(
    labels: Sequence[float] | None = None,
    rate: float = 0.9,
    epochs: int = 500,
    starts: int = 200,
    seed: int = 0,
) -> Iterator[Part]:
    if epochs * starts > MOST_EPOCHS_IN_ALL:
        raise ce.InputError(f"Epochs times starts may be at most {MOST_EPOCHS_IN_ALL:,}. Lower one of them.")
    problems = [FIRST_INPUT, XOR] if labels is None else [tuple(checked_labels(labels, len(INPUTS)))]
    yield (
        "The four rows 001, 011, 101 and 111 go into a network with four hidden sigmoid units and one "
        "output. It has no biases, but the third input is always 1. Its weights start at random between -1 "
        f"and 1, and change after each row, at a rate of {rate:g}, for {counted(epochs, 'epoch')} of all "
        "four rows. From the same weights it learns once by cross-entropy and once by half the squared error."
    )
    yield Formula(r"L = -y\, \log a - (1 - y)\, \log (1 - a) \quad L = \dfrac{1}{2} (a - y)^2")
    yield (
        "The labels 0, 0, 1, 1 are often passed off as exclusive or, but they only copy the first input, and "
        "one straight cut separates them. Exclusive or is 0, 1, 1, 0: true when the first two inputs differ. "
        "No straight cut will do, and at the usual settings this network fails to learn it from about half "
        f"of its starts. So one run proves little. The table sums up {counted(starts, 'start')}, and judges "
        "both losses by the mean squared error."
    )
    seeds = range(seed, seed + starts)
    yield from _race(problems, rate, epochs, seeds)
    yield from _predictions(problems, rate, epochs, seed)
    yield from _remedy(seeds[:200])


def starting_network(seed: int, hidden: int = 4, activation: str = "sigmoid") -> Network:
    """A network without biases, whose weights are uniform between -1 and 1."""
    random = np.random.default_rng(seed)
    weights = [random.uniform(-1, 1, (hidden, 3)), random.uniform(-1, 1, (1, hidden))]
    return ce.Network([3, hidden, 1], activation, output="sigmoid", bias=False, weights=weights)


def _train(net: Network, y: Sequence[int], loss: str, rate: float, epochs: int) -> Array:
    history = net.train(INPUTS, y, loss, ce.SGD(rate), epochs, batch_size=1, shuffle=False, remeasure=True)
    return history.mean_squared_error


def _outcome(errors: Array) -> tuple[int | str, str]:
    """The median number of epochs to the goal, and the share of the starts that miss it."""
    reached = errors <= GOAL
    needed = np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf)
    median = np.quantile(needed, 0.5, method="lower")
    return int(median) if median < np.inf else f"> {errors.shape[1]:,}", f"{np.isinf(needed).mean():.0%}"


def _named(y: Sequence[int]) -> str:
    return ", ".join(map(str, y))


def _panel(title: str, errors: dict[str, Array]) -> Lines:
    epoch = np.arange(1, next(iter(errors.values())).shape[1] + 1)
    return Lines(title, "epoch", "mean squared error", epoch, errors)


def _race(problems: Sequence[Sequence[int]], rate: float, epochs: int, seeds: range) -> Iterator[Part]:
    rows, panels = [], []
    for y in problems:
        errors = {
            name: np.array([_train(starting_network(seed), y, loss, rate, epochs) for seed in seeds])
            for name, loss in LOSSES.items()
        }
        rows += [(_named(y), name, *_outcome(each)) for name, each in errors.items()]
        panels.append(_panel(f"Labels {_named(y)}", errors))
    yield Table(["labels", "loss", f"median epochs to {GOAL}", "starts that miss it"], rows)
    yield Picture("Each line is the median of the starts, and its band holds the middle 80% of them.", panels)


def _predictions(problems: Sequence[Sequence[int]], rate: float, epochs: int, seed: int) -> Iterator[Part]:
    yield Heading("The four predictions")
    yield (
        "These are the outputs at the end of the first start. A value near 0.5 means that it has not made up "
        "its mind."
    )
    rows = []
    for y in problems:
        for name, loss in LOSSES.items():
            _train(net := starting_network(seed), y, loss, rate, epochs)
            rows.append((f"{_named(y)} by {name}", *net.predict(INPUTS).ravel()))
    yield Table(["labels and loss", "001", "011", "101", "111"], rows)


def _remedy(seeds: range) -> Iterator[Part]:
    yield Heading("A network that nearly always learns it")
    yield (
        "The fault lies with the network, not the problem. Give it eight hidden units, and use tanh, which "
        "is centred on 0 and four times as steep there as the sigmoid. Train it by cross-entropy, at a rate "
        "of 0.45, for 500 epochs."
    )
    errors = np.array(
        [_train(starting_network(seed, 8, "tanh"), XOR, "cross_entropy", 0.45, 500) for seed in seeds]
    )
    yield Table(
        ["labels", "network", f"median epochs to {GOAL}", "starts that miss it"],
        [(_named(XOR), "8 tanh units", *_outcome(errors))],
    )
    yield Picture(
        "Exclusive or again, from the same seeds. The long plateau has gone.",
        [_panel("Eight tanh units", {"cross-entropy": errors})],
    )
