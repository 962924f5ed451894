"""What a package's files are, by their manifest role or their name."""

import re
from typing import Literal

Kind = Literal[
    "checkpoint", "load_record", "training_log", "source_trace", "seed_table", "model_card", "report"
]

PLAN = "audit.toml"
_NAMES: dict[Kind, str] = {
    "checkpoint": r".*\.(pt|pth|ckpt|safetensors|onnx|keras|gguf)|pytorch_model.*\.bin",
    "load_record": r".*load[_-]record.*\.json",
    "training_log": r".*training[_-]log.*\.json",
    "source_trace": r"source[_-]trace\.json",
    "seed_table": r"seed[_-]repeats.*\.(csv|tsv|xlsx)",
    "model_card": r"model[_-]card\.(json|md)",
    "report": r"report\.md",
}
_BY_NAME = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NAMES.items()), re.IGNORECASE)
_KINDS: dict[str | None, Kind] = {kind: kind for kind in _NAMES}


def kind_of(path: str, role: str | None = None) -> Kind | None:
    """The kind of a package's file, by its name or its role in the manifest; None if neither says.

    A role counts if it is the kind's name, alone or with a suffix: `checkpoint`, `checkpoint_cnn`.

    A card or a report is known by its name only at the top of the package.
    """
    folder, _, name = path.rpartition("/")
    if (match := _BY_NAME.fullmatch(name)) and not (folder and match.lastgroup in ("model_card", "report")):
        return _KINDS[match.lastgroup]
    if role is None or role == path or (role.startswith(("report_", "model_card_"))):
        return None
    return next((kind for kind in _NAMES if role == kind or role.startswith(f"{kind}_")), None)
