"""From the user's tables to a shop."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.algorithms.partition import find_names
from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, listing, ngettext, note
from grouptech.shop.demand import DEMAND, demand_from, require_no_unread_demand
from grouptech.shop.equipment import equipment_of, with_types
from grouptech.shop.interchangeable import types_in_log
from grouptech.shop.machines import MACHINES, machines_from, read_types
from grouptech.shop.model import Choices, Operations, Shop
from grouptech.shop.routings.reader import Routings
from grouptech.shop.routings.times import period_in
from grouptech.shop.workload import Demand
from grouptech.tables import Columns, Role, Sheet, Table, TableSource, read_sheet
from grouptech.tables.clues import holders, says, shared_names
from grouptech.tables.reader import all_sheets, whether_to_use
from grouptech.tables.settings import reading
from grouptech.tables.values.kinds import is_valued

MAX_MACHINES, MAX_PARTS = 3000, 1_000_000


def side_tables(
    workbook: TableSource, routings: Routings, demand: TableSource | None, machines: TableSource | None
) -> tuple[Table | None, Table | None]:
    """The demand and the machine table: as given, or else the routings' sheets with such names."""

    def read(
        source: TableSource | None, columns: Columns, name: str, typed: Callable[[Sheet], Table]
    ) -> Table | None:
        source = _sheet_beside(workbook, routings, columns, name) if source is None else source
        return None if source is None else typed(_keyed(read_sheet(source, columns, name), columns, routings))

    known = demand is None and "quantity" in routings.frame
    demands = None if known else read(demand, DEMAND, "demand", demand_from)
    if demands is None and not known and "order" not in routings.frame:
        require_no_unread_demand(routings)
    return demands, read(machines, MACHINES, "machines", machines_from)


def _keyed(sheet: Sheet, columns: Columns, routings: Routings) -> Sheet:
    """The column that holds the routings' parts, or their machines, names them under any header."""
    role = next(iter(columns.roles))
    if role in sheet.chosen(columns):
        return sheet
    known, named = routings.frame[role].drop_nulls().unique(), sheet.matches(columns).get(role, [])
    if len(named) == 1 and shared_names(sheet, known, named[0]):
        return sheet
    likely = holders(sheet, columns, role, known)
    # Of an item's number and its routing's, the routings hold one under the same header.
    likely = [header for header in likely if header == routings.table.headers.get(role)] or likely
    same = all(sheet.frame[header].equals(sheet.frame[likely[0]]) for header in likely)
    return sheet.assign(**{role: likely[0]}) if likely and same else sheet


def _sheet_beside(
    workbook: TableSource, routings: Routings, columns: Columns, name: str
) -> TableSource | None:
    origin = routings.table.sheet.origin
    if origin.sheet is None:
        return None
    if name in reading().sheets:
        return workbook
    doubtful = []
    for sheet in all_sheets(workbook, columns, name):
        if sheet.origin == origin or sheet.frame.is_empty():
            continue
        if not (sheet := _keyed(sheet, columns, routings)).has(columns):
            continue
        named = Role(name, columns.sheet_names).rank(sheet.origin.sheet or "") is not None
        # A sheet called "Demand" is one, even if its column of numbers has to be asked about.
        counts = named and columns is DEMAND and any(is_valued(sheet.sample(h)) for h in sheet.headers[1:])
        if (counts or len(sheet.matches(columns)) > 1) and not (columns is DEMAND and sheet.has(MACHINES)):
            if named or _says_what_it_is(sheet, columns):
                reading().sheets[name] = str(sheet.origin.sheet)
                return workbook
            if _would_count(sheet, columns, routings):
                doubtful.append(sheet)
    if doubtful:
        raise whether_to_use(doubtful[0])
    return None


def _would_count(sheet: Sheet, columns: Columns, routings: Routings) -> bool:
    """Whether a sheet lists the routings' own parts with a quantity, or their machines with copies or hours."""
    role, found = next(iter(columns.roles)), sheet.matches(columns)
    known = routings.frame[role].drop_nulls().unique()
    if columns is DEMAND:
        return "quantity" in found and 2 * shared_names(sheet, known, found[role][0]) > len(known)
    once_each = len(known) < 2 * shared_names(sheet, known, found[role][0]) > len(sheet.rows)
    return once_each and bool({"copies", "hours"} & {*found})


def _says_what_it_is(sheet: Sheet, columns: Columns) -> bool:
    """Under any name, a yearly or planned quantity is the demand, and a count of machines makes their list."""
    found = sheet.matches(columns)
    if columns is DEMAND:
        return any(period_in(h) or says(h, "plan") for h in found.get("quantity", ()))
    return any(
        columns.roles["copies"].rank(header) == 0 for header in found.get("copies", ())
    ) and not sheet.has(DEMAND)


def shop_of(
    routings: Routings,
    demand: Table | None,
    machines: Table | None,
    *,
    types: TableSource | None,
    outside: Sequence[str],
    hours: float | None,
    sequenced: bool,
) -> Shop:
    """With `sequenced`, routings without step numbers are taken in the order in which they are listed."""
    if sequenced and not routings.ordered:
        note(
            _("The routings have no step numbers, so the order in which machines are listed is the sequence.")
        )
    frame = _with_suppliers(_with_choices(routings), outside)
    listed, suppliers = _work_centres(frame, routings.machines)
    kinds = types_in_log(frame) if types is None else with_types(listed, read_types(types, "types"))
    names = listed.replace(kinds).unique(maintain_order=True)
    part = _runs(frame["part"])
    route = _runs(frame["order"]) if "order" in frame else part
    _check_size(routings.table, int(part.max(initial=-1)) + 1, len(names))

    wanted = Demand(replace(routings, frame=frame), demand, part, route)
    fallback, instead = (frame[name].to_numpy() for name in ("fallback", "instead"))
    primary = ~fallback & ~instead
    if fallback.any():
        route = _runs(frame.select(pl.struct("part", "variant")).to_series())
    trips, time, setup = wanted.trips(), _amounts(frame, "time"), _amounts(frame, "setup")
    away = frame["outside"].to_numpy()
    placed = ~away & frame["machine"].is_not_null().to_numpy()
    machine = (frame["machine"].replace(kinds) if kinds else frame["machine"]).cast(
        pl.Enum(names), strict=False
    )
    numbered = routings.ordered and "order" not in frame
    every_row = Operations(
        part=part,
        machine=machine.to_physical().fill_null(0).to_numpy().astype(np.int64),
        step=_amounts(frame, "step")
        if numbered
        else np.arange(1.0, len(route) + 1) - np.searchsorted(route, route),
        route=route,
        leg=route + np.cumsum(away),
        extra=frame["extra"].to_numpy(),
        trips=trips,
        lots=wanted.lots(),
        time=time,
        setup=setup,
        hours=wanted.hours(time, setup),
    )
    known = np.flatnonzero((placed | away) & primary)
    crosses_gate = (np.diff(route[known]) == 0) & np.diff(away[known])
    counted = (demand if demand is not None and "quantity" in demand else routings.table).headers
    shop = Shop(
        parts=wanted.parts,
        machines=names.to_list(),
        operations=every_row.only(placed & primary),
        equipment=equipment_of(listed, kinds, machines, hours, counted.get("quantity", ""), suppliers),
        ordered=sequenced or routings.ordered,
        quantity=wanted.quantities(),
        revenue=wanted.revenues(),
        trip_unit=wanted.trip_unit,
        outside=suppliers.to_list(),
        outside_moves=float(trips[known[1:][crosses_gate]].sum()),
        outside_steps=np.bincount(route[away], minlength=route[-1] + 1),
        unplaced_operations=int(primary.sum()) - len(known) if routings.machines is None else 0,
        types=kinds,
        orders=frame["order"].filter(np.diff(route, prepend=-1) > 0) if "order" in frame else None,
        choices=None if primary.all() else Choices(every_row.only(placed), fallback[placed], instead[placed]),
    )
    _note_gaps(shop)
    return shop


def _with_choices(routings: Routings) -> pl.DataFrame:
    """Each step is followed by its other machines (`instead`), and each part by its other routings (`fallback`)."""
    frame = routings.frame.with_columns(fallback=False, instead=False)
    if routings.choices is None:
        return frame
    facts = frame.drop(*{*routings.choices.columns} - {"part"}, "extra", "fallback", "instead", strict=False)
    whole = pl.col("variant") > 0
    others = routings.choices.with_columns(
        fallback=whole,
        instead=~whole,
        extra=whole & ~pl.struct("part", "variant", "step").is_first_distinct(),
    ).join(facts.unique("part"), on="part", maintain_order="left")
    rows = pl.concat([frame.with_columns(variant=0), others], how="diagonal_relaxed").with_row_index(
        "position"
    )
    return rows.sort(
        pl.col("position").min().over("part"), "variant", "step", "extra", "instead", maintain_order=True
    )


def _work_centres(frame: pl.DataFrame, columns: pl.Series | None) -> tuple[pl.Series, pl.Series]:
    """The plant's machines in the order of the input, on which rank order clustering depends; and suppliers."""
    rows = frame.select("machine", "outside", "row").drop_nulls("machine").sort("row", maintain_order=True)
    suppliers = rows["machine"].filter(rows["outside"]).unique(maintain_order=True)
    if columns is not None:
        return columns.filter(~columns.is_in(suppliers.implode())), suppliers
    return rows["machine"].filter(~rows["outside"]).unique(maintain_order=True), suppliers


def _with_suppliers(frame: pl.DataFrame, outside: Sequence[str]) -> pl.DataFrame:
    if not outside:
        return frame
    known = frame["machine"].drop_nulls().unique(maintain_order=True).to_list()
    named = [known[machine] for group in find_names(outside, known, "outside") for machine in group]
    away = pl.col("machine").is_in(named).fill_null(False)
    # Buying work in is not the search's to decide, so these parts keep their primary routing.
    frame = frame.filter(~((pl.col("fallback") | pl.col("instead")) & away.any().over("part")))
    return frame.with_columns(pl.col("outside") | away)


def _runs(names: pl.Series) -> Ints:
    return names.rle_id().to_numpy().astype(np.int64)


def _amounts(frame: pl.DataFrame, role: str) -> Floats:
    return frame[role].fill_null(0).cast(pl.Float64).to_numpy() if role in frame else np.zeros(frame.height)


def _check_size(table: Table, parts: int, machines: int) -> None:
    if machines == 0:
        raise table.error(_("no operation is on a machine of the plant."), role="machine")
    if machines > MAX_MACHINES or parts > MAX_PARTS:
        problem = _(
            "there are {machines:,} machines and {parts:,} parts; the limits are {most_machines:,} and "
            "{most_parts:,}. Check the columns, group machines with --types, or study each plant with --by.",
            machines=machines,
            parts=parts,
            most_machines=MAX_MACHINES,
            most_parts=MAX_PARTS,
        )
        raise table.error(problem)


def _note_gaps(shop: Shop) -> None:
    if shop.unplaced_operations:
        note(
            ngettext(
                "{count:,} operation has no work centre. It is counted as unplaced and passed over.",
                "{count:,} operations have no work centre. They are counted as unplaced and passed over.",
                shop.unplaced_operations,
            )
        )
    if shop.outside:
        # A work centre of the plant may book some outside work too.
        suppliers = [name for name in shop.outside if name not in shop.machines] or shop.outside
        note(_("Outside operations belong to no cell: {names}.", names=listing(suppliers)))
    offered = (shop.choices.operations if shop.choices else shop.operations).machine
    if len(idle := np.flatnonzero(np.bincount(offered, minlength=len(shop.machines)) == 0)):
        note(_("Unused machines, which no part visits: {names}.", names=listing(shop.named(idle))))
    if len(idle := np.flatnonzero(np.diff(shop.ones.starts) == 0)):
        note(_("Unused parts, which visit no machine: {names}.", names=listing(shop.parts.gather(idle))))
