"""The settings of a run that has no training log, from the configuration files beside its results."""

import posixpath
from contextlib import suppress
from dataclasses import replace

from glyphaudit.core import Run
from glyphaudit.meaning import paths, training
from glyphaudit.meaning.folder import path_columns
from glyphaudit.meaning.variants import Rows
from glyphaudit.model import ReadError
from glyphaudit.readers.trackers.configs import named_configs, with_config
from glyphaudit.readers.trackers.log import RunLog
from glyphaudit.study.loading.loader import Loader
from glyphaudit.study.training import configurations


def with_settings(run: Run, loader: Loader, used: set[str]) -> Run:
    """The run with what the configurations in its folders say. Its own columns come first.

    Those files are added to `used`.
    """
    by_folder = {posixpath.dirname(path): path for path in run.paths if path not in loader.in_memory}
    logs = [config_beside(path, loader) for path in by_folder.values()]
    used.update(ref for log in logs if log.config for ref in named_configs(loader.files, log.path))
    shown = configurations.summary(logs, filter(training.is_setting, configurations.keys_of(logs)))
    stated = {key: value for key, value in shown.items() if training.could_explain_a_gain(key)}
    return replace(run, settings=stated | run.settings, configuration=shown | run.configuration)


def config_beside(path: str, loader: Loader) -> RunLog:
    """An empty log, with the configuration in this file's folder if there is one."""
    with suppress(ReadError):
        return with_config(loader.files, RunLog(path, path), posixpath.dirname(path), named_only=True)
    return RunLog(path, path)


def with_seeds(rows: Rows, loader: Loader) -> Rows:
    """The rows with each run's seed from its configuration file, where the paths give no seeds."""
    table = rows.table
    folders = [one for one in table.path_parts if paths.is_plain(one)]
    if table.has("seed") or not (folders or table.ids_are_file_names):
        return rows
    by_folder = {}
    for folder, path in {posixpath.dirname(path): path for path in rows.paths}.items():
        config = config_beside(path, loader).config
        if not (keys := sorted(filter(training.is_seed, config), key=len)):
            return rows
        by_folder[folder] = config[keys[0]]
    seeds = [by_folder[posixpath.dirname(path)] for path in rows.paths]
    if len(set(seeds)) < 2:
        return rows
    return replace(rows, table=path_columns.with_seeds(table, folders, rows.paths, seeds))
