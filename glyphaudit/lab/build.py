"""`glyphaudit lab`: from a seed to the folders data/ and delivery/."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from glyphaudit import networks
from glyphaudit.lab import export
from glyphaudit.lab.generate import generate
from glyphaudit.lab.repeats import EXPERIMENTS, RunAll, repeat
from glyphaudit.lab.settings import DEFAULT_SEED, Settings
from glyphaudit.lab.train import Run, Trained, fit, prepare
from glyphaudit.model import UsageError

__all__ = ["DEFAULT_SEED", "Settings", "build"]

FOLDERS = ("data", "delivery")
MAX_SEED = 2**32 - 1
"""torch's CPU generator ignores higher bits."""

OnProgress = Callable[[str, int, int], None]


def build(
    out: Path,
    *,
    seed: int = DEFAULT_SEED,
    progress: OnProgress,
    run_all: RunAll | None = None,
    settings: Settings = Settings(),  # noqa: B008 (it is frozen)
) -> None:
    """Write out/data and out/delivery: both, or on any failure neither.

    `progress(label, done, total)` counts within each step, from 0 to the total. `run_all` runs the seed
    repeats; by default they run here, one after another. torch is left set to one thread.

    Raises UsageError if the seed is out of range, or if the folders are in use or cannot be made.
    """
    if not 0 <= seed <= MAX_SEED:
        raise UsageError(f"The seed must be between 0 and {MAX_SEED}, not {seed}.")
    try:
        _require_free(out)
        out.mkdir(parents=True, exist_ok=True)
        # Inside `out`, so that moving into place is a rename within one file system.
        scratch = TemporaryDirectory(prefix=".glyphlab-", dir=out)
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}. Name another folder.") from error
    with scratch as name:
        _make(Path(name), seed, settings, progress, run_all)
        _move_into_place(Path(name), out)


def _make(root: Path, seed: int, settings: Settings, progress: OnProgress, run_all: RunAll | None) -> None:
    progress("Generating the data", 0, 1)
    data = generate(seed, size=settings.size, scenes=settings.scenes, views=settings.views)
    inputs = export.write_data(root / "data", data)
    progress("Generating the data", 1, 1)

    models = {
        arch: _train(f"Training the {name}", prepare(arch, data, seed=seed, epochs=epochs), progress)
        for arch, name, epochs in (
            (networks.UNET, "U-Net", settings.segmenter_epochs),
            (networks.CNN, "CNN", settings.classifier_epochs),
            (networks.LINEAR, "linear classifier", settings.classifier_epochs),
        )
    }
    repeats = {}
    for experiment in EXPERIMENTS:
        on_runs = partial(progress, f"Running the seed repeats of {experiment.setting}")
        seeds = settings.repeat_seeds(seed)
        repeats[experiment] = repeat(experiment, data, seeds, settings.repeat_epochs, on_runs, run_all)

    progress("Testing and exporting", 0, 1)
    export.write_delivery(
        root / "delivery", data, models, repeats, inputs=inputs, seed=seed, settings=settings
    )
    progress("Testing and exporting", 1, 1)


def _train(label: str, run: Run, progress: OnProgress) -> Trained:
    progress(label, 0, run.epochs)
    return fit(run, lambda epoch: progress(label, epoch, run.epochs))


def _require_free(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is not a folder. Name another.")
    for target in (out / name for name in FOLDERS):
        if target.is_symlink() or (target.exists() and (not target.is_dir() or any(target.iterdir()))):
            raise UsageError(
                f"{target} exists and is not an empty folder. Move it away, or name another folder."
            )


def _move_into_place(scratch: Path, out: Path) -> None:
    _require_free(out)  # Something may have been put there during the training.
    try:
        for name in FOLDERS:
            if (out / name).exists():
                (out / name).rmdir()
            (scratch / name).rename(out / name)
    except BaseException:
        for name in FOLDERS:
            if not (scratch / name).exists():
                (out / name).rename(scratch / name)
        raise
