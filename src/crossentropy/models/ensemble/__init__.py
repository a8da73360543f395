"""The default network: an ensemble of small members, each stopped on its own fold, averaged in log space."""

from crossentropy.models.ensemble.fitting import fit_ensemble
from crossentropy.models.ensemble.predictor import Ensemble
from crossentropy.models.ensemble.stopping import Curve

__all__ = ["Curve", "Ensemble", "fit_ensemble"]
