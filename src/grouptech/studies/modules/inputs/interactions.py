"""How components interact, from a square matrix, a sheet or a line for each kind, or a list of pairs."""

import re

import numpy as np
import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _, listing, note
from grouptech.studies.modules.inputs.entries import (
    Interactions,
    check_size,
    names_a_kind,
    positions,
    weighed,
)
from grouptech.studies.modules.inputs.layouts import split_lines, with_plain_header
from grouptech.studies.modules.inputs.link_columns import ROLES
from grouptech.studies.modules.inputs.links import read_links
from grouptech.studies.modules.inputs.nameless import matrix_grids
from grouptech.studies.modules.inputs.square import Square, explain_misfit, filled_cells, find_square
from grouptech.tables import Columns, Sheet, TableSource, read_sheet
from grouptech.tables.framing.table import sheet_of
from grouptech.tables.reader import recorded_together, which_sheet
from grouptech.tables.roles import named_headers
from grouptech.tables.settings import reading
from grouptech.tables.sources import is_file
from grouptech.tables.values.names import join_spellings, name_key

_VERSION = re.compile(
    r"(?i)\d|\b(?:old|new|before|after|copy|draft|final|original|sorted|clustered|current|proposed|as.is|to.be|alt|neu)\b"
    r"|\b(?:total|overall|combined|summary|all|dsm|matrix)\b|[新旧原前后总]|副本|方案|综合"
)

Layer = tuple[Sheet, Square]


def is_matrix(sheet: Sheet) -> bool:
    sheet = with_plain_header(sheet)
    return bool(find_square(sheet) or split_lines(sheet))


INTERACTIONS = Columns(
    *ROLES,
    other_shape=is_matrix,
    sheet_names="interactions, interfaces, dsm, mates, 矩阵, 关联矩阵, 交互",
    kinds=["interactions"],
    grids=matrix_grids,
)


def read_interactions(source: TableSource, name: str) -> Interactions:
    if layers := _layer_sheets(source, name):
        note(
            _(
                "Each of these sheets was read as one kind of interaction: {sheets}.",
                sheets=listing(layers, 20),
            )
        )
        return _from_layers(layers)
    sheet = _plain(read_sheet(source, INTERACTIONS, name))
    square = find_square(sheet)
    # Two rows of numbers under "from, to" are square too.
    if square and not (len(square.columns) == sheet.frame.width and sheet.has(INTERACTIONS)):
        return Interactions(square.names, _entries(sheet, square))
    if layers := split_lines(sheet):
        note(
            _("Each component's lines were read as kinds of interaction: {kinds}.", kinds=listing(layers, 20))
        )
        return _from_layers(layers)
    if not sheet.has(INTERACTIONS):
        explain_misfit(sheet)
    return read_links(sheet)


def _plain(sheet: Sheet) -> Sheet:
    # The first rows of a short list can pass for a matrix's second header.
    plain = sheet if sheet.raw_headers[0] and sheet.has(INTERACTIONS) else with_plain_header(sheet)
    sheet.leave_out(sheet.rows.head(len(sheet.rows) - len(plain.rows)), _("a second header row"))
    sheet.account.headers = plain.headers
    return plain


def _layer_sheets(source: TableSource, name: str) -> dict[str, Layer]:
    """The matrices of a workbook that has one for each kind, by the titles of their sheets."""
    if not is_file(source):
        return {}
    grids = {
        str(g.origin.sheet): g for g in matrix_grids(source, name) if g.cells.height > 1 and not g.hidden
    }
    said = reading().sheets.get(name)
    if len(grids) < 2 or (said and ("+" not in said or said in grids)):
        return {}
    if said:
        grids = {
            title: grids[title] for part in said.split("+") for title in named_headers(part, list(grids))
        }
    sheets = {title: _plain(sheet_of(grid, INTERACTIONS, name)) for title, grid in grids.items()}
    layers = {title: (sheet, square) for title, sheet in sheets.items() if (square := find_square(sheet))}
    for title, sheet in sheets.items():
        if layers and title not in layers and (said or names_a_kind(title)):
            explain_misfit(sheet)
    if said:
        layers = layers if len(layers) == said.count("+") + 1 else {}
    elif len(layers) > 1 and not all(map(names_a_kind, layers)):
        layers = _without_total(layers)
        _ask_unless_kinds(layers, name)
    if len(layers) < 2:
        return {}
    recorded_together([sheet for sheet, _square in layers.values()])
    return layers


def _without_total(layers: dict[str, Layer]) -> dict[str, Layer]:
    """Without a sheet that only adds up the others."""
    sums = {title: _sums(layer) for title, layer in layers.items()}
    for title in (title for title in layers if not names_a_kind(title)):
        others = [sums[other] for other in layers if other != title]
        both = pl.concat([*others, sums[title].with_columns(-pl.col("weight"))])
        if (
            len(others) > 1
            and (both.group_by("pair").agg(pl.col("weight").sum())["weight"].abs() < 1e-6).all()
        ):
            note(_('The sheet "{sheet}" is the sum of the others, and was left out.', sheet=title))
            return {other: layer for other, layer in layers.items() if other != title}
    return layers


def _sums(layer: Layer) -> pl.DataFrame:
    names, entries = name_key(pl.Series(layer[1].names)), _entries(*layer)
    return entries.select(
        "weight", pair=names.gather(entries["source"]) + "\n" + names.gather(entries["target"])
    )


def _ask_unless_kinds(layers: dict[str, Layer], name: str) -> None:
    """Matrices of the same components are kinds of interaction, unless their titles speak of versions."""
    names = [set(name_key(pl.Series(square.names))) for _sheet, square in layers.values()]
    shared = len(set.intersection(*names)) / len(set.union(*names))
    others = [title for title in layers if not names_a_kind(title)]
    if others and (shared < 0.8 or any(map(_VERSION.search, others))):
        question = which_sheet([sheet for sheet, _square in layers.values()])
        together = Choice(
            _("a kind of interaction each"), {"sheet": reading().scoped(name, "+".join(layers))}
        )
        raise InputError(question.problem, input=name, choices=[*question.choices, together])


def _from_layers(layers: dict[str, Layer]) -> Interactions:
    spelled = join_spellings(pl.Series([name for _sheet, square in layers.values() for name in square.names]))
    names = spelled.unique(maintain_order=True)
    places, parts = positions(spelled, names), []
    for kind, (sheet, square) in layers.items():
        own, places = np.split(places, [len(square.names)])
        entries = _entries(sheet, square)
        parts.append(
            entries.with_columns(
                source=own[entries["source"]], target=own[entries["target"]], kind=pl.lit(kind)
            )
        )
    return Interactions(names.to_list(), pl.concat(parts))


def _entries(sheet: Sheet, square: Square) -> pl.DataFrame:
    rows, columns, texts = filled_cells(sheet, square)
    check_size(sheet, len(square.names), len(rows))
    sheet.mark_read(*square.labels, *square.columns)
    headers = {place: header for header, place in square.columns.items()}

    def place_of(entry: int) -> tuple[int, str]:
        return max(0, int(rows[entry]) - square.first_row), headers[columns[entry]]

    # The row receives from the column.
    entries = weighed(sheet, pl.DataFrame({"source": columns, "target": rows, "text": texts}), place_of)
    if (entries["target"] > entries["source"]).n_unique() == 1:
        note(_("Only one triangle of the matrix is filled, so each interaction counts in both directions."))
        entries = pl.concat([entries, entries.with_columns(source="target", target="source")])
    return entries
