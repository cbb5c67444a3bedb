"""Cells as numbers, hours and flags, however the export's locale spells them."""

from collections.abc import Iterable, Sequence

import polars as pl

from grouptech.tables.values.marks import CROSS, NO, YES

MISSING = [
    "n/a",
    "n.a.",
    "na",
    "#n/a",
    "#nv",
    "nan",
    "null",
    "none",
    "nil",
    "-",
    "--",
    "–",
    "—",
    "?",
    "/",
    "无",
    r"\n",
]

_IS_MISSING = "(?i)^(?:{})$".format("|".join(map(pl.escape_regex, MISSING)))
_FLAGS = dict.fromkeys(["1", "1.0", "t", *YES], True) | dict.fromkeys(["0", "0.0", "f", CROSS, *NO], False)

# Whole numbers that can be read in only one way, by their decimal mark.
_CERTAIN = {
    "point": r"^[-+]?(?:\d{1,3}(?:,\d{2,3})+\.\d*|\d{1,3}(?:,\d{2,3})+,\d{3}"
    r"|\d*\.(?:\d{1,2}|\d{4,})|(?:0?|\d{4,})\.\d+|\d*\.\d+[eE][-+]?\d+)$",
    "comma": r"^[-+]?(?:\d{1,3}(?:\.\d{3})+,\d*|\d{1,3}(?:\.\d{3}){2,}"
    r"|\d*,(?:\d{1,2}|\d{4,})|(?:0?|\d{4,}),\d+|\d*,\d+[eE][-+]?\d+)$",
}
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WITH_UNIT = r"^(?:[<>≤≥~≈]=?\s*)?([-+−]?[.,]?\d(?:[\d.,'\s]*\d)?(?:[eE][-+]?\d+)?)\s*([^\d\s.,:/\-+][^\d]{0,11}[23]?)?$"


def is_missing(column: pl.Series) -> pl.Series:
    """True for blanks and for words such as n/a. Not for names, where `NA` is a name."""
    if column.dtype != pl.String:
        return column.is_null()
    return column.str.contains(_IS_MISSING).fill_null(True)


def groups_with_points(text: pl.Series) -> bool:
    """Whether many cells are like 1.200, and many like 300."""
    return all(text.str.contains(pattern).sum() >= 5 for pattern in (r"^\d{3}$", r"^[1-9]\d{0,2}\.\d\d0$"))


def always_decimals(text: pl.Series) -> str | None:
    """The mark that stands before three digits in every cell, if there are enough of them."""
    marks = {"point": r"^-?\d{1,3}\.\d{3}$", "comma": r"^-?\d{1,3},\d{3}$"}
    return next((m for m, form in marks.items() if text.count() >= 5 and text.str.contains(form).all()), None)


def contrasting_mark(columns: Sequence[pl.Series]) -> str | None:
    """Beside 7,500 throughout one column, 3.600 among whole numbers in another has a mark of thousands."""
    grouped = {"point": r"^\d{1,3}(?:,\d{3})*$", "comma": r"^\d{1,3}(?:\.\d{3})*$"}
    for mark in filter(None, dict.fromkeys(map(always_decimals, columns))):
        whole = [ambiguous(column) for column in columns if column.str.contains(grouped[mark]).all()]
        if any(marked.any() and not marked.all() for marked in whole):
            return mark
    return None


def tidy(text: pl.Series) -> pl.Series:
    """Drop currency signs, the 台 of a count and grouping spaces, and put the minus sign first."""
    if not text.str.contains(r"[^\d.,]|[^ -~]").any():
        return text
    return (
        text.str.normalize("NFKC")
        .str.replace_all(r"^(?:EUR|USD|CNY|RMB)\s*|\s*(?:EUR|USD|CNY|RMB|元|台)$|\s*[$€£¥]\s*", "")
        .str.replace("−", "-", literal=True)
        .str.replace(r"^(?:\(([\d., ]+)\)|([\d., ]+)-)$", "-${1}${2}")
        .str.replace_all(r"[ '’](\d{3})\b", "$1")
    )


def split_myriads(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """`1.2万` as `1.2` and 10,000. Other text stays as it is, with 1."""
    sizes = text.str.extract(r"\d\s*([千万亿])$").replace_strict(
        {"千": 1e3, "万": 1e4, "亿": 1e8}, default=1.0
    )
    return text.str.replace(r"(\d)\s*[千万亿]$", "$1"), sizes


def decimal_mark(columns: Iterable[pl.Series]) -> str | None:
    """ "point" or "comma", if the tidied columns agree on one."""
    marks = {mark for column in columns for mark, form in _CERTAIN.items() if column.str.contains(form).any()}
    return marks.pop() if len(marks) == 1 else None


def ambiguous(text: pl.Series) -> pl.Series:
    """True for `1,200` and `1.200`."""
    return text.str.contains(_EITHER).fill_null(False)


def to_numbers(text: pl.Series, mark: str | None) -> pl.Series:
    """Floats from tidied text, null where it is no number. `mark` settles the ambiguous ones."""
    numbers = text.cast(pl.Float64, strict=False)
    if mark == "comma" or numbers.null_count() > text.null_count():
        cell = pl.first().str.strip_suffix("%").str.strip_chars_end()
        either = cell.str.contains(_EITHER)
        plain = (
            pl.when(cell.str.contains(_CERTAIN["comma"]) | (either & (mark == "comma")))
            .then(cell.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
            .when(cell.str.contains(_CERTAIN["point"]) | either)
            .then(cell.str.replace_all(",", "", literal=True))
            .otherwise(cell)
        )
        scale = pl.when(pl.first().str.ends_with("%")).then(100).otherwise(1)
        numbers = text.to_frame().select(plain.cast(pl.Float64, strict=False) / scale).to_series()
    return finite(numbers)


def finite(numbers: pl.Series) -> pl.Series:
    is_finite = numbers.is_finite()
    return numbers if is_finite.all() else numbers.set(~is_finite.fill_null(True), None)


def split_units(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """`80 °C` as `80` and `°C`; `<0.01` as `0.01`, `80±5` as `80`. Other text stays as it is, with no unit."""
    nominal = text.str.normalize("NFKC").str.replace(r"(\d)\s*(?:±|\+/?-)\s*[\d.,]+", "$1")
    found = nominal.str.extract_groups(_WITH_UNIT).struct.unnest()
    number, unit = found.get_columns()
    return number.zip_with(number.is_not_null(), text).alias(text.name), unit.str.strip_chars()


def clock_hours(text: pl.Series) -> pl.Series:
    """Hours from `1:30` or `36:00:00`; null for other text."""
    # Excel durations arrive as moments, counted from the last day of 1899, or on old Macs the first of 1904.
    pattern = r"^(?:(1899-12-3[01]|190[04]-\d\d-\d\d)[ T])?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$"
    # To Polars, \d is a digit of any script.
    pattern = pattern.replace(r"\d", "[0-9]")
    day, hour, minute, second = (
        text.str.normalize("NFKC").str.extract_groups(pattern).struct.unnest().get_columns()
    )
    days = (day.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32) + 25_568).clip(0).fill_null(0)
    days = days + (days >= 60).cast(pl.Int32)  # Excel counts a 29 February 1900.
    days = days - 1462 * (days >= 1462).cast(pl.Int32)
    seconds = second.cast(pl.Float64).fill_null(0)
    return days * 24 + hour.cast(pl.Float64) + minute.cast(pl.Float64) / 60 + seconds / 3600


def to_flags(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
