"""The machine shop's operation log, with shifts, breakdowns, rework and rush orders."""

from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from grouptech.core.messages import LANGUAGE
from grouptech.examples import Example, shop_signals
from grouptech.examples.shop_log import OPENING, SHIFT, ShopRecords, Ways, simulate
from grouptech.examples.workbook import save_workbook

WAYS = Ways(days=130, shifts=True, rush=0.08, breakdowns=0.03, rework=0.04, wrong_times=0.15)
NOW = OPENING + timedelta(days=121, hours=14)
"""A Wednesday."""
FRIDAY = NOW + timedelta(days=2, hours=8)

_HEADERS = {
    "order": ("Order", "工单"),
    "part": ("Part", "零件"),
    "quantity": ("Quantity", "数量"),
    "operation": ("Operation", "工序"),
    "resource": ("Machine", "设备"),
    "machine": ("Machine", "设备"),
    "start": ("Start", "开始时间"),
    "end": ("End", "结束时间"),
    "release": ("Release", "下达时间"),
    "due": ("Due date", "交期"),
    "rush": ("Rush", "加急"),
    "step": ("Step", "工序号"),
    "setup": ("Setup (h)", "准备时间（小时）"),
    "time": ("Time per piece (h)", "单件工时（小时）"),
    "outside": ("Outside", "外协"),
    "weekday": ("Weekday", "星期"),
    "customer": ("Customer", "客户"),
    "value": ("Value", "金额"),
    "scenario": ("Scenario", "方案"),
    "action": ("Action", "措施"),
    "enquiry": ("Enquiry", "询价单"),
    "like": ("Like", "类似零件"),
    "material_date": ("Material date", "到料日期"),
    "wanted": ("Wanted", "期望交期"),
}
_SHEETS = {
    "log": "报工记录",
    "routings": "工艺路线",
    "orders": "订单",
    "calendar": "日历",
    "downtime": "停机",
    "what-if": "方案",
    "enquiries": "询价",
}
_CUSTOMERS = (
    ("Alder Pumps", "江南泵业"),
    ("Brandt Drives", "北方传动"),
    ("Corvus Marine", "海通船机"),
    ("Dale Tractors", "丰收农机"),
    ("Ember Lifts", "恒升电梯"),
)
_HOURLY_PRICE = 140


def write_inputs(folder: Path) -> list[Example]:
    chinese = LANGUAGE.get() == "zh"
    records = simulate(WAYS)
    known, friday = records.until(NOW), records.until(FRIDAY)
    shifts = {
        "weekday": "周一至周五" if chinese else "Mon-Fri",
        "start": f"{SHIFT[0]:02}:00",
        "end": f"{SHIFT[1]}:00",
    }
    tables = {
        "log": known.log.drop("part", "quantity"),
        "routings": known.routings.with_columns(pl.col("setup", "time").round(4)),
        "orders": _order_list(records, NOW, chinese),
        "calendar": pl.DataFrame([shifts]),
        "downtime": known.downtime,
        "what-if": _what_if(known, chinese),
        "enquiries": _enquiries(known),
        "friday-log": friday.log.drop("part", "quantity"),
        "friday-orders": _order_list(records, FRIDAY, chinese),
    }
    files = {}
    for name, table in tables.items():
        sheet = _SHEETS[name.removeprefix("friday-")] if chinese else name
        titled = table.rename(lambda column: _HEADERS[column][chinese])
        files[name] = save_workbook(folder / f"shop-{name}.xlsx", {sheet: titled})
    shop = {name: files[name] for name in ("log", "routings", "orders", "calendar", "downtime")}
    return [
        Example("forecast", shop | {"remedies": 5}, "forecast"),
        Example("quote", shop | {"enquiries": files["enquiries"]}, "quote"),
        *shop_signals.write_inputs(folder),
    ]


def _order_list(records: ShopRecords, moment: datetime, chinese: bool) -> pl.DataFrame:
    """It also holds the orders that are planned for the next day."""
    times = records.routings.group_by("part").agg(pl.col("setup", "time").sum())
    orders = records.until(moment + timedelta(days=1)).orders.join(times, on="part", maintain_order="left")
    names = pl.lit(pl.Series([pair[chinese] for pair in _CUSTOMERS]))
    return orders.with_columns(
        pl.col("due").dt.date(),
        customer=names.gather(pl.col("part").str.tail(3).cast(pl.Int64) % len(_CUSTOMERS)),
        value=((pl.col("setup") + pl.col("time") * pl.col("quantity")) * _HOURLY_PRICE / 10).round() * 10,
    ).drop("setup", "time")


def _what_if(known: ShopRecords, chinese: bool) -> pl.DataFrame:
    """The machine that broke down last needs a spare part, which comes on Friday."""
    machine = known.downtime.filter(pl.col("end").is_null())["resource"][-1]
    repaired, saturday = FRIDAY.replace(hour=14), FRIDAY.replace(hour=0) + timedelta(days=1)
    late, helped = (
        ("周五修好", "周五修好并周六加班") if chinese else ("Repaired on Friday", "The same, with a Saturday")
    )
    down, overtime = ("停机", "加班") if chinese else ("down", "overtime")
    rows = [
        (late, down, machine, None, repaired),
        (helped, down, machine, None, repaired),
        (helped, overtime, machine, saturday.replace(hour=SHIFT[0]), saturday.replace(hour=SHIFT[1])),
    ]
    return pl.DataFrame(rows, ["scenario", "action", "resource", "start", "end"], orient="row")


def _enquiries(known: ShopRecords) -> pl.DataFrame:
    parts = known.orders.group_by("part", maintain_order=True).len().sort("len", maintain_order=True)["part"]
    shaft, gear = (parts.filter(parts.str.starts_with(family))[-1] for family in ("SH", "GR"))
    week = [NOW.date() + timedelta(days=2 + 7 * weeks) for weeks in range(6)]
    rows = [
        ("RFQ-1", shaft, 20, None, None, week[3]),
        ("RFQ-2", shaft, 300, None, None, week[2]),
        ("RFQ-3", "GR-NEW", 60, gear, week[1], week[5]),
    ]
    return pl.DataFrame(
        rows, ["enquiry", "part", "quantity", "like", "material_date", "wanted"], orient="row"
    )
