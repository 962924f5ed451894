"""Tables of a folder that only repeat another: in a second format, or some of its rows or columns."""

import posixpath

from glyphaudit.meaning import ids, paths, titles
from glyphaudit.meaning.folder.items import Item

_MOST_COMPARED = 50


def without_copies(items: list[Item]) -> list[Item]:
    """The items in only one format, where the same tables were saved in two."""
    by_format: dict[str, list[Item]] = {}
    for item in items:
        by_format.setdefault(posixpath.splitext(item.path)[1], []).append(item)
    if len(by_format) < 2 or any(item.table is None for item in items):
        return items
    sizes = {sum(len(item.table or ()) for item in own) for own in by_format.values()}
    stems = [{posixpath.splitext(item.path)[0] for item in own} for own in by_format.values()]
    is_split_otherwise = len(set(map(len, stems))) > 1
    are_copies = len(sizes) == 1 and (is_split_otherwise or all(own == stems[0] for own in stems))
    return min(by_format.values(), key=len) if are_copies else items


def without_excerpts(items: list[Item]) -> list[Item]:
    """The items without any table that only repeats some rows or columns of another in its folder."""
    if len({item.table.header for item in items if item.table}) < 2 or len(items) > _MOST_COMPARED:
        return items
    return [item for item in items if not any(_is_excerpt(item, other) for other in items)]


def without_selections(items: list[Item]) -> list[Item]:
    """The items without a table such as ours_errors.csv, which holds some rows of ours.csv."""
    if len(items) > _MOST_COMPARED:
        return items
    return [item for item in items if not any(_is_selection(item, other) for other in items)]


def _is_selection(item: Item, other: Item) -> bool:
    part, whole = item.table, other.table
    if not part or not whole or part.header != whole.header or len(part) * 2 > len(whole):
        return False
    stem, longer = (posixpath.splitext(one.path)[0] for one in (other, item))
    if not longer.startswith(stem) or paths.without_axes(longer) != longer or not item.ids:
        return False
    rows, all_rows = (set(zip(*map(table.column, part.header), strict=True)) for table in (part, whole))
    return rows <= all_rows


def _is_excerpt(item: Item, other: Item) -> bool:
    part, whole = item.table, other.table
    if not part or not whole or not item.ids or posixpath.dirname(item.path) != posixpath.dirname(other.path):
        return False
    if paths.columns([item.name, other.name]).keys() - {f"{paths.PATH_PART} 1"}:
        return False  # another seed or split
    shared = [title for title in part.header if whole.has(title)]
    has_fewer_columns = 1 < len(shared) == len(part.header) < len(whole.header)
    is_other_form = part.header != whole.header and len(part) < len(whole) and item.results <= other.results
    if not has_fewer_columns and not (is_other_form and titles.of_quality(shared)):
        return False
    compared = [*filter(ids.is_id_title, shared), *titles.of_quality(shared)] if is_other_form else shared
    own, others = (set(zip(*map(table.labels, compared), strict=True)) for table in (part, whole))
    return own <= others
