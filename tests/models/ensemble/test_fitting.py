import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crossentropy.core.blocks import Held
from crossentropy.models.encoder import fit_encoder
from crossentropy.models.ensemble import Ensemble, fit_ensemble, gathering, member
from crossentropy.models.examples import read_examples
from crossentropy.tables.table import Block

ROWS = 4000


@pytest.fixture(scope="module")
def problem():
    random = np.random.default_rng(0)
    x = np.sort(random.normal(size=ROWS))
    examples = read_examples(
        pd.DataFrame({"x": x, "shop": random.integers(80, size=ROWS).astype(str)}), x > 0
    )
    return examples, fit_encoder(examples)


def cramped(examples, room):
    """The same examples, sorted by label, in blocks of which one is empty and that a task cannot all hold."""

    class Cramped(Held):
        def map(self, function, *arguments):
            return Cramped(super().map(function, *arguments).items)

        def room(self):
            return room

    (block,), (targets,) = examples.table.blocks, examples.targets
    parts = [slice(0, 1500), slice(1500, 1500), slice(1500, ROWS)]
    blocks = Cramped([Block(block.numbers[part], block.codes[part], part.start) for part in parts])
    table = replace(examples.table, blocks=blocks)
    return replace(examples, table=table, targets=Cramped([targets[part] for part in parts]))


def test_blocks_that_fit_give_the_model_of_the_whole_table(problem):
    examples, encoder = problem
    whole, parted = (fit_ensemble(each, encoder, (8,), 2) for each in (examples, cramped(examples, 10**9)))
    assert whole.rows == parted.rows == (ROWS, ROWS)
    np.testing.assert_array_equal(whole.members, parted.members)


@pytest.mark.parametrize("weighted", [False, True])
def test_rows_left_in_the_table_give_the_model_of_a_copy(problem, monkeypatch, weighted):
    examples, encoder = cramped(problem[0], None), problem[1]
    if weighted:
        examples = examples.reweighted(examples.targets.map(lambda each: np.arange(len(each)) % 3 / 2))
    copied = fit_ensemble(examples, encoder, (8,), 2)
    monkeypatch.setattr(gathering, "_MOST_COPIED_CELLS", 0)
    np.testing.assert_array_equal(fit_ensemble(examples, encoder, (8,), 2).members, copied.members)


def test_a_large_array_is_not_copied(monkeypatch):
    monkeypatch.setenv("CROSSENTROPY_THREADS", "1")
    monkeypatch.setattr(member, "_MOST_CHECKS", 2)
    X = np.random.default_rng(0).random((300_000, 60))
    examples = read_examples(X, X[:, 0] > 0.5)
    encoder = fit_encoder(examples)
    fit_ensemble(few := read_examples(X[:5000], X[:5000, 0] > 0.5), fit_encoder(few), (8,), 1)  # Compiles.
    tracemalloc.start()
    fit_ensemble(examples, encoder, (8,), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_each_member_draws_as_many_rows_as_fit(problem):
    ensemble = fit_ensemble(cramped(problem[0], 100_000), problem[1], (8,), 3)
    assert len(set(ensemble.rows)) == 3
    assert all(500 < rows < 800 for rows in ensemble.rows)
    assert all(curve.held_out[curve.best] < 0.1 for curve in ensemble.curves)


def test_a_member_may_draw_no_rows(problem):
    assert fit_ensemble(cramped(problem[0], 0), problem[1], (8,), 2).sharpness == 0


def test_no_damaged_array_reaches_a_kernel(problem):
    facts, arrays = fit_ensemble(*problem, (8,), 2).state()
    assert Ensemble.restore(problem[1], 1, facts, arrays).hidden == (8,)
    damaged = [{name: each.ravel()[1:]} for name, each in arrays.items()]
    damaged += [
        {f"inputs.{name}": arrays[f"inputs.{name}"] + 9} for name in ("dense", "large", "levels", "sources")
    ]
    for change in damaged:
        with pytest.raises(ValueError, match=r"fit|reshape"):
            Ensemble.restore(problem[1], 1, facts, arrays | change)
    with pytest.raises(ValueError, match="do not fit"):
        Ensemble.restore(problem[1], 1, facts | {"hidden": [9]}, arrays)
