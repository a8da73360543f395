"""A joint distribution of named variables, and everything that can be measured on it."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from crossentropy.core.errors import InputError, counted, listing
from crossentropy.core.jit import Array
from crossentropy.core.probabilities import renormalised
from crossentropy.core.units import nats_per_unit, unit_name
from crossentropy.distributions.diagram import Diagram
from crossentropy.distributions.display import Cells, as_html, as_text, joint_cells
from crossentropy.distributions.inputs import by_rows, labels, numbers
from crossentropy.distributions.measures import entropy, kl_divergence
from crossentropy.distributions.support import Support, from_samples, from_table, relabelled

Variables = str | Sequence[str]
Event = Mapping[str, Any]

MOST_DENSE_CELLS = 2**28


class Joint:
    """The distribution of any number of named variables. Only outcomes that can occur take memory.

    `table` is an array with an axis for each variable, a pandas cross table, or a mapping from tuples of
    labels to probabilities. `outcomes` lists the labels along each axis, by name or in order; they default to
    0, 1, ... Methods take a name or a list of names for variables, and a mapping such as {"X": 0} for an
    event. Information is in nats unless `base` says otherwise, and 0 log 0 is 0.

    >>> joint = Joint([[0.25, 0.25], [0, 0.5]], names=("X", "Y"))
    >>> joint.entropy("Y", given="X", base=2)
    0.5
    """

    def __init__(self, table: Any, names: Variables | None = None, outcomes: Any = None) -> None:
        support, own = (table, []) if isinstance(table, Support) else from_table(table)
        self.names = _checked_names(own if names is None else _listed(names), len(support.labels))
        self._support = relabelled(support, self.names, {} if outcomes is None else outcomes)

    @classmethod
    def from_samples(cls, samples: Any, names: Variables | None = None, sample_weight: Any = None) -> "Joint":
        """The observed frequencies of a table's rows, with a variable a column. A gap is the outcome None.

        Measures of it are plug-in estimates, which few rows bias; `crossentropy.estimate` corrects for that.

        >>> Joint.from_samples({"sky": ["sun", "sun", "rain", "sun"]}).to_dict()
        {'rain': 0.25, 'sun': 0.75}
        """
        support, own = from_samples(samples, sample_weight)
        return cls(support, own if names is None else names)

    @classmethod
    def from_channel(cls, source: Any, matrix: Any, names: Variables = ("X", "Y")) -> "Joint":
        """p(x, y) = source[x] matrix[x, y]: the input and output of a channel with a row for each input.

        A labelled source is matched to the rows by name, and the matrix's labels are kept.
        """
        shares, channel = by_rows(source, matrix, "source"), numbers(matrix, "The channel")
        if channel.ndim != 2 or shares.shape != channel.shape[:1]:
            raise InputError("source must list one probability for each row of the channel's matrix.")
        table = renormalised(shares[None], "source").T * renormalised(channel, "the channel")
        return cls(table, names, [labels(matrix, axis) or range(table.shape[axis]) for axis in (0, 1)])

    @property
    def outcomes(self) -> dict[str, tuple[Any, ...]]:
        """Each variable's labels."""
        return dict(zip(self.names, self._support.labels, strict=True))

    def marginal(self, *variables: Variables) -> "Joint":
        """The distribution of some variables, in the order given."""
        return self._of(self._places(*variables), None)

    def conditional(self, given: Event) -> "Joint":
        """The distribution of the other variables once an event is known. It must have some probability."""
        weights = self._weights(given)
        return self._of([place for place, name in enumerate(self.names) if name not in given], weights)

    def probability(self, event: Event, given: Event | None = None) -> float:
        """p(event | given)."""
        weights = self._weights(given)
        return float(np.where(self._mask(event), weights, 0.0).sum() / weights.sum())

    def entropy(
        self,
        variables: Variables | None = None,
        given: Variables | Event | None = None,
        *,
        base: float | None = None,
    ) -> float:
        """H(X | Y) = -sum p(x, y) log p(x | y), of all variables by default. An event as `given` fixes y."""
        support, known = self._given(given)
        own = self._places(self.names if variables is None else variables)
        if not known:
            return entropy(support.marginal(own).probabilities, base=base)
        return _mean(support, -_log_ratios(support, own, known)) / nats_per_unit(base)

    def mutual_information(
        self, x: Variables, y: Variables, given: Variables | Event | None = None, *, base: float | None = None
    ) -> float:
        """I(X; Y | Z) = sum p(x, y, z) log(p(x | y, z) / p(x | z)). An event as `given` fixes z."""
        (support, known), left, right = self._given(given), self._places(x), self._places(y)
        pointwise = _log_ratios(support, left, right + known) - _log_ratios(support, left, known)
        return _mean(support, pointwise) / nats_per_unit(base)

    def self_information(
        self, event: Event, given: Event | None = None, *, base: float | None = None
    ) -> float:
        """-log p(event | given): infinite for an event that cannot occur."""
        p = self.probability(event, given)
        return (abs(math.log(p)) if p else math.inf) / nats_per_unit(base)

    def pointwise_mutual_information(
        self, x: Event, y: Event, given: Event | None = None, *, base: float | None = None
    ) -> float:
        """log(p(x | y, z) / p(x | z)), of either sign: minus infinity if x and y exclude each other."""
        weights, left, right = self._weights(given), self._mask(x), self._mask(y)
        both, first, second = (float(weights[mask].sum()) for mask in (left & right, left, right))
        if not (first and second):
            raise InputError(f"{y if first else x} has probability 0, so what it tells is undefined.")
        nats = math.log(both / first) - math.log(second / weights.sum()) if both else -math.inf
        return nats / nats_per_unit(base)

    def specific_information(self, variables: Variables, event: Event, *, base: float | None = None) -> float:
        """D(p(X | y) || p(X)): what one event tells about X. Never negative; its mean is I(X; Y)."""
        groups, weights = self._support.groups(self._places(variables)), self._weights(event)
        before = np.bincount(groups, self._support.probabilities)
        return kl_divergence(np.bincount(groups, weights) / weights.sum(), before, base=base)

    def diagram(self, *variables: Variables, base: float | None = None) -> Diagram:
        """The regions for two or three variables. The middle, I(X; Y) - I(X; Y | Z), may be negative.

        >>> Joint([[0.5, 0], [0, 0.5]]).diagram("X", "Y", base=2)
        Information diagram
        region    bits
        H(X|Y)  0.0000
        H(Y|X)  0.0000
        I(X;Y)  1.0000
        """
        joint = self.marginal(*variables or self.names)
        names = joint.names
        if len(names) not in (2, 3):
            raise InputError(f"A diagram shows two or three different variables, not {listing(names)}.")
        regions: dict[tuple[str, ...], float] = {}
        for inside in [*combinations(names, 1), *combinations(names, 2)]:
            outside = [name for name in names if name not in inside]
            regions[inside] = joint.mutual_information(inside[0], inside[-1], outside, base=base)
        if len(names) == 3:
            regions[names] = joint.mutual_information(names[0], names[1], base=base) - regions[names[:2]]
        return Diagram(names, regions, unit_name(base))

    def to_dict(self) -> dict[Any, float]:
        """The probability of each outcome that can occur, by its tuple of labels (or its only label)."""
        known, codes, probabilities = self._support
        columns = [[own[code] for code in row] for own, row in zip(known, codes.tolist(), strict=True)]
        keys = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        return dict(zip(keys, probabilities.tolist(), strict=True))

    def to_array(self) -> Array:
        """The whole table, with an axis for each variable and labels in the order of `outcomes`."""
        shape = [len(own) for own in self._support.labels]
        if math.prod(shape) > MOST_DENSE_CELLS or len(shape) > 32:
            raise InputError("The whole table would be too large. Take a marginal first, or use to_dict().")
        table = np.zeros(shape)
        table[tuple(self._support.codes)] = self._support.probabilities
        return table

    def __repr__(self) -> str:
        return as_text(*self._shown())

    def _repr_html_(self) -> str:
        return as_html(*self._shown())

    def _shown(self) -> tuple[str, Cells]:
        sizes = counted(len(self.names), "variable"), counted(len(self._support.probabilities), "outcome")
        return f"Joint distribution of {sizes[0]}, {sizes[1]}", joint_cells(self.names, self._support)

    def _of(self, places: list[int], weights: Array | None) -> "Joint":
        return Joint(self._support.marginal(places, weights), [self.names[place] for place in places])

    def _places(self, *variables: Variables) -> list[int]:
        names = [name for each in variables for name in _listed(each)]
        if unknown := [name for name in names if name not in self.names]:
            raise InputError(f"There is no variable {listing(unknown)}: there are {listing(self.names)}.")
        return [self.names.index(name) for name in dict.fromkeys(names)]

    def _given(self, given: Variables | Event | None) -> tuple[Support, list[int]]:
        if isinstance(given, Mapping):
            return self._support.marginal(range(len(self.names)), self._weights(given)), []
        return self._support, [] if given is None else self._places(given)

    def _mask(self, event: Event) -> Array:
        if not isinstance(event, Mapping):
            raise InputError(f"An event maps variables to outcomes, as in {{'X': 0}}; {event!r} does not.")
        mask = np.ones(len(self._support.probabilities), bool)
        for place, (name, label) in zip(self._places(list(event)), event.items(), strict=True):
            if label not in (known := self._support.labels[place]):
                raise InputError(f"{name} has no outcome {label!r}: it has {listing(known)}.")
            mask &= self._support.codes[place] == known.index(label)
        return mask

    def _weights(self, given: Event | None) -> Array:
        """The probabilities of the outcomes within an event, and 0 elsewhere."""
        weights = self._support.probabilities * self._mask({} if given is None else given)
        if not weights.any():
            raise InputError(f"{given} has probability 0, so nothing can be conditioned on it.")
        return weights


def _listed(variables: Any) -> list[Any]:
    return [variables] if isinstance(variables, str) or not np.iterable(variables) else list(variables)


def _checked_names(names: Sequence[Any], count: int) -> tuple[str, ...]:
    if count == 0:
        raise InputError("A joint distribution needs at least one variable.")
    if len(names) != count:
        raise InputError(f"The table has {counted(count, 'variable')}, but the names are {listing(names)}.")
    defaults = "XYZ" if count <= 3 else [f"X{place}" for place in range(count)]
    result = tuple(defaults[place] if name is None else name for place, name in enumerate(names))
    if len(set(result)) < count:
        raise InputError(f"Variables must have different names, but they are {listing(result)}.")
    return result


def _log_ratios(support: Support, variables: list[int], given: list[int]) -> Array:
    """log p(variables | given) at each outcome."""
    return np.log(support.masses(sorted({*variables, *given})) / support.masses(given))


def _mean(support: Support, values: Array) -> float:
    """The expectation of a quantity that only rounding can make negative."""
    return max(0.0, float(np.einsum("i,i", support.probabilities, values)))
