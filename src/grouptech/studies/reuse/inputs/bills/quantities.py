"""How many of its part each line gives one parent."""

from dataclasses import replace

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.studies.reuse.inputs.bills.parts import set_aside
from grouptech.studies.reuse.inputs.bills.roles import BILLS, PER_PARENT, TOTAL
from grouptech.tables import Table
from grouptech.tables.roles import named_headers
from grouptech.tables.sheet import chosen_headers
from grouptech.tables.values import numbers

_AS_REQUIRED = r"(?i)^(?:a/?r|a\.r\.|as req(?:uired|'?d)?\.?|as needed|nach bedarf|n\.b\.|适量|按需|若干)$"
_OPEN = r"(?i)^(?:t\.?b\.?[dca]\.?|\?+|unknown|varies|variable|some|several|a (?:few|lot)|offen|待定|待确认|未定)$"
_FOR_REFERENCE = r"(?i)^(?:ref\.?|reference|dn[pf]|参考)$"
_MEASURES = (
    r"(?i)^(?:ar|[mk]?g|[mcd]?l|cc|[mcdk]?m[23²³]?|(?:fl\.? ?)?oz|lbs?|gal|qt|in|ft|yd|ltr|kgm|grm|mtr|t"
    r"|(?:kilo|milli|centi)?(?:gram(?:me?)?|lit(?:re|er)|met(?:re|er))s?|inch(?:es)?|feet|foot"
    r"|[千毫]?克|公?斤|吨|[毫公]?升|(?:[毫厘]|平方|立方)?米)\.?$"
)
_FEW_ROWS = 0.05
# Were the quantities for one parent, so many multiples would come about less than once in 2^4 bills.
_SUSPICIOUS_BITS = 4


def is_bulk(unit: pl.Expr) -> pl.Expr:
    """Whether a line is weighed or measured rather than counted."""
    return unit.str.normalize("NFKC").str.contains(_MEASURES).fill_null(False)


def with_quantities(table: Table) -> Table:
    """`quantity` as a number, null where it is not stated."""
    role = next((role for role in ("quantity", "total_quantity") if role in table), None)
    if role is None:
        if "designators" in table:
            return replace(table, frame=table.frame.with_columns(quantity=_count(table.frame["designators"])))
        return replace(table, frame=table.frame.with_columns(quantity=pl.lit(None, pl.Float64)))
    header, text = table.headers[role], table.frame[role]
    lines = table.frame.with_columns(quantity=table.sheet.numbers(header, strict=False, small=True))
    if lines["quantity"].null_count() > text.null_count():
        spelt = text.str.replace(_AS_REQUIRED, "1 AR").str.replace(r"^[xX×]\s*(\d+)$|^(\d+)\s*[xX×]$", "$1$2")
        amount, unit = numbers.split_units(spelt)
        lines = lines.with_columns(
            quantity=table.sheet.numbers(header, amount, strict=False),
            unit=unit.fill_null(lines["unit"]) if "unit" in lines else unit,
        )
        table = set_aside(
            replace(table, frame=lines), text.str.contains(_FOR_REFERENCE), _("for reference only")
        )
    else:
        table = replace(table, frame=lines)
    table = _without_bad_quantities(table, header)
    if "designators" in table and table.frame["quantity"].has_nulls():
        counted = pl.col("quantity").fill_null(_count(table.frame["designators"]))
        table = replace(table, frame=table.frame.with_columns(counted))
    return table


def for_one_parent(table: Table) -> Table:
    """Divide by the parent's quantity where they are cumulative, or else by the base quantity. A blank is 1."""
    lines = table.frame
    above = _parents_quantity(lines)
    is_line = ~lines["is_top"] if "is_top" in lines else lines["row"].is_not_null()
    if above is not None and _is_cumulative(table, above):
        note(_("{place}: the quantities are totals for the whole assembly.", place=table.sheet.origin))
        lines = lines.with_columns(pl.col("quantity") / above.replace(0, None).fill_null(1))
    elif "base_quantity" in table:
        for row in lines["row"].filter((lines["base_quantity"] == 0) & is_line).head(1):
            problem = _("{header} is 0, but must be above 0.", header=table.headers["base_quantity"])
            raise table.error(problem, row, "base_quantity")
        lines = lines.with_columns(pl.col("quantity") / pl.col("base_quantity").fill_null(1))
    blank = lines["row"].filter(lines["quantity"].is_null() & is_line)
    if not lines["quantity"].count():
        note(_("{place} has no quantities, so each line counts as one piece.", place=table.sheet.origin))
    elif len(blank):
        message = _(
            "{place}: rows without a quantity count as one piece: {rows}.",
            place=table.sheet.origin,
            rows=listing(blank),
        )
        note(message)
    return replace(table, frame=lines.with_columns(pl.col("quantity").fill_null(1)))


def _count(designators: pl.Series) -> pl.Series:
    """3 for "R1, R2, R7" and for "R1-R3"."""
    spans = designators.str.extract_all(r"\d+\s*[-~]\s*[A-Za-z]*\d+").list.eval(
        pl.element().str.extract(r"(\d+)$").cast(pl.Float64)
        - pl.element().str.extract(r"^(\d+)").cast(pl.Float64)
    )
    named = designators.str.replace_all(r"\s*[-~]\s*", "").str.count_matches(r"[^,;，、\s]+")
    return named + spans.list.eval(pl.element().clip(0)).list.sum()


def _without_bad_quantities(table: Table, header: str) -> Table:
    quantity = table.frame["quantity"]
    if not quantity.has_nulls() and quantity.is_between(0, 1e12).all():
        return table
    text = table.sheet.text(header)
    undecided = text.str.contains(_OPEN).fill_null(False)
    if undecided.any():
        values = text.filter(undecided).unique(maintain_order=True)
        table.sheet.understood(header, dict.fromkeys(values, _("one piece")))
        note(
            _(
                '{place}: "{header}" is still open: {values}.',
                place=table.sheet.origin,
                header=header,
                values=listing(values),
            )
        )
    bad = (~quantity.is_between(0, 1e12)).fill_null(~undecided & ~numbers.is_missing(text))
    # SAP and others list a by-product with a minus sign.
    if table.sheet.system and (quantity > 0).any():
        bad, by_products = bad & ~(quantity < 0).fill_null(False), quantity < 0
        if by_products.any():
            return _without_bad_quantities(
                set_aside(table, by_products, _("texts, substitutes or by-products")), header
            )
    if bad.sum() > _FEW_ROWS * len(bad):
        position = bad.arg_true()[0]
        problem = (
            _('{header} is "{value}", but must be a number.')
            if quantity[position] is None
            else _('{header} is "{value}", but must be from 0 to 10^12.')
        )
        raise table.sheet.error(problem.format(header=header, value=text[position][:80]), position, header)
    return set_aside(table, bad, _('"{header}" cannot be read', header=header))


def _parents_quantity(lines: pl.DataFrame) -> pl.Series | None:
    """For each line, the quantity that the file gives its parent; None for a bill without levels."""
    if "above" in lines:
        return lines["quantity"].gather(lines["above"])
    if "parent" not in lines:
        return None
    scope = ["assembly"] if "assembly" in lines else []
    totals = lines.group_by(*scope, parent="part").agg(above=pl.col("quantity").sum())
    return lines.join(totals, on=[*scope, "parent"], how="left", maintain_order="left")["above"]


def _is_cumulative(table: Table, above: pl.Series) -> bool:
    """Whether the quantities already hold their parents'. They are then whole multiples of those."""
    sheet, lines = table.sheet, table.frame
    header = table.headers.get("quantity" if "quantity" in table else "total_quantity")
    said = chosen_headers(BILLS, sheet.input, sheet.headers)
    convention = sheet.system.profile.get("cumulative") if sheet.system else None
    if header is None or "total_quantity" in said:
        return header is not None and "quantity" not in table
    counted = ~is_bulk(pl.col("unit")) if "unit" in lines else pl.lit(True)
    telling = lines.with_columns(of_parent=above).filter(
        counted, pl.col("of_parent") > 1, pl.col("quantity") > 0, pl.col("quantity") % 1 == 0
    )
    multiples = telling["quantity"] % telling["of_parent"] == 0
    declared = "quantity" not in table or TOTAL.rank(header) is not None
    if declared or any(named_headers(name, [header]) for name in convention or ()):
        if multiples.sum() >= 0.9 * len(multiples):
            return bool((above != 1).any())
        doubtful = 2 * multiples.sum() > len(multiples)
    else:
        settled = convention == [] or PER_PARENT.rank(header) is not None
        bits = telling["of_parent"].clip(upper_bound=4).log(2).sum()
        # A system that has both kinds of quantity leaves any other header in doubt.
        unlikely = len(multiples) > 0 if convention else len(multiples) > 1 and bits >= _SUSPICIOUS_BITS
        plain = not settled and "above" in lines and "total_quantity" not in table
        doubtful = plain and unlikely and bool(multiples.all())
    if not doubtful:
        return False
    line = telling.filter(multiples).row(0, named=True)
    problem = _(
        "the parent's quantity is {parent:g}, and that of {part} is {quantity:g}. Is that in all, or for each parent?",
        parent=line["of_parent"],
        part=line["part"],
        quantity=line["quantity"],
    )
    choices = [
        sheet.column_choice(_("in all"), total_quantity=header, quantity=""),
        sheet.column_choice(_("for each parent"), quantity=header, total_quantity=""),
    ]
    raise sheet.question(problem, choices, sheet.rows.index_of(line["row"]), header)
