"""Columns about a record, not the thing recorded: who keeps it, since when, its number, revision and status."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.frames import plain_numbers
from grouptech.tables.values.units import header_unit, words_of

_DONE = (
    r"(?:creat|chang|modif|updat|edit|enter|approv|check|review|releas|prepar|issu|revis|sign|verif|author|sav"
    r"|maintain|develop|formulat|submit|request|own|lock|writt)\w*"
)
_GETAN = r"(?:erstellt|angelegt|ge(?:ä|ae)ndert|erfasst|freigegeben|gepr(?:ü|ue)ft|bearbeitet)"
_CHINESE_DONE = (
    "(?:[创創]建|建[立档]|修改|更[新改]|[变變]更|[录錄]入|[审審][核批]|批准|核准|[编編][制製写]"
    "|制[单表定]|校[对核]|维护|发布|生效|失效)"
)
_PERSON = re.compile(
    rf"\b{_DONE} ?(?:by|user)\b|{_GETAN} (?:von|durch)|{_CHINESE_DONE}[人者员]"
    r"|负责人|[責责]任人|作者|配方师|工程师|工艺员"
    r"|\b(?:author|creator|approver|reviewer|owner|editor|formulator|chemist|engineer|responsible|user ?name|ernam"
    r"|aenam|ersteller|(?:sach)?bearbeiter|verantwortlich\w*)\b|^user(?: id)?$|^(?:[编編][制製]|[审審]核|批准|核准)$"
)
_MOMENT = re.compile(
    rf"\b{_DONE}\b|{_GETAN}|{_CHINESE_DONE}|\b(?:valid|effective|expir\w*|g(?:ü|ue)ltig|erdat|aedat|laeda)\b"
    r"|\b(?:date|datum|timestamp|year|jahr)\b|日期|年份"
)
_CLOCK = re.compile(rf"\b{_DONE} (?:at|on)$|^(?:creation|entry|update) time|{_GETAN} um|{_CHINESE_DONE}时间")
_REVISION = re.compile(
    r"\b(?:rev|revision|ver|vers|version|issue|edition|ec[nor]|change)\.?(?: ?(?:no|nr|num|number|level|index|id|#)\.?)?$"
    r"|(?:ä|ae)nderungs(?:stand|index|nummer)|版本|版次|修[订訂]|变更单?号"
)
_RECORD = re.compile(
    r"\b(?:rec|record|row|line|entry|doc|document|satz|lfd)\.? ?(?:no|nr|num|number|nummer|id|key|#)"
    r"|^(?:record|row|key|oid|uid)$|[记記][录錄]号|流水号|行号|单据号|内码"
)
_NUMBER = re.compile(r"(?:number|num|nummer|key|index|id|号)$")
_REMARK = re.compile(r"\b(?:remarks?|comments?|notes?|bemerkung(?:en)?|kommentar)$|[备備][注註]")
_STATUS = re.compile(
    r"status|\bstate\b|life ?cycle|状[态況况]|狀態|^(?:is )?(?:active|approved|released|locked)\??$|是否(?:启用|有效)"
)
_STAGES = (
    r"(?i)^(?:(?:in|un|de)?activ|releas|(?:un)?approv|draft|obsole|pending|in (?:review|work|use)|(?:b|un)?lock|valid"
    r"|archiv|supersed|retired|expired|current|(?:in)?aktiv|freigegeben|entwurf|gesperrt"
    r"|[已未待]?(?:[审審][核批]|发布|批准|生效|启用|停用|禁用|作废|失效|有效|草稿))"
)
_FLAGS = r"(?i)^(?:[01xyn是否]|yes|no|true|false)$"
_DAY = r"^(?:19[7-9]|20\d)\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:\d{4}|\d{6})?$"
# Days as Excel counts them, from 1970 on; or years; or seconds since 1970.
_CALENDARS = ((25_569, 2_958_466), (1950, 2100), (1e8, 1e13))


def bookkeeping(sheet: Sheet, headers: Sequence[str]) -> list[str]:
    """A header only proposes: "Rev" over 1450 and 2900 is a speed, and "State" over liquid and paste no status."""
    return [header for header in headers if _is_bookkeeping(sheet, header)]


def names_people(header: str) -> bool:
    return bool(_PERSON.search(words_of(header).strip()))


def revision_header(sheet: Sheet) -> str | None:
    return next((header for header in sheet.headers if _is_revision(sheet, header)), None)


def _is_bookkeeping(sheet: Sheet, header: str) -> bool:
    column, words = sheet.frame[header], words_of(header).strip()
    if not column.count() or column.dtype in (pl.Date, pl.Datetime):
        return False
    if names_people(header) or _is_revision(sheet, header):
        return True
    if _CLOCK.search(words) and _share(sheet, header, r"\d:\d\d") > 0.8:
        return True
    if (numbers := _numbers(column)) is None:
        is_status = _STATUS.search(words) and _share(sheet, header, f"{_STAGES}|{_FLAGS}") > 0.5
        return bool(is_status or _REMARK.search(words))
    if _MOMENT.search(words) and any(
        ((low <= numbers) & (numbers <= high)).all() for low, high in _CALENDARS
    ):
        return True
    if (numbers != np.floor(numbers)).any() or header_unit(header)[1]:
        return False
    counts_up = len(numbers) >= 8 and (np.diff(numbers) > 0).all() and _NUMBER.search(words)
    is_key = _RECORD.search(words) and len(np.unique(numbers)) > 0.9 * len(numbers)
    is_day = numbers.max() > 19_700_000 and _share(sheet, header, _DAY) > 0.8
    return bool(counts_up or is_key or is_day or _STATUS.search(words))


def _is_revision(sheet: Sheet, header: str) -> bool:
    words, column = words_of(header).strip(), sheet.frame[header]
    if not _REVISION.search(words) or not column.count():
        return False
    if (numbers := _numbers(column)) is None:
        # The version of a product may be a word, such as "matt".
        return _share(sheet, header, r"\d|^(?i:rev\.? ?)?[A-Za-z-]{1,2}版?$") > 0.8
    is_numbered = not re.search(r"(?:rev|change)\.?$", words)
    return is_numbered or ("rev" in words and bool(np.median(numbers) < 20))


def _numbers(column: pl.Series) -> Floats | None:
    """The first entries, if they are plain numbers."""
    top = column.drop_nulls().head(2000)
    found = plain_numbers(top) if top.dtype == pl.String else top if top.dtype.is_numeric() else None
    return None if found is None else found.cast(pl.Float64).to_numpy()


def _share(sheet: Sheet, header: str, pattern: str) -> float:
    top = sheet.text(header).drop_nulls().head(2000)
    return int(top.str.contains(pattern).sum()) / max(len(top), 1)
