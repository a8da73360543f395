"""Where a member's gates start: wider for the columns that go with the label."""

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.ensemble.design import Design
from crossentropy.models.ensemble.inputs import expanded
from crossentropy.models.ensemble.rows import Source
from crossentropy.models.ensemble.stopping import losses_slopes

_POWER, _BOOST = 0.2, 8.0


def first_gates(design: Design, rows: Source, chosen: Array) -> Array:
    """Log gates with a mean square of 1, from the chosen rows.

    A gate grows gently with its column's chi-square, and none starts shut: a column that matters only
    together with others must still be found. A column past 2 ln(inputs), which the best of so many idle
    inputs would reach by chance, is boosted, the more so the wider and shorter the table.
    """
    strength = _chi_squares(design, rows, chosen)
    beyond_chance = 1 / (1 + (len(design.sources) + 1) * np.exp(-strength / 2))
    gates = (strength + 0.1) ** _POWER * (1 + _BOOST * np.sqrt(len(strength) / len(chosen)) * beyond_chance)
    return np.log(gates / np.sqrt(np.square(gates).sum() / max(len(gates), 1)))


def _chi_squares(design: Design, rows: Source, chosen: Array) -> Array:
    """Each column's largest score statistic against the base rate, over its inputs.

    It is a mean over the classes, each on its own scale, so that a rare class counts as much as a common one.
    """
    errors = losses_slopes(np.tile(design.base, (len(chosen), 1)), rows.targets[chosen])[1]
    errors = (errors - errors.mean(axis=0)).astype(np.float32)
    products, squares = np.zeros((len(design.sources), len(design.base))), np.ones(len(design.sources))
    for part, inputs in expanded(rows, chosen, design.sources, design.ramps):
        products += inputs.T @ errors[part]
        squares += np.einsum("if,if->f", inputs, inputs)
    variances = np.square(errors).mean(axis=0).clip(min=1e-12)
    strongest = np.zeros(design.columns)
    np.maximum.at(strongest, design.sources, (np.square(products) / variances).mean(axis=1) / squares)
    return strongest
