"""Fitting the ensemble: the inputs from sums over all blocks, then each member as a task of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from crossentropy.core.blocks import Blocks, Held
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.core.progress import report
from crossentropy.core.sampling import uniform
from crossentropy.core.threads import serial_blas
from crossentropy.models.encoder import Encoder
from crossentropy.models.ensemble.design import Design
from crossentropy.models.ensemble.inputs import Inputs
from crossentropy.models.ensemble.member import Member, train_member
from crossentropy.models.ensemble.predictor import Ensemble
from crossentropy.models.ensemble.ramps import centred, fit_inputs
from crossentropy.models.ensemble.rows import Sample, joined
from crossentropy.models.ensemble.stopping import fit_sharpness
from crossentropy.models.examples import Examples
from crossentropy.models.features import Matching, match
from crossentropy.network.arguments import layer_sizes, whole
from crossentropy.tables.table import Block

MOST_MEMBERS = 1000
MOST_PARAMETERS = 500_000_000  # in all members together: 2 GB
_BOOKKEEPING = 64  # The bytes a row that a member needs for its folds and its order.


@dataclass(frozen=True)
class _Job:
    """What a member's task needs. `share` is the part of the rows that it can hold."""

    design: Design
    members: int
    counts: bool
    seed: int
    share: float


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
    matching, logs = (
        match(encoder, examples.table),
        np.log(examples.totals.clip(min=1e-12 * examples.totals.sum())),
    )
    base = (logs[1:] - logs[0] if examples.outputs == 1 else logs - logs.mean()).astype(np.float32)
    inputs = fit_inputs(examples, encoder, matching)
    _check_size(Design.of(inputs, hidden, base), members)
    samples = examples.table.blocks.map(_sample, examples.targets, examples.weights, matching, inputs)
    inputs, share = centred(inputs, samples), _share(samples)
    if samples.room() is None:
        samples = Held([joined(list(samples))])  # One copy then serves all members.
    job = _Job(Design.of(inputs, hidden, base), members, examples.weight_kind == "counts", seed, share)
    trained = samples.tasks(_draw, _train, members, job)
    sharpness = fit_sharpness(base, [each.fair for each in trained])
    rows, curves = tuple(each.rows for each in trained), tuple(each.curve for each in trained)
    return Ensemble(
        inputs, hidden, base, np.array([each.parameters for each in trained]), sharpness, rows, curves
    )


def _check_size(design: Design, members: int) -> None:
    if design.parameters * members > MOST_PARAMETERS:
        raise InputError(
            f"{members} networks of {design.parameters:,} parameters each are more than the limit of "
            f"{MOST_PARAMETERS:,} in all. Use fewer members, smaller hidden layers, or the logistic model."
        )


def _sample(
    block: Block, targets: Array, weights: Array | None, matching: Matching, inputs: Inputs
) -> Sample:
    weights = np.ones(block.rows) if weights is None else weights
    sample = Sample(inputs.rows(matching(block), targets), weights, block.start)
    return sample if weights.all() else sample.take(np.flatnonzero(weights))


def _share(samples: Blocks[Sample]) -> float:
    room = samples.room()
    return 1.0 if room is None else min(room / samples.sum(_bytes_needed), 1.0)


def _bytes_needed(sample: Sample) -> int:
    """A member holds its rows twice while it joins them."""
    return 2 * sum(each.nbytes for each in (*sample.rows, sample.weights)) + _BOOKKEEPING * len(
        sample.weights
    )


def _draw(sample: Sample, number: int, job: _Job) -> list[Sample]:
    if job.share == 1:
        return [sample]
    chances = uniform(sample.start, len(sample.weights), (job.seed * MOST_MEMBERS + number) % 2**62)
    return [sample.take(np.flatnonzero(chances < job.share))]


def _train(drawn: list[Sample], number: int, job: _Job) -> Member:
    report("Training the networks", number / job.members)
    with serial_blas():
        return train_member(job.design, joined(drawn), job.counts, job.seed, number)
