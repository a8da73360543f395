"""Tables larger than a cap on memory, and the logistic fit on a cluster beside dask-ml's."""

import pickle
import tempfile
import timeit
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest import mock

import dask.array as da
from distributed import Client, wait

import crossentropy as ce
from benchmarks.commands import COMMAND, loans, run
from benchmarks.harness import duration, show
from benchmarks.logistic import objective, problem, standardised
from crossentropy.core.blocks import Blocks
from crossentropy.core.cluster import Remote

CAP = 600 * 2**20
_CLUSTER = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
_ROWS_A_FILE = 1_000_000


def write_table(folder: Path, files: int) -> int:
    """A folder of equal CSV files, and its size in memory."""
    folder.mkdir()
    frame = loans(_ROWS_A_FILE)
    frame.write_csv(folder / "0.csv")
    for place in range(1, files):
        (folder / f"{place}.csv").hardlink_to(folder / "0.csv")
    return files * int(frame.estimated_size())


def jobs(folder: Path) -> dict[str, list[object]]:
    model, table = folder.with_suffix(".safetensors"), [folder, "--target", "status"]
    return {
        "fit": ["fit", *table, "--model", "logistic", "-o", model],
        "rank": ["rank", *table],
        "predict": ["predict", model, folder, "-o", folder.with_suffix(".csv")],
    }


def under_cap(files: int, names: tuple[str, ...] = ("fit", "rank", "predict")) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        size = write_table(folder := Path(scratch, "table"), files)
        for name in names:
            seconds, peak = run([*COMMAND, *jobs(folder)[name]], 1, CROSSENTROPY_MEMORY=str(CAP))
            print(
                f"| `{name}` | {files * _ROWS_A_FILE:,} rows, {size / CAP:.1f} times the cap | "
                f"{duration(seconds)} | peak {peak / 2**20:.0f} MB{' MISSED' if peak > CAP else ''} |",
                flush=True,
            )


def on_cluster(rows: int = 2_000_000, columns: int = 50, partitions: int = 8) -> None:
    """Both start from arrays that the workers hold. With alpha=0 we also compute standard errors."""
    from dask_ml.linear_model import LogisticRegression

    X, y = problem(rows, columns)
    X = standardised(X)  # Then both penalise the same coefficients.
    warnings.simplefilter("ignore")
    with Client(**_CLUSTER):
        size = rows // partitions
        held = [da.from_array(each, (size, -1)[: each.ndim], name=False).persist() for each in (X, y)]
        wait(held)
        for alpha, solvers in ((1.0, ["lbfgs"]), (0.0, ["lbfgs", "newton"])):  # Its Newton has no penalty.
            ours = ce.LogisticRegression(alpha=alpha)
            our_time, times = _timed(ours, held), {}
            for solver in solvers:
                peer = LogisticRegression(solver=solver, C=1 / alpha if alpha else 1e12)
                times[f"dask-ml {solver}"] = _timed(peer, held)
                assert objective(ours, X, y, alpha) <= objective(peer, X, y, alpha) * (1 + 1e-8)
            show(f"Logistic fit on 2 workers, {rows:,} x {columns}, alpha={alpha:g}", our_time, times, 5)


def traffic(rows: int = 400_000, columns: int = 50, partitions: int = 8) -> None:
    """Each sum of a default fit: how often it runs, and the bytes that go to and come from one partition."""
    passes: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def watched(blocks: Remote[Any], function: Any, *arguments: Any) -> Any:
        total = plain_sum(blocks, function, *arguments)
        sent = [each for each in arguments if not isinstance(each, Blocks)]
        passes[function.__name__].append((len(pickle.dumps(sent)), len(pickle.dumps(total))))
        return total

    plain_sum, (X, y) = Remote.sum, problem(rows, columns)
    with Client(**_CLUSTER) as client, mock.patch.object(Remote, "sum", watched):
        held = [da.from_array(each, (rows // partitions, -1)[: each.ndim]).persist() for each in (X, y)]
        wait(held)
        before = _moved(client)
        ce.LogisticRegression().fit(*held)
        print(f"Between workers: {_moved(client) - before:,} bytes, of a table of {X.nbytes:,}.")
    for name, sizes in passes.items():
        out, back = map(max, zip(*sizes, strict=True))
        print(f"| {name} | {len(sizes)} passes | {out:,} bytes out | a sum of {back:,} bytes |")


def overhead(tasks: int = 1000) -> None:
    """What a task costs when it has nothing to do."""
    with Client(**_CLUSTER) as client:
        blocks = Remote(client, list(range(tasks))).map(abs)
        seconds = min(timeit.repeat(lambda: blocks.sum(abs), number=1, repeat=2))
    print(f"An empty task: {duration(seconds / tasks)}")


def _moved(client: Any) -> int:
    """What workers have fetched from each other. The sums that go to the caller are not among it."""
    logs = client.run(lambda dask_worker: [each["total"] for each in dask_worker.transfer_incoming_log])
    return sum(map(sum, logs.values()))


def _timed(model: Any, data: list[Any]) -> float:
    """The best of three fits, the first of which also loads the code on the workers."""
    return min(timeit.repeat(lambda: model.fit(*data), number=1, repeat=3))


def main() -> None:
    print(f"With CROSSENTROPY_MEMORY={CAP >> 20}MB:")
    for files in (4, 16):
        under_cap(files)
    on_cluster()
    traffic()
    overhead()
