"""Small result files for tests."""

import numpy as np
import pandas as pd


def write(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def scores(path, values, name="score", ids=None):
    return write(path, id=[f"s{i}" for i in range(len(values))] if ids is None else ids, **{name: values})


def pair(folder, a, b, name="score"):
    return scores(folder / "a.csv", a, name), scores(folder / "b.csv", b, name)


def wins(n, won, lost):
    """0/1 scores for a baseline and a candidate, with this many discordant pairs each way.

    Those are spread evenly, since a block of them would be damage.
    """
    a, b = np.arange(n) % 2, np.arange(n) % 2
    a[:won], b[:won], a[won : won + lost], b[won : won + lost] = 0, 1, 1, 0
    order = np.argsort(np.arange(n) * 0.618034 % 1)
    a, b = a[order], b[order]
    return a, b


def found(report, severity="error"):
    return [(f["rule"], f["message"]) for f in report["findings"] if f["severity"] == severity]


def means(report):
    return {(score["variant"], score["metric"]): score["mean"] for score in report["scores"]}


def by_metric(report):
    """The scores of a report on one variant."""
    return {score["metric"]: score["mean"] for score in report["scores"]}


def values(report):
    """The same, where the report must hold no error."""
    assert found(report) == []
    return by_metric(report)
