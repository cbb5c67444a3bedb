"""Routings that are not a long table or a matrix: one operation a column, or route strings."""

import re
from dataclasses import replace
from itertools import pairwise

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.routings.columns import MACHINE_WORDS, PARTS, ROUTE, SAMPLE
from grouptech.shop.routings.matrix import holds_marks
from grouptech.tables.grid import unique_headers
from grouptech.tables.roles import Columns, header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.units import time_unit_in, words_of

_OPERATION = r"(?:op|oper|operation|step|seq|process|ag|arbeitsgang|vorgang|schritt|工序|工步|步骤|第)"
_STATION = r"(?:machine|workcenter|wc|maschine|设备|机床|工作中心)"
_NUMBER = r"(\d+)"
_NUMERALS = {ord(numeral): str(number) for number, numeral in enumerate("一二三四五六七八九十", 1)}
_ARROW = r"\s*(?:-+>|=+>|[→⇒➔➜⟶>＞])\s*"
_COMMA = r"\s*[,;|，；、\n]\s*"
_CHOICE = r"\s*(?:[,;|/，；、或]|\sor\s)\s*"
_DASH = r"\s*[-–—－]+\s*"
_SEPARATORS = (_ARROW, _COMMA, r"\s+[-–—/]\s+")
_SPACED_CODES = r"^[A-Za-z]{0,3}\d+(?:[\s/]+[A-Za-z]{0,3}\d+)*$"
_SPLIT = "\x1f"
_ROUTES = Columns(ROUTE)
_ABOUT_ROUTES = (
    r"(?i)machine|rout|operation|process|work.?cent|station|flow|maschine|arbeits|vorg|folge|ablauf"
    r"|流程|工序|工艺|设备|路线"
)
_TIME = r"time|zeit|工时|时间|(?<![a-z])(?:run|cycle|te|mins?|minutes|secs?|hours|hrs)\b"
_PROSE = r"(?i)desc|text|note|time|zeit|描述|说明|备注|工时|时间"
_IDENTIFIES = r"(?:number|nummer|no|nr|id|code|name|号|编码|代码|名称)$"


def with_numbered_repeats(sheet: Sheet) -> Sheet:
    """`Machine, Time, Machine, Time` with one row for each part, as `Machine 1, Time 1, Machine 2, Time 2`."""
    raw = sheet.raw_headers
    if not any(
        h and raw.count(h) > 1 and re.fullmatch(_STATION, header_key(h)) for h in raw
    ) or not sheet.has(PARTS):
        return sheet
    if sheet.frame[sheet.matches(PARTS)["part"][0]].is_duplicated().any():
        return sheet
    names = [f"{h} {raw[: at + 1].count(h)}" if h and raw.count(h) > 1 else h for at, h in enumerate(raw)]
    sheet.account.headers = unique_headers(names)
    return replace(
        sheet,
        frame=sheet.frame.rename(dict(zip(sheet.headers, sheet.account.headers, strict=True))),
        raw_headers=names,
    )


def operation_columns(sheet: Sheet) -> dict[int, str]:
    """The headers `Op1, Op2, …` by their number. `Machine 1` and `1` count only above names, not marks."""
    patterns = (
        rf"(?:{_OPERATION}|(?=\d+(?:st|nd|rd|th|{_OPERATION}))){_NUMBER}(?:道?工序|步|(?:st|nd|rd|th)?(?:{_STATION}|{_OPERATION}))?",
        rf"{_STATION}?{_NUMBER}",
    )
    for pattern in patterns:
        found = {
            int(match[1]): header
            for header in sheet.headers
            if not header.startswith("(") and (match := re.fullmatch(pattern, header_key(_in_digits(header))))
        }
        cells = (sheet.text(header).head(200) for header in found.values())
        ticks = all(column.is_in(["0", "1", "x", "X"]).all() for column in cells)
        if (
            len(found) > 1
            and not ticks
            and (pattern == patterns[0] or not all(holds_marks(sheet, header) for header in found.values()))
        ):
            return dict(sorted(found.items()))
    return _numbered_names(sheet)


def _in_digits(header: str) -> str:
    """第二道 as 第2道, and 十二 as 12."""
    return re.sub("十(?=[一二三四五六七八九])", "1", header).translate(_NUMERALS)


def _numbered_names(sheet: Sheet) -> dict[int, str]:
    """Of the headers that differ only in an operation's number, such as `Op1 M/C`, those over machines."""
    series: dict[str, dict[int, str]] = {}
    for header in sheet.headers:
        if match := re.fullmatch(r"(\D+)(\d{1,4})(\D*)", words_of(_in_digits(header))):
            series.setdefault(f"{match[1]} {match[3]}", {})[int(match[2])] = header
    likely = []
    for words, headers in series.items():
        hinted = bool(MACHINE_WORDS.search(words)) and not re.search(_TIME, words)
        counted = re.search(rf"(?<![a-z])(?:{_OPERATION}|stage)(?![a-z])", words)
        named = not all(holds_marks(sheet, header) for header in headers.values())
        if len(headers) > 1 and bool(counted) + hinted + named > 1:
            likely.append((not hinted, dict(sorted(headers.items()))))
    return min(likely, key=lambda found: found[0])[1] if likely else {}


def unpivot_operations(sheet: Sheet, columns: dict[int, str]) -> tuple[pl.DataFrame, str | None]:
    """`position, step, machine` and, from headers such as `Time 1`, `time` with one of those headers."""
    timed = [
        header
        for header in sheet.headers
        if (re.search(_TIME, words_of(header)) or time_unit_in(header))
        and not re.search(r"(?i)set|rüst|准备|labou?r", header)
    ]
    # Each time may stand right after its operation, all under one header.
    after = dict(pairwise(sheet.headers))
    times = {step: after[header] for step, header in columns.items() if after.get(header) in timed}
    if len(times) < len(columns):
        times = {int(found[0]): h for h in timed if (found := re.search(r"\d{1,6}", _in_digits(h)))}
    sheet.mark_read(*columns.values(), *(times[step] for step in columns if step in times))
    steps = [
        pl.DataFrame({"machine": sheet.text(header)})
        .with_row_index("position")
        .with_columns(
            step=pl.lit(step, pl.Float64),
            time=sheet.text(times[step]) if step in times else pl.lit(None, pl.String),
        )
        for step, header in columns.items()
    ]
    operations = pl.concat(steps).filter(~pl.col("machine").is_in(["-", "–", "—", "/", "0"]))
    return operations.sort("position", "step"), next(iter(times.values()), None)


def route_header(sheet: Sheet) -> str | None:
    """The column of route strings: the user's, or the one whose values best bear out its header."""
    if chosen := sheet.chosen(_ROUTES).get("route"):
        return sheet.header_named(chosen, "column")
    part = sheet.matches(PARTS)["part"][0]
    support = {
        header: _support(sheet, header, part)
        for header in sheet.headers
        if header != part and sheet.frame[header].dtype == pl.String and chosen is None
        if ROUTE.rank(header) is not None or re.search(_ABOUT_ROUTES, header) or _has_arrows(sheet, header)
    }
    best = max(support, key=lambda header: (support[header], ROUTE.rank(header) == 0), default=None)
    return best if best and support[best] else None


def _has_arrows(sheet: Sheet, header: str) -> bool:
    cells = sheet.sample(header)
    return 2 * sum(bool(re.search(rf"\w{_ARROW}\w", cell)) for cell in cells) > len(cells)


def _support(sheet: Sheet, header: str, part: str) -> int:
    """2 for lists, 1 for names joined by dashes, and 0 for what is no route: a routing's number, or prose."""
    is_route = ROUTE.rank(header) == 0
    if not is_route and re.search(_PROSE, header):
        return 0
    rows = pl.DataFrame({"part": sheet.text(part), "route": sheet.text(header)}).head(SAMPLE).drop_nulls()
    lists = split_routes(rows["route"], certain=True)
    if lists is None or not (lists.list.len() > 1).any():
        return 0
    pieces = lists.list.unique().explode()
    recur = rows.height < 4 or pieces.is_duplicated().sum() > 0.6 * len(pieces)
    if not is_route and (not recur or 4 * rows["part"].n_unique() < 3 * rows.height):
        return 0
    if rows["route"].str.contains("|".join(_SEPARATORS)).any():
        return 2
    spells_part = sum(name == route or (len(name) > 2 and name in route) for name, route in rows.rows())
    # In RT-01 and RT-02, one piece is in every row and the others in one each.
    numbered = not recur and (not is_route or pieces.unique_counts().max() == rows.height)
    return int(
        not numbered and 2 * spells_part <= rows.height and not re.search(_IDENTIFIES, header_key(header))
    )


def split_routes(routes: pl.Series, *, certain: bool) -> pl.Series | None:
    """Each route string as a list. Unless `certain`, None if the cells are more likely single names."""
    marked = routes
    if routes.str.contains(_SPACED_CODES).all():
        marked = routes.str.replace_all(r"[\s/]+", _SPLIT)
    for separator in _SEPARATORS:
        undivided = ~marked.str.contains(_SPLIT, literal=True).fill_null(False)
        marked = marked.str.replace_all(separator, _SPLIT).zip_with(undivided, marked)
    divided = marked.str.contains(_SPLIT, literal=True).fill_null(False)
    # Dashes also occur inside names, as the routes with another separator may show.
    if not marked.filter(divided).str.contains(_DASH).any():
        dashed = marked
        if not routes.str.contains(r"^\d").any() and not routes.str.contains(rf"^\D*{_DASH}\D*$").all():
            dashed = dashed.str.replace_all(r"(\D)-(\d)", "$1\x1e$2")
        marked = dashed.str.replace_all(_DASH, _SPLIT).str.replace_all("\x1e", "-", literal=True)
    lists = marked.str.split(_SPLIT).list.eval(pl.element().filter(pl.element() != ""))
    if certain or lists.list.len().drop_nulls().n_unique() > 1 or routes.str.contains(_ARROW).any():
        return lists
    return lists if routes.str.contains(_COMMA).all() or _recur_in_other_places(lists) else None


def _recur_in_other_places(lists: pl.Series) -> bool:
    names = explode_lists(lists, "machine")
    return names.select("machine", "step").n_unique() > names["machine"].n_unique()


def first_of_several(machines: pl.Series) -> pl.Series:
    """Where steps list the machines that could do them, the first. In "Lathe, small" the second piece is no machine."""
    names = machines.unique(maintain_order=True).drop_nulls()
    if not names.str.contains(_CHOICE).any():
        return machines
    lists = names.str.replace_all(_CHOICE, _SPLIT).str.split(_SPLIT)
    later = lists.list.slice(1).explode().drop_nulls().unique()
    if 2 * later.is_in(lists.list.first().implode()).sum() < max(len(later), 1):
        return machines
    pieces = lists.explode()
    several = (lists.list.len() > 1) & lists.list.eval(
        pl.element().is_in(pieces.filter(pieces.is_duplicated()).to_list())
    ).list.any()
    names, lists = names.filter(several), lists.filter(several)
    note(
        _(
            "Where a step has a choice of machines, the first is used: {names}.",
            names=listing(f'"{n}"' for n in names),
        )
    )
    return machines.replace(names, lists.list.first())


def explode_lists(lists: pl.Series, name: str) -> pl.DataFrame:
    """One row for each item, with its list's `position` and its own `step`. An empty list keeps a row."""
    filled = pl.when(pl.col(name).list.len() > 0).then(name).otherwise(pl.lit([None], pl.List(pl.String)))
    frame = lists.to_frame(name).with_row_index("position").with_columns(filled.alias(name))
    steps = pl.int_ranges(1, pl.col(name).list.len() + 1)
    return frame.with_columns(step=steps).explode(name, "step").cast({"step": pl.Float64})


def split_times(times: pl.Series) -> pl.Series:
    """`96-36-72` or `96, 36, 72` as a list. Commas are decimal marks where another separator is present."""
    others = rf"{_ARROW}|{_DASH}|\s*[;|/；]\s*|,\s+"
    separator = others if times.str.contains(others).any() else _COMMA
    return times.str.replace_all(separator, _SPLIT).str.split(_SPLIT)
