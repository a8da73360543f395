"""Every lesson reproduces the figures that it teaches."""

import math
from functools import cache

import pytest
from pytest import approx  # noqa: PT013

from crossentropy.lessons.course import teach
from crossentropy.reports.document import Table


@cache
def tables(name, **settings):
    return [block for block in teach(name, **settings).blocks if isinstance(block, Table)]


def table(name, title, **settings):
    """The rows of the lesson's table with this first header."""
    (found,) = [each for each in tables(name, **settings) if each.headers[0] == title]
    return found.rows


def column(name, title, place=1, **settings):
    return {row[0]: row[place] for row in table(name, title, **settings)}


def bits(name, *titles):
    return {label: value for title in titles for label, value in column(name, title, 2).items()}


def test_entropy():
    assert bits("entropy", "surprise of")["heads three times"] == approx(3)
    average, properties, (limit,), lagrange = (tables("entropy")[place].rows for place in (1, 3, 2, 5))
    assert [row[2] for row in average[:3]] == approx([1.75, 1.75, 1])
    assert limit[1] == "0"
    certain, p, q, mixture = (row[1] for row in properties)
    assert 0 == certain < p == approx(q)
    assert mixture > p
    assert list(bits("entropy", "with k = 4").values()) == approx([2, 0.25, 0.25])
    assert lagrange[-1][1] == "1/4"


def test_weather():
    against = [list(column("weather", f"cross-entropy against {p}%").values()) for p in (65, 100)]
    assert against[0] == approx([0.708346577706171, 0.693147180559945], abs=1e-14)
    assert against[1] == approx([0.22314355131421, 0.693147180559945], abs=1e-14)
    entropy, *divergences = column("weather", "against 65%").values()
    assert entropy == approx(0.647446639034633, abs=1e-14)
    assert [entropy + each for each in divergences] == approx(against[0], abs=1e-14)
    assert table("weather", "where the lines cross")[0][1] == approx(0.6609640474, abs=1e-10)
    first, second = table("weather", "by SymPy")
    assert first[1:] == second[1:]
    assert first[2] == "q = p"


def test_the_winner_follows_the_forecasts():
    text = " ".join(
        block for block in teach("weather", forecasts=(0.6, 0.9)).blocks if isinstance(block, str)
    )
    assert "65%, the first is closer" in text
    assert "certain sunshine, the second is closer" in text


def test_inequalities():
    convex = table("inequalities", "function")
    assert [row[1] for row in convex] == ["1/x", "x**(-2)"]
    assert all(curve < chord for *_, curve, chord in convex)
    of_mean, mean_of = column("inequalities", "for 1/6, 2/6, ..., 6/6").values()
    assert of_mean < mean_of
    apart, lumped, gap = column("inequalities", "a = 1, 2, 5 and b = 3, 1, 2").values()
    assert apart - lumped == approx(gap)
    assert all(lower <= middle <= upper for _, lower, middle, upper in table("inequalities", "x"))
    assert min(column("inequalities", "least in 10,000 random trials").values()) > 0
    assert list(column("inequalities", "divergence").values()) == approx(
        [0.368, 0.511, 1.758, 0.879], abs=5e-4
    )


def test_joint():
    expected = {
        "H(X)": 7 / 4, "H(Y)": 2, "H(X, Y)": 27 / 8, "H(X | Y)": 11 / 8, "H(Y | X)": 13 / 8,
        "H(Y) + H(X | Y)": 27 / 8, "I(X; Y)": 3 / 8, "divergence from independence": 3 / 8,
        "their average": 3 / 8, "H(X | Y=2)": 2,
        "i(X=1; Y=1)": 1, "i(Y=1; X=1)": 1, "i(X=0; Y=1)": -1, "i(X=0; Y=3)": 1, "i(X=0)": 1,
        "i(x, y)": 3, "i(y)": 2, "i(x | y)": 1, "i(x; y)": 0, "i(x; z | y)": 1, "i(x; y, z)": 1,
        "coins: I(X; Y)": 0, "coins: I(X; Z | Y)": 1, "coins: I(X; Y, Z)": 1,
    }  # fmt: skip
    found = bits("joint", *(each.headers[0] for each in tables("joint")[1:]))
    assert {name: found[name] for name in expected} == approx(expected)


def test_channel():
    assert list(bits("channel", "capacity").values()) == approx([0.5310044064, 0.75, 0.3219280949], abs=1e-9)
    assert table("channel", "best input")[2][1:] == approx((0.6, 0.4))
    sent, lost, through = bits("channel", "with 0 and 1 equally likely").values()
    assert sent - lost == approx(through) == 0.5310044064
    inputs, blended_input, channels, blended_channel = bits("channel", "information through").values()
    assert blended_input > inputs
    assert blended_channel < channels


def test_differential():
    bell, uniform, sizes, pair = ([row[1] for row in each.rows] for each in tables("differential"))
    assert bell[1::2] == approx(bell[::2], abs=0.01)
    assert uniform == [approx(-0.693147, abs=1e-6), approx(-0.693147, abs=0.005)]
    assert sizes[:3] == [approx(0.5), approx(0.01464, abs=5e-6), approx(0.01464, rel=0.01)]
    assert pair[4] == approx(0.4133392866)
    assert pair[1:6:2] == approx(pair[0:6:2], abs=0.04)
    assert pair[6] == approx(pair[5])


def test_saturation():
    *signals, factor = column("saturation", "logit 3, label 0").values()
    assert signals == approx([0.9525741268, 0.0430341172, 0.9525741268], abs=1e-10)
    assert factor == approx(22.1353, abs=1e-4)
    quick, slow = column("saturation", "steps until the output is below 0.5").values()
    assert slow > 5 * quick


def test_a_unit_that_is_already_right_needs_no_steps():
    assert set(column("saturation", "steps until the output is below 0.5", logit=-1).values()) == {0}


@pytest.mark.parametrize("loss", ["cross-entropy", "squared error"])
def test_backprop(loss):
    assert column("backprop", "largest gap among the 16 weights")[loss] < 1e-9
    *hidden, output = table("backprop", loss)
    *activations, a = column("backprop", "unit", 2).values()
    assert output[3] == approx((a - 1) * (1 if loss == "cross-entropy" else a * (1 - a)))
    updates = table("backprop", f"update, {loss}")
    for (_, carried, derivative, own), activation, update in zip(hidden, activations, updates, strict=True):
        assert own == approx(carried * derivative)
        assert update[1:] == approx((0, -0.9 * own, -0.9 * own, -0.9 * output[3] * activation))


def test_gradients():
    assert [row[1:] for row in table("gradients", "by SymPy")] == [
        ("guess - actual", "x*(guess - actual)")
    ] * 2
    _, by_matrix, by_network = zip(*table("gradients", "gradient"), strict=True)
    assert by_matrix == approx(by_network, abs=1e-12)


def test_logistic():
    step, slope, bias, _ = table("logistic", "after step")[1]
    assert (step, slope, bias) == approx((100, 0.0615909722, -0.0643501925), abs=1e-10)
    *points, (x, _, new) = table("logistic", "x")
    assert [round(p) for *_, p in points] == [0, 0, 1, 1, 1, 1]
    assert x == 10
    assert new < 0.01
    assert [row[3] for row in table("logistic", "run")[:2]] == approx([19.80, 19.80], abs=0.01)


def test_xor():
    race, predictions, (remedy,) = (each.rows for each in tables("xor"))
    medians = [math.inf if row[2] == "> 500" else row[2] for row in race]
    assert medians[:2] == [approx(18, abs=1), approx(106, abs=8)]
    assert medians[2] > 400
    assert medians[3] == math.inf
    missed = [int(row[3].rstrip("%")) for row in (*race, remedy)]
    assert missed == [0, 0, approx(50, abs=8), approx(90, abs=5), approx(0, abs=2)]
    assert [round(p) for p in predictions[0][1:]] == [0, 0, 1, 1]
