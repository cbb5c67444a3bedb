"""How much of each part is made, and so the trips and the hours that each operation stands for."""

from typing import Literal

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, listing, note
from grouptech.shop.demand import DEMAND
from grouptech.shop.incidence import totals
from grouptech.shop.routings.reader import Routings
from grouptech.tables import Table, match_names


class Demand:
    """Every array has an entry for each row of the routings. `part` and `route` number those rows."""

    def __init__(self, routings: Routings, table: Table | None, part: Ints, route: Ints) -> None:
        self._routings, self._part, self._logged = routings, part, "order" in routings.frame
        self._starts_part, self._starts_route = (np.diff(runs, prepend=-1) > 0 for runs in (part, route))
        frame = routings.frame
        self.parts = frame["part"].filter(self._starts_part)
        facts = {role: frame[role] for role in DEMAND.roles if role != "part" and role in frame}
        if self._logged:
            facts["lot_size"] = facts.get("quantity", pl.repeat(1.0, frame.height, eager=True))
        if table is not None:
            given = self._joined(table, facts)
            facts |= {
                role: values.fill_null(facts[role]) if role in facts else values
                for role, values in given.items()
            }
        self._in_lots = self._logged or {"quantity", "lot_size"} <= facts.keys()
        if "quantity" not in facts and "lot_size" in facts and not self._logged:
            note(_("No demand is given, so each part counts with one lot."))
            facts["quantity"] = facts["lot_size"]
        if "quantity" in facts and not facts["quantity"].fill_null(0).sum():
            note(_("No part has a quantity above 0, so every part counts once."))
            del facts["quantity"]
        self._note_gaps(facts)
        self._facts = {
            role: values.fill_null(0).cast(pl.Float64).to_numpy() for role, values in facts.items()
        }
        self._pieces = self._facts.get("quantity", np.ones(frame.height))
        lot = self._facts.get("lot_size", self._pieces) if "quantity" in facts else self._pieces
        self._lot = np.where(lot > 0, lot, np.where(self._pieces > 0, self._pieces, 1))

    @property
    def trip_unit(self) -> Literal["containers", "lots", "pieces"]:
        return "containers" if "container" in self._facts else "lots" if self._in_lots else "pieces"

    def quantities(self) -> Floats | None:
        """For each part."""
        known = "quantity" in self._facts
        return totals(self._part, self._pieces * self._starts_route, len(self.parts)) if known else None

    def revenues(self) -> Floats | None:
        """For each part."""
        return self._facts["revenue"][self._starts_part] if "revenue" in self._facts else None

    def lots(self) -> Floats:
        return np.asarray(self._pieces / self._lot, np.float64)

    def trips(self) -> Floats:
        """Containers, of which each lot fills its own; or else lots; or else pieces."""
        load = self._lot if self._in_lots else np.ones(len(self._lot))
        if "container" not in self._facts:
            return np.asarray(self._pieces / load, np.float64)
        container = np.where(self._facts["container"] > 0, self._facts["container"], load)
        lots, rest = np.divmod(self._pieces, self._lot)
        trips: Floats = lots * np.ceil(self._lot / container - 1e-9) + np.ceil(rest / container - 1e-9)
        return trips

    def hours(self, time: Floats, setup: Floats) -> Floats | None:
        """Setting up and running the whole demand, or None where the times do not settle it."""
        routings = self._routings
        if "time" not in routings.frame:
            return None
        if routings.time_per is None:
            note(
                _(
                    '"{header}" may be the time for a piece or for a lot, so no load is computed. Add --time-per '
                    "piece or --time-per lot.",
                    header=routings.table.headers["time"],
                )
            )
            return None
        if "quantity" not in self._facts and not self._logged:
            note(_("No quantities are given, so the load is for one of each part."))
        elif "lot_size" not in self._facts and (routings.time_per == "lot" or setup.any()):
            note(_("No lot size is given, so each part's quantity is made as one lot."))
        frame = routings.frame
        if len(
            untimed := frame["row"].filter(
                frame["time"].is_null() & frame["machine"].is_not_null() & ~frame["outside"]
            )
        ):
            note(
                _(
                    "Operations without a time add no run time to the load (rows {rows}).",
                    rows=listing(untimed),
                )
            )
        lots = self.lots()
        hours: Floats = lots * setup + time * (self._pieces if routings.time_per == "piece" else lots)
        return hours

    def _joined(self, table: Table, facts: dict[str, pl.Series]) -> dict[str, pl.Series]:
        matched = match_names(
            table.frame["part"], self.parts, source=_("the demand"), target=_("the routings")
        )
        rows = self.parts.to_frame("part").join(
            table.frame.with_columns(part=matched), on="part", how="left", maintain_order="left"
        )
        given = {column.name: column.gather(self._part) for column in rows.drop("part")}
        if self._logged:
            given.pop("lot_size", None)
        if self._logged and "quantity" in given:
            # A part's demand takes its routes in the proportions of its orders.
            lots = facts["lot_size"].fill_null(0).to_numpy()
            ordered = totals(self._part, lots * self._starts_route, len(self.parts))[self._part]
            given["quantity"] *= pl.Series(lots / np.maximum(ordered, 1e-12))
        return given

    def _note_gaps(self, facts: dict[str, pl.Series]) -> None:
        gaps = {
            "quantity": _(
                "These parts have no quantity. They get a cell, but add no moves and no load: {parts}."
            ),
            "container": _("These parts have no container size, so each lot is a trip: {parts}.")
            if self._in_lots
            else _("These parts have no container size, so each piece is a trip: {parts}."),
            "lot_size": _("These parts have no lot size, so their quantity is one lot: {parts}."),
        }
        named: set[str] = set()
        for role, sentence in gaps.items():
            if role in facts and facts[role].has_nulls():
                parts = self._routings.frame["part"].filter(facts[role].is_null()).unique(maintain_order=True)
                if lacking := [part for part in parts if part not in named]:
                    note(sentence.format(parts=listing(lacking)))
                named.update(parts if role == "quantity" else ())
