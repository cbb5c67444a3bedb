"""Routings that are not a long table: a matrix, one operation a column, or route strings."""

import re
from typing import Literal

import polars as pl

from grouptech.messages import _, note
from grouptech.tables import numbers
from grouptech.tables.names import as_text, join_spellings
from grouptech.tables.roles import Columns, header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.vocabulary import MACHINE, PART

Rows = Literal["parts", "machines"]

_OPERATION = r"(?:op|oper|operation|step|seq|process|ag|arbeitsgang|vorgang|schritt|工序|工步|步骤|第)"
_STATION = r"(?:machine|workcenter|wc|maschine|设备|机床|工作中心)"
_NUMBER = r"(\d+|[一二三四五六七八九十])"
_ARROW = r"\s*(?:-+>|=+>|[→⇒➔➜⟶>＞])\s*"
_COMMA = r"\s*[,;|，；、]\s*"
_DASH = r"\s*[-–—－]+\s*"
_SEPARATORS = (_ARROW, _COMMA, r"\s+[-–—/]\s+")
_SPLIT = "\x1f"
_NAMED_LIKE = {"parts": r"(?i)^(?:p|part|teil|零件)[\s_-]*\d", "machines": rf"(?i)^(?:m|{_STATION})[\s_-]*\d"}


def operation_columns(sheet: Sheet) -> dict[int, str]:
    """The headers `Op1, Op2, …` by their number. `Machine 1` and `1` count only above names, not marks."""
    patterns = (rf"{_OPERATION}{_NUMBER}(?:道?工序|步|{_STATION})?", rf"{_STATION}?{_NUMBER}")
    for pattern in patterns:
        found = {
            int(match[1]) if match[1].isdigit() else "一二三四五六七八九十".index(match[1]) + 1: header
            for header in sheet.headers
            if not header.startswith("(") and (match := re.fullmatch(pattern, header_key(header)))
        }
        if len(found) > 1 and (pattern == patterns[0] or not _holds_marks(sheet, list(found.values()))):
            return dict(sorted(found.items()))
    return {}


def unpivot_operations(sheet: Sheet, columns: dict[int, str]) -> tuple[pl.DataFrame, str | None]:
    """`position, step, machine` and, from headers such as `Time 1`, `time` with one of those headers."""
    times = {
        int(number[0]): header
        for header in sheet.headers
        if re.search(r"(?i)time|zeit|工时|时间", header)
        and not re.search(r"(?i)set|rüst|准备|labou?r", header)
        and (number := re.search(r"\d{1,6}", header))
    }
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


def split_routes(routes: pl.Series, *, certain: bool) -> pl.Series | None:
    """Each route string as a list. Unless `certain`, None if the cells are more likely single names."""
    marked = routes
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


def _holds_marks(sheet: Sheet, headers: list[str]) -> bool:
    """Whether the columns hold only ticks, numbers and lists of step numbers."""
    cells = pl.concat([sheet.text(header).head(200) for header in headers]).drop_nulls().unique()
    known = numbers.to_flags(cells).is_not_null() | cells.str.contains(r"^(?:[\d.,;\s]+|[-–*·])$")
    return bool(known.all())


def matrix_columns(sheet: Sheet, attributes: Columns) -> list[str]:
    """The headers of a matrix's body, without its labels, totals and the columns that describe a part."""
    described = {header for headers in sheet.matches(attributes).values() for header in headers}
    rest = [
        header
        for header in sheet.headers[1:]
        if header not in described and header_key(header) not in ("total", "sum", "summe", "合计", "总计")
    ]
    while rest and not _holds_marks(sheet, rest[:1]):
        rest.pop(0)
    return rest if len(rest) > 1 and _holds_marks(sheet, rest) else []


def matrix_rows(sheet: Sheet, body: list[str], rows: Rows | None) -> Rows:
    """What the rows of a matrix are, from the option, the corner cell or names such as P1 and M1."""
    corner = re.split(r"[\\/|]| by | x ", sheet.raw_headers[0] or "")[0]
    if rows is None and PART.rank(corner) is not None:
        rows = "parts"
    if rows is None and MACHINE.rank(corner) is not None:
        rows = "machines"
    down, across = sheet.text(sheet.headers[0]), pl.Series(body)
    guesses: tuple[tuple[Rows, Rows], ...] = (("parts", "machines"), ("machines", "parts"))
    for guess, other in guesses if rows is None else ():
        if down.str.contains(_NAMED_LIKE[guess]).all() or across.str.contains(_NAMED_LIKE[other]).all():
            rows = rows or guess
    if rows is None:
        problem = _(
            'the rows of this matrix could be parts or machines. Write "Part" or "Machine" in its corner '
            "cell, or add --rows parts or --rows machines."
        )
        raise sheet.error(problem, option="rows")
    if rows == "parts":
        note(_("The matrix was read with parts in its rows and machines in its columns."))
    else:
        note(_("The matrix was read with machines in its rows and parts in its columns."))
    return rows


def unpivot_matrix(sheet: Sheet, body: list[str], rows: Rows) -> tuple[pl.DataFrame, pl.Series, bool]:
    """`position, part, machine, step`; every machine in order; and whether the marks are step numbers."""
    down = sheet.names(sheet.headers[0])
    for position in down.is_null().arg_true().head(1):
        raise sheet.error(_("{header} is empty.", header=sheet.headers[0]), position, sheet.headers[0])
    raw = dict(zip(sheet.headers, sheet.raw_headers, strict=True))
    across = join_spellings(pl.Series([raw[header] or header for header in body]))
    cells = pl.concat([as_text(sheet.frame[header]) for header in body])
    blank = numbers.is_missing(cells) | cells.is_in(["0", ".", "·"])
    index = (~blank).arg_true()
    marks = pl.DataFrame({"position": index % len(down), "column": index // len(down), "mark": cells[index]})
    flags = numbers.to_flags(marks["mark"])
    # A cross is a "no" beside ticks, and a mark where it stands alone.
    crosses = (marks["mark"] == "×") & (not flags.any())
    marks = marks.filter(crosses | (flags.fill_null(True) & ~marks["mark"].str.contains(r"^0[.,]0*$")))
    names = {"down": down[marks["position"]], "across": across[marks["column"]]}
    part, machine = ("down", "across") if rows == "parts" else ("across", "down")
    marks = marks.with_columns(part=names[part], machine=names[machine]).sort("position", "column")
    visits = marks.with_columns(step=pl.col("mark").str.extract_all(r"[\d.]+")).explode("step")
    visits = visits.with_columns(pl.col("step").cast(pl.Float64, strict=False))
    steps = pl.col("step").sort()
    counts_up = (steps == steps.first() * pl.int_range(1, pl.len() + 1)) & steps.first().is_in([1.0, 10.0])
    ordered = (
        visits.height > visits["part"].n_unique()
        and visits.select(counts_up.fill_null(False).all().over("part").all()).item()
    )
    parts, machines = (down, across) if rows == "parts" else (across, down)
    found = visits if ordered else marks.with_columns(step=pl.lit(None, pl.Float64))
    every_part = (
        parts.to_frame("part").with_row_index("position").unique("part", keep="first", maintain_order=True)
    )
    operations = every_part.join(
        found.select("part", "machine", "step"), on="part", how="left", maintain_order="left_right"
    )
    if rows == "machines":
        operations = operations.with_columns(position=pl.lit(0, pl.UInt32))
    return operations, machines.unique(maintain_order=True), ordered
