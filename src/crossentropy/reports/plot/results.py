"""The scores in a result, whichever function it came from."""

from collections.abc import Mapping
from typing import Any

from crossentropy.core.errors import InputError
from crossentropy.evaluation.assessment import TITLES
from crossentropy.forecasts import Reliability, Score


def scores_of(result: Any) -> Mapping[Any, Score]:
    """Scores by the names to show. A lone score has the name "", and the model that was kept comes first."""
    scores = {"": result} if isinstance(result, Score) else getattr(result, "scores", result)
    if not (isinstance(scores, Mapping) and scores and all(isinstance(s, Score) for s in scores.values())):
        raise InputError("This plot is drawn from the result of evaluate, score or compare.")
    if not hasattr(result, "models"):
        return scores
    return {TITLES[name]: scores[name] for name in sorted(scores, key=lambda name: name != result.name)}


def commonest(score: Score) -> list[Reliability]:
    """A score's reliability curves, that of the commonest class first."""
    return sorted(score.reliability, key=lambda curve: -curve.observed @ curve.share)
