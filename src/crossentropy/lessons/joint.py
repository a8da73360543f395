"""Two variables: first single outcomes, then their averages, and the diagram that holds them all."""

from collections.abc import Iterator

import numpy as np

import crossentropy as ce
from crossentropy.distributions import Joint
from crossentropy.lessons.parts import Amounts, Part
from crossentropy.reports.document import Formula, Heading, Picture, Plot, Table

COUNTS = np.array([[4, 2, 1, 1], [2, 4, 1, 1], [2, 2, 2, 2], [8, 0, 0, 0]])


def lesson() -> Iterator[Part]:
    pair = ce.Joint(COUNTS.T / 32, names=("X", "Y"))
    coins = ce.Joint({(x, y, x ^ y): 1 / 4 for x in (0, 1) for y in (0, 1)}, names=("X", "Y", "Z"))
    yield (
        "Two things happen together, X and Y, and each can be 0, 1, 2 or 3. The table says how often each "
        "combination comes in 32 tries. In what follows, a comma means “and”, a bar means “given”, and a "
        "semicolon stands between two things that share information."
    )
    yield Table(
        ["in 32 tries", *(f"X = {x}" for x in range(4))], [(f"Y = {y}", *COUNTS[y]) for y in range(4)]
    )
    yield from _outcomes(pair)
    yield from _pointwise(pair, coins)
    yield from _entropies(pair)
    yield from _one_outcome(pair)
    yield from _mutual_information(pair, coins)


def _outcomes(pair: Joint) -> Iterator[Part]:
    yield Heading("Surprise at two outcomes")
    yield (
        "The surprise at both is the surprise at one, plus the surprise at the other once the first is known."
    )
    yield Formula(r"i(x, y) = -\log p(x, y) \\ = i(y) + i(x \,|\, y)")
    i, x, y = pair.self_information, {"X": 1}, {"Y": 1}
    yield Amounts(
        "for x = 1 and y = 1", {"i(x, y)": i(x | y), "i(y)": i(y), "i(x | y)": i(x, y), "i(x)": i(x)}
    )


def _pointwise(pair: Joint, coins: Joint) -> Iterator[Part]:
    yield (
        "Pointwise mutual information is how much less surprising x becomes once y is known. It is the same "
        "both ways. It is negative if y makes x less likely. And it is at most the surprise of x, which it "
        "reaches when y makes x certain."
    )
    yield Formula(r"i(x; y) = i(x) - i(x \,|\, y) \\ = \log \dfrac{p(x, y)}{p(x)\, p(y)}")
    pmi = pair.pointwise_mutual_information
    yield Amounts(
        "pointwise",
        {
            "i(X=1; Y=1)": pmi({"X": 1}, {"Y": 1}),
            "i(Y=1; X=1)": pmi({"Y": 1}, {"X": 1}),
            "i(X=0; Y=1)": pmi({"X": 0}, {"Y": 1}),
            "i(X=0; Y=3)": pmi({"X": 0}, {"Y": 3}),
            "i(X=0)": pair.self_information({"X": 0}),
        },
    )
    yield (
        "It has a conditional form and a chain rule. Toss two fair coins X and Y, and let Z say whether they "
        "differ. Then y alone tells nothing about x, but z tells everything once y is known."
    )
    yield Formula(r"i(x; y, z) = i(x; y) + i(x; z \,|\, y)")
    pmi, x, y, z = coins.pointwise_mutual_information, {"X": 0}, {"Y": 1}, {"Z": 1}
    terms = {"i(x; y)": pmi(x, y), "i(x; z | y)": pmi(x, z, given=y), "i(x; y, z)": pmi(x, y | z)}
    yield Amounts("coins: x = 0, y = 1, z = 1", terms)


def _entropies(pair: Joint) -> Iterator[Part]:
    yield Heading("Joint and conditional entropy")
    yield (
        "Average those surprises over the table, and they become entropies, with the same chain rule. So the "
        "pair is at least as uncertain as either one alone. It is at most as uncertain as both added up, and "
        "reaches that bound only if they are independent."
    )
    yield Formula(r"H(X, Y) = H(Y) + H(X \,|\, Y)")
    yield Formula(r"\max\{H(X), H(Y)\} \leq H(X, Y) \\ \leq H(X) + H(Y)")
    h = pair.entropy
    yield Amounts(
        "entropy",
        {
            "H(X)": h("X"),
            "H(Y)": h("Y"),
            "H(X | Y)": h("X", given="Y"),
            "H(Y | X)": h("Y", given="X"),
            "H(X, Y)": h(["X", "Y"]),
            "H(Y) + H(X | Y)": h("Y") + h("X", given="Y"),
            "H(X) + H(Y)": h("X") + h("Y"),
        },
    )


def _one_outcome(pair: Joint) -> Iterator[Part]:
    yield Heading("What one outcome tells")
    yield (
        "Knowing Y lowers the entropy of X on average, but not always: after Y = 2, X is more uncertain than "
        "it was before."
    )
    yield Amounts("entropy left", {f"H(X | Y={y})": pair.entropy("X", given={"Y": y}) for y in range(4)})
    yield (
        "A better measure of what an outcome tells is how far it moves your beliefs: the divergence of the "
        "new distribution of X from the old. That is never negative."
    )
    yield Formula(r"I(X; y) = D(p(X \,|\, y) \,\Vert\, p(X))")
    told = {f"I(X; Y={y})": pair.specific_information("X", {"Y": y}) for y in range(4)}
    average = np.average(list(told.values()), weights=COUNTS.sum(axis=1))
    yield Amounts("specific information", told | {"their average": average})


def _mutual_information(pair: Joint, coins: Joint) -> Iterator[Part]:
    yield Heading("Mutual information")
    yield (
        "That average is the mutual information: the uncertainty about X that Y removes. It is also the "
        "divergence of the table from the one that independence would give. So it is never negative, and it "
        "is at most the smaller of the two entropies. It has a chain rule too, which the coins show."
    )
    yield Formula(r"I(X; Y) = H(X) - H(X \,|\, Y) \\ = D(p(x, y) \,\Vert\, p(x)\, p(y))")
    yield Formula(r"0 \leq I(X; Y) \leq \min\{H(X), H(Y)\} \quad I(X; Y, Z) = I(X; Y) + I(X; Z \,|\, Y)")
    independent = np.outer(pair.marginal("X").to_array(), pair.marginal("Y").to_array())
    yield Amounts(
        "mutual information",
        {
            "I(X; Y)": pair.mutual_information("X", "Y"),
            "divergence from independence": ce.kl_divergence(pair.to_array(), independent, axis=None),
            "coins: I(X; Y)": coins.mutual_information("X", "Y"),
            "coins: I(X; Z | Y)": coins.mutual_information("X", "Z", given="Y"),
            "coins: I(X; Y, Z)": coins.mutual_information("X", ["Y", "Z"]),
        },
    )
    yield Picture(
        "The information diagram. Each circle is an entropy, and an overlap is shared information. The "
        "coins' middle is negative: no two share anything until the third is known.",
        [
            Plot("The table", lambda ax: ce.plot.diagram(pair, base=2, ax=ax), 380),
            Plot("The coins", lambda ax: ce.plot.diagram(coins, base=2, ax=ax), 380),
        ],
    )
