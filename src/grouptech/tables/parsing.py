"""The columns of a sheet as names, numbers and moments, and the errors and questions that point at a cell."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import LANGUAGE, _, note
from grouptech.tables.account import Account
from grouptech.tables.grid import UNCALCULATED, Origin
from grouptech.tables.settings import reading
from grouptech.tables.values import dates, numbers
from grouptech.tables.values.multiples import multiple_in
from grouptech.tables.values.names import as_text, join_spellings

_DOTTED_DATE = re.compile(r"(?<![\d.])[0-3]\d\.[01]\d\.(?:19|20)\d\d(?![\d.])")


class Unreadable(InputError):
    """Cells that are not of their column's kind. The message names the first."""

    cells: pl.Series
    """True for each of them."""


@dataclass(frozen=True)
class Cells:
    """Rows under their headers. Cells are text, except the numbers and dates of a frame.

    Headers are users' text: take a column with `frame[header]`, since `pl.col` reads `*` and `^x$` as patterns.
    """

    input: str
    origin: Origin
    frame: pl.DataFrame
    rows: pl.Series
    raw_headers: list[str | None]
    """As written: `frame` numbers the blank and the repeated ones."""
    overflow: int | None = None
    """The first row of delimited text that has more cells than the header."""
    account: Account = field(default_factory=lambda: Account("", Origin(""), 0))
    """Shared by every sheet that is made from this one."""

    @property
    def headers(self) -> list[str]:
        return self.frame.columns

    def error(
        self, problem: str, position: int | None = None, header: str | None = None, option: str | None = None
    ) -> InputError:
        """An error that opens with the file, the sheet and the row at `position` in `frame`."""
        row, message = self._placed(problem, position)
        return InputError(message, input=self.input, row=row, column=header, option=option)

    def question(
        self, problem: str, choices: Sequence[Choice], position: int | None = None, header: str | None = None
    ) -> InputError:
        """An error that offers the ways of reading the sheet, the likeliest first."""
        row, message = self._placed(problem, position)
        return InputError(message, input=self.input, row=row, column=header, choices=choices)

    def _placed(self, problem: str, position: int | None) -> tuple[int | None, str]:
        row = None if position is None else int(self.rows[position])
        place = self.origin if row is None else _("{place}, row {row}", place=self.origin, row=row)
        return row, _("{place}: {problem}", place=place, problem=problem)

    def leave_out(self, rows: pl.Series | Sequence[int], reason: str) -> None:
        """Account for rows, by the numbers that the user sees, that play no part in the answer."""
        self.account.leave_out(rows, reason)

    def mark_read(self, *headers: str) -> None:
        """Account for columns that are used without playing a role."""
        self.account.read.update(headers)

    def understood(self, header: str, meanings: Mapping[str, str]) -> None:
        """Account for what each value of a column was taken to mean."""
        self.mark_read(header)
        self.account.meanings[header] = self.account.meanings.get(header, {}) | dict(meanings)

    def text(self, header: str) -> pl.Series:
        return as_text(self.frame[header])

    def joined(self, *headers: str) -> pl.Series:
        """One name from several columns, as `5101-0007` from an order's type and its number."""
        name = pl.concat_str((pl.lit(self.text(h)) for h in headers), separator="-", ignore_nulls=True)
        return pl.select(name.replace("", None)).to_series()

    def names(self, header: str) -> pl.Series:
        return join_spellings(self.text(header))

    def numbers(
        self, header: str, text: pl.Series | None = None, *, strict: bool = True, small: bool = False
    ) -> pl.Series:
        """A column as floats, or `text` cut from it. Unless `strict`, what is no number becomes null.

        Values that are `small` by nature are not all thousands, so 4.000 on every row has three decimals.
        """
        column = self.frame[header] if text is None else text
        if column.dtype.is_numeric():
            values = numbers.finite(column.cast(pl.Float64))
        else:
            tidy, sizes = numbers.tidy(as_text(column)), None
            # Under 金额(万元), nobody can tell whether the 万 of a cell counts again.
            if tidy.str.contains("[千万亿]$").any() and multiple_in(header) == 1:
                tidy, sizes = numbers.split_myriads(tidy)
            doubtful = numbers.ambiguous(tidy)
            if doubtful.any() and self.origin.text_numbers is not None:
                # What the workbook stores as a number is in no doubt, and a fourth decimal says so.
                stored = doubtful & ~self._typed_in(tidy)
                tidy, doubtful = (tidy + "0").zip_with(stored, tidy), doubtful & ~stored
            mark = self._decimal_mark(tidy, header, doubtful.arg_true()[0], small) if doubtful.any() else None
            values = numbers.to_numbers(tidy, mark)
            values = values if sizes is None else (values * sizes).round_sig_figs(15)
        if strict:
            self._require(column, values, header, _('{header} is "{value}", but must be a number.'))
        return values

    def in_ones(self, header: str, values: pl.Series) -> pl.Series:
        """A column's numbers, multiplied out if its header says that they are in thousands."""
        if (factor := multiple_in(header)) == 1:
            return values
        note(_('"{header}" was multiplied by {factor}.', header=header, factor=f"{factor:,.10g}"))
        return (values * factor).round_sig_figs(12)

    def hours(self, header: str) -> pl.Series:
        """Numbers, with 1:30 as 1.5."""
        column = self.frame[header]
        if column.dtype == pl.Duration:
            return column.dt.total_microseconds() / 3.6e9
        if column.dtype != pl.String or not column.str.contains(":", literal=True).any():
            return self.numbers(header)
        clock = numbers.clock_hours(column)
        return clock.zip_with(
            clock.is_not_null(), self.numbers(header, column.set(clock.is_not_null(), None))
        )

    def flags(self, header: str) -> pl.Series:
        values = numbers.to_flags(self.text(header))
        self._require(self.frame[header], values, header, _('{header} is "{value}", but must be yes or no.'))
        return values

    def _require(self, cells: pl.Series, values: pl.Series, header: str, problem: str) -> None:
        """Raise `problem` for the first cell that holds something but gave no value."""
        if values.null_count() <= cells.null_count():
            return
        bad = values.is_null() & ~numbers.is_missing(cells)
        for position in bad.arg_true().head(1):
            if (value := str(cells[position])[:80]) == UNCALCULATED:
                problem = _(
                    "{header} is a formula without a stored value. Open the workbook in Excel and save it."
                )
            row, message = self._placed(problem.format(header=header, value=value), self._at(position, cells))
            error = Unreadable(message, input=self.input, row=row, column=header)
            error.cells = bad
            raise error

    def _at(self, position: int, cells: pl.Series) -> int | None:
        return position if len(cells) == len(self.rows) else None

    def _typed_in(self, text: pl.Series) -> pl.Series:
        """Which cells are text in the file, and so spelt with the writer's decimal mark."""
        if self.origin.text_numbers is None:
            return text.is_not_null()
        return (text.is_in(list(self.origin.text_numbers)) | text.str.contains(",", literal=True)).fill_null(
            False
        )

    def _decimal_mark(self, text: pl.Series, header: str, position: int, small: bool) -> str:
        settings = reading()
        mark = (
            settings.said("decimal", self.input)
            or numbers.decimal_mark([text.filter(self._typed_in(text))])
            or self._sheet_mark
            or settings.decimal
            or (small and numbers.always_decimals(text))
            # Nobody who writes dates with dots puts commas between thousands.
            or ("," in text[position] and any(map(_DOTTED_DATE.search, self._date_samples)) and "comma")
            # Semicolons go with the decimal comma, and no format writes 1.200 for 1.2 beside a bare 300.
            or (self.origin.separator == ";" and numbers.groups_with_points(text) and "comma")
            or self.origin.decimal
        )
        if mark:
            self.account.settled.setdefault("decimal", mark)
            return mark
        value = text[position]
        low, high = f"{float(value.replace(',', '.')):g}", value.replace(",", "").replace(".", "")
        ways = [(low, "comma"), (high, "point")] if "," in value else [(low, "point"), (high, "comma")]
        # Whole numbers beside it suggest thousands; three decimals throughout suggest a number format.
        ways = ways[::-1] if text.str.contains(r"^\d+$").any() or "." in value else ways
        problem = _(
            '{value} in "{header}" could be {small} or {large}.',
            value=value,
            header=header,
            small=low,
            large=high,
        )
        choices = [Choice(number, {"decimal": settings.scoped(self.input, mark)}) for number, mark in ways]
        raise self.question(problem, choices, self._at(position, text), header)

    @property
    def _date_samples(self) -> list[str]:
        return [str(cell) for row in self.frame.head(3).rows() for cell in row]

    @cached_property
    def _sheet_mark(self) -> str | None:
        """The decimal mark that the other columns of numbers use."""
        samples = [
            numbers.tidy(column.drop_nulls().head(1000)) for column in self.frame if column.dtype == pl.String
        ]
        # The first column holds names, which may look like 1.10.
        typed = [
            sample.filter(self._typed_in(sample))
            for sample in samples[1:]
            if not numbers.to_numbers(sample, "point").has_nulls()
        ]
        return numbers.decimal_mark(typed) or numbers.contrasting_mark(typed)

    def date_column(self, headers: Sequence[str]) -> dates.DateColumn:
        """A column of moments, or one of days and one of clock times."""
        column = self.frame[headers[0]]
        if len(headers) == 1 and column.dtype == pl.Datetime:
            zoned = getattr(column.dtype, "time_zone", None)
            return dates.DateColumn(column.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if zoned else "")))
        text = self.text(headers[0])
        text = text.set(text.str.contains(dates.NO_DATE).fill_null(False) | numbers.is_missing(text), None)
        return dates.DateColumn(dates.with_clock(text, self.text(headers[1])) if headers[1:] else text)

    def moments(
        self, header: str, column: dates.DateColumn, neighbours: Sequence[dates.DateColumn] = ()
    ) -> tuple[pl.Series, pl.Series | None]:
        """Naive moments; or moments in UTC, and their offsets in minutes."""
        order = self._date_order(header, column, neighbours)
        wall, offsets = column.moments(order)
        problem = _('{header} is "{value}", but must be a date such as 2026-03-04 14:30.')
        if wall.null_count() == len(wall) and column.text.str.contains(r"^\d+:\d\d[:.\d]*$").all():
            problem = _(
                '{header} is "{value}", a time without its date. Excel cuts timestamps down like this when it '
                "saves a CSV file: use the workbook or the original export."
            )
        self._require(column.text, wall, header, problem)
        text = column.text
        if (unreal := dates.placeholders(wall)) is not None:
            self.understood(header, dict.fromkeys(text.filter(unreal).unique().sort().head(5), _("no date")))
            text, wall, offsets = (
                values.clone().scatter(unreal.arg_true(), None) for values in (text, wall, offsets)
            )
        wall = self._swapped_back(header, column, wall)
        if offsets.null_count() == len(offsets):
            return wall, None
        problem = _(
            '{header} is "{value}", without the UTC offset that other rows have. Add it, or remove them all.'
        )
        self._require(text, offsets, header, problem)
        utc = wall - (offsets.cast(pl.Int64) * 60_000_000).cast(pl.Duration("us"))
        return utc.dt.replace_time_zone("UTC"), offsets

    def _date_order(
        self, header: str, column: dates.DateColumn, neighbours: Sequence[dates.DateColumn]
    ) -> str | None:
        if not column.orders:
            return None
        settings = reading()
        order = (
            settings.said("dates", self.input)
            or next((other.orders[0] for other in [column, *neighbours] if len(other.orders) == 1), None)
            or settings.dates
        )
        if order:
            self.account.settled.setdefault("dates", order)
            return order
        if (position := column.first_ambiguous()) is None:
            return column.orders[0]
        problem = _(
            '{value} in "{header}" could be more than one date.', value=column.text[position], header=header
        )
        choices = [
            Choice(
                _spelt_out(column.moments(order)[0][position]) or order,
                {"dates": settings.scoped(self.input, order)},
            )
            for order in column.orders
        ]
        raise self.question(problem, choices, position, header)

    def _swapped_back(self, header: str, column: dates.DateColumn, wall: pl.Series) -> pl.Series:
        """Excel converts the dates that it can read with the wrong order, and leaves the rest as text."""
        if (mended := column.half_swapped(wall)) is None:
            return wall
        changed = (mended != wall).fill_null(False)
        position = changed.arg_true()[0]
        if wall.filter(changed).dt.date().n_unique() < 3:
            problem = _(
                '"{header}" mixes two spellings of dates, so Excel may have swapped the day and the month of {value}. '
                "Use the original export, or write every date in one way.",
                header=header,
                value=column.text[position],
            )
            raise self.error(problem, position, header)
        note(
            _(
                '{place}: Excel had swapped the day and the month in {count:,} rows of "{header}". They were put back: '
                "{value} is {date}.",
                place=self.origin,
                count=changed.sum(),
                header=header,
                value=column.text[position],
                date=mended[position].date(),
            )
        )
        return mended


def _spelt_out(moment: datetime | None) -> str:
    from babel.dates import format_date

    return format_date(moment, "long", {"en": "en_GB", "zh": "zh"}[LANGUAGE.get()]) if moment else ""
