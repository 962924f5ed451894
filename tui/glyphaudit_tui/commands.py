"""What the command palette offers: a title, its key, and an action of the main screen or the application."""

from glyphaudit_tui.pages import PANES

COMMANDS = (
    ("Type a claim", "C", "claim"),
    ("Edit the options", "o", "options"),
    ("Undo the last change of claim, role or option", "z", "undo"),
    ("Answer the open questions", "A", "reading('Questions')"),
    ("Show the files and their roles", "m", "reading('Files')"),
    ("Show the columns and their roles", "M", "reading('Columns')"),
    ("Next finding", "n", "finding(1)"),
    ("Previous finding", "N", "finding(-1)"),
    *((f"Go to {pane.capitalize()}", str(key), f"pane('{pane}')") for key, pane in enumerate(PANES)),
    ("Search this table", "/", "search"),
    ("Show only the marked rows", "f", "filter"),
    ("Sort by the chosen column (, and . choose it)", "O", "sort"),
    ("Copy the cell", "y", "copy('cell')"),
    ("Copy the row", "Y", "copy('row')"),
    ("Copy the finding", "F", "copy('finding')"),
    ("Attest a missing condition", "a", "review('attest')"),
    ("Waive a warning", "w", "review('waive')"),
    ("Settle a doubt", "s", "review('settle')"),
    ("Leave a note", "c", "review('note')"),
    ("Accept or reject", "d", "review('decide')"),
    ("Withdraw a review entry", "u", "review('withdraw')"),
    ("Export the report or a rejection note", "e", "review('export')"),
    ("Save the review as", "S", "review('save')"),
    ("Save the plan", "P", "review('plan')"),
    ("Trace the folder's reports", "T", "trace"),
    ("Run the audit again", "r", "rerun"),
    ("Help", "?", "help"),
    ("Quit", "q", "quit"),
)
