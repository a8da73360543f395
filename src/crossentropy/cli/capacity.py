"""`crossentropy capacity`: the most information that a channel can carry, and the input that achieves it."""

from crossentropy.cli.options import Bits, Json, Table, base
from crossentropy.cli.output import say, show_json, show_table
from crossentropy.core.errors import counted
from crossentropy.core.notation import figure

_MOST_SHOWN = 30


def capacity(table: Table, bits: Bits = False, json: Json = False) -> None:
    """Find a channel's capacity. TABLE has a row for each input, with the probability of each output."""
    from crossentropy.distributions import channel_capacity

    matrix = table.matrix()
    result = channel_capacity(matrix.values, base=base(bits))
    if json:
        show_json(vars(result) | {"input_labels": matrix.rows, "output_labels": matrix.columns})
        return
    inputs, outputs = matrix.values.shape
    shares = list(zip(matrix.rows or map(str, range(1, inputs + 1)), result.input, strict=True))
    if inputs > _MOST_SHOWN:
        shares = sorted((each for each in shares if each[1]), key=lambda each: -each[1])[:_MOST_SHOWN]
    say(f"The best input to a channel of {counted(inputs, 'input')} and {counted(outputs, 'output')}:")
    say()
    show_table(["input", "probability"], shares)
    say()
    if len(shares) < inputs:
        say(f"These are the {len(shares)} most used inputs; --json gives all.")
    size = f"{figure(result.capacity, 10)} {result.unit}"
    say(f"The capacity is {size} a use: no other input carries more information.", strong=True)
