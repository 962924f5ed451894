"""Find the training logs in a folder by their names, and the paths that a plan would give them."""

import glob
import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from glyphaudit.readers import trackers
from glyphaudit.readers.trackers import mlflow, tables

_RUN = re.compile(
    r"(?i)(.*?(?:seed|version|fold|(?<![a-z])(?:run|exp|trial|s))[_=\- ]?|(?:.*?/)??)\d+(?=[/_\-])([^/]*)/"
    r"|(.*?(?<![^/])train)\d*/"
)
"""The start of a path, up to the folder whose number tells a run from its repeats."""


def run_paths(present: Iterable[str]) -> list[str]:
    """An MLflow store, or else a glob for each set of folders that differ only in a seed or a number."""
    paths = list(present)
    if stores := [path for path in paths if posixpath.basename(path) == mlflow.DATABASE]:
        return stores[:1]
    if runs := [
        match[1] for match in map(mlflow.RUN_FILE.fullmatch, paths) if match and match[2] == "metrics"
    ]:
        return [posixpath.dirname(posixpath.dirname(runs[0])) or "."]
    logs = [path for path in paths if trackers.is_log(path) or posixpath.basename(path) in tables.NAMES]
    folders = {match[0]: match for match in map(_RUN.match, logs) if match}
    globs = Counter(f"{glob.escape(m[3] or m[1])}*{glob.escape(m[2] or '')}" for m in folders.values())
    return list(globs) if max(globs.values(), default=0) > 1 else []
