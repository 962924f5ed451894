"""The headline of Inspect's grouped(), which scores each group of samples and then all of them."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from glyphaudit.model.words import number
from glyphaudit.readers.inspect_log.schema import EvalMetric, EvalSample, EvalScore
from glyphaudit.readers.logs import Headline, Log, Problem, agrees


def total(name: str, metric: EvalMetric) -> str | None:
    """What a grouped metric's overall value is the mean of: "samples" or "groups". None for other metrics."""
    inner = metric.params.get("metric")
    if "group_key" not in metric.params or name != metric.params.get("all_label", "all"):
        return None
    if not isinstance(inner, dict) or inner.get("name") not in ("accuracy", "mean") or inner.get("params"):
        return None
    return str(metric.params.get("all", "samples"))


def check_mean_of_groups(
    log: Log, path: str, name: str, stated: EvalScore, samples: list[EvalSample]
) -> None:
    """Check a headline that weights each group equally, and add a note if the samples' mean differs."""
    for label, metric in stated.metrics.items():
        if total(label, metric) != "groups" or not isinstance(metric.value, int | float):
            continue
        key = str(metric.params["group_key"])
        groups = _scores_by_group(log, name, key, samples)
        of_groups = fmean(map(fmean, groups))
        of_samples = fmean(score for group in groups for score in group)
        log.headlines.append(Headline(path, name, metric.value, of_groups))
        if not agrees(of_groups, of_samples):
            cause = (
                f"has the headline {number(metric.value)} for {name}, in which each of the "
                f'{len(groups)} values of "{key}" counts equally. '
                f"Here each sample does, which gives {number(of_samples)}"
            )
            remedy = f"Give --by {key} for the score of each group."
            log.problems.append(Problem("grouped", path, cause, "note", remedy))


def _scores_by_group(log: Log, name: str, key: str, samples: list[EvalSample]) -> list[list[float]]:
    """Each sample's score, as the mean of its scored epochs."""
    groups: dict[str, dict[int | str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for sample, score in zip(samples, log.scores[name], strict=True):
        if not np.isnan(score):
            groups[str((sample.metadata or {}).get(key))][sample.id].append(score)
    return [list(map(fmean, group.values())) for group in groups.values()]
