"""One sample: its pictures side by side, as large as they fit, and its fields."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rich import box
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from glyphaudit.evidence.panels import Panel, window
from glyphaudit.evidence.records import SampleView
from glyphaudit_tui.drawing import boxes, pixels
from glyphaudit_tui.drawing.ink import Fitted, cut, labelled, marked, paragraphs, plain
from glyphaudit_tui.look import Depth

_GAP = 2
_SMALLEST, _SMALLEST_WITH_BOXES = 24, 32
"""Pictures go on a further page before their longer side shrinks below this many pixels."""
_SHORT, _LONGEST = 24, 4000
_INPUT_TIER = 13


def _fit(n: int, shape: tuple[int, int], width: int, height: int) -> tuple[float, int]:
    """The largest scale for `n` pictures, each with a title line, and how many then stand in a row."""
    options = []
    for across in range(1, n + 1):
        broad, tall = (width + _GAP) // across - _GAP, (height // math.ceil(n / across) - 1) * 2
        scale = min(broad / shape[0], tall / shape[1])
        # Whole multiples keep every pixel the same size.
        options.append((float(int(scale)) if scale >= 1 else scale, across))
    return max(options)


@dataclass(frozen=True)
class Gallery:
    view: SampleView
    width: int
    height: int
    depth: Depth
    zoom: bool = False

    @property
    def _shape(self) -> tuple[int, int]:
        x0, y0, x1, y1 = window(self.view.panels, self.zoom)
        return x1 - x0, y1 - y0

    @property
    def _has_boxes(self) -> bool:
        return any(panel.boxes for panel in self.view.panels)

    @property
    def _room(self) -> int:
        """The lines left for pictures beside the legend and the first fields."""
        return max(6, self.height - 5)

    @property
    def pages(self) -> list[Sequence[Panel]]:
        """The pictures, split into pages that fit. The first page is the one with the predictions."""
        panels = self.view.panels
        if not panels:
            return [()]
        least = min(1, (_SMALLEST_WITH_BOXES if self._has_boxes else _SMALLEST) / max(self._shape))
        sizes = range(len(panels), 1, -1)
        n = next((n for n in sizes if _fit(n, self._shape, self.width, self._room)[0] >= least), 1)
        return [panels[max(0, end - n) : max(end, n)] for end in range(len(panels), 0, -n)]

    def draw(self, page: int = 0) -> RenderableType:
        pages, fields = self.pages, _fields(self.view)
        panels = pages[page % len(pages)]
        if not panels:
            note = plain(self.view.note, "dim" if self.view.passages else "yellow")
            return Group(*([note] if note else []), fields)
        scale, across = _fit(len(panels), self._shape, self.width, self._room)
        inputs = [panel for panel in panels if panel.kind == "input"]
        masks = panels[len(inputs) :]
        if inputs and masks:
            # Small inputs beside the fields can leave room for the masks at twice the size.
            larger, row = _fit(len(masks), self._shape, self.width, self.height - _INPUT_TIER - 2)
            small, _ = _fit(len(inputs), self._shape, self.width // 2, _INPUT_TIER)
            if larger > scale and small >= min(1, scale):
                tier = Table.grid(padding=(0, 3))
                tier.add_row(Group(*self._rows(inputs, small, len(inputs))), Group(Text(), fields))
                return Group(*self._rows(masks, larger, row), self._key(masks, larger), Text(), tier)
        notes = [plain(self.view.note, "dim")] if self._has_boxes else []
        return Group(*self._rows(panels, scale, across), self._key(masks, scale), fields, *notes)

    def _key(self, masks: Sequence[Panel], scale: float) -> Text:
        notes = [
            self.view.note,
            "zoomed" if self.zoom else "",
            f"1:{1 / scale:.2g}" if 0 < scale < 1 else "",
        ]
        if self._has_boxes:
            return boxes.legend(masks, self.depth)
        key = pixels.legend(masks, self.depth) if masks else Text()
        return key + plain(" · ".join(filter(None, notes)))

    def _rows(self, panels: Sequence[Panel], scale: float, across: int) -> Iterator[Text]:
        width, height = (max(1, int(side * scale)) for side in self._shape)
        slot = max(width, min(_SHORT, (self.width + _GAP) // across - _GAP))
        for start in range(0, len(panels), across):
            blocks = []
            for panel in panels[start : start + across]:
                alike = panel.pixels.shape == self.view.panels[-1].pixels.shape
                shown = window(self.view.panels, self.zoom) if alike else window([panel])
                draw = boxes.lines if panel.boxes else pixels.lines
                block = [
                    cut(_title(panel, slot), slot),
                    *draw(panel.fitted(shown, width, height), self.depth),
                ]
                for line in block:
                    line.truncate(slot, overflow="crop", pad=True)
                blocks.append(block)
            yield from (Text(" " * _GAP, no_wrap=True).join(row) for row in zip(*blocks, strict=True))


def _title(panel: Panel, width: int) -> Text:
    """A picture's title. If it is too long, the metric's name is dropped before the score."""
    name, caption = plain(panel.title), panel.caption
    if panel.kind == "overlay" and name.cell_len + 1 + cell_len(caption) > width:
        caption = "" if panel.boxes else caption.rpartition(" ")[2]
        name = cut(name, max(4, width - len(caption) - 1))
    return Text.assemble((name.plain, "bold"), " ", plain(caption, "dim"))


def _long(text: str, style: str = "") -> Text:
    if len(text) <= _LONGEST:
        return paragraphs(text, style)
    start = cut(paragraphs(text[: 2 * _LONGEST], style), _LONGEST)
    return start.append(f" of {len(text):,} characters", "dim")


def _answers(variants: dict[str, dict[str, str]], width: int) -> RenderableType:
    """The variants' fields: a row for each variant if they are short, or else side by side."""
    keys = list(dict.fromkeys(key for own in variants.values() for key in own))
    rows = [[name, *(own.get(key, "") for key in keys)] for name, own in variants.items()]
    needed = sum(max(map(cell_len, column)) + 2 for column in zip(["", *keys], *rows, strict=True))
    if needed <= width:
        table = Table(box=None, pad_edge=False, header_style="dim")
        for key in ("", *keys):
            table.add_column(plain(key))
        for name, *values in rows:
            table.add_row(plain(name, "bold"), *map(plain, values))
        return table
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True, border_style="dim")
    table.add_column(max_width=_SHORT, overflow="fold")
    for name in variants:
        table.add_column(plain(name), ratio=1, overflow="fold")
    for key in keys:
        values = [own.get(key, "") for own in variants.values()]
        table.add_row(
            plain(key, "dim"), *(_long(one, "cyan" if len(set(values)) > 1 else "") for one in values)
        )
    return table


def _passages(view: SampleView) -> Iterator[RenderableType]:
    for variant, own in groupby(view.passages, lambda one: one.variant):
        yield plain(variant, "bold")
        yield labelled((f"  {one.label}", marked(one.pieces)) for one in own)
        if not view.panels:
            yield Text()


def _fields(view: SampleView) -> RenderableType:
    """The sample's fields. Long shared ones go last, so that a prompt does not hide the answers."""
    short = {key: value for key, value in view.shared.items() if len(value) <= _SHORT and "\n" not in value}
    facts = Text("  ").join(
        Text.assemble(plain(key, "dim"), " ", plain(value)) for key, value in short.items() if value
    )
    kinds: dict[str, dict[str, dict[str, str]]] = {}
    for name, own in view.variants.items() if any(view.variants.values()) else ():
        kinds.setdefault(next(iter(own), "") if len(view.variants) > 2 else "", {})[name] = own
    tables = Fitted(lambda width: Group(*(_answers(variants, width) for variants in kinds.values())))
    long = [(key, _long(value)) for key, value in view.shared.items() if key not in short]
    space = [] if view.panels else [Text()]
    return Group(
        *_passages(view),
        *([facts, *space] if facts else []),
        tables,
        *([Text(), labelled(long)] if long else []),
    )
