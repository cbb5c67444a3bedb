"""How many of each product are made in a year, whatever period and multiple the header names."""

import re

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.routings.times import PERIODS_IN_A_YEAR, period_in
from grouptech.studies.modules.inputs.roles import VOLUME
from grouptech.tables import Columns, Sheet
from grouptech.tables.values.kinds import is_valued
from grouptech.tables.values.multiples import multiple_in, names_money
from grouptech.tables.values.units import header_unit, words_of

_COUNTS = re.compile(
    r"\bvol(?:ume)?\b|demand|sales|sold|forecast|\bplan\b|budget|ship|\bproduc(?:ed|tion)\b|\bunits\b|\bpcs\b|\beau\b"
    r"|^(?:qty|quantity|数量)$|^(?:fy ?)?20\d\d$|absatz|stück|bedarf|[产销货]量|销售|需求|台数|计划|预测"
)
_COUNTS_IN_A_PERIOD = re.compile(r"qty|quantity|output|usage|menge|数量|[台件套]")
_NO_COUNT = re.compile(r"revenue|turnover|umsatz|value|\bstart|\bend\b|date|since|额|收入")


def times_a_year(sheet: Sheet, header: str) -> float:
    """How often the period that a volume's header names comes in a year."""
    period = period_in(header) or "year"
    if period not in PERIODS_IN_A_YEAR:
        problem = _(
            '"{header}" is for a day or a shift, and a year may have any number of them. '
            "Give the volume of a week, a month or a year.",
            header=header,
        )
        raise sheet.question(problem, [sheet.column_choice(_("do without volumes"), volume="")])
    if (times := PERIODS_IN_A_YEAR[period]) > 1:
        note(_('A year counts as {times} times "{header}".', times=times, header=header))
    return times


def volume_headers(sheet: Sheet, headers: list[str], *, needed: bool) -> list[str]:
    """The columns among a product's attributes that say how well it sells. If `needed`, the first is the volume."""
    figures = [header for header in headers if is_valued(sheet.sample(header)) and _may_count(header)]
    named = [header for header in figures if VOLUME.rank(header) is not None and not _may_be_a_tank(header)]
    if (said := sheet.chosen(Columns(VOLUME)).get("volume")) is not None:
        return [sheet.header_named(said, "column"), *named] if said else []
    if needed and len(named) != 1 and (rivals := named or figures):
        choices = [sheet.column_choice(listing(sheet.sample(h)[:3]), volume=h) for h in rivals[:5]]
        raise sheet.question(
            _("which column says how many of each product are made?"),
            [*choices, sheet.column_choice(_("none of them"), volume="")],
        )
    return named


def yearly_volumes(sheet: Sheet, header: str, products: pl.Series) -> dict[str, float]:
    """Empty unless every product has one."""
    volumes = sheet.numbers(header, strict=False)
    if volumes.has_nulls() or (volumes < 0).any() or not volumes.sum():
        unknown = products.filter((volumes <= 0).fill_null(True))
        note(
            _("These products have no volume, so all products count alike: {names}.", names=listing(unknown))
        )
        return {}
    sheet.mark_read(header)
    sheet.account.roles["volume"] = header
    return dict(zip(products, sheet.in_ones(header, volumes) * times_a_year(sheet, header), strict=True))


def _may_count(header: str) -> bool:
    words, unit = words_of(header), header_unit(header)[1]
    is_measured = unit and unit.quantity not in ("count", "time")
    if is_measured or names_money(header) or _NO_COUNT.search(words):
        return False
    in_a_period = period_in(header) and _COUNTS_IN_A_PERIOD.search(words)
    return bool(VOLUME.rank(header) is not None or _COUNTS.search(words) or in_a_period)


def _may_be_a_tank(header: str) -> bool:
    is_counted = period_in(header) or multiple_in(header) != 1 or header_unit(header)[1]
    return header.lower().startswith("volume") and not is_counted
