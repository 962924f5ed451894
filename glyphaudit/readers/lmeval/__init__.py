"""lm-evaluation-harness: a samples file for each task, beside one results file."""

from glyphaudit.readers.lmeval import layout
from glyphaudit.readers.lmeval.samples import read_samples
from glyphaudit.readers.logs import Log
from glyphaudit.readers.registry import InputFile, Reader


def _is_samples(file: InputFile) -> bool:
    first = file.data[: file.data.find(b"\n") + 1 or len(file.data)]
    if first.rstrip().endswith(b"["):
        return b'"doc_id"' in file.data[:64] and b'"filtered_resps"' in file.data
    return b'"doc_id"' in first and b'"filtered_resps"' in first


def _read(file: InputFile) -> list[Log]:
    return read_samples(file.ref, file.data, *layout.task_and_results(file.files, file.ref))


READER = Reader("lm-evaluation-harness", (".jsonl",), _read, _is_samples, gives_tables=False)
