"""From a sheet to the lines of its bills."""

import re
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import PurePath

import polars as pl

from grouptech.core.messages import _, note
from grouptech.studies.reuse.inputs.bills import cells, levels, parts, quantities, versions
from grouptech.studies.reuse.inputs.bills.evidence import with_roles
from grouptech.studies.reuse.inputs.bills.explosion import exploded, with_parents
from grouptech.studies.reuse.inputs.bills.models import one_bill_a_model
from grouptech.studies.reuse.inputs.bills.roles import ASSEMBLY, BILLS, PARENT
from grouptech.studies.reuse.inputs.other_columns import other_columns
from grouptech.tables import Role, Sheet, Table, TableSource, read_sheet
from grouptech.tables.reader import read_sheets
from grouptech.tables.sources import is_file

LINE = pl.Schema(
    {
        "part": pl.String,
        "description": pl.String,
        "category": pl.String,
        "quantity": pl.Float64,
        "unit": pl.String,
        "parent": pl.String,
        "level": pl.Int32,
        "total": pl.Float64,
        "revision": pl.String,
        "extra": pl.String,
    }
)
"""A line of a bill. `quantity` is for one parent and `total` for one assembly; a flat bill has no `total`."""

_TITLE_LABEL = Role(
    "material", f"{ASSEMBLY.headers}, {PARENT.headers}, assembly, product, model, 物料, 产品, 产品型号, 机型"
)


def no_bills() -> pl.DataFrame:
    return pl.DataFrame(schema={"assembly": pl.String, **LINE})


def read_bills(
    source: TableSource, name: str, *, tops_only: bool = False, must_be_named: bool = False
) -> pl.DataFrame:
    """`assembly` and the columns of `LINE`. With `tops_only`, a mere parent inside a bill is no assembly.

    A bill that names its assembly nowhere is named after its file. With `must_be_named`, a frame is refused.
    """
    return bills_in(read_sheet(source, BILLS, name), source, tops_only=tops_only, must_be_named=must_be_named)


def bill_sheets(source: TableSource, name: str) -> list[Sheet]:
    """The sheet that holds the bills; or all of them, where each is titled with an assembly of its own."""
    return read_sheets(
        source, BILLS, name, lambda sheets: len({*map(_named_in_title, sheets)} - {None}) == len(sheets)
    )


def bills_in(
    sheet: Sheet, source: TableSource, *, tops_only: bool = False, must_be_named: bool = False
) -> pl.DataFrame:
    sheet = with_roles(levels.with_level_column(one_bill_a_model(sheet)))
    table = versions.with_bill_headers(levels.with_depths(sheet.typed(BILLS)))
    table = quantities.with_quantities(parts.with_parts_named(parts.without_unfitted(table)))
    if table.frame.is_empty():
        raise table.error(_("no row names a part."), role="part")
    table = _with_other_columns(table)
    titled = _named_in_title(sheet)
    unnamed = titled or PurePath(sheet.origin.file).stem
    table = quantities.for_one_parent(levels.as_tree(table, unnamed))
    if "assembly" in table:
        table.require_filled("assembly")
    table = versions.one_bill_each(with_parents(table, unnamed))
    versions.ask_about_unread(table)
    lines = exploded(table, tops_only=tops_only)
    if "revision" in lines and "level" in lines:
        # The lines of a sub-assembly come with the revision of their own bill.
        own = pl.col("revision").filter(pl.col("level").fill_null(1) == 1)
        lines = lines.with_columns(own.drop_nulls().first().over("assembly"))
    if (
        must_be_named
        and not titled
        and "assembly" not in table.headers
        and (lines["assembly"] == unnamed).any()
    ):
        if not is_file(source):
            raise table.error(_("the bill does not name its assembly. Add a column for it."))
        note(
            _('The bill does not name its assembly, so it is called "{name}", after its file.', name=unnamed)
        )
    absent = [pl.lit(None, dtype).alias(column) for column, dtype in LINE.items() if column not in lines]
    return lines.with_columns(absent).select("assembly", *LINE)


def _with_other_columns(table: Table) -> Table:
    """`extra` keeps the cells that no other column of a line holds."""
    kept = ["designators", *(["position"] if "depth" not in table.frame else [])]
    used = table.sheet.account.read - {table.headers.get(role) for role in kept}
    return replace(table, frame=table.frame.with_columns(other_columns(table.sheet, used)))


def _named_in_title(sheet: Sheet) -> str | None:
    """The assembly that is named above the header, beside or below a label such as "Material"."""
    beside = [
        [word for cell in title if cell for word in re.split(r"\s*[:：]\s*|\s{2,}", cell) if word]
        for title in sheet.titles
    ]
    below = [pair for upper, lower in pairwise(sheet.titles) for pair in zip(upper, lower, strict=True)]
    for label, value in [*chain.from_iterable(map(pairwise, beside)), *below]:
        if label and value and _TITLE_LABEL.rank(label) is not None and not re.search("[:：]|名称", value):
            is_word = value.lower() in ("all", "*", "全部") or BILLS.candidates([value], {})
            if not is_word and not cells.are_materials([value]):
                return value
    return None
