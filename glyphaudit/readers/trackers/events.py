"""TensorBoard's event files, parsed with TensorBoard's own message types and without TensorFlow."""

import posixpath
import struct
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from glyphaudit.model import ReadError
from glyphaudit.readers.trackers.configs import with_config
from glyphaudit.readers.trackers.log import FINISHED, Point, RunLog, as_config, as_series
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.extras import need
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

MARK = "tfevents"
_SPLITS = ("train", "validation", "val", "eval", "test")
"""Keras writes each split of one run into a folder of its own."""
_HEAD = struct.Struct("<QI")


def _library(module: str) -> Any:
    return need(module, "trackers", "Reading TensorBoard's event files")


class _Events(Struct):
    """What one file holds, or several files of one run."""

    ref: str
    points: list[Point] = field(default_factory=list)
    config: dict[str, str] = field(default_factory=dict)
    is_cut_off: bool = False
    resumed_at: int | None = None
    """The step at which training was resumed. What earlier files logged from there on is discarded."""


def read_all(files: Files, refs: list[str]) -> list[RunLog]:
    """The runs in TensorBoard event files.

    A folder is a run, as in TensorBoard, unless its files state different settings.
    """
    folders: dict[str, list[_Events]] = {}
    for result in files.each(_read, refs, "reading runs"):
        events = result()
        _append(folders.setdefault(posixpath.dirname(events.ref), []), events)
    with_settings = Counter(posixpath.dirname(folder) for folder, own in folders.items() if own[0].config)
    for folder, own in list(folders.items()):
        parent, name = posixpath.split(folder)
        names = _names_in_parent(name, own[0], parent in folders, with_settings[parent] == 1)
        if names is not None:
            for events in folders.pop(folder):
                events.points = [(names.get(tag, f"{name}/{tag}"), x, y) for tag, x, y in events.points]
                events.is_cut_off |= any(one.is_cut_off for one in folders.get(parent, ()))
                events.resumed_at = None
                _append(folders.setdefault(parent, []), events)
    # A writer leaves an empty file in the folder above the runs that add_hparams makes.
    return [
        _as_log(files, folder, events)
        for folder, own in folders.items()
        for events in own
        if events.points or with_settings[folder] < 2
    ]


def _names_in_parent(name: str, events: _Events, in_run: bool, is_only: bool) -> dict[str, str] | None:
    """What a subfolder's tags are called in the run around it, or None if it is a run of its own."""
    tags = Counter(tag for tag, _, _ in events.points)
    if name in _SPLITS:
        return {}
    if in_run and is_only and events.config and tags.total() == len(tags):  # add_hparams
        return {tag: tag for tag in tags}
    if in_run and len(tags) == 1:  # add_scalars puts the curve "val" of "acc" into acc_val
        (tag,) = tags
        if (curve := name.removeprefix(tag.replace("/", "_") + "_")) != name:
            return {tag: f"{tag}/{curve}"}
    return None


def _append(runs: list[_Events], later: _Events) -> None:
    """Merge a file's events into the folder's last run, or add them as a new run if their settings differ."""
    if not runs or any(runs[-1].config.get(key, value) != value for key, value in later.config.items()):
        runs.append(later)
        return
    run, start = runs[-1], later.resumed_at
    # A start from the very beginning is another training, and must not hide the first.
    if start is not None and any(0 < step < start for _, step, _ in run.points):
        run.points = [point for point in run.points if point[1] < start]
    run.points += later.points
    run.config |= later.config
    run.is_cut_off = later.is_cut_off


def _as_log(files: Files, folder: str, events: _Events) -> RunLog:
    series, status = as_series(events.points), "unfinished" if events.is_cut_off else ""
    if not status and "per_device_train_batch_size" in events.config and "train/epoch" in series:
        end = series.get("train/train_runtime")  # Hugging Face's last entry
        status = FINISHED if end and end.steps[-1] == series["train/epoch"].steps[-1] else "unfinished"
    return with_config(files, RunLog(events.ref, folder, series, events.config, status), folder)


def _read(files: Files, ref: str) -> _Events:
    messages = _library("tensorboard.compat.proto.event_pb2")
    found = _Events(ref)
    plugins: dict[str, str] = {}
    with naming(ref):
        for record in _records(files.read(ref)):
            if record is None:
                found.is_cut_off = True
                break
            try:
                event = messages.Event.FromString(record)
                if event.session_log.status == messages.SessionLog.START:
                    found.resumed_at = event.step
                for value in event.summary.value:
                    # Only the first value of a tag has to name its plug-in.
                    plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
                    _add(found, value, plugin, event.step)
            except (_library("google.protobuf.message").DecodeError, ValueError, TypeError) as error:
                raise ReadError(f"holds a record that is not a TensorBoard event: {error}") from error
        limits.within(len(found.points), limits.ROWS, "logged values")
    return found


def _add(events: _Events, value: Any, plugin: str, step: int) -> None:
    if value.HasField("simple_value"):
        events.points.append((value.tag, step, value.simple_value))
    elif plugin == "scalars":
        number = _library("tensorboard.util.tensor_util").make_ndarray(value.tensor).item()
        events.points.append((value.tag, step, number))
    else:
        events.config |= as_config(_settings(value, plugin))


def _records(data: bytes) -> Iterator[bytes | None]:
    """The bytes of each record in an event file, or None for one that is cut off.

    A record is stored as its length, a checksum, its bytes and their checksum.
    """
    crc32c = _library("google_crc32c").value

    def require(content: bytes, stated: int) -> None:
        crc = crc32c(content)
        if ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF != stated:
            raise ReadError(f"is damaged: a checksum fails at byte {position:,}", remedy="Copy it again.")

    position = 0
    while position + _HEAD.size <= len(data):
        length, stated = _HEAD.unpack_from(data, position)
        require(data[position : position + 8], stated)
        start, end = position + _HEAD.size, position + _HEAD.size + length
        if end + 4 > len(data):
            break
        require(record := data[start:end], int.from_bytes(data[end : end + 4], "little"))
        yield record
        position = end + 4
    if position < len(data):
        yield None


def _settings(value: Any, plugin: str) -> dict[str, Any]:
    """A run's settings, from the hparams plug-in or the training arguments that Hugging Face logs as text."""
    if value.tag == "args/text_summary" and value.tensor.string_val:
        text = parsing.text(value.tensor.string_val[0])
        return parsing.json_object(text.encode()) if text.startswith('{\n  "') else {}
    if plugin != "hparams":
        return {}
    data = _library("tensorboard.plugins.hparams.plugin_data_pb2").HParamsPluginData
    given = data.FromString(value.metadata.plugin_data.content).session_start_info.hparams
    return {
        key: getattr(given[key], given[key].WhichOneof("kind") or "string_value") for key in sorted(given)
    }
