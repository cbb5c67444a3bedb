"""What the exports of ERP systems have in common: rows that are flagged as gone, and records with child rows."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

import polars as pl

from grouptech.core.messages import _, listing
from grouptech.shop.statuses import USES, filled_values, meaning_of, unknown_values
from grouptech.tables.roles import Columns, Role
from grouptech.tables.sheet import Sheet, Table, chosen_headers
from grouptech.tables.values import numbers
from grouptech.tables.values.kinds import is_valued
from grouptech.tables.vocabulary import compounds

_MOST_STATUSES = 12
_STATUS = re.compile(r"(?i)status|\bstate\b|状态|狀態")


def holds_flags(sheet: Sheet, header: str) -> bool:
    cells = pl.Series(sheet.sample(header), dtype=pl.String)
    return 2 * (numbers.to_flags(cells).is_not_null() | numbers.is_missing(cells)).sum() > len(cells)


def flag_role(name: str, headers: str, weak: str = "") -> Role:
    return Role(name, headers, weak, kind="flag", required=False, fits=holds_flags)


DELETED = flag_role(
    "deleted",
    "",
    "loekz, deletion flag, deletion indicator, deletion ind, del ind, del flag, delete flag, is deleted, "
    "marked for deletion, löschkennzeichen, löschvormerkung, gelöscht, 删除标记, 删除标识, 删除标志, 已删除, 是否删除, "
    "是否作废, 作废, 已作废, 是否停用, lökz, lövm, lvorm, "
    + compounds("|is", "void|voided|obsolete|inactive|archived|disabled|inaktiv", "|flag")
    + ", "
    + compounds("|是否", "停用|禁用|作废|失效|删除", "|状态|标志|标记|标识"),
)
RETIREMENT = (
    DELETED,
    flag_role("active", "is active, enabled, aktiv, 启用, 是否启用, 是否有效"),
    Role(
        "status",
        weak="routing status, part status, item status, order status, 状态",
        kind="text",
        required=False,
    ),
)
"""The roles that take a row of master data out of use."""
_STATUSES = Columns(RETIREMENT[-1])


def in_use(table: Table) -> Table:
    """The table without its rows that are deleted, inactive or obsolete."""
    table = table.without_rows(voided(table, "record"), _("deleted or out of use"))
    if not any(role.name in table for role in RETIREMENT):
        return table
    # Where only the active rows are ticked, a blank is a no.
    ticks = "active" in table and table.frame["active"].all()
    gone = flagged(table, "deleted", _("deleted")) | ~flagged(table, "active", _("in use"), blank=not ticks)
    if "status" in table:
        sheet, header, text = table.sheet, table.headers["status"], table.frame["status"]
        meanings = {value: meaning_of(sheet, value, "record") for value in filled_values(text)}
        if (
            unknown := [value for value, meaning in meanings.items() if meaning is None]
        ) and text.n_unique() > 1:
            raise unknown_values(sheet, "status", header, dict.fromkeys(unknown[:20], "open"), USES)
        retired = [value for value, meaning in meanings.items() if meaning == "cancelled"]
        sheet.understood(
            header, {value: _(USES["cancelled" if value in retired else "open"]) for value in meanings}
        )
        gone |= text.is_in(retired).fill_null(False)
    if gone.all():
        raise table.error(_("every row is deleted or out of use."))
    return table.without_rows(gone, _("deleted or out of use"))


def out_of_date(table: Table, owners: Iterable[str]) -> pl.Series:
    """The lines past their `valid_to` or before their `valid_from`, whichever of day and month comes first.

    A whole bill that has run out is a past one like any other. The first of the `owners` present tells the bills.
    """
    gone, now = pl.repeat(False, table.frame.height, eager=True), datetime.now()
    for role in (role for role in ("valid_from", "valid_to") if role in table):
        column = table.sheet.date_column([table.headers[role]])
        days = pl.DataFrame({order: column.moments(order)[0] for order in ("dmy", "mdy")})
        last = days.max_horizontal()
        beyond = (last < now) & (last.dt.year() > 1970) if role == "valid_to" else days.min_horizontal() > now
        gone |= beyond.fill_null(False)
    lines = table.frame.with_columns(gone=gone)
    owner = [role for role in owners if role in lines][:1] or pl.lit(0)
    return lines.select(pl.col("gone") & ~pl.col("gone").all().over(owner)).to_series()


def flagged(table: Table, role: str, yes: str, *, blank: bool = False) -> pl.Series:
    """A flag role's column, with its values put in the account. `yes` says what a set flag means."""
    if role not in table:
        return pl.repeat(blank, table.frame.height, eager=True)
    header = table.headers[role]
    values = table.sheet.text(header).drop_nulls().unique(maintain_order=True)
    said = zip(values, numbers.to_flags(values), strict=True)
    table.sheet.understood(header, {value: yes if flag else _("no") for value, flag in said})
    return table.frame[role].fill_null(blank)


def _unread_statuses(sheet: Sheet, columns: Iterable[str], section: str) -> dict[str, dict[str, str | None]]:
    """The columns with a few values that are mostly known as statuses, and the meaning of each."""
    found = {}
    for header in columns:
        column = sheet.frame[header]
        if column.dtype != pl.String or len({*sheet.sample(header)}) > _MOST_STATUSES:
            continue
        if any(meaning_of(sheet, value, section) for value in {*sheet.sample(header)}) or _STATUS.search(
            header
        ):
            meanings = {v: meaning_of(sheet, v, section) for v in filled_values(column)[: _MOST_STATUSES + 1]}
            if len(meanings) <= _MOST_STATUSES and (all(meanings.values()) or _STATUS.search(header)):
                found[header] = meanings
    return found


def with_status(sheet: Sheet, columns: Columns, section: str) -> Sheet:
    """Under any header, a column that tells finished rows from others is the status."""
    found = sheet.matches(columns)
    if {"status", "order_status", "lifecycle"} & {*found, *sheet.chosen(columns)}:
        return sheet
    free = [h for h in sheet.headers if not any(h in headers for headers in found.values())]
    statuses = _unread_statuses(sheet, free, section)
    likely = [h for h, meanings in statuses.items() if {"finished"} < {*meanings.values()}]
    if len(likely) > 1:
        choices = [sheet.column_choice(listing(statuses[h], 3), status=h) for h in likely]
        choices.append(sheet.column_choice(_("do not read this column"), status=""))
        raise sheet.question(_("which column holds the status?"), choices, None, "status")
    return sheet.assign(status=likely[0]) if likely else sheet


def voided(table: Table, section: str) -> pl.Series:
    """The rows that any further column of statuses calls void, as that of a document's approval may."""
    sheet, gone = table.sheet, pl.repeat(False, table.frame.height, eager=True)
    if chosen_headers(_STATUSES, sheet.input).get("status") == "":
        return gone
    free = [header for header in sheet.headers if header not in sheet.account.read]
    for header, meanings in _unread_statuses(sheet, free, section).items():
        void = sheet.frame[header].is_in([v for v in meanings if meanings[v] == "cancelled"]).fill_null(False)
        if void.any() and not void.all():
            sheet.understood(
                header, {v: _(USES["cancelled" if meanings[v] == "cancelled" else "open"]) for v in meanings}
            )
            gone |= void
    return gone


def with_codes(sheet: Sheet, columns: Columns) -> Sheet:
    """Spell out the codes that the system's profile lists for a role, such as `MP` for minutes a piece."""
    found = sheet.matches(columns) if sheet.system else {}
    for role, codes in sheet.system.profile.get("codes", {}).items() if sheet.system else ():
        for header in found.get(role, ()):
            sheet.understood(header, {code: codes[code] for code in codes if code in sheet.text(header)})
            sheet = replace(sheet, frame=sheet.frame.with_columns(sheet.text(header).replace(codes)))
    return sheet


def heads_its_rows(names: pl.Series) -> bool:
    """Whether a blank is the name above it, as under merged cells. It is not where names are written on every row."""
    return 0 < 2 * names.null_count() >= names.count() - names.drop_nulls().n_unique()


def with_parent_fields(sheet: Sheet, key: Columns) -> tuple[Sheet, pl.Series | None]:
    """Many exports write a record's own fields on the first of its child rows only: repeat them on the others.

    A record begins where the one role of `key` is filled. If the profile's `children` matches the child columns,
    this also gives each row's record, as the position of its first row.
    """
    if not sheet.has(key):
        return sheet, None
    names = sheet.frame[next(iter(sheet.matches(key).values()))[0]]
    pattern, heads = sheet.system and sheet.system.profile.get("children"), names.is_not_null()
    if not pattern and not heads_its_rows(names):
        return sheet, None
    record = pl.int_range(len(heads), eager=True).set(~heads, None).forward_fill().fill_null(0)
    if pattern:
        own = [column for column in sheet.frame if not re.search(pattern, column.name, re.IGNORECASE)]
        return replace(sheet, frame=sheet.frame.with_columns(c.fill_null(c[record]) for c in own)), record
    children = [column for column in sheet.frame if column.filter(~heads).count()]
    bare = pl.select(pl.all_horizontal(child.is_null() for child in children)).to_series()
    # Further right, a column with gaps or numbers may describe the first operation alone.
    own = [
        column
        for place, column in enumerate(sheet.frame)
        if not column.filter(~heads).count()
        and (
            place < sheet.headers.index(children[0].name)
            or not column.filter(~bare).count()
            or (column.count() == names.count() and not is_valued(sheet.sample(column.name)))
        )
    ]
    sheet = replace(sheet, frame=sheet.frame.with_columns(column[record] for column in own))
    return sheet.without_rows(
        bare & ~heads.shift(-1, fill_value=True), _("headings, whose names go to the rows below")
    ), None
