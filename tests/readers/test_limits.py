"""A small file that claims something huge is refused, in a process with too little memory to expand it."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import logfiles
import nibabel
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from PIL import Image
from runs import trainer_state, write

from glyphaudit.model import ReadError
from glyphaudit.readers.detections import coco, yolo
from glyphaudit.readers.tabular.parquet import read_parquet
from glyphaudit.readers.tabular.workbook import read_xlsx
from glyphaudit.storage import limits

CAPPED = """
import json, resource, sys
from glyphaudit.cli import run
resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
for command in json.loads(sys.argv[1]):
    run(command.split())
    print("\\0", flush=True)
"""


def workbook(rows):
    """Two sound rows, and then these as XML."""
    book, saved, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in (["id", "acc"], [1, 1]):
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", f"{rows}</sheetData>".encode()))
    return changed.getvalue()


def parquet(column, **options):
    saved = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"id": column}), saved, store_schema=False, **options)
    return saved.getvalue()


def instance(side, segmentation):
    """It serves as its own truth."""
    one = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 5, 5], "score": 1, "segmentation": segmentation}
    return {"images": [{"id": 1, "width": side, "height": side}], "annotations": [one]}


def huge_files():
    """By name: the content, and the command with {} for the file."""
    table, masks, report = "compare {}", "compare {0} --truth {0}", "trace . --report {}"
    texts = pa.DictionaryArray.from_arrays(np.zeros(50_000, np.int32), ["x" * 100_000])
    header = nibabel.Nifti1Header()
    header.set_data_shape((1000, 1000, 1000))
    picture = io.BytesIO()
    Image.new("RGB", (1, 1)).save(picture, "BMP")
    scorers = logfiles.inspect_log("m", ["C" * 2100], 1)
    for sample in scorers["samples"]:
        sample["scores"] = {str(sample["id"]): {"value": "C"}}
    labels = {str(label): {"TP": 1, "FP": 0, "FN": 0, "TN": 1, "Dice": 1} for label in range(1001)}
    around = {"note": "x" * 200_000, "cases": [{"id": row} for row in range(20_000)]}
    return {
        "keys.jsonl": ("".join(f'{{"k{row}": 1}}\n' for row in range(5000)), table),
        "deep.jsonl": ('{"a":' * 100_000, table),
        "titles.jsonl": ({"k" * 200_000: dict.fromkeys(range(19_000), 1)}, table),
        "around.json": ([around], table + " --records [].cases[]"),
        "texts.parquet": (parquet(texts), table),
        "lists.parquet": (parquet(pa.ListArray.from_arrays([0, len(texts)], texts)), table),
        "corner.xlsx": (workbook('<row r="99999"><c r="XFD99999"><v>1</v></c></row>'), table),
        "rows.xlsx": (workbook('<row r="2000000000"/>'), table),
        "scorers.json": (scorers, table),
        "summary.json": ({"metric_per_case": [{"metrics": labels, "reference_file": "a.nii.gz"}]}, table),
        "rle.json": (instance(10**5, {"size": [10**5] * 2, "counts": [0, 10**10]}), masks),
        "polygon.json": (instance(30_000, [[0, 0, 10**5, 10**5, 0, 10**5] * 2000]), masks),
        "colour.bmp": (picture.getvalue().replace(b"\1\0\0\0" * 2, b"\0\x7d\0\0" * 2, 1), masks),
        "volume.nii.gz": (gzip.compress(header.binaryblock + bytes(100)), masks),
        "spans.html": ("<table>" + "<td colspan=200 rowspan=99999>1" * 500 + "<tr><td>1" * 5000, report),
        "spans.tex": (
            r"\begin{tabular}{c}" + r"\multicolumn{999}{c}{1}&" * 50 + r"\\1" * 99 + r"\end{tabular}",
            report,
        ),
        "ragged.md": ("|a" * 20_000 + "|\n" + "|-" * 20_000 + "|\n" + "|0.5\n" * 20_000, report),
        "ragged.csv": ("a," * 20_000 + "\n" + "0.5\n" * 20_000, report),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_huge_claims_are_refused_under_a_cap_on_memory(tmp_path):
    files = huge_files()
    for name, (content, _) in files.items():
        content = json.dumps(content) if isinstance(content, dict | list) else content
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    commands = json.dumps([command.format(name) for name, (_, command) in files.items()])
    # Each thread reserves address space, so their number must not depend on the machine.
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    said = subprocess.check_output(
        [sys.executable, "-c", CAPPED, commands],
        cwd=tmp_path,
        env=os.environ | threads,
        stderr=subprocess.STDOUT,
        text=True,
    )
    answers = dict(zip(files, said.split("\0")[:-1], strict=True))
    assert {
        name: text for name, text in answers.items() if "past a limit" not in " ".join(text.split())
    } == {}


def refusal(cli, *command):
    outcome = cli(*command)
    return " ".join((outcome.out + outcome.err).split())


def test_rows_and_objects_are_counted(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module, name in ((limits, "ROWS"), (coco, "MOST_OBJECTS"), (yolo, "MOST_OBJECTS")):
        monkeypatch.setattr(module, name, 2)
    for row in range(3):
        write(tmp_path / f"records/{row}.json", json.dumps({"id": row, "acc": 1}))
    logfiles.lmeval(tmp_path / "log", {"t": logfiles.documents([1, 0, 1])})
    write(tmp_path / "lists.json", '{"resolved_ids": ["a", "b"], "unresolved_ids": ["c"]}')
    write(tmp_path / "lines.txt", "a cat\n" * 3)
    write(tmp_path / "yolo/a.txt", "0 .5 .5 .1 .1 .9\n" * 3)
    write(tmp_path / "coco.json", json.dumps(instance(9, None)["annotations"] * 3))
    for command in (
        "records",
        "log",
        "lists.json",
        "yolo",
        "coco.json",
        "lines.txt --truth lines.txt --metric wer",
    ):
        assert "past a limit: 3 " in refusal(cli, "compare", *command.split()), command


def test_a_zipped_log_may_not_expand_without_bound(cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.eval", "w") as archive:
        archive.writestr("header.json", "{}")
        archive.getinfo("header.json").file_size = 10**9
    assert "past a limit: 1,000,000,000 bytes" in refusal(cli, "compare", tmp_path / "a.eval")


def test_a_huge_score_in_a_log_is_refused(cli, tmp_path):
    logfiles.lmeval(tmp_path / "log", {"t": logfiles.documents([1, 1e308, 0])})
    write(tmp_path / "a.json", json.dumps(logfiles.inspect_log("m", [[1, 1e308, 0]], 1)))
    assert '"1e+308" as acc of document 1' in refusal(cli, "compare", tmp_path / "log")
    assert '"1e+308" as judge of sample 1' in refusal(cli, "compare", tmp_path / "a.json")


def test_a_whole_number_too_large_for_a_float_is_refused(cli, tmp_path):
    trainer_state(tmp_path / "seed0", [0.5], [{"step": 20, "eval_accuracy": 10**400}])
    assert "too large to compute with" in refusal(cli, "seeds", tmp_path, "--score", "eval_accuracy")


def test_a_mask_with_no_pixels_is_refused(cli, tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.zeros((2, 0, 4), np.uint8), np.eye(4)), tmp_path / "0.nii")
    assert "no pixels" in refusal(cli, "compare", tmp_path, "--truth", tmp_path)


def test_a_package_with_a_report_past_the_limit_fails(cli, example, monkeypatch):
    monkeypatch.setattr(limits, "REPORT_CELLS", 3)
    assert "report.md is past a limit" in refusal(cli, "check", example)


def test_cells_that_are_only_formatted_count_for_nothing():
    (table,) = read_xlsx(workbook('<row r="99999"><c r="XFD99999" s="0"/></row>'), None)
    assert (table.header, len(table)) == (("id", "acc"), 1)


def test_texts_that_share_their_starts_count_in_full(monkeypatch):
    texts = ["x" * 1000 + str(row) for row in range(2000)]
    data = parquet(texts, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    assert read_parquet(data).column("id").tolist() == texts
    monkeypatch.setattr(limits, "IN_MEMORY_BYTES", 1_000_000)
    with pytest.raises(ReadError, match="once expanded"):
        read_parquet(data)


def test_one_long_text_among_many_is_within_the_limit():
    texts = ["x" * 500_000, *["y"] * 9999]
    assert read_parquet(parquet(texts, row_group_size=5000)).column("id").tolist() == texts
