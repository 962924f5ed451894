"""What the command palette offers: a title, its key, and the main screen's action."""

from glyphaudit_tui.pages import PANES

COMMANDS = (
    ("Next finding", "n", "finding(1)"),
    ("Previous finding", "N", "finding(-1)"),
    *((f"Go to {pane.capitalize()}", str(key), f"pane('{pane}')") for key, pane in enumerate(PANES)),
    ("Search this table", "/", "search"),
    ("Show only the marked rows", "f", "filter"),
    ("Attest a missing condition", "a", "app.review('attest')"),
    ("Waive a warning", "w", "app.review('waive')"),
    ("Settle a doubt", "s", "app.review('settle')"),
    ("Leave a note", "c", "app.review('note')"),
    ("Accept or reject", "d", "app.review('decide')"),
    ("Withdraw a review entry", "u", "app.review('withdraw')"),
    ("Export the report or a rejection note", "e", "app.review('export')"),
    ("Save the review as", "S", "app.review('save')"),
    ("Save the plan", "P", "app.review('plan')"),
    ("Mark the folder's files again", "m", "app.marks"),
    ("Run the audit again", "r", "app.rerun"),
    ("Help", "?", "app.help"),
    ("Quit", "q", "app.quit"),
)
