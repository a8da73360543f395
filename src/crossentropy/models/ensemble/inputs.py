"""What the members see of a row.

A number is centred and scaled by its quantiles and squashed, so that no outlier is larger than 3. It then
becomes several ramps: one across its whole range, and one across each bin between quantiles, which lets a
network bend where the data are. A gap and each level of a category are indicators. These dense inputs are
expanded batch by batch, and never stored. The levels of a large category and the columns of a sparse matrix
are wide inputs instead: a row lists only those that it has.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from crossentropy.core.jit import Array, kernel
from crossentropy.models.encoder import Encoder
from crossentropy.models.ensemble.rows import Rows, Source
from crossentropy.models.features import Features

LIMIT = 3.0
LOW, SLOPE, CUTOFF, BLANK, GAIN, MEAN = range(6)  # The rows of a table with one `Ramp` a column.
_CELLS_AT_ONCE = 2**17


class Ramp(NamedTuple):
    """One dense input: gain (height - mean), where the height is clip((value - low) slope, 0, 1).

    The height is 0 above `cutoff`, which makes an indicator of a level, and `blank` for a gap or a new level.
    """

    low: float
    slope: float
    cutoff: float
    blank: float
    gain: float
    mean: float = 0.0


@dataclass(frozen=True)
class Inputs:
    """The map from an encoder's columns to inputs.

    A compact row holds the `dense` numeric columns and then every category's code. Input f is made from its
    column `sources[f]` by `ramps[:, f]`. The wide inputs are the other numeric columns, and then the levels
    of the categories in `large`. `centre` and `spread` cover all numeric columns.
    """

    dense: Array
    large: Array
    levels: Array
    centre: Array
    spread: Array
    sources: Array
    ramps: Array

    @property
    def wide(self) -> int:
        """The number of wide inputs."""
        return len(self.centre) - len(self.dense) + int(self.levels[self.large].sum())

    def rows(self, features: Features, targets: Array | None = None) -> Rows:
        """One block in compact form."""
        count, dense = len(features.codes), self.dense
        values = np.empty((count, len(dense) + len(self.levels)), np.float32)
        values[:, : len(dense)] = squashed(
            dense_columns(features, dense), self.centre[dense], self.spread[dense]
        )
        values[:, len(dense) :] = np.where(features.codes < self.levels, features.codes, np.nan)
        return Rows(
            values, *self._wide(features), np.empty((count, 0)) if targets is None else np.array(targets)
        )

    def check(self, encoder: Encoder) -> None:
        """Raise a ValueError unless every index and shape fits the encoder."""
        numeric, width = len(encoder.numeric), len(self.dense) + len(self.levels)
        indexes = (self.dense, numeric), (self.large, len(self.levels)), (self.sources, width)
        if not (
            all(each.ndim == 1 and ((each >= 0) & (each < size)).all() for each, size in indexes)
            and (np.diff(self.dense) > 0).all()
            and self.levels.tolist() == [len(category.levels) for category in encoder.categories]
            and self.centre.shape == self.spread.shape == (numeric,)
            and (self.spread > 0).all()
            and self.ramps.shape == (len(Ramp._fields), len(self.sources))
        ):
            raise ValueError("the network's inputs do not fit its columns")

    def _wide(self, features: Features) -> tuple[Array, Array, Array]:
        count = len(features.codes)
        if not self.wide:
            return np.zeros(count + 1, np.intp), np.empty(0, np.int32), np.empty(0, np.float32)
        from scipy import sparse

        both = sparse.hstack([self._wide_numbers(features), self._wide_levels(features)], format="csr")
        return both.indptr.astype(np.intp), both.indices.astype(np.int32), both.data.astype(np.float32)

    def _wide_numbers(self, features: Features) -> Any:
        from scipy import sparse

        others = np.delete(np.arange(len(self.centre)), self.dense)
        numbers = sparse.csr_array(features.numbers[:, features.columns[others]], dtype=np.float64)
        numbers.data = np.nan_to_num(squashed(numbers.data, 0.0, self.spread[others][numbers.indices]))
        return numbers

    def _wide_levels(self, features: Features) -> Any:
        from scipy import sparse

        codes, sizes = features.codes[:, self.large], self.levels[self.large]
        seen = codes < sizes
        places, starts = (codes + np.cumsum(sizes) - sizes)[seen], np.append(0, np.cumsum(seen.sum(axis=1)))
        return sparse.csr_array((np.ones(len(places)), places, starts), (len(codes), sizes.sum()))


def dense_columns(features: Features, places: Array) -> Array:
    """Some of the encoder's numeric columns, as an array."""
    numbers = features.numbers[:, features.columns[places]]
    return numbers if isinstance(numbers, np.ndarray) else numbers.toarray()


def squashed(numbers: Array, centre: Any, spread: Any) -> Array:
    """z / sqrt(1 + (z / 3)^2) for z = (x - centre) / spread: nearly z for usual values, never past 3."""
    with np.errstate(over="ignore"):
        z = np.subtract(numbers, centre, dtype=np.float64)
        z /= spread
    np.clip(z, -1e100, 1e100, out=z)
    divisor = np.square(z / LIMIT)
    divisor += 1
    z /= np.sqrt(divisor, out=divisor)
    return z


def expanded(rows: Source, chosen: Array, sources: Array, ramps: Array) -> Iterator[tuple[slice, Array]]:
    """The chosen rows' dense inputs, without their gains: a stretch of `chosen` at a time."""
    ones, stride = np.ones(len(sources), np.float32), _CELLS_AT_ONCE // (len(sources) + 1) + 1
    for start in range(0, len(chosen), stride):
        part = slice(start, start + stride)
        compact, order = rows.compact(chosen[part])
        out = np.empty((len(order), len(sources)), np.float32)
        expand(compact.values, order, sources, ramps, ones, out)
        yield part, out


@kernel
def expand(values: Array, chosen: Array, sources: Array, ramps: Array, scales: Array, out: Array) -> None:
    """Write the chosen rows' dense inputs, each times its scale."""
    zero, one = np.float32(0.0), np.float32(1.0)
    for i in range(len(chosen)):
        row = np.uintp(chosen[i])
        for f in range(len(sources)):
            out[i, f] = values[row, np.uintp(sources[f])]
    for i in range(len(chosen)):
        for f in range(len(sources)):
            value, blank = out[i, f], ramps[BLANK, f]
            height = (value - ramps[LOW, f]) * ramps[SLOPE, f]
            height = one if height > one else height
            height = zero if (height < zero) | (value > ramps[CUTOFF, f]) else height
            out[i, f] = ((height if value == value else blank) - ramps[MEAN, f]) * scales[f]
