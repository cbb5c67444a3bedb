"""The sorted matrix as a sheet: modules boxed, and each cell shaded by its kind of interaction."""

from functools import cache
from itertools import cycle
from typing import TYPE_CHECKING, Any

import polars as pl

from grouptech.core.messages import _

if TYPE_CHECKING:
    from grouptech.report.excel import Workbook

_FILLS = ("#9ECAE1", "#FDBE85", "#A1D99B", "#F4B6D2", "#FFE680", "#BCBDDC", "#9EDAE5", "#D9C3A5")
_SEVERAL, _DIAGONAL, _MODULE = "#C8C8C8", "#404040", "#F3F6FA"
_NAMES = 2


def write_matrix(placed: pl.DataFrame, cells: pl.DataFrame, book: "Workbook") -> None:
    """`placed` has `component, module` in order, and `cells` is as from `matrix_cells`."""
    from rich.cells import cell_len

    from grouptech.report.excel import cell_text

    sheet, names, modules = (
        book.add_sheet(_("Sorted matrix")),
        placed["component"].to_list(),
        placed["module"].to_list(),
    )
    kinds = cells["kinds"].explode().drop_nulls().unique().sort().to_list()
    fills, style = dict(zip(kinds, cycle(_FILLS))), cache(book.style)

    def write(row: int, column: int, value: str | float | None, **look: Any) -> None:
        if isinstance(value, str):
            sheet.write_string(row, column, cell_text(value), style(**look))
        else:
            sheet.write(row, column, value, style(**look))

    heading = {"bold": True, "bg_color": "#1F4E79", "font_color": "#FFFFFF", "valign": "bottom"}
    for place, name in enumerate([_("Component"), _("Module"), *names]):
        write(0, place, name, **heading, **({"rotation": 90, "align": "center"} if place >= _NAMES else {}))
    for row, (name, module) in enumerate(zip(names, modules, strict=True)):
        for place, text in enumerate((name, module)):
            write(row + 1, place, text, top=int(modules[row - 1] != module))
        for column in range(len(names)):
            if look := _box(modules, row, column):
                write(row + 1, _NAMES + column, None, **look)
    for row, column, value, own, harmful in cells["row", "column", "value", "kinds", "harmful"].iter_rows():
        look = _box(modules, row, column) | {"align": "center", "text_wrap": True, "font_size": 8}
        look["bg_color"] = fills[own[0]] if len(own) == 1 else _SEVERAL
        write(
            row + 1,
            _NAMES + column,
            value,
            **look,
            **({"font_color": "#C00000", "bold": True} if harmful else {}),
        )

    legend = [*fills.items(), *[(_("several kinds"), _SEVERAL)] * (cells["kinds"].list.len() > 1).any()]
    last, longest = _NAMES + len(names) - 1, min(max(map(cell_len, names)), 40)
    for row, (kind, fill) in enumerate(legend if any(kinds) else []):
        # A text box holds no cells, so the sheet can be read back as a matrix.
        box = {"width": 130, "height": 24, "y_offset": 26 * row, "fill": {"color": fill}}
        sheet.insert_textbox(1, last + 2, kind or "–", box)
    sheet.set_column(0, _NAMES - 1, longest + 8)
    sheet.set_column(_NAMES, last, 10 if any(kinds) else 4)
    sheet.set_default_row(max(15, 3 + 11 * cells["kinds"].list.len().to_numpy().max(initial=1)))
    sheet.set_row(0, 20 + 6 * longest)
    sheet.freeze_panes(1, _NAMES)
    sheet.set_landscape()


def _box(modules: list[str], row: int, column: int) -> dict[str, Any]:
    """The fill and the outline of a cell within a module."""
    if modules[row] != modules[column]:
        return {}
    neighbours = {"top": row - 1, "bottom": row + 1, "left": column - 1, "right": column + 1}
    edges = {
        side: 2
        for side, at in neighbours.items()
        if not 0 <= at < len(modules) or modules[at] != modules[row]
    }
    return {"bg_color": _DIAGONAL if row == column else _MODULE, **edges}
