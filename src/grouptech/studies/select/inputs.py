"""A wide table of signals, and the target that they should predict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.algorithms.feature_selection.levels import encode_levels
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _, listing, ngettext, note
from grouptech.core.running import progress
from grouptech.tables import Columns, Sheet, TableSource, read_sheet
from grouptech.tables.identifiers import names_lots
from grouptech.tables.wide import Feature, WideTable, read_wide

SIGNALS = Columns()
_FEWEST_ROWS = 10
_FEWEST_LOTS = 9
_FAULT_CODES = [
    sign * code for code in (999, 999.9, 9999, 99999, 999999, 32767, 32768, 65535) for sign in (1, -1)
]
_WILD = 10
"""A wild value lies so many times as far from the median as any that is not."""


class Readings(NamedTuple):
    sheet: Sheet
    table: WideTable
    target: Feature
    outcome: Floats

    @property
    def nominal(self) -> Flags:
        return np.array([feature.type == "nominal" for feature in self.table.features], bool)

    def lots(self) -> Ints | None:
        """The lot of each row, if a column of lot numbers was set aside: the next lot is what must be predicted."""
        for header, reason in self.table.set_aside.items():
            if reason in ("ignored", "identifier") and names_lots(header):
                lots = self.sheet.text(header).fill_null("").rank("dense")
                if _FEWEST_LOTS <= lots.n_unique() <= len(lots) / 2:
                    note(
                        _('Rows with the same "{header}" were kept back together in the test.', header=header)
                    )
                    return lots.to_numpy().astype(np.int64)
        return None


def read_signals(
    source: TableSource, target: str, types: Mapping[str, str], ignore: Sequence[str]
) -> Readings:
    sheet = read_sheet(source, SIGNALS, "table")
    header = sheet.header_named(target, "target")
    sheet, feature, outcome = _rows_with_target(sheet, header)
    sheet, outcome = _without_wild_targets(sheet, header, outcome)
    with progress(_("Reading the signals")):
        table = read_wide(sheet, types=types, ignore=ignore, skip=[header], target=outcome)
    if not table.features:
        raise no_signal(sheet, header)
    _blank_fault_codes(table)
    sheet.mark_read(header, *(signal.name for signal in table.features))
    settled = {sheet.header_named(name, "type") for name in types}
    for signal, values in zip(table.features, table.values.T, strict=True):
        if len(signal.levels) >= _FEWEST_LOTS and signal.name not in settled and names_lots(signal.name):
            _ask_if_it_predicts(sheet, signal, values, outcome)
    return Readings(sheet, table, feature, outcome)


def no_signal(sheet: Sheet, target: str) -> InputError:
    return sheet.error(_('no column besides "{target}" holds a signal that varies.', target=target))


def _wild(values: Floats, most: int) -> Flags:
    """Up to `most` values beyond a gulf. A long tail has no gulf, and a rare event no spread below it."""
    distances = np.abs(values - np.nanmedian(values))
    ordered = np.sort(distances[distances > 0])
    gulfs = np.flatnonzero(ordered[1:] > _WILD * ordered[:-1]) + 1
    gulfs = gulfs[gulfs >= max(len(ordered) - most, _FEWEST_ROWS)]
    return distances >= (ordered[gulfs[0]] if len(gulfs) else np.inf)


def _without_wild_targets(sheet: Sheet, header: str, outcome: Floats) -> tuple[Sheet, Floats]:
    """One 9999 among the hours would be most of every error, and so hide what the signals gain."""
    if not (wild := _wild(outcome, max(1, len(outcome) // 20))).any():
        return sheet, outcome
    message = _(
        'These values of "{target}" lie far from all others, and were left out: {values} (rows {rows}).',
        target=header,
        values=listing(dict.fromkeys(f"{value:g}" for value in outcome[wild]), 3),
        rows=listing(sheet.rows.filter(wild)),
    )
    note(message)
    return sheet.without_rows(pl.Series(wild), _("a target far from all others")), outcome[~wild]


def _blank_fault_codes(table: WideTable) -> None:
    """A sensor that has no reading sends a number such as -9999."""
    ends = np.fmin.reduce(table.values), np.fmax.reduce(table.values)
    blanked = []
    for place in np.flatnonzero(np.isin(ends, _FAULT_CODES).any(axis=0)):
        column, feature = table.values[:, place], table.features[place]
        if (
            feature.type == "numeric"
            and (faults := _wild(column, len(column)) & np.isin(column, _FAULT_CODES)).any()
        ):
            column[faults] = np.nan
            blanked.append(feature.name)
    if blanked:
        note(_("Fault codes such as -9999 were read as gaps: {names}.", names=listing(blanked)))


def _ask_if_it_predicts(sheet: Sheet, lots: Feature, values: Floats, outcome: Floats) -> None:
    """A lot's number predicts the other rows of that lot, but nothing about the next one."""
    centred = outcome - outcome.mean()
    misses = centred - encode_levels(values, centred)[1]
    if misses @ misses < 0.98 * (centred @ centred):
        problem = _(
            'the target differs between the values of "{header}", such as {values}. Will these values come again?',
            header=lots.name,
            values=listing(lots.levels[:2]),
        )
        choices = [
            Choice(_("each is used once, like a lot number"), {"ignore": lots.name}),
            Choice(_("they come again, like part numbers"), {"type": f"{lots.name}=nominal"}),
        ]
        raise sheet.question(problem, choices, header=lots.name)


def _rows_with_target(sheet: Sheet, header: str) -> tuple[Sheet, Feature, Floats]:
    """The rows that have a target, and its values. Yes and no count as 1 and 0."""
    alone = read_wide(sheet, skip=set(sheet.headers) - {header}, keep=[header])
    if not alone.features:
        problem = _('"{target}" must hold numbers, such as hours, to be the target.', target=header)
        raise sheet.error(problem, header=header, option="target")
    if alone.features[0].type == "nominal":
        if not any(char.isdigit() for level in alone.features[0].levels for char in level):
            problem = _(
                '"{target}" holds several names: {values}. To predict one of them, add a column of yes and no for it.',
                target=header,
                values=listing(alone.features[0].levels, 4),
            )
            raise sheet.error(problem, header=header, option="target")
        alone = read_wide(sheet, skip=set(sheet.headers) - {header}, types={header: "numeric"})
    if levels := alone.features[0].levels:
        codes = listing((f"{level} = {code}" for code, level in enumerate(levels)), 10)
        sheet.understood(header, {level: str(code) for code, level in enumerate(levels)})
        note(_('"{target}" was read as numbers: {codes}.', target=header, codes=codes))
    known = ~np.isnan(alone.values[:, 0])
    outcome = alone.values[known, 0]
    if len(outcome) < _FEWEST_ROWS:
        problem = _(
            'at least {fewest} rows need a value of "{target}", but there are only {count}.',
            fewest=_FEWEST_ROWS,
            target=header,
            count=len(outcome),
        )
        raise sheet.error(problem, header=header, option="target")
    if outcome.min() == outcome.max():
        problem = _('"{target}" is the same in every row, so there is nothing to predict.', target=header)
        raise sheet.error(problem, header=header, option="target")
    if known.all():
        return sheet, alone.features[0], outcome
    note(
        ngettext(
            '{count:,} row has no "{target}", and was left out.',
            '{count:,} rows have no "{target}", and were left out.',
            len(known) - len(outcome),
            target=header,
        )
    )
    return (
        sheet.without_rows(pl.Series(~known), _('no "{target}"', target=header)),
        alone.features[0],
        outcome,
    )
