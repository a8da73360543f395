"""Training and prediction speed of the network engine, in float32, beside JAX, PyTorch and BLAS alone."""

from functools import partial
from itertools import pairwise

import numpy as np

import crossentropy as ce
from benchmarks.harness import best_time, race, show
from crossentropy.core.threads import parallel_map, thread_count


def data(rows, columns):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns), np.float32)
    return X, (X[:, 0] * X[:, 1] + X[:, 2] > 0).astype(np.float32)


def our_epoch(sizes, batch, X, y):
    """A function that trains the same network for one more shuffled epoch of AdamW, and gives the loss."""
    net = ce.Network(sizes, dtype="float32")
    return lambda: net.train(X, y, optimizer=ce.AdamW(), epochs=1, batch_size=batch).loss[0]


def jax_epoch(sizes, batch, X, y):
    import jax
    import optax

    net, optimizer = ce.Network(sizes, dtype="float32"), optax.adamw(1e-3, weight_decay=0.01)
    start = [(jax.numpy.array(w.T), jax.numpy.array(b)) for w, b in zip(net.weights, net.biases, strict=True)]
    X, y, random = jax.numpy.array(X), jax.numpy.array(y), np.random.default_rng(0)
    carried = [(start, optimizer.init(start))]

    def loss(layers, signal, targets):
        for weights, biases in layers[:-1]:
            signal = jax.nn.relu(signal @ weights + biases)
        return optax.sigmoid_binary_cross_entropy(
            (signal @ layers[-1][0] + layers[-1][1])[:, 0], targets
        ).mean()

    @jax.jit
    def scan(carry, X, y, batches):
        def step(carry, rows):
            value, gradient = jax.value_and_grad(loss)(carry[0], X[rows], y[rows])
            updates, state = optimizer.update(gradient, carry[1], carry[0])
            return (optax.apply_updates(carry[0], updates), state), value

        return jax.lax.scan(step, carry, batches)

    def epoch():
        carried[0], losses = scan(carried[0], X, y, random.permutation(len(X)).reshape(-1, batch))
        return np.mean(np.asarray(losses))

    return epoch


def torch_copy(net):
    import torch

    modules = []
    for weights, biases in zip(net.weights, net.biases, strict=True):
        linear = torch.nn.Linear(*weights.T.shape)
        linear.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})
        modules += [linear, torch.nn.ReLU(inplace=True)]
    return torch.nn.Sequential(*modules[:-1])


def torch_epoch(sizes, batch, X, y):
    import torch

    model, X, y = torch_copy(ce.Network(sizes, dtype="float32")), torch.tensor(X), torch.tensor(y)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)

    def epoch():
        losses = []
        for rows in torch.randperm(len(X)).split(batch):
            optimizer.zero_grad()
            loss = torch.nn.functional.binary_cross_entropy_with_logits(model(X[rows])[:, 0], y[rows])
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        return np.mean(losses)

    return epoch


def time_a_member(sizes, batch, X, y):
    """The time of an epoch, and its loss, with one network on each thread as in an ensemble."""
    members = [our_epoch(sizes, batch, X, y) for _ in range(thread_count())]
    seconds, losses = best_time(lambda: parallel_map(lambda index: members[index](), len(members)))
    return seconds / len(members), losses[0]


def alike(ours, theirs):
    """The first epochs start from the same weights, and differ only in the order of the rows."""
    return abs(ours - theirs) < 0.03


def small():
    job = [20, 32, 1], 32, *data(12_800, 20)
    peers = {"JAX": jax_epoch(*job), "PyTorch": torch_epoch(*job)}
    race("Network 20-32-1, batch 32, 12,800 rows", our_epoch(*job), peers, 2, alike)


def medium():
    job = [50, 128, 128, 1], 256, *data(51_200, 50)
    seconds, loss = time_a_member(*job)
    for peer, epoch, target in (("JAX", jax_epoch, 1.7), ("PyTorch", torch_epoch, 4)):
        peer_seconds, peer_loss = best_time(epoch(*job))
        assert alike(loss, peer_loss)
        show("Network 50-128-128-1, batch 256, 51,200 rows, a member", seconds, {peer: peer_seconds}, target)


def large():
    sizes, rows = [256, 512, 512, 1], 12_800
    job = sizes, 256, *data(rows, 256)
    square = np.ones((2048, 2048), np.float32)
    products = rows * (3 * sum(a * b for a, b in pairwise(sizes)) - sizes[0] * sizes[1])
    peers = {
        "the same flops at `sgemm`'s rate": best_time(lambda: square @ square)[0] * products / 2048**3,
        "JAX": best_time(jax_epoch(*job))[0],
    }
    show("Network 256-512-512-1, batch 256, 12,800 rows, a member", time_a_member(*job)[0], peers, 0.8)


def prediction():
    import torch

    agree = partial(np.allclose, atol=1e-5)
    for sizes, rows in (
        ([20, 32, 1], 100_000),
        ([50, 128, 128, 1], 100_000),
        ([50, 128, 128, 1], 1),
        ([256, 512, 512, 1], 20_000),
    ):
        net, X = ce.Network(sizes, dtype="float32"), data(rows, sizes[0])[0]
        model = torch_copy(net)

        def theirs(batch, model=model, X=X):
            with torch.inference_mode():
                parts = (
                    [model(part) for part in torch.from_numpy(X).split(batch)]
                    if len(X) > batch
                    else [model(torch.from_numpy(X))]
                )
                return torch.cat(parts).sigmoid().numpy()

        peers = {"PyTorch": partial(theirs, rows), "PyTorch in batches": partial(theirs, 4096)}
        race(f"Predict {'-'.join(map(str, sizes))}, {rows:,} rows", partial(net.predict, X), peers, 2, agree)


def main():
    small()
    medium()
    large()
    prediction()
