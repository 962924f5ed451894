"""The names of variants that were given only by their paths."""

import os
import re
from collections.abc import Sequence

from glyphaudit.model.plan import Variant, names


def default_names(specs: Sequence[Variant]) -> list[str]:
    """The shortest telling part of each variant's path: its stem, else its folder, else its position."""

    def parts(spec: Variant) -> list[str]:
        path = os.path.commonprefix(list(names(spec.path))) if spec.path else ""  # noqa: RUF071
        steps = [step for step in os.path.abspath(path).split("/") if step]  # noqa: PTH100
        stem = re.sub(r"\.(nii\.gz|[A-Za-z]\w{1,6})$", "", steps[-1]) if steps else ""
        steps[-1:] = [re.sub(r"\[.*?\](?=.*[*?])|[*?]", "", stem).strip("_-. ")]
        return [step for step in reversed(steps) if step.strip("*")] or ["results"]

    paths = [parts(spec) for spec in specs]
    for depth in range(3):
        chosen = [
            spec.name or path[min(depth, len(path) - 1)] for spec, path in zip(specs, paths, strict=True)
        ]
        if len(set(chosen)) == len(chosen):
            return chosen
    return [spec.name or f"{path[0]}#{i}" for i, (spec, path) in enumerate(zip(specs, paths, strict=True), 1)]
