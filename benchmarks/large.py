"""Tables larger than a cap on memory, and the logistic fit on a cluster beside dask-ml's."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import crossentropy as ce
from benchmarks.commands import COMMAND, loans, run
from benchmarks.harness import duration, show
from benchmarks.logistic import objective, problem

CAP = 600 * 2**20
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
    """Both start from arrays that the workers hold, and our objective must be no worse."""
    import dask.array as da
    from dask_ml.linear_model import LogisticRegression
    from distributed import Client, wait

    X, y = problem(rows, columns)
    warnings.simplefilter("ignore")
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        held = [
            da.from_array(each, (rows // partitions, -1)[: each.ndim], name=False).persist()
            for each in (X, y)
        ]
        wait(held)
        ce.LogisticRegression(alpha=0).fit(*held)
        ours, our_time = _timed(ce.LogisticRegression(alpha=0), held)
        times = {}
        for solver in ("lbfgs", "newton"):
            peer, times[f"dask-ml {solver}"] = _timed(
                LogisticRegression(solver=solver, C=1e12, tol=1e-6), held
            )
            peer.coef_ = np.atleast_2d(peer.coef_)
            assert objective(ours, X, y) <= objective(peer, X, y) * (1 + 1e-8)
    show(f"Logistic fit on 2 workers, {rows:,} x {columns}", our_time, times, 5)


def _timed(model: object, data: list[object]) -> tuple[object, float]:
    start = time.perf_counter()
    return model.fit(*data), time.perf_counter() - start


def main() -> None:
    print(f"With CROSSENTROPY_MEMORY={CAP >> 20}MB:")
    for files in (4, 16):
        under_cap(files)
    on_cluster()
