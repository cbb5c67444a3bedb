"""The long lists that belong to recipes: their materials, and their steps in order."""

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.studies.recipes.inputs.roles import MATERIALS, step_columns
from grouptech.tables.clues import is_open, taken, unclaimed, which_column
from grouptech.tables.roles import Role
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.values import numbers
from grouptech.tables.values.names import join_spellings
from grouptech.tables.values.units import header_unit, stated_unit

_ARROW = r"\s*(?:-+>|=>|[>→＞⇒])\s*"
_OUTPUT = Role("product", "by-product, co-product, output, produkt, nebenprodukt, 产品, 副产品, 联产品, 产出")
_INPUT = Role("ingredient", "input, raw material, component, rohstoff, einsatzstoff, 原料, 配料, 投入")
_SEQUENCE = Role(
    "steps",
    "sequence, procedure, step order, process order, ablauf, reihenfolge, 加工顺序, 工艺顺序, 加料顺序, 工艺路线",
)


def _with_unit(sheet: Sheet) -> Sheet:
    """Units of mass and volume under any header: unread, they would let grams count as kilograms."""
    if not is_open(sheet, MATERIALS, "unit"):
        return sheet
    likely = []
    for header in unclaimed(sheet, MATERIALS):
        values = sheet.text(header).drop_nulls()
        units = {value: stated_unit(value) for value in values.unique().head(12)}
        known = [
            value for value, unit in units.items() if unit and unit.quantity in ("mass", "volume", "share")
        ]
        likely += [header] * (values.is_in(known).sum() > 0.8 * len(values))
    # Of the batch's unit and the material's, the latter follows the amount.
    amount = sheet.headers.index(sheet.matches(MATERIALS).get("amount", sheet.headers)[0])
    likely = [h for h in likely if sheet.headers.index(h) == amount + 1] or likely
    if len(likely) > 1:
        raise which_column(sheet, "unit", likely)
    return taken(sheet, unit=likely[0]) if likely else sheet


def read_materials(sheet: Sheet) -> Table:
    """The list with `amount` as numbers, in one unit within each recipe, and null where none is given."""
    table = (sheet := _with_unit(sheet)).typed(MATERIALS)
    table.require_filled("recipe")
    header = table.headers["amount"]
    if sheet.frame[header].dtype.is_numeric():
        amounts, units = (
            sheet.numbers(header),
            pl.repeat(None, sheet.frame.height, dtype=pl.String, eager=True),
        )
    else:
        bare, units = numbers.split_units(table.frame["amount"])
        amounts = sheet.numbers(header, bare)
    if "unit" in table:
        units = units.fill_null(table.frame["unit"])
    elif unit := header_unit(header)[1]:
        units = units.fill_null(unit.symbol)
    lines = table.frame.with_columns(amount=amounts, unit=units, recipe=versioned(table, "material"))
    for row in lines.filter(pl.col("material").is_null() & (pl.col("amount") > 0))["row"].head(1):
        raise table.error(_("{header} is empty.", header=table.headers["material"]), row, "material")
    table = Table(lines, table.headers, sheet).without_rows(lines["material"].is_null(), _("no material"))
    if len(rows := table.frame.filter(pl.col("amount").is_null())["row"]):
        note(_("Materials without an amount count as unknown (rows {rows}).", rows=listing(rows)))
    if len(rows := table.frame.filter(pl.col("amount") < 0)["row"]):
        note(_("Negative amounts, as of by-products, were left out (rows {rows}).", rows=listing(rows)))
    table = table.without_rows(table.frame["amount"] < 0, _("a negative amount"))
    lines = in_one_unit(table.frame)
    sheet.leave_out(table.frame.join(lines, on="row", how="anti")["row"], _("counted in pieces"))
    if (made := _marked_outputs(table, lines["row"]) | _sums_of_the_rest(lines)).any():
        note(
            _(
                "Products and totals are no ingredients, and were left out (rows {rows}).",
                rows=listing(lines["row"].filter(made)),
            )
        )
        sheet.leave_out(lines["row"].filter(made), _("a product or a total"))
        lines = lines.filter(~made)
    for line in lines.filter("mixed").head(1).iter_rows(named=True):
        problem = _(
            'recipe "{recipe}" has amounts in {units}, which cannot be added up. Give them in one unit.',
            recipe=line["recipe"],
            units=listing(
                lines.filter(recipe=line["recipe"])["unit"].fill_null("?").unique(maintain_order=True)
            ),
        )
        raise table.error(problem, line["row"], "amount")
    return Table(lines, table.headers, sheet)


def _marked_outputs(table: Table, rows: pl.Series) -> pl.Series:
    """The lines that a column of line types calls a product, among others that it calls ingredients."""
    sheet, marked = table.sheet, pl.repeat(False, len(rows), eager=True)
    for header in (header for header in sheet.headers if header not in table.headers.values()):
        kinds = sheet.text(header).drop_nulls().unique()
        outputs = [kind for kind in kinds if _OUTPUT.rank(kind) is not None] if len(kinds) <= 8 else []
        if outputs and any(_INPUT.rank(kind) is not None for kind in kinds):
            sheet.understood(header, dict.fromkeys(outputs, _("a product or a total")))
            marked |= rows.is_in(sheet.rows.filter(sheet.text(header).is_in(outputs)).implode())
    return marked


def _sums_of_the_rest(lines: pl.DataFrame) -> pl.Series:
    """The lines that weigh what the rest of their recipe does, if most recipes have one of their own."""
    amount = pl.col("amount")
    is_sum = ((2 * amount - amount.sum().over("recipe")).abs() < 0.1 * amount) & (pl.len().over("recipe") > 2)
    is_own = pl.col("recipe").n_unique().over("material") == 1
    found = lines.select((is_sum & is_own).fill_null(False)).to_series()
    return found & (found.sum() >= max(3, 0.8 * lines["recipe"].n_unique()))


def versioned(table: Table, item: str) -> pl.Series:
    """The recipes' names, with the version added where one has several: their lines must not be added up."""
    if "version" not in table:
        return table.frame["recipe"]
    lines = table.frame.with_columns(pl.col("version").forward_fill().over("recipe").fill_null(""))
    # A column that only describes each material, such as the plant that makes it, repeats none of them.
    repeats = pl.col("version").n_unique().over("recipe", item) > 1
    if not lines.select(repeats.any()).item():
        return lines["recipe"]
    return with_versions(lines["recipe"], lines["version"].alias(table.headers["version"]))


def with_versions(recipes: pl.Series, versions: pl.Series) -> pl.Series:
    """The names, with the version in brackets where a recipe has several."""
    recipe, version = pl.col("recipe"), pl.col("version")
    lines = pl.DataFrame({"recipe": recipes, "version": versions})
    lines = lines.with_columns(version.forward_fill().over(recipe).fill_null(""))
    several = lines.select(version.n_unique().over(recipe) > 1).to_series()
    if several.any():
        note(_('Recipes with several values of "{header}" count once for each.', header=versions.name))
    named = pl.when(several).then(pl.format("{} ({})", recipe, version)).otherwise(recipe)
    return lines.select(named.alias(recipes.name)).to_series()


def in_one_unit(lines: pl.DataFrame) -> pl.DataFrame:
    """Convert `amount` within each `recipe`. Lines whose `unit` does not convert are marked `mixed`."""
    known = {name: named for name in lines["unit"].drop_nulls().unique() if (named := stated_unit(name))}
    unit, kind = pl.col("unit"), pl.col("kind")
    kinds = {name: found.quantity for name, found in known.items() if found.factor}
    factors = {name: float(found.factor or 1) for name, found in known.items()}
    lines = lines.with_columns(
        pl.col("amount") * unit.replace_strict(factors, default=1.0, return_dtype=pl.Float64),
        kind=unit.replace_strict(kinds, default=unit.str.to_lowercase(), return_dtype=pl.String).fill_null(
            ""
        ),
    )
    packaging = (kind == "count") & (kind != "count").any().over("recipe")
    if len(names := lines.filter(packaging)["material"].unique(maintain_order=True)):
        note(_("Materials counted in pieces are no share of a recipe: {names}.", names=listing(names)))
    lines = lines.filter(~packaging)
    if not lines.filter((kind == "volume") & (kind == "mass").any().over("recipe")).is_empty():
        note(_("Where a recipe has both masses and volumes, a litre counts as a kilogram."))
    given = pl.when(pl.col("amount") > 0).then(kind.replace("volume", "mass"))
    return lines.with_columns(mixed=(given != given.drop_nulls().first().over("recipe")).fill_null(False))


def read_steps(sheet: Sheet) -> pl.DataFrame:
    """`recipe`, `operation` and `row`, in the order of processing."""
    table = sheet.typed(step_columns(sheet))
    table.require_filled("recipe")
    table = table.without_rows(table.frame["operation"].is_null(), _("no operation"))
    lines = table.frame.sort("step", maintain_order=True, nulls_last=True) if "step" in table else table.frame
    return lines.select("recipe", "operation", "row")


def steps_in_column(sheet: Sheet, header: str) -> pl.DataFrame | None:
    """`position` in the sheet and `operation`, if the column holds sequences such as "charge > heat > hold"."""
    column = sheet.frame[header]
    if column.dtype != pl.String or not column.count():
        return None
    top = column.drop_nulls().head(200)
    separators = (
        [_ARROW, r"\s*[;,|、，；]\s*", r"\s*[-/]\s*"] if _SEQUENCE.rank(header) is not None else [_ARROW]
    )
    for separator in separators:
        if top.str.contains(rf"\w\)?{separator}\w").sum() > len(top) / 2:
            parts = column.str.replace_all(separator, "\n").str.split("\n")
            lines = parts.to_frame("operation").with_row_index("position").explode("operation")
            lines = lines.filter(pl.col("operation") != "")
            return lines.with_columns(join_spellings(lines["operation"]))
    return None
