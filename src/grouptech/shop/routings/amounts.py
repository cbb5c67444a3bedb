"""The times of a long table, and the pieces that they are for, where no usual header names them."""

import re

import numpy as np

from grouptech.core.arrays import Floats
from grouptech.shop.routings.columns import LONG, SAMPLE, top, unclaimed
from grouptech.tables.clues import is_open, taken, which_column
from grouptech.tables.sheet import Sheet
from grouptech.tables.values import numbers
from grouptech.tables.values.units import time_unit_in, words_of

_SETUP = (
    r"set ?-?up|\bs/?u\b|change ?over|rüst|r[eé]glage|pr[eé]para[ct]|attrezz|omstel|准[备结]|调机|换[模型线]"
)
_TIME = r"time|\bstd\b|standard|\bc/?t\b|zeit|dauer|vorgabe|temp[so]\b|tiempo|tijd|czas|[工机用耗]时|时[间长]|周期|定额"
_NOT_MACHINE_WORK = (
    r"labou?r|\blab\b|\bman\b|operator|crew|queue|move|wait|lead|transp|tear|overlap|offset|actual|\bact\b|total|cost"
    r"|price|rate|\bq'?ty|quant|size|lot|unit of|basis|code|type|%|person|lohn|liege|warte|übergang|durchlauf|kosten"
    r"|menge|\bist\b|人工|人时|等待|排队|[转搬]运|移动|提前|实际|[单工]价|批量|数量|[总合]"
)
_BASE = r"\bbas(?:e|is)\b|zeitbasis|mengenbasis|bezugs|\b(?:per|je|pro) (?:qty|quantity|menge)|^(?:per|je|pro)$|基[数准础]"
_AT_ONCE = r"cavit|\b(?:pcs|pieces|parts) ?(?:per |/ ?)(?:cycle|shot)|kavität|fachzahl|[穴腔]数|模[穴腔]"
_CYCLE = r"cycle|zyklus|周期"


def with_amounts(sheet: Sheet) -> Sheet:
    """A time that is left unread would leave the machines without load, and a base quantity would multiply it."""
    free = {h: values for h in unclaimed(sheet) if (values := _amounts(sheet, h)) is not None}
    if not free or (sheet.system and "time" in sheet.chosen(LONG)):
        return sheet
    work = [h for h in free if not re.search(_NOT_MACHINE_WORK, words_of(h))]
    setups = [h for h in work if re.search(_SETUP, words_of(h))]
    runs = [h for h in work if h not in setups and (time_unit_in(h) or re.search(_TIME, words_of(h)))]
    for role, likely in (("setup", setups), ("time", runs)):
        sheet = _filled(sheet, role, likely)
    # In any language, amounts that are not all whole and change from step to step may be the times.
    needed = is_open(sheet, LONG, "time") and {"quantity", "setup"} & {*sheet.matches(LONG)}
    if needed and (likely := [h for h in work if h in unclaimed(sheet) and _vary_by_step(sheet, free[h])]):
        raise which_column(sheet, "time", likely)
    if not (time := sheet.matches(LONG).get("time")) or (times := _amounts(sheet, time[0])) is None:
        return sheet
    words = f"{_BASE}|{_AT_ONCE}" if re.search(_CYCLE, words_of(time[0])) else _BASE
    counts = [h for h in unclaimed(sheet) if h in free and not (np.nan_to_num(free[h]) % 1).any()]
    named = [
        h
        for h in counts
        if re.search(words, words_of(h)) and not re.search("pri[cs]|preis|cost|价", h.lower())
    ]
    return _filled(sheet, "base_quantity", named or [h for h in counts if _scales(free[h], times)])


def _filled(sheet: Sheet, role: str, likely: list[str]) -> Sheet:
    if not likely or not is_open(sheet, LONG, role):
        return sheet
    if len(likely) > 1:
        raise which_column(sheet, role, likely)
    return taken(sheet, **{role: likely[0]})


def _amounts(sheet: Sheet, header: str) -> Floats | None:
    """The top of a column of numbers that are not all zero."""
    if not all(re.fullmatch(r"[\d.,]+", cell) for cell in sheet.sample(header)):
        return None
    text = sheet.text(header).head(SAMPLE)
    values = numbers.to_numbers(text, numbers.decimal_mark([text]) or "point").to_numpy()
    return values if np.nansum(values) > 0 else None


def _vary_by_step(sheet: Sheet, amounts: Floats) -> bool:
    parts = [top(sheet, header, filled=True) for header in sheet.matches(LONG).get("part", ())]
    filled = np.nan_to_num(amounts)
    varied = bool(parts) and len({*zip(parts[0], filled, strict=True)}) > 1.5 * len({*parts[0]})
    return varied and bool((filled % 1).any())


def _scales(counts: Floats, times: Floats) -> bool:
    """Whether a column holds 1, 10, 100 or 1000, and the times rise with it."""
    given = (counts > 0) & (times > 0)
    counts, times = counts[given], times[given]
    if len({*counts}) < 2 or not np.isin(counts, (1, 10, 100, 1000)).all():
        return False
    least = counts == counts.min()
    return bool(np.median(times[~least]) > 4 * np.median(times[least]))
