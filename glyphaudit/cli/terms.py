"""The options with which a recipient gives their own claims, truth or plan, for `review` and `diff`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from glyphaudit.api import check_request
from glyphaudit.cli import options
from glyphaudit.model import Request
from glyphaudit.model.options import flag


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
        """The request to audit the package at `path` with these options."""
        given = options.given(asdict(self))
        data, plan = given.pop("data", None), given.pop("plan", None)
        return check_request(path, given, data=data, plan=plan)

    def words(self) -> list[str]:
        """These options as the words of a command line."""
        words = []
        for key, given in options.given(asdict(self)).items():
            for value in given if isinstance(given, list) else [given]:
                words += [flag(key), str(value)]
        return words
