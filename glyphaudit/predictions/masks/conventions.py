"""The ways in which libraries compute surface distances."""

from itertools import product
from typing import Literal, NamedTuple, get_args

Library = Literal["surface-distance", "MONAI", "MedPy"]
Missed = Literal["worst", "zero", "skip"]


class Convention(NamedTuple):
    """How surface scores are computed. Any but the default only serves to recognise a reported number."""

    library: Library = "surface-distance"
    in_voxels: bool = False
    missed: Missed = "worst"
    """The distance of a structure that only one of the masks has."""
    variant: bool = False
    """Whether HD95 is the largest distance, and ASSD goes in one direction."""

    @property
    def is_accepted(self) -> bool:
        """Whether it is simply some library's definition, and no mistake."""
        return self == Convention(self.library)

    def departures(self) -> list[str]:
        """How it differs from the default."""
        possible = {
            f"{self.library}'s convention for surfaces": self.library != "surface-distance",
            "the largest distance for HD95, or one direction for ASSD": self.variant,
            "distances in voxels for millimetres": self.in_voxels,
            "a missed structure at distance 0": self.missed == "zero",
            "missed structures left out": self.missed == "skip",
        }
        return [words for words, applies in possible.items() if applies]


def other_conventions() -> list[Convention]:
    """The nearest to the default first."""
    choices = product(get_args(Library), (False, True), get_args(Missed), (False, True))
    return sorted((Convention(*choice) for choice in choices), key=lambda one: len(one.departures()))[1:]
