"""What the simulation study returns."""

import polars as pl

from grouptech.report import Result


class Simulation(Result):
    """Times are on the calendar, nights included. A `_margin` is the half-width of a 95% interval.

    Where a machine is overloaded, the lead time and the work in progress of what visits it are null.
    """

    @property
    def scenarios(self) -> pl.DataFrame:
        """`name, lead_time_hours, wip_lots, peak_load, operators, overloaded`: today, the plan, and the others."""
        return self.tables["scenarios"]

    @property
    def families(self) -> pl.DataFrame:
        """With a plan: the same figures for each `family` in each `scenario`, at the usual demand."""
        return self.tables.get("families", pl.DataFrame())

    @property
    def machines(self) -> pl.DataFrame:
        """`scenario, machine, cell, copies, load, wait_hours`, at the usual demand."""
        return self.tables["machines"]

    @property
    def operators(self) -> pl.DataFrame:
        """`scenario, team, machines, busy, needed`, at the usual demand."""
        return self.tables["operators"]

    @property
    def overloaded(self) -> pl.DataFrame:
        """`scenario, name, load` of each machine or crew that cannot keep up."""
        return self.tables.get("overloaded", pl.DataFrame())

    @property
    def pools(self) -> pl.DataFrame:
        """The machines whose copies the plan splits up, with the wait before and after."""
        return self.tables.get("pools", pl.DataFrame())

    @property
    def validation(self) -> pl.DataFrame:
        """With a log: its lead times beside those simulated for today."""
        return self.tables.get("validation", pl.DataFrame())

    @property
    def parts(self) -> pl.DataFrame:
        """`part, family, lots, today_days, plan_days`."""
        return self.tables["parts"]
