"""Entropy and mutual information from counts, with the bias of counting taken out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.estimate.chance import Side, expected_information, information_variance, tail_probability
from crossentropy.estimate.counts import Coded, joined

_ROUNDING = 1e-12


def plugin(counts: Array) -> float:
    """-sum p ln p of the observed shares."""
    rows = counts.sum()
    return float((counts * np.log(rows / counts)).sum() / rows)


def miller_madow(counts: Array) -> float:
    """The plug-in value plus (levels - 1) / 2n."""
    return plugin(counts) + (len(counts) - 1) / (2 * float(counts.sum()))


def chao_shen(counts: Array) -> float:
    """Shares shrunk by the Good-Turing coverage, each term divided by its chance of being seen."""
    rows = counts.sum()
    shares = counts / rows * (1 - min((counts == 1).sum(), rows - 1) / rows)
    return float(-(shares * np.log(shares) / (1 - (1 - shares) ** rows)).sum()) + 0.0


def chao_wang_jost(counts: Array) -> float:
    """The part of the entropy that n rows give without bias, and the rest from levels seen once and twice."""
    from scipy.special import digamma

    rows, once, twice = float(counts.sum()), int((counts == 1).sum()), int((counts == 2).sum())
    seen = float((counts * (digamma(rows) - digamma(counts))).sum() / rows)
    if not once:
        return seen
    rate = 2 * twice / ((rows - 1) * once + 2 * twice) if twice else 2 / ((rows - 1) * (once - 1) + 2)
    return seen if rate == 1 else seen + once / rows * _unseen(rate, rows)


def _unseen(rate: float, rows: float) -> float:
    """The sum of (1 - rate)^j / (n - 1 + j) over j >= 1, whose closed form cancels and overflows.

    It is (1 - rate) times the integral of e^(-n t) / (1 - (1 - rate) e^-t), smooth and fast-decaying in ln t.
    """
    step = 0.125
    t = np.exp(np.arange(math.log(min(rate, 1 / rows)) - 36, math.log(40 / rows), step))
    return float((1 - rate) * step * (t * np.exp(-rows * t) / -np.expm1(math.log1p(-rate) - t)).sum())


ENTROPIES: dict[str, Callable[[Array], float]] = {
    "chao-wang-jost": chao_wang_jost,
    "chao-shen": chao_shen,
    "miller-madow": miller_madow,
    "plugin": plugin,
}


@dataclass(frozen=True)
class Contingency:
    """A table of counts of x against y, in strata. Only filled cells are listed.

    `x` and `y` give each cell's level, and no level is shared between strata.
    """

    counts: Array
    x: Coded
    y: Coded
    strata: Coded

    @classmethod
    def of(cls, counts: Array, x: Coded, y: Coded, strata: Coded | None = None) -> "Contingency":
        """From different rows and their counts."""
        rows = len(counts)
        if strata is None or strata.size == 1:
            return cls(counts, x, y, joined([], rows))
        return cls(counts, joined([strata, x], rows), joined([strata, y], rows), strata)

    @classmethod
    def of_table(cls, table: Array) -> "Contingency":
        """From a full table: x by y."""
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        x, y = np.nonzero(table)
        levels = Coded(x, np.arange(table.shape[0])), Coded(y, np.arange(table.shape[1]))
        return cls.of(table[x, y].astype(np.float64), *levels)

    @cached_property
    def totals(self) -> tuple[Array, Array, Array]:
        """The rows at each level of x, each level of y, and each stratum."""
        return self.x.totals(self.counts), self.y.totals(self.counts), self.strata.totals(self.counts)

    @cached_property
    def rows(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def entropies(self) -> tuple[float, float]:
        """The plug-in entropies of x and of y, given the strata."""
        x, y, strata = map(plugin, self.totals)
        return x - strata, y - strata

    @cached_property
    def counted(self) -> float:
        """The plug-in information."""
        return max(self.combined(plugin), 0.0)

    @cached_property
    def chance(self) -> float:
        """The mean plug-in information over all shuffles within the strata."""
        return expected_information(*self._sides, self.totals[2])

    @property
    def fixed(self) -> bool:
        """Whether every shuffle gives the same information, as with a constant or an identifier."""
        return min(self.entropies) - self.chance < _ROUNDING

    @property
    def clear(self) -> bool:
        """Whether the information is beyond all reasonable chance."""
        return self.p_value() < 1e-3

    def combined(self, entropy: Callable[[Array], float]) -> float:
        """H(x, z) + H(y, z) - H(x, y, z) - H(z) by one estimator of entropy."""
        x, y, strata = self.totals
        return (entropy(x) - entropy(strata)) - (entropy(self.counts) - entropy(y))

    def corrected(self) -> float:
        """The estimate of the information: `excess`, where that is positive."""
        return max(0.0, self.excess())

    def excess(self) -> float:
        """The information beyond chance, I - E, stretched by H / (H - E) so that a perfect match gives H.

        Rows whose value occurs once cannot show a match, so the stretch is cut by their share. Otherwise one
        lucky pair of rows in a column of identifiers would be stretched to all of H.
        """
        if self.fixed:
            return 0.0
        x, y, _ = self.totals
        repeated = 1 - max(np.count_nonzero(x == 1), np.count_nonzero(y == 1)) / self.rows
        ceiling = min(self.entropies)
        stretch = 1 + repeated * self.chance / (ceiling - self.chance)
        return float(min((self.counted - self.chance) * stretch, ceiling))

    def p_value(self) -> float:
        """The G-test, with the mean and the variance that shuffling would give."""
        if self.fixed:
            return 1.0
        variance = information_variance(*self._sides, self.totals[2])
        return tail_probability(self.rows * (self.counted - self.chance), variance)

    @cached_property
    def homes(self) -> tuple[Array, Array]:
        """The stratum of each level of x, and of y."""
        x, y = np.zeros(self.x.size, np.intp), np.zeros(self.y.size, np.intp)
        if self.strata.size > 1:
            x[self.x.codes] = y[self.y.codes] = self.strata.codes
        return x, y

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return Side.of(self.totals[0], self.homes[0]), Side.of(self.totals[1], self.homes[1])
