"""The sizes of a lab run. The defaults give the shipped example."""

from dataclasses import dataclass

DEFAULT_SEED = 20261020


@dataclass(frozen=True, kw_only=True)
class Settings:
    size: int = 24
    """The width and height of an image, in pixels."""
    scenes: tuple[int, int, int] = (120, 30, 30)
    """The numbers of scenes in the train, val and test splits. Each is divided equally among the classes."""
    views: int = 2
    segmenter_epochs: int = 20
    classifier_epochs: int = 40
    repeat_epochs: int = 5
    repeats: int = 5
    """The number of seeds in a seed experiment. Each is trained once as A and once as B."""

    def __post_init__(self) -> None:
        if min(self.segmenter_epochs, self.classifier_epochs, self.repeat_epochs, self.repeats) < 1:
            raise ValueError("the numbers of epochs and repeats must be at least 1")

    def repeat_seeds(self, seed: int) -> tuple[int, ...]:
        return tuple(range(seed, seed + self.repeats))
