"""Which line of a bill hangs under which, and what that makes of each product."""

import polars as pl

from grouptech.core.messages import _
from grouptech.studies.modules.inputs.roles import PRODUCT
from grouptech.tables import Table
from grouptech.tables.values.levels import rows_above, to_depths
from grouptech.tables.values.names import name_key

_MOST_LEVELS = 50


def parents_in(table: Table) -> pl.Series | None:
    """The position of each line's parent, null at the top. None where the table has no levels."""
    if "level" not in table:
        return None
    depths, header = to_depths(table.frame["level"]), table.headers["level"]
    for position in depths.is_null().arg_true().head(1):
        problem = _(
            '{header} is "{value}", but must be a level such as 2 or ..2.',
            header=header,
            value=table.frame["level"][position] or "",
        )
        raise table.sheet.error(problem, position, header)
    return rows_above(depths) if depths.n_unique() > 1 else None


def has_one_top(table: Table) -> bool:
    """Whether the bill opens with a line for its own product."""
    above = parents_in(table)
    return above is not None and above.null_count() == 1


def flattened(table: Table, lines: pl.DataFrame, components: list[str]) -> pl.DataFrame:
    """With `leaf`, and in a bill of several levels each line's product, and its quantity in the whole product."""
    above = parents_in(table)
    if above is None:
        return _exploded(table, lines, components)
    system = table.sheet.system
    cumulative = system is not None and table.headers.get("quantity") in system.profile.get("cumulative", ())
    quantities, ancestors = lines["quantity"], above
    while ancestors.count() and not cumulative:
        quantities, ancestors = (
            quantities * lines["quantity"].gather(ancestors).fill_null(1),
            above.gather(ancestors),
        )
    lines = lines.with_columns(
        quantity=quantities, leaf=~pl.int_range(pl.len()).is_in(above.drop_nulls().implode())
    )
    top = pl.lit(above.is_null())
    if "product" not in table:
        return lines.with_columns(product=pl.when(top).then("part").forward_fill())
    if PRODUCT.rank(table.headers["product"]) == 0 or lines["product"].n_unique() <= above.null_count():
        return lines
    # The column names each line's parent, so only the top lines tell the product.
    return lines.with_columns(product=pl.when(top).then(pl.coalesce("product", "part")).forward_fill())


def _exploded(table: Table, lines: pl.DataFrame, components: list[str]) -> pl.DataFrame:
    """Where a line's part has a bill of its own, and is no component, that bill's lines go to the products above."""
    is_component = name_key(lines["description"]).is_in(name_key(pl.Series(components)).implode())
    own_bill = lines["part"].is_in(lines["product"].implode()) & (lines["part"] != lines["product"])
    lines = lines.with_columns(leaf=~(own_bill & ~is_component).fill_null(False))
    inner = pl.col("product").is_in(lines.filter(~pl.col("leaf"))["part"].implode()).fill_null(False)
    levels, below = [lines.filter(~inner)], lines.filter(inner).drop("volume").rename({"product": "holder"})
    while not (holders := levels[-1].filter(~pl.col("leaf"))).is_empty():
        if len(levels) > _MOST_LEVELS:
            raise table.error(_("{name} contains itself.", name=holders["part"][0]), holders["row"][0])
        counts = holders.group_by("product", holder="part", maintain_order=True).agg(
            pl.col("volume").first(), times=pl.col("quantity").sum()
        )
        found = counts.join(below, on="holder", maintain_order="left_right")
        levels.append(found.with_columns(pl.col("quantity") * pl.col("times")).select(lines.columns))
    return pl.concat(levels)
