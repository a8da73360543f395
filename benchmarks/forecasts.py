"""Log loss and scoring beside PyTorch, scikit-learn and model-diagnostics."""

import numpy as np
from scipy.special import softmax

import crossentropy as ce
from benchmarks.harness import race


def close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-5)


def binary(rows, dtype=np.float64):
    generator = np.random.default_rng(0)
    p = generator.uniform(0.001, 0.999, rows).astype(dtype)
    return (generator.random(rows) < p).astype(np.int64), p


def binary_log_loss():
    import torch
    from torch.nn.functional import binary_cross_entropy

    for outcome_type, dtype in [("int64", "float64"), ("bool", "float64"), ("float32", "float32")]:
        y, p = binary(10_000_000, dtype)
        tensors = torch.from_numpy(p), torch.from_numpy(y.astype(dtype))
        y = y.astype(outcome_type)
        peers = {"PyTorch": lambda tensors=tensors: binary_cross_entropy(*tensors).item()}
        name = f"Binary log loss, 10M rows, {outcome_type} and {dtype}"
        race(name, lambda y=y, p=p: ce.log_loss(y, p), peers, 15, close)


def log_loss_from_logits():
    import torch
    from torch.nn.functional import cross_entropy

    generator = np.random.default_rng(0)
    for rows, classes in [(1_000_000, 10), (20_000, 1000)]:
        for dtype in ("float64", "float32"):
            z, y = (
                generator.normal(size=(rows, classes)).astype(dtype),
                generator.integers(classes, size=rows),
            )
            tensors = torch.from_numpy(z), torch.from_numpy(y)
            peers = {"PyTorch": lambda tensors=tensors: cross_entropy(*tensors).item()}
            name = f"Log loss from logits, {rows:,} x {classes:,}, {dtype}"
            race(name, lambda y=y, z=z: ce.log_loss(y, z, logits=True), peers, 4, close)


def other_inputs():
    from sklearn.metrics import log_loss

    generator = np.random.default_rng(0)
    y, p = binary(1_000_000)
    many, weights = softmax(generator.normal(size=(len(y), 10)), axis=1), generator.random(len(y))
    names = np.array(list("abcdefghij"))
    labels = generator.integers(10, size=len(y))
    for name, arguments, ours, shared in [
        ("100 rows", (y[:100], p[:100]), {}, {}),
        ("1M weighted rows", (y, p), {}, {"sample_weight": weights}),
        ("1M x 10 probabilities", (labels, many), {}, {}),
        (
            "1M x 10, column-major, text labels",
            (names[labels], np.asfortranarray(many)),
            {"classes": names},
            {},
        ),
    ]:
        peers = {"scikit-learn": lambda a=arguments, s=shared: log_loss(*a, **s)}
        race(f"Log loss, {name}", lambda a=arguments, k=ours | shared: ce.log_loss(*a, **k), peers, 1, close)


def decomposition():
    from model_diagnostics.scoring import LogLoss, decompose

    def parts(result):
        return result.miscalibration, result.discrimination, result.uncertainty

    def with_chance(result):
        return parts(result) if result.chance_miscalibration > 0 else None

    for rows, target in [(1_000_000, 5), (1000, 1)]:
        y, p = binary(rows)
        peers = {"model-diagnostics": lambda y=y, p=p: decompose(y, p, scoring_function=LogLoss()).row(0)[:3]}
        name = f"Score with decomposition, {rows:,} rows"
        race(name, lambda y=y, p=p: parts(ce.score(y, p)), peers, target, close)
        if rows > 1000:
            race(
                f"{name}, and the chance level",
                lambda y=y, p=p: with_chance(ce.score(y, p)),
                peers,
                target,
                close,
            )


def main():
    binary_log_loss()
    log_loss_from_logits()
    other_inputs()
    decomposition()
