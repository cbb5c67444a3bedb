"""The trips between places: from a list, from a from-to chart, or from routings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _, flag, listing, note
from grouptech.shop.building import shop_of, side_tables
from grouptech.shop.model import Shop
from grouptech.shop.routings.logged import ROUTINGS_OR_LOG, read_routings_or_log
from grouptech.shop.routings.matrix import Rows
from grouptech.shop.routings.reader import Routings
from grouptech.shop.routings.times import PERIODS_IN_A_YEAR, PeriodRole, period_in
from grouptech.studies.layout.inputs.areas import TOTAL, Areas, has_sizes, without_totals
from grouptech.tables import Columns, Role, Sheet, Table, TableSource, read_sheet
from grouptech.tables.roles import named_headers
from grouptech.tables.settings import reading
from grouptech.tables.values.kinds import could_be
from grouptech.tables.values.names import join_spellings, name_key

_SOURCE = Role(
    "source",
    "from, origin, from department, from dept, from machine, from work center, from area, von, quelle, 从, 起点, "
    "来源, 出发地, 起始部门",
)
_TARGET = Role(
    "target",
    "to, destination, to department, to dept, to machine, to work center, to area, nach, senke, ziel, 至, 到, "
    "终点, 目的地, 去向, 目的部门",
)
_TRIPS = PeriodRole(
    "trips",
    "number of trips, moves, loads, fahrten, transporte, 次数, 搬运次数, 趟数, 运输次数",
    weak="flow, frequency, pallets, containers, count, volume, quantity, qty, weight, menge, 物流量, 搬运量, 流量, 数量",
    kind="number",
    minimum=0,
)
_LIST = Columns(_SOURCE, _TARGET, _TRIPS)
_CORNER = Role("from to", "von nach, 从至, 从到")
_DOCKS = {
    "receiving": Role(
        "receiving", "receiving dock, goods in, inbound, incoming, wareneingang, 收货, 收货区, 收货口, 进货口"
    ),
    "shipping": Role(
        "shipping",
        "shipping dock, goods out, outbound, dispatch, despatch, versand, warenausgang, 发货, 发货区, 发货口, 出货口",
    ),
}
_WORKING_DAYS = 250


def _is_routing(sheet: Sheet) -> bool:
    assert ROUTINGS_OR_LOG.other_shape
    if sheet.has(ROUTINGS_OR_LOG):
        return True
    # Parts with steps or times are routings. Their reader finds the machines by their values, or asks.
    found = sheet.matches(ROUTINGS_OR_LOG).keys()
    operations = "part" in found and bool(found & {"step", "time", "setup"})
    return not has_sizes(sheet) and (operations or ROUTINGS_OR_LOG.other_shape(sheet))


def _is_chart(sheet: Sheet) -> bool:
    """The names down its side are also along its top. The first may only send, and the last only receive."""
    if _CORNER.rank(sheet.headers[0]) is not None:
        return len(sheet.headers) > 1
    down = set(name_key(sheet.text(sheet.headers[0]).head(2000).drop_nulls()))
    across = set(name_key(pl.Series(sheet.headers[1:], dtype=pl.String)))
    return len(down & across) >= max(1, len(down) / 2, len(across) / 3)


FLOWS = Columns(
    *_LIST.roles.values(),
    *(role.optional() for role in ROUTINGS_OR_LOG.roles.values() if role.name not in _LIST.roles),
    other_shape=lambda sheet: _is_chart(sheet) or sheet.has(Columns(_SOURCE, _TARGET)) or _is_routing(sheet),
    sheet_names=f"flows, from-to, trips, 物流, 从至表, {ROUTINGS_OR_LOG.sheet_names}",
    kinds=ROUTINGS_OR_LOG.kinds,
)


class Moves(NamedTuple):
    """Trips from one numbered place to another."""

    source: Ints
    target: Ints
    trips: Floats
    part: Ints
    """What is moved. Without routings, its source stands in."""


@dataclass(frozen=True)
class Flows:
    places: list[str]
    moves: Moves
    header: str
    """That of the trips or the demand, which may name their period."""
    shop: Shop | None = None
    """With routings. The places are then its machines, and after them the docks."""
    docks: Sequence[int | None] = ()
    """With routings: the places where parts arrive and leave."""

    def periods_a_year(self) -> float:
        period = period_in(self.header)
        if period in PERIODS_IN_A_YEAR:
            return PERIODS_IN_A_YEAR[period]
        if period is None:
            note(_("The trips are taken as those of a year. If they are a week's, add --per-year 52."))
            return 1
        note(
            _(
                "A year is taken as {count} working days of one shift. Change it with --per-year.",
                count=_WORKING_DAYS,
            )
        )
        return _WORKING_DAYS


def read_flows(
    source: TableSource,
    demand: TableSource | None,
    areas: Areas,
    docks: dict[str, str | None],
    outside: list[str],
    rows: Rows | None,
) -> Flows:
    sheet = read_sheet(source, FLOWS, "flows")
    listed = sheet.has(Columns(_SOURCE, _TARGET)) and not sheet.has(ROUTINGS_OR_LOG)
    of_parts = "part" in sheet.matches(ROUTINGS_OR_LOG) and not sheet.matches(_LIST).keys() & {
        "source",
        "target",
    }
    if not listed and not _is_chart(sheet) and (of_parts or _is_routing(sheet)):
        if sheet.origin.sheet is not None:
            reading().sheets["flows"] = sheet.origin.sheet
        routes = read_routings_or_log(source, "flows", rows, "piece", None, choose=True)
        return _from_routings(routes, side_tables(source, routes, demand, None), areas, docks, outside)
    for option in (name for name, value in {"demand": demand, **docks}.items() if value is not None):
        raise InputError(_("{option} needs routings as the flows.", option=flag(option)), option=option)
    sheet = without_totals(sheet, sheet.headers[0])
    frame, header = _from_chart(sheet) if not listed and _is_chart(sheet) else _from_list(sheet)
    ends = join_spellings(pl.concat([frame["source"], frame["target"]]))
    places = ends.unique(maintain_order=True)
    start, end = ends.cast(pl.Enum(places)).to_physical().to_numpy().astype(np.int64).reshape(2, -1)
    return Flows(places.to_list(), Moves(start, end, frame["trips"].to_numpy(), start), header)


def _from_list(sheet: Sheet) -> tuple[pl.DataFrame, str]:
    found = sheet.matches(_LIST)
    others = [header for header in sheet.headers if [header] not in found.values()]
    if "trips" not in found and not any(could_be("number", sheet.sample(header)) for header in others):
        table = sheet.typed(Columns(_SOURCE, _TARGET))
        note(_("{place} has no column of trips, so each row is one trip.", place=sheet.origin))
        table.require_filled("source", "target")
        return table.frame.with_columns(trips=1.0), ""
    table = sheet.typed(_LIST)
    table = table.without_rows(table.frame["trips"].fill_null(0) == 0, _("no trips"))
    table.require_filled("source", "target")
    return table.frame, table.headers["trips"]


def _from_chart(sheet: Sheet) -> tuple[pl.DataFrame, str]:
    corner, *headers = sheet.headers
    senders = sheet.names(corner)
    pieces = [pl.DataFrame(schema={"source": pl.String, "target": pl.String, "trips": pl.Float64})]
    for header in (header for header in headers if TOTAL.rank(header) is None):
        # The diagonal is often crossed out.
        own = (name_key(senders) == name_key(pl.Series([header]))[0]).fill_null(False)
        if not own.any() and not could_be("number", sheet.sample(header)):
            continue
        trips = sheet.numbers(header, sheet.frame[header].clone().scatter(own.arg_true(), None)).fill_null(0)
        for position in ((trips < 0) | ((trips > 0) & senders.is_null())).arg_true().head(1):
            raise sheet.error(_("trips need a name beside them, and cannot be below 0."), position, header)
        pieces.append(pl.DataFrame({"source": senders, "target": header, "trips": trips}).filter(trips > 0))
        sheet.mark_read(corner, header)
    frame = pl.concat(pieces)
    if frame.height and set(frame.rows()) == set(frame.select("target", "source", "trips").rows()):
        note(_("The chart is symmetric. Both halves count, each as the trips in one direction."))
    return frame, " ".join([corner, *(str(cell) for line in sheet.titles for cell in line if cell)])


def _from_routings(
    routes: Routings,
    tables: tuple[Table | None, Table | None],
    areas: Areas,
    docks: dict[str, str | None],
    outside: list[str],
) -> Flows:
    shop = shop_of(routes, *tables, types=None, outside=outside, hours=None, sequenced=True)
    if shop.trip_unit == "pieces" and shop.quantity is not None:
        note(
            _(
                "Each piece counts as a trip. For true kilometres, give the pieces to a container, or the lot size."
            )
        )
    return flows_of(shop, (tables[0] or routes.table).headers.get("quantity", ""), areas, docks)


def flows_of(shop: Shop, header: str, areas: Areas, docks: dict[str, str | None]) -> Flows:
    found = [_dock(option, docks, areas, shop) for option in _DOCKS]
    if found.count(None) == 1 and None in docks.values():
        note(_("Only one dock was found. If parts also use another, name it with --receiving or --shipping."))
    places = list(dict.fromkeys([*shop.machines, *filter(None, found)]))
    doors = [None if dock is None else places.index(dock) for dock in found]
    return Flows(places, routed_moves(shop, shop.operations.machine, doors), header, shop, doors)


def routed_moves(shop: Shop, places: Ints, docks: Sequence[int | None]) -> Moves:
    """The moves when each operation is done at its place. Each leg of a route is from dock to dock."""
    steps, (start, end, trips), (receiving, shipping) = shop.operations, shop.moves, docks
    pieces = [Moves(places[start], places[end], trips, steps.part[start])]
    real = np.flatnonzero(~steps.extra)
    opens = np.diff(steps.leg[real], prepend=-1) != 0
    first, last = real[opens], real[np.roll(opens, -1)]
    if receiving is not None:
        pieces.append(
            Moves(np.full(len(first), receiving), places[first], steps.trips[first], steps.part[first])
        )
    if shipping is not None:
        pieces.append(Moves(places[last], np.full(len(last), shipping), steps.trips[last], steps.part[last]))
    return Moves._make(map(np.concatenate, zip(*pieces, strict=True)))


def _dock(option: str, docks: dict[str, str | None], areas: Areas, shop: Shop) -> str | None:
    """The block at which parts arrive, or leave."""
    if (given := docks[option]) is not None:
        match = _among(given, areas.names)
        if match is None and given.casefold() != "none":
            message = _('{option} is "{name}", which is not in the areas.', option=flag(option), name=given)
            raise InputError(message, option=option)
        return match
    if any(_DOCKS[option].rank(machine) == 0 for machine in shop.machines):
        return None
    sentence = (
        _("Every routing starts at {name}.") if option == "receiving" else _("Every routing ends at {name}.")
    )
    for name in (name for name in areas.names if _DOCKS[option].rank(name) == 0):
        note(sentence.format(name=name))
        return name
    # A point that no routing visits can only be a door.
    points = dict.fromkeys(block.name for block in areas.blocks if not block.area)
    others = [role for key, role in _DOCKS.items() if docks[key] is None]
    if doors := [
        p for p in points if not _among(p, shop.machines) and all(r.rank(p) is None for r in others)
    ]:
        doors.sort(key=lambda door: door in docks.values())
        choices = [Choice(sentence.format(name=door), {option: door}) for door in doors[:5]]
        problem = _("No routing visits {names}, which may be a dock.", names=listing(doors))
        raise InputError(problem, choices=[*choices, Choice(_("no such dock"), {option: "none"})])
    return None


def _among(name: str, names: list[str]) -> str | None:
    return next(iter(named_headers(name, names)), None)
