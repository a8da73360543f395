import io
import random
import tempfile
import warnings
from contextlib import suppress
from datetime import datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from crossentropy import InputError, Remark
from crossentropy.core.spilled import Spilled
from crossentropy.tables.files import open_table
from crossentropy.tables.sources import tabulate

ROWS = [["x", "day", "ok", "y"], [1 / 3, datetime(2024, 1, 2), True, "007"], [1.5e-11, None, False, "b"]]
EXPECTED = {name: list(values) for name, *values in zip(*ROWS, strict=True)}


def workbook(sheets, corner=(0, 0)):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.hide() if name == "Hidden" else sheet.activate()
            for place, row in enumerate(rows):
                sheet.write_row(corner[0] + place, corner[1], row)
    return content.getvalue()


def parquet(columns):
    pl.DataFrame(columns).write_parquet(content := io.BytesIO())
    return content.getvalue()


def test_a_workbook_keeps_its_values(read):
    assert read(workbook({"data": ROWS}, corner=(2, 1))) == EXPECTED


def test_sheets(read):
    content = workbook({"Notes": [["Read me"]], "Data": ROWS, "More": [["a", "b"], [1, 2]]})
    with pytest.warns(Remark, match="read the sheet 'Data'"):
        assert read(content) == EXPECTED
    assert read(content, sheet="more") == read(content, sheet="3") == {"a": [1], "b": [2]}
    with pytest.raises(InputError, match="Its sheets are 'Notes', 'Data', 'More'"):
        read(content, sheet="other")


def test_a_hidden_sheet_is_passed_over(read):
    with pytest.warns(Remark, match="read the sheet 'Data'"):
        assert read(workbook({"Hidden": [["a", "b"], [1, 2]], "Data": ROWS})) == EXPECTED


def test_a_fault_is_placed_by_the_sheets_own_row(read):
    with pytest.raises(InputError, match="'12 kg' in row 7"):
        read(workbook({"data": [["a", "b"], [1, 2], [2, 3], ["12 kg", 4]]}, corner=(3, 0)))


def test_a_far_cell_is_refused_before_it_takes_all_memory(read):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="limit"):
        read(content.getvalue())


def test_parquet_keeps_its_types(read):
    assert read(parquet(EXPECTED)) == EXPECTED
    assert read(parquet({"a": ["1", "NA", ""], "b": [1.0, 2.0, None]}), categorical=["b"]) == {
        "a": ["1", None, None],
        "b": ["1", "2", None],
    }


def test_standard_input_leaves_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(parquet(EXPECTED))))
    with pytest.raises(KeyboardInterrupt), open_table("-") as table:  # noqa: PT012
        assert table.column("ok").to_list() == [True, False]
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_folder_is_one_table(saved, tmp_path):
    saved("x,note\n3,\n", "parts/part.2.csv")
    saved("note,x\nhi,4.5\n", "parts/part.10.csv")
    saved("x,note\n", "parts/part.1.csv")
    saved(parquet({"x": [7], "note": [None]}), "parts/part.11.parquet")
    saved("not a table", "parts/_SUCCESS.csv")
    for name in ("parts", "parts/part.*"):
        with open_table(tmp_path / name) as table:
            (found,) = tabulate({"X": table.select(["x", "note"])})
            assert table.place(1) == f"line 2 of {tmp_path / 'parts/part.10.csv'}"
        assert found.schema.levels == {"note": ["hi"]}
        assert np.vstack([np.hstack(block[:2]) for block in found.blocks]).tolist() == [
            [3, -1],
            [4.5, 0],
            [7, -1],
        ]


def test_folders_named_for_a_value_are_a_column(saved, tmp_path, read):
    for label in "ab":
        saved(parquet({"x": [1]}), f"y={label}/0.parquet")
    assert read(tmp_path) == {"x": [1, 1], "y": ["a", "b"]}


@pytest.mark.usefixtures("in_pieces")
@pytest.mark.parametrize("cell", ['"two\nlines"', '"a ""b"",\n\n c"', '5" disk'])
def test_pieces_are_cut_between_records(saved, cell):
    path = saved("n,text\n" + "".join(f"{n},{cell if n % 97 < 40 else 'x'}\n" for n in range(1000)))
    with open_table(path) as table:
        (found,) = tabulate({"X": table.select(["n", "text"])})
    assert isinstance(found.blocks, Spilled)
    assert len(found.blocks) > 5
    assert np.concatenate([block.numbers[:, 0] for block in found.blocks]).tolist() == list(range(1000))
    assert len(found.schema.levels["text"]) == 2


def test_a_key_is_not_listed_but_text_that_repeats_later_is(saved, monkeypatch):
    monkeypatch.setenv("CROSSENTROPY_MEMORY", "1MB")
    rows = "".join(
        f"{'' if n == 5 else f'k{n}'},u{n % 9000},{'NA' if n % 4 else f'r{n}'}\n" for n in range(12_000)
    )
    with open_table(saved("key,user,remark\n" + rows)) as table:
        (found,) = tabulate({"X": table.select(table.columns, keys=True)})
        (asked,) = tabulate({"X": table.select(["key"])})
    assert found.schema.kinds == ("identifier", "category", "category")
    assert len(asked.schema.levels["key"]) == 11_999
    assert len(found.schema.levels["user"]) == 9000
    assert next(iter(found.blocks)).codes[4:7, 0].tolist() == [0, -1, 0]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent.csv", {}, "no such file"),
        ("table.csv", {"sheet": "a"}, "not a workbook"),
        ("table.csv", {"encoding": "rot13"}, "unknown"),
        ("table.csv", {"separator": "||"}, "one character"),
    ],
)
def test_bad_options(saved, read, name, options, message):
    with pytest.raises(InputError, match=message):
        read(saved("a\n1\n").with_name(name), **options)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_gives_a_result_or_an_input_error(saved, seed):
    text = 'T,,\nx,"day",y\n1.5,2024-01-02,"a\nb"\n-2,31/01/2024,é\nNA,,65%\n'.encode()
    original = [text, text.replace(b",", b";"), parquet(EXPECTED), workbook({"data": ROWS})][seed]
    rng, results = random.Random(seed), 0
    for _ in range(30):
        content = bytearray(original)
        for place in rng.choices(range(len(content)), k=rng.randint(1, 3)):
            inserted = rng.choice([b"", b'"', b",", b"\n", b"\r", b"\0", b"^*$", rng.randbytes(1)])
            content[place : place + rng.randint(0, 1)] = inserted if seed < 2 else rng.randbytes(1)
        quiet = warnings.catch_warnings(action="ignore", category=Remark)
        with quiet, suppress(InputError), open_table(saved(bytes(content))) as table:
            table.head()
            results += len(tabulate({"X": table.select(table.columns)}))
    assert results or seed > 1
