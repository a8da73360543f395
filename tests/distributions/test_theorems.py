"""The identities and inequalities of information theory, as properties of the public functions."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import crossentropy as ce

SLACK = 1e-12
shares = st.floats(0, 1, allow_subnormal=False)
inner = st.floats(0.01, 0.99)
sizes = st.integers(1, 5)


def tables(*shape, axis=-1, least=0.0):
    counts = arrays(
        np.float64, shape, elements=st.just(least) | st.floats(max(least, 1e-12), 1), fill=st.nothing()
    )
    return counts.map(lambda own: ce.normalize(own + ~own.any(axis=axis, keepdims=True), axis=axis))


def distributions(count, least=0.0):
    return sizes.flatmap(lambda size: tables(count, size, least=least))


joints = st.tuples(*[st.integers(1, 3)] * 3).flatmap(lambda shape: tables(*shape, axis=None)).map(ce.Joint)


def close(value):
    return pytest.approx(value, rel=1e-10, abs=SLACK)


def mix(share, left, right):
    return share * left + (1 - share) * right


def events(joint):
    """Each outcome that can occur, as its probability and an event for each variable."""
    return [
        (p, *({name: label} for name, label in zip("XYZ", key, strict=True)))
        for key, p in joint.to_dict().items()
    ]


@given(inner, inner)
def test_surprises_add_and_fall_as_probability_rises(p, q):
    assert ce.self_information(p * q) == close(ce.self_information(p) + ce.self_information(q))
    assert ce.self_information(min(p, q)) >= ce.self_information(max(p, q)) > 0


@given(distributions(1), st.randoms())
def test_entropy_is_the_mean_surprise_symmetric_and_greatest_when_uniform(rows, random):
    (p,) = rows
    uniform = ce.max_entropy(p)
    assert ce.entropy(p) == close(p[p > 0] @ ce.self_information(p[p > 0]))
    assert ce.entropy(p) == close(ce.entropy([0, *random.sample(list(p), len(p))]))
    assert 0 <= ce.entropy(p) <= ce.entropy(uniform) + SLACK
    assert ce.entropy(p) == close(math.log(len(p)) - ce.kl_divergence(p, uniform))
    assert ce.perplexity(p) == close(2 ** ce.entropy(p, base=2))


@given(st.floats(1e-300, 1e-6))
def test_a_vanishing_outcome_adds_vanishing_entropy(x):
    assert 0 < ce.binary_entropy(x) < math.sqrt(x)


@given(shares, shares)
def test_the_binary_measures_are_those_of_two_outcomes(p, q):
    assert ce.binary_entropy(p) == close(ce.entropy([p, 1 - p]))
    assert ce.binary_entropy(p) == close(ce.binary_entropy(1 - p))
    assert ce.binary_cross_entropy(p, q) == close(ce.cross_entropy([p, 1 - p], [q, 1 - q]))


@given(distributions(2), shares)
def test_entropy_is_concave(rows, share):
    assert ce.entropy(mix(share, *rows)) >= mix(share, *ce.entropy(rows)) - SLACK


@given(distributions(2))
def test_cross_entropy_is_entropy_plus_divergence_and_least_at_the_truth(rows):
    p, q = rows
    assert ce.cross_entropy(p, q) == close(ce.entropy(p) + ce.kl_divergence(p, q))
    assert ce.cross_entropy(p, q) >= ce.cross_entropy(p, p) - SLACK
    assert ce.kl_divergence(p, q) >= max(np.abs(p - q).sum() ** 2 / 2 - SLACK, 0) >= ce.kl_divergence(p, p)


@given(inner, inner)
def test_cross_entropy_and_divergence_have_the_same_gradient(p, q):
    guesses = [[q + step, 1 - q - step] for step in (1e-7, -1e-7)]
    for measure in (ce.cross_entropy, ce.kl_divergence):
        above, below = measure([p, 1 - p], guesses)
        assert (above - below) / 2e-7 == pytest.approx((q - p) / (q * (1 - q)), abs=1e-6)


@given(st.floats(1e-6, 1), st.floats(1e-6, 1))
def test_the_logarithm_lies_between_its_two_bounds(p, q):
    x, logarithm = p / q, ce.self_information(q) - ce.self_information(p)
    assert 1 - 1 / x - SLACK <= logarithm <= x - 1 + SLACK


@given(distributions(2, least=1e-3), inner)
def test_surprise_is_convex_by_jensen_and_by_its_second_derivative(rows, x):
    weights, values = rows
    assert ce.self_information(min(weights @ values, 1)) <= weights @ ce.self_information(values) + SLACK
    assert np.diff(ce.self_information([x - 1e-3, x, x + 1e-3]), 2) > 0


@given(distributions(2, least=1e-3), inner, inner)
def test_the_log_sum_inequality(rows, left, right):
    a, b = rows * [[left], [right]]
    summed = a @ (ce.self_information(b) - ce.self_information(a))
    assert summed >= left * math.log(left / right) - SLACK
    assert summed == close(left * (math.log(left / right) + ce.kl_divergence(*rows)))


@given(distributions(4), inner)
def test_divergence_is_jointly_convex(rows, share):
    p, q = rows[:2], rows[2:]
    assert ce.kl_divergence(mix(share, *p), mix(share, *q)) <= mix(share, *ce.kl_divergence(p, q)) + SLACK


def test_divergence_is_neither_symmetric_nor_a_distance():
    low, fair, high = [0.1, 0.9], [0.5, 0.5], [0.9, 0.1]
    assert ce.kl_divergence(low, fair) != pytest.approx(ce.kl_divergence(fair, low))
    assert ce.kl_divergence(low, high) == pytest.approx(1.758, abs=1e-3)
    assert ce.kl_divergence(low, fair) + ce.kl_divergence(fair, high) == pytest.approx(0.879, abs=1e-3)


@given(distributions(3))
def test_the_root_of_the_jensen_shannon_divergence_is_a_bounded_distance(rows):
    distance = np.sqrt(ce.js_divergence(rows[:, None], rows, base=2))
    assert distance == close(distance.T)
    assert distance[0, 2] <= min(distance[0, 1] + distance[1, 2], 1) + SLACK


@given(joints)
def test_pointwise_identities(joint):
    surprise, shared = joint.self_information, joint.pointwise_mutual_information
    for _, x, y, z in events(joint):
        assert surprise(x | y) == close(surprise(y) + surprise(x, given=y))
        assert shared(x, y) == close(shared(y, x))
        assert shared(x, y) == close(surprise(x) - surprise(x, given=y))
        assert shared(x, y) <= min(surprise(x), surprise(y)) + SLACK
        assert shared(x, y, given=z) == close(surprise(x, given=z) - surprise(x, given=y | z))
        assert shared(x, y | z) == close(shared(x, z) + shared(x, y, given=z))


@given(joints)
def test_entropies_of_several_variables(joint):
    h = joint.entropy
    assert h() == close(h("X") + h("Y", given="X") + h("Z", given=["X", "Y"]))
    assert max(h("X"), h("Y")) - SLACK <= h(["X", "Y"]) <= h("X") + h("Y") + SLACK
    assert 0 <= h("X", given=["Y", "Z"]) <= h("X", given="Y") + SLACK <= h("X") + 2 * SLACK
    assert h("X", given="Y") == close(sum(p * h("X", given=y) for p, _, y, _ in events(joint)))


@given(joints)
def test_mutual_information(joint):
    h, i, table = joint.entropy, joint.mutual_information, joint.marginal("X", "Y").to_array()
    product = np.outer(table.sum(axis=1), table.sum(axis=0))
    assert i("X", "Y") == close(ce.kl_divergence(table, product, axis=None))
    assert [i("Y", "X"), h("X") - h("X", given="Y"), h("X") + h("Y") - h(["X", "Y"])] == close(
        [i("X", "Y")] * 3
    )
    assert 0 <= i("X", "Y") <= min(h("X"), h("Y")) + SLACK
    assert i("X", "X") == close(h("X"))
    assert i("X", ["Y", "Z"]) == close(i("X", "Z") + i("X", "Y", given="Z"))
    assert ce.Joint(product).mutual_information("X", "Y") == close(0)
    assert ce.Joint(product).entropy() == close(h("X") + h("Y"))


@given(joints)
def test_mutual_information_is_the_mean_of_what_outcomes_tell(joint):
    told = [
        (p, joint.specific_information("X", y), joint.pointwise_mutual_information(x, y))
        for p, x, y, _ in events(joint)
    ]
    weights, specific, pointwise = np.transpose(told)
    assert specific.min() >= 0
    assert [weights @ specific, weights @ pointwise] == close([joint.mutual_information("X", "Y")] * 2)


@given(joints, st.sampled_from(["XY", "ZXY"]))
def test_the_regions_of_a_diagram_add_up_to_its_circles(joint, names):
    regions = joint.diagram(*names).regions
    assert sum(regions.values()) == close(joint.entropy(list(names)))
    for name in names:
        assert sum(size for inside, size in regions.items() if name in inside) == close(joint.entropy(name))


@given(st.tuples(sizes, sizes).flatmap(lambda n: st.tuples(tables(2, n[0]), tables(2, *n))), shares)
def test_information_is_concave_in_the_input_convex_in_the_channel_and_at_most_the_capacity(drawn, share):
    (p, q), (w, v) = drawn

    def through(source, channel):
        return ce.Joint.from_channel(source, channel).mutual_information("X", "Y")

    assert through(mix(share, p, q), w) >= mix(share, through(p, w), through(q, w)) - SLACK
    assert through(p, mix(share, w, v)) <= mix(share, through(p, w), through(p, v)) + SLACK
    assert through(p, w) == close(ce.entropy(p) - ce.Joint.from_channel(p, w).entropy("X", given="Y"))
    best = ce.channel_capacity(w)
    assert through(p, w) <= best.upper_bound + SLACK <= best.capacity + 1e-9
    assert through(best.input, w) == close(best.capacity)


@given(st.floats(0.1, 10), st.integers(1, 2000))
def test_quantising_at_width_d_gives_h_minus_log_d(scale, cells):
    assert ce.entropy(ce.normalize(np.ones(cells))) == close(math.log(scale) - math.log(scale / cells))
    width, h = scale / 50, math.log(2 * math.pi * math.e * scale**2) / 2
    gaussian = ce.normalize(np.exp(-((np.arange(-500, 501) * width / scale) ** 2) / 2))
    assert ce.entropy(gaussian) == close(h - math.log(width))
    assert ce.perplexity(gaussian) * width == close(math.exp(h))


@given(st.floats(-0.9, 0.9))
def test_a_finely_quantised_gaussian_pair_has_the_closed_form(correlation):
    x, y = np.meshgrid(*[np.linspace(-8, 8, 81)] * 2)
    density = np.exp(-(x * x - 2 * correlation * x * y + y * y) / (2 - 2 * correlation**2))
    joint = ce.Joint(ce.normalize(density, axis=None))
    assert joint.mutual_information("X", "Y") == close(-math.log1p(-(correlation**2)) / 2)
