"""What each line's part is called, and which rows are no part of the assembly."""

from dataclasses import replace

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.exports import out_of_date
from grouptech.studies.reuse.inputs.bills.cells import DESIGNATOR_LIST
from grouptech.studies.reuse.inputs.bills.levels import with_lines_below
from grouptech.tables import Table
from grouptech.tables.values import numbers
from grouptech.tables.values.names import join_spellings

_STANDARD = (
    r"^(?:GB\s?|(?:GB|JB|HG)\s?/\s?T|DIN(?: EN)?(?: ISO)? |ISO )\s?\d+(?:\.\d+)?(?:[-—:](?:19|20)\d\d)?$"
)
_WORDS = r"^\D+$|\s\p{L}{3}|\p{L}{4}\s|\p{Han}{2}"
_NO_NUMBER = ["-", "--", "–", "—", "/", "~", "?", "n/a", "N/A", "TBD", "无", "无图"]
_NOT_FITTED = ["dnp", "dnf", "dni", "not fitted", "do not populate", "excluded from bom", "不贴"]
_NOT_PARTS = [
    "substitute",
    "alternate",
    "by-product",
    "co-product",
    "text item",
    "替代件",
    "副产品",
    "联产品",
    "返还件",
]


def set_aside(table: Table, gone: pl.Series, reason: str) -> Table:
    """Leave rows out, with the lines that are indented below them, and say so."""
    if not gone.any():
        return table
    gone = with_lines_below(table.frame, gone.fill_null(False))
    rows = listing(table.frame["row"].filter(gone))
    note(
        _("{place}: left out, as {reason}: rows {rows}.", place=table.sheet.origin, reason=reason, rows=rows)
    )
    return table.without_rows(gone, reason)


def with_parts_named(table: Table) -> Table:
    """Every row with its `part` and `description`. Rows that name no part are left out."""
    lines = table.frame
    if coded := table.sheet.system and table.sheet.system.profile.get("coded_names"):
        lines = _with_codes_split(lines, coded)
    blank = pl.lit(None, pl.String)
    name, described, detail = (
        pl.col(role).replace(_NO_NUMBER, None) if role in lines else blank
        for role in ("name", "description", "specification")
    )
    if {"name", "description", "specification"} & {*lines.columns}:
        lines = lines.with_columns(
            part=pl.col("part") if "part" in lines else blank,
            label=_joined(pl.coalesce(name, described), detail),
            description=_joined(pl.coalesce(described, name), detail),
        )
        lines = _known_by_words(table, lines).drop("label")
    table = replace(table, frame=lines)
    nameless = lines["part"].is_null()
    if "depth" in lines:
        for row in lines["row"].filter(nameless & (lines["depth"].shift(-1) > lines["depth"])).head(1):
            raise table.error(_("this line has lines below it, but no name."), row, "part")
    return set_aside(table, nameless | _is_heading(table), _("headings or rows without a part"))


def without_unfitted(table: Table) -> Table:
    """Leave out what is deleted, expired, not fitted, or only a substitute for another line."""
    for role, gone in (("omitted", True), ("active", False)):
        if role in table and not (flags := _flags(table, role) == gone).fill_null(False).all():
            table = set_aside(table, flags, _("deleted or not fitted"))
    if "designators" in table and "name" in table:
        table = set_aside(
            table, table.frame["name"].str.to_lowercase().is_in(_NOT_FITTED), _("deleted or not fitted")
        )
    if "line_type" in table:
        own = table.sheet.system.profile.get("not_parts", []) if table.sheet.system else []
        kinds = table.frame["line_type"].str.to_lowercase()
        table = set_aside(table, kinds.is_in([*_NOT_PARTS, *own]), _("texts, substitutes or by-products"))
    if "valid_to" in table:
        table = set_aside(table, out_of_date(table, ("assembly", "parent")), _("no longer valid"))
    if "substitute_group" in table:
        table = set_aside(table, _is_substitute(table), _("texts, substitutes or by-products"))
    if "designators" in table and "quantity" in table:
        table = set_aside(table, _is_collated(table.frame), _("listed again with a quantity"))
    return table


def _joined(*words: pl.Expr) -> pl.Expr:
    return pl.concat_str(words, separator=" ", ignore_nulls=True).replace("", None)


def _with_codes_split(lines: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """`[CODE] Name` as its code and its name."""
    if "name" not in lines and "description" not in lines and "part" in lines:
        lines = lines.with_columns(description=pl.col("part").str.extract(pattern, 2))
    coded = [pl.col(role) for role in ("assembly", "part") if role in lines]
    return lines.with_columns(column.str.extract(pattern, 1).fill_null(column) for column in coded)


def _known_by_words(table: Table, lines: pl.DataFrame) -> pl.DataFrame:
    """A part may have no number, or only one that others share: its standard, or a word such as "Screw"."""
    part, label = pl.col("part"), pl.col("label")
    kinds = lines.select("part", "label").drop_nulls().unique()
    shared = kinds.filter(part.str.contains(_STANDARD) | (part.is_duplicated() & part.str.contains(_WORDS)))[
        "part"
    ]
    if shared.is_empty() and not lines["part"].has_nulls() and not kinds["part"].is_in(_NO_NUMBER).any():
        return lines
    # A row of words that is neither counted nor numbered is a heading, a remark or a signature.
    counts = [
        pl.col(role).is_not_null() for role in ("quantity", "total_quantity", "designators") if role in table
    ]
    places = [pl.col(role).str.contains(r"^\W*L?\d|^\W+$") for role in ("position", "level") if role in table]
    is_line = pl.any_horizontal(*counts, *places).fill_null(False) if counts else pl.lit(True)
    is_line &= pl.col("quantity").ne_missing("0") if "quantity" in table else True
    lines = lines.with_columns(pl.when(label.is_null() | ~part.is_in(_NO_NUMBER)).then(part))
    # Things of one name, such as "Screw", are told apart by their descriptions.
    several = pl.col("description").drop_nulls().n_unique().over("label") > 1
    words = pl.when(several).then(_joined(label, pl.col("description"))).otherwise(label)
    by_words = lines.select(label.is_not_null() & part.is_in(shared.implode()).fill_null(is_line)).to_series()
    if not by_words.any():
        return lines
    note(_("Parts with no number, or with only a standard such as ISO 4762, are known by their description."))
    named = lines.select(pl.when(by_words).then(_joined(part, words)).otherwise(part)).to_series()
    return lines.with_columns(part=join_spellings(named))


def _is_heading(table: Table) -> pl.Series:
    """A row such as "Fasteners" holds a few words and nothing else, in a table of several columns."""
    cells, lines = table.sheet.frame, table.frame
    if cells.width < 3 or "parent" in table or "quantity" not in table or not lines["quantity"].has_nulls():
        return pl.repeat(False, lines.height, eager=True)
    alone = cells.select(pl.sum_horizontal(pl.all().is_not_null()) == 1).to_series()
    return alone & ~lines["part"].str.contains(r"\d")


def _flags(table: Table, role: str) -> pl.Series:
    text, header = table.frame[role], table.headers[role]
    flags = numbers.to_flags(text).scatter(
        text.str.to_lowercase().is_in(_NOT_FITTED).arg_true(), role == "omitted"
    )
    flags = flags.scatter((text.str.to_lowercase() == "fitted").arg_true(), role != "omitted")
    for position in (flags.is_null() & ~numbers.is_missing(text)).arg_true().head(1):
        problem = _('{header} is "{value}", but must be yes or no.', header=header, value=text[position])
        choice = table.sheet.column_choice(_("keep every line"), **{role: ""})
        raise table.sheet.question(problem, [choice], position, header)
    meanings = pl.DataFrame({"text": text, "flag": flags}).drop_nulls().unique(maintain_order=True)
    table.sheet.understood(header, {value: _("yes") if flag else _("no") for value, flag in meanings.rows()})
    return flags


def _is_substitute(table: Table) -> pl.Series:
    """Of the lines that stand in for each other, the likeliest counts, or else the first."""
    lines = table.frame
    chance = (
        pl.col("usage_probability").str.extract(r"\d+", 0).cast(pl.Int64)
        if "usage_probability" in lines
        else None
    )
    group = [role for role in ("assembly", "parent", "alternative", "plant", "depth") if role in lines]
    best = pl.col("row").first() if chance is None else pl.col("row").get(chance.fill_null(0).arg_max())
    is_grouped = pl.col("substitute_group").is_not_null() & (pl.col("substitute_group") != "0")
    return lines.select(is_grouped & (pl.col("row") != best.over(*group, "substitute_group"))).to_series()


def _is_collated(lines: pl.DataFrame) -> pl.Series:
    """KiCad lists each component by itself, and then again with its like."""
    counted = lines.filter(
        pl.col("quantity").is_not_null() & pl.col("designators").str.contains(DESIGNATOR_LIST)
    )
    listed = counted["designators"].str.extract_all(r"[\w$]+").explode()
    return lines["quantity"].is_null() & lines["designators"].is_in(listed.implode())
