import numpy as np
import pytest

from crossentropy.models.ensemble.folds import split, stream
from crossentropy.models.ensemble.rows import Rows, Sample


def sample(classes, weights):
    return Sample(Rows(None, None, None, None, np.array(classes, float)[:, None]), np.array(weights, float))


def test_eight_members_hold_out_each_row_once_and_share_a_rare_class():
    rows = sample([0] * 50 + [1] * 3, np.ones(53))
    folds = [split(rows, 1, False, 0, member) for member in range(8)]
    assert sorted(np.concatenate([fold.held for fold in folds])) == list(range(53))
    assert all(fold.weights[50:].sum() >= 2 and not fold.weights[fold.held].any() for fold in folds)


def test_a_counted_row_is_split_like_its_copies():
    fold = split(sample([0, 1], [8000, 800]), 1, True, 0, 0)
    assert fold.held_weights == pytest.approx([1000, 100], rel=0.25)
    assert fold.weights + fold.held_weights == pytest.approx([8000, 800])


def test_a_large_fold_gives_back_rows_of_the_common_class_only():
    classes = np.arange(400_000) < 80
    fold = split(sample(classes, np.ones(400_000)), 1, False, 0, 0)
    assert len(fold.held) == pytest.approx(2**14, rel=0.03)
    assert classes[fold.held].sum() == 10
    assert fold.held_weights.sum() == pytest.approx(50_000, rel=0.03)
    assert fold.weights.sum() == 400_000 - len(fold.held)


@pytest.mark.parametrize("scale", [1, 1e-3, 1e12])
def test_rows_come_up_as_often_as_they_weigh(scale):
    drawn = next(stream(scale * np.array([1, 0, 2.5, 0.5]), 4000, np.random.default_rng(0)))
    assert np.bincount(drawn) == pytest.approx([1000, 0, 2500, 500], rel=0.12)
