"""The rules, a folder for each stage, in the order in which they run."""

from importlib import import_module

from glyphaudit.checks.rule import REGISTRY, Rule
from glyphaudit.model import STAGES

_MODULES = (
    *("manifest.files", "manifest.checkpoint", "manifest.signature"),
    *(
        "schema.contents",
        "schema.derived",
        "schema.headers",
        "schema.detections",
        "schema.surfaces",
        "schema.logs",
    ),
    *("pairing.rows", "pairing.repeats", "pairing.agreement", "pairing.distinct", "pairing.order"),
    *("pairing.orientation", "pairing.coding", "pairing.chance", "pairing.leakage", "doubts"),
    *("seeds.runs", "seeds.derived", "seeds.fairness"),
    *(
        "claims.provenance",
        "claims.replay",
        "claims.verdict",
        "claims.slices",
        "claims.wording",
        "claims.report",
    ),
)
_ORDER = [import_module(f"{__name__}.{name}").__name__ for name in _MODULES]

RULES: tuple[Rule, ...] = tuple(
    sorted(REGISTRY, key=lambda rule: (STAGES.index(rule.stage), _ORDER.index(rule.check.__module__)))
)
