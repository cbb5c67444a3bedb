"""Whatever holds recipes, as a book: their names, a wide sheet, and lists of materials and steps."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grouptech.errors import InputError
from grouptech.messages import _, listing, note
from grouptech.tables import batchml, numbers
from grouptech.tables.grid import Origin
from grouptech.tables.header import unique_headers
from grouptech.tables.joining import match_names
from grouptech.tables.names import join_spellings
from grouptech.tables.reader import all_sheets, find_sheet, read_sheet
from grouptech.tables.recipe_lists import in_one_unit, read_materials, read_steps
from grouptech.tables.recipe_roles import (
    CHANGEOVERS,
    LISTED_RECIPE,
    MATERIALS,
    RECIPE,
    RECIPES,
    STEPS,
    is_campaign,
    is_changeover_matrix,
    is_material_list,
    is_step_list,
)
from grouptech.tables.roles import Columns
from grouptech.tables.settings import reading
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource, is_file
from grouptech.tables.units import unit_named
from grouptech.tables.wide import with_blank_rows

_MAX_PARAMETERS = 2000


@dataclass(frozen=True)
class RecipeBook:
    sheet: Sheet
    """The columns that describe whole recipes. A list of materials alone leaves none."""
    names: pl.Series | None
    """None if no column is known to name the recipes: each row is then one."""
    index: NDArray[np.int64]
    """The recipe of each row of the sheet. Batches of one recipe share theirs."""
    materials: pl.DataFrame | None = None
    """`index`, `material` and `amount`."""
    steps: pl.DataFrame | None = None
    """`index` and `operation`, in order."""
    parameters: pl.DataFrame | None = None
    """All that BatchML files state."""

    def __len__(self) -> int:
        return int(self.index.max()) + 1


def read_book(source: TableSource, materials: TableSource | None, steps: TableSource | None) -> RecipeBook:
    """The recipes, joined to their lists: those given, or else those on other sheets of their workbook."""
    if is_file(source) and batchml.is_batchml(Path(str(source))):
        book = _from_batchml(Path(str(source)))
    else:
        sheet = _main_sheet(source)
        lists = {}
        if sheet.origin.sheet is not None:
            others = [
                other for other in all_sheets(source, MATERIALS, "materials") if other.origin != sheet.origin
            ]
            lists = {"materials": any(map(is_material_list, others)), "steps": any(map(is_step_list, others))}
        if is_material_list(sheet):
            book = _from_list(read_materials(sheet))
        elif is_step_list(sheet):
            book = _from_steps(sheet)
        else:
            book = _from_wide(sheet, joined=materials is not None or steps is not None or any(lists.values()))
        if materials is None and book.materials is None and lists.get("materials"):
            book = _with_materials(book, find_sheet(source, MATERIALS, "materials"))
        if steps is None and lists.get("steps"):
            book = _with_steps(book, find_sheet(source, STEPS, "steps"))
    if materials is not None:
        book = _with_materials(book, read_sheet(materials, MATERIALS, "materials"))
    return book if steps is None else _with_steps(book, read_sheet(steps, STEPS, "steps"))


def _main_sheet(source: TableSource) -> Sheet:
    @cache
    def has_list() -> bool:
        return any(map(is_material_list, all_sheets(source, RECIPES, "table")))

    def is_wide(sheet: Sheet) -> bool:
        if (
            is_material_list(sheet)
            or is_step_list(sheet)
            or sheet.has(CHANGEOVERS)
            or is_campaign(sheet)
            or is_changeover_matrix(sheet)
        ):
            return False
        return not has_list() or sheet.has(Columns(LISTED_RECIPE))

    columns = Columns(*RECIPES.roles.values(), other_shape=is_wide, sheet_names=RECIPES.sheet_names)
    return read_sheet(source, columns, "table")


def _numbered(recipes: pl.Series) -> tuple[pl.Series, NDArray[np.int64]]:
    names = recipes.unique(maintain_order=True)
    return names, recipes.replace_strict(names, range(len(names)), return_dtype=pl.Int64).to_numpy()


def _from_wide(sheet: Sheet, *, joined: bool) -> RecipeBook:
    table = sheet.typed(Columns(LISTED_RECIPE if joined else RECIPE.optional()))
    if "recipe" not in table:
        if all(column.has_nulls() for column in sheet.frame):
            # With no names, only its position tells a recipe; and here an empty row may well be one.
            sheet = with_blank_rows(sheet, sheet.rows[0], sheet.rows[-1])
        return RecipeBook(sheet, None, np.arange(sheet.frame.height))
    table.require_filled("recipe")
    return RecipeBook(sheet.without(table.headers["recipe"]), *_numbered(table.frame["recipe"]))


def _from_steps(sheet: Sheet) -> RecipeBook:
    lines = read_steps(sheet)
    names, _index = _numbered(sheet.names(sheet.matches(STEPS)["recipe"][0]).drop_nulls())
    book = RecipeBook(replace(sheet, frame=pl.DataFrame(), raw_headers=[]), names, np.arange(len(names)))
    return replace(book, steps=_indexed(book, lines, sheet))


def _from_list(table: Table) -> RecipeBook:
    """An export often repeats a recipe's own columns on each of its lines. Those are kept."""
    sheet = table.sheet
    names, index = _numbered(sheet.names(table.headers["recipe"]).forward_fill())
    varying = []
    for header in sheet.headers:
        if header in table.headers.values():
            sheet = sheet.without(header)
        elif (
            given := pl.DataFrame({"index": index, "cell": sheet.frame[header]}).drop_nulls()
        ).n_unique() > given["index"].n_unique():
            varying.append(header)
            sheet = sheet.without(header)
    if varying:
        note(
            _(
                "Columns that differ from line to line of a recipe were not used: {names}.",
                names=listing(varying),
            )
        )
    return _with_lines(RecipeBook(sheet, names, index), table)


def _with_materials(book: RecipeBook, sheet: Sheet | None) -> RecipeBook:
    if sheet is None:
        raise InputError(_("Several sheets list materials. Add --materials and --sheet."), input="materials")
    return _with_lines(book, read_materials(sheet))


def _with_lines(book: RecipeBook, table: Table) -> RecipeBook:
    lines = _indexed(book, table.frame, table.sheet)
    if "addition" in table:
        added = lines.drop_nulls("addition").sort("addition", maintain_order=True)
        book = replace(book, steps=added.select("index", operation="material"))
    return replace(book, materials=lines.select("index", "material", "amount"))


def _with_steps(book: RecipeBook, sheet: Sheet | None) -> RecipeBook:
    if sheet is None:
        raise InputError(_("Several sheets list steps. Add --steps and --sheet."), input="steps")
    return replace(book, steps=_indexed(book, read_steps(sheet), sheet))


def _indexed(book: RecipeBook, lines: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """The lines of the book's recipes, with `index` in place of `recipe`."""
    assert book.names is not None
    source, target = str(sheet.origin), str(book.sheet.origin)
    matched = match_names(lines["recipe"], book.names, source=source, target=target)
    if not matched.count():
        raise sheet.error(_("none of its recipes is in {target}.", target=target))
    if len(unlisted := book.names.filter(~book.names.is_in(matched.drop_nulls().implode()))):
        note(
            _(
                "In {source} but not in {target}: {names}.",
                source=target,
                target=source,
                names=listing(unlisted),
            )
        )
    index = matched.replace_strict(book.names, range(len(book.names)), default=None, return_dtype=pl.Int64)
    return lines.drop("recipe").with_columns(index=index).drop_nulls("index")


def _from_batchml(path: Path) -> RecipeBook:
    try:
        recipes = batchml.read_batchml(path)
    except InputError as error:
        error.input = "table"
        raise
    names = pl.Series(unique_headers([recipe.name for recipe in recipes]))
    schema = {"index": int, **dict.fromkeys(("step", "parameter", "id", "text", "unit", "material"), str)}
    stated = pl.DataFrame(
        [(index, *parameter) for index, recipe in enumerate(recipes) for parameter in recipe.parameters],
        schema | {"compared": bool},
        orient="row",
    )
    stated = stated.with_columns(
        recipe=names.gather(stated["index"]), value=numbers.to_numbers(stated["text"], "point")
    )
    weighed = stated.filter(pl.col("material") != "").rename({"value": "amount"})
    materials = in_one_unit(weighed.with_columns(join_spellings(weighed["material"])))
    if len(mixed := materials.filter("mixed")["material"].unique(maintain_order=True)):
        note(
            _(
                "Amounts whose unit does not add up with the rest count as unknown: {names}.",
                names=listing(mixed),
            )
        )
    steps = pl.DataFrame(
        [(index, step) for index, recipe in enumerate(recipes) for step in recipe.steps],
        {"index": int, "operation": str},
        orient="row",
    )
    frame = _parameter_columns(stated.filter("compared", material=""), len(names))
    rows = pl.int_range(1, len(names) + 1, eager=True)
    record = {"input": "table", "file": path.name, "sheet": None, "encoding": None, "rows": len(names)}
    reading().inputs["table"] = record | {"columns": {}}
    shown = stated.with_columns(pl.when(pl.col("value").is_null()).then("text").alias("text"))
    return RecipeBook(
        Sheet("table", Origin(path.name), frame, rows, [*frame.columns]),
        names,
        np.arange(len(names)),
        materials.select("index", "material", pl.when(~pl.col("mixed")).then("amount"))
        if len(materials)
        else None,
        steps.with_columns(join_spellings(steps["operation"])) if len(steps) else None,
        shown.select("recipe", "step", "parameter", "value", "unit", "text", "material", "id"),
    )


def _parameter_columns(stated: pl.DataFrame, recipes: int) -> pl.DataFrame:
    """One column for each parameter of each step, in the first unit that it is given in."""
    columns: dict[str, dict[int, str]] = {}
    units: dict[str, str] = {}
    seen: Counter[tuple[int, str]] = Counter()
    for index, step, parameter, text, value, unit in stated.select(
        "index", "step", "parameter", "text", "value", "unit"
    ).iter_rows():
        name = f"{step}: {parameter}" if step else parameter
        seen[index, name] += 1
        name += f" {seen[index, name]}" if seen[index, name] > 1 else ""
        if value is not None and unit:
            own, usual = unit_named(unit), unit_named(units.setdefault(name, unit))
            if own and usual and own.quantity == usual.quantity and own.factor and usual.factor:
                value, unit = value * own.factor / usual.factor, usual.symbol
            name += f" ({unit})"
        columns.setdefault(name, {})[index] = text if value is None else f"{value:.12e}"
    common = sorted(columns, key=lambda name: -len(columns[name]))[:_MAX_PARAMETERS]
    cells = [
        pl.Series(name, [columns[name].get(index) for index in range(recipes)], pl.String) for name in common
    ]
    plain = [column.cast(pl.Float64, strict=False) for column in cells]
    return pl.DataFrame(
        [new if new.count() == old.count() else old for old, new in zip(cells, plain, strict=True)]
    )
