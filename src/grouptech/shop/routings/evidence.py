"""The part, the step and the machine of a long table, known by their values where no header names them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.routings.columns import LONG, MACHINE_WORDS, OPERATION_NAME, ROUTE, SAMPLE, top, unclaimed
from grouptech.tables.roles import Columns
from grouptech.tables.sheet import Sheet, Table, chosen_headers
from grouptech.tables.values.kinds import is_valued
from grouptech.tables.values.units import words_of
from grouptech.tables.vocabulary import MACHINE, ORDER, PART

# These also change from step to step, and recur in other parts.
_NO_MACHINE = re.compile(
    r"operator|employee|worker|person|labou?r|skill|tool|fixture|cost|dep(?:artmen)?t|type|note|remark|comment"
    r"|werker|lohn|werkzeug|kosten|abteilung|bemerk|[人员]|工种|工装|[刀夹模]具|部门|车间|班组|类型|备注"
)
# Words in a header that decide between columns whose values fit alike.
_HINTS = {
    "part": re.compile(r"item|\bpart|article|artikel|material|produ[ck]t|teil|sku|assembly|[物件品料图]"),
    "machine": MACHINE_WORDS,
    "step": re.compile(r"^(?!.*(?:next|prev|folgende|下))(?:.*(?:seq|step|\bop|pos\b|folge|vorg|序))"),
}
_ENOUGH_ROWS = 20
_COMPANION = (
    r"(?i)^(?:\d[.:]\s*)?(?:secondary|labou?r|person(?:nel|al)?|human(?: resources?)?|operator|employee|worker|crew"
    r"|tool(?:ing)?|fixture|gauge|sekundär|mitarbeiter|werker|werkzeug|vorrichtung|prüfmittel|人工|人员|人力|操作工|工装|工具|[刀夹模量]具)\W*\d*$"
)


def with_parts(sheet: Sheet) -> Sheet:
    """A part's rows stand together, and name each step or machine once. A weak header must bear that out."""
    found = sheet.matches(LONG)
    named = found.get("part", [])
    if "part" in sheet.chosen(LONG) or (named and PART.rank(named[0]) == 0):
        return sheet
    key = next((top(sheet, found[role][0]) for role in ("step", "machine") if role in found), None)
    names = top(sheet, named[0], filled=True) if named else []
    if named and (len(names) < _ENOUGH_ROWS or (key and _distinct(names, key) == len(key))):
        return sheet
    routings = [header for header in sheet.headers if ROUTE.rank(header) == 0]
    free = [h for h in unclaimed(sheet) if h not in routings and not (named and ORDER.rank(h) is not None)]
    likely = _hinted("part", [header for header in free if _groups_steps(sheet, header, key, free)])
    if named and (not key or 2 * _distinct(names, key) > len(key)):
        # The header is borne out, unless it names kinds of parts, and a column of codes tells them apart.
        codes = {h: top(sheet, h, filled=True) for h in likely if _HINTS["part"].search(words_of(h))}
        likely = [
            h for h, cells in codes.items() if _distinct(names) < _distinct(cells) == _distinct(names, cells)
        ]
    if routings and key and not named and not any(_HINTS["part"].search(words_of(h)) for h in likely):
        # A list of routings that names no parts: each routing stands for its parts.
        return sheet.assign(part=routings[0])
    problem = _("no header names the parts. Which column holds them?")
    return _settled(sheet, "part", likely and likely + named, problem)


def _groups_steps(sheet: Sheet, header: str, key: list[object] | None, others: list[str]) -> bool:
    parts = top(sheet, header, filled=True)
    if None in parts or not 1 < _distinct(parts) <= len(parts) / 2 or not _names(sheet, header):
        return False
    if key is None:
        return any(_counts_up(sheet, other, parts) for other in others if other != header)
    # Under a telling header, rows may lie apart, and steps come again for further resources or routings.
    hinted = _HINTS["part"].search(words_of(header))
    together = hinted or 1 + sum(a != b for a, b in pairwise(parts)) == _distinct(parts)
    return bool(together) and _distinct(parts, key) >= (0.3 if hinted else 0.8) * len(parts) > _distinct(key)


def with_step_numbers(sheet: Sheet) -> Sheet:
    found = sheet.matches(LONG)
    if "part" not in found or "step" in {*found, *sheet.chosen(LONG)}:
        return sheet
    parts = top(sheet, found["part"][0], filled=True)
    steps = _hinted("step", [header for header in unclaimed(sheet) if _counts_up(sheet, header, parts)])
    return sheet.assign(step=steps[0]) if steps else sheet


def with_machines(sheet: Sheet) -> Sheet:
    """Machines change along a part, and recur in others. The names of the operations stand in as a last resort."""
    found = sheet.matches(LONG)
    if "part" not in found or "machine" in sheet.chosen(LONG):
        return sheet
    parts, named = top(sheet, found["part"][0], filled=True), found.get("machine", [])
    if len(named) > 1:
        changing = [header for header in named if _changes_along(parts, top(sheet, header))]
        return _with_one_machine(sheet, changing or named)
    if named:
        cells = top(sheet, named[0])
        trusted = MACHINE.rank(named[0]) == 0 and 2 * cells.count(None) < len(cells)
        if trusted or len(parts) < _ENOUGH_ROWS or _changes_along(parts, cells):
            return sheet
    operations = sheet.matches(Columns(OPERATION_NAME)).get(OPERATION_NAME.name, [])[:1]
    likely = []
    for header in (h for h in [*unclaimed(sheet), *operations] if h not in likely and _names(sheet, h)):
        cells = top(sheet, header)
        if _changes_along(parts, cells) and (
            header in operations or _distinct(cells) < _distinct(parts, cells)
        ):
            likely.append(header)
    others = [header for header in likely if _NO_MACHINE.search(words_of(header))]
    fitting = _hinted("machine", [h for h in likely if h not in others and not (named and h in operations)])
    fitting.sort(key=lambda header: (header in operations, _distinct(top(sheet, header))))
    problem = _("no header names the machines. Which column holds them?")
    if named:
        return _settled(sheet, "machine", fitting and fitting + named, problem, sure=False)
    return _settled(sheet, "machine", fitting or others, problem, sure=bool(fitting))


def without_companions(table: Table) -> Table:
    """Without the people and tools that a step lists beside its machine, as any column may call them."""
    if "step" not in table or not table.frame.head(2000).select("part", "step").is_duplicated().any():
        return table
    sheet = table.sheet
    for column in sheet.frame.select(pl.col(pl.String)):
        values = column.head(2000).unique()
        if column.name == table.headers["part"] or not values.str.contains(_COMPANION).any():
            continue
        rows = table.frame.with_columns(
            helps=table.sheet.frame[column.name].str.contains(_COMPANION).fill_null(False)
        )
        gone = rows.select(pl.col("helps") & ~pl.col("helps").all().over("part", "step")).to_series()
        sheet.mark_read(*[column.name] * gone.any())
        table = table.without_rows(gone, _("people and tools beside a machine"))
    return table


def without_components(table: Table) -> Table:
    """Where a part's materials are listed among its operations, their quantities are no demand.

    They have no machine, and a part has several; a line that heads a part with its demand comes once.
    """
    sheet, frame = table.sheet, table.frame
    if "quantity" not in table or "quantity" in chosen_headers(LONG, sheet.input):
        return table
    counted = frame["quantity"].fill_null(0) > 0
    materials = counted & frame["machine"].is_null()
    if 2 * materials.sum() <= counted.sum() or frame["part"].filter(materials).is_unique().all():
        return table
    table = table.without_rows(materials, _("materials among the operations"))
    del sheet.account.roles["quantity"]
    sheet.account.read.discard(table.headers["quantity"])
    headers = {role: header for role, header in table.headers.items() if role != "quantity"}
    return replace(table, frame=table.frame.drop("quantity"), headers=headers)


def _hinted(role: str, headers: list[str]) -> list[str]:
    return [header for header in headers if _HINTS[role].search(words_of(header))] or headers


def _changes_along(parts: list[object], cells: list[object]) -> bool:
    last: dict[object, object] = {}
    changes = 0
    for part, cell in zip(parts, cells, strict=True):
        changes += last.get(part, cell) != cell
        last[part] = cell
    return 2 * changes > len(parts) - len(last) > 0 and 2 * cells.count(None) < len(cells)


def _with_one_machine(sheet: Sheet, rivals: list[str]) -> Sheet:
    """Of "Work center" and "Machine", either will do if they go together, and otherwise the only one without gaps."""
    fullest = max(sheet.frame[header].count() for header in rivals)
    full = sheet.frame[[header for header in rivals if sheet.frame[header].count() > 0.8 * fullest]]
    agree = full.width and all(column.n_unique() == full.n_unique() for column in full)
    return sheet.assign(machine=full.columns[0]) if agree else sheet


def _settled(sheet: Sheet, role: str, likely: list[str], problem: str, *, sure: bool = True) -> Sheet:
    """Take the one reading that is left, or ask. A code and its name are one reading."""
    if not likely:
        return sheet
    columns = [top(sheet, header, filled=True) for header in likely]
    if not sure or any(_distinct(cells) < _distinct(*columns) for cells in columns):
        choices = [
            sheet.column_choice(listing([*dict.fromkeys(sheet.sample(h))][:2])[:40], **{role: h})
            for h in likely[:4]
        ]
        raise sheet.question(problem, choices, None, role)
    if role == "part":
        note(_('No header names the parts, so each value of "{header}" is taken as one.', header=likely[0]))
    else:
        note(
            _('No column names the machines, so each value of "{header}" is taken as one.', header=likely[0])
        )
    return sheet.assign(**{role: likely[0]})


def _distinct(*columns: Sequence[object]) -> int:
    return len(set(zip(*columns, strict=True)))


def _names(sheet: Sheet, header: str) -> bool:
    """Words, or numbers of one length that are too long for times and counts."""
    cells = sheet.sample(header)
    coded = all(cell.isdecimal() and len(cell) == len(cells[0]) > 3 for cell in cells)
    return bool(cells) and (coded or not is_valued(cells))


def _counts_up(sheet: Sheet, header: str, parts: list[object]) -> bool:
    """Whole numbers that start alike in several parts, and rise through each, are steps under any header."""
    if not all(cell.isdecimal() for cell in sheet.sample(header)):
        return False
    rows = pl.DataFrame(
        {"part": map(str, parts), "number": sheet.text(header).head(SAMPLE).cast(pl.Int64, strict=False)}
    )
    number = pl.col("number")
    first, change = number.min(), number.diff()
    # A step comes again for a second resource, and they start again for a second routing.
    orderly = (number.first() == first) & ((change >= 0) | (number == first)).all()
    each = rows.group_by("part").agg(pl.len(), first=first, orderly=orderly, steps=number.n_unique())
    each = each.filter(pl.col("len") > 1)
    hinted = _HINTS["step"].search(words_of(header))
    return (
        each.height > 1
        and each["first"].n_unique() <= 1 + each.height // 5
        and each["steps"].sum() > max(each.height, (0.3 if hinted else 0.8) * int(each["len"].sum()))
        and bool(hinted or each["orderly"].all())
    )
