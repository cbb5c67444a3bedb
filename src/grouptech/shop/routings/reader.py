"""Routings in every shape, as one long table in the order of each part's steps."""

from dataclasses import dataclass, replace

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.exports import in_use, with_codes, with_parent_fields
from grouptech.shop.plants import PLANT, require_one_plant
from grouptech.shop.routings import evidence, matrix, shapes
from grouptech.shop.routings.alternatives import primary_only
from grouptech.shop.routings.amounts import with_amounts
from grouptech.shop.routings.columns import (
    BESIDE_A_MATRIX,
    EVERY_SHAPE,
    LONG,
    PART_FACTS,
    PARTS,
    ROUTE,
    TIMES,
    with_implied_roles,
)
from grouptech.shop.routings.order import in_step_order, rows_in_sequence, with_steps, with_steps_of_orders
from grouptech.shop.routings.outside import bought_in, with_make_or_buy
from grouptech.shop.routings.times import UNIT, TimePer, TimeUnit, with_hours
from grouptech.tables.reader import read_sheet
from grouptech.tables.roles import Columns
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource
from grouptech.tables.values.names import join_spellings
from grouptech.tables.vocabulary import MACHINE

_Operations = tuple[Table, pl.DataFrame, bool, pl.Series | None]
"""The typed sheet; its operations, each with the `position` of its row; if they are ordered; a matrix's machines."""

_FACTS = Columns(*PART_FACTS, PLANT)


def has_other_shape(sheet: Sheet) -> bool:
    named = sheet.has(PARTS) and (shapes.operation_columns(sheet) or shapes.route_header(sheet))
    cornered = sheet.has(PARTS) or sheet.has(Columns(MACHINE)) or len(sheet.headers) > 3
    return bool(named or (cornered and matrix.matrix_columns(matrix.names_first(sheet), BESIDE_A_MATRIX)))


ROUTINGS = Columns(
    *LONG.roles.values(),
    UNIT,
    ROUTE.optional(),
    other_shape=has_other_shape,
    sheet_names="routing, arbeitsplan, 工艺路线",
    kinds=["routings"],
)


@dataclass(frozen=True)
class Routings:
    """Every part's primary routing.

    `frame` has a row for each operation, sorted by part (as first listed) and step: `part`; `step`, a
    number; `machine`, null where blank; `outside`; `extra`, true for the further resources of a step that
    lists several; and `row`. Where the input has them: `time` and `setup` in hours, and the part's
    `quantity`, `lot_size`, `revenue` and `container` on each of its rows.
    """

    frame: pl.DataFrame
    ordered: bool
    """The input states a sequence. Otherwise the steps only follow the order of its rows."""
    time_per: TimePer | None
    """What `time` is for, or None if nothing says. A base quantity is already divided out."""
    table: Table
    machines: pl.Series | None = None
    """For a matrix: all its machines, unused ones included."""
    choices: pl.DataFrame | None = None
    """Where they were asked for: the alternative operations, each with its `variant` (see `choices_in`)."""


def read_routings(
    source: TableSource,
    name: str = "routings",
    *,
    rows: matrix.Rows | None = None,
    time_per: TimePer | None = None,
    time_unit: TimeUnit | None = None,
) -> Routings:
    """Read routings. `time_per` and `time_unit` apply where the table does not state them."""
    return routings_from(read_sheet(source, ROUTINGS, name), rows, time_per, time_unit)


def routings_from(
    sheet: Sheet,
    rows: matrix.Rows | None,
    time_per: TimePer | None,
    time_unit: TimeUnit | None,
    *,
    choose: bool = False,
) -> Routings:
    table, frame, ordered, machines = _operations(with_implied_roles(with_codes(sheet, ROUTINGS)), rows)
    require_one_plant(table, frame, "part", "machine")
    frame, time_per = with_hours(table, frame, time_per, time_unit)
    frame = frame.with_columns(outside=bought_in(table, frame))
    frame, choices = primary_only(frame, table, ordered=ordered, choose=choose)
    return Routings(
        _with_part_facts(in_step_order(frame, table)), ordered, time_per, table, machines, choices
    )


def _operations(sheet: Sheet, rows: matrix.Rows | None) -> _Operations:
    sheet = shapes.with_numbered_repeats(sheet)
    has_parts = sheet.has(PARTS)
    if sheet.has(LONG):
        return _from_long_table(sheet)
    if has_parts and sheet.frame.width > 3:
        sheet = _without_captions(sheet)
    if has_parts and (columns := shapes.operation_columns(sheet)):
        table = in_use(sheet.typed(Columns(*EVERY_SHAPE)))
        operations, time_header = shapes.unpivot_operations(table.sheet, columns)
        table.headers.update({"time": time_header} if time_header else {})
        return table, _beside(table, operations), True, None
    if has_parts and (header := shapes.route_header(sheet)):
        table = in_use(sheet.assign(route=header).typed(Columns(ROUTE, *EVERY_SHAPE, *TIMES)))
        lists = shapes.split_routes(table.frame["route"], certain=True)
        assert lists is not None
        return table, _from_lists(table, lists), True, None
    if body := matrix.matrix_columns(grid := matrix.names_first(sheet), _FACTS):
        return _from_matrix(grid, body, matrix.matrix_rows(grid, body, rows))
    return _from_long_table(sheet)


def _without_captions(sheet: Sheet) -> Sheet:
    """A word that stands alone in the first column, to the left of the parts, heads a section."""
    first, *others = sheet.frame
    if first.name in sheet.matches(PARTS)["part"]:
        return sheet
    alone = pl.select(pl.all_horizontal(column.is_null() for column in others)).to_series()
    return sheet.without_rows(alone, _("headings of sections"))


def _from_long_table(sheet: Sheet) -> _Operations:
    sheet = evidence.with_machines(evidence.with_step_numbers(evidence.with_parts(sheet)))
    sheet = _without_strays(sheet)
    sheet, records = with_parent_fields(with_amounts(sheet), PARTS)
    table = with_make_or_buy(sheet).typed(LONG)
    if records is not None:
        # The other child rows of a bill are its components.
        table = replace(
            table,
            frame=table.frame.with_columns(record=records[sheet.rows.search_sorted(table.frame["row"])]),
        )
        table = table.without_rows(table.frame["machine"].is_null(), _("no operation"))
    table.require_filled("part")
    table = evidence.without_companions(evidence.without_components(in_use(table)))
    routes = table.frame.select(*{"part", "alternative"} & {*table.frame.columns})
    single = "step" not in table and all(rows.is_unique().all() for rows in (routes.head(100), routes))
    if single and (lists := shapes.split_routes(table.frame["machine"], certain=False)) is not None:
        return table, _from_lists(table, lists), True, None
    of_orders = with_steps_of_orders(table)
    table = of_orders or with_steps(table)
    exact = [
        table.sheet.frame[table.headers[role]].alias(role) for role in ("time", "setup") if role in table
    ]
    frame = table.frame.with_columns(
        *exact, machine=shapes.first_of_several(table.frame["machine"])
    ).with_row_index("position")
    return table, frame, "step" in table or rows_in_sequence(table) or of_orders is not None, None


def _without_strays(sheet: Sheet) -> Sheet:
    """A value in an unread column, alone in its row, is no operation of the part above."""
    read = [sheet.frame[header] for headers in sheet.matches(LONG).values() for header in headers]
    if not read or not all(column.has_nulls() for column in read):
        return sheet
    return sheet.without_rows(
        pl.select(pl.all_horizontal(c.is_null() for c in read)).to_series(), _("no operation")
    )


def _from_matrix(sheet: Sheet, body: list[str], rows: matrix.Rows) -> _Operations:
    sheet, body = matrix.without_tallies(sheet, body, rows)
    operations, machines, ordered = matrix.unpivot_matrix(sheet, body, rows)
    sheet.mark_read(sheet.headers[0], *body)
    table = sheet.typed(_FACTS if rows == "parts" else Columns())
    if unused := sorted({*sheet.headers[1:]} - {*body, *table.headers.values()}):
        note(_("These columns were not read as part of the matrix: {headers}.", headers=listing(unused)))
    operations = operations.with_columns(pl.col("step").fill_null(pl.int_range(pl.len())))
    return table, operations.hstack(table.frame[operations["position"]]), ordered, machines


def _beside(table: Table, operations: pl.DataFrame) -> pl.DataFrame:
    """Operations with the other columns of their rows. A row without any keeps its part."""
    table.require_filled("part")
    rest = table.frame.drop("machine", "step", "time", "setup", strict=False).with_row_index("position")
    frame = rest.join(operations, on="position", how="left", maintain_order="left_right")
    return frame.with_columns(pl.col("step").fill_null(1), machine=join_spellings(frame["machine"]))


def _from_lists(table: Table, lists: pl.Series) -> pl.DataFrame:
    operations = shapes.explode_lists(lists, "machine")
    for role in ("time", "setup"):
        if role not in table:
            continue
        times = shapes.split_times(table.frame[role])
        for position in (times.list.len() != lists.list.len()).arg_true().head(1):
            note(
                _(
                    '"{header}" was left out: row {row} does not have one time for each operation.',
                    header=table.headers[role],
                    row=table.frame["row"][position],
                )
            )
            break
        else:
            each = shapes.explode_lists(times, role)
            operations = operations.join(each, on=["position", "step"], how="left", maintain_order="left")
    return _beside(table, operations)


def _with_part_facts(frame: pl.DataFrame) -> pl.DataFrame:
    facts = [role.name for role in PART_FACTS if role.name in frame.columns and frame[role.name].count()]
    if "quantity" in facts:
        uneven = frame.filter(pl.col("quantity").max().over("part") > pl.col("quantity").min().over("part"))
        if uneven.height:
            note(
                _(
                    "Where a part's steps have different quantities, its first step's is used: {parts}.",
                    parts=listing(uneven["part"].unique(maintain_order=True)),
                )
            )
    times = [role for role in ("time", "setup") if role in frame.columns]
    firsts = [pl.col(name).drop_nulls().first().over("part") for name in facts]
    return frame.select("part", "step", "machine", "outside", "extra", *times, *firsts, "row")
