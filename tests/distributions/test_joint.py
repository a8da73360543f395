import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

import crossentropy as ce

COUNTS = np.array([[4, 2, 1, 1], [2, 4, 1, 1], [2, 2, 2, 2], [8, 0, 0, 0]])
TEXTBOOK = ce.Joint(COUNTS / 32, names=("Y", "X"))
XOR = ce.Joint({(x, y, x ^ y): 0.25 for x in (0, 1) for y in (0, 1)})


def test_the_textbook_table():
    h = TEXTBOOK.entropy
    found = h("X", base=2), h("Y", base=2), h(base=2), h("X", given="Y", base=2), h("Y", given="X", base=2)
    assert found == pytest.approx((7 / 4, 2, 27 / 8, 11 / 8, 13 / 8))
    regions = {"H(X|Y)": 11 / 8, "H(Y|X)": 13 / 8, "I(X;Y)": 3 / 8}
    assert dict(TEXTBOOK.diagram("X", "Y", base=2)) == pytest.approx(regions)


def test_one_outcome_may_raise_uncertainty_and_mislead():
    assert TEXTBOOK.entropy("X", given={"Y": 2}) > TEXTBOOK.entropy("X")
    assert TEXTBOOK.specific_information("X", {"Y": 3}, base=2) == pytest.approx(1)
    told = [TEXTBOOK.pointwise_mutual_information({"X": 0}, {"Y": y}, base=2) for y in (1, 3)]
    assert told == pytest.approx([-1, 1])
    assert TEXTBOOK.pointwise_mutual_information({"X": 1}, {"Y": 3}) == -math.inf
    assert TEXTBOOK.self_information({"X": 1}, given={"Y": 3}) == math.inf


def test_exclusive_or():
    assert XOR.mutual_information("X", "Y") == 0
    assert XOR.mutual_information("X", "Y", given="Z", base=2) == pytest.approx(1)
    assert XOR.mutual_information("X", "Y", given={"Z": 1}, base=2) == pytest.approx(1)
    assert XOR.diagram(base=2)["I(X;Y;Z)"] == pytest.approx(-1)
    assert XOR.conditional({"Z": 1}).to_dict() == {(0, 1): 0.5, (1, 0): 0.5}


def test_every_way_in_gives_the_same_distribution():
    y, x = np.indices((4, 4)).reshape(2, -1)
    cells = {"Y": np.array(list("abcd"))[y], "X": x * 10 - 5}
    samples = pd.DataFrame(cells).loc[np.arange(16).repeat(COUNTS.ravel())]
    expected = ce.Joint(COUNTS / 32, ["Y", "X"], {"Y": "abcd", "X": [-5, 5, 15, 25]}).to_dict()
    for joint in (
        ce.Joint.from_samples(samples),
        ce.Joint.from_samples(pl.DataFrame(cells), sample_weight=COUNTS.ravel()),
        ce.Joint(
            pd.crosstab(samples.Y.array, samples.X.array, rownames=["Y"], colnames=["X"], normalize=True)
        ),
        ce.Joint(samples.value_counts(normalize=True)),
        ce.Joint(expected, names=["Y", "X"]),
    ):
        assert joint.names == ("Y", "X")
        assert joint.to_dict() == pytest.approx(expected)
    assert np.array_equal(TEXTBOOK.marginal("X", "Y").to_array(), COUNTS.T / 32)


def test_a_gap_is_an_outcome():
    joint = ce.Joint.from_samples({"a": ["x", None, "x", "x"], "b": [1.5, 2, None, 2], "c": [True] * 4})
    assert joint.outcomes == {"a": ("x", None), "b": (1.5, 2, None), "c": (True,)}
    assert joint.probability({"b": None}, given={"a": "x"}) == pytest.approx(1 / 3)


@pytest.mark.parametrize("columns", [40, 150])
def test_memory_follows_the_outcomes_that_occur(columns):
    bits = np.random.default_rng(0).integers(2, size=(1000, columns))
    joint = ce.Joint.from_samples(np.r_[bits, bits ^ (np.arange(columns) == 0)])
    assert joint.entropy() == pytest.approx(math.log(2000))
    assert joint.entropy("X0", given=joint.names[1:], base=2) == pytest.approx(1)
    assert max(map(len, repr(joint).splitlines())) < 100
    assert repr(joint).endswith("1,980 more")
    with pytest.raises(ce.InputError, match="too large"):
        joint.to_array()


def test_labels_are_shown_as_text():
    joint = ce.Joint([[0.5, 0], [0.25, 0.25]], ["sky", "<b>"], [["sun", "\x1b[2J"], ["hat", "cap"]])
    assert [line.split() for line in repr(joint).splitlines()[2:]] == [
        ["sun", "0.5", "0"],
        [r"\x1b[2J", "0.25", "0.25"],
    ]
    for page in (joint._repr_html_(), joint.diagram()._repr_html_()):
        assert "&lt;b&gt;" in page
        assert "<b>" not in page


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: ce.Joint(COUNTS), "is 32.*normalize"),
        (lambda: ce.Joint([]), "is 0"),
        (lambda: ce.Joint([[1.5, -0.5]]), r"-0\.5"),
        (lambda: ce.Joint(COUNTS / 32, ["X"]), "2 variables"),
        (lambda: ce.Joint(COUNTS / 32, ["X", "X"]), "different names"),
        (lambda: ce.Joint(COUNTS / 32, outcomes={"X": "abca"}), "4 different labels"),
        (lambda: ce.Joint({(0, 1): 0.5, (0,): 0.5}), "one label for each"),
        (lambda: ce.Joint.from_samples({"a": []}), "at least one row"),
        (lambda: ce.Joint.from_channel([1], np.eye(2)), "each row"),
        (lambda: TEXTBOOK.entropy("Z"), "no variable 'Z'"),
        (lambda: TEXTBOOK.self_information({"X": "0"}), "no outcome '0'"),
        (lambda: TEXTBOOK.self_information("X"), "An event"),
        (lambda: XOR.probability({"X": 0}, given={"X": 0, "Y": 0, "Z": 1}), "probability 0"),
        (lambda: XOR.diagram("X"), "two or three"),
    ],
)
def test_bad_input_is_named(action, message):
    with pytest.raises(ce.InputError, match=message):
        action()


def test_a_channels_source_is_matched_to_its_rows_by_name():
    matrix = pd.DataFrame([[1, 0], [0.5, 0.5]], index=["a", "b"], columns=["u", "v"])
    expected = {("a", "u"): 0.25, ("b", "u"): 0.375, ("b", "v"): 0.375}
    for source in ([0.25, 0.75], {"b": 0.75, "a": 0.25}, pd.Series({"b": 0.75, "a": 0.25})):
        assert ce.Joint.from_channel(source, matrix).to_dict() == expected
    assert ce.Joint.from_channel({"a": 1}, matrix).to_dict() == {("a", "u"): 1}
    with pytest.raises(ce.InputError, match="source has 'c'"):
        ce.Joint.from_channel({"c": 1}, matrix)
    with pytest.raises(ce.InputError, match="matched by name"):
        ce.Joint.from_channel(pd.Series({"b": 0.75, "a": 0.25}), matrix.to_numpy())
