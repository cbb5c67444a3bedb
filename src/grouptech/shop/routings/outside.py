"""Which operations are bought in: by a column that says so, or else by a name that is nothing but a supplier's."""

import re

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.routings.columns import LONG, OPERATION_NAME, OUTSIDE, unclaimed
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.values import numbers

_BOUGHT = (
    r"sub-?con(?:tract(?:ed|or|ing)?)?|outsourc(?:ed?|ing)|fremd(?:bearbeitung|fertigung|vergabe)?"
    r"|委外|外协|外協|外发|[托託]外"
)
# These also name a side of the part: an outside grinder stands in the plant.
_BOUGHT_OR_SIDE = r"outside|extern(?:al)?|osp"
_SERVICE = (
    r"process(?:ing|es)?|op(?:eration)?s?|services?|work|vendor|supplier|plat(?:e|er|ing)|anodi[sz](?:e|ing)"
    r"|galvani[sz](?:e|ing)|heat[ -]?treat(?:ment|ing)?|härten|verzinken"
    r"|加工|工序|电镀|镀.|热处理|表面处理|氧化|阳极氧化|发黑"
)
_MACHINING = (
    r"(?:paint|coat|grind|turn|mill|weld|machin|polish|harden)(?:ing)?"
    r"|喷涂|喷漆|喷塑|焊接|线切割|[车铣磨][削加]?工?"
)
_EITHER = f"(?:{_BOUGHT}|{_BOUGHT_OR_SIDE})"
_SUPPLIER = re.compile(
    rf"(?i){_EITHER}(?:[\s_:-]*(?:{_SERVICE}))?[\s_-]*\d*|(?:{_BOUGHT})[\s_:-]*(?:{_MACHINING})"
    rf"|(?:{_SERVICE})[\s_-]*[(（]?{_EITHER}[)）]?|.+[(（](?:{_BOUGHT})[)）]|(?:{_BOUGHT})\s*(?:[:：]| - ).+"
)
_INSIDE = re.compile(
    r"(?i)in[ -]?house|inside|intern(?:al)?|eigen(?:fertigung)?|make|自[制製]|[厂廠][内內]|内部"
)
# SAP's standard control keys for external processing.
_EXTERNAL_KEYS = ("pp02", "ybp2")


def named_outside(machines: pl.Series) -> pl.Series:
    """True where the work centre's whole name says that it is a supplier, as "Subcontract plating" does."""
    names = machines.unique(maintain_order=True).drop_nulls()
    return machines.is_in([name for name in names if _SUPPLIER.fullmatch(name)], nulls_equal=True)


def with_make_or_buy(sheet: Sheet) -> Sheet:
    """A column whose values all say made here or bought in tells outside operations, whatever its header."""
    for header in () if "outside" in sheet.chosen(LONG) else unclaimed(sheet):
        values = {_without_code(cell) for cell in sheet.sample(header)}
        if any(map(_INSIDE.fullmatch, values)) and all(
            _INSIDE.fullmatch(v) or _SUPPLIER.fullmatch(v) for v in values
        ):
            found = sheet.matches(LONG).get("outside")
            return sheet if found and OPERATION_NAME.rank(found[0]) is None else sheet.assign(outside=header)
    return sheet


def _without_code(value: str) -> str:
    """`2.委外` as `委外`."""
    return re.sub(r"^\d[.:]\s*", "", value)


def bought_in(table: Table, frame: pl.DataFrame) -> pl.Series:
    """For each operation. A column that says yes or no comes before any name."""
    outside = named_outside(frame["machine"])
    if "supplier" in table:
        outside |= ~numbers.is_missing(frame["supplier"])
    said = _said(table, frame["outside"]) if "outside" in table else outside.clear(len(outside))
    outside = said.fill_null(outside)
    unsaid = frame["machine"].filter(said.is_null() & ~outside).drop_nulls().unique(maintain_order=True)
    if names := [name for name in unsaid if re.search(f"(?i){_BOUGHT}|^{_EITHER}\\b", name)]:
        note(
            _(
                'These are taken as machines of the plant: {names}. Mark a supplier in a column "Outside".',
                names=listing(names),
            )
        )
    return outside


def _said(table: Table, text: pl.Series) -> pl.Series:
    header = table.headers["outside"]
    values = text.unique(maintain_order=True)
    values = values.filter(~numbers.is_missing(values))
    is_flag = OUTSIDE.rank(header) == 0 or (
        OUTSIDE.rank(header) is None and "outside" not in table.sheet.assigned
    )
    flags = numbers.to_flags(values.str.strip_chars_end(".。")) if is_flag else values.clear(len(values))
    meanings: dict[str, bool | None] = {}
    for value, flag in zip(values, flags, strict=True):
        if flag is None and (_SUPPLIER.fullmatch(_without_code(value)) or value.lower() in _EXTERNAL_KEYS):
            flag = True
        elif flag is None and _INSIDE.fullmatch(_without_code(value)):
            flag = False
        elif flag is None and is_flag:
            # A column of suppliers' names has no yes of its own.
            if flags.any():
                problem = _('{header} is "{value}", but must be yes or no.', header=header, value=value[:80])
                raise table.error(
                    problem, table.frame["row"][table.frame["outside"].index_of(value) or 0], "outside"
                )
            flag = True
        meanings[value] = flag
    shown = {v: flag for v, flag in meanings.items() if flag or OPERATION_NAME.rank(header) is None}
    table.sheet.understood(
        header, {v: _("bought in") if flag else _("in the plant") for v, flag in shown.items()}
    )
    known = {value: flag for value, flag in meanings.items() if flag is not None}
    return (
        text.replace_strict(known, default=None, return_dtype=pl.Boolean)
        if known
        else text.is_null().clear(len(text))
    )
