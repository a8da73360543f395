import signal
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

import crossentropy as ce
from crossentropy.core.progress import listening


def small(**settings):
    return ce.MLPClassifier(**{"hidden": (32, 32), **settings})


def loss(model, X, y):
    return -model.predict_log_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)].mean()


def labels(logits, random):
    return (random.random(len(logits)) < expit(logits)).astype(int)


def mixed(rows=600):
    random = np.random.default_rng(0)
    x, colour = random.normal(size=rows), random.choice(["red", "green", "blue"], rows)
    X = pd.DataFrame({"x": np.where(random.random(rows) < 0.1, np.nan, x), "colour": colour})
    X["shop"] = random.integers(100, size=rows).astype(str)
    return X, labels(3 * np.where(colour == "red", x, -x), random)


def by_design(_estimator):
    reason = "Folds, batches and dropout differ between a weighted row and its copies."
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
@parametrize_with_checks([small()], expected_failed_checks=by_design)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_finds_an_interaction_among_idle_columns():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 12))
    y = labels(4 * X[:, 0] * X[:, 1], random)
    assert loss(small().fit(X[:2000], y[:2000]), X[2000:], y[2000:]) < 0.5  # The truth scores 0.43.


def test_a_seed_gives_one_model_on_any_number_of_threads(monkeypatch):
    X, y = mixed()
    results = []
    for threads, seed in (("1", 0), ("3", 0), ("3", None)):
        monkeypatch.setenv("CROSSENTROPY_THREADS", threads)
        results.append(small(random_state=seed).fit(X, y).predict_proba(X))
    np.testing.assert_array_equal(results[0], results[1])
    assert (results[0] != results[2]).all()


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (86400, 1.7e9)])
def test_units_and_offsets_do_not_matter(unit, offset):
    X, y = mixed()
    X["x"] = (X.x * 100).round()
    moved = X.assign(x=X.x * unit + offset)
    np.testing.assert_allclose(
        small().fit(moved, y).predict_proba(moved), small().fit(X, y).predict_proba(X), atol=1e-6
    )


def test_a_saved_model_predicts_bit_for_bit(tmp_path):
    X, y = mixed()
    model = small(members=3).fit(X, y)
    model.save(tmp_path / "model")
    again = ce.load(tmp_path / "model")
    np.testing.assert_array_equal(again.predict_proba(X), model.predict_proba(X))
    pd.testing.assert_frame_equal(again.summary(), model.summary())
    assert (model.summary().log_loss < model.summary().baseline_log_loss).all()


def test_a_new_level_falls_between_the_known_ones():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"group": random.choice(["a", "b"], 500)})
    model = small().fit(X, labels(np.where(X.group == "a", -2, 2), random))
    with pytest.warns(ce.Remark, match="not seen"):
        low, new, high = model.predict_proba(pd.DataFrame({"group": ["a", "z", "b"]}))[:, 1]
    assert low + 0.2 < new < high - 0.2


@pytest.mark.parametrize(("rows", "columns", "rate"), [(20, 5, 0.5), (60, 200, 0.5), (1000, 5, 0.01)])
def test_noise_ends_near_the_base_rate(rows, columns, rate):
    excess = []
    for seed in range(12):
        X, y = np.random.default_rng(seed).normal(size=(rows + 500, columns)), np.arange(rows) < rate * rows
        logs = small().fit(X[:rows], y).predict_log_proba(X[rows:])
        excess.append((np.log([1 - rate, rate]) - logs.mean(axis=0)) @ [1 - rate, rate])
    assert np.mean(excess) < 1 / rows  # What two parameters fitted to noise would cost.


def test_a_class_of_three_rows_stands_out_and_is_never_impossible():
    random = np.random.default_rng(0)
    X = random.normal(size=(303, 2))
    y = np.append(X[:300, 0] > 0, [2, 2, 2])
    X[300:, 1] += 8
    chances = small().fit(X, y).predict_proba(X)[:, 2]
    assert chances.min() > 0
    assert chances[300:].min() > 0.2
    assert chances[:300].mean() < 0.005


def test_three_rows_can_be_one_of_two_classes():
    X, y = np.random.default_rng(0).normal(size=(303, 2)), np.arange(303) >= 300
    X[300:, 1] += 8
    chances = small().fit(X, y).predict_proba(X)[:, 1]
    assert chances[300:].min() > 0.2
    assert chances[:300].mean() < 0.005


def test_outliers_do_little_harm():
    random = np.random.default_rng(0)
    X = random.normal(size=(21_000, 3))  # Of only 1,000 held-out rows, one wild row would cost 0.007.
    y = labels(3 * X[:, 0], random)
    wild = X * np.where(random.random(X.shape) < 0.01, 1e6, 1)
    clean, model = small().fit(X[:1000], y[:1000]), small().fit(wild[:1000], y[:1000])
    for held in (X[1000:], wild[1000:]):
        assert loss(model, held, y[1000:]) < loss(clean, X[1000:], y[1000:]) + 0.01
    assert model.predict_proba([[1e308, -1e308, 0]]).min() > 1e-6


def test_a_column_of_many_levels_is_learnt_from_its_codes():
    random = np.random.default_rng(0)
    codes = np.append(np.arange(20_000), random.integers(20_000, size=110_000))
    X, y = codes[:, None], labels(random.normal(0, 2, 20_000)[codes], random)
    model = small(members=2, categorical=[0]).fit(X[:120_000], y[:120_000])
    assert loss(model, X[120_000:], y[120_000:]) < 0.58
    assert model.model_.predictor.members.nbytes < 3e6


def test_a_wide_sparse_matrix_is_learnt_and_read_in_either_form():
    random = np.random.default_rng(0)
    words = np.minimum(random.zipf(1.3, (4000, 12)), 50_000) - 1
    X = sparse.csr_array((np.ones(words.size), (np.arange(words.size) // 12, words.ravel())))
    y = labels(X @ (random.normal(0, 2, 50_000) * (np.arange(50_000) > 20)), random)
    with pytest.warns(ce.Remark, match="constant"):
        model = small(members=4).fit(X[:3000], y[:3000])
    assert loss(model, X[3000:], y[3000:]) < 0.62
    np.testing.assert_array_equal(model.predict_proba(X[:9]), model.predict_proba(X[:9].toarray()))


def test_counts_stand_for_repeated_rows():
    X, y = [[0], [0], [1], [1], [2], [2]], [0, 1] * 3
    model = small().fit(X, y, sample_weight=[9000, 1000, 2000, 8000, 7000, 3000])
    assert model.predict_proba([[0], [1], [2]])[:, 1] == pytest.approx([0.1, 0.8, 0.3], abs=0.02)


def test_a_truth_table_with_counts_is_learnt():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], np.array([0, 1, 1, 0])
    assert loss(small().fit(X, y, sample_weight=[100] * 4), X, y) < 0.05


def test_a_surveys_large_weights_do_not_make_it_learn_rows_by_heart():
    random = np.random.default_rng(0)
    X = random.normal(size=(2300, 4))
    y = labels(2 * X[:, 0], random)
    weighted = small().fit(X[:300], y[:300], sample_weight=random.integers(500, 1500, 300))
    assert loss(weighted, X[300:], y[300:]) < loss(small().fit(X[:300], y[:300]), X[300:], y[300:]) + 0.02


def test_a_rare_class_keeps_its_true_rate():
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 2))
    y = labels(2 * X[:, 0] - 6, random)
    assert small(members=4).fit(X, y).predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.15)


def test_relative_weights_shift_the_fit_and_a_weight_of_0_removes_a_row():
    X, y = mixed()
    weights = np.where(np.arange(600) < 500, np.where(y, 0.003, 0.001), 0)
    model = small().fit(X[["x", "colour"]], y, sample_weight=weights)
    shorter = small().fit(X[["x", "colour"]][:500], y[:500], sample_weight=weights[:500])
    np.testing.assert_allclose(model.predict_proba(X), shorter.predict_proba(X), atol=1e-6)
    assert model.predict_proba(X)[:, 1].mean() > y.mean() + 0.08


@pytest.mark.parametrize("classes", [2, 3])
def test_soft_labels_are_matched(classes):
    X = np.random.default_rng(0).normal(size=(800, classes))
    truth = softmax(X, axis=1)
    model = small().fit(X, truth[:, 1] if classes == 2 else truth)
    assert np.abs(model.predict_proba(X) - truth).mean() < 0.02


def test_a_table_without_information_gives_the_base_rate():
    with pytest.warns(ce.Remark, match="constant"):
        model = small().fit(np.ones((40, 2)), np.arange(40) < 10)
    assert model.predict_proba([[1, 1]])[0, 1] == pytest.approx(0.25, abs=0.01)
    assert small().fit([[0], [1]], [0, 1]).predict_proba([[0]])[0, 1] == pytest.approx(0.5)


def test_ctrl_c_stops_before_the_other_members_start(monkeypatch):
    monkeypatch.setenv("CROSSENTROPY_THREADS", "2")
    started = []

    def listener(stage, _fraction):
        started.append(stage.startswith("Training"))
        if started[-1] and threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)

    with listening(listener), pytest.raises(KeyboardInterrupt):
        small(members=200).fit(*mixed())
    assert sum(started) < 100


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": ()}, "1 layer or more"),
        ({"hidden": (8, 0.5)}, "whole number"),
        ({"hidden": (30_000, 30_000)}, "limit"),
        ({"members": 0}, "members"),
        ({"random_state": "a"}, "random_state"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ce.InputError, match=message):
        ce.MLPClassifier(**settings).fit(*mixed())
