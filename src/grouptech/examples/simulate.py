"""The machine shop with its cell plan, and what its engineer knows of moves."""

from pathlib import Path

from grouptech.examples import Example
from grouptech.examples.cells import shop_sheets
from grouptech.examples.workbook import save_workbook
from grouptech.studies.cells.study import form_cells


def write_inputs(folder: Path) -> list[Example]:
    workbook = save_workbook(folder / "shop-times.xlsx", shop_sheets())
    form_cells(workbook).save(plan := folder / "plan-to-simulate.xlsx")
    arguments = {"routings": workbook, "plan": plan, "move_hours": 4, "cell_move_hours": 0.1}
    return [Example("simulate", arguments, "simulate")]
