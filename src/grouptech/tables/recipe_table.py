"""A book of recipes as one row of numbers for each recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from grouptech.errors import InputError
from grouptech.messages import _, listing, note
from grouptech.tables import numbers
from grouptech.tables import recipe_features as lists
from grouptech.tables.limits import check_shape
from grouptech.tables.recipe_lists import steps_in_column
from grouptech.tables.recipe_roles import LISTED_RECIPE
from grouptech.tables.recipe_sources import RecipeBook
from grouptech.tables.roles import header_key, named_headers
from grouptech.tables.settings import reading
from grouptech.tables.sheet import Sheet
from grouptech.tables.units import header_unit, same_unit
from grouptech.tables.wide import Feature, Floats, Reason, WideTable, read_feature, read_wide
from grouptech.tables.wide_cells import required_measurements


@dataclass(frozen=True)
class RecipeTable:
    book: RecipeBook
    names: pl.Series
    compared: WideTable
    """What the families are formed from."""
    settings: WideTable
    amounts: list[str]
    """The columns of a wide table that were read as materials."""
    unknown_share: Floats
    """For each recipe, the percentage made of materials that are not compared."""

    def cells(self, header: str) -> pl.Series:
        """Each recipe's first entry in a column of the sheet, as text."""
        text = self.book.sheet.text(header).to_frame("cell").with_columns(index=self.book.index)
        return text.group_by("index").agg(pl.col("cell").drop_nulls().first()).sort("index")["cell"]


def as_table(
    book: RecipeBook,
    *,
    types: Mapping[str, str],
    ignore: Sequence[str],
    settings: Mapping[str, Sequence[str]],
    amounts: Sequence[str],
) -> RecipeTable:
    """Infer the features. The other arguments are the user's options of the same names.

    `settings` has the patterns of each option that names any.
    """
    sheet = book.sheet
    controlled = _matching(sheet.headers, [pattern for patterns in settings.values() for pattern in patterns])
    weighed = _matching(sheet.headers, amounts)
    for option, patterns in (*settings.items(), ("amounts", amounts)):
        for pattern in patterns:
            if not _matching(sheet.headers, [pattern]):
                sheet.header_named(pattern, option)
    ignored = _matching(sheet.headers, ignore)
    typed = [sheet.header_named(name, "type") for name in types]
    book, sequences = _with_sequences(
        book, [h for h in sheet.headers if h not in {*ignored, *controlled, *typed}]
    )
    wide = read_wide(sheet, types=types, ignore=ignored, skip={*controlled, *weighed, *sequences})
    if not weighed and book.materials is None:
        weighed = [name for name in lists.amount_columns(wide.features, wide.values) if name not in typed]
    book = _with_amounts(book, weighed)
    shares = None if book.materials is None else lists.shares(book.materials)
    listed = [
        *([] if shares is None else lists.material_features(shares)),
        *([] if book.steps is None else lists.step_features(book.steps)),
    ]
    for pattern in ignore:
        if not _matching(
            [*sheet.headers, *(feature.name for feature in listed)], [pattern]
        ) and not _is_names(book, pattern):
            sheet.header_named(pattern, "ignore")
    unwanted = _matching([feature.name for feature in listed], ignore)
    listed = [feature for feature in listed if feature.name not in unwanted]
    check_shape(len(book), len(wide.features) + len(listed), sheet.origin.file)
    values, unknown_share = _list_values(book, shares, listed)
    features, values = (
        [*wide.features, *listed],
        _beside(_by_recipe(book, wide.features, wide.values), values),
    )
    set_aside: dict[str, Reason] = wide.set_aside | dict.fromkeys(unwanted, "ignored")
    varies = np.fmin.reduce(values) < np.fmax.reduce(values)
    set_aside |= {
        f.name: "constant" for f, v in zip(features, varies, strict=True) if not v and f.source == "column"
    }
    kept = [
        i for i, f in enumerate(features) if f.source == "material" or (varies[i] and f.name not in weighed)
    ]
    if not kept:
        # With nothing to compare, one column that never varies makes all recipes alike.
        features, values = [Feature("", "numeric")], np.zeros((len(book), 1))
    elif len(kept) < len(features):
        features, values = [features[index] for index in kept], values.T[kept].T
    chosen = read_wide(sheet, types=types, skip=set(sheet.headers) - set(controlled), keep=controlled)
    for header in chosen.set_aside:
        raise sheet.error(_("{header} is empty.", header=header), header=header, option="settings")
    return RecipeTable(
        book,
        _names(book, [header for header, reason in set_aside.items() if reason == "identifier"], features),
        WideTable(features, values, {name: why for name, why in set_aside.items() if name not in weighed}),
        WideTable(chosen.features, _by_recipe(book, chosen.features, chosen.values)),
        weighed,
        unknown_share,
    )


def as_known_table(book: RecipeBook, features: Sequence[Feature], amounts: Sequence[str]) -> RecipeTable:
    """Read new recipes as a model's were."""
    sheet = book.sheet
    headers = {
        f.name: found[0]
        for f in features
        if f.source == "column" and (found := named_headers(f.name, sheet.headers))
    }
    weighed = [found[0] for name in amounts if (found := named_headers(name, sheet.headers))]
    others = [header for header in sheet.headers if header not in {*headers.values(), *weighed}]
    book, sequences = _with_sequences(_with_amounts(book, weighed), others)
    shares = None if book.materials is None else lists.shares(book.materials)
    present = {
        "material": shares is not None,
        "step": book.steps is not None,
        "order": book.steps is not None,
    }
    if absent := [f.name for f in features if f.name and not present.get(f.source, f.name in headers)]:
        if (
            len(absent) > len(features) / 2
            and book.parameters is None
            and not (headers and shares is None and len(headers) > 2)
        ):
            raise sheet.error(
                _("the model needs columns that are not here: {names}.", names=listing(absent, 12))
            )
        note(
            _(
                "The model has columns that are not here, and count as missing: {names}.",
                names=listing(absent),
            )
        )
    check_shape(len(book), len(features), sheet.origin.file)
    columns = [feature for feature in features if feature.source == "column"]
    read = np.full((len(book.index), len(columns)), np.nan, order="F")
    for column, feature in zip(read.T, columns, strict=True):
        if feature.name in headers and sheet.frame[headers[feature.name]].count() + feature.ticks:
            column[:] = read_feature(sheet, headers[feature.name], feature)
    listed = list(features[len(columns) :])
    if shares is not None:
        lists.note_unknown(shares["material"], [f.name for f in listed if f.source == "material"])
    values, unknown_share = _list_values(book, shares, listed)
    unused = [header for header in others if header not in sequences]
    return RecipeTable(
        book,
        _names(book, unused, ()),
        WideTable(
            list(features), _beside(_by_recipe(book, columns, read), values), dict.fromkeys(unused, "ignored")
        ),
        WideTable([], np.empty((len(book), 0))),
        weighed,
        unknown_share,
    )


def read_tolerances(given: Mapping[str, str], table: RecipeTable) -> dict[str, float]:
    """The user's --tolerance, by the name of the setting."""
    settings = {feature.name: feature for feature in table.settings.features}
    tolerances = {}
    for pattern, text in given.items():
        bare, unit = numbers.split_units(pl.Series([text.lstrip("±+/- ") if text[:1] in "±+" else text]))
        value = numbers.to_numbers(bare, reading().decimal or "point").item()
        for name in _matching(list(settings), [pattern]):
            own_unit = settings[name].unit or getattr(header_unit(name)[1], "symbol", "")
            if settings[name].type != "numeric":
                raise InputError(
                    _('--tolerance needs a numeric column, and "{header}" is not.', header=name),
                    option="tolerance",
                )
            if value is None or value <= 0 or (unit.item() and not same_unit(unit.item(), own_unit)):
                message = _(
                    '--tolerance gives "{header}" the value "{value}", but it must be a number above 0, in its unit.',
                    header=name,
                    value=text,
                )
                raise InputError(message, option="tolerance")
            tolerances[name] = value
    return tolerances


def _matching(headers: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The headers that the user names. A * stands for any text, unless a header is spelled so."""
    found: list[str] = []
    for pattern in patterns:
        if pattern in headers or "*" not in pattern:
            found += named_headers(pattern, headers)
        else:
            found += [h for h in headers if fnmatchcase(h.casefold(), pattern.casefold().replace("[", "[[]"))]
    return list(dict.fromkeys(found))


def _is_names(book: RecipeBook, pattern: str) -> bool:
    return book.names is not None and LISTED_RECIPE.rank(pattern) is not None


def _with_sequences(book: RecipeBook, headers: Sequence[str]) -> tuple[RecipeBook, list[str]]:
    """The book with the steps of the first column that lists them, and that column."""
    for header in headers if book.steps is None else ():
        if (lines := steps_in_column(book.sheet, header)) is not None:
            lines = lines.with_columns(index=book.index[lines["position"].to_numpy()])
            first_batch = pl.col("position") == pl.col("position").first().over("index")
            return replace(book, steps=lines.filter(first_batch).select("index", "operation")), [header]
    return book, []


def _with_amounts(book: RecipeBook, headers: Sequence[str]) -> RecipeBook:
    lines = [] if book.materials is None else [book.materials]
    for header in headers:
        measured = required_measurements(book.sheet, header)
        for position in np.flatnonzero(measured.values < 0)[:1].tolist():
            raise book.sheet.error(
                _("{header} is an amount, and cannot be negative.", header=header), position, header
            )
        used = measured.values > 0
        amount = measured.values[used] * lists.kilograms(f"_ ({measured.unit})" if measured.unit else header)
        lines.append(
            pl.DataFrame({"index": book.index[used], "amount": amount}).select(
                "index", material=pl.lit(header), amount="amount"
            )
        )
    if headers:
        note(_("Read as amounts of materials, and compared as shares: {names}.", names=listing(headers, 4)))
    return replace(book, materials=pl.concat(lines) if lines else None)


def _list_values(
    book: RecipeBook, shares: pl.DataFrame | None, features: list[Feature]
) -> tuple[Floats, Floats]:
    """The values of the features of materials, which come first, and of steps; and the unknown shares."""
    count = sum(feature.source == "material" for feature in features)
    values, unknown_share = np.full((len(book), len(features)), np.nan, order="F"), np.zeros(len(book))
    if shares is not None:
        values[:, :count], unknown_share = lists.material_values(shares, features[:count], len(book))
    if book.steps is not None:
        values[:, count:] = lists.step_values(book.steps, features[count:], len(book))
    return values, unknown_share


def _beside(left: Floats, right: Floats) -> Floats:
    return np.concatenate([left.T, right.T]).T if right.size else left


def _by_recipe(book: RecipeBook, features: Sequence[Feature], values: Floats) -> Floats:
    """For each recipe, the median of its batches, or their commonest level."""
    if not features:
        return np.empty((len(book), 0))
    if len(book) == len(values):
        return values
    if book.materials is None or len(book.materials) != len(values):
        message = _(
            "{rows:,} rows were summarised as {count:,} recipes: each has the median or commonest value of its rows.",
            rows=len(values),
            count=len(book),
        )
        note(message)
    frame = pl.DataFrame(values, [str(n) for n in range(len(features))], orient="row").fill_nan(None)
    summaries = [
        pl.col(name).median() if feature.type == "numeric" else pl.col(name).drop_nulls().mode().min()
        for name, feature in zip(frame.columns, features, strict=True)
    ]
    return (
        frame.group_by(pl.Series("index", book.index)).agg(summaries).sort("index").drop("index").to_numpy()
    )


def _names(book: RecipeBook, unused: Sequence[str], features: Sequence[Feature]) -> pl.Series:
    """The recipes' names; else a column that tells the rows apart; else their numbers."""
    if book.names is not None:
        return book.names
    sheet = book.sheet
    for feature in features:
        if feature.type == "nominal" and header_key(feature.name) in (
            "code",
            "product",
            "productcode",
            "产品",
        ):
            message = _(
                'Each row counts as a recipe. If the rows are batches, add --column "recipe={header}".',
                header=feature.name,
            )
            note(message)
    candidates = [header for header in unused if _tells_apart(sheet, header)]
    if not candidates:
        note(_("No column names the recipes, so they are numbered from 1."))
        return pl.int_range(1, len(book) + 1, eager=True).cast(pl.String)
    best = max(
        candidates,
        key=lambda h: (LISTED_RECIPE.rank(h) is not None, sheet.frame[h].n_unique(), -candidates.index(h)),
    )
    return sheet.text(best)


def _tells_apart(sheet: Sheet, header: str) -> bool:
    text = sheet.text(header)
    measured = text.str.contains(r"^-?\d+[.,]\d+$").any()
    return not text.has_nulls() and not measured and text.n_unique() >= 0.9 * len(text)
