"""The role of each column of a run's table."""

from glyphaudit.core import Run
from glyphaudit.meaning import titles
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.reading import Role
from glyphaudit.model.words import fold
from glyphaudit.predictions.scores import score_columns


def of(run: Run, plan: Plan, id_name: str | None) -> dict[str, Role]:
    assert run.table is not None
    given: dict[str | None, Role] = dict.fromkeys(names(plan.samples.ignore), "ignored")
    given |= dict.fromkeys(score_columns(run), "score")
    given |= dict.fromkeys((id_name or "").split("+"), "sample")
    given |= {plan.results.variant: "variant", plan.samples.task_column: "task", plan.samples.seed: "seed"}
    given |= {plan.samples.group: "group", plan.results.label: "label"}
    folded = {fold(name): role for name, role in given.items() if name}
    return {title: folded.get(fold(title)) or _by_name(title) for title in run.table.header}


def _by_name(title: str) -> Role:
    known: dict[Role, bool] = {
        "label": bool(titles.LABEL.fullmatch(fold(title))),
        "prediction": bool(titles.PREDICTED.fullmatch(fold(title))),
        "individual": bool(titles.INDIVIDUAL.fullmatch(fold(title))),
        "measure": registry.of_column(title) is not None,
    }
    return next((role for role, matches in known.items() if matches), "unknown")
