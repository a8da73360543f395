"""The names of the design's terms, and their weights in the columns' own units."""

from typing import NamedTuple

import numpy as np

from crossentropy.core.jit import Array
from crossentropy.models.encoder import Encoder
from crossentropy.models.logistic.design import Scaling


class Terms(NamedTuple):
    """Each term's name (None for the stand-in of unseen levels), and the place in `columns` of its column."""

    names: list[str | None]
    owners: Array
    columns: list[str]


def terms_of(encoder: Encoder) -> Terms:
    """The terms in the order of the design. The intercept has the owner -1."""
    gappy = np.flatnonzero(encoder.missing).tolist()
    names: list[str | None] = ["intercept", *encoder.numeric]
    names += [f"{encoder.numeric[place]} is missing" for place in gappy]
    owners = [*range(-1, len(encoder.numeric)), *gappy]
    for place, each in enumerate(encoder.categories, len(encoder.numeric)):
        names += [
            f"{each.name} is missing" if level is None else f"{each.name}={level}" for level in each.levels
        ]
        names.append(None)
        owners += [place] * (len(each.levels) + 1)
    return Terms(names, np.array(owners), [*encoder.numeric, *(each.name for each in encoder.categories)])


def in_own_units(weights: Array, scaling: Scaling) -> Array:
    """The coefficients of the raw terms that give the same logits as `weights` do on standardised ones."""
    coefficients = weights * scaling.unit[:, None]
    coefficients[0] -= scaling.center @ coefficients
    return coefficients
