"""A book of recipes as one row of numbers for each recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.errors import InputError
from grouptech.core.messages import _, flag, listing, note
from grouptech.studies.recipes.inputs import features as lists
from grouptech.studies.recipes.inputs.amounts import (
    amount_columns,
    blank_zeros,
    rare_doses,
    require_no_batch_sizes,
    unit_column,
)
from grouptech.studies.recipes.inputs.book import RecipeBook
from grouptech.studies.recipes.inputs.choices import Choices, matching, required
from grouptech.studies.recipes.inputs.master import Master
from grouptech.studies.recipes.inputs.roles import LISTED_RECIPE
from grouptech.tables.bookkeeping import bookkeeping
from grouptech.tables.joining import match_names
from grouptech.tables.roles import header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.wide import Feature, Reason, WideTable, read_wide
from grouptech.tables.wide_cells import categories, measurements

MAX_COLUMNS, MAX_VALUES = 3000, 50_000_000
_RECIPE_CODES = ("code", "product", "productcode", "产品")


@dataclass(frozen=True)
class Layout:
    """How a table was read. A saved model reads new recipes in the same way."""

    amounts: list[str]
    """The columns of a wide table that are materials."""
    named_by: str
    zeros: list[str] = field(default_factory=list)
    """The other columns in which a blank is zero."""
    master: Master = field(default_factory=Master)


@dataclass(frozen=True)
class RecipeTable:
    book: RecipeBook
    names: pl.Series
    """Under the header that they came from."""
    compared: WideTable
    """What the families are formed from: columns, then materials or their classes, then steps."""
    settings: WideTable
    layout: Layout
    unknown_share: Floats
    """For each recipe, the percentage made of materials that are not compared."""
    labels: pl.Series | None = None
    """Today's families."""

    def position(self, name: str, option: str) -> int:
        """The recipe that an option names."""
        wanted = pl.Series([name.strip()])
        found = match_names(
            wanted, self.names, source=flag(option), target=_("the recipes"), report=False
        ).item()
        if found is None or (position := self.names.index_of(found)) is None:
            message = _(
                '{option} is "{name}", which is not among the recipes.', option=flag(option), name=name
            )
            raise InputError(message, option=option)
        return position

    @cached_property
    def in_detail(self) -> WideTable:
        """The compared columns, with every material in place of its class."""
        features, values, lines = self.compared.features, self.compared.values, self.book.materials
        if lines is None or not (self.layout.master.classes or self.unknown_share.any()):
            return self.compared
        others = [index for index, feature in enumerate(features) if feature.source != "material"]
        materials = [f for f in lists.list_features(lines, None) if f.name not in self.compared.set_aside]
        shares = lists.material_values(lines, materials, len(values))[0]
        return WideTable(
            [*(features[index] for index in others), *materials], np.hstack([values[:, others], shares])
        )


def as_table(book: RecipeBook, choices: Choices) -> RecipeTable:
    """Infer the features."""
    sheet, master = book.sheet, choices.master
    settings, weighed = choices.setting_headers(sheet), required(sheet, choices.amounts, "amounts")
    ignored, label = matching(sheet.headers, choices.ignore), choices.label_headers(sheet)
    check_size(sheet, sheet.frame.height, sheet.frame.width - len(ignored))
    typed = [sheet.header_named(name, "type") for name in choices.types]
    taken = {*settings, *weighed, *label}
    free = [header for header in sheet.headers if header not in {*taken, *ignored, *typed}]
    records = bookkeeping(sheet, free)
    free = [header for header in free if header not in records]
    book, sequences = book.with_sequences(free)
    rare, unit = rare_doses(sheet, free, choices.blanks), unit_column(sheet, free)
    wide = read_wide(
        sheet, types=choices.types, ignore=ignored, skip={*taken, *sequences, *records}, keep=rare
    )
    if not weighed and book.materials is None:
        weighed = _amounts(book, wide, free, choices, unit is not None)
    zeros = blank_zeros(sheet, wide, [header for header in free if header not in weighed], choices.blanks)
    if rare := [header for header in rare if header not in {*weighed, *zeros}]:
        note(_("A blank was read as none in: {names}.", names=listing(rare)))
        zeros += rare
    book = _with_master(book.with_amounts(weighed), master)
    listed = lists.list_features(book.classed(master), book.steps)
    named_by = [] if book.names is None else [book.names.name]
    unwanted = required(sheet, choices.ignore, "ignore", [*named_by, *(feature.name for feature in listed)])
    set_aside: dict[str, Reason] = {f.name: "ignored" for f in listed if f.name in unwanted}
    set_aside |= {header: reason for header, reason in wide.set_aside.items() if header not in weighed}
    set_aside |= dict.fromkeys(records, "bookkeeping")
    if records:
        message = _(
            "Bookkeeping columns are not compared: {names}. --type brings one back.",
            names=listing(records, 12),
        )
        note(message)
    features = [*wide.features, *(feature for feature in listed if feature.name not in unwanted)]
    identifiers = [header for header, reason in set_aside.items() if reason == "identifier"]
    _suggest_batches(book, wide.features)
    names = recipe_names(
        book, identifiers + [header for header in ignored if LISTED_RECIPE.rank(header) is not None]
    )
    layout = Layout(weighed, names.name, zeros, master)
    values, unknown_share = with_lists(book, features, wide.values, layout)
    compared = _varying(
        WideTable(features, values, set_aside), [*weighed, unit] if weighed and unit else weighed
    )
    sheet.mark_read(
        names.name, *taken, *weighed, *sequences, *(f.name for f in compared.features if f.source == "column")
    )
    return RecipeTable(
        book,
        names,
        compared,
        _settings(book, settings, choices),
        layout,
        unknown_share,
        todays_labels(book, label),
    )


def _amounts(
    book: RecipeBook, wide: WideTable, free: Sequence[str], choices: Choices, are_weighed: bool
) -> list[str]:
    """The columns that the values show to be materials, or else those that the sheet calls so."""
    if choices.blanks == "missing":
        return []
    found = amount_columns(wide, free, are_weighed=are_weighed)
    # Water that is added twice has two columns, under one header.
    written = dict(zip(book.sheet.headers, book.sheet.raw_headers, strict=True))
    found += [h for h in free if written[h] in found and measurements(book.sheet, h) is not None]
    called = [h for h in book.ingredients if h in free and measurements(book.sheet, h) is not None]
    if not found and not called:
        require_no_batch_sizes(book.sheet, wide, free)
    # An ingredient that is always dosed alike was set aside as a constant.
    return [h for h in free if h in found or (h in called and (not found or h in wide.set_aside))]


def todays_labels(book: RecipeBook, headers: Sequence[str]) -> pl.Series | None:
    if not headers:
        return None
    labels = book.first(categories(book.sheet, headers[0])).alias(headers[0])
    if not labels.count():
        raise book.sheet.error(_("{header} is empty.", header=headers[0]), header=headers[0], option="label")
    return labels


def _with_master(book: RecipeBook, master: Master) -> RecipeBook:
    if master != Master() and (book.materials is None or not master.knows_any(book.materials["material"])):
        message = _(
            "None of the recipes' materials is in --material-master. In a wide table, name their columns with --amounts."
        )
        raise InputError(message, input="material_master")
    return book.with_synonyms(master)


def with_lists(
    book: RecipeBook, features: Sequence[Feature], read: Floats, layout: Layout
) -> tuple[Floats, Floats]:
    """Each recipe's values, given those that were `read` from the sheet's rows; and its unknown share."""
    check_size(book.sheet, len(book), len(features))
    first_material = read.shape[1]
    first_step = first_material + sum(feature.source == "material" for feature in features)
    for feature, column in zip(features, read.T, strict=False):
        if feature.name in layout.zeros:
            np.nan_to_num(column, copy=False)
    own, unknown_share = book.summarised(features[:first_material], read), np.zeros(len(book))
    if first_material == len(features) and book.materials is None:
        return own, unknown_share
    values = np.full((len(book), len(features)), np.nan, order="F")
    values[:, :first_material] = own
    if (lines := book.classed(layout.master)) is not None and first_step > first_material:
        materials = slice(first_material, first_step)
        values[:, materials], unknown_share = lists.material_values(lines, features[materials], len(book))
    if book.steps is not None:
        values[:, first_step:] = lists.step_values(book.steps, features[first_step:], len(book))
    return values, unknown_share


def _varying(table: WideTable, weighed: Sequence[str]) -> WideTable:
    """Without the columns that became materials or give their unit, and those that are the same for every recipe."""
    varies = np.fmin.reduce(table.values) < np.fmax.reduce(table.values)
    kept, set_aside = [], dict(table.set_aside)
    for index, feature in enumerate(table.features):
        # A model must know a material that every recipe has, or it would call it new.
        if feature.source == "material" or (varies[index] and feature.name not in weighed):
            kept.append(index)
        elif feature.source == "column" and feature.name not in weighed:
            set_aside[feature.name] = "constant"
    if not kept:
        # With nothing to compare, one nameless constant makes all recipes alike.
        return WideTable([Feature("", "numeric")], np.zeros((len(table.values), 1)), set_aside)
    values = table.values if len(kept) == len(varies) else table.values.T[kept].T
    return WideTable([table.features[index] for index in kept], values, set_aside)


def _settings(book: RecipeBook, headers: Sequence[str], choices: Choices) -> WideTable:
    sheet = book.sheet
    wide = read_wide(sheet, types=choices.types, skip=set(sheet.headers) - set(headers), keep=headers)
    for header in wide.set_aside:
        raise sheet.error(_("{header} is empty.", header=header), header=header, option="settings")
    return WideTable(wide.features, book.summarised(wide.features, wide.values))


def check_size(sheet: Sheet, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        problem = _(
            "{rows:,} rows of {columns:,} columns and materials are beyond the limit of {most_columns:,} columns "
            "and {most_values:,} values. Leave some out with --ignore.",
            rows=rows,
            columns=columns,
            most_columns=MAX_COLUMNS,
            most_values=MAX_VALUES,
        )
        raise sheet.error(problem)


def _suggest_batches(book: RecipeBook, features: Sequence[Feature]) -> None:
    for feature in features if book.names is None else ():
        if feature.type == "nominal" and header_key(feature.name) in _RECIPE_CODES:
            message = _(
                'Each row counts as a recipe. If the rows are batches, add --column "recipe={header}".',
                header=feature.name,
            )
            note(message)


def recipe_names(book: RecipeBook, headers: Sequence[str]) -> pl.Series:
    """The recipes' names; else the best of these columns that tells the rows apart; else their numbers."""
    if book.names is not None:
        return book.names
    columns = [book.sheet.text(header) for header in headers if _tells_apart(book.sheet, header)]
    if not columns:
        note(_("No column names the recipes, so they are numbered from 1."))
        return pl.int_range(1, len(book) + 1, eager=True).cast(pl.String).alias("")

    def merit(column: pl.Series) -> tuple[bool, bool, int]:
        numbers = column.cast(pl.Int64, strict=False)
        counts_rows = not numbers.has_nulls() and numbers[0] == 1 and (numbers.diff() == 1).all()
        return LISTED_RECIPE.rank(column.name) is not None, not counts_rows, column.n_unique()

    return max(columns, key=merit)


def _tells_apart(sheet: Sheet, header: str) -> bool:
    column = sheet.frame[header]
    return not column.has_nulls() and column.n_unique() >= 0.9 * len(column)
