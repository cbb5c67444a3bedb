"""What the business case returns."""

import polars as pl

from grouptech.report import Result


class BusinessCase(Result):
    """Whether to form cells. Saved as .xlsx, its money is live formulas over a sheet of assumptions."""

    @property
    def recommended(self) -> str | None:
        """`do nothing`, `pilot cell`, `partial conversion` or `whole conversion`. With `by`, see `by_group`."""
        name = self.metrics.get("recommended")
        return None if name is None else str(name)

    @property
    def options(self) -> pl.DataFrame:
        """`name, investment, annual_saving, payback_years, npv`, and the `obstacle` that rules an option out."""
        return self.tables["options"]

    @property
    def cells(self) -> pl.DataFrame:
        """The same for each cell, if it alone were built; the best first."""
        return self.tables.get("cells", pl.DataFrame())

    @property
    def assumptions(self) -> pl.DataFrame:
        """`item, value, unit, source`, where the source is `given`, `estimate` or `assumed`. It can be `costs` again."""
        return self.tables["assumptions"]

    @property
    def sensitivity(self) -> pl.DataFrame:
        """`item, value, break_even, instead, zero_at`: what would change the recommendation, the likeliest first."""
        return self.tables.get("sensitivity", pl.DataFrame())
