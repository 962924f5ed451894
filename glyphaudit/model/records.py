"""The small JSON files of a package: manifest, load record and training log."""

from typing import Literal

from msgspec import Struct


class Listed(Struct, frozen=True, gc=False):
    path: str
    sha256: str


class Manifest(Struct, frozen=True, kw_only=True):
    schema_version: str = "1.1"
    files: dict[str, Listed]
    """Each file's path and digest, by its role."""
    inputs: dict[str, str] = {}
    """Digests of the reference data, by file name."""
    packed_failing: tuple[str, ...] = ()
    """The errors that the sender saw and chose to pack."""


class LoadRecord(Struct, frozen=True, kw_only=True):
    """The sender's record that the saved checkpoint was loaded afresh and gave the delivered predictions."""

    schema_version: Literal[1]
    checkpoint_sha256: str
    strict_keys: bool
    eval_mode: bool
    outputs_match: bool
    outputs: dict[str, str]
    """Digests of the prediction files that were compared, by path."""


class Epoch(Struct, frozen=True, kw_only=True):
    epoch: int
    val_loss: float
    train_loss: float | None = None


class TrainingLog(Struct, frozen=True, kw_only=True):
    """The sender's record of how the checkpoint was chosen, and that the test set played no part."""

    schema_version: Literal[1]
    checkpoint_sha256: str
    selection_split: str
    selected_epoch: int
    epochs: tuple[Epoch, ...]
    test_runs: int
    test_after_selection: bool
