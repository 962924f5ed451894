"""The rules, a folder for each stage, in the order in which they run."""

from importlib import import_module

from glyphaudit.checks.rule import REGISTRY, Rule

_MODULES = {
    "manifest": ("files", "signature"),
    "schema": ("contents", "derived", "headers"),
    "pairing": ("rows", "repeats", "agreement", "distinct", "order", "orientation", "leakage"),
    "seeds": ("runs",),
    "claims": ("provenance", "replay", "verdict", "wording", "report"),
}
_ORDER = [
    import_module(f"{__name__}.{stage}.{name}").__name__
    for stage, names in _MODULES.items()
    for name in names
]

RULES: tuple[Rule, ...] = tuple(sorted(REGISTRY, key=lambda rule: _ORDER.index(rule.check.__module__)))
