"""Finding the costs in a workbook, and cutting their sheet into lines. It may have no header, or lie on its side."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import N_, _, listing
from grouptech.studies.business_case.inputs.cost_words import item_titled, words_in
from grouptech.studies.business_case.inputs.thousands import stated_multiple
from grouptech.tables import Columns, Role, Sheet, TableSource, read_sheet
from grouptech.tables.grid import UNCALCULATED, Grid, Origin
from grouptech.tables.settings import reading
from grouptech.tables.sources import load_grids

MAX_LINES = 500
_NUMBER = re.compile(r"(?<![\w^])[-−]?\.?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+)?|(?<=[^\W\dmt])\d(?:[\d.,]*\d)?")
_THOUSANDS = re.compile(r"(?<![\d,.])(?<!\d[ '’])['’]?000(?![\d,.])")
_ITEM = Role(
    "item",
    "cost item, assumption, parameter, 项目, 成本项目, 费用项目, 参数, 假设, 科目",
    "name, description, line, input, what, position, 名称, 内容, cost",
    kind="text",
    required=False,
)
_VALUE = Role(
    "value",
    "amount, wert, betrag, 数值, 金额, 取值, 值",
    "figure, rate, cost, price, 费用, 单价, 成本",
    "text",
    False,
)
COSTS = Columns(
    _ITEM,
    _VALUE.but(fits=lambda sheet, header: any(map(_is_amount, sheet.sample(header)))),
    Role("unit", "uom, per, basis, einheit, 单位", kind="text", required=False),
    Role("source", "status, 来源, 数据来源, 依据", kind="text", required=False),
    Role(
        "note",
        "notes, comment, comments, remark, remarks, bemerkung, 备注, 说明",
        kind="text",
        required=False,
    ),
    sheet_names="costs, assumptions, finance, economics, rates, money, kosten, 成本, 费用, 假设, 财务, 经济参数",
)


class Line(NamedTuple):
    label: str
    number: float | None
    rest: str
    """What stands around the number in its cell."""
    unit: str = ""
    heading: str = ""
    """That of the values, which may name their currency."""
    source: str = ""
    sheet: Sheet | None = None
    position: int | None = None
    title: str = ""
    """The title, section heading or footnote that says what the amounts are in."""

    @property
    def text(self) -> str:
        return f"{self.label} | {self.words}"

    @property
    def inherited(self) -> float:
        """The multiple of its heading or title, unless the line has a currency or a multiple of its own."""
        own = words_in(self.text)
        if own.currencies or own.multiple > 1:
            return 1
        # "Amount (£)" under the title "in thousands" is in thousands of pounds.
        return max(stated_multiple(self.heading) or 1, stated_multiple(self.title) or 1)

    @property
    def words(self) -> str:
        return f"{self.rest} | {self.unit}" if self.unit else self.rest

    def error(self, problem: str, *choices: Choice) -> InputError:
        if self.sheet is None:
            return InputError(problem, option=None if choices else "cost", choices=choices)
        return self.sheet.question(problem, choices, self.position)

    def leave_out(self, reason: str) -> None:
        if self.sheet is not None and len(self.sheet.rows) > 1:
            self.sheet.leave_out([self.sheet.rows[self.position or 0]], reason)


def sheet_lines(source: TableSource, *, own_file: bool) -> list[Line]:
    grid = _costs_among(load_grids(source, "costs"), own_file)
    if grid is None:
        return []
    if not grid.headed:
        reading().answers.setdefault(("header_row", "costs"), str(_header_row(grid)))
    sheet = read_sheet((grid,), COSTS, "costs")
    if max(sheet.frame.shape) > MAX_LINES:
        raise sheet.error(_("a list of costs can have at most {most} lines.", most=MAX_LINES))
    titles = [cell for row in reversed(sheet.titles) for cell in row if cell] + [grid.origin.sheet or ""]
    return _titled(_lines(sheet), titles)


def _titled(lines: list[Line], titles: list[str]) -> list[Line]:
    """A line that only names a unit holds for those below it. Under the last amount, it is a footnote for all."""
    units = {
        at: text
        for at, line in enumerate(lines)
        if line.number is None and _names_a_unit(line) and stated_multiple(text := line.text)
    }
    last = max((at for at, line in enumerate(lines) if line.number is not None), default=-1)
    general = [*titles, *(text for at, text in units.items() if at > last)]
    title = max(general, key=lambda text: stated_multiple(text) or 0)
    titled = []
    for at, line in enumerate(lines):
        title = units.get(at, title)
        if at not in units:
            titled.append(line._replace(title=title if stated_multiple(title) else ""))
        elif line.sheet is not None:
            line.sheet.understood(line.heading or line.label, {line.label or title: N_("Unit")})
    return titled


def _names_a_unit(line: Line) -> bool:
    """A heading, or "Amounts in, £'000"; but not a cost whose value is still open."""
    words = words_in(line.text)
    if line.unit.strip() or item_titled(line.label) or words.items() or UNCALCULATED in line.rest:
        return False
    return words_in(line.rest).multiple > 1 if line.rest else True


def _lines(sheet: Sheet) -> list[Line]:
    if sheet.frame.height == 1 and _is_amount(sheet.text(sheet.headers[0])[0]):
        sheet.mark_read(*sheet.headers)
        cells = [sheet.text(header)[0] for header in sheet.headers]
        return [
            Line(header, number, words, sheet=sheet, position=0)
            for header, (number, words) in zip(sheet.headers, _amounts(sheet, "", cells), strict=True)
        ]
    table = _with_roles(sheet).typed(COSTS)
    rows = table.frame.select(pl.exclude("row").fill_null("")).to_dicts()
    amounts = _amounts(sheet, table.headers["value"], table.frame["value"].to_list())
    return [
        Line(
            row["item"],
            number,
            words,
            " ".join([row.get("unit", ""), *_units_in(row.get("note", ""))]),
            table.headers["value"],
            f"{row.get('source', '')} {row.get('note', '')}",
            sheet,
            at,
        )
        for at, (row, (number, words)) in enumerate(zip(rows, amounts, strict=True))
    ]


def _units_in(remark: str) -> list[str]:
    """Of "per month, from payroll", the first part."""
    return [part for part in re.split(r"[,;()，；（）]|\. | - ", remark) if words_in(part).is_unit]


def option_lines(costs: Mapping[str, str]) -> list[Line]:
    sheet = Sheet(
        "costs", Origin("--cost", decimal="point"), pl.DataFrame(), pl.Series([], dtype=pl.UInt32), []
    )
    return [
        Line(label, *amount)
        for label, amount in zip(costs, _amounts(sheet, "", [*costs.values()]), strict=True)
    ]


def _costs_among(grids: list[Grid], own_file: bool) -> Grid | None:
    """The sheet that the user names; or else the unused one that has a name, or lines, like those of costs."""
    settings = reading()
    if wanted := settings.sheets.get("costs"):
        named = [grid for grid in grids if (grid.origin.sheet or "").casefold() == wanted.casefold()]
        if not named:
            read_sheet(tuple(grids), COSTS, "costs")
        return (named or grids)[0]
    used = [account.origin for account in settings.inputs.values()]
    free = [grid for grid in grids if grid.origin not in used and grid.cells.width]
    title = Role("costs", COSTS.sheet_names, keywords=r"\bcosts?\b|assumption|成本|费用")
    named = [grid for grid in free if title.rank(grid.origin.sheet or "") is not None]
    found = [grid for grid in named if _known_lines(grid)] or [
        grid for grid in free if _known_lines(grid) > 1
    ]
    found = found or named or (grids if own_file else [])
    if len(found) > 1:
        choices = [
            Choice(str(grid.origin.sheet), {"sheet": f"costs={grid.origin.sheet}"}) for grid in found[:6]
        ]
        raise InputError(_("{file}: which sheet has the costs?", file=found[0].origin.file), choices=choices)
    return found[0] if found else None


def _known_lines(grid: Grid) -> int:
    rows = grid.cells.head(40)[:, :4].rows() if grid.cells.height > 3 else grid.cells[:, :40].rows()
    labels = {cell for row in rows[grid.cells.height > 3 :] for cell in row if isinstance(cell, str)}
    return sum(
        bool(item_titled(label) or words_in(label).items()) for label in labels if not _is_amount(label)
    )


def _number_in(text: str) -> re.Match[str] | None:
    """The first number, which the noughts of £'000 are not."""
    return _NUMBER.search(_THOUSANDS.sub(lambda noughts: "#" * len(noughts[0]), text))


def _is_amount(cell: object) -> bool:
    """A number, with at most signs and units before it."""
    found = _number_in(text := unicodedata.normalize("NFKC", str(cell or "")))
    return cell == UNCALCULATED or (
        found is not None and not re.search(r"[a-z]{4}|[\u4e00-\u9fff]{3}", text[: found.start()].lower())
    )


def _header_row(grid: Grid) -> int:
    """The row that heads a column of values; or else the words above the first number, if they are no line."""
    rows = grid.cells.head(40).rows()
    for number, row in zip(grid.rows, rows, strict=False):
        if sum(map(bool, row)) > 1 and any(_VALUE.rank(cell) is not None for cell in row[1:] if cell):
            return int(number)
    first = next((at for at, row in enumerate(rows) if any(map(_is_amount, row))), 0)
    above = [cell for cell in rows[first - 1] if cell] if first else []
    is_line = len(above) == 2 and len(rows) > first + 1 and bool(words_in(above[1]).currencies)
    return (
        int(grid.rows[first - 1])
        if len(above) > 1 and not (is_line and above[0].lower() == "currency")
        else 0
    )


def _with_roles(sheet: Sheet) -> Sheet:
    """Under other headers, the values are the one column of amounts, and the items the words before it."""
    found = {role: headers[0] for role, headers in sheet.matches(COSTS).items()}
    amounts = [
        header
        for header in sheet.headers
        if (cells := sheet.sample(header))
        and 2 * sum(map(_is_amount, cells)) >= len(cells)
        and cells != [str(number + 1) for number in range(max(len(cells), 2))]
    ]
    if "value" not in found and len(amounts) > 1:
        choices = [
            sheet.column_choice(listing(sheet.sample(header)[:3]), value=header) for header in amounts[:6]
        ]
        raise sheet.question(_("which column holds the values?"), choices)
    value = found.get("value") or next(iter(amounts), None)
    before = sheet.headers[: sheet.headers.index(value)] if value else []
    words = [header for header in before if not all(map(_is_amount, sheet.sample(header)))]
    if value is None or not ("item" in found or words):
        raise sheet.error(_("the costs need a name and a value on each line, such as Labour rate, 45."))
    if "item" not in found:
        found["item"] = max(words, key=lambda header: len({*sheet.sample(header)}))
    after = sheet.headers[sheet.headers.index(value) + 1 :][:1]
    # Words beside the values are their units, if they read like units.
    units = [
        h for h in after if h not in found.values() and any(not words_in(c).unknown for c in sheet.sample(h))
    ]
    return sheet.assign(**{"unit": "".join(units)} | found | {"value": value})


def _amounts(sheet: Sheet, header: str, cells: list[str | None]) -> list[tuple[float | None, str]]:
    """The first number of each cell, and the rest of its text."""
    texts = [unicodedata.normalize("NFKC", cell or "") for cell in cells]
    matches = [*map(_number_in, texts)]
    digits = [found[0] if found else None for found in matches]
    origin = sheet.origin
    if origin.text_numbers is not None:
        typed = {number for number, text in zip(digits, texts, strict=True) if number and number != text}
        origin = replace(origin, text_numbers=origin.text_numbers | typed)
    if re.search("[$£¥元]", "".join(texts)):
        origin = replace(origin, decimal=origin.decimal or "point")
    numbers = replace(sheet, origin=origin).numbers(header, pl.Series(digits, dtype=pl.String), strict=False)
    return [
        (number, text if number is None or not found else text[: found.start()] + text[found.end() :])
        for number, text, found in zip(numbers, texts, matches, strict=True)
    ]
