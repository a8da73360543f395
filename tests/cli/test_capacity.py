import json

import numpy as np
import pytest

from crossentropy.cli.app import run


@pytest.fixture
def capacity(tmp_path, capsys):
    def command(text, *options, status=0):
        (path := tmp_path / "channel.csv").write_text(text)
        assert run(["capacity", str(path), *options]) == status
        return capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("text", "inputs"),
    [("1,0\n0.5,0.5\n", None), ("x,y\n1,0\n0.5,0.5\n", None), (",x,y\na,100%,0%\nb,50%,50%\n", ["a", "b"])],
)
def test_the_matrix_is_read_with_or_without_labels(capacity, text, inputs):
    result = json.loads(capacity(text, "--bits", "--json").out)
    assert (result["capacity"], result["upper_bound"]) == pytest.approx([0.3219280949] * 2, abs=1e-10)
    assert result["input"] == pytest.approx([0.6, 0.4])
    assert (result["unit"], result["input_labels"]) == ("bits", inputs)


def test_the_text_gives_the_input_and_the_capacity(capacity):
    lines = capacity("in,x,y\nlow,1,0\nhigh,0.5,0.5\n", "--bits").out.splitlines()
    assert ["low", "0.6000"] in [line.split() for line in lines]
    assert lines[-1].startswith("The capacity is 0.3219280949 bits")


def test_a_long_channel_shows_the_inputs_that_it_uses(capacity):
    text = capacity("a,b\n" + "".join(f"{p},{1 - p}\n" for p in np.linspace(0, 1, 101))).out
    assert "the 2 most used inputs" in text


def test_a_faulty_row_is_named_by_its_line(capacity):
    assert "line 3 of the channel is 0.6" in capacity("x,y\n1,0\n0.3,0.3\n", status=2).err
