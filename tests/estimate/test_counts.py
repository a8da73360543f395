from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossentropy import InputError
from crossentropy.estimate import counts
from crossentropy.estimate.counts import encode, joined, tally

COLUMNS = {
    "small integers": lambda rng, n: rng.integers(-3, 4, n),
    "bytes": lambda rng, n: rng.integers(-128, 128, n).astype(np.int8),
    "huge integers": lambda rng, n: 2**62 + rng.integers(3, size=n),
    "unsigned": lambda rng, n: np.uint64(2**63) + rng.integers(3, size=n).astype(np.uint64),
    "many integers": lambda rng, n: rng.integers(400, size=n),
    "booleans": lambda rng, n: rng.random(n) < 0.5,
    "whole floats": lambda rng, n: rng.integers(5, size=n).astype(np.float32),
    "fractions": lambda rng, n: rng.normal(size=n).round(1),
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.integers(3, size=n)),
    "all different": lambda rng, n: rng.normal(size=n),
    "strided": lambda rng, n: rng.integers(4, size=(n, 3))[:, 1],
}


def plain(columns):
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [tuple(None if value != value else value for value in row) for row in rows]


def counted(total):
    coded, times = total.distinct()
    rows = plain([column.values[column.codes] for column in coded])
    assert len(set(rows)) == len(rows)
    return dict(zip(rows, times, strict=True))


@given(
    st.lists(st.sampled_from(sorted(COLUMNS)), min_size=1, max_size=4),
    st.sampled_from([1, 7, 300, 5000]),
    st.floats(0, 1),
)
def test_counts_are_those_of_a_counter_however_the_rows_are_split(kinds, rows, share):
    rng, cut = np.random.default_rng(rows), int(share * rows)
    columns = [COLUMNS[kind](rng, rows) for kind in kinds]
    parts = tally([column[:cut] for column in columns]) + tally([column[cut:] for column in columns])
    assert counted(parts) == counted(tally(columns)) == Counter(plain(columns))


def test_parts_are_merged_as_they_pile_up(monkeypatch):
    monkeypatch.setattr(counts, "_BACKLOG", 50)
    blocks = np.random.default_rng(0).normal(size=(200, 30)).round(1)
    total = sum((tally([block]) for block in blocks[1:]), tally([blocks[0]]))
    assert len(total.parts) < 10
    assert counted(total) == Counter(plain([blocks.ravel()]))


def test_more_combinations_than_an_integer_holds_stay_apart():
    rows = np.random.default_rng(0).integers(2, size=(100, 80))
    rows[50:, 1:] = rows[:50, 1:]
    assert joined([encode(column) for column in rows.T], 100).size == len(np.unique(rows, axis=0))


def test_too_many_different_rows_are_refused(monkeypatch):
    monkeypatch.setenv("CROSSENTROPY_MEMORY", "1MB")
    with pytest.raises(InputError, match="over 10,485 different rows"):
        tally([np.arange(100_000)]).distinct()
