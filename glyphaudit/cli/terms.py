"""The options that give a recipient's own terms. `review` and `diff` take them as `check` does."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from glyphaudit.api import check_request
from glyphaudit.cli import options
from glyphaudit.model import Request


@dataclass(frozen=True)
class Terms:
    claim: options.Claim = None
    basis: options.Basis = None
    truth: Annotated[
        str | None, options.option("PATH", "Your own labels, masks or references.", options.CLAIMS)
    ] = None
    data: options.Data = None
    plan: options.PlanFile = None

    def request(self, path: Path | None) -> Request:
        """The audit of a package on these terms."""
        given = options.given(asdict(self))
        data, plan = given.pop("data", None), given.pop("plan", None)
        return check_request(path, given, data=data, plan=plan)
