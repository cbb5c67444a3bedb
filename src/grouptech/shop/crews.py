"""The table of operators: how many there are in each crew, and which machines they work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from grouptech.core.messages import _, listing
from grouptech.shop.model import Crew, Station
from grouptech.shop.working_hours import ALWAYS, Hours
from grouptech.tables import Columns, Role, Table, TableSource, match_names, read_table
from grouptech.tables.vocabulary import MACHINE

OPERATORS = Columns(
    Role(
        "operators",
        "people, workers, headcount, staff, crew size, number of operators, no of operators, mitarbeiter, "
        "bediener, 人数, 操作工人数, 定员",
        weak="count, number, quantity, qty, anzahl, 操作工, 数量",
        kind="number",
        minimum=0,
    ),
    Role(
        "crew",
        "team, pool, labour pool, labor pool, 班组",
        weak="cell, department, dept, group, zelle, abteilung, 单元, 部门, 车间",
        required=False,
        fill_down=True,
    ),
    MACHINE.optional(),
    Role("shift", "schicht, 班次", required=False),
    Role(
        "attended", "attendance, attended share, manned, 值守比例", kind="number", required=False, minimum=0
    ),
    sheet_names="operators, crews, labour, labor, staff, people, personal, 人员, 操作工, 班组",
)


class Staffing(NamedTuple):
    stations: list[Station]
    crews: list[Crew]


def read_operators(source: TableSource, name: str = "operators") -> Table:
    """`crew, machine, operators, shift, attended`. A row without a crew is the crew of its own machines."""
    table = read_table(source, OPERATORS, name)
    if "crew" not in table and "machine" not in table:
        raise table.error(
            _("no column says which machines or which cell the operators work."), role="machine"
        )
    absent = (
        pl.lit(None, pl.String).alias(role) for role in ("crew", "machine", "shift") if role not in table
    )
    frame = table.frame.with_columns(*absent).with_columns(crew=pl.coalesce("crew", "machine"))
    share = pl.col("attended") if "attended" in table else pl.lit(None, pl.Float64)
    frame = frame.with_columns(attended=share / pl.when(share.max() > 1).then(100).otherwise(1))
    people = pl.col("operators")
    for wrong, role, problem in (
        (pl.col("crew").is_null(), "operators", _("the row names neither a crew nor a machine.")),
        (pl.col("attended") > 1, "attended", _("the attended share of a run must be from 0 to 100%.")),
        (
            people % 1 != 0,
            "operators",
            _("operators must be a whole number. For one who works several machines, give those one crew."),
        ),
        (people.sum().over("crew") == 0, "operators", _("this crew has no operator.")),
        (
            people != people.drop_nulls().first().over("crew", "shift"),
            "operators",
            _(
                "this crew was given another number above. Each of its rows states the size of the whole crew."
            ),
        ),
    ):
        for row in frame.filter(wrong)["row"].head(1):
            raise table.error(problem, row, role if role in table else None)
    return replace(table, frame=frame)


def staffed(
    table: Table,
    stations: Sequence[Station],
    named: Mapping[str, Sequence[int]],
    hours_of: Callable[[str], Hours | None],
) -> Staffing:
    """`named` has the stations that each name stands for: a machine, a type, or a cell.

    A crew without machines works what its own name stands for. `hours_of` gives the hours that the calendar has
    for a shift or a crew. A crew without any is there whenever its machines are open.
    """
    known, frame = pl.Series(list(named), dtype=pl.String), table.frame
    own = pl.when(pl.col("machine").count().over("crew") == 0).then("crew").otherwise("machine")
    listed = pl.when(own.is_in(known.implode())).then(pl.concat_list(own))
    split = own.str.extract_all(r"[^,;，；、\s](?:[^,;，；、]*[^,;，；、\s])?")
    served = frame.with_columns(name=pl.coalesce(listed, split)).explode("name").drop_nulls("name")
    matched = match_names(
        served["name"], known, source=_("the operators"), target=_("the shop"), report=False
    )
    shop, crew_of = list(stations), dict[int, str]()
    for given, name in zip(served.iter_rows(named=True), matched, strict=True):
        if name is None:
            problem = _(
                "{name} is not in the shop, which has {known}.", name=given["name"], known=listing(known, 5)
            )
            raise table.error(problem, given["row"])
        for station in named[name]:
            if crew_of.setdefault(station, given["crew"]) != given["crew"]:
                problem = _(
                    "{name} already has the crew {crew}.", name=shop[station].name, crew=crew_of[station]
                )
                raise table.error(problem, given["row"])
            if given["attended"] is not None:
                shop[station] = shop[station]._replace(attended=given["attended"])
    shifts: dict[str, list[tuple[int, Hours]]] = {}
    counted = frame.drop_nulls("operators").unique(["crew", "shift"], keep="first", maintain_order=True)
    for crew, shift, people, row in counted.select("crew", "shift", "operators", "row").rows():
        hours = hours_of(shift or crew)
        if shift and hours is None:
            problem = _(
                "the calendar has no hours for {shift}. Give it rows with that name as the resource.",
                shift=shift,
            )
            raise table.error(problem, row, "shift")
        shifts.setdefault(crew, []).append((int(people), hours or ALWAYS))
    crews = [
        Crew(name, [s for s, crew in crew_of.items() if crew == name], its) for name, its in shifts.items()
    ]
    return Staffing(shop, crews)
