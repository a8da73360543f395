"""What a noisy channel loses, the shape of what it keeps, and its capacity."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import crossentropy as ce
from crossentropy.lessons.parts import Amounts, Part
from crossentropy.reports.document import Formula, Heading, Lines, Picture, Table


def lesson(flip: float = 0.1, erasure: float = 0.25) -> Iterator[Part]:
    channels = {
        "flipping": _flipping(flip),
        "erasing": [[1 - erasure, erasure, 0], [0, erasure, 1 - erasure]],
        "Z-channel": [[1, 0], [0.5, 0.5]],
    }
    yield (
        f"You send a 0 or a 1, called X, down a wire that flips {100 * flip:g}% of them. The receiver sees "
        "Y. Whatever doubt is left about X once Y is seen, H(X | Y), is what the channel has lost. The rest "
        "got through, and is the mutual information."
    )
    yield Formula(r"I(X; Y) = H(X) - H(X \,|\, Y)")
    wire = ce.Joint.from_channel([0.5, 0.5], channels["flipping"])
    sent, lost, kept = wire.entropy("X"), wire.entropy("X", given="Y"), wire.mutual_information("X", "Y")
    yield Amounts(
        "with 0 and 1 equally likely", {"sent, H(X)": sent, "lost, H(X | Y)": lost, "through, I(X; Y)": kept}
    )
    yield from _shapes(channels["Z-channel"])
    yield from _capacity(channels, erasure)


def _flipping(flip: float) -> list[list[float]]:
    return [[1 - flip, flip], [flip, 1 - flip]]


def _through(ones: float, channel: Any) -> float:
    return ce.Joint.from_channel([1 - ones, ones], channel).mutual_information("X", "Y")


def _shapes(z_channel: Any) -> Iterator[Part]:
    yield Heading("Mixing inputs helps, and mixing channels hurts")
    yield (
        "Mutual information is concave in the input: a blend of two ways of sending does at least as well as "
        "their average. Here it is tried on the Z-channel, which never harms a 0 but turns half of the 1s "
        "into 0s. It is convex in the channel: a blend of two channels does at most as well as their "
        "average. A wire that always flips is as good as one that never does, but half of each is useless."
    )
    by_input = [_through(ones, z_channel) for ones in (0.1, 0.9)]
    by_channel = [_through(0.5, _flipping(flip)) for flip in (0, 1)]
    yield Amounts(
        "information through",
        {
            "sending 10% or 90% of 1s, on average": sum(by_input) / 2,
            "sending their blend, 50%": _through(0.5, z_channel),
            "never or always flipping, on average": sum(by_channel) / 2,
            "their blend, flipping half": _through(0.5, _flipping(0.5)),
        },
    )


def _capacity(channels: dict[str, Any], erasure: float) -> Iterator[Part]:
    yield Heading("Capacity")
    yield (
        "The sender cannot change the channel, but can choose how often to send each symbol. A concave curve "
        "has one summit, and its height is the capacity: the most that any code can carry, for each use of "
        f"the channel, with errors as rare as you like. A channel that erases {100 * erasure:g}% of the "
        "symbols, and shows where, loses just that share. The Z-channel does best by favouring its safe "
        "symbol."
    )
    yield Formula(r"C = \max_{p(x)}\ I(X; Y)")
    best = {name: ce.channel_capacity(channel) for name, channel in channels.items()}
    yield Amounts("capacity", {name: each.capacity for name, each in best.items()}, digits=10)
    yield Table(
        ["best input", "share of 0s", "share of 1s"], [(name, *each.input) for name, each in best.items()]
    )
    share, unit = np.linspace(0, 1, 61), "information (nats)"
    by_input = {name: [_through(ones, channel) for ones in share] for name, channel in channels.items()}
    summits = {
        "capacity": ([each.input[1] for each in best.values()], [each.capacity for each in best.values()])
    }
    by_noise = {"0 and 1 equally likely": [_through(0.5, _flipping(flip)) for flip in share]}
    yield Picture(
        "A dome over the inputs, whose top is the capacity, and a bowl over the channels.",
        [
            Lines("Concave in the input", "share of 1s sent", unit, share, by_input, summits),
            Lines("Convex in the channel", "share of symbols flipped", unit, share, by_noise),
        ],
    )
