"""Cells as moments. Day and month keep one order for a whole column."""

from functools import cached_property

import polars as pl

_MONTHS = {
    name: str(number)
    for number, names in enumerate(
        [
            "january januar jan", "february februar feb", "march märz mar mär mrz", "april apr", "may mai",
            "june juni jun", "july juli jul", "august aug", "september sept sep", "october oktober oct okt",
            "november nov", "december dezember dec dez",
        ],
        start=1,
    )
    for name in names.split()
}  # fmt: skip
_DAY = (
    r"(?:[a-z]{2,10}\.?,?\s+)??(?:(?<a>\d{1,4}|[a-zä]{3,9})(?:st|nd|rd|th)?(?<mark>[-/.年 ])\s*"
    r"(?<b>\d{1,2}|[a-zä]{3,9})(?:st|nd|rd|th)?[-/.月, ]+(?<c>\d{1,4})[日号]?"
    r"|(?<y>\d{4})(?<m>\d\d)(?<d>\d\d))"
)
_CLOCK = (
    r"(?<half>上午|下午)?\s*(?:(?<hour>\d{1,2})(?:[:时点.](?<minute>\d{1,2})分?(?:[:.]?(?<second>\d\d)"
    r"(?:[.,](?<fraction>\d+))?秒?)?)?|(?<hh>\d\d)(?<mm>\d\d)(?<ss>\d\d)?)\s*(?<meridiem>[ap])?(?:\.?m\.?|uhr)?"
)
_ZONE = r"\s*(?<zone>(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hours>\d{1,2}):?(?<zone_minutes>\d\d)?)?)"
_MOMENT = rf"^{_DAY}(?:[t\s,_]*{_CLOCK}{_ZONE})?$"
_DAY_PARTS = ["a", "mark", "b", "c", "y", "m", "d"]
_IN_DOUBT = pl.col("a").str.contains(r"^\d\d?$") & (pl.col("mark") != "年")
_ISO = ("%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")

# Zeros, Excel's day 0 and its last day, and nines.
NO_DATE = (
    r"^(?:0+(?:[-./]0+){2}|0+|1900-01-00|0+\W0?1\W1900|0?1/0+/1900|2958465|9{4}[-.9]{4,6})(?:[ T][0:.]+)?$"
)
_DAY_ZERO = r"(?:1899-12-3[01]|1904-01-01) "
CLOCK_AS_NUMBER = r"^(?:[0-2]?\d(?:[0-5]\d){0,2}|[0-5]\d(?:[0-5]\d)?)$"
"""08:00:00 as 80000, or 08:00 as 800: what Excel makes of a time without colons. Only a time beside its date."""
CLOCK_ONLY = (
    rf"(?i)^(?:{_DAY_ZERO})?(?:[上下]午\s*)?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]\.?m\.?)?$|^\d{{6}}$"
)


class DateColumn:
    """A column of date texts, split into their numbers."""

    def __init__(self, text: pl.Series) -> None:
        self.text = text
        self._plain = _plain_iso(text)
        rest = text.clear() if self._plain is not None else text
        self._parts = (
            rest.str.normalize("NFKC").str.to_lowercase().str.extract_groups(_MOMENT).struct.unnest()
        )

    @cached_property
    def _days(self) -> pl.DataFrame:
        """Each distinct day once, with the `position` of its first cell and its number of `cells`."""
        days = self._parts.with_row_index("position").group_by(_DAY_PARTS, maintain_order=True)
        return days.agg(pl.col("position").first(), cells=pl.len())

    @cached_property
    def orders(self) -> list[str]:
        """The orders of day, month and year that the values allow, the likeliest first; none if all are plain."""
        if self._plain is not None or (doubt := self._days.filter(_IN_DOUBT)).is_empty():
            return []
        first, second = (doubt[name].cast(pl.Int32, strict=False) for name in "ab")
        day_first, month_first = (doubt["cells"].filter(numbers > 12).sum() for numbers in (first, second))
        named_months = not second.count()
        # Nobody who puts the month first writes dots.
        by_custom = named_months or (doubt["mark"] == ".").all()
        orders = ["dmy", "mdy"]
        if day_first or month_first or by_custom:
            orders = ["dmy" if day_first >= month_first else "mdy"]
        if (doubt["c"].str.len_bytes() <= 2).all():
            orders.append("ymd")
        if len(orders) == 1:
            return [] if named_months else orders
        days = doubt.select(**{order: _day(order) for order in orders})
        fewest = min(days.null_count().row(0))
        spans = {found.name: _span(found) for found in days if found.null_count() == fewest}
        # Days that are read as years spread a few weeks over decades.
        orders = [order for order, span in spans.items() if span <= max(4 * min(spans.values()), 360)]
        return orders[:1] if by_custom else sorted(orders, key=spans.__getitem__)

    def first_ambiguous(self) -> int | None:
        """The position of the first date that the possible orders read differently."""
        if len(self.orders) < 2:
            return None
        differs = pl.any_horizontal(_day(self.orders[0]) != _day(order) for order in self.orders[1:])
        return next(iter(self._days.filter(differs)["position"]), None)

    def half_swapped(self, wall: pl.Series) -> pl.Series | None:
        """The moments with day and month exchanged in the cells that Excel converted, if it seems to have."""
        if self._plain is not None or not 0 < self._days.filter(_IN_DOUBT)["cells"].sum() < wall.count():
            return None
        converted = wall.is_not_null() & ~self._parts.select(_IN_DOUBT.fill_null(False)).to_series()
        # Text stays only where the day is above 12, so only days up to 12 are converted.
        if (wall.filter(converted).dt.day() > 12).any() or (wall.filter(~converted).dt.day() <= 12).any():
            return None
        moment = pl.when(converted).then(pl.first())
        swapped = moment.dt.replace(month=moment.dt.day(), day=moment.dt.month())
        mended = wall.to_frame().select(pl.coalesce(swapped, pl.first())).to_series()
        return None if mended.equals(wall) or _span(mended) > 1.5 * _span(wall) else mended

    def moments(self, order: str | None) -> tuple[pl.Series, pl.Series]:
        """Wall-clock times, null where the text is no date, and their UTC offsets in minutes where given."""
        if self._plain is not None:
            return self._plain, pl.repeat(None, len(self.text), dtype=pl.Int32, eager=True)
        days = self._days.select(*_DAY_PARTS, day=_day(order))
        parts = self._parts.join(days, _DAY_PARTS, "left", nulls_equal=True, maintain_order="left")
        found = parts.with_columns(text=self.text).select(
            wall=pl.coalesce(pl.col("day") + _time_of_day(), _serial(pl.col("text"))),
            offset=pl.when(pl.col("zone") != "").then(
                (_whole("zone_hours") * 60 + _whole("zone_minutes")) * pl.when(sign="-").then(-1).otherwise(1)
            ),
        )
        return found["wall"], found["offset"].cast(pl.Int32)


def placeholders(wall: pl.Series) -> pl.Series | None:
    """Where a system wrote a date such as 9999-12-31 or 1900-01-01 for "none": a year's edge, far from the rest."""
    years = wall.dt.year()
    if not (unlikely := (years < 2001) | (years > 2048)).any():
        return None
    edge = wall.dt.to_string("%m%d").is_in(["0101", "1230", "1231"]).fill_null(False)
    real = years.filter(~edge).drop_nulls()
    if len(real):
        found = edge & unlikely & ((years < real.min() - 5) | (years > real.max() + 5))  # type: ignore[operator]
    else:
        found = edge & ((years <= 1970) | (years > 2048)) & (wall.n_unique() <= 4)
    return found.fill_null(False) if found.any() else None


def _span(moments: pl.Series) -> float:
    """In days."""
    days = moments.cast(pl.Date).cast(pl.Int32).drop_nulls().sort()
    return float(days[-1] - days[0]) if len(days) else 0


def _plain_iso(text: pl.Series) -> pl.Series | None:
    """The common case, ten times as fast as the general one."""
    if text.str.contains(r"^\d{4}-").all():
        for form in _ISO:
            tries = (
                cells.str.to_datetime(form, strict=False, time_unit="us", cache=False)
                for cells in (text.head(20), text)
            )
            if (
                next(tries).count() == text.head(20).count()
                and (moments := next(tries)).count() == text.count()
            ):
                return moments
    return None


def _whole(*names: str) -> pl.Expr:
    return pl.coalesce(names).cast(pl.Int64, strict=False).fill_null(0)


def _day(order: str | None) -> pl.Expr:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    short = a.str.contains(r"^\d\d$") & (c.str.len_bytes() <= 2) & (order == "ymd")
    year_first = a.str.contains(r"^\d{4}$") | (pl.col("mark") == "年") | short
    month_first = a.str.contains("[a-z]") | (~b.str.contains("[a-z]") & ~year_first & (order == "mdy"))
    year = pl.coalesce("y", pl.when(year_first).then(a).otherwise(c))
    year = (
        pl.when(year.str.len_bytes() == 2)
        .then(year.str.replace(r"^[0-6]", "20$0").str.replace(r"^[7-9]", "19$0"))
        .when(year.str.len_bytes() == 4)
        .then(year)
    )
    month = pl.coalesce("m", pl.when(month_first).then(a).otherwise(b)).replace(_MONTHS)
    day = pl.coalesce("d", pl.when(year_first).then(c).when(month_first).then(b).otherwise(a))
    return pl.concat_str(year, month, day, separator="-").str.to_datetime(
        "%Y-%m-%d", strict=False, time_unit="us"
    )


def _time_of_day() -> pl.Expr:
    hour, minute, second = _whole("hour", "hh"), _whole("minute", "mm"), _whole("second", "ss")
    half = pl.coalesce("meridiem", "half")
    hour = (
        pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * half.is_in(["p", "下午"]))
    )
    seconds = hour * 3600 + minute * 60 + second
    micro = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    valid = (seconds <= 86_400) & (minute < 60) & (second <= 60)
    return pl.when(valid).then(pl.duration(seconds=seconds, microseconds=micro))


def _serial(text: pl.Expr) -> pl.Expr:
    """Excel's count of days (1954 to 2199), or Unix seconds or milliseconds (2001 to 2096)."""
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    milliseconds = (
        pl.when(number.is_between(20_000, 109_574))
        .then(((number - 25_569) * 86_400).round() * 1000)
        .when(number.is_between(1e9, 4e9))
        .then(number * 1000)
        .when(number.is_between(1e12, 4e12))
        .then(number)
    )
    return (milliseconds.cast(pl.Int64, strict=False) * 1000).cast(pl.Datetime("us"))


def with_clock(days: pl.Series, clocks: pl.Series) -> pl.Series:
    """Join a column of dates and one of clock times."""
    if clocks.str.contains(CLOCK_AS_NUMBER).all():
        clocks = clocks.str.zfill(
            next((size for size in (2, 4) if (clocks.str.len_bytes() <= size).all()), 6)
        )
    day = days.str.replace(r"[ T]00:00(?::00(?:\.0+)?)?$", "")
    joined = day + " " + clocks.str.replace(f"^{_DAY_ZERO}", "")
    return joined.zip_with(joined.is_not_null(), day).alias(days.name)
