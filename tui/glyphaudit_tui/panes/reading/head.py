"""The lines above the Files and Columns views: how the files were read, or why they could not be."""

from rich.console import RenderableType
from rich.text import Text

from glyphaudit.model.words import count
from glyphaudit_tui.drawing.ink import cut, labelled, plain
from glyphaudit_tui.state import State

_LONGEST, _QUESTION = 300, 140


def summary(state: State) -> RenderableType:
    return labelled([("Read as", Text("\n").join(map(plain, state.reading.summary)))])


def lines(state: State) -> list[RenderableType]:
    """What the reader should do next, if anything."""
    found: list[RenderableType] = []
    if state.questions:
        opened = f"? Press A to answer {count(len(state.questions), 'question')}."
        found.append(
            Text(opened if state.claims else f"{opened} A claim (C) may make that needless.", "yellow")
        )
        found += [cut(plain(f"  {one.text}"), _QUESTION) for one in state.questions[:2]]
    elif state.audit.finished and state.audit.error:
        found.append(cut(plain(f"✗ {state.audit.error}", "bold red"), _LONGEST))
    elif state.folder and state.audit.finished and all(file.role != "results" for file in state.files):
        found.append(Text("No results were recognised. Mark the variants and the truth.", "yellow"))
    elif state.folder and state.audit.finished and not state.claims:
        found.append(
            Text.assemble(
                "Press ", ("C", "bold cyan"), " to type a claim, or ", ("0", "bold cyan"), " for the scores."
            )
        )
    return [*found, Text()] if found else []
