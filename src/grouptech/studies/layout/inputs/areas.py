"""The table of what stands in the hall: each row's size, its limits, and where it is today."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note
from grouptech.shop.machines import MACHINES
from grouptech.studies.layout.floor import NOWHERE, ROUNDING, Block
from grouptech.studies.layout.inputs.hall import hall_for, hall_row
from grouptech.studies.layout.inputs.lengths import hall_size, header_metres, metres_in
from grouptech.tables import Columns, Role, Sheet, Table, TableSource, read_sheet
from grouptech.tables.values.kinds import could_be
from grouptech.tables.values.numbers import to_flags
from grouptech.tables.values.units import words_of
from grouptech.tables.vocabulary import MACHINE

MAX_BLOCKS = 400
_LENGTHS = ("width", "depth", "min_side", "x", "y")
TOTAL = Role("total", "sum, grand total, summe, gesamt, 合计, 总计, 小计")
Row = dict[str, Any]


class _Measure(Role):
    """A role whose header may end in its unit, as `width_mm` and `Area sq ft` do."""

    def rank(self, header: str) -> int | None:
        words = words_of(header).split() if header_metres(header) else []
        ranks = [
            Role.rank(self, text) for text in (header, " ".join(words[:-1]), " ".join(words[:-2])) if text
        ]
        return next((rank for rank in ranks if rank is not None), None)


def _measure(name: str, headers: str, weak: str = "", minimum: float | None = 0) -> Role:
    return _Measure(name, headers, weak, kind="number", required=False, minimum=minimum)


def has_sizes(sheet: Sheet) -> bool:
    found = sheet.matches(AREAS).keys()
    return bool(found & {"name", "machine"}) and ("area" in found or {"width", "depth"} <= found)


AREAS = Columns(
    Role("name", "block, asset, asset tag, bezeichnung, 名称, 区域名称, 资产", required=False),
    MACHINE.optional(
        weak=f"{MACHINE.weak}, department, dept, department name, cell, zone, activity, facility, room, "
        "abteilung, bereich, 部门, 部门名称, 车间, 工段, 单元, 区域, 作业单位, id"
    ),
    _measure(
        "area",
        "floor area, area needed, required area, area required, fläche, 面积, 占地面积, 所需面积",
        "space, size, footprint, sqm, m2",
    ),
    _measure("width", "breite, 宽, 宽度", "w"),
    _measure("depth", "tiefe, 深, 深度, 进深", "length, länge, 长, 长度, d, l"),
    _measure(
        "max_aspect", "max aspect ratio, maximum aspect ratio, aspect ratio, 长宽比, 最大长宽比", "aspect", 1
    ),
    _measure("min_side", "minimum side, shortest side, min width, minimum width, 最小边长, 最短边, 最小宽度"),
    _measure(
        "x", "x today, today x, current x, x position, pos x, x coordinate, x坐标, 横坐标", minimum=None
    ),
    _measure(
        "y", "y today, today y, current y, y position, pos y, y coordinate, y坐标, 纵坐标", minimum=None
    ),
    MACHINES.roles["fixed"],
    MACHINES.roles["movable"],
    MACHINES.roles["copies"],
    other_shape=has_sizes,
    sheet_names="areas, footprints, floor, layout, departments, blocks, flächen, 面积, 占地, 布局, 部门, 区块",
)


@dataclass(frozen=True)
class Areas:
    hall: tuple[float, float]
    blocks: list[Block]
    rows: list[Row]
    """The row of each block. Copies may share one."""
    table: Table
    open_air: bool = False
    """Nothing says how large the hall is, or where anything stands: `hall` is only room enough to search in."""
    hall_guess: str = ""
    """The sentence which says that the hall's size was taken from today's floor."""

    @property
    def names(self) -> list[str]:
        """All that the flows may call the blocks."""
        return list(
            dict.fromkeys(row[role] for role in ("name", "machine") for row in self.rows if row[role])
        )

    def called(self, name: str | None) -> list[int]:
        """The block of this name, or the copies of this machine."""
        found = [block for block, row in enumerate(self.rows) if name and row["name"] == name]
        if len({self.rows[block]["row"] for block in found}) > 1 and (
            "name" in self.table or MACHINE.rank(self.table.headers["machine"]) is None
        ):
            raise self.error(_("{name} is listed twice. Give each block its own name.", name=name), found[-1])
        return found or [block for block, row in enumerate(self.rows) if name and row["machine"] == name]

    def error(self, problem: str, block: int | None = None) -> InputError:
        return self.table.error(
            problem, self.rows[block]["row"] if block is not None and block < len(self.rows) else None
        )


def read_areas(source: TableSource, hall: str | Sequence[float] | None, *, own_file: bool) -> Areas:
    sheet = read_sheet(source, AREAS, "areas")
    if not own_file and not has_sizes(sheet):
        raise InputError(
            _("The size of each block is needed. Add --areas FILE, with name and area."),
            input="areas",
            option="areas",
        )
    table = _typed(without_totals(sheet, sheet.headers[0]))
    frame = in_metres(table)
    if "movable" in table and "fixed" not in table:
        frame = frame.with_columns(fixed=~pl.col("movable"))
    if (count := frame["copies"].fill_null(1).sum() if "copies" in table else frame.height) > MAX_BLOCKS:
        raise table.error(
            _("there are {count:,.0f} blocks; the limit is {most}.", count=count, most=MAX_BLOCKS)
        )
    rows: list[Row] = [dict.fromkeys(AREAS.roles) | row for row in frame.iter_rows(named=True)]
    for position, row in enumerate(rows):
        row["name"] = row["name"] or row["machine"] or _description(table, position)
        if row["name"] is None:
            raise table.error(_("the row has no name."), row["row"])
    given = None if hall is None else hall_size(hall, feet_nearby=metres_in("ft") in _units(table).values())
    walls = hall_row(table, rows, given)
    size = given or ((walls["width"], walls["depth"]) if walls else (inf, inf))
    placed = [(block, row) for row in rows if row is not walls for block in _blocks(table, row, size)]
    blocks, unknown = [block for block, _row in placed], size[0] == inf
    if squares := [
        block.name for block, row in placed if row["x"] is not None and block.area and not row["width"]
    ]:
        note(
            _(
                "These have a position but no width and depth, so they stand as squares: {names}.",
                names=listing(squares),
            )
        )
    open_air = unknown and all(row["x"] is None for row in rows)
    size, guess = hall_for(blocks) if unknown else (size, "")
    return Areas(size, blocks, [row for _block, row in placed], table, open_air, guess)


def _description(table: Table, position: int) -> str | None:
    """What is no machine, such as the hall or an office, is often named only in a column of descriptions."""
    sheet = table.sheet
    for header in sheet.headers:
        unread = header not in table.headers.values()
        if unread and (text := sheet.text(header)[position]) and not could_be("number", [text]):
            sheet.mark_read(header)
            return str(text)
    return None


def in_metres(table: Table) -> pl.DataFrame:
    return table.frame.with_columns(
        pl.col(role) * unit ** (1 + (role == "area")) for role, unit in _units(table).items()
    )


def without_totals(sheet: Sheet, header: str) -> Sheet:
    names = sheet.text(header)
    totals = [name for name in names.drop_nulls().unique() if TOTAL.rank(name) == 0]
    return sheet.without_rows(names.is_in(totals), _("totals")) if totals else sheet


def _typed(sheet: Sheet) -> Table:
    found = sheet.matches(AREAS)
    if "area" in found and not found.keys() & {"name", "machine"} and found["area"] == sheet.headers[:1]:
        # "Area" also heads the names of areas.
        sheet = sheet.assign(name=sheet.headers[0])
    if "name" not in found and [MACHINE.rank(h) is not None for h in found.get("machine", [])] == [True] * 2:
        # An asset's number beside its work centre. The flows may use either.
        name, machine = sorted(found["machine"], key=lambda header: -sheet.text(header).n_unique())
        sheet = sheet.assign(name=name, machine=machine)
    if not has_sizes(sheet):
        needed = ["area"] * ("area" not in found and not {"width", "depth"} <= found.keys())
        needed += ["name"] * (not found.keys() & {"name", "machine"})
        return sheet.typed(
            Columns(*(role.but(required=role.name in needed) for role in AREAS.roles.values()))
        )
    if not (found.keys() | sheet.chosen(AREAS).keys()) & {"fixed", "movable"} and "x" in found:
        for header in (header for header in sheet.headers if [header] not in found.values()):
            if (cells := sheet.text(header).drop_nulls()).len() and not to_flags(cells).has_nulls():
                choices = [
                    sheet.column_choice(_("yes means that it stays"), fixed=header),
                    sheet.column_choice(_("yes means that it may move"), movable=header),
                    sheet.column_choice(_("everything may move"), fixed=""),
                ]
                raise sheet.question(_('"{header}" may say which blocks are fixed.', header=header), choices)
    return sheet.typed(AREAS)


def _units(table: Table) -> dict[str, float]:
    """The metres in each column's unit. A column that names none is in the unit of the others."""
    said = {role: header_metres(table.headers[role]) for role in ("area", *_LENGTHS) if role in table}
    stated = set(filter(None, said.values()))
    if len(stated) > 1 and None in said.values():
        bare = listing(table.headers[role] for role, unit in said.items() if unit is None)
        raise table.error(
            _("the columns are in different units. Add the unit to {headers} too.", headers=bare)
        )
    return {role: unit or min(stated, default=1.0) for role, unit in said.items()}


def _blocks(table: Table, row: Row, hall: tuple[float, float]) -> list[Block]:
    """The copies of one row, side by side from its position."""
    name, width, depth, x, y = (row[role] for role in ("name", "width", "depth", "x", "y"))
    if problem := _fault(row):
        raise table.error(problem.format(name=name), row["row"])
    area, fixed = row["area"] or (width or 0) * (depth or 0), bool(row["fixed"])
    limited = row["area"] and not fixed and (row["max_aspect"] or row["min_side"])
    if width and not limited and abs(area - width * depth) > ROUNDING * area:
        problem = _(
            "{name} has an area of {area:g}, but its width and depth make {product:g}.",
            name=name,
            area=area,
            product=width * depth,
        )
        choices = [
            table.sheet.column_choice(_("keep the widths and depths"), area=""),
            table.sheet.column_choice(_("keep the areas"), width="", depth=""),
        ]
        raise table.sheet.question(problem, choices, table.sheet.rows.index_of(row["row"]))
    footprint = (width, depth) if width and not limited else None
    if x is not None and not width:
        # As near to a square as the walls allow.
        width = min(max(area**0.5, area / max(hall[1] - y, 1e-9)), max(hall[0] - x, 0)) or area**0.5
        depth = area / width if width else 0.0
    footprint = (width, depth) if fixed else footprint
    area = footprint[0] * footprint[1] if footprint else area
    block = Block(name, area, footprint, row["max_aspect"] or inf, row["min_side"] or 0.0, fixed=fixed)
    copies = range(1 if row["copies"] is None else int(row["copies"]))
    return [
        block._replace(today=NOWHERE if x is None else (x + copy * width, y, width, depth)) for copy in copies
    ]


def _fault(row: Row) -> str | None:
    if (row["x"] is None) != (row["y"] is None):
        return _("{name} needs both x and y, or neither.")
    if bool(row["width"]) != bool(row["depth"]):
        return _("{name} needs both a width and a depth, or only an area.")
    if row["fixed"] and row["x"] is None:
        return _("{name} is fixed, so it needs its x and y.")
    if not (row["area"] or row["width"]) and (row["x"] is None or not row["fixed"]):
        return _(
            "{name} needs an area, or a width and a depth. Only a fixed point, such as a door, has no size."
        )
    if (row["copies"] or 0) % 1:
        return _("{name} needs a whole number of copies.")
    return None
