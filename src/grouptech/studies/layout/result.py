"""What the layout study returns."""

import polars as pl

from grouptech.report import Result


class FloorPlan(Result):
    """Where each block stands, in metres from the hall's lower left corner. It also saves as .svg and .dxf."""

    formats = (*Result.formats, ".svg", ".dxf")

    @property
    def blocks(self) -> pl.DataFrame:
        """`name, x, y, width, depth, fixed`, and `machine` and `cell` where they apply."""
        return self.tables["blocks"]

    @property
    def moves(self) -> pl.DataFrame:
        """The blocks that have a place today and leave it: `name, machine, cell`, from where, to where, how far."""
        return self.tables["moves"]

    @property
    def cells(self) -> pl.DataFrame:
        """With a cell plan: each cell's outline, its machines to move, and its parts' `km_today` and `km_a_year`."""
        return self.tables.get("cells", pl.DataFrame())

    @property
    def trade(self) -> pl.DataFrame:
        """With today's positions: the least `km_a_year` that was found for each number `moved`."""
        return self.tables.get("trade", pl.DataFrame())

    @property
    def faults(self) -> pl.DataFrame:
        """With `positions`: each rule that they break, as `fault, name, other`."""
        return self.tables.get("faults", pl.DataFrame())

    @property
    def km_a_year(self) -> float | None:
        """The plan's loaded travel. With `by`, this and the other figures are on each result of `by_group`."""
        return self._figure("km_a_year")

    @property
    def km_today(self) -> float | None:
        """Today's loaded travel in a year, or None without today's positions."""
        return self._figure("km_today")

    @property
    def floor_area(self) -> float | None:
        """The square metres inside a string drawn around all the blocks that may move."""
        return self._figure("floor_area")

    @property
    def floor_area_today(self) -> float | None:
        return self._figure("floor_area_today")

    def _figure(self, name: str) -> float | None:
        value = self.metrics.get(name)
        return None if value is None else float(value)
