"""From the user's tables to a shop."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from grouptech.cells.equipment import equipment_of, with_types
from grouptech.cells.incidence import Floats, Integers, totals
from grouptech.cells.shop import Operations, Shop
from grouptech.messages import _, listing, ngettext, note
from grouptech.partition import find_names
from grouptech.tables import Columns, Role, Sheet, Table, TableSource, match_names, read_sheet
from grouptech.tables.demand import DEMAND, demand_from
from grouptech.tables.machines import MACHINES, machines_from, read_types
from grouptech.tables.reader import all_sheets
from grouptech.tables.routings import Routings
from grouptech.tables.settings import reading

MAX_MACHINES, MAX_PARTS = 3000, 1_000_000


def side_tables(
    workbook: TableSource, routings: Routings, demand: TableSource | None, machines: TableSource | None
) -> tuple[Table | None, Table | None]:
    """The demand and the machine table: as given, or else the routings' sheets with such names."""

    def read(
        source: TableSource | None, columns: Columns, name: str, typed: Callable[[Sheet], Table]
    ) -> Table | None:
        source = _sheet_beside(workbook, routings, columns, name) if source is None else source
        return None if source is None else typed(read_sheet(source, columns, name))

    known = demand is None and "quantity" in routings.frame
    return (
        None if known else read(demand, DEMAND, "demand", demand_from),
        read(machines, MACHINES, "machines", machines_from),
    )


def _sheet_beside(
    workbook: TableSource, routings: Routings, columns: Columns, name: str
) -> TableSource | None:
    origin = routings.table.sheet.origin
    if origin.sheet is None:
        return None
    if name in reading().sheets:
        return workbook
    for sheet in all_sheets(workbook, columns, name):
        if sheet.origin == origin or sheet.frame.is_empty() or not sheet.has(columns):
            continue
        if len(sheet.matches(columns)) > 1 and not ("part" in columns.roles and sheet.has(MACHINES)):
            if Role(name, columns.sheet_names).rank(sheet.origin.sheet or "") is not None:
                reading().sheets[name] = str(sheet.origin.sheet)
                return workbook
            option = f"{name}={sheet.origin.sheet}"
            note(
                _(
                    '{place} was not used. To use it, add --sheet "{option}".',
                    place=sheet.origin,
                    option=option,
                )
            )
    return None


def shop_of(
    routings: Routings,
    demand: Table | None,
    machines: Table | None,
    *,
    types: TableSource | None,
    outside: Sequence[str],
    hours: float | None,
    ordered: bool,
) -> Shop:
    frame = _with_suppliers(routings.frame, outside)
    placed = ~frame["outside"] & frame["machine"].is_not_null()
    suppliers = frame["machine"].filter(frame["outside"]).drop_nulls().unique(maintain_order=True)
    listed = frame["machine"].filter(placed).unique(maintain_order=True)
    if routings.machines is not None:
        listed = routings.machines.filter(~routings.machines.is_in(suppliers.implode()))
    kinds = {} if types is None else with_types(listed, read_types(types, "types"))
    names = listed.replace(kinds).unique(maintain_order=True)
    part = _runs(frame["part"])
    parts = frame["part"].gather(np.flatnonzero(np.diff(part, prepend=-1)))
    _check_size(routings.table, len(parts), len(names))

    route = _runs(frame["order"]) if "order" in frame else part
    facts = _facts(frame, demand, parts, part, route)
    pieces = facts.get("quantity", np.ones(len(part)))
    trips = (
        pieces / np.where(facts["container"] > 0, facts["container"], 1) if "container" in facts else pieces
    )
    time, setup = (_amounts(frame, role) for role in ("time", "setup"))
    workload = _hours(routings, facts, time, setup)
    away, kept = frame["outside"].to_numpy(), placed.to_numpy()
    machine = frame["machine"].filter(placed)
    operations = Operations(
        part[kept],
        (machine.replace(kinds) if kinds else machine)
        .cast(pl.Enum(names))
        .to_physical()
        .to_numpy()
        .astype(np.int64),
        route[kept],
        (route + np.cumsum(away))[kept],
        frame["extra"].to_numpy()[kept],
        trips[kept],
        time[kept],
        setup[kept],
        None if workload is None else workload[kept],
    )
    known = np.flatnonzero(kept | away)
    crossing = (np.diff(route[known]) == 0) & (away[known][1:] != away[known][:-1])
    first = np.flatnonzero(np.diff(route, prepend=-1))
    counted = (demand if demand is not None and "quantity" in demand else routings.table).headers
    shop = Shop(
        parts,
        names.to_list(),
        operations,
        equipment_of(listed, kinds, machines, hours, counted.get("quantity", ""), suppliers),
        ordered,
        totals(part[first], pieces[first], len(parts)) if "quantity" in facts else None,
        facts["revenue"][np.flatnonzero(np.diff(part, prepend=-1))] if "revenue" in facts else None,
        "container" in facts,
        suppliers.to_list(),
        float(trips[known][1:][crossing].sum()),
        0 if routings.machines is not None else len(kept) - len(known),
        kinds,
    )
    _note_gaps(shop)
    return shop


def _with_suppliers(frame: pl.DataFrame, outside: Sequence[str]) -> pl.DataFrame:
    if not outside:
        return frame
    known = frame["machine"].drop_nulls().unique(maintain_order=True).to_list()
    named = [known[machine] for group in find_names(outside, known, "outside") for machine in group]
    return frame.with_columns(pl.col("outside") | pl.col("machine").is_in(named).fill_null(False))


def _runs(names: pl.Series) -> Integers:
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


def _facts(
    frame: pl.DataFrame, demand: Table | None, parts: pl.Series, part: Integers, route: Integers
) -> dict[str, Floats]:
    """For each operation, its route's `quantity`, `lot_size`, `revenue` and `container`, where known."""
    facts = {role: frame[role] for role in DEMAND.roles if role != "part" and role in frame}
    logged = "order" in frame
    if logged:
        facts["lot_size"] = facts.get("quantity", pl.repeat(1.0, frame.height, eager=True))
    if demand is not None:
        matched = match_names(demand.frame["part"], parts, source=_("the demand"), target=_("the routings"))
        wanted = demand.frame.with_columns(part=matched)
        wanted = (
            parts.to_frame("part").join(wanted, on="part", how="left", maintain_order="left").drop("part")
        )
        given = {column.name: column.gather(part) for column in wanted}
        if logged:
            given.pop("lot_size", None)
        if logged and "quantity" in given:
            # A part's demand takes its routes in the proportions of its orders.
            lots, first = facts["lot_size"].fill_null(0).to_numpy(), np.diff(route, prepend=-1) > 0
            given["quantity"] *= pl.Series(
                lots / np.maximum(totals(part, lots * first, len(parts)), 1e-12)[part]
            )
        facts |= {
            role: values.fill_null(facts[role]) if role in facts else values for role, values in given.items()
        }
    if "quantity" not in facts and "lot_size" in facts and not logged:
        note(_("No demand is given, so each part counts with one lot."))
        facts["quantity"] = facts["lot_size"]
    if "quantity" in facts and not facts["quantity"].fill_null(0).sum():
        table = _("the routings") if demand is None else demand.sheet.origin
        note(_("No part has a quantity above 0 in {table}, so every part counts once.", table=table))
        del facts["quantity"]
    gaps = {
        "quantity": _(
            "These parts have no quantity. They get a cell, but add no moves and no load: {parts}."
        ),
        "container": _("These parts have no container size, so each piece is a trip: {parts}."),
    }
    for role, sentence in gaps.items():
        if role in facts and facts[role].has_nulls():
            lacking = frame["part"].filter(facts[role].is_null()).unique(maintain_order=True)
            note(sentence.format(parts=listing(lacking)))
    return {role: values.fill_null(0).cast(pl.Float64).to_numpy() for role, values in facts.items()}


def _hours(routings: Routings, facts: dict[str, Floats], time: Floats, setup: Floats) -> Floats | None:
    if "time" not in routings.frame:
        return None
    if routings.time_per is None:
        note(
            _(
                '"{header}" may be the time for a piece or for a lot, so no load is computed. Add --time-per piece '
                "or --time-per lot.",
                header=routings.table.headers["time"],
            )
        )
        return None
    pieces = facts.get("quantity", np.ones(len(time)))
    size = facts.get("lot_size", pieces) if "quantity" in facts else pieces
    if "quantity" not in facts and "order" not in routings.frame:
        note(_("No quantities are given, so the load is for one of each part."))
    elif "lot_size" not in facts and (routings.time_per == "lot" or setup.any()):
        note(_("No lot size is given, so each part's quantity is made as one lot."))
    lots = np.divide(pieces, size, out=(pieces > 0).astype(np.float64), where=size > 0)
    return lots * setup + time * (pieces if routings.time_per == "piece" else lots)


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
        note(_("Outside operations belong to no cell: {names}.", names=listing(shop.outside)))
    if len(idle := np.flatnonzero(shop.ones.parts_served == 0)):
        note(_("Unused machines, which no part visits: {names}.", names=listing(shop.named(idle))))
    if len(idle := np.flatnonzero(np.diff(shop.ones.starts) == 0)):
        note(_("Unused parts, which visit no machine: {names}.", names=listing(shop.parts.gather(idle))))
