"""The machine shop's floor as it is today, by departments, and the cell plan to lay out on it."""

from pathlib import Path

import polars as pl

from grouptech.core.messages import LANGUAGE, using
from grouptech.examples import Example
from grouptech.examples.cells import by_process, shop_sheets
from grouptech.examples.machine_shop import machine_shop
from grouptech.examples.workbook import save_workbook
from grouptech.studies.cells.study import form_cells

# Width and depth, and today's x and y, in metres. The copies stand in a row, 2 m apart.
_MACHINES = {
    "Band Saw": (4, 2, 4, 24),
    "Lathe": (4, 2.4, 3, 36),
    "Thread Roller": (2.4, 2, 33, 36),
    "Mill": (4.5, 3.2, 32, 24),
    "Drill": (3, 2, 40, 36),
    "Induction Hardener": (4.5, 3.5, 53, 34),
    "Grinder": (3.6, 2.4, 38, 3),
    "Gear Grinder": (4.2, 3, 49.5, 3),
    "Hone": (2.4, 2, 56, 3),
    "Broach": (2.6, 2.2, 18, 3),
    "Gear Hobber": (3.6, 2.8, 23, 3),
    "Gear Shaver": (3, 2.4, 29, 3),
    "Laser Cutter": (7, 3.5, 4, 29),
    "Press Brake": (4, 2.2, 13, 29.5),
    "Welding Robot": (4, 3.5, 19, 29),
    "Belt Sander": (2.2, 2, 25, 29.5),
    "Tumbler": (2.4, 2, 20, 24),
    "Inspection": (2.4, 2, 4, 13),
    "Leak Tester": (2.4, 2, 26.5, 13),
    "Wash": (2.6, 2.2, 32, 13),
}
# Name, Chinese name, width, depth, x and y.
_BUILDING = (
    ("Receiving", "收货口", 1.5, 4, 0, 23),
    ("Shipping", "发货口", 1.5, 4, 0, 13),
    ("Main aisle", "主通道", 60, 3, 0, 18.5),
    ("Office", "办公室", 12, 8, 0, 0),
    *(("Pillar", "立柱", 0.6, 0.6, x, y) for x in (15, 30, 45) for y in (17.9, 21.5)),
    ("Hall", "厂房", 60, 40, None, None),
)
_HEADERS = {
    "machine": ("Machine", "设备"),
    "width": ("Width (m)", "宽度（米）"),
    "depth": ("Depth (m)", "进深（米）"),
    "x": ("x (m)", "x（米）"),
    "y": ("y (m)", "y（米）"),
    "fixed": ("Cannot be moved", "不可移动"),
}


def floor_areas() -> pl.DataFrame:
    """`machine, width, depth, x, y, fixed`: a row for each physical machine, and then the building."""
    with using(LANGUAGE, "en"):
        places = [_MACHINES[name] for name in by_process(machine_shop()).machines["machine"]]
    machines = by_process(machine_shop()).machines["machine", "copies", "fixed"]
    rows: list[tuple[object, ...]] = []
    for (machine, copies, fixed), (width, depth, x, y) in zip(machines.rows(), places, strict=True):
        rows += [
            (machine, width, depth, round(x + copy * (width + 2), 1), y, fixed) for copy in range(copies)
        ]
    chinese = LANGUAGE.get() == "zh"
    rows += [(names[chinese], width, depth, x, y, True) for *names, width, depth, x, y in _BUILDING]
    kinds = [pl.String, *[pl.Float64] * 4, pl.Boolean]
    return pl.DataFrame(rows, list(zip(_HEADERS, kinds, strict=True)), orient="row")


def floor_sheets() -> dict[str, pl.DataFrame]:
    chinese = LANGUAGE.get() == "zh"
    areas = floor_areas().rename({role: words[chinese] for role, words in _HEADERS.items()})
    return shop_sheets() | {"占地" if chinese else "Areas": areas}


def write_inputs(folder: Path) -> list[Example]:
    workbook = save_workbook(folder / "shop-floor.xlsx", floor_sheets())
    form_cells(workbook).save(plan := folder / "cell-plan.xlsx")
    return [Example("layout", {"flows": workbook, "plan": plan, "turn": True}, "layout")]
