import pytest

from crossentropy import InputError, Remark
from crossentropy.tables.files import open_table


@pytest.mark.parametrize(
    ("content", "rows", "columns"),
    [
        ("0.5,0.5\n0.2,0.8\n", None, None),
        ("0.5,0.5,\n0.2,0.8,\n", None, None),
        ("0,5;0,5\n0,2;0,8\n", None, None),
        ("50%,50%\n20%,80%\n", None, None),
        ("a,b\n0.5,0.5\n0.2,0.8\n", None, ["a", "b"]),
        ("1,2\n0.5,0.5\n0.2,0.8\n", None, ["1", "2"]),
        ("u,0.5,0.5\nv,0.2,0.8\n", ["u", "v"], None),
        ("0,0.5,0.5\n1,0.2,0.8\n", ["0", "1"], None),
        (",0,1\n0,0.5,0.5\n1,0.2,0.8\n", ["0", "1"], ["0", "1"]),
        ("in,0,1\n0,0.5,0.5\n1,0.2,0.8\n", ["0", "1"], ["0", "1"]),
        ("in,a,b\nu,0.5,0.5\nv,0.2,0.8\n", ["u", "v"], ["a", "b"]),
        ("0.5 0.5\n0.2 0.8\n", None, None),
    ],
)
def test_labels_are_optional(saved, content, rows, columns):
    with open_table(saved(content), separator="space" if " " in content else None) as table:
        values, *labels = table.matrix()
    assert values.tolist() == [[0.5, 0.5], [0.2, 0.8]]
    assert labels == [rows, columns]


@pytest.mark.parametrize("title", ["Channel\n\n", "Channel,,\n,,\n"])
def test_a_title_is_no_header(saved, title):
    with pytest.warns(Remark, match="title"), open_table(saved(title + "0.5,0.5,0\n0,0.2,0.8\n")) as table:
        values, *labels = table.matrix()
    assert (values.tolist(), labels) == ([[0.5, 0.5, 0], [0, 0.2, 0.8]], [None, None])


def test_a_cell_that_is_no_number_is_placed(saved):
    with (
        open_table(saved("1,0\n0.5,0.5\n0.2,x\n")) as table,
        pytest.raises(InputError, match="2 of line 3 is 'x'"),
    ):
        table.matrix()
