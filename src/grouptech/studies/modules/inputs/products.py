"""Which products use which components: a list, ordinary bills of materials, or a grid."""

from typing import NamedTuple

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.exports import flagged, out_of_date
from grouptech.studies.modules.inputs.parts import (
    DESCRIPTION,
    components_of,
)
from grouptech.studies.modules.inputs.product_columns import (
    INDENTED,
    PRODUCTS,
    one_for_each_product,
    times_a_year,
    with_roles,
)
from grouptech.studies.modules.inputs.product_grid import as_list, is_grid
from grouptech.studies.modules.inputs.tree import flattened, has_one_top, parents_in
from grouptech.tables import Sheet, Table, TableSource
from grouptech.tables.reader import read_sheets


class Bills(NamedTuple):
    uses: pl.DataFrame
    """`product, component, variant, volume, quantity, unit_cost`. No stated variant is ""; no volumes are null."""
    parts: pl.DataFrame
    """`part, description, component` for each part number."""
    matched: bool
    """The bills do not name the components, so `parts` is ours or the user's word."""

    @property
    def has_volumes(self) -> bool:
        return not self.uses["volume"].has_nulls()

    def with_volumes(self, volumes: dict[str, float]) -> "Bills":
        if not volumes:
            return self
        return self._replace(uses=self.uses.with_columns(volume=pl.col("product").replace_strict(volumes)))

    @property
    def products(self) -> pl.Series:
        return self.uses["product"].unique(maintain_order=True)


def read_products(source: TableSource, components: list[str], parts: dict[str, str | None]) -> Bills:
    sheets = read_sheets(source, PRODUCTS, "products", one_for_each_product)
    if gridded := not sheets[0].has(PRODUCTS) and is_grid(sheets[0], components):
        sheets = [as_list(sheets[0], components)]
        if sheets[0].frame.is_empty():
            raise sheets[0].error(_("no product uses any component."))
    tables = [_typed(with_roles(sheet, components), is_one_bill=len(sheets) > 1) for sheet in sheets]
    if len(tables) > 1:
        note(_("Each sheet was read as the bill of one product."))
    table = tables[0]
    lines = pl.concat(
        [_lines(own, components).with_columns(sheet=place) for place, own in enumerate(tables)],
        how="diagonal_relaxed",
    )
    # A line that is out of use is no rival to the one that took its place.
    owner = pl.when(pl.col("quantity") > 0).then("product").otherwise(pl.format("{} {}", "sheet", "row"))
    named = components_of(table, lines.with_columns(owner=owner), components, parts)
    described = (named.str.to_lowercase() != lines["description"].str.to_lowercase()).fill_null(False)
    lines = _with_volumes(
        table,
        lines.with_columns(component=named, variant=lines["part"].zip_with(described, lines["variant"])),
    )
    uses = lines.drop_nulls("component").filter(pl.col("quantity") > 0)
    _check_match(table, lines, components)
    for place, own in enumerate(tables):
        _account(own.sheet, lines.filter(sheet=place), gridded)
    mapping = lines.filter(pl.col("leaf") | named.is_not_null()).unique(
        ["part", "component"], keep="first", maintain_order=True
    )
    return Bills(
        uses.group_by("product", "component", pl.col("variant").fill_null(""), maintain_order=True).agg(
            pl.col("volume").first(), pl.col("quantity").sum(), pl.col("unit_cost").max()
        ),
        mapping.select("part", description="text", component="component"),
        described.any() or bool(parts),
    )


def _typed(sheet: Sheet, *, is_one_bill: bool) -> Table:
    levels = sheet.matches(PRODUCTS).get("level")
    is_indented = levels and sheet.frame[levels[0]].n_unique() > 1
    table = sheet.typed(INDENTED if is_indented or is_one_bill else PRODUCTS)
    if not is_one_bill or (is_indented and has_one_top(table)):
        return table
    frame = table.frame.with_columns(product=pl.lit(sheet.origin.sheet))
    return Table(frame, table.headers | {"product": "product"}, sheet)


def _lines(table: Table, components: list[str]) -> pl.DataFrame:
    """Each line with its product, its quantity in the whole product, the cost of one piece, and its `text`."""
    sheet = table.sheet
    absent = {"variant": pl.String, "volume": pl.Float64, "quantity": pl.Float64, "unit_cost": pl.Float64}
    lines = table.frame.with_columns(
        pl.lit(None, kind).alias(role) for role, kind in absent.items() if role not in table
    )
    if "volume" in table:
        lines = lines.with_columns(pl.col("volume") * times_a_year(sheet, table.headers["volume"]))
    texts = [h for h in sheet.headers if DESCRIPTION.rank(h) is not None and h not in table.headers.values()]
    sheet.mark_read(*texts[:1])
    gone = out_of_date(table, ["product"]) | flagged(table, "deleted", _("deleted"))
    if gone.any():
        rows = lines["row"].filter(gone)
        note(_("Lines that are deleted or not valid today were left out (rows {rows}).", rows=listing(rows)))
        sheet.leave_out(rows, _("deleted or out of use"))
    lines = lines.with_columns(
        # None of a line is none of the lines below it either.
        quantity=pl.when(gone).then(0.0).otherwise(pl.col("quantity").fill_null(1)),
        part=pl.coalesce("variant", "component"),
        description="component",
        text=sheet.text(texts[0]) if texts else "component",
    )
    lines = flattened(table, _with_piece_costs(table, lines), components)
    for row in lines.filter(pl.col("product").is_null() | pl.col("part").is_null())["row"].head(1):
        role = "product" if lines["product"].has_nulls() else "component"
        raise table.error(_("{header} is empty.", header=table.headers[role]), row, role)
    return lines


def _with_piece_costs(table: Table, lines: pl.DataFrame) -> pl.DataFrame:
    """A price may be that of a hundred pieces, or of the whole line."""
    cost, quantity = pl.col("unit_cost"), pl.col("quantity")
    if "price_unit" in table:
        cost = cost / pl.col("price_unit").replace(0, 1).fill_null(1)
    if "line_cost" in table and "quantity" in table and "unit_cost" not in table:
        # Below an assembly that is used twice, a line's total may be for one of them or for both.
        is_plain = (
            quantity == flattened(table, lines, [])["quantity"] if parents_in(table) is not None else True
        )
        cost = pl.when(is_plain, quantity > 0).then(pl.col("line_cost") / quantity).round_sig_figs(12)
    lines = lines.with_columns(unit_cost=cost)
    if "currency" in table:
        priced = lines.drop_nulls(["unit_cost", "currency"]).unique(
            "currency", keep="first", maintain_order=True
        )
        for row in priced["row"][1:2]:
            problem = _(
                "the costs are in {names}. Convert them to one currency.", names=listing(priced["currency"])
            )
            choice = table.sheet.column_choice(_("they are in one already"), currency="")
            raise table.sheet.question(problem, [choice], table.sheet.rows.index_of(row))
    return lines


def _account(sheet: Sheet, lines: pl.DataFrame, gridded: bool) -> None:
    unused, unnamed = pl.col("quantity") == 0, pl.col("component").is_null()
    if not gridded:
        sheet.leave_out(lines.filter(unused)["row"], _("a quantity of 0"))
        sheet.leave_out(lines.filter(~pl.col("leaf") & unnamed)["row"], _("assemblies"))
    used = lines.filter(~unused & ~unnamed)["row"].implode()
    sheet.leave_out(lines.filter(~pl.col("row").is_in(used))["row"], _("not in the matrix"))


def _with_volumes(table: Table, lines: pl.DataFrame) -> pl.DataFrame:
    first = pl.col("volume").drop_nulls().first().over("product")
    for row in (
        lines.with_columns(first=first).filter(pl.col("volume") != first).head(1).iter_rows(named=True)
    ):
        problem = _(
            "{product} has the volumes {first:g} and {second:g}. Give each product one volume.",
            product=row["product"],
            first=row["first"],
            second=row["volume"],
        )
        raise table.error(problem, row["row"], "volume")
    lines = lines.with_columns(volume=first)
    unknown = lines.filter(pl.col("volume").is_null())["product"].unique(maintain_order=True)
    if 0 < len(unknown) < lines["product"].n_unique():
        note(
            _("These products have no volume, so all products count alike: {names}.", names=listing(unknown))
        )
    return (
        lines.with_columns(volume=pl.lit(None, pl.Float64))
        if len(unknown) or not lines["volume"].sum()
        else lines
    )


def _check_match(table: Table, lines: pl.DataFrame, components: list[str]) -> None:
    used = set(lines.filter(pl.col("quantity") > 0)["component"].drop_nulls())
    strangers = (
        lines.filter(pl.col("component").is_null() & pl.col("leaf"))["description"]
        .drop_nulls()
        .unique(maintain_order=True)
    )
    if not used or 2 * len(used) < min(len(components), len(used) + len(strangers)):
        problem = _(
            "only {count:,} of the matrix's {total:,} components ({ours}) were found among its parts ({theirs}). "
            "Name them alike, or give each part number its component with --parts.",
            count=len(used),
            total=len(components),
            ours=listing(components, 3),
            theirs=listing(strangers, 3) or "-",
        )
        raise table.error(problem)
    if lines["product"].n_unique() == 1:
        note(_("There is only one product, so all its modules count as common."))
    if len(strangers):
        note(
            _(
                "These parts are no component of the matrix, and were left out: {names}.",
                names=listing(strangers),
            )
        )
    if unused := [name for name in components if name not in used]:
        note(
            _(
                "No product uses these components, so the platform leaves them out: {names}.",
                names=listing(unused),
            )
        )
