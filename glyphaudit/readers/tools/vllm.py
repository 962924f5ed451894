"""The detailed results of vLLM's serving benchmark."""

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import parsing

_LOAD = ("request_rate", "max_concurrency", "burstiness")


class _Requests(Struct):
    """The requests of a vLLM benchmark, with times in seconds."""

    ttfts: list[float]
    itls: list[list[float]]
    output_lens: list[int]
    errors: list[str | None]
    mean_ttft_ms: float | None = None


def read(file: InputFile) -> Table:
    """A row for each request, with its time to the first token, per token and in all."""
    found = parsing.typed(file.json, _Requests, "result of vLLM's benchmark")
    if not len(found.ttfts) == len(found.itls) == len(found.output_lens) == len(found.errors):
        raise ReadError('has lists of different lengths under "ttfts", "itls", "output_lens" and "errors"')
    load = {key: file.json[key] for key in _LOAD if key in file.json}
    rows: list[Row] = [
        {
            "ttfts": first,
            "tpots": sum(gaps) / (tokens - 1) if tokens > 1 else None,
            "e2els": first + sum(gaps),
            "status": "error" if error or not first else "ok",
            **load,
        }
        for first, gaps, tokens, error in zip(
            found.ttfts, found.itls, found.output_lens, found.errors, strict=True
        )
    ]
    return table_of(rows, {"ttfts": found.mean_ttft_ms and found.mean_ttft_ms / 1000})
