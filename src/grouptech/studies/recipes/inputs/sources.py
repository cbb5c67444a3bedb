"""Whatever holds recipes, as a book: a wide table, a long list, a workbook of both, or BatchML."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, listing, note
from grouptech.studies.recipes.inputs.batchml import is_batchml
from grouptech.studies.recipes.inputs.batchml_book import batchml_book
from grouptech.studies.recipes.inputs.book import RecipeBook
from grouptech.studies.recipes.inputs.lists import read_materials, read_steps, versioned, with_versions
from grouptech.studies.recipes.inputs.long import as_list, with_list_roles
from grouptech.studies.recipes.inputs.parameters import listed_parameters
from grouptech.studies.recipes.inputs.phases import with_steps_side_by_side
from grouptech.studies.recipes.inputs.roles import (
    LISTED_RECIPE,
    MATERIALS,
    PARAMETERS,
    RECIPE,
    RECIPES,
    STEPS,
    is_material_list,
    is_parameter_list,
    is_step_list,
    is_wide,
    step_columns,
)
from grouptech.studies.recipes.inputs.turned import Direction, turned
from grouptech.tables.bookkeeping import revision_header
from grouptech.tables.clues import shared_names
from grouptech.tables.grid import unique_headers
from grouptech.tables.joining import match_names
from grouptech.tables.reader import all_sheets, find_sheet, read_sheet, recorded, which_sheet
from grouptech.tables.roles import Columns
from grouptech.tables.settings import reading
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource, is_file
from grouptech.tables.wide import with_blank_rows
from grouptech.tables.wide_cells import measurements


def read_book(
    source: TableSource,
    materials: TableSource | None,
    steps: TableSource | None,
    recipes_in: Direction | None = None,
) -> RecipeBook:
    """The recipes, joined to their lists: those given, or else those on other sheets of their workbook."""
    sheet = None if is_file(source) and is_batchml(Path(str(source))) else _main_sheet(source)
    if sheet is not None and not recipes_in:
        sheet = with_list_roles(sheet)
    if materials is None:
        material_list = _beside(sheet, source, "materials", is_material_list, lambda _sheet: MATERIALS)
        material_list = material_list or (None if recipes_in else _unnamed_list(sheet, source))
    else:
        material_list = with_list_roles(read_sheet(materials, MATERIALS, "materials"))
    if steps is None:
        step_list = _beside(sheet, source, "steps", is_step_list, step_columns)
    else:
        step_list = read_sheet(steps, STEPS, "steps")
    if sheet is None:
        book = batchml_book(Path(str(source)))
    elif not recipes_in and is_material_list(sheet):
        book = _from_materials(read_materials(sheet))
    elif not recipes_in and is_parameter_list(sheet):
        book = _from_parameters(sheet.typed(PARAMETERS))
    elif not recipes_in and is_step_list(sheet):
        book = _from_steps(sheet)
    elif side := turned(sheet, recipes_in):
        book = RecipeBook(side.sheet, side.names, np.arange(len(side.names)), ingredients=side.ingredients)
    else:
        book = _from_wide(sheet, joined=bool(material_list or step_list), by_step=not recipes_in)
    if material_list:
        book = _with_materials(book, _one_version(read_materials(material_list), book))
    return replace(book, steps=_indexed(book, read_steps(step_list), step_list)) if step_list else book


def _main_sheet(source: TableSource) -> Sheet:
    @cache
    def sheets() -> list[Sheet]:
        return all_sheets(source, RECIPES, "table")

    @cache
    def has_list() -> bool:
        return any(map(is_material_list, sheets()))

    def can_be_joined(sheet: Sheet) -> bool:
        """Beside a list of materials, a sheet that names no recipes is a cover page."""
        if not is_wide(sheet) or (has_list() and not sheet.has(Columns(LISTED_RECIPE))):
            return False
        listed = as_list(sheet)
        return not any(is_wide(other) and _lists_materials_of(other, listed) for other in sheets())

    columns = Columns(*RECIPES.roles.values(), other_shape=can_be_joined, sheet_names=RECIPES.sheet_names)
    return read_sheet(source, columns, "table")


def _beside(
    main: Sheet | None,
    source: TableSource,
    name: str,
    is_list: Callable[[Sheet], bool],
    columns_of: Callable[[Sheet], Columns],
) -> Sheet | None:
    """The other sheet of the workbook that is such a list, unless the main one is."""
    if main is None or main.origin.sheet is None or is_list(main):
        return None
    fitting = [sheet for sheet in all_sheets(source, RECIPES, name) if is_list(sheet)]
    if not fitting:
        return None
    if found := find_sheet(source, columns_of(fitting[0]), name):
        return found
    raise which_sheet(fitting)


def _unnamed_list(main: Sheet | None, source: TableSource) -> Sheet | None:
    """The other sheet whose values, though not its headers, show it to list the recipes' materials."""
    if main is None or main.origin.sheet is None or is_material_list(main):
        return None
    sheets = map(as_list, all_sheets(source, MATERIALS, "materials"))
    fitting = [sheet for sheet in sheets if _lists_materials_of(main, sheet)]
    if "materials" in reading().sheets:
        return with_list_roles(read_sheet(source, MATERIALS, "materials"))
    if len(fitting) > 1:
        raise which_sheet(fitting)
    return recorded(fitting[0]) if fitting else None


def _lists_materials_of(main: Sheet, sheet: Sheet) -> bool:
    if sheet.origin == main.origin or not is_material_list(sheet):
        return False
    recipes = sheet.text(sheet.matches(MATERIALS)["recipe"][0]).drop_nulls()
    # A second list of the same recipes is a rival, not their table.
    return not is_material_list(as_list(main)) and any(
        2 * shared_names(main, recipes, header) > main.text(header).n_unique()
        for header in main.matches(Columns(LISTED_RECIPE)).get("recipe", [])
    )


def _numbered(recipes: pl.Series) -> tuple[pl.Series, Ints]:
    names = recipes.unique(maintain_order=True)
    return names, recipes.replace_strict(names, range(len(names)), return_dtype=pl.Int64).to_numpy()


def _from_wide(sheet: Sheet, *, joined: bool, by_step: bool) -> RecipeBook:
    columns = Columns((LISTED_RECIPE if joined else RECIPE.optional()).but(fill_down=False))
    for header in sheet.matches(columns).get("recipe", [])[:by_step]:
        sheet = with_steps_side_by_side(sheet, header)
    table = sheet.typed(columns)
    if "recipe" not in table and not joined:
        if all(column.has_nulls() for column in sheet.frame):
            # With no names, only its position tells a recipe; and here an empty row may well be one.
            sheet = with_blank_rows(sheet, sheet.rows[0], sheet.rows[-1])
        return RecipeBook(sheet, None, np.arange(sheet.frame.height))
    header, recipes = table.headers["recipe"], table.frame["recipe"]
    # Many blanks are merged cells over a recipe's batches. A few are forgotten names.
    if recipes[0] is None or recipes.null_count() < len(recipes) / 5:
        table.require_filled("recipe")
    recipes = recipes.forward_fill().alias(header)
    if not joined and (revision := revision_header(sheet)):
        # The median of two revisions is a recipe that nobody makes.
        recipes = with_versions(recipes, sheet.text(revision))
    book = RecipeBook(sheet.without(header), *_numbered(recipes))
    if len(book) < len(recipes):
        message = _(
            "{rows:,} rows were summarised as {count:,} recipes: each has the median or commonest value of its rows.",
            rows=len(recipes),
            count=len(book),
        )
        note(message)
    return book


def _from_steps(sheet: Sheet) -> RecipeBook:
    lines = read_steps(sheet)
    names = sheet.names(sheet.matches(STEPS)["recipe"][0]).drop_nulls().unique(maintain_order=True)
    book = RecipeBook(replace(sheet, frame=pl.DataFrame(), raw_headers=[]), names, np.arange(len(names)))
    return replace(book, steps=_indexed(book, lines, sheet))


def _from_materials(table: Table) -> RecipeBook:
    book = _with_materials(_listed(table)[0], table)
    assert book.materials is not None
    totals = np.bincount(book.materials["index"], book.materials["amount"].fill_null(0), len(book)).astype(
        float
    )
    sizes = [header for header in book.sheet.headers if _is_batch_size(book.sheet, header, totals)]
    if sizes:
        note(_("The size of the batch is not compared: {names}.", names=listing(sizes)))
    return replace(book, sheet=reduce(Sheet.without, sizes, book.sheet))


def _is_batch_size(sheet: Sheet, header: str, totals: Floats) -> bool:
    if (
        totals.std() < 0.3 * totals.mean()
        or len(totals) < 4
        or (found := measurements(sheet, header)) is None
    ):
        return False
    ratios = found.values / np.maximum(totals, 1e-100)
    return bool(np.mean(np.abs(ratios - np.median(ratios)) < 0.15 * np.median(ratios)) > 0.9)


def _from_parameters(table: Table) -> RecipeBook:
    table.require_filled("recipe")
    table = table.without_rows(table.frame["parameter"].is_null(), _("no parameter"))
    book, index = _listed(
        replace(table, frame=table.frame.with_columns(recipe=versioned(table, "parameter")))
    )
    columns = [*book.sheet.frame, *listed_parameters(table, index)]
    headers = unique_headers([column.name for column in columns])
    frame = pl.DataFrame([column.alias(header) for column, header in zip(columns, headers, strict=True)])
    return replace(book, sheet=replace(book.sheet, frame=frame, raw_headers=[*headers]))


def _listed(table: Table) -> tuple[RecipeBook, Ints]:
    """The recipes of a long list, with the columns that it repeats on all their lines; and each line's recipe."""
    sheet = table.sheet.filter(table.sheet.rows.is_in(table.frame["row"].implode()))
    if sheet.frame.is_empty():
        raise sheet.error(_("there are no rows below the header."))
    names, index = _numbered(table.frame["recipe"].alias(table.headers["recipe"]))
    lines = RecipeBook(sheet, names, index)

    def varies(header: str) -> bool:
        given = pl.DataFrame({"index": index, "cell": sheet.frame[header]}).drop_nulls()
        return given.n_unique() > given["index"].n_unique()

    others = [header for header in sheet.headers if header not in table.headers.values()]
    if varying := list(filter(varies, others)):
        note(
            _(
                "Columns that differ from line to line of a recipe were not used: {names}.",
                names=listing(varying),
            )
        )
    own = [header for header in others if header not in varying]
    frame = pl.DataFrame([lines.first(sheet.frame[header]).alias(header) for header in own])
    sheet = replace(sheet, frame=frame, rows=lines.first(sheet.rows), raw_headers=[*own])
    return RecipeBook(sheet, names, np.arange(len(names))), index


def _one_version(table: Table, book: RecipeBook) -> Table:
    """A list that is joined to a table of recipes cannot hold several versions of one."""
    written = table.sheet.names(table.headers["recipe"]).drop_nulls()
    split = table.frame.filter(
        ~pl.col("recipe").is_in([*written.unique(), *(book.names if book.names is not None else ())])
    )
    for row in split["row"].head(1):
        problem = _(
            'this recipe has several values of "{header}". Keep one, or run the list alone to compare them.',
            header=table.headers["version"],
        )
        choice = table.sheet.column_choice(_("add them up"), version="")
        raise table.sheet.question(problem, [choice], table.sheet.rows.index_of(row))
    return table


def _with_materials(book: RecipeBook, table: Table) -> RecipeBook:
    lines = _indexed(book, table.frame, table.sheet)
    if "addition" in table:
        added = lines.drop_nulls("addition").sort("addition", maintain_order=True)
        book = replace(book, steps=added.select("index", operation="material"))
    return replace(book, materials=lines.select("index", "material", "amount"))


def _indexed(book: RecipeBook, lines: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """The lines of the book's recipes, with `index` in place of `recipe`."""
    assert book.names is not None
    source, target = str(sheet.origin), str(book.sheet.origin)
    matched = match_names(lines["recipe"], book.names, source=source, target=target)
    if not matched.count():
        raise sheet.error(_("none of its recipes is in {target}.", target=target))
    if len(unlisted := book.names.filter(~book.names.is_in(matched.drop_nulls().implode()))):
        message = _(
            "In {source} but not in {target}: {names}.", source=target, target=source, names=listing(unlisted)
        )
        note(message)
    sheet.leave_out(lines["row"].filter(matched.is_null()), _("its recipe is not in {target}", target=target))
    index = matched.replace_strict(book.names, range(len(book.names)), default=None, return_dtype=pl.Int64)
    return lines.drop("recipe").with_columns(index=index).drop_nulls("index")
