"""Sound files of every format are damaged at random. The audit ends with a report or a clear message.

FUZZ_ROUNDS=2000 searches for longer.
"""

import json
import os
import random
import re
import warnings

import detectors
import logfiles
import nibabel
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
import runs
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from glyphaudit.tracing import layout
from glyphaudit.tracing.documents import read_document

ROUNDS = range(int(os.environ.get("FUZZ_ROUNDS", "6")))
NUMBERS = [0, -1, 2, 0.5, 10**9, 2**63, 10**400, 1e308, -1e308, 1e160, 5e-324, float("nan"), float("inf")]
VALUES = [
    *NUMBERS,
    None,
    True,
    "",
    "x",
    "0.5",
    "1e999",
    "²",
    "\ud800",
    "a\0b",
    [],
    {},
    [[]],
    [None],
    {"a": 1},
]
MARKS = [
    *'|&{}$\\<>,;"%±-:# \t\n\0',
    "\\\\",
    "<tr>",
    "</table>",
    "<td rowspan=3>",
    "\\multirow{2}{*}{",
    "²",
    "٣",
]
SCORES = [0.125, 0.5, 0.75, 0.25, 1.0, 0.625]
ROWS = [{"id": i, "group": i // 2, "dice": score} for i, score in enumerate(SCORES)]


def save(folder, files):
    for name, content in files.items():
        runs.write(folder / name, content if isinstance(content, str) else json.dumps(content))


def as_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [rows[0], *(row.values() for row in rows)])


def tables(folder):
    lines = "".join(json.dumps(row | {"dice": row["dice"] / 2}) + "\n" for row in ROWS)
    save(folder, {"a.csv": as_csv(ROWS), "b.jsonl": lines, "c.json": {"cases": ROWS[::-1]}})
    return ["compare", "a.csv", "b.jsonl", "c.json", "--group", "group"]


def values(folder):
    for name, error in (("a.csv", 0.5), ("b.csv", 0.25)):
        rows = [{"id": i, "y_true": i * 1.5, "y_pred": i * 1.5 + error * s} for i, s in enumerate(SCORES)]
        save(folder, {name: as_csv(rows)})
    return ["compare", "a.csv", "b.csv"]


def packed_tables(folder):
    pyarrow.parquet.write_table(pa.Table.from_pylist(ROWS), folder / "a.parquet", compression="none")
    book = openpyxl.Workbook()
    for row in [ROWS[0], *(row.values() for row in ROWS)]:
        book.active.append(list(row))
    book.save(folder / "b.xlsx")
    return ["compare", "a.parquet", "b.xlsx"]


def records(folder):
    save(folder, {f"a/{row['id']}.json": row for row in ROWS})
    return ["compare", "a"]


def outcomes(folder):
    lists = {"resolved_ids": ["x1", "x2"], "unresolved_ids": ["x3"], "total_instances": 3}
    save(folder, {"a.json": lists, "b.json": lists | {"resolved_ids": ["x1"], "error_ids": ["x2"]}})
    return ["compare", "a.json", "b.json"]


def coco(folder):
    rng = np.random.default_rng(0)
    truth = detectors.annotations(rng, images=3)
    found = [one | {"segmentation": detectors.encoded(one["bbox"])} for one in detectors.detector(rng, truth)]
    save(folder, {"truth.json": truth, "a.json": found})
    return ["compare", "a.json", "--truth", "truth.json"]


def yolo(folder):
    for image in range(3):
        box = f"{image % 2} 0.5 0.4 0.2 0.{image + 1}"
        save(folder, {f"truth/{image}.txt": f"{box}\n", f"a/{image}.txt": f"{box} 0.9\n1 .1 .1 .1 .1 .3\n"})
    return ["compare", "a", "--truth", "truth"]


def text_lines(folder):
    lines = "".join(f"utt{i} the cat sat on mat {i}\n" for i in range(4))
    save(folder, {"truth.txt": lines, "a.txt": lines.replace("cat", "dog")})
    return ["compare", "a.txt", "--truth", "truth.txt", "--metric", "wer", "--metric", "bleu"]


def nnunet(folder):
    def case(i):
        counts = {"TP": 6 + i, "FP": 4 - i, "FN": 4 - i, "TN": 99, "Dice": (6 + i) / 10}
        return {"metrics": {"1": counts, "(1, 2)": counts}, "reference_file": f"case{i}.nii.gz"}

    save(folder, {"a.json": {"metric_per_case": list(map(case, range(3))), "mean": {"1": {"Dice": 0.7}}}})
    return ["compare", "a.json"]


def lm_eval(folder):
    group = {"group_subtasks": {"all": ["t", "u"]}, "stated": {"all": {"acc,none": 0.5}}}
    for name, scores in (("a", [1, 0, 1, 0]), ("b", [0, 1, 1, 0])):
        logfiles.lmeval(folder / name, dict.fromkeys("tu", logfiles.documents(scores)), **group)
    return ["compare", "a", "b"]


def lm_eval_corpus(folder):
    def row(i):
        return logfiles.document(i, perplexity=-i - 0.5, word_perplexity=[-9.5, i + 3], mcc=[i % 2, i // 2])

    for name in "ab":
        logfiles.lmeval(folder / name, {"t": list(map(row, range(4)))}, {"t": {"perplexity,none": np.exp(2)}})
    return ["compare", "a", "b"]


def inspect(folder):
    save(folder, {"a.json": logfiles.inspect_log("a", [[1.0, 0.0, 1.0], [0.0, 0.0, 1.0]], 0.5)})
    logfiles.save_eval(folder / "b.eval", logfiles.inspect_log("b", ["CIC", "CCC"], 5 / 6))
    return ["compare", "a.json", "b.eval"]


def masks(folder):
    for name in ("a", "truth"):
        (folder / name).mkdir()
        labels = np.repeat([0, 1, 2, 0], 16).reshape(8, 8)
        Image.fromarray((np.eye(3, k=-1)[labels] * 200).astype(np.uint8)).save(folder / name / "0.bmp")
        Image.fromarray((np.eye(3, k=-1)[labels.T] * 200).astype(np.uint8)).save(folder / name / "1.tif")
    return ["compare", "a", "--truth", "truth"]


def volumes(folder):
    for name in ("a", "truth"):
        (folder / name).mkdir()
        labels = np.repeat([0, 1, 2, 0], 2).reshape(2, 2, 2).astype(np.uint8)
        nibabel.save(nibabel.Nifti1Image(labels, np.eye(4)), folder / name / "0.nii")
    return ["compare", "a", "--truth", "truth", "--metric", "hd95"]


def trainings(write):
    def written(folder):
        for name, level in (("a", 0.7), ("b", 0.8)):
            for seed in range(2):
                write(folder / name / f"seed{seed}", runs.curve(level, seed))
        return ["seeds", "a=a", "b=b", "--score", metric, "--pick", "last"]

    metric = {"lightning": "val_acc", "trainer_state": "eval_accuracy"}.get(write.__name__, "val/acc")
    written.__name__ = write.__name__
    return written


def mlflow(folder):
    tracked = [runs.tracked(runs.curve(0.7, seed), lr=lr, seed=seed) for lr in (1, 2) for seed in range(2)]
    runs.mlflow_folder(folder / "store", [run | {"id": f"{i:032}"} for i, run in enumerate(tracked)])
    return ["seeds", "store", "--score", "val/acc", "--pick", "last", "--variant", "lr"]


def as_report(rows, suffix):
    """A table of texts, in the format of that suffix."""
    start, between, end = {
        "md": ("| ", " | ", " |\n"),
        "html": ("<tr><td>", "</td><td>", "</td></tr>\n"),
        "tex": ("", " & ", " \\\\\n"),
        "csv": ("", ",", "\n"),
    }[suffix]
    head, *body = (start + between.join(row) + end for row in rows)
    before, rule, after = {
        "md": ("# Results\n\n", "|-" * len(rows[0]) + "|\n", ""),
        "html": ("<h1>Results</h1><table>", "", "</table>"),
        "tex": ("\\begin{tabular}{lrr}\n", "\\midrule\n", "\\end{tabular}\n"),
        "csv": ("", "", ""),
    }[suffix]
    return before + head + rule + "".join(body) + after


def reports(folder):
    results = {"unet": {"dice": 0.8123, "iou": 0.7045}, "swin": {"dice": 0.8467, "iou": 0.7391}}
    rows = [["Model", "Dice", "IoU", "Mean"], ["unet", "81.23", "70.45 ± 0.3", "75.84"]]
    rows += [["swin", "84.67 (+3.44)", "73.91", "79.29"], ["a", "54.17", "-", "-"]]
    written = {f"r.{suffix}": as_report(rows, suffix) for suffix in ("md", "html", "tex", "csv")}
    written["r.md"] += "\nThe dice of swin is 0.8467, up by 4.2% from 0.8123.\n"
    save(folder, written | {"results.json": results, "a.csv": as_csv(ROWS)})
    return ["trace", ".", *(f"--report={name}" for name in written)]


FORMATS = [tables, values, packed_tables, records, outcomes, coco, yolo, text_lines, masks, volumes, reports]
FORMATS += [nnunet, lm_eval, lm_eval_corpus, inspect, mlflow]
FORMATS += map(trainings, (runs.lightning, runs.trainer_state, runs.tensorboard))


def damaged_value(value, rng):
    """With one value, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.06:
        return rng.choice(NUMBERS if isinstance(value, int | float) and rng.random() < 0.6 else VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.08:
        del value[key]
    else:
        value[key] = damaged_value(value[key], rng)
    return value


def damaged(path, rng):
    data = path.read_bytes()
    place, kind = rng.randrange(len(data) + 1), rng.random()
    if b"\0" in data:
        return data[:place] + (
            bytes([rng.choice([0, 1, 127, 255])]) + data[place + 1 :] if kind < 0.9 else b""
        )
    lines = data.splitlines(keepends=True) or [b""]
    line = rng.randrange(len(lines))
    if kind < 0.8 and path.suffix in (".json", ".jsonl"):
        lines[line] = json.dumps(damaged_value(json.loads(lines[line]), rng)).encode() + b"\n"
    elif kind < 0.5 or kind > 0.93:
        number, share = str(rng.choice(NUMBERS)).encode(), rng.choice([0.05, 0.3, 1])
        pattern = rb"\d*\.\d+" if rng.random() < 0.6 else rb"[\d.]+"
        return re.sub(pattern, lambda old: number if rng.random() < share else old[0], data)
    elif kind < 0.6:
        lines[line] *= rng.choice([0, 2])
    else:
        return data[:place] + rng.choice(MARKS).encode() + data[place + rng.choice([0, 1, 5, len(data)]) :]
    return b"".join(lines)


@pytest.mark.parametrize("write", FORMATS, ids=lambda write: write.__name__)
def test_damaged_files(write, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = write(tmp_path)
    assert cli(*command).code == (3 if write is reports else 0)  # no file gives the reports' ± 0.3
    paths = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    for seed in ROUNDS:
        rng = random.Random(seed)
        path = rng.choice(paths)
        sound = path.read_bytes()
        path.write_bytes(damaged(path, rng))
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            outcome = cli(*command, "--format", rng.choice(["json", "text", "html", "markdown"]))
        assert not warned, (seed, path)
        assert (bool(outcome.out), bool(outcome.err)) == (outcome.code != 2, outcome.code == 2), (seed, path)
        path.write_bytes(sound)


cells = st.decimals(-(10**6), 10**6, places=3).map(str) | st.integers(0, 10**9).map(lambda n: f"{n / 7:.2f}")


@pytest.mark.parametrize("suffix", ["md", "html", "tex", "csv"])
@given(rows=st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=4), ending=st.booleans())
def test_a_report_table_keeps_its_numbers(suffix, rows, ending):
    text = as_report([["Model", "Dice", "Loss"], *(["unet", *row] for row in rows)], suffix)
    (table,) = read_document(f"r.{suffix}", text.replace("\n", "\r\n") if ending else text).tables
    found = [(n.row, n.column, n.written.value) for n in layout.of_table(table).numbers]
    assert found == [(r, c, float(cell)) for r, row in enumerate(rows) for c, cell in enumerate(row)]
