"""The machine shop with its floor and its costs, in one workbook."""

from pathlib import Path

import polars as pl

from grouptech.core.messages import LANGUAGE
from grouptech.examples import Example
from grouptech.examples.layout import floor_sheets
from grouptech.examples.workbook import save_workbook

# Each line in English and in Chinese. The days lost are left out, to show what an assumed figure looks like.
_COSTS = (
    ("Item", "Value", "Unit", "项目", "数值", "单位"),
    ("Relocation cost", 2500, "$ per machine", "设备搬迁费", 5000, "元/台"),
    ("Cost of a lost day", 400, "$ per machine day", "停产损失", 800, "元/天"),
    ("Tooling and training", 6000, "$ per cell", "工装和培训", 12_000, "元/单元"),
    ("Forklift cost", 4, "$ per trip", "叉车搬运成本", 8, "元/次"),
    ("Labour rate", 45, "$ per hour", "人工费率", 90, "元/小时"),
    ("Share of freed hours that becomes cash", 50, "%", "节省工时变现比例", 50, "%"),
    ("Inventory carrying rate", 22, "% a year", "库存持有成本率", 22, "%"),
    ("Discount rate", 10, "%", "折现率", 10, "%"),
    ("Project life", 7, "years", "评估年限", 7, "年"),
)


def plant_sheets() -> dict[str, pl.DataFrame]:
    chinese = LANGUAGE.get() == "zh"
    headers, *lines = (line[3:] if chinese else line[:3] for line in _COSTS)
    costs = pl.DataFrame(lines, list(map(str, headers)), orient="row")
    return floor_sheets() | {"成本" if chinese else "Costs": costs}


def write_inputs(folder: Path) -> list[Example]:
    workbook = save_workbook(folder / "plant.xlsx", plant_sheets())
    return [Example("business-case", {"workbook": workbook}, "business-case")]
