"""Fitting the ensemble: the inputs from sums over all blocks, then each member as a task of its own."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from crossentropy.core.arguments import whole
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.progress import report
from crossentropy.core.sampling import uniform
from crossentropy.core.threads import parallel_map, serial_blas
from crossentropy.models.encoder import Encoder
from crossentropy.models.ensemble.design import Design, as_logits
from crossentropy.models.ensemble.gathering import block_sample, shared_rows
from crossentropy.models.ensemble.inputs import Inputs
from crossentropy.models.ensemble.member import Job, Member, train_member
from crossentropy.models.ensemble.predictor import Ensemble
from crossentropy.models.ensemble.ramps import fit_inputs
from crossentropy.models.ensemble.rows import Sample, Source, joined
from crossentropy.models.ensemble.stopping import fit_sharpness
from crossentropy.models.examples import Examples
from crossentropy.models.features import Matching, match
from crossentropy.models.folds import is_tabulation
from crossentropy.network.arguments import layer_sizes

MOST_MEMBERS = 1000
MOST_PARAMETERS = 500_000_000  # in all members together: 2 GB
_BOOKKEEPING = 64  # The bytes a row that a member needs for its folds and its order.
_MOST_COPIES = 2.0**53
_FEW_ROWS = 16  # With counts, so few rows are a truth table and no survey.


def fit_ensemble(
    examples: Examples,
    encoder: Encoder,
    hidden: Sequence[int] | int = (128, 128),
    members: int = 8,
    random_state: int = 0,
) -> Ensemble:
    """Train the members, each on a thread or worker of its own. The seed alone fixes the result."""
    hidden = layer_sizes("hidden", [hidden] if isinstance(hidden, Integral) else hidden, least=1)
    members, seed = whole("members", members, most=MOST_MEMBERS), whole("random_state", random_state, least=0)
    report("Preparing the network's inputs")
    copies = _stands_for_copies(examples)
    examples, matching = _capped(examples, copies), match(encoder, examples.table)
    inputs, total = fit_inputs(examples, encoder, matching), examples.totals.sum()
    design = Design.of(inputs, hidden, as_logits(examples.totals.clip(min=1e-12 * total)))
    _check_size(design, members)
    trained = _train_all(examples, matching, inputs, Job(design, members, seed, examples.soft, copies))
    inputs_a_row = (len(inputs.sources) + inputs.wide) / total
    sharpness = fit_sharpness(design.base, [each.fair for each in trained], inputs_a_row)
    parameters = np.array([each.parameters for each in trained])
    rows, curves = tuple(each.rows for each in trained), tuple(each.curve for each in trained)
    return Ensemble(inputs, hidden, design.base, parameters, sharpness, rows, curves)


def _stands_for_copies(examples: Examples) -> bool:
    """Whether this is a table of counts or rates, whose every row is needed both to learn and to stop."""
    counted = examples.weight_kind == "counts"
    return counted and (examples.soft or examples.rows <= _FEW_ROWS or is_tabulation(examples))


def _capped(examples: Examples, copies: bool) -> Examples:
    """The same examples, with no more weight in all than there is evidence.

    Outside a table of counts, a row's copies (a survey's weights, say) tell no more about new rows than it
    does.
    """
    factor = (_MOST_COPIES if copies else examples.rows) / examples.totals.sum()
    if examples.weights is None or factor >= 1:
        return examples
    return examples.reweighted(examples.weights.map(np.multiply, factor))


def _check_size(design: Design, members: int) -> None:
    if design.parameters * members > MOST_PARAMETERS:
        raise InputError(
            f"{members} networks of {design.parameters:,} parameters each are more than the limit of "
            f"{MOST_PARAMETERS:,} in all. Use fewer members, smaller hidden layers, or the logistic model."
        )


def _train_all(examples: Examples, matching: Matching, inputs: Inputs, job: Job) -> list[Member]:
    """Members share the rows of a table in memory. From any other, each draws as many as it can hold."""
    blocks = examples.table.blocks
    if (room := blocks.room()) is None:
        rows, weights = shared_rows(examples, matching, inputs)
        return parallel_map(lambda number: _train(job, rows, weights, number), job.members)
    samples = blocks.map(block_sample, examples.targets, examples.weights, matching, inputs)
    return samples.tasks(_draw, _train_on_draw, job.members, job, room / samples.sum(_bytes_needed))


def _bytes_needed(sample: Sample) -> int:
    """A member holds its rows twice while it joins them."""
    held = sum(each.nbytes for each in (*sample.rows, sample.weights))
    return 2 * held + _BOOKKEEPING * len(sample.weights)


def _draw(sample: Sample, number: int, job: Job, share: float) -> list[Sample]:
    if share >= 1:
        return [sample]
    chances = uniform(sample.start, len(sample.weights), (job.seed * MOST_MEMBERS + number) % 2**62)
    return [sample.take(np.flatnonzero(chances < share))]


def _train_on_draw(drawn: list[Sample], number: int, job: Job, _share: float) -> Member:
    sample = joined(drawn)
    return _train(job, sample.rows, sample.weights, number)


def _train(job: Job, rows: Source, weights: Array, number: int) -> Member:
    report("Training the networks", number / job.members)
    with serial_blas():
        return train_member(job, rows, weights, number)
