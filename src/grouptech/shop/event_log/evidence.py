"""The order, the part, the machine and the due date of a log, known by their values where no usual header names them."""

from dataclasses import replace

import polars as pl

from grouptech.shop.event_log.columns import is_clock, is_day
from grouptech.shop.event_log.moments import is_steady, moments_in
from grouptech.shop.exports import holds_flags
from grouptech.shop.statuses import meaning_of, meanings_in
from grouptech.tables.clues import (
    is_open,
    longer_names,
    says,
    speaking_of,
    taken,
    unclaimed,
    which_column,
)
from grouptech.tables.roles import Columns, header_key
from grouptech.tables.sheet import Sheet, chosen_headers
from grouptech.tables.values.kinds import is_valued, kind_of

_ROWS, _ORDERS = 3000, 200
_FEWEST_ORDERS = 5
"""With fewer, any column may look like any other."""
_TIED = 0.25


def with_evident_roles(sheet: Sheet, columns: Columns) -> Sheet:
    """Fill each role for which one reading is left, and ask where there are rivals or the evidence is thin."""
    if "end" not in sheet.matches(columns):
        return sheet
    if is_open(sheet, columns, "order"):
        sheet = _with_order(sheet, columns)
    if "order" in sheet.matches(columns):
        for find in (_with_whole_order, _with_part, _with_machine, _with_due):
            sheet = find(sheet, columns)
    return sheet


def names_things(sheet: Sheet, header: str) -> bool:
    """Words or codes: no dates, amounts, flags or statuses."""
    cells = {*sheet.sample(header)}
    kinds = {*map(kind_of, cells)} - {"blank"}
    if not kinds or "moment" in kinds or is_day(sheet, header) or holds_flags(sheet, header):
        return False
    if kinds == {"number"}:
        return not says(header, "amount") and all(len(cell) > 4 or cell.isdecimal() for cell in cells)
    return not all(meaning_of(sheet, cell) or header_key(cell) in meanings_in("lifecycle") for cell in cells)


def one_reading(sheet: Sheet, headers: list[str]) -> bool:
    """A code and its name are one reading."""
    rivals = sheet.frame[headers].head(_ROWS)
    return rivals[headers[0]].n_unique() == rivals.n_unique()


def part_among(sheet: Sheet, likely: list[str]) -> Sheet:
    if likely and (says(likely[0], "person", "aside") or not one_reading(sheet, likely)):
        raise which_column(sheet, "part", likely)
    return taken(sheet, part=likely[0]) if likely else sheet


def due_among(sheet: Sheet, dates: list[str], likely: list[str]) -> Sheet:
    """A date that is promised comes before a planned finish. One that is only `likely` by its values is asked about."""
    dates = [header for header in dates if not says(header, "actual", "record", "start")]
    named = [h for h in dates if says(h, "due")] or [h for h in dates if says(h, "plan") and says(h, "end")]
    if len(named) == 1:
        return taken(sheet, due=named[0])
    if rivals := named or [h for h in dates if h in likely and not says(h, "end")]:
        raise which_column(sheet, "due", rivals)
    return sheet


class _Sample:
    """All the rows of the first orders, however the log is sorted."""

    def __init__(self, sheet: Sheet, columns: Columns) -> None:
        self.found = sheet.matches(columns)
        frame = sheet.frame
        if order := self.found.get("order"):
            is_pair = len(order) > 1 and "order" in sheet.chosen(columns)
            orders = (sheet.joined(*order).alias(order[0]) if is_pair else frame[order[0]]).forward_fill()
            first = orders.head(_ROWS).unique(maintain_order=True).head(_ORDERS)
            frame = frame.with_columns(orders).filter(orders.is_in(first.implode()))
        self.sheet = replace(sheet, frame=frame.head(_ROWS))

    def __getitem__(self, header: str) -> pl.Series:
        return self.sheet.text(header)

    def role(self, *roles: str) -> pl.Series:
        """The cells of the first of these roles that has a column; else blanks."""
        header = next((self.found[role][0] for role in roles if role in self.found), None)
        return self[header] if header else pl.repeat("", self.sheet.frame.height, eager=True)

    def moments(self, role: str) -> pl.Series:
        headers = sorted(self.found.get(role, self.found["end"]), key=lambda h: is_clock(self.sheet, h))
        paired = len(headers) == 2 and is_clock(self.sheet, headers[1])
        return moments_in(self.sheet, *headers[: 1 + paired]).dt.epoch("s")


def _with_order(sheet: Sheet, columns: Columns) -> Sheet:
    """An order has a few rows, passes through several operations, and is soon over."""
    sample, likely = _Sample(sheet, columns), []
    work, end = sample.role("step", "operation", "resource"), sample.moments("end")
    for header in _names(sheet, columns, "order"):
        rows = pl.DataFrame({"order": sample[header].forward_fill(), "end": end})
        life = pl.col("end").max() - pl.col("end").min()
        lives = rows.group_by("order").agg(life)["end"]
        brief = (lives < 0.5 * (rows.select(life).item() or 0)).sum() > len(lives) / 2
        moves = work.n_unique() == 1 or not is_steady(rows["order"], work)
        if _FEWEST_ORDERS <= len(lives) <= rows.height / 1.5 and moves and brief:
            likely.append(header)
    named = speaking_of("order", likely)
    if likely and (says((named or likely)[0], "aside") or not one_reading(sheet, named or likely)):
        raise which_column(sheet, "order", named or likely, None)
    return taken(sheet, order=(named or likely)[0]) if likely else sheet


def _with_whole_order(sheet: Sheet, columns: Columns) -> Sheet:
    """Where one number stands for several orders, another column completes it."""
    order, *others = sheet.matches(columns)["order"]
    if others or "order" in chosen_headers(columns, sheet.input):
        return sheet
    for pair in longer_names(sheet, columns, order):
        if (
            sheet.frame[list(pair)].filter(sheet.frame[order].is_not_null()).n_unique()
            > sheet.frame[order].n_unique()
        ):
            return taken(sheet, order="+".join(pair))
    return sheet


def _with_part(sheet: Sheet, columns: Columns) -> Sheet:
    """A part stays the same through an order. Unlike a customer, it also tells the order's route."""
    if not is_open(sheet, columns, "part") or not (free := _names(sheet, columns, "part")):
        return sheet
    sample = _Sample(sheet, columns)
    orders = sample.role("order")
    steady = [h for h in free if sample[h].n_unique() > 1 and is_steady(orders, sample[h])]

    def tells_route(header: str) -> bool:
        rows = pl.DataFrame(
            {"order": orders, "part": sample[header], "work": sample.role("operation", "resource", "step")}
        )
        each = rows.group_by("order").agg(pl.col("part").max(), pl.col("work").unique().sort().str.join("|"))
        return each.height >= 2 * _FEWEST_ORDERS and _agreement(each["part"], each["work"]) > 2 * _TIED

    likely = speaking_of("part", steady) or [
        h for h in steady if not says(h, "machine", "area", "outcome") and tells_route(h)
    ]
    likely.sort(key=lambda header: -sample[header].n_unique())
    return part_among(sheet, likely)


def _with_machine(sheet: Sheet, columns: Columns) -> Sheet:
    """A machine changes along an order, goes with the operation, and has one job at a time."""
    present = sheet.matches(columns).get("resource", [""])[0]
    if "resource" in sheet.chosen(columns) or (present and not says(present, "person")):
        return sheet
    if not (free := _names(sheet, columns, "machine")):
        return sheet
    sample = _Sample(sheet, columns)
    orders = sample.role("order")
    free = [h for h in free if 2 * sample[h].count() > len(orders) and not is_steady(orders, sample[h])]
    likely = sorted(speaking_of("machine", free), key=lambda header: -sample[header].n_unique())
    # "Machine status" and "Machine operator" are no machines.
    sure = not any(says(header, "person", "aside") for header in likely)
    if not likely and orders.n_unique() >= _FEWEST_ORDERS:
        likely, sure = _like_machines(sample, [h for h in free if 3 * sample[h].n_unique() <= len(orders)])
    if likely and not (sure and one_reading(sheet, likely)):
        raise which_column(sheet, "resource", likely, present)
    return taken(sheet, resource=likely[0]) if likely else sheet


def _like_machines(sample: _Sample, headers: list[str]) -> tuple[list[str], bool]:
    """The columns that behave as machines do, and whether that is beyond doubt."""
    work, described = sample.role("operation", "step"), []
    if work.str.contains(r"^\d*$").all():
        # Step 20 is another operation in each part. Where operations stand in for machines, their names are better.
        described = [h for h in headers if says(h, "operation") and not is_valued(sample.sheet.sample(h))]
        if described:
            work = sample[described[0]]
        elif work.n_unique() > 1:
            work = work + "|" + sample.role("part").fill_null("")
    if work.n_unique() == 1:
        return headers, False
    tied = [h for h in headers if not says(h, "operation") and _agreement(work, sample[h]) > _TIED]
    unnamed = [header for header in tied if not says(header, "area")]
    single = [header for header in tied if _one_at_a_time(sample, header)]
    return [h for h in single if h in unnamed] or single or unnamed or described, bool(single) or not unnamed


def _with_due(sheet: Sheet, columns: Columns) -> Sheet:
    """A due date stays the same through an order, and lies after its first operation."""
    if not is_open(sheet, columns, "due"):
        return sheet
    if not (dates := [header for header in unclaimed(sheet, columns) if is_day(sheet, header)]):
        return sheet
    sample = _Sample(sheet, columns)
    orders = sample.role("order")
    steady = [
        header for header in dates if orders.is_duplicated().any() and is_steady(orders, sample[header])
    ]

    def lies_ahead(header: str) -> bool:
        due = moments_in(sample.sheet, header).dt.epoch("s")
        rows = pl.DataFrame({"order": orders, "due": due, "end": sample.moments("end")})
        ahead = rows.drop_nulls().group_by("order").agg(pl.col("due").max() > pl.col("end").min())["due"]
        return ahead.sum() > max(0.5 * len(ahead), _FEWEST_ORDERS) and due.n_unique() > 2

    return due_among(sheet, steady, [header for header in steady if lies_ahead(header)])


def _names(sheet: Sheet, columns: Columns, topic: str) -> list[str]:
    free = [h for h in unclaimed(sheet, columns) if says(h, topic) or not says(h, "person", "aside")]
    return [header for header in free if names_things(sheet, header)]


def _agreement(groups: pl.Series, values: pl.Series) -> float:
    """How far two rows of a group share a value beyond chance, from 0 to 1: kappa (Fleiss, 1971)."""
    rows = pl.DataFrame({"group": groups, "value": values}).drop_nulls()

    def pairs(*keys: str) -> float:
        sizes = rows.group_by(keys).len()["len"].cast(pl.Float64)
        return float((sizes * (sizes - 1)).sum())

    if pairs("group") < 2 * _FEWEST_ORDERS or rows["value"].n_unique() < 2:
        return 0.0
    chance = pairs("value") / (rows.height * (rows.height - 1))
    return (pairs("group", "value") / pairs("group") - chance) / (1 - chance)


def _one_at_a_time(sample: _Sample, header: str) -> bool:
    if "start" not in sample.found:
        return False
    runs = pl.DataFrame(
        {"machine": sample[header], "start": sample.moments("start"), "end": sample.moments("end")}
    ).drop_nulls()
    overlaps = pl.col("start") < pl.col("end").cum_max().shift().over("machine")
    return bool(runs.sort("start").select(overlaps.sum()).item() < 0.1 * runs.height)
