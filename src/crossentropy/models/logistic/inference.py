"""The fit without a penalty, and what can be inferred from it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from crossentropy.core.errors import InputError, listing, remark
from crossentropy.core.jit import Array
from crossentropy.models.encoder import Encoder
from crossentropy.models.logistic.degenerate import aliased, maximum_likelihood, separating
from crossentropy.models.logistic.dense import DenseStep
from crossentropy.models.logistic.design import level_starts
from crossentropy.models.logistic.firth import LowerMinimumError, fit_firth, profile_likelihood
from crossentropy.models.logistic.objective import Objective
from crossentropy.models.logistic.sample import sample_of, warm_start
from crossentropy.models.logistic.solver import Penalty, minimise
from crossentropy.models.logistic.terms import in_own_units, terms_of

MOST_PARAMETERS = 5000
_QUANTILE = 1.959963984540054  # The standard normal's, at 97.5%.


@dataclass(frozen=True)
class Inference:
    """`table` is (std_error, lower, upper, p_value) by term and free output, NaN for terms not estimated.

    Intervals are at 95%. The likelihood-ratio test is against the model of intercepts alone; where weights
    are relative, its statistic is divided by the mean design effect (Rao and Scott's first-order correction).
    """

    table: Array
    method: Literal["maximum likelihood", "sandwich", "Firth"]
    log_likelihood: float
    null_log_likelihood: float
    parameters: int
    lr_statistic: float
    lr_degrees: int
    aliased: list[str]
    separated: list[str]

    @property
    def aic(self) -> float:
        return 2 * (self.parameters - self.log_likelihood)

    @property
    def lr_p_value(self) -> float:
        return float(_chi_square_tail(self.lr_statistic, self.lr_degrees)) if self.lr_degrees else 1.0


def fit_plain(
    objective: Objective, encoder: Encoder, relative: bool, trial: bool
) -> tuple[Array, int, Inference | None]:
    """Theta, the steps taken, and the inference. Each category's first level is its reference.

    A `trial`, on part of a table, makes no remarks and no inference, and a separated softmax gets a slight
    ridge.
    """
    if objective.size > MOST_PARAMETERS:
        raise InputError(
            f"Without a penalty this model has {objective.size:,} coefficients, and the limit is "
            f"{MOST_PARAMETERS:,}. Use the default penalty, or leave out columns with many levels."
        )
    if (
        np.count_nonzero(objective.scaling.unit) > max(objective.rows, 100) + len(encoder.categories)
        and not trial
    ):
        raise InputError(
            f"Without a penalty, {objective.rows:,} rows cannot determine {objective.shape[0]:,} terms. "
            "Use the default penalty, or leave out columns."
        )
    terms, objective = terms_of(encoder), objective.without(level_starts(encoder)[:-1])
    sample = sample_of(objective)
    redundant = aliased(objective, sample)
    objective, sample = objective.without(redundant), sample and sample.without(redundant)
    optimum = maximum_likelihood(objective, sample, warm_start(objective, sample, 0.0))
    if len(optimum.runaway):  # Naming the columns, and Firth's fit, take thousands of passes.
        objective = replace(objective, blocks=objective.blocks.nearby(8 * objective.rows * objective.cells))
    if trial:
        return _finite(objective) if len(optimum.runaway) else optimum.theta, optimum.steps, None
    if names := [str(terms.names[term]) for term in redundant]:
        remark(f"Left out as aliased (each is a combination of the columns before it): {listing(names)}.")
    if not len(optimum.runaway):
        return optimum.theta, optimum.steps, _wald(optimum.step, optimum.theta, relative, names)
    columns = [terms.columns[place] for place in separating(objective, optimum, terms.owners)]
    cause = (
        f"Found separation: {listing(columns)} can tell the classes apart without error, in all rows or in "
        "some, so the likelihood has no maximum."
    )
    if len(objective.basis) > 1:
        raise InputError(f"{cause} Use the default penalty (alpha='auto'), which stays finite.")
    remark(f"{cause} This is Firth's penalised fit instead.")
    start = objective.origin()
    while True:
        try:
            return _firth(objective, start, names, columns)
        except LowerMinimumError as lower:
            (start,) = lower.args


def _finite(objective: Objective) -> Array:
    if len(objective.basis) == 1:
        return fit_firth(objective, objective.origin())[1]
    return minimise(objective, DenseStep(objective), objective.origin(), Penalty(0.1)).theta


def _wald(step: DenseStep, theta: Array, relative: bool, aliases: list[str]) -> Inference:
    objective = step.objective
    covariance = plain = step.inverse(0.0)
    free, effect = np.flatnonzero(np.repeat(objective.scaling.unit, theta.shape[1]))[theta.shape[1] :], 1.0
    if relative:
        covariance = plain @ objective.score_covariance(theta) @ plain
        slopes = np.ix_(free, free)
        effect = (
            float(np.linalg.solve(plain[slopes], covariance[slopes]).trace()) / len(free)
            if len(free)
            else 1.0
        )
    estimates, errors = in_own_units(theta, objective.scaling), _standard_errors(objective, covariance)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = _chi_square_tail(np.square(estimates / errors))
    table = np.array([errors, estimates - _QUANTILE * errors, estimates + _QUANTILE * errors, p_values])
    null = _null_log_likelihood(objective)
    return Inference(
        table=table,
        method="sandwich" if relative else "maximum likelihood",
        log_likelihood=-step.point.loss,
        null_log_likelihood=null,
        parameters=len(free) + theta.shape[1],
        lr_statistic=max(2 * (-step.point.loss - null), 0.0) / max(effect, 1e-300),
        lr_degrees=len(free),
        aliased=aliases,
        separated=[],
    )


def _firth(
    objective: Objective, start: Array, aliases: list[str], columns: list[str]
) -> tuple[Array, int, Inference]:
    firth, theta, steps = fit_firth(objective, start)
    step = DenseStep(objective)
    step.restart(*objective.with_hessian(theta))
    covariance, on = step.inverse(0.0), np.flatnonzero(objective.scaling.unit)
    combinations = in_own_units(np.eye(len(theta)), objective.scaling)[on]
    sizes = np.abs(combinations).max(axis=1)
    lower, upper, roots = profile_likelihood(
        firth, theta, covariance, combinations / sizes[:, None], _QUANTILE
    )
    table = np.full((4, *theta.shape), np.nan)
    table[0] = _standard_errors(objective, covariance)
    table[1:, on, 0] = lower * sizes, upper * sizes, _chi_square_tail(roots**2)
    # With only an intercept, H is p (1 - p) times a fixed matrix: the penalty adds half a row of each class a
    # term.
    null = np.zeros_like(theta)
    null[0] = np.diff(np.log(objective.totals + len(on) / 2))
    statistic = max(2 * (firth.value(null) - firth.value(theta)), 0.0)
    likelihoods = -step.point.loss, _null_log_likelihood(objective)
    return (
        theta,
        steps,
        Inference(table, "Firth", *likelihoods, len(on), statistic, len(on) - 1, aliases, columns),
    )


def _standard_errors(objective: Objective, covariance: Array) -> Array:
    (terms, outputs), (_, center, unit, _) = objective.shape, objective.scaling
    errors = np.sqrt(np.abs(covariance.diagonal())).reshape(terms, outputs) * unit[:, None]
    intercept = np.append(1.0, -(center * unit)[1:])
    for k in range(outputs):
        errors[0, k] = np.sqrt(abs(intercept @ covariance[k::outputs, k::outputs] @ intercept))
    errors[unit == 0] = np.nan
    return errors


def _chi_square_tail(statistic: Any, degrees: int = 1) -> Any:
    from scipy.special import chdtrc  # Slow to import, and a penalised fit never needs it.

    return chdtrc(degrees, statistic)


def _null_log_likelihood(objective: Objective) -> float:
    return float(objective.totals @ np.log(objective.totals / objective.totals.sum()))
