"""Every algorithm gives the answer that it gives in memory: from disk, on Dask's threads and on a cluster."""

import json
import os
import signal
import subprocess
import sys
import time
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster

import crossentropy as ce
from crossentropy.cli.app import run
from crossentropy.core.cluster import Remote
from crossentropy.core.spilled import Spilled
from crossentropy.tables import lazy, partitions
from crossentropy.tables.sources import tabulate

ROWS = 1500
CUTS = [0, 0, 200, 700, 700, 1200, ROWS]
FEATURES = ["x", "count", "gappy", "level", "note"]


@pytest.fixture(scope="module")
def frame():
    """Sorted by label, with a level and a whole column that the first partitions lack."""
    rng = np.random.default_rng(0)
    x, count, level = rng.normal(size=ROWS), rng.poisson(3, ROWS), rng.choice(list("abc"), ROWS)
    p = 1 / (1 + np.exp(-x - (level == "a")))
    columns = {"x": x, "count": count, "level": level, "p": p, "w": rng.random(ROWS)}
    frame = pd.DataFrame(columns | {"y": np.where(rng.random(ROWS) < p, "yes", "no")})
    frame = frame.sort_values("y", ignore_index=True)
    frame["gappy"] = np.where(frame.index < 200, np.nan, rng.normal(size=ROWS))
    frame["note"] = pd.Series(rng.choice(["u", "v"], ROWS)).where((frame.index >= 200) & (frame.x > 0))
    frame.loc[1300:1320, "level"] = "rare"
    return frame


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


def awkward(frame):
    """Each partition has the types that its own rows suggest, as when it is read from its own file."""
    parts = [frame[start:stop] for start, stop in pairwise(CUTS)]
    return in_parts(*(part if part.note.notna().any() else part.assign(note=np.nan) for part in parts))


@pytest.fixture(params=["disk", "threads", "cluster"])
def far(request, frame, monkeypatch):
    """The frame, out of memory."""
    if request.param == "cluster":
        request.getfixturevalue("client")
    if request.param != "disk":
        return awkward(frame)
    monkeypatch.setattr(lazy, "table_room", lambda: 20_000)
    monkeypatch.setattr(lazy, "_BATCH_CELLS", 1)
    return pl.from_pandas(frame).lazy()


def pick(table, names):
    if isinstance(table, pl.LazyFrame):
        return table.select(names)
    return table[names]


def computed(result):
    return result.collect().to_numpy() if isinstance(result, pl.LazyFrame) else result.compute()


def logistic(table, **settings):
    return ce.LogisticRegression(**settings).fit(pick(table, FEATURES), pick(table, "y"))


def test_a_logistic_model_and_its_lazy_predictions(frame, far):
    model, expected = logistic(far), logistic(frame)
    X = pick(far, FEATURES)
    np.testing.assert_allclose(computed(model.predict_proba(X)), expected.predict_proba(frame), atol=1e-7)
    assert computed(model.predict(X)).ravel().tolist() == expected.predict(frame).tolist()


def test_a_dask_array_in_and_out(frame):
    X, y = da.from_array(frame[["x", "count"]].to_numpy(), chunks=(400, 1)), (frame.y == "yes").to_numpy()
    model = ce.LogisticRegression().fit(X, y)
    assert model.decision_function(X).shape == (ROWS,)
    assert ce.log_loss(y, model.predict_proba(X)) == pytest.approx(
        ce.log_loss(y, model.predict_proba(X.compute()))
    )


JOBS = {
    "weighted inference": lambda table: (
        ce.LogisticRegression(alpha=0)
        .fit(pick(table, ["x", "gappy", "note"]), pick(table, "y"), pick(table, "w"))
        .summary()["std_error"]
    ),
    "softmax": lambda table: (
        ce.LogisticRegression(categorical=["count"])
        .fit(pick(table, ["x", "count"]), pick(table, "level"))
        .summary()["coefficient"]
    ),
    "accuracy": lambda table: logistic(table).score(*(pick(table, each) for each in (FEATURES, "y", "w"))),
    "log loss": lambda table: ce.log_loss(pick(table, "y"), pick(table, "p"), positive="yes"),
    "score": lambda table: ce.score(pick(table, "y"), pick(table, "p"), positive="yes").miscalibration,
    "ranking": lambda table: ce.rank_features(pick(table, FEATURES), pick(table, "y"))["information"],
    "entropy": lambda table: ce.estimate.entropy(pick(table, "level"), given=pick(table, "y")),
    "information": lambda table: ce.estimate.mutual_information(pick(table, "level"), pick(table, "note")),
}


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
@pytest.mark.parametrize("far", ["disk", "cluster"], indirect=True)
@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_an_answer_is_the_one_in_memory(frame, far, job):
    np.testing.assert_allclose(np.asarray(job(far)), np.asarray(job(frame)), rtol=1e-5, atol=1e-7)


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
def test_a_network(frame, far):
    model = ce.MLPClassifier(hidden=(8,), members=2).fit(pick(far, FEATURES), pick(far, "y"))
    best = ce.log_loss(frame.y, frame.p, positive="yes")
    assert ce.log_loss(frame.y, model.predict_proba(frame), classes=model.classes_) < best + 0.02


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
def test_the_verdict_gives_the_size_of_the_members_samples(frame, monkeypatch):
    assert "sample" not in ce.evaluate(frame[["x"]][::15], frame.y[::15], "mlp").verdict
    monkeypatch.setenv("CROSSENTROPY_MEMORY", "64KB")
    rows = pl.from_pandas(frame).lazy()
    result = ce.evaluate(rows.select("x"), rows.select("y"), "mlp")
    assert 0 < max(result.to_dict()["member_rows"]) < ROWS / 2
    assert f"sample of about {sum(result.member_rows) // 8} rows" in result.verdict


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
def test_firth_fits_a_small_table_without_a_round_trip_for_each_step(client, frame, monkeypatch):
    frame, submit, calls = frame.assign(leak=frame.index > 1400), Remote.sum, []
    monkeypatch.setattr(Remote, "sum", lambda *arguments: calls.append(1) or submit(*arguments))
    found, expected = (
        ce.LogisticRegression(alpha=0).fit(rows[["x", "leak"]], rows.y) for rows in (awkward(frame), frame)
    )
    np.testing.assert_allclose(found.summary()["lower"], expected.summary()["lower"], rtol=1e-5)
    assert len(calls) < 60


def test_the_engine_is_chosen_by_itself(far, request):
    (table,) = tabulate({"X": pick(far, FEATURES)})
    assert isinstance(table.blocks, Spilled) == isinstance(far, pl.LazyFrame)
    assert isinstance(table.blocks, Remote) == ("client" in request.fixturenames)
    assert table.schema.levels == {"level": ["a", "b", "c", "rare"], "note": ["u", "v"]}


@pytest.mark.parametrize("remote", [False, True])
def test_arguments_that_are_cut_differently(request, remote):
    if remote:
        request.getfixturevalue("client")
    rows = np.arange(100)
    arguments = {
        "in memory": rows,
        "matrix": da.from_array(np.c_[rows, rows], chunks=((0, 30, 0, 70), 1)),
        "vector": da.from_array(rows, chunks=7),
        "query": pl.LazyFrame({"n": rows}),
    }
    tables = tabulate(arguments)
    for together in zip(*(table.blocks for table in tables), strict=True):
        for block in together:
            assert block.numbers[:, 0].tolist() == [*range(together[0].start, block.start + together[0].rows)]
    with pytest.raises(ce.InputError, match="has 100 rows, but y has 99"):
        tabulate({"X": arguments["matrix"], "y": rows[1:]})


def test_rows_of_no_fixed_order_stay_together():
    query = pl.LazyFrame({"a": range(50_000)}).with_columns(b=pl.col("a")).unique()
    first, second = tabulate({"X": query.select("a"), "y": query.select("b")})
    assert first.blocks.sum(lambda left, right: (left.numbers != right.numbers).sum(), second.blocks) == 0


@pytest.mark.parametrize("mixed", ["shuffle", "join", "sort"])
def test_dask_rows_of_no_fixed_order_stay_with_their_predictions(frame, mixed):
    rows = dd.from_pandas(frame[["x", "count", "y"]], npartitions=8)
    counts = dd.from_pandas(pd.DataFrame({"count": range(99)}), npartitions=3)
    rows = {
        "shuffle": rows.shuffle("count"),
        "join": rows.merge(counts, on="count", broadcast=False),
        "sort": rows.sort_values("count"),
    }[mixed]
    model = ce.LogisticRegression().fit(frame[["x"]], frame.y)
    expected = ce.log_loss(frame.y, model.predict_proba(frame), classes=model.classes_)
    for y in rows.y, rows.y.repartition(npartitions=2):
        found = ce.log_loss(y, model.predict_proba(rows[["x"]]), classes=model.classes_)
        assert found == pytest.approx(expected)


def in_parts(*parts):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed([*map(dask.delayed, parts)], meta=parts[0][:0], verify_meta=False)


@pytest.mark.parametrize("labels", [int, str, "datetime64[s]"])
def test_pandas_arguments_follow_the_index_of_a_dask_frame(labels):
    y = pd.Series(np.random.default_rng(0).permutation(100))
    y.index = pd.Index(y.to_numpy().astype(labels))
    with pytest.warns(ce.Remark, match="The rows of y were matched to those of the Dask frame X"):
        tables = tabulate({"y": y, "X": dd.from_pandas(y.to_frame("x"), npartitions=3)})
    np.testing.assert_array_equal(*(np.vstack([block.numbers for block in each.blocks]) for each in tables))


def test_an_index_that_restarts_in_each_partition_leaves_rows_matched_by_position():
    X, y = tabulate({"X": in_parts(pd.Series([5, 6]), pd.Series([7, 8])), "y": pd.Series([5, 6, 7, 8])})
    assert X.blocks.sum(lambda left, right: (left.numbers == right.numbers).sum(), y.blocks) == 4


def test_partitions_are_matched_by_the_names_of_their_columns(frame):
    X = frame[FEATURES]
    (found,), (expected,) = tabulate({"X": in_parts(X[:500], X.iloc[500:, ::-1])}), tabulate({"X": X})
    assert found.schema == expected.schema
    for field in 0, 1:
        np.testing.assert_array_equal(*(np.vstack([b[field] for b in t.blocks]) for t in (found, expected)))
    with pytest.raises(ce.InputError, match="Some partitions have 'note' and others do not"):
        tabulate({"X": in_parts(X[:500], X[500:].drop(columns="note"))})


def test_text_of_too_many_levels_is_an_identifier(monkeypatch):
    monkeypatch.setattr(partitions, "MOST_LEVELS", 50)
    keys = pd.Series([*map(str, range(99)), None])
    (table,) = tabulate({"X": dd.from_pandas(keys, npartitions=5)})
    assert table.schema.kinds == ("identifier",)
    assert np.vstack([block.codes for block in table.blocks]).ravel().tolist() == [0] * 99 + [-1]


def test_partitions_that_disagree_are_refused():
    with pytest.raises(ce.InputError, match="numbers in one"):
        tabulate({"X": in_parts(pd.DataFrame({"a": [1.5]}), pd.DataFrame({"a": ["word"]}))})


def test_an_error_on_a_worker_names_the_row_of_the_whole_table(client, frame):
    broken = awkward(frame.assign(w=np.where(frame.index == 900, -1, 1)))
    with pytest.raises(ce.InputError, match="row 900"):
        ce.log_loss(broken.y, broken.p, positive="yes", sample_weight=broken.w)


@pytest.mark.parametrize("remote", [False, True])
def test_the_commands_on_a_folder(frame, cluster, tmp_path, monkeypatch, capsys, remote):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts").mkdir()
    for place, (start, stop) in enumerate(pairwise(CUTS)):
        frame[[*FEATURES, "y"]][start:stop].to_csv(f"parts/{place}.csv", index=False)
    where = ["--scheduler", cluster.scheduler_address] if remote else []
    monkeypatch.setenv("CROSSENTROPY_MEMORY", "200KB")
    assert run(["fit", "parts", "--target", "y", "--model", "logistic", "-o", "model", "--json", *where]) == 0
    held_out = ce.evaluate(frame[FEATURES], frame.y, "logistic").log_loss
    assert json.loads(capsys.readouterr().out)["log_loss"] == pytest.approx(held_out)
    expected = logistic(frame).predict_proba(frame)[:, 1]
    for output, read in (("all.csv", pl.read_csv), ("all.parquet", pl.read_parquet)):
        assert run(["predict", "model", "parts/*.csv", "-o", output, *where]) == 0
        np.testing.assert_allclose(read(output)["p_yes"], expected, atol=1e-7)
    assert run(["predict", "model", "parts", "-o", "scored", "--parts", *where]) == 0
    assert run(["rank", "parts", "--target", "y", *where]) == 0
    capsys.readouterr()
    assert run(["score", "scored", "--outcome", "y", *where]) == 0
    assert f"{ce.log_loss(frame.y, expected, positive='yes'):.4f}" in capsys.readouterr().out
    assert sorted(os.listdir()) == ["all.csv", "all.parquet", "model", "parts", "scored"]  # noqa: PTH208


def test_an_idle_worker_takes_no_blocks_from_a_busy_one(client):
    busy = min(client.nthreads())
    blocks = Remote(client, client.map(float, [0.1] * 8, workers=[busy], pure=False))
    slept = blocks.map(time.sleep)
    assert slept.sum(bool) == 0
    assert set(map(tuple, client.who_has([*blocks.futures, *slept.futures]).values())) == {(busy,)}


def test_ctrl_c_on_a_cluster_prints_no_traceback(cluster):
    script = """
import os, signal, sys, threading, time
from crossentropy.core.cluster import Remote, connected
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with connected(sys.argv[1]) as client:
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        Remote(client, [0.5] * 4).sum(time.sleep)
except KeyboardInterrupt:
    print("interrupted")
"""
    command = [sys.executable, "-c", script, cluster.scheduler_address]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.stdout, ended.stderr) == ("interrupted\n", "")


def test_only_small_blocks_are_handed_over(client):
    blocks = Remote(client, [-1, -2]).map(abs)
    assert blocks.nearby(100).items == [1, 2]
    assert blocks.nearby(1e9) is blocks


def test_a_fit_outlives_a_worker(client, frame, monkeypatch):
    expected, submit, calls = logistic(awkward(frame)), Remote.sum, iter(range(1000))
    victim = min(client.run(os.getpid).values())

    def sum_with_a_death(self, *arguments):
        if next(calls) == 8:
            os.kill(victim, signal.SIGKILL)
        return submit(self, *arguments)

    monkeypatch.setattr(Remote, "sum", sum_with_a_death)
    model = logistic(awkward(frame))
    assert next(calls) > 10
    np.testing.assert_array_equal(model.predict_proba(frame), expected.predict_proba(frame))
