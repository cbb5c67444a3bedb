"""Tables about machines: what the plant owns, their types, and where each stands."""

import re
from dataclasses import replace

import polars as pl

from grouptech.core.messages import _
from grouptech.shop.plants import PLANT, require_one_plant
from grouptech.shop.routings.times import PeriodRole
from grouptech.tables.clues import is_open, says, taken, unclaimed, which_column
from grouptech.tables.reader import all_sheets, read_sheet, read_table
from grouptech.tables.roles import Columns, Role
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource
from grouptech.tables.values.units import HOURS_IN, time_unit_in, words_of
from grouptech.tables.vocabulary import MACHINE, PART

_SHEET_NAMES = (
    "machines, work centers, machine centers, equipment, maschinen, arbeitsplätze, 设备, 设备清单, 工作中心"
)
_COPIES = Role(
    "copies",
    "number of machines, no of machines, machine count, num available, number available, anzahl, 台数, 设备数量",
    weak="count, quantity, qty, units, number, available, menge, 数量",
    kind="number",
    required=False,
    minimum=0,
    keywords=r"(?:no|number|qty|count|anzahl)\W+(?:of )?(?:mach|masch|installed|units|copies)"
    r"|(?:machine|unit)s? (?:qty|quantity)",
)
_NO_COPIES = (
    r"shift|crew|operator|people|person|day|hour|age\b|year|ax[ie]s|prio|width|depth|length|area|\(m|\b[xy]\b|cell|group|dep"
    r"|bay|floor|line|cost|rate|schicht|tag|bedien|mitarb|班|人|天|年|长|宽|面积|单元|车间"
)
MACHINES = Columns(
    MACHINE,
    _COPIES,
    PeriodRole(
        "hours",
        "hours available, available hours, available time, minutes available, available minutes, hours per copy, "
        "hours per machine, verfügbare stunden, 可用工时, 可用小时, 可用时间",
        weak="capacity, capacity hours, capacity minutes, hrs, stunden, kapazität, 产能, 工时, 能力",
        keywords=r"^(?!.*(?:%|used|load|cost|rate)).*(?:capacity|kapazität|avail\w* (?:hours|hrs)|可用工?时"
        r"|\b(?:hours|hrs)\b.*\beach\b)",
        kind="hours",
        required=False,
        minimum=0,
    ),
    Role(
        "cost",
        "price, purchase price, purchase cost, investment, capex, preis, kosten, anschaffungskosten, 价格, 单价, "
        "购置费, 购置成本, 成本",
        kind="number",
        required=False,
        minimum=0,
        scaled=True,
    ),
    Role(
        "fixed",
        "cannot be moved, cannot move, immovable, unmovable, not movable, monument, ortsfest, 不可移动, 固定",
        kind="flag",
        required=False,
    ),
    Role("movable", "moveable, can be moved, can move, versetzbar, 可移动", kind="flag", required=False),
    Role(
        "reliability",
        "uptime, zuverlässigkeit, 可靠性, 可靠度",
        weak="availability, verfügbarkeit, 可用率",
        kind="number",
        required=False,
        minimum=0,
    ),
    PLANT,
    sheet_names=_SHEET_NAMES,
)
TYPES = Columns(
    MACHINE,
    Role(
        "type",
        "machine type, typ, maschinentyp, 类型, 设备类型",
        weak="machine group, class, category, kind, group, 类别, 设备组",
    ),
    sheet_names=f"types, machine types, {_SHEET_NAMES}",
)
_CELL = Role(
    "cell",
    "zelle, 单元, 制造单元",
    weak="current cell, department, dept, abteilung, 部门, 车间, 工段, area, shop, bereich, location, group, 区域, 班组",
)
PLAN = Columns(
    MACHINE,
    _CELL,
    _COPIES.but(weak=""),
    Role("own_parts_only", "仅供本单元", kind="flag", required=False),
    sheet_names=f"plan, current, layout, departments, 现状, {_SHEET_NAMES}",
)
_FAMILIES = Columns(PART, _CELL.but(weak=""))
_FAMILY_SHEET = Role("parts", "teile, 零件")


def machines_from(sheet: Sheet) -> Table:
    """`machine` and, where given, `copies`, `hours` of one copy, `cost`, `fixed` and `reliability`."""
    table = _with_copies(sheet).typed(MACHINES)
    table.require_filled("machine")
    require_one_plant(table, table.frame, "machine")
    frame = table.frame.drop("plant", strict=False)
    if "copies" in table:
        for row, copies in frame.filter(pl.col("copies") % 1 != 0).select("row", "copies").head(1).rows():
            problem = _(
                "{header} is {value:g}, but must be a whole number.",
                header=table.headers["copies"],
                value=copies,
            )
            raise table.error(problem, row, "copies")
    if "hours" in table:
        # In "Capacity per day", the day is the period and not the unit.
        unit = time_unit_in(table.headers["hours"]) or "h"
        frame = frame.with_columns(pl.col("hours") * min(HOURS_IN[unit], 1))
    if "movable" in table and "fixed" not in table:
        frame = frame.with_columns(fixed=~pl.col("movable"))
    return replace(table, frame=frame)


def _with_copies(sheet: Sheet) -> Sheet:
    """Small whole numbers under an unknown header may count the machines, which changes every load."""
    if not is_open(sheet, MACHINES, "copies"):
        return sheet
    for header in sheet.matches(MACHINES).get("hours", ()) if "hours" not in sheet.chosen(MACHINES) else ():
        # Some systems call the number of machines their capacity. None is there for one hour in all.
        few = {cell.partition(".")[0] for cell in sheet.sample(header)}
        if "1" in few and few <= {*"123456"} and not time_unit_in(header):
            return taken(sheet.assign(hours=""), copies=header)
    counts = [
        header
        for header in unclaimed(sheet, MACHINES)
        if all(re.fullmatch(r"[1-9]|[1-3]\d", cell) for cell in sheet.sample(header))
        and {"1", "2", "3"} & {*sheet.sample(header)}
        and sheet.sample(header)[:4] not in ([*"1234"], [*"123"])
        and not re.search(_NO_COPIES, words_of(header))
    ]
    named = [header for header in counts if says(header, "machine") or re.search("台", header)]
    if len(named) == 1:
        return taken(sheet, copies=named[0])
    if varied := [header for header in counts if {*sheet.sample(header)} != {"1"}]:
        raise which_column(sheet, "copies", varied)
    return sheet


def read_types(source: TableSource, name: str) -> pl.DataFrame:
    """`machine, type`, one row for each machine that has a type."""
    table = read_table(source, TYPES, name)
    frame = table.frame.drop_nulls().unique(["machine", "type"], keep="first", maintain_order=True)
    for row, machine in frame.filter(~pl.col("machine").is_first_distinct()).select("row", "machine").rows():
        raise table.error(_("{machine} is given a second type.", machine=machine), row, "type")
    return frame.drop("row")


def read_plan(source: TableSource, name: str) -> tuple[Table, pl.DataFrame | None]:
    """Where each machine stands; and from a saved plan's workbook, the `cell` of each `part`."""
    sheet = read_sheet(source, PLAN, name)
    table = sheet.typed(PLAN)
    table.require_filled("machine")
    for other in all_sheets(source, _FAMILIES, f"{name}.parts") if sheet.origin.sheet else ():
        if _FAMILY_SHEET.rank(other.origin.sheet or "") is not None and other.has(_FAMILIES):
            return table, other.typed(_FAMILIES).frame.drop_nulls()
    return table, None
