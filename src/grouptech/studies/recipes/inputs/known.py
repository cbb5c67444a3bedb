"""New recipes, read as those of a saved model were."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.errors import Choice
from grouptech.core.messages import _, listing, note
from grouptech.studies.recipes.inputs import features as lists
from grouptech.studies.recipes.inputs.book import RecipeBook
from grouptech.studies.recipes.inputs.choices import Choices, matching, required
from grouptech.studies.recipes.inputs.master import material_key
from grouptech.studies.recipes.inputs.roles import LISTED_RECIPE
from grouptech.studies.recipes.inputs.table import (
    Layout,
    RecipeTable,
    check_size,
    recipe_names,
    todays_labels,
    with_lists,
)
from grouptech.tables.roles import header_key, named_headers
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.units import Unit, converted, header_unit, unit_named
from grouptech.tables.wide import Feature, WideTable, read_feature
from grouptech.tables.wide_cells import mixed_units, required_measurements


class Known(NamedTuple):
    """What a saved model expects of a table."""

    features: Sequence[Feature]
    settings: Sequence[Feature]
    layout: Layout
    needed: Sequence[Feature]
    """The features without which no family can be told."""
    judged: Sequence[str]
    """The settings that have a tolerance."""


def as_known_table(book: RecipeBook, known: Known, choices: Choices) -> RecipeTable:
    """Read new recipes as a model's were, with any of its settings that they have."""
    features, settings, layout = known.features, known.settings, known.layout
    sheet, label = book.sheet, choices.label_headers(book.sheet)
    columns = [feature for feature in features if feature.source == "column"]
    headers = _headers(sheet, [*columns, *settings])
    others = [header for header in sheet.headers if header not in {*headers.values(), *label}]
    weighed = _known_amounts(book, others, features, layout, choices)
    book, sequences = book.with_amounts(weighed).with_sequences([h for h in others if h not in weighed])
    layout = replace(layout, master=layout.master.extended(choices.master))
    book = book.with_synonyms(layout.master)
    _check_complete(book, known, [f.name for f in columns if f.name and f.name not in headers])
    _check_settings(sheet, known.judged, headers, choices)
    check_size(sheet, len(book.index), len(columns))
    values, unknown_share = with_lists(book, features, _read(sheet, headers, columns), layout)
    if (lines := book.classed(layout.master)) is not None:
        lists.note_unknown(lines["material"], [f.name for f in features if f.source == "material"])
    unused = [header for header in others if header not in {*sequences, *weighed}]
    names = recipe_names(
        book, [h for h in unused if h == layout.named_by or LISTED_RECIPE.rank(h) is not None]
    )
    sheet.mark_read(names.name, *headers.values(), *weighed, *sequences, *label)
    compared = WideTable(
        list(features), values, dict.fromkeys((h for h in unused if h != names.name), "ignored")
    )
    given = WideTable(list(settings), book.summarised(settings, _read(sheet, headers, settings)))
    return RecipeTable(book, names, compared, given, layout, unknown_share, todays_labels(book, label))


def _headers(sheet: Sheet, features: Sequence[Feature]) -> dict[str, str]:
    """Each feature's header: its own, or the same name with a unit that can be converted."""
    found = {f.name: same[0] for f in features if (same := named_headers(f.name, sheet.headers))}
    free = {header: header_unit(header) for header in sheet.headers if header not in found.values()}
    for feature in (f for f in features if f.name not in found and f.type == "numeric"):
        name, wanted = header_key(header_unit(feature.name)[0]), _unit(feature.name, feature.unit)
        for header, (own, unit) in free.items():
            if header_key(own) == name and unit and wanted and converted(1, unit, wanted) is not None:
                found.setdefault(feature.name, header)
    return found


def _unit(header: str, in_cells: str) -> Unit | None:
    return unit_named(in_cells) or header_unit(header)[1]


def _known_amounts(
    book: RecipeBook, headers: Sequence[str], features: Sequence[Feature], layout: Layout, choices: Choices
) -> list[str]:
    materials = [
        *layout.amounts,
        *(f.name for f in features if f.source == "material" and book.materials is None),
    ]
    keys, own = set(material_key(pl.Series(materials, dtype=pl.String))), pl.Series(headers, dtype=pl.String)
    named = {*required(book.sheet, choices.amounts, "amounts"), *(book.ingredients if materials else ())}
    as_compared = material_key(layout.master.classed(layout.master.joined(own)))
    return [
        h
        for h, *known in zip(headers, material_key(own), as_compared, strict=True)
        if h in named or keys & {*known}
    ]


def _read(sheet: Sheet, headers: Mapping[str, str], features: Sequence[Feature]) -> Floats:
    values = np.full((len(sheet.rows), len(features)), np.nan, order="F")
    for column, feature in zip(values.T, features, strict=True):
        if feature.name in headers and (feature.ticks or sheet.frame[headers[feature.name]].count()):
            column[:] = _in_its_unit(sheet, headers[feature.name], feature)
    return values


def _in_its_unit(sheet: Sheet, header: str, feature: Feature) -> Floats:
    if feature.type == "numeric" and (wanted := _unit(feature.name, feature.unit)):
        values, in_cells = required_measurements(sheet, header)
        if (unit := _unit(header, in_cells)) and unit != wanted:
            zero, one = converted(0, unit, wanted), converted(1, unit, wanted)
            if zero is None or one is None:
                raise mixed_units(sheet, header, wanted.symbol, unit.symbol)
            note(_('"{header}" was converted to {unit}.', header=header, unit=wanted.symbol))
            # Rounded, or 0.09 kg would fall on the other side of a rule's 90 g.
            return pl.Series(zero + values * (one - zero)).round_sig_figs(7).to_numpy()
    return read_feature(sheet, header, feature)


def _check_settings(
    sheet: Sheet, judged: Sequence[str], headers: Mapping[str, str], choices: Choices
) -> None:
    """Recipes that state some of their settings are likely to have the rest under other headers."""
    absent = [name for name in judged if name not in headers and name not in matching(judged, choices.ignore)]
    if absent and any(name in headers and sheet.sample(headers[name]) for name in judged):
        problem = _(
            "some of the model's settings are here, but not {names}. Name the columns as the model does.",
            names=listing(absent),
        )
        ignored = {"ignore": [*choices.ignore, *absent]}
        raise sheet.question(problem, [Choice(_("check only the other settings"), ignored)])


def _check_complete(book: RecipeBook, known: Known, absent: list[str]) -> None:
    """Refuse a table that lacks what the model needs, or most of what it knows. A list counts as one column."""
    features = known.features
    sources = {feature.source for feature in features}
    unlisted = {"material": _("the materials")} if book.materials is None else {}
    unlisted |= dict.fromkeys(["step", "order"], _("the steps")) if book.steps is None else {}
    absent += dict.fromkeys(name for source, name in unlisted.items() if source in sources)
    needed = {unlisted.get(feature.source, feature.name) for feature in known.needed}
    parts = sum(feature.source == "column" for feature in features) + len(sources - {"column", "order"})
    # BatchML recipes differ in which parameters they have.
    lacking = absent if len(absent) > parts / 2 else [name for name in absent if name in needed]
    if lacking and book.parameters is None:
        raise book.sheet.error(
            _("the model needs columns that are not here: {names}.", names=listing(lacking, 12))
        )
    if absent:
        message = _(
            "The model has columns that are not here, and count as missing: {names}.", names=listing(absent)
        )
        note(message)
