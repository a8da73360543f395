import gzip
import unicodedata

import pytest

from crossentropy import InputError, Remark
from crossentropy.tables.files import open_table

CLEAN = 'café,size,kind\n1.5,10,Zoë\n-2.25,20,"a, b"\n0.125,30,Zoë\n'
EXPECTED = {"café": [1.5, -2.25, 0.125], "size": [10, 20, 30], "kind": ["Zoë", "a, b", "Zoë"]}
SEMICOLONS = "café;size;kind\n1,5;10;Zoë\n-2,25;20;a, b\n0,125;30;Zoë\n"
SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "old mac, quoted": CLEAN.replace("café", '"café"').replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "quotes": '"café","size","kind"\n"1.5","10","Zoë"\n"-2.25","20","a, b"\n"0.125","30","Zoë"\n',
    "spaces": ' café , size , kind \n 1.5 , 10 , Zoë\n-2.25, 20, "a, b" \n0.125,30,Zoë \n',
    "declared separator": "sep=;\n" + SEMICOLONS,
    "padded declaration": "\ufeffsep=;;;\r\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("Zoë\n", "Zoë\n\n,,\n  \n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "empty cells beyond the header": CLEAN.replace("Zoë", "Zoë,,"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(True)),
    "index": "".join(f"{row or ''},{line}" for row, line in enumerate(CLEAN.splitlines(True))),
    "separate accents": unicodedata.normalize("NFD", CLEAN[:30]) + CLEAN[30:],
    "packed": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_variant_gives_the_clean_table(read, content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    "title", ["Report\n", "Report,,\n,,\n", "Sales, 2024\n\n", "By,me\nOn,2024-01-02\n\n"]
)
def test_titles_are_skipped_and_named(read, title):
    with pytest.warns(Remark, match="header is in line"):
        assert read(title + CLEAN) == EXPECTED


@pytest.mark.parametrize("title", ["Survey,,\n", "Survey,,\nExported by,me,\n,,\n"])
def test_a_title_above_text_alone(read, title):
    with pytest.warns(Remark):
        assert read(title + "a,b,c\nx,y,z\n") == {"a": ["x"], "b": ["y"], "c": ["z"]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "gbk"])
def test_another_encoding_is_asked_for(read, encoding):
    word = "北京" if encoding == "gbk" else "Zoë"
    content = f"a,b\n1,x\n2,{word}\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding)["b"] == ["x", word]


@pytest.mark.parametrize(
    ("content", "message", "option"),
    [
        (CLEAN + "0.5,4", "line 5 looks like a note, or a row that was cut short", "last_row"),
        (CLEAN + "Total,60,\n\nSource: a survey,,\n", "line 5 looks like a row of totals", "last_row"),
        (CLEAN + "\nSource: a survey,,\n", "line 6 looks like a note", "last_row"),
        (CLEAN + "Total (all),60,\nEnd,,\nOffice,,\n", "line 5 looks like a row of totals", "last_row"),
        (CLEAN.replace("\n", "\n$,-,\n", 1), "line 2 looks like a row of units", "first_row"),
        (CLEAN + "Total,60,\n", "line 5 looks like a row of totals", "last_row"),
        (CLEAN.replace("\n", "\nkg,cm,\n", 1), "line 2 looks like a row of units", "first_row"),
        (CLEAN.replace("\n", "\n-,-,\n", 1), "line 2 looks like a row of units", "first_row"),
        (CLEAN.replace("\n", "\n(kg),,\n", 1), "line 2 looks like a row of units", "first_row"),
    ],
)
def test_a_row_that_is_not_data(read, content, message, option):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **{option: "skip"}) == EXPECTED


def test_sums_need_no_label(read):
    rows = "kind,x,y\n" + "a,1.5,0\nb,2,1\n" * 20
    with pytest.raises(InputError, match="line 42 looks like a row of totals"):
        read(rows + ",70,20\n")
    assert read(rows + ",70,1\n")["y"][-1] == 1


def test_a_firm_called_total_can_be_kept(read):
    assert read("firm,x\nShell,1\nTotal,2\n", last_row="keep")["firm"] == ["Shell", "Total"]


def test_empty_rows_are_gaps_where_nothing_else_can_be_meant(read):
    assert read("x\n1\n\n3\n\n") == {"x": [1, None, 3]}
    assert read("a,b\n,\n") == {"a": [None], "b": [None]}
    assert read("a,b\n1,2\nNA,NA\n,\n") == {"a": [1, None], "b": [2, None]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("a,b\n1,2\n1,234,5\n", "line 3 has 3 cells, but the header has 2"),
        ('a,b\n1,"x\ny"\n2,"z\n3,w\n', "line 4 opens a quote"),
        ('a,b\n1,"x\n2,y\n3,"z"\n4,w\n', "line 2 opens a quote"),
        ('a,b\n1,"x', "line 2 opens a quote"),
        (",".join(map(str, range(100_001))), "limit is 100,000"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("row", ["3,y", "3", '3,"y,z"'])
@pytest.mark.parametrize("memory", ["1GB", "8KB"])
def test_a_short_row_is_named(read, monkeypatch, row, memory):
    monkeypatch.setenv("CROSSENTROPY_MEMORY", memory)
    whole = '1,"x,\n""y""",\n\n2,x,3\n' * 200
    assert len(read(f"a,b,c\n{whole}{whole}")["c"]) == 800
    with pytest.warns(Remark, match="line 802 has fewer cells"):
        assert read(f"a,b,c\n{whole}{row}\n{whole}")["c"][399:401] == [3, None]


def test_a_quote_within_a_word_is_text(read):
    assert read('a,b\n5" disk,1\nx,2\n3" nail,3\n')["a"] == ['5" disk', "x", '3" nail']


def test_only_a_column_in_use_must_be_sound(saved):
    with open_table(saved("a,a,b,c\n1,2,3,4\n1,2,4,12 kg\n1,2,5,6\n")) as table:
        assert table.columns == ["a", "b", "c"]
        assert table.column("b").to_list() == [3, 4, 5]
        with pytest.raises(InputError, match="more than one column named 'a'"):
            table.column("a")


def test_columns_are_found_in_another_case(saved):
    with open_table(saved('Status,x,X,"a,b"\n1,2,3,4\n')) as table:
        assert table.find_all(["status,X", "A,B"]) == ["Status", "X", "a,b"]
        with pytest.raises(InputError, match=r"Did you mean 'Status'\?"):
            table.find("Statis")
