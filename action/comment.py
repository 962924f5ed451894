"""Keep one comment on a pull request up to date: comment.py FILE NAME.

The action runs this. NAME tells apart the comments of several audits in one pull request.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

PAGE = 100


def call(method: str, path: str, body: str | None = None) -> Any:
    """The answer of GitHub's REST API."""
    data = None if body is None else json.dumps({"body": body}).encode()
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def comments(issue: str) -> Iterator[dict[str, Any]]:
    for page in count(1):
        found = call("GET", f"{issue}/comments?per_page={PAGE}&page={page}")
        yield from found
        if len(found) < PAGE:
            return


def is_ours(comment: dict[str, Any]) -> bool:
    """Whether this token may have written it. Anyone can paste the marker into a comment of their own."""
    author = comment["user"] or {}
    try:
        return bool(author.get("login") == call("GET", "/user")["login"])
    except HTTPError:  # the token of a workflow or an app belongs to no user
        return author.get("type") == "Bot"


def keep(number: int, name: str, text: str) -> None:
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    marker = f"<!-- glyphaudit {hashlib.sha256(name.encode()).hexdigest()[:12]} -->\n"
    marked = (one for one in comments(f"{issues}/{number}") if (one["body"] or "").startswith(marker))
    earlier = next(filter(is_ours, marked), None)
    if earlier is None:
        call("POST", f"{issues}/{number}/comments", marker + text)
    elif earlier["body"] != marker + text:
        call("PATCH", f"{issues}/comments/{earlier['id']}", marker + text)


def main(file: str, name: str) -> None:
    """A comment that cannot be written is a warning, since the verdict stands without it."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if "pull_request" not in event:
        return
    try:
        keep(event["pull_request"]["number"], name, Path(file).read_text("utf-8"))
    except HTTPError as error:
        print(
            f"::warning::GitHub refused the comment ({error.code}). "
            "The job needs `pull-requests: write`, which a pull request from a fork does not get."
        )
    except (OSError, HTTPException, ValueError) as error:
        print(f"::warning::The comment was not written: {type(error).__name__} while asking GitHub.")


if __name__ == "__main__":
    main(*sys.argv[1:])
