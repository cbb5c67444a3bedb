"""A wide sheet as a matrix of numbers: each column's type is inferred, and can be overridden."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.errors import InputError
from grouptech.core.messages import _, note
from grouptech.core.running import check_cancelled
from grouptech.tables.identifiers import names_lots, whole_numbers
from grouptech.tables.sheet import Sheet
from grouptech.tables.sources import load_grids
from grouptech.tables.values import numbers
from grouptech.tables.values.frames import typed_frame
from grouptech.tables.values.marks import YES
from grouptech.tables.values.names import name_key
from grouptech.tables.values.units import same_unit
from grouptech.tables.wide_cells import (
    categories,
    holds_dates,
    measurements,
    mixed_units,
    natural_order,
    ranked,
    required_measurements,
)

ColumnType = Literal["numeric", "binary", "nominal", "ordinal"]
Reason = Literal["ignored", "empty", "constant", "identifier", "date", "bookkeeping"]
Source = Literal["column", "material", "step", "order"]


@dataclass(frozen=True)
class Feature:
    name: str
    type: ColumnType
    levels: tuple[str, ...] = ()
    """Unless numeric: the values, whose positions are the codes in the matrix. Ordinal ones are in order."""
    unit: str = ""
    ticks: bool = False
    """The column holds only ticks, so that a blank means no."""
    source: Source = "column"

    @property
    def is_flag(self) -> bool:
        """The levels mean no and yes."""
        flags = numbers.to_flags(pl.Series(self.levels, dtype=pl.String)) if self.type == "binary" else None
        return self.ticks or (flags is not None and flags.to_list() == [False, True])


@dataclass(frozen=True)
class WideTable:
    features: list[Feature]
    values: Floats
    """Rows by features, stored column by column. NaN is missing."""
    set_aside: dict[str, Reason] = field(default_factory=dict)

    def overview(self) -> pl.DataFrame:
        """How each column was read. `type_words` has the words for `type`."""
        gaps = np.isnan(self.values).sum(axis=0).tolist()
        used = [
            (f.name, f.type, f.unit or None, len(f.levels) or None, missing)
            for f, missing in zip(self.features, gaps, strict=True)
        ]
        unused = [(name, reason, None, None, None) for name, reason in self.set_aside.items()]
        schema = {"column": str, "type": str, "unit": str, "levels": int, "missing": int}
        return pl.DataFrame([*used, *unused], schema, orient="row")


def type_words() -> dict[str, str]:
    return {
        "numeric": _("numeric"),
        "binary": _("binary"),
        "nominal": _("nominal"),
        "ordinal": _("ordinal"),
        "ignored": _("set aside: ignored"),
        "empty": _("set aside: empty"),
        "constant": _("set aside: constant"),
        "identifier": _("set aside: names or lot numbers"),
        "date": _("set aside: dates"),
        "bookkeeping": _("set aside: bookkeeping"),
    }


def read_wide(
    sheet: Sheet,
    *,
    types: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
    skip: Collection[str] = (),
    keep: Collection[str] = (),
    target: Floats | None = None,
) -> WideTable:
    """Every column of `sheet` but those in `skip`. One in `keep` is set aside only if it is empty.

    `types` and `ignore` are the user's --type and --ignore. A type is numeric, binary, nominal, ordinal,
    or the levels in order, as in `low<medium<high`. A `target` for each row tells signals from lot numbers.
    """
    chosen = {sheet.header_named(name, "type"): kind for name, kind in (types or {}).items()}
    ignored = {sheet.header_named(name, "ignore") for name in ignore}
    headers = [header for header in sheet.headers if header not in skip]
    values = np.empty((sheet.frame.height, len(headers)), order="F")
    features: list[Feature] = []
    set_aside: dict[str, Reason] = {}
    for header in headers:
        check_cancelled()
        found = (
            "ignored"
            if header in ignored
            else _read(sheet, header, chosen.get(header), header in keep, target)
        )
        if isinstance(found, str):
            set_aside[header] = found
        else:
            values[:, len(features)] = found[1]
            features.append(found[0])
    return WideTable(features, values[:, : len(features)], set_aside)


def frame_sheet(frame: Any, name: str, headers: list[str]) -> Sheet:
    """A data frame or an array under the given headers, with every row: an estimator must answer for each."""
    grid = load_grids(typed_frame(frame), name)[0]
    cells = grid.cells.rename(dict(zip(grid.cells.columns, headers, strict=True)))
    return with_blank_rows(Sheet(name, grid.origin, cells, grid.rows, [*headers]), 1, len(frame))


def with_blank_rows(sheet: Sheet, first: int, last: int) -> Sheet:
    """The sheet with the empty rows from `first` to `last` put back."""
    if sheet.frame.height == last - first + 1:
        return sheet
    rows = pl.int_range(first, last + 1, dtype=sheet.rows.dtype, eager=True)  # type: ignore[call-overload]
    places = rows.replace_strict(sheet.rows, range(len(sheet.rows)), default=None, return_dtype=pl.UInt32)
    return replace(sheet, frame=sheet.frame.select(pl.all().gather(places)), rows=rows)


def read_feature(sheet: Sheet, header: str, feature: Feature) -> Floats:
    """A column read as `feature` was. A level that it does not have gets the code -1."""
    if feature.type != "numeric":
        return _codes(categories(sheet, header), feature, sheet.frame[header].is_null())
    found = required_measurements(sheet, header)
    if found.unit and feature.unit and not same_unit(found.unit, feature.unit):
        raise mixed_units(sheet, header, feature.unit, found.unit)
    return found.values


def _read(
    sheet: Sheet, header: str, kind: str | None, keep: bool, target: Floats | None
) -> tuple[Feature, Floats] | Reason:
    column = sheet.frame[header]
    if column.null_count() == len(column):
        return "empty"
    if kind is not None:
        return _as_chosen(sheet, header, kind)
    if column.dtype in (pl.Date, pl.Datetime):
        return "date"
    if (measured := measurements(sheet, header)) is None:
        return _as_text(sheet, header, target is None and names_lots(header), keep)
    values = measured.values
    filled = values[~np.isnan(values)]
    if not len(filled):
        return "empty"
    low, high = filled.min(), filled.max()
    if low == high and not keep:
        return "constant"
    if not keep and not measured.unit and (filled == np.floor(filled)).all():
        reading = whole_numbers(header, filled, None if target is None else target[~np.isnan(values)])
        if reading == "codes":
            return _as_text(sheet, header, is_lot=False, keep=False)
        if reading != "numeric":
            return reading
        if low == 0 and high == 1:
            return Feature(header, "binary", ("0", "1")), values
    return Feature(header, "numeric", unit=measured.unit), values


def _as_text(sheet: Sheet, header: str, is_lot: bool, keep: bool) -> tuple[Feature, Floats] | Reason:
    text = categories(sheet, header)
    distinct = text.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        return "empty"
    blanks = sheet.frame[header].null_count()
    # A word that few rows have, such as an allergen or an alarm, is a tick too.
    if (
        len(distinct) == 1
        and blanks
        and (distinct[0].lower() in YES or (2 * blanks > len(text) and not keep))
    ):
        note(_("In columns that hold only ticks, a blank was read as no."))
        feature = Feature(header, "binary", ("–", distinct[0]), ticks=True)
        return feature, _codes(text, feature, sheet.frame[header].is_null())
    order = ranked(distinct.to_list()) if len(distinct) <= 20 else None
    if not keep:
        if len(distinct) == 1:
            return "constant"
        if holds_dates(distinct):
            return "date"
        unrepeated = len(distinct) == text.count() > 3 or len(distinct) > max(10, 0.6 * text.count())
        if is_lot or (unrepeated and not order):
            return "identifier"
    kind: ColumnType = "binary" if len(distinct) == 2 else "ordinal" if order else "nominal"
    levels = order or natural_order(distinct.to_list())
    if kind == "binary" and numbers.to_flags(pl.Series(levels)).to_list() == [True, False]:
        levels.reverse()
    feature = Feature(header, kind, tuple(levels))
    return feature, _codes(text, feature)


def _as_chosen(sheet: Sheet, header: str, choice: str) -> tuple[Feature, Floats]:
    kind = choice.strip().lower()
    if kind == "numeric":
        measured = required_measurements(sheet, header)
        return Feature(header, "numeric", unit=measured.unit), measured.values
    text = categories(sheet, header)
    distinct = text.drop_nulls().unique().to_list()
    if "<" in kind:
        feature = Feature(header, "ordinal", _listed_levels(choice))
    elif kind == "ordinal":
        feature = Feature(header, "ordinal", tuple(_ordered(sheet, header, distinct)))
    elif kind in ("nominal", "binary"):
        two = kind == "binary" and len(distinct) <= 2
        feature = Feature(header, "binary" if two else "nominal", tuple(natural_order(distinct)))
    else:
        message = _(
            '--type gives "{header}" the type "{value}". Choose numeric, binary, nominal, ordinal, or list the '
            'levels in order, as in "low<medium<high".',
            header=header,
            value=choice,
        )
        raise InputError(message, option="type")
    codes = _codes(text, feature)
    for position in np.flatnonzero(codes < 0)[:1].tolist():
        problem = _('{header} is "{value}", which --type does not list.', header=header, value=text[position])
        raise sheet.error(problem, position, header, "type")
    return feature, codes


def _listed_levels(choice: str) -> tuple[str, ...]:
    levels = {level.strip().lower(): level.strip() for level in choice.split("<") if level.strip()}
    return tuple(levels.values())


def _ordered(sheet: Sheet, header: str, levels: Sequence[str]) -> list[str]:
    if order := ranked(levels):
        return order
    if all(len(level) == 1 or re.search(r"\d", level) for level in levels):
        return natural_order(levels)
    problem = _(
        'the order of the values of "{header}" is not known. List them in order, as in --type "{example}".',
        header=header,
        example=f"{header}={'<'.join(natural_order(levels)[:8])}",
    )
    raise sheet.error(problem, header=header, option="type")


def _codes(text: pl.Series, feature: Feature, blank: pl.Series | None = None) -> Floats:
    levels = pl.Series(feature.levels, dtype=pl.String)
    distinct = text.drop_nulls().unique()
    known = {key: float(code) for code, key in enumerate(_level_keys(levels, feature))}
    found = [known.get(key, -1.0) for key in _level_keys(distinct, feature)]
    places = text.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    codes: Floats = np.array([*found, np.nan])[places]
    if feature.ticks:
        codes[(text.is_null() if blank is None else blank).to_numpy()] = 0
    return codes


def _level_keys(levels: pl.Series, feature: Feature) -> list[str | bool]:
    """What a level is matched by. In a column of yes and no, TRUE, y and 1 are the same."""
    keys: list[str | bool] = name_key(levels).to_list()
    if feature.type != "binary":
        return keys
    own = numbers.to_flags(pl.Series(feature.levels, dtype=pl.String)).to_list()
    if not feature.ticks and set(own) != {True, False}:
        return keys
    flags = numbers.to_flags(levels.replace("–", "no"))
    return [key if flag is None else flag for key, flag in zip(keys, flags, strict=True)]
