import numpy as np
import pandas as pd
import pytest

from crossentropy.models.encoder import fit_encoder
from crossentropy.models.ensemble.design import DIRECT, GATES, WIDE, Design
from crossentropy.models.ensemble.predictor import add_logits
from crossentropy.models.ensemble.ramps import fit_inputs
from crossentropy.models.ensemble.steps import Learning, run_batches
from crossentropy.models.ensemble.stopping import losses_slopes
from crossentropy.models.examples import read_examples
from crossentropy.models.features import match
from crossentropy.network.layers import Workspace
from crossentropy.network.optimizers import SGD

ROWS = 300


@pytest.fixture(params=[2, 3])
def member(request):
    random = np.random.default_rng(0)
    x = np.where(random.random(ROWS) < 0.2, np.nan, random.normal(size=ROWS))
    X = pd.DataFrame(
        {"x": x, "few": random.choice(list("abc"), ROWS), "many": (np.arange(ROWS) % 70).astype(str)}
    )
    examples = read_examples(X, random.integers(request.param, size=ROWS))
    matching = match(encoder := fit_encoder(examples), examples.table)
    inputs = fit_inputs(examples, encoder, matching)
    rows = inputs.rows(matching(*examples.table.blocks), *examples.targets)
    design = Design.of(inputs, (5, 4), random.normal(size=examples.outputs).astype(np.float32))
    return design, random.normal(0, 0.3, design.parameters).astype(np.float32), rows


def plain_logits(design, parameters, rows):
    low, slope, cutoff, blank, gain, mean = design.ramps
    values, outputs = rows.values[:, design.sources], len(design.base)
    heights = np.where(np.isnan(values), blank, ((values - low) * slope).clip(0, 1) * (values <= cutoff))
    inputs = gain * (heights - mean) * np.exp(design.part(parameters, GATES))[design.sources]
    wide = design.part(parameters, WIDE).reshape(70, -1)[rows.places]
    (w1, w2, w3), (b1, b2, b3) = design.layers.weights(parameters), design.layers.biases(parameters)
    hidden = np.maximum(np.maximum(inputs @ w1.T + b1 + wide[:, :5], 0) @ w2.T + b2, 0)
    direct = inputs @ design.part(parameters, DIRECT).reshape(-1, outputs)
    return design.base + hidden @ w3.T + b3 + direct + wide[:, 5:]


def test_logits_follow_the_plain_formula(member):
    design, parameters, rows = member
    logits = np.zeros((ROWS, len(design.base)))
    add_logits(design, parameters, Workspace.of(design.layers, 64, np.float32), rows, np.arange(ROWS), logits)
    np.testing.assert_allclose(logits, plain_logits(*member), atol=1e-5)


def test_a_step_follows_finite_differences_in_every_part(member):
    design, parameters, rows = member
    rules = (SGD(1).rule(),) * 3 + (SGD(1 / ROWS).rule(),)  # The wide table is stepped row by row.
    learning = Learning(rules, *np.zeros((3, design.parameters), np.float32), np.empty(0, np.float32), 1.0)
    after, work = parameters.copy(), Workspace.of(design.layers, ROWS, np.float32)
    run_batches(design, after, work, learning, rows, np.arange(ROWS), 0, np.empty((0, 0)))

    def loss(change):
        return losses_slopes(plain_logits(design, parameters + change, rows), rows.targets)[0].mean()

    expected = [(loss(change) - loss(-change)) / 2e-7 for change in 1e-7 * np.eye(design.parameters)]
    np.testing.assert_allclose(parameters - after, expected, atol=2e-6)
