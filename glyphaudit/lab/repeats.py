"""The seed experiments: the CNN under two values of one setting, A and B, paired by seed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from glyphaudit import networks
from glyphaudit.lab.generate import Dataset
from glyphaudit.lab.train import Run, predict, prepare, train_epochs

RunAll = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Maps a picklable function over picklable items, and returns the results in order."""


class Experiment(NamedTuple):
    setting: str
    a: float
    b: float
    path: str


WEIGHT_DECAY = Experiment("weight_decay", 0.0, 1e-4, "results/seed_repeats.csv")
"""The experiment that the GlyphLab textbook prescribes."""
HIGHER_RATE = Experiment("learning_rate", 1e-3, 1e-2, "results/seed_repeats_learning_rate.csv")
EXPERIMENTS = (WEIGHT_DECAY, HIGHER_RATE)


class Repeat(NamedTuple):
    seed: int
    a: float
    b: float


def final_accuracy(run: Run) -> float:
    """Validation accuracy after the last epoch. The best epoch's would be biased upwards."""
    *_, (_, network) = train_epochs(run)
    labels = predict(network, run.val.images).argmax(dim=1).numpy()
    return float((labels == run.val.targets).mean())


def repeat(
    experiment: Experiment,
    data: Dataset,
    seeds: Sequence[int],
    epochs: int,
    on_runs: Callable[[int, int], None],
    run_all: RunAll | None = None,
) -> list[Repeat]:
    """Run A and B for each seed. The two start from the same weights and see the same batches."""
    runs = [
        prepare(networks.CNN, data, seed=seed, epochs=epochs, **{experiment.setting: value})
        for seed in seeds
        for value in (experiment.a, experiment.b)
    ]
    on_runs(0, len(runs))
    if run_all is None:
        scores = []
        for run in runs:
            scores.append(final_accuracy(run))
            on_runs(len(scores), len(runs))
    else:
        scores = run_all(final_accuracy, runs)
        on_runs(len(runs), len(runs))
    return [Repeat(*row) for row in zip(seeds, scores[::2], scores[1::2], strict=True)]
