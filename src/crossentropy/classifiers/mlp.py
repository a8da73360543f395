"""The ensemble of networks as a scikit-learn estimator."""

import secrets
from collections.abc import Sequence
from typing import Any, cast

from crossentropy.classifiers.base import TableClassifier
from crossentropy.models.encoder import Encoder
from crossentropy.models.ensemble import Curve, Ensemble, fit_ensemble
from crossentropy.models.examples import Examples
from crossentropy.tables.frames import to_frame
from crossentropy.tables.weights import WeightKind


class MLPClassifier(TableClassifier):
    """An ensemble of ReLU networks for a raw table, meant to be used as it comes.

    Each member minimises the cross-entropy, in nats, and stops on that of its own held-out eighth of the
    rows. Their logits are averaged, and drawn towards the base rate as far as the held-out rows ask. Text,
    dates, missing values and outliers need no preparation, and no probability is ever exactly 0 or 1.

    Parameters
    ----------
    hidden
        The units of each hidden layer.
    members
        The number of networks. With a multiple of 8, every row is held out equally often.
    random_state
        A whole number, which fixes the model on any number of threads. None draws one for each fit.
    categorical
        Names or positions of numeric columns that are really categories.
    weight_kind
        "counts" or "relative". By default, weights that are all whole numbers are counts.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> model = MLPClassifier().fit(X, np.where(X[:, 0] * X[:, 1] > 0, "same", "opposite"))
    >>> model.predict([[1, 1], [1, -1]]).tolist()
    ['same', 'opposite']
    """

    def __init__(
        self,
        hidden: Sequence[int] = (128, 128),
        members: int = 8,
        random_state: int | None = 0,
        *,
        categorical: Sequence[str | int] | None = None,
        weight_kind: WeightKind | None = None,
    ) -> None:
        self.hidden = hidden
        self.members = members
        self.random_state = random_state
        self.categorical = categorical
        self.weight_kind = weight_kind

    def summary(self) -> Any:
        """A frame with a row for each member: its rows, the epochs whose weights it kept, and its losses.

        `log_loss` and `baseline_log_loss` are in nats on the member's own fold. That fold chose the epoch, so
        for a fair figure use `evaluate`. `weights` says how row weights were read.
        """
        curves, training = self.curves_, self._fitted().training
        columns = {
            "member": list(range(len(curves))),
            "rows": list(self._ensemble().rows),
            "epochs": [float(curve.epoch[curve.best]) for curve in curves],
            "log_loss": [float(curve.held_out[curve.best]) for curve in curves],
            "baseline_log_loss": [float(curve.held_out[0]) for curve in curves],
            "weights": [training.weight_kind or "none"] * len(curves),
        }
        return to_frame(columns, training.origin)

    @property
    def curves_(self) -> tuple[Curve, ...]:
        """Each member's training and held-out loss, by epoch."""
        return self._ensemble().curves

    @property
    def sharpness_(self) -> float:
        """The inverse temperature on the members' mean logits: about 1, and 0 for the base rate alone."""
        return self._ensemble().sharpness

    def _fit_predictor(self, examples: Examples, encoder: Encoder) -> Ensemble:
        seed = secrets.randbits(32) if self.random_state is None else self.random_state
        return fit_ensemble(examples, encoder, self.hidden, self.members, seed)

    def _ensemble(self) -> Ensemble:
        return cast(Ensemble, self._fitted().predictor)
