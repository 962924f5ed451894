"""Which arrays of an .npz file hold the ids and the truth, by their usual names."""

from collections.abc import Collection

_IDS = ("ids", "id", "index")
_TRUTH = ("labels", "label", "label_ids", "y_true", "targets", "target", "truth", "true", "trues")


def of_ids(keys: Collection[str], given: str | None) -> str | None:
    """The name of the array of ids: the one `given`, or else a usual one. None if there is none."""
    return next((key for key in (given, *_IDS) if key in keys), None)


def of_truth(keys: Collection[str], given: str | None) -> str | None:
    """The name of the array of true values: the one `given`, or else a usual one. None if there is none."""
    return next((key for key in (given, *_TRUTH) if key in keys), None)
