"""The demand for each part, as a table of its own."""

import re
from dataclasses import replace

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.exports import RETIREMENT, in_use
from grouptech.shop.plants import PLANT, require_one_plant
from grouptech.shop.routings.columns import PART_FACTS
from grouptech.shop.routings.reader import Routings
from grouptech.tables.roles import Columns
from grouptech.tables.sheet import Sheet, Table, chosen_headers
from grouptech.tables.values.kinds import kind_of
from grouptech.tables.vocabulary import PART

DEMAND = Columns(
    PART,
    *PART_FACTS,
    *RETIREMENT,
    PLANT,
    sheet_names="demand, annual demand, annual volume, annual usage, usage, eau, sales forecast, "
    "production plan, jahresbedarf, "
    "stückzahlen, 年需求, 年产量, 生产计划, 年度计划, 销售预测, "
    "volume, quantities, forecast, sales, parts, bedarf, mengen, 需求, 需求量, 产量, 零件",
)
_MONTH = re.compile(
    r"(?i)(?<![a-z])(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
    r"(?:uary?|ruary?|ch|z|il|[eiy]|ust|t?ember|t|ober)?(?![a-z])|[\d一二三四五六七八九十]月|^20\d\d[-/.]?[01]?\d$|^[01]?\d[-/.]20\d\d$"
)
_PERIOD = re.compile(
    r"(?i)^(?:20\d\d\W*)?(?:(?:[ck]?w|wk|week|q|m|p|period|month)\W*\d|第?.{1,2}(?:周|季度))"
)
_ENOUGH_PARTS = 6
_NO_DEMAND = re.compile(
    r"(?i)\b(?:mm|k?g|id|n[or]|code|lot|min|max)\b|length|width|diam|weight|price|cost|stock|time|group|l[äa]nge|gewicht|preis"
    r"|bestand|[长宽径重价号码]|库存"
)
_PAST = re.compile(
    r"(?i)\b(?:last|prior|previous|actual|ist|stock|on hand)\b|vorjahr|bestand|[上去]年|实际|库存"
)
_PLAN = re.compile(r"(?i)^(?!.*(?:pri[cs]|preis|cost|value|[额价]))(?:.*(?:\bplan\b|forecast|计划|预测))")


def demand_from(sheet: Sheet) -> Table:
    """One row for each part. The quantities and revenue of its rows, such as order lines, are added up."""
    table = in_use(_with_quantities(sheet).typed(DEMAND))
    table.require_filled("part")
    require_one_plant(table, table.frame, "part")
    facts = [role.name for role in PART_FACTS if role.name in table]
    if not facts:
        problem = _("no column of quantities was found. Add --column demand.quantity=HEADER.")
        raise sheet.error(problem, None, "quantity", "column")
    frame = table.frame.select("part", *facts)
    if frame["part"].is_duplicated().any():
        note(_("{place}: the rows of each part were added up.", place=sheet.origin))
        frame = frame.group_by("part", maintain_order=True).agg(
            pl.when(pl.col(fact).count() > 0).then(pl.col(fact).sum())
            if fact in ("quantity", "revenue")
            else pl.col(fact).drop_nulls().first()
            for fact in facts
        )
    return replace(table, frame=frame)


def require_no_unread_demand(routings: Routings) -> None:
    """With no demand at all, ask about an unread column of whole numbers that differ widely between parts."""
    sheet, rows = routings.table.sheet, routings.frame.select("part", "row").head(1000)
    if "quantity" in chosen_headers(DEMAND, sheet.input) or rows["part"].n_unique() < _ENOUGH_PARTS:
        return
    for header in (h for h in sheet.headers if h not in sheet.account.read and not _NO_DEMAND.search(h)):
        if not all(re.fullmatch(r"[1-9][\d.,'\s]*|0", cell) for cell in sheet.sample(header)):
            continue
        # Whichever mark it is, three digits after it are no reason to stop for a column that may play no part.
        whole = sheet.text(header).str.replace_all(r"[.,'\s](\d{3})\b", "$1")
        numbers = whole.cast(pl.Int64, strict=False)[sheet.rows.search_sorted(rows["row"])]
        each = rows.select("part", number=numbers).drop_nulls().unique()
        number = pl.col("number")
        # Sizes and codes are seldom round, and seldom span a factor of twenty.
        span = pl.when((number % 10 == 0).mean() > 0.7).then(4).otherwise(20)
        varied = (number.n_unique() > 3) & (number.max() > span * number.min()) & (number.median() >= 50)
        is_whole = 2 * numbers.null_count() < len(numbers)
        if is_whole and each.select(pl.col("part").is_unique().all() & varied).item():
            choices = [
                sheet.column_choice(listing(sheet.sample(header)[:3]), quantity=header),
                sheet.column_choice(_("none of them"), quantity=""),
            ]
            raise sheet.question(_("which column holds the demand?"), choices, None, "quantity")


def _with_quantities(sheet: Sheet) -> Sheet:
    """Add up a column for each month or week. Other numbers under an unknown header are asked about."""
    found = sheet.matches(DEMAND)
    if "part" not in found or "quantity" in sheet.chosen(DEMAND) or len(found.get("quantity", ())) == 1:
        return sheet
    found.pop("quantity", None)
    free = [h for h in sheet.headers if not any(h in headers for headers in found.values())]
    counts = [h for h in free if {*map(kind_of, sheet.sample(h))} <= {"number", "blank"}]
    months = [header for header in counts if _MONTH.search(header)]
    periods = months or [h for h in counts if _PERIOD.search(h) or kind_of(h) == "moment"]
    # "Jan units" beside "Jan sales" are two series.
    series = {re.sub(r"[\W\d_]", "", _PERIOD.sub("", _MONTH.sub("", header))) for header in periods}
    if len(periods) > 1 and len(series) == 1:
        sheet.mark_read(*periods)
        note(_("The demand is the sum of these columns: {headers}.", headers=listing(periods, 12)))
        name = "Σ (annual)" if len(months) == 12 else "Σ"
        total = pl.DataFrame([sheet.in_ones(h, sheet.numbers(h)).alias(h) for h in periods]).sum_horizontal()
        frame = sheet.frame.with_columns(total.alias(name))
        return replace(sheet, frame=frame, raw_headers=[*frame.columns]).assign(quantity=name)
    # Whole numbers are likelier to be pieces, and of several years the last is likelier to be meant.
    counts = [
        header for header in counts[::-1] if sheet.sample(header) and sheet.sample(header)[:3] != [*"123"]
    ]
    coming = [header for header in counts if not _PAST.search(header)]
    if len(coming) == 1 and _PLAN.search(coming[0]):
        return sheet.assign(quantity=coming[0])
    counts.sort(
        key=lambda h: (
            h not in coming,
            DEMAND.roles["quantity"].rank(h) is None,
            not "".join(sheet.sample(h)).isdecimal(),
        )
    )
    if not counts:
        return sheet
    choices = [sheet.column_choice(listing(sheet.sample(h)[:3]), quantity=h) for h in counts[:5]]
    if any(role.name in found for role in PART_FACTS):
        choices.append(sheet.column_choice(_("none of them"), quantity=""))
    raise sheet.question(_("which column holds the demand?"), choices, None, "quantity")
