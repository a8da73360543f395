import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from benchmarks.known_truth import TASKS, pair
from crossentropy import InputError, Remark
from crossentropy.estimate import entropy, independence_test, mutual_information


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_known_truths(task, rng):
    assert mutual_information(*task.draw(rng, 5000)) == pytest.approx(task.truth, abs=0.04)


def test_the_plugin_value_is_scikit_learns(rng):
    x, y = rng.integers(7, size=(2, 3000))
    assert mutual_information(x, x * y, method="plugin") == pytest.approx(mutual_info_score(x, x * y))


@pytest.mark.parametrize("kind", [int, float, str])
def test_an_identifier_tells_nothing(kind, rng):
    identifiers = np.arange(2000).astype(kind)
    assert mutual_information(identifiers, rng.integers(2, size=2000)) < 0.01
    assert mutual_information(identifiers, rng.normal(size=2000)) < 0.01


def test_one_lucky_repeat_among_identifiers_tells_nothing():
    identifiers, labels = np.append(np.arange(999), 0).astype(str), np.append(np.arange(999) % 10, 0)
    assert mutual_information(identifiers, labels) < 0.01


@pytest.mark.parametrize("levels", [5, 100, 10_000])
def test_a_column_shares_its_entropy_with_itself(levels, rng):
    x = rng.integers(levels, size=20 * levels)
    assert mutual_information(x, x) == pytest.approx(entropy(x), rel=0.02)
    assert mutual_information(x, rng.permutation(levels)[x] * 0.37) == pytest.approx(entropy(x), rel=0.02)


def test_whole_numbers_that_are_measurements_are_not_taken_for_labels(rng):
    x = rng.integers(1000, size=20_000)
    assert mutual_information(x, x + rng.integers(50, size=20_000)) == pytest.approx(3.02, abs=0.06)


def test_a_constant_tells_exactly_nothing(rng):
    assert mutual_information(np.ones(50_000), np.arange(50_000) < 20) == 0
    assert mutual_information(np.full(100, np.nan), rng.normal(size=100)) == 0


@pytest.mark.parametrize("digits", [12, 1, 0])
def test_only_the_values_matter(digits, rng):
    x, y = (column.round(digits) for column in pair(0.7)(rng, 2000))
    expected, order = pytest.approx(mutual_information(x, y), abs=1e-4), rng.permutation(2000)
    assert mutual_information(x * 1000, y + 1e10) == expected
    assert mutual_information(-x, y.astype(np.float32)) == expected
    assert mutual_information(y[order], x[order]) == expected
    assert mutual_information(pd.Series(x), pl.Series(y), given=np.ones(2000)) == expected
    assert mutual_information(x, y, base=2) * np.log(2) == expected


def test_cells_that_hold_about_k_rows_add_no_bias(rng):
    assert mutual_information(*rng.normal(size=(2, 10_000)).round(1)) < 0.006


def test_few_rounded_rows_against_a_label_are_not_read_low(rng):
    labels = np.arange(150) % 2
    found = [mutual_information((rng.normal(size=150) + 1.5 * labels).round(1), labels) for _ in range(40)]
    assert np.mean(found) == pytest.approx(0.221, abs=0.03)


def test_labels_may_be_integers_floats_or_text(rng):
    labels = rng.integers(10, size=1000)
    x = rng.normal(size=1000) + labels % 3
    found = [mutual_information(x, labels.astype(kind)) for kind in (int, float, str)]
    assert found == pytest.approx([found[0]] * 3)


@pytest.mark.parametrize("levels", [100, 400])
def test_numbered_labels_with_few_rows_each_tell_what_text_does(levels, rng):
    labels = rng.integers(levels, size=2000)
    effect = rng.normal(size=levels)[labels]
    noisy, twin = effect + 0.35 * rng.normal(size=(2, 2000))
    for codes in labels, labels * 0.37 + 5:
        for other in noisy, effect > 0, rng.permutation(levels)[labels]:
            expected = mutual_information(labels.astype(str), other)
            assert mutual_information(codes, other) == pytest.approx(expected, rel=0.02)
        assert mutual_information(noisy, twin, given=codes) < 0.06


def test_a_numbered_group_explains_what_its_members_share(rng):
    group = rng.integers(300, size=3000)
    x, y = rng.random((2, 3000)) < rng.random(300)[group]
    expected = mutual_information(x, y, given=group.astype(str))
    assert mutual_information(x, y, given=group) == pytest.approx(expected)
    assert expected < 0.02


def test_a_rounded_column_that_decides_another_is_not_copied_rows(rng):
    minutes = rng.normal(size=2000).round(2)
    assert mutual_information(minutes, minutes > 0) == pytest.approx(np.log(2), abs=0.02)


def test_resampled_rounded_rows_are_not_taken_for_labels(rng):
    x, y = rng.normal(size=(2, 2000)).round(2)[:, rng.integers(2000, size=2000)]
    assert mutual_information(x, y) < 0.15


def test_the_last_digits_of_a_sum_do_not_betray_its_terms(rng):
    total, term = rng.integers(40, size=(2, 5000))
    assert mutual_information((total - term) / 10 + term / 10, term.astype(str)) < 0.02


def test_threads_change_nothing(rng, monkeypatch):
    x, y = pair(0.5)(rng, 30_000)
    expected = mutual_information(x, y)
    monkeypatch.setenv("CROSSENTROPY_THREADS", "1")
    assert mutual_information(x, y) == expected


@pytest.mark.parametrize("rows", [300, 600])
@pytest.mark.parametrize(("times", "digits"), [(4, 12), (20, 12), (4, 2), (4, 1)])
def test_copied_rows_are_counted_once(rows, times, digits, rng):
    x, y = np.repeat(rng.normal(size=(2, rows)).round(digits), times, axis=1)
    with pytest.warns(Remark, match="copies"):
        assert mutual_information(x, y) < 0.03


def test_rows_drawn_with_replacement_are_copies_too(rng):
    rows = rng.integers(1000, size=1000)
    with pytest.warns(Remark, match="copies"):
        assert mutual_information(rng.normal(size=1000)[rows], rng.integers(2, size=1000)[rows]) < 0.03


@pytest.mark.parametrize("function", [np.positive, np.square])
def test_a_function_of_a_continuous_column_is_at_the_ceiling(function, rng):
    x = rng.normal(size=1000)
    with pytest.warns(Remark, match="ceiling"):
        assert 4 < mutual_information(x, function(x)) < np.log(1000)


def test_a_quick_wave_is_not_blurred_away(rng):
    x = rng.normal(size=2000)
    y = np.sin(8 * x) + 0.5 * rng.normal(size=2000)
    assert mutual_information(x, y) == pytest.approx(0.51, abs=0.06)  # h(y) - h(noise)


def test_a_threshold_gives_the_entropy_of_its_label(rng):
    x = rng.normal(size=3000)
    assert 0.98 < mutual_information(x, x > 1) / entropy(x > 1, method="plugin") <= 1


def test_gaps_are_information(rng):
    labels = rng.integers(2, size=1000)
    x = np.where(labels, np.nan, rng.normal(size=1000))
    assert mutual_information(x, labels) == pytest.approx(np.log(2), abs=0.01)


def test_sparse_categories_beside_numbers_add_no_bias(rng):
    a, b = rng.integers(100, size=(2, 2000)).astype(str)
    assert mutual_information({"a": a, "x": rng.normal(size=2000)}, b) < 0.05
    assert mutual_information(rng.normal(size=2000), a, given=b) < 0.05


def test_the_method_follows_the_values(rng):
    assert independence_test(*rng.integers(3, size=(2, 200)) * 0.1).method == "counts"
    assert independence_test(*rng.integers(10**6, size=(2, 200))).method == "neighbours"


CELLS = st.sampled_from(
    [st.integers(0, 3), st.floats(-9, 9) | st.none(), st.sampled_from(["a", "b", None]), st.integers()]
)


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
@given(st.tuples(CELLS, CELLS, CELLS).flatmap(lambda cells: st.lists(st.tuples(*cells), min_size=1)))
def test_any_small_sample_gives_a_symmetric_value_within_the_bounds(rows):
    x, y, z = map(list, zip(*rows, strict=True))
    for condition in (None, z):
        found = mutual_information(x, y, condition)
        assert 0 <= found <= entropy(x, method="plugin") + 1e-12
        assert mutual_information(y, x, condition) == pytest.approx(found, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [], "y": []}, "x is empty"),
        ({"x": [1, 2], "y": [1]}, "2 rows"),
        ({"x": {"a": [1, np.inf]}, "y": [1, 2]}, "'a' holds infinity"),
        ({"x": [1], "y": [1], "method": "magic"}, "method must be"),
        ({"x": np.arange(800.0).reshape(10, 80), "y": range(10)}, "at most 64"),
        ({"x": np.zeros((2, 1001)), "y": [1, 2]}, "at most 1,000"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        mutual_information(**arguments)
