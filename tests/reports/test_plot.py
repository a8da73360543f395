import io
import math

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import crossentropy as ce
from crossentropy.reports.plot.style import shortened

matplotlib.use("agg")
RANDOM = np.random.default_rng(0)
P = RANDOM.uniform(size=300)
Y = (RANDOM.random(300) < P) * 1
COLUMNS = {"signal": P * 1000, "noise": RANDOM.normal(size=300)}
HOSTILE = ["$x$", r"$\frac{$", "<b>", "_hidden", "a\x1b[2Jb"]


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def texts(ax):
    """All text in the drawn figure."""
    ax.figure.savefig(io.BytesIO())
    return [text.get_text() for text in ax.figure.findobj(matplotlib.text.Text) if text.get_visible()]


def spans(ax):
    return [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.patches]


def trained(seed=0, epochs=30):
    return ce.Network([1, 1], seed=seed).train(P[:, None], Y, optimizer=ce.SGD(0.5), epochs=epochs)


def test_a_plot_makes_its_own_figure_and_leaves_the_settings_alone():
    before = dict(matplotlib.rcParams)
    ax = ce.plot.reliability(Y, P)
    assert ax is pyplot.gca()
    pyplot.close(ax.figure)
    assert dict(matplotlib.rcParams) == before


def test_the_budgets_bars_join_up(ax):
    score = ce.score(Y, P**2, base=2)
    assert ce.plot.budget(score, ax=ax) is ax
    top, least, loss = score.uncertainty, score.uncertainty - score.discrimination, score.log_loss
    np.testing.assert_allclose(spans(ax), [(0, top), (top, least), (least, loss), (0, loss)])
    assert ax.get_xlabel() == "uncertainty (bits)"


def test_an_infinite_loss_runs_off_the_edge(ax):
    ce.plot.budget(ce.compare(Y, {"rash": P.round(), "fair": P}), ax=ax)
    assert texts(ax).count("infinite") == 2
    assert math.isfinite(ax.get_xlim()[1])


def test_forecasts_of_different_rows_each_have_their_own_start(ax):
    ce.plot.budget({"all": ce.score(Y, P), "some": ce.score(Y[:20], P[:20])}, ax=ax)
    assert texts(ax).count("at the start") == 2


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_the_ranking_is_best_first_and_hollow_where_it_may_be_chance(ax, kind):
    ranked = ce.rank_features(kind(COLUMNS), Y, base=2)
    ce.plot.ranking(ranked, base=2, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["signal", "noise"]
    assert ax.yaxis_inverted()
    assert [end for _, end in spans(ax)] == list(ranked["information"])
    assert [bar.get_facecolor()[3] for bar in ax.patches] == [1, 0]
    assert ax.get_xlabel() == "information (bits)"


def test_a_selection_shows_gains_and_says_what_it_left_out(ax):
    ce.plot.ranking(ce.select_features(COLUMNS, Y, 2), top=1, ax=ax)
    assert ax.get_xlabel() == "gain (nats), top 1 of 2"


def test_reliability_has_the_curve_the_band_and_the_spread(ax):
    score = ce.score(Y, P)
    (curve,) = score.reliability
    ce.plot.reliability(score, ax=ax)
    np.testing.assert_array_equal(ax.lines[1].get_xydata().T, [curve.forecast, curve.observed])
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*curve.band[0], *curve.band[1]}
    counts, heights = np.histogram(P, 20, (0, 1))[0], np.array([bar.get_height() for bar in ax.patches])
    np.testing.assert_allclose(heights / heights.max(), counts / counts.max())


def test_reliability_zooms_in_on_a_rare_event(ax):
    ce.plot.reliability(np.arange(300) % 100 == 0, P / 50, ax=ax)
    assert ax.get_xlim()[1] < 0.03


def test_reliability_compares_forecasts_on_one_pair_of_axes(ax):
    ce.plot.reliability(ce.compare(Y, {"fair": P, "low": P**2}), ax=ax)
    assert [text.get_text() for text in ax.get_legend().texts] == ["fair", "low"]
    assert ax.get_xlabel() == "forecast probability of 1"
    assert (ax.lines[1].get_xdata()[-1], ax.lines[2].get_xdata()[-1]) == (P.max(), P.max() ** 2)


def test_a_second_curve_on_the_same_axes_has_its_own_colour(ax):
    ce.plot.reliability(Y, P, ax=ax)
    ce.plot.reliability(Y, P / 10, ax=ax)
    assert ax.lines[1].get_color() != ax.lines[3].get_color()
    assert ax.get_xlim()[1] == pytest.approx(1.01)
    ax.clear()
    for name in "ab":
        ce.plot.history({name: trained(epochs=2)}, ax=ax)
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert [text.get_text() for text in ax.get_legend().texts] == ["a", "b"]


def test_the_budget_of_a_rare_event_keeps_its_digits(ax):
    rare = np.arange(50_000) < 2
    score = ce.score(rare, np.where(np.arange(50_000) < 5000, 4e-4, 1e-5))
    amounts = [text.get_text().replace("\N{MINUS SIGN}", "-") for text in ce.plot.budget(score, ax=ax).texts]
    parts = score.uncertainty, -score.discrimination, score.miscalibration, score.log_loss
    assert list(map(float, amounts)) == pytest.approx(parts, abs=1e-6)
    assert "e" not in "".join(amounts)


def test_a_negligible_term_looks_negligible(ax):
    ce.plot.coefficients({"term": ["a"], "coefficient": [1e-4], "strength": [1e-4]}, standardised=True, ax=ax)
    assert ax.get_xlim() == (-0.1, 0.1)


def test_coefficients_have_their_intervals(ax):
    model = ce.LogisticRegression(alpha=0).fit(pl.DataFrame(COLUMNS), Y)
    row = model.summary().row(1, named=True)
    assert list(ce.plot.coefficients(model, ax=ax).lines[1].get_xdata()) == [row["lower"], row["upper"]]
    ax.clear()
    dot = ce.plot.coefficients(model.summary(), standardised=True, ax=ax).lines[2].get_xdata()
    assert dot == pytest.approx(row["coefficient"] * COLUMNS["signal"].std())


def test_many_runs_become_their_median(ax):
    runs = [trained(seed) for seed in range(3)]
    ce.plot.history({"one": runs[0], "many": runs}, ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), runs[0].loss)
    np.testing.assert_allclose(ax.lines[1].get_ydata(), np.median([run.loss for run in runs], axis=0))


def test_a_history_names_the_loss_that_was_trained_on(ax):
    squared = ce.Network([1, 1]).train(P[:, None], Y, loss="squared_error", epochs=2)
    assert ce.plot.history(trained(), ax=ax).get_ylabel() == "cross-entropy (nats)"
    assert ce.plot.history([squared], ax=ax).get_ylabel() == "half the squared error"
    both = ce.plot.history({"a": trained(), "b": squared}, ax=ax)
    assert both.get_ylabel() == "cross-entropy (nats) or half the squared error"


def test_a_classifiers_history_is_in_the_unit_asked_for(ax):
    model = ce.MLPClassifier(hidden=(4,), members=2).fit(P[:, None], Y)
    ce.plot.history(model, base=2, ax=ax)
    np.testing.assert_allclose(ax.lines[1].get_ydata(), model.curves_[0].held_out / math.log(2))
    assert ax.get_ylabel() == "log loss (bits)"


def test_each_region_of_the_diagram_lies_in_just_its_own_circles(ax):
    joint = ce.Joint(RANDOM.dirichlet(np.ones(8)).reshape(2, 2, 2))
    for names in ("XY", "XYZ"):
        ax.clear()
        ce.plot.diagram(joint, *names, ax=ax)
        amounts = {
            tuple(name for name, circle in zip(names, ax.patches, strict=True)
                  if math.dist(circle.center, text.get_position()) < 1): text.get_text()
            for text in ax.texts if text.get_text()[-1].isdigit()
        }  # fmt: skip
        drawn = {inside: float(text.replace("\N{MINUS SIGN}", "-")) for inside, text in amounts.items()}
        assert drawn == pytest.approx(joint.diagram(*names).regions, abs=5e-4)


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(name):
    labels = np.array([name, "b", "c"])[np.arange(30) % 3]
    drawings = [
        lambda ax: ce.plot.ranking({"feature": [name], "information": [0.5]}, ax=ax),
        lambda ax: ce.plot.coefficients({"term": [name], "coefficient": [0.5]}, ax=ax),
        lambda ax: ce.plot.diagram(ce.Joint(np.eye(2) / 2, names=(name, "b")), ax=ax),
        lambda ax: ce.plot.budget({name: ce.score(Y, P)}, ax=ax),
        lambda ax: ce.plot.history({name: trained(epochs=2)}, ax=ax),
        lambda ax: ce.plot.reliability(labels, np.full((30, 3), 1 / 3), classes=labels[:3], ax=ax),
    ]
    for draw, ax in zip(drawings, Figure(figsize=(40, 2), dpi=20).subplots(1, 6), strict=True):
        draw(ax)
    shown = [text for text in ax.figure.findobj(matplotlib.text.Text) if text.get_text() == shortened(name)]
    assert texts(ax).count(name.replace("\x1b", r"\x1b")) == len(drawings)
    assert not any(text.get_parse_math() for text in shown if text.get_visible())


def test_long_names_keep_both_ends_and_wide_letters_count_double():
    assert shortened("q" * 100 + "17", 10) == "qqqqqq…qq17"
    assert shortened("体重" * 20, 10) == "体重体…体重"


@pytest.mark.parametrize(
    "draw",
    [
        lambda: ce.plot.budget([1, 2]),
        lambda: ce.plot.budget({"a": ce.score(Y, P), "b": ce.score(Y, P, base=2)}),
        lambda: ce.plot.ranking(pl.DataFrame({"a": [1]})),
        lambda: ce.plot.ranking({"feature": ["a"], "information": [1]}, top=0),
        lambda: ce.plot.coefficients(None),
        lambda: ce.plot.reliability(P),
        lambda: ce.plot.reliability(Y, P, label="maybe"),
        lambda: ce.plot.history([trained(), trained(epochs=3)]),
        lambda: ce.plot.history(trained(), "accuracy"),
        lambda: ce.plot.diagram([[0.5, 0.5]]),
        lambda: ce.plot.network(ce.Network([20, 1])),
        lambda: ce.plot.network(ce.Network([2, 1]), [[1], [1]]),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(draw):
    with pytest.raises(ce.InputError):
        draw()
    assert not pyplot.get_fignums()
