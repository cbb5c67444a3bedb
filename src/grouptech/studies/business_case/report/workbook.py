"""The business case as a workbook. Every amount is a formula over the assumptions, stored with its value."""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter.utility import quote_sheetname, xl_range_abs, xl_rowcol_to_cell

from grouptech.core.messages import _
from grouptech.report import Result
from grouptech.report.excel import Workbook, new_workbook
from grouptech.report.values import input_lines
from grouptech.studies.business_case.assumptions import ITEMS
from grouptech.studies.business_case.case import Case
from grouptech.studies.business_case.methods.money import Changes
from grouptech.studies.business_case.methods.projects import PILOT
from grouptech.studies.business_case.report import captions, headline, tables

_WHOLE, _YEARS = "#,##0", "0.0"
_TOTALS = ("investment", "annual_saving", "npv")


def write_workbook(case: Case, result: Result, path: Path) -> None:
    with new_workbook(path) as book:
        decision, assumptions = book.add_sheet(_("Decision")), book.add_sheet(_("Assumptions"))
        live = _Live(case, book, book.add_sheet(_("Calculation")))
        live.write_assumptions(assumptions)
        live.write_calculation()
        live.write_decision(decision, assumptions)
        for name in ("sensitivity", "effects", "moves"):
            if name in result.tables:
                title = (
                    _("Break-evens when saved")
                    if name == "sensitivity"
                    else result.label(name, "tables").title
                )
                book.add_table(title, result.tables[name], partial(result.label, within=name))
        notes = [result.headline, *result.notes, *input_lines(result)]
        book.add_table(_("Notes"), pl.DataFrame({_("When this was saved"): notes}))


class _Live:
    """The calculation has a column for each project, and a row for each change and each line of the model."""

    def __init__(self, case: Case, book: Workbook, calculation: Any) -> None:
        self.case, self.book, self.calculation = case, book, calculation
        keys = ["name", "advice", "obstacle", *Changes._fields, "", *case.lines, "payback_years", "rank"]
        self.rows = {key: row for row, key in enumerate(keys)}
        self.heading = book.style(bold=True, bg_color="#1F4E79", font_color="#FFFFFF", text_wrap=True)

    def write_assumptions(self, sheet: Any) -> None:
        assumptions, style = self.case.assumptions, self.book.style
        self._head(sheet, 0, [_("Item"), _("Value"), _("Unit"), _("Source")])
        for column, width in enumerate((52, 14, 20, 14)):
            sheet.set_column(column, column, width)
        for row, (key, item) in enumerate(ITEMS.items(), start=1):
            value, cell = assumptions.values[key], xl_rowcol_to_cell(row, 1, True, True)
            form = "0.0%" if item.kind in ("share", "rate") else "#,##0.00"
            sheet.write_string(row, 0, _(item.title))
            sheet.write_number(row, 1, value, style(num_format=form, font_color="#0000FF", border=1))
            sheet.data_validation(
                cell, {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": item.most}
            )
            if unit := tables.unit_of(self.case, key):
                sheet.write_string(row, 2, unit)
            source = _(assumptions.source(key))
            if key in assumptions.assumed:
                # It stays marked until somebody types another figure.
                sheet.write_formula(row, 3, f'=IF({cell}={value!r},"{source}","{_("given")}")', None, source)
            else:
                sheet.write_string(row, 3, source)
            self.book.book.define_name(key, f"={quote_sheetname(sheet.name)}!{cell}")
        marked = {
            "type": "formula",
            "criteria": f'=$D2<>"{_("given")}"',
            "format": style(bg_color="#FFE699"),
        }
        sheet.conditional_format(1, 0, len(ITEMS), 3, marked)

    def write_calculation(self) -> None:
        case, sheet, style = self.case, self.calculation, self.book.style
        titles = captions.change_titles() | captions.line_titles()
        titles |= {"advice": _("If it is the best"), "obstacle": _("Ruled out")}
        titles |= {"payback_years": _("Payback (years)"), "rank": _("Rank among its kind")}
        sheet.set_column(0, 0, 48)
        sheet.set_column(1, len(case.projects), 18)
        sheet.freeze_panes(1, 1)
        self._head(sheet, 0, [_("Item"), *map(self._name, range(len(case.projects)))])
        for key, title in titles.items():
            sheet.write_string(self.rows[key], 0, title, style(bold=key in _TOTALS))
        sheet.set_row(self.rows["merit"], None, None, {"hidden": True})
        for number, project in enumerate(case.projects):
            column = number + 1
            cells = {key: xl_rowcol_to_cell(row, column) for key, row in self.rows.items()}
            cells |= {key: key for key in ITEMS}
            for key, text in (("advice", headline.advice(project)), ("obstacle", tables.obstacle(project))):
                sheet.write_string(self.rows[key], column, text or "–", style(text_wrap=True, align="right"))
            for key, change in project.changes._asdict().items():
                sheet.write_number(
                    self.rows[key], column, change, style(num_format="0%" if key == "share" else _WHOLE)
                )
            for key, term in case.lines.items():
                look = style(num_format=_WHOLE, bold=key in _TOTALS)
                sheet.write_formula(
                    self.rows[key], column, term.formula.format(**cells), look, case.amount(key, number)
                )
            never = _("never") if number else "–"
            formula = f'IF({{annual_saving}}>0,{{investment}}/{{annual_saving}},"{never}")'.format(**cells)
            look = style(num_format=_YEARS, align="right")
            sheet.write_formula(
                self.rows["payback_years"], column, formula, look, self._value("payback_years", number)
            )
            if project.label:
                # Of equals, the earlier comes first.
                row, merit, peers = self.rows["merit"], cells["merit"], case.ranked(project.kind)
                every, earlier = (
                    xl_range_abs(row, min(peers) + 1, row, last) for last in (max(peers) + 1, column)
                )
                formula = f"SUMPRODUCT(({every}>{merit})*1)+SUMPRODUCT(({earlier}={merit})*1)"
                sheet.write_formula(self.rows["rank"], column, formula, None, peers.index(number) + 1)

    def write_decision(self, sheet: Any, assumptions: Any) -> None:
        case, style = self.case, self.book.style
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, 22)
        sheet.set_column(1, 1, 30)
        sheet.set_column(2, 5, 18)
        sheet.set_column(6, 6, 36)
        sheet.write_string(0, 0, _("Business case"), style(bold=True, font_size=16))
        winner = f"MATCH(MAX({self._row('merit')}),{self._row('merit')},0)"
        advice = headline.advice(case.projects[case.recommended])
        sheet.write_formula(
            1, 0, f"INDEX({self._row('advice')},{winner})", style(bold=True, font_size=13), advice
        )
        sources = [f"{quote_sheetname(assumptions.name)}!D{[*ITEMS].index(key) + 2}" for key in case.rests_on]
        count = "+".join(f'({source}<>"{_("given")}")' for source in sources)
        warning = _("This rests on assumed figures, which are marked on the sheet of assumptions.")
        if sources:
            sheet.write_formula(2, 0, f'IF({count}>0,"{warning}","")', style(font_color="#9C5700"), warning)
        sheet.write_string(
            3, 0, _("Change a blue figure there, and every amount and the recommendation follow.")
        )
        words = captions.option_words()
        options = [(words[tables.option_name(case, number)], number) for number in case.options]
        self._write_projects(sheet, 5, _("Option"), options)
        self._write_projects(sheet, 7 + len(options), _("Rank"), [*enumerate(case.ranked(PILOT), start=1)])

    def _write_projects(self, sheet: Any, top: int, corner: str, projects: list[tuple[Any, int]]) -> None:
        """A pilot or a partial conversion is looked up by its rank, which the assumptions can change."""
        case, labels = self.case, captions.labels()
        keys = ["investment", "annual_saving", "payback_years", "npv", "obstacle"]
        if projects:
            self._head(sheet, top, [corner, _("Cell"), *(labels[key].title for key in keys)])
        for row, (title, number) in enumerate(projects, start=top + 1):
            place, peers = str(number + 1), case.ranked(case.projects[number].kind)
            if case.projects[number].label:
                place = f"{min(peers)}+MATCH({peers.index(number) + 1},{self._row('rank', peers)},0)"
            sheet.write(row, 0, title, self.book.style(bold=True, align="left"))
            for column, key in [(1, "name")] * bool(case.projects[number].label) + [
                *enumerate(keys, start=2)
            ]:
                form = _YEARS if key == "payback_years" else _WHOLE
                look = self.book.style(
                    num_format=form, align="left" if key == "name" else "right", text_wrap=True
                )
                sheet.write_formula(
                    row, column, f"INDEX({self._row(key)},{place})", look, self._value(key, number)
                )

    def _value(self, key: str, number: int) -> float | str:
        if key == "payback_years":
            years = self.case.payback(number)
            return (_("never") if number else "–") if years is None else years
        if key == "obstacle":
            return tables.obstacle(self.case.projects[number]) or "–"
        return self._name(number) if key == "name" else self.case.amount(key, number)

    def _name(self, number: int) -> str:
        project = self.case.projects[number]
        return project.label or captions.option_words()[tables.option_name(self.case, number)]

    def _row(self, key: str, projects: list[int] | None = None) -> str:
        numbers = projects or range(len(self.case.projects))
        cells = xl_range_abs(self.rows[key], min(numbers) + 1, self.rows[key], max(numbers) + 1)
        return f"{quote_sheetname(self.calculation.name)}!{cells}"

    def _head(self, sheet: Any, row: int, titles: list[str]) -> None:
        for column, title in enumerate(titles):
            sheet.write_string(row, column, title, self.heading)
