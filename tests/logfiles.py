"""Small lm-evaluation-harness, Inspect and nnU-Net logs, written here in those tools' layouts."""

import json
import math
import zipfile
import zlib

import numpy as np
import zstandard

TIME = "2026-01-02T03-04-05.678901"


def document(i, filter_name="none", **metrics):
    """One row of a samples file."""
    return {
        "doc_id": i,
        "doc": {"question": f"q{i}", "topic": "ab"[i % 2]},
        "target": "x",
        "resps": [["x"]],
        "filtered_resps": ["x"],
        "filter": filter_name,
        "metrics": list(metrics),
        "prompt_hash": f"p{i}",
        **metrics,
    }


def documents(scores, filter_name="none"):
    return [document(i, filter_name, acc=float(score)) for i, score in enumerate(scores)]


def lmeval(folder, tasks, stated=None, config=None, name="results", **top):
    """`tasks` maps a task to its rows. `stated` adds to the true means, and `top` to the results file."""
    folder.mkdir(parents=True)
    results = {"results": {}, "n-samples": {}, "n-shot": {}, "configs": {}, "model_name": folder.name}
    for task, rows in tasks.items():
        (folder / f"samples_{task}_{TIME}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        values = {}
        for row in rows:
            for metric in row["metrics"]:
                values.setdefault(f"{metric},{row['filter']}", []).append(row[metric])
        numeric = {key: own for key, own in values.items() if isinstance(own[0], float)}
        results["results"][task] = {key: float(np.nanmean(own)) for key, own in numeric.items()}
        size = len({row["doc_id"] for row in rows})
        results["n-samples"][task] = {"original": size, "effective": size}
        results["configs"][task] = config or {}
        results["n-shot"][task] = (config or {}).get("num_fewshot", 0)
    for task, scores in (stated or {}).items():
        results["results"].setdefault(task, {}).update(scores)
    (folder / f"{name}_{TIME}.json").write_text(json.dumps(results | top))
    return folder


def stated(name, value, metric="accuracy", **more):
    """One entry of an Inspect log's results."""
    return {"name": name, "scorer": name, "metrics": {metric: {"value": value}}} | more


def inspect_log(model, grades, headline):
    """`grades` holds the values of each epoch; "!" is a sample that errored, and " " one that did not run."""
    samples = [
        {"id": i, "epoch": epoch, "input": [{"id": model, "content": f"q{i}"}], "target": "A"}
        | ({"error": {"message": "timeout"}} if grade == "!" else {"scores": {"judge": {"value": grade}}})
        for epoch, row in enumerate(grades, 1)
        for i, grade in enumerate(row)
        if grade != " "
    ]
    return {
        "status": "success",
        "eval": {"task": "t", "model": model, "dataset": {}, "config": {"epochs": len(grades)}},
        "plan": {},
        "results": {"total_samples": len(grades) * len(grades[0]), "scores": [stated("judge", headline)]},
        "samples": samples,
    }


def save_eval(path, log, zstd=False):
    header = {key: value for key, value in log.items() if key not in ("samples", "reductions")}
    members = {f"samples/{s['id']}_epoch_{s['epoch']}.json": s for s in log["samples"]}
    members |= {"header.json": header, "reductions.json": log.get("reductions", [])}
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in members.items():
            data = json.dumps(member).encode()
            archive.writestr(
                name, zstandard.compress(data[:20]) + zstandard.compress(data[20:]) if zstd else data
            )
            if zstd:
                entry = archive.getinfo(name)
                entry.compress_type, entry.file_size, entry.CRC = 93, len(data), zlib.crc32(data)
    return path


def nnunet_summary(cases):
    """Each case maps a label to its TP, FP and FN."""

    def scores(tp, fp, fn):
        dice, iou = (2 * tp / (2 * tp + fp + fn), tp / (tp + fp + fn)) if tp + fp + fn else (math.nan,) * 2
        return {"Dice": dice, "IoU": iou, "TP": tp, "FP": fp, "FN": fn, "TN": 999, "n_ref": tp + fn}

    rows = [
        {"metrics": {k: scores(*v) for k, v in case.items()}, "reference_file": f"C:\\gt\\case_{i}.nii.gz"}
        for i, case in enumerate(cases)
    ]
    mean = {k: {"Dice": float(np.nanmean([row["metrics"][k]["Dice"] for row in rows]))} for k in cases[0]}
    foreground = float(np.mean([one["Dice"] for label, one in mean.items() if label != "0"]))
    return {"metric_per_case": rows, "mean": mean, "foreground_mean": {"Dice": foreground}}


def codes(report, *severities):
    return [f["code"] for f in report["findings"] if f["severity"] in (severities or ("error", "warning"))]
