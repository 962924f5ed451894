"""A plain folder's report is checked as a package's is."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

import glyphaudit


@pytest.mark.parametrize("header", ["R2", "R²"])
@pytest.mark.parametrize(("error", "status"), [(0, "pass"), (0.1, "fail")])
def test_a_wrong_cell_in_the_folders_report_fails_the_audit(tmp_path, header, error, status):
    rng = np.random.default_rng(0)
    true = rng.normal(500, 100, 200)
    lines = [f"| Model | MAE | {header} |", "|---|---|---|"]
    for name, noise in (("gbm", 50), ("ridge", 20)):
        predicted = true + rng.normal(0, noise, 200)
        table = pd.DataFrame({"id": range(200), "y_true": true, "y_pred": predicted})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        stated = r2_score(true, predicted) + (error if name == "gbm" else 0)
        lines.append(f"| {name} | {mean_absolute_error(true, predicted):.2f} | {stated:.3f} |")
    (tmp_path / "REPORT.md").write_text("\n".join(lines), encoding="utf-8")
    assert glyphaudit.audit(tmp_path, claim="ridge beats gbm in mae").status == status
