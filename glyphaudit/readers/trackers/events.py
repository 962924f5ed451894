"""TensorBoard's event files, parsed with TensorBoard's own message types and without TensorFlow."""

import posixpath
import struct
from collections.abc import Iterator
from typing import Any

from glyphaudit.model import ReadError
from glyphaudit.readers.trackers.configs import with_config
from glyphaudit.readers.trackers.log import FINISHED, RunLog, as_config, as_series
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


def read_all(files: Files, refs: list[str]) -> list[RunLog]:
    return [result() for result in files.each(_read, refs, "reading runs")]


def _read(files: Files, ref: str) -> RunLog:
    folder = posixpath.dirname(ref)
    parent, split = posixpath.split(folder)
    folder, prefix = (parent, f"{split}/") if split in _SPLITS else (folder, "")
    event_type = _library("tensorboard.compat.proto.event_pb2").Event
    as_array = _library("tensorboard.util.tensor_util").make_ndarray
    points, status = [], ""
    config: dict[str, Any] = {}
    plugins: dict[str, str] = {}
    with naming(ref):
        for record in _records(files.read(ref)):
            if record is None:
                status = "unfinished"
                break
            try:
                event = event_type.FromString(record)
                for value in event.summary.value:
                    # Only the first value of a tag has to name its plug-in.
                    plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
                    if value.HasField("simple_value"):
                        points.append((prefix + value.tag, event.step, value.simple_value))
                    elif plugin == "scalars":
                        points.append((prefix + value.tag, event.step, as_array(value.tensor).item()))
                    else:
                        config |= _settings(value, plugin)
            except (_library("google.protobuf.message").DecodeError, ValueError, TypeError) as error:
                raise ReadError(f"holds a record that is no TensorBoard event: {error}") from error
        limits.within(len(points), limits.ROWS, "logged values")
    series = as_series(points)
    if not status and "per_device_train_batch_size" in config and "train/epoch" in series:
        status = FINISHED if "train/train_runtime" in series else "unfinished"  # Hugging Face's last entry
    return with_config(files, RunLog(ref, folder, series, as_config(config), status), folder)


def _records(data: bytes) -> Iterator[bytes | None]:
    """Each is its length, a checksum, its bytes and their checksum. None stands for one that is cut off."""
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
    """From the hparams plug-in, or from the training arguments that Hugging Face logs as text."""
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
