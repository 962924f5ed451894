"""Hugging Face's trainer_state.json. Its training_args.bin is a pickle, and is never opened."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from glyphaudit.readers import cells
from glyphaudit.readers.trackers.configs import with_config
from glyphaudit.readers.trackers.log import FINISHED, Point, RunLog, as_config, as_series
from glyphaudit.storage import parsing
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

NAME = "trainer_state.json"
CHECKPOINT = re.compile(r"(^|/)checkpoint-(\d+)$")


class _TrainerState(Struct):
    log_history: list[dict[str, Any]]
    global_step: int = 0
    max_steps: int = 0
    num_train_epochs: float | None = None
    train_batch_size: int | None = None
    trial_params: dict[str, Any] | None = None
    stateful_callbacks: dict[str, Any] | None = None


def read_all(files: Files, found: list[str]) -> Iterator[RunLog]:
    """A log for each run in Hugging Face's trainer_state.json files.

    Each checkpoint repeats the history so far, so only a run's latest state counts.
    """
    by_run: dict[str, list[tuple[float, str]]] = {}
    for ref in found:
        folder = posixpath.dirname(ref)
        match = CHECKPOINT.search(folder)
        by_run.setdefault(CHECKPOINT.sub("", folder), []).append((int(match[2]) if match else -1, ref))
    results = files.each(_read_run, list(by_run.items()), "reading runs")
    return (result() for result in results)


def _read_run(files: Files, run: tuple[str, list[tuple[float, str]]]) -> RunLog:
    folder, own = run
    # The run's own folder holds the final state, unless training went on afterwards.
    states = {ref: _state(files, ref) for step, ref in sorted(own) if step in (-1, max(own)[0])}
    ref = max(states, key=lambda one: states[one].global_step)
    state = states[ref]
    config = {"num_train_epochs": state.num_train_epochs, "train_batch_size": state.train_batch_size}
    config |= state.trial_params or {}
    with naming(ref):
        series = as_series(_points(state))
    return with_config(files, RunLog(ref, folder, series, as_config(config), _status(state)), folder)


def _state(files: Files, ref: str) -> _TrainerState:
    with naming(ref):
        return parsing.typed(parsing.json_value(files.read(ref)), _TrainerState, "trainer state")


def _points(state: _TrainerState) -> Iterator[Point]:
    for entry in state.log_history:
        numbers = {key: float(value) for key, value in entry.items() if _is_number(value)}
        if (step := numbers.pop("step", None)) is not None:
            yield from ((key, step, value) for key, value in numbers.items())


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and cells.is_plain_number(value))


def _status(state: _TrainerState) -> str:
    control = (state.stateful_callbacks or {}).get("TrainerControl")
    arguments = control.get("args") if isinstance(control, dict) else None
    stopped = isinstance(arguments, dict) and arguments.get("should_training_stop")
    ended = any("train_runtime" in e and e.get("step") == state.global_step for e in state.log_history)
    if stopped or ended or state.global_step >= state.max_steps:
        return FINISHED
    # Older versions save no checkpoint at the end, and do not record an early stop.
    return f"recorded only up to step {state.global_step} of {state.max_steps}" if control else ""
