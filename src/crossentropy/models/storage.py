"""Model files: safetensors, with everything but the arrays as JSON in the header. Loading runs no code."""

import hashlib
import json
import os
from dataclasses import asdict
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from crossentropy.core.atomic import replacing
from crossentropy.core.errors import InputError
from crossentropy.core.jit import Array
from crossentropy.models.encoder import Category, Encoder
from crossentropy.models.examples import outputs_for
from crossentropy.models.model import Model, Predictor, Training

FORMAT_VERSION = 1
MOST_BYTES = 4 * 2**30
_MOST_HEADER_BYTES = 90_000_000  # safetensors refuses to read a header of over 100 MB.
_STATISTICS = ("fill", "missing", "mean", "scale")


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the file whole or not at all."""
    encoder = model.encoder
    facts, weights = model.predictor.state()
    arrays = {f"predictor.{name}": array for name, array in weights.items()}
    arrays |= {f"encoder.{name}": getattr(encoder, name) for name in _STATISTICS}
    arrays["encoder.shares"] = np.concatenate([[], *(category.shares for category in encoder.categories)])
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    columns = {
        "names": encoder.names,
        "kinds": encoder.kinds,
        "named": encoder.named,
        "left_out": encoder.left_out,
        "levels": {category.name: category.levels for category in encoder.categories},
    }
    parts = {
        "classes": model.classes,
        "encoder": columns,
        "training": asdict(model.training),
        "predictor": facts,
    }
    header = {"format": "crossentropy", "format_version": str(FORMAT_VERSION), "model": model.predictor.kind}
    header |= {name: json.dumps(part, default=methodcaller("tolist")) for name, part in parts.items()}
    if (
        len(json.dumps(header)) > _MOST_HEADER_BYTES
        or sum(each.nbytes for each in arrays.values()) > MOST_BYTES
    ):
        raise InputError(
            "The model is too large to save: the limits are 90 MB of names and levels, and 4 GB in all."
        )
    content = save(arrays, header | {"checksum": _checksum(header, arrays)})
    with replacing(path) as file:
        file.write(content)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model file. Anything else gets an error that says what it is."""
    file = Path(path)
    if not file.is_file():
        raise InputError(f"There is no model file at {file}.")
    if file.stat().st_size > MOST_BYTES + _MOST_HEADER_BYTES:
        raise InputError(f"{file} is larger than a model file can be (4 GB).")
    try:
        with safe_open(file, framework="numpy") as opened:
            header = dict(opened.metadata() or {})
            _check_format(file, header)
            arrays = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118  It is no dict.
        if header.pop("checksum") != _checksum(header, arrays):
            raise ValueError("its checksum does not match")
        return _restore(header, arrays)
    except InputError:
        raise
    except (SafetensorError, OSError) as error:
        raise InputError(f"{file} is not a model file, or it is truncated or unreadable ({error}).") from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"The model file {file} is damaged ({error}). Save the model again.") from None


def _check_format(file: Path, header: dict[str, str]) -> None:
    if header.get("format") != "crossentropy":
        raise InputError(f"{file} is a safetensors file, but not a crossentropy model.")
    if (version := int(header["format_version"])) > FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version}, from a newer release; this one reads up to version "
            f"{FORMAT_VERSION}. Upgrade crossentropy."
        )


def _checksum(header: dict[str, str], arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _restore(header: dict[str, str], arrays: dict[str, Array]) -> Model:
    classes, columns, training, facts = (
        json.loads(header[name]) for name in ("classes", "encoder", "training", "predictor")
    )
    encoder = _encoder(columns, arrays)
    prefix = "predictor."
    weights = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    predictor = _predictor_type(header["model"]).restore(encoder, outputs_for(classes), facts, weights)
    return Model(
        encoder, tuple(classes), predictor, Training(**training | {"totals": tuple(training["totals"])})
    )


def _encoder(columns: dict[str, Any], arrays: dict[str, Array]) -> Encoder:
    names, left_out, levels = tuple(columns["names"]), columns["left_out"], columns["levels"]
    numeric = tuple(name for name in names if name not in left_out and name not in levels)
    fill, missing, mean, scale = (arrays[f"encoder.{name}"].reshape(len(numeric)) for name in _STATISTICS)
    ends = np.cumsum([0, *map(len, levels.values())])
    shares = np.split(arrays["encoder.shares"].reshape(ends[-1]), ends[1:])
    categories = tuple(
        Category(name, tuple(levels[name]), part) for name, part in zip(levels, shares, strict=False)
    )
    kinds = tuple(columns["kinds"])
    return Encoder(names, kinds, columns["named"], left_out, numeric, fill, missing, mean, scale, categories)


def _predictor_type(kind: str) -> type[Predictor]:
    if kind == "mlp":
        from crossentropy.models.ensemble import Ensemble

        return Ensemble
    from crossentropy.models.logistic import Linear

    return {Linear.kind: Linear}[kind]
