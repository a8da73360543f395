import json

import numpy as np
import polars as pl
import pytest

from crossentropy.cli.app import run


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=400)
    size = rng.normal(size=400) + 2 * label
    columns = {
        "id": range(400),
        "size": size,
        "twin": size,
        "shop": rng.integers(3, size=400),
        "label": label,
    }
    pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
    return str(tmp_path / "table.csv")


def test_the_table_names_its_unit_method_and_best_column(table, capsys):
    assert run(["rank", table, "--target", "LABEL"]) == 0
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("information (nats)", "The best, size,", "identifier", "Method:"))


def test_json_lists_the_rows_of_the_frame(table, capsys):
    assert (
        run(
            [
                "rank",
                table,
                "--target",
                "label",
                "--drop",
                "twin",
                "--categorical",
                "shop",
                "--bits",
                "--json",
            ]
        )
        == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["unit"], result["rows"], len(result["features"])) == ("bits", 400, 3)
    assert list(result["features"][0]) == ["feature", "information", "share", "p_value", "note"]
    assert result["features"][0]["information"] == pytest.approx(0.486, abs=0.08)


def test_select_passes_over_a_copy(table, capsys):
    assert run(["rank", table, "--target", "label", "--select", "2"]) == 0
    shown = capsys.readouterr().out
    assert "size" in shown
    assert "twin" not in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "nothing"], "nothing"),
        (["--target", "label", "--drop", "id,size,twin,shop"], "no columns"),
    ],
)
def test_bad_input(options, message, table, capsys):
    assert run(["rank", table, *options]) == 2
    assert message in capsys.readouterr().err
