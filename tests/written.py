"""Write a report into a package, and trace its numbers."""

import glyphaudit


def trace(root, text):
    (root / "report.md").write_text(text, "utf-8")
    return [figure for figure in glyphaudit.audit(root).figures if figure.path == "report.md"]


def cell(root, row, column, text):
    return trace(root, f"# Results\n\n| | {column} |\n|---|---|\n| {row} | {text} |\n")
