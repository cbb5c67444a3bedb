"""A master parts list, with a column of quantities for each model or configuration."""

import re
from dataclasses import replace

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.studies.reuse.inputs.bills import cells
from grouptech.studies.reuse.inputs.bills.roles import BILLS
from grouptech.tables import Sheet
from grouptech.tables.sheet import chosen_headers
from grouptech.tables.values import numbers

_CONFIGURED = re.compile(r"(?i)(.+?)\s*/\s*(?:qty|quantity|menge|数量)\.?")
_COUNTED = re.compile(
    r"(?i)(?:(?:qty|quantity|menge|用量|数量)[^\d]*?\s)?"
    r"((?!(?:19|20)\d\d$|(?:level|lvl|stufe|ebene|week|[ck]w|op|pos) )(?:[a-z]{1,8} )?\S*\d\S*(?: \w{1,3})?)"
)


def one_bill_a_model(sheet: Sheet) -> Sheet:
    """The sheet with its models one below the other. Any other sheet stays as it is."""
    found = sheet.matches(BILLS)
    if {"assembly", "parent", "quantity", "total_quantity"} & {*found, *chosen_headers(BILLS, sheet.input)}:
        return sheet
    taken = {header for headers in found.values() for header in headers}
    models = {
        header: named[1]
        for header in sheet.headers
        if header not in taken
        and (named := _CONFIGURED.fullmatch(header) or (header[0] != "(" and _COUNTED.fullmatch(header)))
        and cells.are_quantities([cell for cell in sheet.sample(header) if cell not in numbers.MISSING])
    }
    if len(set(models.values())) < max(len(models), 2) or {"assembly", "quantity"} & {*sheet.headers}:
        return sheet
    lines, rows = [], []
    for header, model in models.items():
        counts = sheet.text(header)
        used = ~numbers.is_missing(counts) & (counts != "0")
        lines.append(
            sheet.frame.drop(list(models)).with_columns(assembly=pl.lit(model), quantity=counts).filter(used)
        )
        rows.append(sheet.rows.filter(used))
    sheet.mark_read(*models)
    sheet.leave_out(sheet.rows.filter(~sheet.rows.is_in(pl.concat(rows).implode())), _("in no model"))
    note(_("Each of these columns is the bill of one model: {names}.", names=listing(models)))
    frame = pl.concat(lines)
    stacked = replace(sheet, frame=frame, rows=pl.concat(rows), raw_headers=[*frame.columns])
    return stacked.assign(assembly="assembly", quantity="quantity")
