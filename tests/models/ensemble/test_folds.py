import numpy as np
import pytest

from crossentropy.models.ensemble.folds import split, stream


def sample(classes, weights):
    return np.array(classes, float)[:, None], np.array(weights, float)


def test_eight_members_hold_out_each_row_once_and_share_a_rare_class():
    rows = sample([0] * 30 + [1] * 20 + [2] * 3, np.ones(53))
    folds = [split(*rows, 3, False, 0, member) for member in range(8)]
    assert sorted(np.concatenate([fold.held for fold in folds])) == list(range(53))
    assert all(fold.weights[50:].sum() >= 2 and not fold.weights[fold.held].any() for fold in folds)


def test_every_fold_has_a_second_class_at_its_true_share():
    rows = sample([0] * 48 + [1] * 3, np.ones(51))
    folds = [split(*rows, 1, False, 0, member) for member in range(8)]
    assert {fold.held[-1] for fold in folds} == {48, 49, 50}
    for fold in folds:
        assert fold.held_weights.tolist() == [1] * 6 + [3 / 8]
        assert fold.weights[48:].sum() == 2


def test_a_counted_row_is_split_like_its_copies():
    fold = split(*sample([0, 1], [8000, 800]), 1, True, 0, 0)
    assert fold.held_weights == pytest.approx([1000, 100], rel=0.25)
    assert fold.weights + fold.held_weights == pytest.approx([8000, 800])


def test_a_large_fold_gives_back_rows_of_the_common_class_only():
    classes = np.arange(400_000) < 80
    fold = split(*sample(classes, np.ones(400_000)), 1, False, 0, 0)
    assert len(fold.held) == pytest.approx(2**14, rel=0.03)
    assert classes[fold.held].sum() == 10
    assert fold.held_weights.sum() == pytest.approx(50_000, rel=0.03)
    assert fold.weights.sum() == 400_000 - len(fold.held)


@pytest.mark.parametrize("scale", [1, 1e-3, 1e12])
def test_rows_come_up_as_often_as_they_weigh(scale):
    drawn = next(stream(scale * np.array([1, 0, 2.5, 0.5]), 4000, np.random.default_rng(0)))
    assert np.bincount(drawn) == pytest.approx([1000, 0, 2500, 500], rel=0.12)


def test_a_round_of_a_large_table_has_each_row_once_and_mixes_them():
    drawn = next(stream(np.ones(200_000), 200_000, np.random.default_rng(0)))
    np.testing.assert_array_equal(np.sort(drawn), np.arange(200_000))
    assert drawn[:1000].mean() == pytest.approx(100_000, rel=0.1)
