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
    with progress(_("Reading the signals")):
        table = read_wide(sheet, types=types, ignore=ignore, skip=[header], target=outcome)
    if not table.features:
        raise no_signal(sheet, header)
    sheet.mark_read(header, *(signal.name for signal in table.features))
    settled = {sheet.header_named(name, "type") for name in types}
    for signal, values in zip(table.features, table.values.T, strict=True):
        if len(signal.levels) >= _FEWEST_LOTS and signal.name not in settled and names_lots(signal.name):
            _ask_if_it_predicts(sheet, signal, values, outcome)
    return Readings(sheet, table, feature, outcome)


def no_signal(sheet: Sheet, target: str) -> InputError:
    return sheet.error(_('no column besides "{target}" holds a signal that varies.', target=target))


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
