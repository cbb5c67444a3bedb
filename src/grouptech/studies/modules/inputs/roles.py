"""The columns that several inputs of the modules study share."""

from grouptech.shop.routings.times import PeriodRole
from grouptech.tables import Role

PRODUCT = Role(
    "product",
    "produkt, erzeugnis, 产品, 机型, 产品型号",
    weak="model, product name, end item, finished good, assembly, parent, parent item, "
    "modell, 产品名称, 成品, 母件, 父项物料, 型号",
    fill_down=True,
)
VOLUME = PeriodRole(
    "volume",
    "annual volume, yearly volume, annual sales, sales, sales volume, demand, annual demand, units sold, "
    "units per year, absatz, jahresmenge, stückzahl, 产量, 销量, 年产量, 年销量, 需求量",
    weak="sales forecast, forecast volume, production volume, sales qty, sales quantity, 销售量, 出货量, 计划产量",
    scaled=True,
    kind="number",
    required=False,
    minimum=0,
)
UNIT_COST = Role(
    "unit_cost",
    "unit price, standard cost, std cost, piece price, part cost, stückkosten, einzelpreis, 单价, 单位成本, 标准成本",
    weak="cost, price, rate, kosten, preis, 成本, 价格",
    kind="number",
    required=False,
    minimum=0,
    unreadable="blank",
    scaled=True,
)
LEVEL = Role(
    "level",
    "bom level, lvl, explosion level, stufe, ebene, 层级, 层次, 级别, 阶层",
    kind="text",
    required=False,
)
