import numpy as np
import pytest

from crossentropy.models.examples import read_examples
from crossentropy.models.folds import split


def held_weights(X, y, weights=None):
    return np.array(
        [np.concatenate(list(fold.held_out.weights)) for fold in split(read_examples(X, y, weights))]
    )


def test_each_row_is_held_out_once_and_each_class_is_spread_evenly():
    y = np.repeat([0, 1, 2, 3], [53, 11, 2, 1])
    held = held_weights(np.arange(67.0)[:, None], y)
    assert held.sum(axis=0).tolist() == [1] * 66 + [0]
    assert all(np.ptp(held[:, y == each].sum(axis=1)) <= 1 for each in range(4))


def test_a_large_sorted_table_has_one_stratified_hold_out():
    y = np.arange(300_000) >= 297_000
    (held,) = held_weights(np.zeros((300_000, 4)), y)
    assert (held[~y].sum(), held[y].sum()) == (29_700, 300)


def test_weighted_rows_stay_whole_unless_they_tabulate_counts():
    counts, y = np.arange(100, 120), np.arange(20) % 2
    assert np.count_nonzero(held_weights(np.arange(20.0)[:, None], y, counts)) == 20
    held = held_weights(np.arange(20)[:, None] // 2, y, counts)
    assert held.sum(axis=0) == pytest.approx(counts)
    assert np.abs(held - counts / 5).max() < 2


def test_every_rare_event_of_a_large_table_is_held_out():
    y = np.arange(60_000) % 2000 == 0
    assert held_weights(np.zeros((60_000, 1)), y)[:, y].sum() == 30
