"""The regions of an information diagram."""

from collections.abc import Iterator, Mapping

from crossentropy.distributions.display import Cells, as_html, as_text


class Diagram(Mapping[str, float]):
    """The size of each region by its formula, such as "H(X|Y)" or "I(X;Y)". They add up to the joint entropy.

    `regions` has the same values, each under the tuple of the variables whose circles it lies in.
    """

    def __init__(self, names: tuple[str, ...], regions: dict[tuple[str, ...], float], unit: str) -> None:
        self.names, self.regions, self.unit = names, regions, unit
        self._by_formula = {self.formula(inside): size for inside, size in regions.items()}

    def formula(self, inside: tuple[str, ...]) -> str:
        """The name of the region that lies in these variables' circles and in no other."""
        outside = ",".join(str(name) for name in self.names if name not in inside)
        return (
            f"{'H' if len(inside) == 1 else 'I'}({';'.join(map(str, inside))}{'|' * bool(outside)}{outside})"
        )

    def __getitem__(self, formula: str) -> float:
        return self._by_formula[formula]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_formula)

    def __len__(self) -> int:
        return len(self._by_formula)

    def __repr__(self) -> str:
        return as_text("Information diagram", self._cells())

    def _repr_html_(self) -> str:
        return as_html("Information diagram", self._cells())

    def _cells(self) -> Cells:
        return [["region", self.unit], *([formula, f"{size:.4f}"] for formula, size in self.items())]
