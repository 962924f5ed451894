"""lm-evaluation-harness: a samples file for each task, beside one results file."""

from glyphaudit.readers.lmeval import layout
from glyphaudit.readers.logs import Log
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.storage import parsing


def _is_samples(file: InputFile) -> bool:
    end = -1 if parsing.is_json_list(file.data) else file.data.find(b"\n")
    head = file.data if end < 0 else file.data[:end]
    return b'"doc_id"' in head and b'"filtered_resps"' in head


def _read(file: InputFile) -> list[Log]:
    from glyphaudit.readers.lmeval.samples import read_samples

    return read_samples(file.ref, file.data, *layout.task_and_results(file.files, file.ref))


READER = Reader("lm-evaluation-harness", (".jsonl",), _read, _is_samples, gives_tables=False)
