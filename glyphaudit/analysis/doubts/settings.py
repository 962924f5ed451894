"""Variants that were evaluated or trained under different settings."""

from collections.abc import Iterator

from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Task
from glyphaudit.meaning.settings import constants_of, is_hardware, only_names_the_run, plain_name
from glyphaudit.model import Setting
from glyphaudit.model.plan import names
from glyphaudit.model.words import listing
from glyphaudit.study.load import Study

_FEWEST_ROWS = 3


def differing(study: Study) -> list[Setting]:
    """A record for each setting and each way in which its values differ, with the tasks where they do."""
    tasks: dict[tuple[str, tuple[tuple[str, str], ...]], list[str]] = {}
    for task in study.tasks:
        unknown = _unknown_settings(task, _ignored(study))
        stated = {name: run.configuration | unknown[name] | run.settings for name, run in task.runs.items()}
        for key in dict.fromkeys(key for own in stated.values() for key in own):
            values = {name: own[key] for name, own in stated.items() if key in own}
            if len(set(values.values())) > 1:
                tasks.setdefault((key, tuple(values.items())), []).append(task.name)
    plan = study.plan
    declared = [*names(plan.results.differs), *(key for seeds in plan.seeds for key in names(seeds.differs))]
    intended = {plain_name(key) for key in declared} | _ignored(study)
    return [
        Setting(name=key, values=dict(values), parts=tuple(parts), intended=plain_name(key) in intended)
        for (key, values), parts in tasks.items()
    ]


def _ignored(study: Study) -> set[str]:
    plan = study.plan
    return {
        plain_name(key)
        for own in (plan.samples.ignore, *(one.ignore for one in plan.seeds))
        for key in names(own)
    }


def _unknown_settings(task: Task, ignored: set[str]) -> dict[str, dict[str, str]]:
    """By run: the columns of no known meaning that hold one value for each variant, and may be settings."""
    found: dict[str, dict[str, str]] = {name: {} for name in task.runs}
    for name, run in task.runs.items() if len(task.runs) > 1 else ():
        if run.table is not None and run.source is None:
            columns = run.columns_of("unknown", "setting")
            columns += [title for title in run.columns_of("ignored") if plain_name(title) in ignored]
            stated = run.configuration | run.settings
            found[name] = constants_of(run, [one for one in columns if plain_name(one) not in stated])
    values: dict[tuple[str, str], set[str]] = {}
    no_settings = set()
    for name, own in found.items():
        run = task.runs[name]
        for title, value in own.items():
            values.setdefault((title, run.variant), set()).add(value)
            if run.roles[title] != "setting" and only_names_the_run(title, value, run):
                no_settings.add(title)
    no_settings |= {title for (title, _), held in values.items() if len(held) > 1}
    # A column of few rows, or one that varies in another variant, can hold one value by chance.
    for title in {title for title, _ in values}:
        holders = [name for name, run in task.runs.items() if title in run.roles]
        if any(title not in found[name] or len(task.runs[name]) < _FEWEST_ROWS for name in holders):
            no_settings.add(title)
    return {name: {t: v for t, v in own.items() if t not in no_settings} for name, own in found.items()}


def _bears_on_scores(study: Study, setting: Setting) -> bool:
    """Whether a difference in this setting could change the audited scores.

    Hardware counts only for costs such as latency. Training runs have their own rule for it.
    """
    runs = [run for task in study.tasks for run in task.runs.values()]
    if not any(setting.name in run.settings for run in runs):
        return not any(setting.name in run.configuration for run in runs)
    if not is_hardware(setting.name):
        return True
    tasks = [task for task in study.evaluations if task.name in setting.parts]
    return any(one.metric.is_cost for task in tasks for own in task.scores.values() for one in own.values())


@doubt_rule(
    "pairing.settings",
    "The variants ran under the same settings",
    remedy="Run them alike, or name the intended difference with --differs KEY.",
    idle="the files state no settings",
    needs=("variants", "seeds"),
)
def examined(study: Study) -> int:
    """More shots, another prompt, a higher token limit or a longer training can explain a gain as well as the
    model can. A claim is inconclusive until such a difference is declared to be what is compared.
    """
    return sum(len(run.settings) for task in study.tasks for run in task.runs.values())


def find(study: Study) -> Iterator[Doubt]:
    found = [one for one in differing(study) if one.intended or _bears_on_scores(study, one)]
    for intended in (False, True):
        if not (own := [setting for setting in found if setting.intended == intended]):
            continue
        keys = list(dict.fromkeys(setting.name for setting in own))
        told = {
            s.name: listing((f"{value[:40]} for {name}" for name, value in s.values.items()), 3) for s in own
        }
        finding = warning(
            "pairing.settings.differ",
            "The variants ran under different settings: " + "; ".join(f"{k} is {v}" for k, v in told.items()),
            "Run them alike. If that difference is what is compared, give "
            + " ".join(f"--differs {key}" for key in keys)
            + ".",
        )
        parts = tuple(part for setting in own for part in setting.parts)
        settled_by = f"it lets {listing(keys)} differ between the variants" if intended else None
        yield Doubt(finding, parts, f"{listing(keys)} could explain the difference", settled_by=settled_by)
