import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import crossentropy as ce
from crossentropy.tables.sources import tabulate

DATA = {
    "size": [1.5, None, 3.0],
    "count": [1, 2, None],
    "flag": [True, False, None],
    "kind": ["b", None, "a"],
    "day": [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 3)],
}
MAKERS = {
    "dict": lambda: DATA,
    "records": lambda: [dict(zip(DATA, row, strict=True)) for row in zip(*DATA.values(), strict=True)],
    "rows": lambda: list(zip(*DATA.values(), strict=True)),
    "polars": lambda: pl.DataFrame(DATA),
    "polars categorical": lambda: pl.DataFrame(DATA).cast({"kind": pl.Categorical}),
    "arrow": lambda: pa.table(DATA),
    "pandas": lambda: pd.DataFrame(DATA),
    "pandas nullable": lambda: pd.DataFrame(DATA).convert_dtypes().astype({"kind": "category"}),
    "pandas arrow": lambda: pa.table(DATA).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_container_gives_the_same_numbers_and_codes(make):
    (table,) = tabulate({"X": make()})
    (block,) = table.blocks
    expected = [[1.5, 1, 1, 86400], [np.nan, 2, 0, np.nan], [3, np.nan, np.nan, 172800]]
    np.testing.assert_array_equal(block.numbers, expected)
    assert block.codes.tolist() == [[1], [-1], [0]]
    assert [list(levels) for levels in table.schema.levels.values()] == [["a", "b"]]
    assert table.schema.kinds[4] == "date"


def test_an_array_is_not_copied():
    array = np.zeros((100_000, 20), np.float32, order="F")
    (table,) = tabulate({"X": array})
    assert len(table.blocks) > 1
    assert all(np.shares_memory(block.numbers, array) for block in table.blocks)


def test_text_is_never_parsed():
    (table,) = tabulate({"X": {"key": ["007", "7"]}})
    assert list(table.schema.levels["key"]) == ["007", "7"]


def test_pandas_rows_are_matched_by_index():
    first = pd.Series([1.0, 2.0], index=["a", "b"])
    with pytest.warns(ce.Remark, match="by their index"):
        _, second = tabulate({"x": first, "y": first[::-1]})
    assert next(iter(second.blocks)).numbers.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": [[1], [2]], "y": [1]}, "X has 2 rows, but y has 1"),
        ({"X": [[1], [2, 3]]}, "differ in length"),
        ({"X": np.zeros((2, 2, 2))}, "3 dimensions"),
        ({"X": pd.DataFrame([[1, 2]], columns=["a", "a"])}, "'a' is used more than once"),
        ({"X": pl.DataFrame({"a": [[1], [2]]})}, "column 'a' holds a collection"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ce.InputError, match=message):
        tabulate(arguments)
