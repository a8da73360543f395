from datetime import datetime, time

import pytest

from crossentropy import InputError, Remark
from crossentropy.tables.files import open_table

DAYS = [datetime(2024, 1, 31), datetime(2023, 2, 1)]


def column(*cells):
    return "x,other\n" + "".join(f'"{cell}",k\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "2.0", "3e2", ""], [1, 2, 300, None]),
        (["1.5", "NA", "n/a", "?", "#DIV/0!", "-", "null"], [1.5, *[None] * 6]),
        (["1.5", "#NV", "#WERT!", "Err:502", "####"], [1.5, *[None] * 4]),
        (["₹12", "₹0.5"], [12.0, 0.5]),
        (["65%", "0.7 %", "100%"], [0.65, 0.007, 1.0]),
        (["$1,200.50", "-$3"], [1200.5, -3.0]),
        (["1.234,5", "2"], [1234.5, 2.0]),
        (["1\u00a0234,5", "\u22122"], [1234.5, -2.0]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234", "2"], [1.234, 2.0]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["True", "FALSE", "NA"], [True, False, None]),
        (["2024-01-31", "2023/2/1"], DAYS),
        (["31.01.2024", "1.2.2023"], DAYS),
        (["1/31/24", "2/1/23"], DAYS),
        (["31-Jan-2024", "February 1, 2023"], DAYS),
        (["2024-01-31T02:00:00+02:00", "2023-02-01 00:00"], DAYS),
        (["1/31/2024 12:00 AM", "2/1/2023"], DAYS),
        (["9:30", "10:00:01"], [time(9, 30), time(10, 0, 1)]),
        (["None", "?", "NA", "low"], ["None", "?", None, "low"]),
        (["1st", "2nd", "3rd"], ["1st", "2nd", "3rd"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["'=a", "'b"], ["=a", "'b"]),
    ],
)
def test_forms(read, cells, values):
    found = read(column(*cells))["x"]
    assert found == values
    assert list(map(type, found)) == list(map(type, values))


@pytest.mark.parametrize(
    ("cells", "message", "options", "values"),
    [
        (["5", "1,234"], "'1,234' in line 3.*--decimal", {"decimal": "."}, [5, 1234]),
        (["5", "1,234"], "--decimal", {"decimal": ","}, [5, 1.234]),
        (["01/02/2023"], "--dates", {"dates": "dmy"}, DAYS[1:]),
        (["02/01/2023"], "--dates", {"dates": "mdy"}, DAYS[1:]),
        (
            ["1", "2", "12 kg"],
            "'12 kg' in line 4.*--categorical",
            {"categorical": ["X"]},
            ["1", "2", "12 kg"],
        ),
        (["1", "2", "lost"], "--missing 'lost'", {"missing": ["lost"]}, [1, 2, None]),
        (["5%", "6%", "7"], "'7' in line 4", {"missing": ["7"]}, [0.05, 0.06, None]),
        (["1.5", "2,5", "3.5"], "'2,5' in line 3", {"missing": ["2,5"]}, [1.5, None, 3.5]),
        (
            ["2024-01-31", "2023-02-01", "2023-02-30"],
            "among dates",
            {"missing": ["2023-02-30"]},
            [*DAYS, None],
        ),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, cells, message, options, values):
    with pytest.raises(InputError, match=message):
        read(column(*cells))
    assert read(column(*cells), **options)["x"] == values


def test_the_rest_of_the_file_shows_the_decimal_mark(read):
    assert read("a;b\n1,234;0,5\n")["a"] == [1.234]
    with pytest.raises(InputError, match="--decimal"):
        read("a;b\n1.234;0,5\n")


def test_a_point_may_stand_between_thousands_unless_commas_separate(read):
    content = "a;b\n850;x\n1.234;y\n"
    with pytest.raises(InputError, match="--decimal"):
        read(content)
    assert read(content, decimal=",")["a"] == [850, 1234]
    assert read(content.replace(";", ","))["a"] == [850, 1.234]


@pytest.mark.parametrize("form", ["{} kg", "{}.5x", "{}min", "USD {}", "R$ {},50", "{}元", "1,23,4{:02}"])
def test_numbers_never_become_categories_silently(read, form):
    with pytest.raises(InputError, match="with a unit"):
        read(column(*map(form.format, range(50))))


@pytest.mark.parametrize(
    "cells",
    [
        [0, 1, 2, "3+"] * 5,
        [*[4, 6, 8] * 5, "rotary"],
        [*range(2, 11), *"JQKA"] * 4,
        [*range(99), "7a", "7b", "c16"],
    ],
    ids=["scale", "cylinders", "cards", "codes"],
)
def test_scales_and_codes_are_categories_with_a_note(read, cells):
    with pytest.warns(Remark, match="among numbers.*taken as categories"):
        assert read(column(*cells))["x"] == list(map(str, cells))


@pytest.mark.parametrize("cells", [[*[0, 1] * 9, "unknown"], [*[1, 2, 3] * 9, "2 kg"], [*range(99), "7a"]])
def test_a_slip_makes_no_categories(read, cells):
    with pytest.raises(InputError, match="Correct the cell"):
        read(column(*cells))


def test_missing_replaces_the_markers(read):
    assert read("a,b\nNA,-999.0\nEU,1\n", missing=["-999"]) == {"a": ["NA", "EU"], "b": [None, 1]}


def test_text_columns_keep_their_digits(saved):
    with open_table(saved("key,x\n007,1\n7,2\n")) as table:
        assert table.select(["key", "x"], text=["key"]).rows() == [("007", 1), ("7", 2)]


def test_labels_that_differ_in_case(saved):
    path = saved("y,x\nYes,1\nyes,2\nno,3\n")
    with open_table(path) as table, pytest.raises(InputError, match=r"'Yes' and 'yes'.*--case"):
        table.column("y")
    with open_table(path) as table, pytest.warns(Remark, match="--case fold"):
        table.select(["y"])
    for case, classes in (("fold", 2), ("keep", 3)):
        with open_table(path, case=case) as table:
            assert table.column("y").n_unique() == classes


@pytest.mark.parametrize(("last", "value"), [("0.5", 0.5), ("0,5", 0.5), ("n/a", None)])
def test_a_late_cell_decides(read, last, value):
    assert read(column(*range(30_000), last))["x"][-2:] == [29_999, value]


@pytest.mark.parametrize("last", ["12 kg", "1,234"])
def test_a_late_fault_is_found(read, last):
    with pytest.raises(InputError, match="line 30,002"):
        read(column(*range(30_000), last))


def test_the_first_rows_may_mislead(read):
    assert read(column(*[""] * 20_000, "word"))["x"][-1] == "word"
    with pytest.raises(InputError, match="'unknown' in line 2"):
        read(column(*["unknown"] * 10_000, *range(20_000)))
