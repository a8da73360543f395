"""Streamed and partitioned tables give what the same rows give in memory."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from distributed import Client

from crossentropy import estimate, rank_features, select_features

ROWS = 3000


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    label = np.sort(rng.integers(3, size=ROWS))
    return pl.DataFrame(
        {
            "row": np.arange(ROWS),
            "size": rng.normal(size=ROWS) + label,
            "count": np.where(label == 0, np.nan, rng.poisson(2, ROWS)),
            "shop": (rng.integers(5, size=ROWS) + 2 * label).astype(str),
            "label": label,
        }
    )


@pytest.fixture(params=["disk", "cluster"])
def columns(request, table, monkeypatch):
    """A function from names to those columns, kept on disk, or on a worker in sorted and empty partitions."""
    if request.param == "disk":
        monkeypatch.setenv("CROSSENTROPY_MEMORY", "100KB")
        yield table.lazy().select
        return
    frame = table.to_pandas()
    parts = [frame[:900], frame[:0], frame[900:901], frame[901:]]
    loopback = {"dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, n_workers=1, protocol="tcp", host="127.0.0.1", **loopback):
        yield dd.from_map(lambda place: parts[place], range(4), meta=frame[:0]).__getitem__


def results(columns):
    X, y = columns(["row", "size", "count", "shop"]), columns(["label"])
    frames = rank_features(X, y), select_features(X, y, 2)
    return (
        [{name: list(frame[name]) for name in frame.columns} for frame in frames],
        estimate.entropy(columns(["shop", "count"]), given=y),
        estimate.independence_test(columns(["shop"]), y),
        estimate.mutual_information(columns(["size"]), y),
    )


def test_the_results_are_those_in_memory(columns, table):
    assert results(columns) == results(table.select)
