"""The settings of a run that has no training log, from the configuration files beside its results."""

import posixpath
from contextlib import suppress
from dataclasses import replace

from glyphaudit.core import Run
from glyphaudit.meaning import training
from glyphaudit.model import ReadError
from glyphaudit.readers.trackers.configs import with_config
from glyphaudit.readers.trackers.log import RunLog
from glyphaudit.study.loading.loader import Loader
from glyphaudit.study.training import configurations


def with_settings(run: Run, loader: Loader) -> Run:
    """The run with what the configurations in its folders say. Its own columns come first."""
    by_folder = {posixpath.dirname(path): path for path in run.paths if path not in loader.in_memory}
    logs = []
    for folder, path in by_folder.items():
        with suppress(ReadError):
            logs.append(with_config(loader.files, RunLog(path, path), folder, named_only=True))
    shown = configurations.summary(logs, filter(training.is_setting, configurations.keys_of(logs)))
    stated = {key: value for key, value in shown.items() if training.could_explain_a_gain(key)}
    return replace(run, settings=stated | run.settings, configuration=shown | run.configuration)
