"""Which columns of a wide table are amounts of materials, so that a blank is none and a batch's size is nothing."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.errors import Choice
from grouptech.core.messages import _, listing, note
from grouptech.tables.roles import Role
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.units import Unit, header_unit, unit_named
from grouptech.tables.wide import Feature, WideTable
from grouptech.tables.wide_cells import measurements

Blanks = Literal["zero", "missing"]

_ROWS = 2000
_WHOLE_BATCH = ("batch", "total", "size", "yield", "sum", "gesamt", "ansatz", "总", "批", "合计")
_MEASURED = Role(
    "ph",
    "temperature, temp, viscosity, density, speed, time, pressure, solids, 温度, 粘度, 黏度, 密度, 转速, 时间, 固含量",
)


def is_amount_header(header: str) -> bool:
    """Whether nothing in a header speaks against an amount."""
    name, unit = header_unit(header)
    is_total = any(word in name.lower() for word in _WHOLE_BATCH) and "masterbatch" not in name.lower()
    is_measured = _MEASURED.rank(name) is not None
    return not is_total and not is_measured and (not unit or unit.quantity in ("mass", "volume", "share"))


def kilograms(header: str, cell_unit: str = "") -> float:
    """What one unit of a column weighs; 1 if that is not known."""
    unit = unit_named(cell_unit) or header_unit(header)[1]
    return (unit.factor or 1) if unit and unit.quantity in ("mass", "volume") else 1


def add_up(amounts: Floats) -> bool:
    """Whether nine in ten rows make about 100%, with a blank as zero."""
    totals = np.nansum(amounts, axis=1)
    return amounts.shape[1] > 1 and bool(np.mean(np.abs(totals / _whole(totals) - 1) < 0.1) >= 0.9)


def _whole(totals: Floats) -> float:
    return 1 if np.median(totals) < 10 else 100 if np.median(totals) < 500 else 1000


def rare_doses(sheet: Sheet, headers: Sequence[str], said: Blanks | None) -> list[str]:
    """The columns with one value and otherwise blanks. An additive that few recipes have is no constant."""
    found = []
    for header in headers if said != "missing" else ():
        column = sheet.frame[header]
        if column.null_count() >= (1 if said else len(column) / 2) and column.drop_nulls().n_unique() == 1:
            read = measurements(sheet, header)
            is_dose = said or (read and is_amount_header(f"{header} ({read.unit})" if read.unit else header))
            found += [header] * bool(read and is_dose and (read.values > 0).any())
    return found


def unit_column(sheet: Sheet, headers: Sequence[str]) -> str | None:
    """The column that says, row by row, in which unit of mass the amounts are."""
    for header in (header for header in headers if sheet.frame[header].dtype == pl.String):
        cells = sheet.sample(header)
        # T and G may as well be grades.
        units = [unit_named(cell) for cell in cells if len(cell) > 1 or cell.islower()]
        if 2 * sum(unit is not None and unit.quantity == "mass" for unit in units) > len(cells):
            return header
    return None


def amount_columns(wide: WideTable, headers: Sequence[str], *, are_weighed: bool = False) -> list[str]:
    """Those of the columns that are parts of a whole, or weights that behave like a formula's.

    With `are_weighed`, columns without a unit may be weights too.
    """
    for quantity, columns in _by_quantity(wide, headers).items():
        names = [wide.features[column].name for column in columns]
        amounts = np.nan_to_num(wide.values[:_ROWS, columns]) * [kilograms(name) for name in names]
        if quantity == "mass" and len(names) >= 3 and _is_formula(amounts):
            return names
        if parts := _parts_of_a_whole(amounts) or _parts_of_a_batch(amounts):
            return [names[part] for part in parts]
        if are_weighed and not quantity and len(names) >= 3 and _is_formula(amounts):
            return names
    return []


def require_no_batch_sizes(sheet: Sheet, wide: WideTable, headers: Sequence[str]) -> None:
    """Ask about columns without a unit that grow in proportion: as they are, families would follow the batch size."""
    columns = _by_quantity(wide, headers).get("", [])
    logs = np.ma.log(np.ma.masked_invalid(wide.values[:_ROWS, columns]))
    if len(columns) < 3 or len(logs) < 8:
        return
    logs = logs - logs.mean(axis=0)
    size = np.array([[np.median(row.compressed()) if row.count() else 0] for row in logs]) + 0 * logs
    size = size - size.mean(axis=0)
    slopes = np.ma.filled((logs * size).sum(axis=0) / (size**2).sum(axis=0), 0)
    fits = np.ma.filled(slopes**2 * size.var(axis=0) / logs.var(axis=0), 0)
    grows = (np.abs(slopes - 1) < 0.35) & (fits > 0.4) & np.ma.filled(size.std(axis=0) > 0.4, False)
    if grows.sum() >= max(3, 0.6 * len(columns)) and _proportions_recur(
        np.ma.filled(logs - size, 0)[:300, grows]
    ):
        names = [wide.features[column].name for column in np.compress(grows, columns)]
        # A material whose share differs widely follows the batch less closely.
        every = [wide.features[column].name for column in np.compress(grows | (slopes > 0.5), columns)]
        choices = [
            Choice(_("amounts for batches of different sizes"), {"amounts": every}),
            Choice(_("compare them as they are"), {"blanks": "missing"}),
        ]
        raise sheet.question(_("{names} rise and fall in proportion.", names=listing(names, 4)), choices)


def _proportions_recur(logs: Floats) -> bool:
    """Whether most rows have another with the same proportions. Things that are merely bigger all round do not."""
    gaps = np.array([np.abs(logs - row).mean(axis=1) for row in logs]) + np.diag(np.full(len(logs), np.inf))
    return bool(np.median(gaps.min(axis=1)) < 0.1)


def blank_zeros(sheet: Sheet, wide: WideTable, headers: Sequence[str], said: Blanks | None) -> list[str]:
    """The columns of numbers in which a blank is zero. Where doses are often blank and never zero, ask."""
    if said:
        return [f.name for f in wide.features if said == "zero" and f.type == "numeric" and f.name in headers]
    for quantity, columns in _by_quantity(wide, headers).items():
        values = wide.values[:, columns]
        gappy = [
            wide.features[columns[at]].name for at in np.flatnonzero(np.isnan(values).mean(axis=0) > 0.3)
        ]
        if len(gappy) < max(3, len(columns) / 2) or (values == 0).any():
            continue
        problem = _("{names} are often blank, and never zero.", names=listing(gappy, 4))
        if quantity:
            choices = [
                Choice(_("none of it"), {"blanks": "zero"}),
                Choice(_("not known"), {"blanks": "missing"}),
            ]
            raise sheet.question(problem, choices)
        note(f"{problem} {_('A blank counts as not known. If it means none, add --blanks zero.')}")
    return []


def _unit(feature: Feature) -> Unit | None:
    return unit_named(feature.unit) or header_unit(feature.name)[1]


def _by_quantity(wide: WideTable, headers: Sequence[str]) -> dict[str, list[int]]:
    """The columns that could be amounts: masses, shares, and those without a unit."""
    found: dict[str, list[int]] = {"mass": [], "share": [], "": []}
    free = set(headers)
    for column, feature in enumerate(wide.features):
        quantity = unit.quantity if (unit := _unit(feature)) else feature.unit
        could_be = feature.name in free and feature.type != "nominal" and is_amount_header(feature.name)
        if could_be and quantity in found and (quantity or feature.type == "numeric"):
            found[quantity] += [column] * (not (wide.values[:_ROWS, column] < 0).any())
    return {quantity: columns for quantity, columns in found.items() if len(columns) > 1}


def _is_formula(weights: Floats) -> bool:
    """Most materials are absent from a recipe, or the batch size explains much of what varies, or they trade off."""
    used = np.ma.masked_equal(weights, 0)
    as_written, as_shares = (
        np.ma.log(part).var(axis=0).sum() for part in (used, used / used.sum(axis=1)[:, None])
    )
    return bool((weights == 0).mean() > 0.5 or as_shares < 0.7 * as_written or _trade_off(weights))


def _trade_off(amounts: Floats) -> bool:
    """Whether more of one part means less of the others. Steady columns can make a steady total by chance."""
    return len(amounts) >= 4 and bool(amounts.sum(axis=1).var() < 0.2 * amounts.var(axis=0).sum())


def _parts_of_a_whole(amounts: Floats) -> list[int]:
    """The columns that add up to 100%, once a few that are always filled, such as a gloss, are dropped."""
    kept, totals = np.ones(amounts.shape[1], bool), amounts.sum(axis=1)
    optional = (amounts == 0).any(axis=0)
    for _dropped in range(12):
        spare = np.flatnonzero(kept & ~optional)
        misses = np.abs(totals[:, None] - amounts[:, spare] - 100).mean(axis=0)
        if not len(spare) or misses.min() >= 0.8 * np.abs(totals - _whole(totals)).mean() * 100 / _whole(
            totals
        ):
            break
        kept[spare[misses.argmin()]] = False
        totals = amounts[:, kept].sum(axis=1)
    is_whole = kept.sum() >= 3 and _trade_off(amounts[:, kept]) and add_up(amounts[:, kept])
    return np.flatnonzero(kept).tolist() if is_whole else []


def _parts_of_a_batch(amounts: Floats) -> list[int]:
    """The columns that make one total, such as 300, in most rows. The other rows are batches of another size."""

    def spread(totals: Floats) -> Floats:
        return np.asarray(np.median(np.abs(totals - np.median(totals, axis=0)), axis=0))

    kept, totals = np.ones(amounts.shape[1], bool), amounts.sum(axis=1)
    for _dropped in range(12):
        spreads = np.where(kept, spread(totals[:, None] - amounts), np.inf)
        if spreads.min() >= 0.95 * spread(totals) - 1e-9:
            break
        kept[spreads.argmin()] = False
        totals = amounts[:, kept].sum(axis=1)
    usual = amounts[np.abs(totals - np.median(totals)) <= 0.005 * np.median(totals)][:, kept]
    is_batch = len(usual) >= 0.6 * len(amounts) and len(np.unique(usual, axis=0)) >= 4 and kept.sum() >= 3
    is_exact = is_batch and usual.sum(axis=1).var() < 0.01 * usual.var(axis=0).sum()
    return np.flatnonzero(kept).tolist() if is_exact else []
