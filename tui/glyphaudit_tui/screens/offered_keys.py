"""The keys that matter on the main screen just now, the most useful first."""

from glyphaudit.model import Finding
from glyphaudit.model.review import Entry
from glyphaudit_tui.pages import Case, Gap, Item, Menu, Place
from glyphaudit_tui.panes import doubts
from glyphaudit_tui.state import State
from glyphaudit_tui.widgets.page import PageView


def offered_keys(
    state: State, case: Case | None, place: Place, body: PageView, meant: Item | None, has_views: bool
) -> list[tuple[str, str]]:
    """(key, label) for each key to show in the bottom bar. `meant` is what a review key would act on."""
    item, report = body.item, case.report if case else None
    conditions = [one for claim in report.claims for one in claim.conditions] if report else []
    in_summary, in_schema = place.pane == "summary", place.pane == "schema"
    takes_claim = state.arguments and (state.is_editable or state.is_package)
    opening = "attest" if isinstance(item, Gap) else "role" if isinstance(item, Menu) else "open"
    taken = {offer.key for offer in item.offers} if isinstance(item, Menu) else set()
    offers = [
        ("A", "answer", state.questions and place.view != "Questions"),
        ("s", "settle", report and doubts.decisive(report)),
        ("u", "withdraw", isinstance(item, Entry)),
        ("enter", "answer" if place.view == "Questions" else opening, item and not isinstance(item, Entry)),
        ("w", "waive", isinstance(meant, Finding) and meant.severity == "warning" and not meant.waived),
        ("esc", "back", place.back),
        ("C", "claim", takes_claim and (in_summary or in_schema or not report)),
        ("←→", "views", has_views),
        ("n", "next finding", report and report.findings),
        ("a", "attest", any(one.evidence == "missing" for one in conditions) and not isinstance(item, Gap)),
        (
            "o",
            "options",
            state.is_editable and (in_summary or in_schema or not report or isinstance(meant, Finding)),
        ),
        ("z", "undo", state.earlier_arguments and (in_summary or in_schema or not report)),
        ("d", "decide", report and in_summary),
        ("e", "export", report and in_summary),
        ("m", "files", state.folder and place.view != "Files"),
        ("T", "trace reports", state.folder and place.view == "Files"),
        ("/", "search", body.table.rows),
        (",.", "column", body.table.rows and not in_summary),
        ("O", "sort", body.table.rows and not in_summary),
        ("y", "copy", body.table.rows),
        ("f", "marked only", body.table.sheet.marked),
        ("P", "save plan", report and state.is_editable),
        ("c", "note", report),
        ("d", "decide", report and not in_summary),
        ("e", "export", report and not in_summary),
        ("r", "re-run", True),
        ("^p", "commands", True),
    ]
    return [(key, words) for key, words, offered in offers if offered and key not in taken]
