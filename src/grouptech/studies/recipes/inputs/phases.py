"""A table with a row for each step of a recipe, as furnaces and etchers list them, turned into one row a recipe."""

import re
from dataclasses import replace

import polars as pl

from grouptech.core.messages import _, note
from grouptech.studies.recipes.inputs.parameters import MAX_PARAMETERS
from grouptech.tables.grid import unique_headers
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.units import words_of

_STEP = re.compile(
    r"\b(?:step|phase|stage|zone|seg(?:ment)?|seq(?:uence)?|op(?:eration)?|schritt|stufe|vorgang)(?:\b|n[or]|name)"
    r"|工[步序]|步[骤序号]|阶段|[温分]区|段[号数]|^段$"
)


def with_steps_side_by_side(sheet: Sheet, recipe: str) -> Sheet:
    """The median over a recipe's steps would be no setting at all, so each step gets columns of its own."""
    owners = sheet.frame[recipe].forward_fill()
    if owners.has_nulls() or owners.n_unique() > len(owners) / 1.5:
        return sheet
    step = next((h for h in sheet.headers if h != recipe and _tells_steps(sheet, h, owners)), None)
    if step is None:
        return sheet
    steps, first = sheet.names(step), owners.is_first_distinct()
    others = [column for column in sheet.frame if column.name not in (recipe, step)]
    varying = [c for c in others if pl.DataFrame([owners, c]).drop_nulls().n_unique() > owners.n_unique()]
    if len(varying) * steps.n_unique() > MAX_PARAMETERS:
        return sheet
    columns = [
        sheet.frame[h].filter(first) for h in sheet.headers if h not in {step, *(c.name for c in varying)}
    ]
    names = [column.name for column in columns]
    for value in steps.unique(maintain_order=True):
        here = steps == value
        for column in varying:
            columns.append(
                owners.filter(first).replace_strict(owners.filter(here), column.filter(here), default=None)
            )
            names.append(f"{f'{step} ' * value.isdecimal()}{value}: {column.name}")
    sheet.mark_read(step, *(column.name for column in varying))
    note(_('Each value of "{header}" is a step of its recipe, and is compared on its own.', header=step))
    frame = pl.DataFrame([c.alias(name) for c, name in zip(columns, unique_headers(names), strict=True)])
    return replace(sheet, frame=frame, rows=sheet.rows.filter(first), raw_headers=[*frame.columns])


def _tells_steps(sheet: Sheet, header: str, owners: pl.Series) -> bool:
    """Each comes once in a recipe, and again in the others; a "Step time" does neither."""
    cells = sheet.frame[header]
    if not _STEP.search(words_of(header)) or cells.has_nulls() or 2 * cells.n_unique() > len(cells):
        return False
    return pl.DataFrame([owners, sheet.names(header)]).n_unique() == len(cells)
