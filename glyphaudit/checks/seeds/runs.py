"""Is the seed experiment whole and paired?"""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.pairing.repeats import repeats_remedy
from glyphaudit.checks.rule import rule
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.readers.texts import Texts
from glyphaudit.study.training.trainings import trainings_of

NO_TABLE = "there is no seed table"


@rule(
    "seeds.runs",
    "Every configuration ran once with every seed",
    remedy="Run every configuration with the same seeds, fixed beforehand, and report them all.",
    idle=NO_TABLE,
    needs=("seeds",),
    contradicts="pairing",
)
def runs(facts: Facts) -> Steps:
    """Runs are joined by seed, never by row order.

    A run that is unpaired, repeated, or absent from the declared list lets someone choose the runs after
    seeing them.
    """
    for task in facts.study.experiments:
        assert task.seeds is not None
        samples, about = task.samples, {"path": task.first.path, "variants": (task.name,)}
        repeated, trainings = np.zeros(len(samples), bool), trainings_of(task)
        for name, run in task.runs.items():
            yield Outcome(examined=len(run))
            repeated |= run.copies > 1
            if (lacking := ~task.present(name)).any():
                what = "unpaired" if len(task.runs) > 1 else "blank"
                attempts = trainings[name].attempts if trainings else []
                causes = listing(f"{one.log.name} {one.problem}" for one in attempts if one.problem)
                yield error(
                    "seeds.runs.unpaired",
                    f"{name} has no result for seed {listing(samples.names(lacking))}"
                    + (f": the run {causes}" if causes else f", so the run is {what}"),
                    samples=samples.names(lacking),
                    **about,
                    subject=name,
                )
        if repeated.any():
            yield error(
                "seeds.runs.repeated",
                f"Seed {listing(samples.names(repeated))} is repeated",
                samples=samples.names(repeated),
                remedy=repeats_remedy(task.first),
                **about,
            )
        declared = cells.names(Texts(map(str, task.seeds.expect_seeds))).tolist()
        if absent := [seed for seed in declared if seed not in samples.ids]:
            yield error(
                "seeds.runs.missing",
                f"Seed {listing(absent)} is declared, but missing from the table",
                samples=tuple(absent),
                **about,
            )
        if declared and (added := [seed for seed in samples.ids if seed not in declared]):
            yield error(
                "seeds.runs.undeclared",
                f"Seed {listing(added)} is in the table, but not in the declared list",
                samples=tuple(added),
                **about,
            )
