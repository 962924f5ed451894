"""A listing of samples as a page, for the schema and pairing panes."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from glyphaudit.evidence.records import Listing
from glyphaudit_tui.drawing.ink import plain
from glyphaudit_tui.pages import Cell, Column, Page, Pick, Sheet


def page(listing: Listing, title: str, head: Sequence[RenderableType], variants: Sequence[str] = ()) -> Page:
    marked = listing.marked.nonzero()[0].tolist()

    def row(position: int) -> list[Cell]:
        cells = listing.row(position)
        if not listing.marked[position]:
            return ["", *cells]
        faulty = listing.faulty(position)
        pairs = zip(listing.columns, cells, strict=True)
        return [
            Text("✗", "red"),
            *(plain(cell, "bold red" if name in faulty else "") for name, cell in pairs),
        ]

    def item(position: int) -> Pick | None:
        sample = int(listing.sample[position])
        return Pick(listing.part, [sample], variants) if sample >= 0 else None

    def texts(rows: slice) -> list[Sequence[str]]:
        assert listing.texts is not None
        return [["✗" if flag else "" for flag in listing.marked[rows].tolist()], *listing.texts(rows)]

    columns = [Column(kind="fixed")]
    columns += [Column(name, "number" if name in listing.scores else "name") for name in listing.columns]
    return Page(
        Sheet(columns, listing.size, row, marked, texts=texts if listing.texts else None),
        title,
        head,
        lambda position: Group() if item(position) else Text("This row belongs to no expected sample."),
        detail_lines=0,
        item=item,
        preview=item,
        start=marked[0] if marked else 0,
    )
