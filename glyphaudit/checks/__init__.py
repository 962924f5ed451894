"""The rules, a folder for each stage.

Every module here is imported, which registers its rules. A module whose name starts with an underscore has
none, and is left for the rule that needs it to import.
"""

from importlib import import_module
from pkgutil import walk_packages

from glyphaudit.analysis.doubts import DOUBT_RULES
from glyphaudit.checks.rule import REGISTRY, Rule, of_doubt
from glyphaudit.model import STAGES

# The order in which each stage's rules run. A rule that is not listed runs last in its stage.
_FIRST = {
    "manifest": "readable outside missing changed inputs unlisted card signature",
    "schema": "readable masks values boxes derived consistent card detections surfaces log empty text ratios "
    "measurements",
    "pairing": "rows repeats agreement groups distinct order orientation coding chance leakage independence "
    "settings cutoff copies",
    "seeds": "copies runs difference summary steps family hardware best",
    "claims": "load selection trace replay plan verdict slices wording figures sections checklist",
}


def _place(rule: Rule) -> tuple[int, int, str]:
    listed = [f"{rule.stage}.{name}" for name in _FIRST[rule.stage].split()]
    return STAGES.index(rule.stage), listed.index(rule.id) if rule.id in listed else len(listed), rule.id


for _module in walk_packages(__path__, f"{__name__}."):
    if "._" not in _module.name:
        import_module(_module.name)

RULES: tuple[Rule, ...] = tuple(sorted([*REGISTRY, *map(of_doubt, DOUBT_RULES)], key=_place))
