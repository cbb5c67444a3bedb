"""A sheet with its header found, and the typed table that a study takes from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _, as_typed, listing, note, role_name
from grouptech.tables.grid import UNCALCULATED, Row
from grouptech.tables.parsing import Cells, Unreadable
from grouptech.tables.roles import Columns, Role, header_key, named_headers
from grouptech.tables.settings import reading
from grouptech.tables.systems import System
from grouptech.tables.values import dates
from grouptech.tables.values.kinds import could_be
from grouptech.tables.values.names import as_text, join_spellings

_DATE_HEADERS = ("date", "day", "datum", "日期")
_FEW_ROWS = 0.01


def chosen_headers(columns: Columns, name: str, headers: Sequence[str] | None = None) -> dict[str, str]:
    """The user's --column choices for one input. Without `INPUT.`, other inputs follow only if they can."""
    settings = reading()
    chosen = {}
    for role in columns.roles:
        general = settings.columns.get(role)
        if (specific := settings.columns.get(f"{name}.{role}")) is not None:
            chosen[role] = specific
        elif general is not None and (
            settings.is_main(name) or (headers is not None and named_headers(general, headers))
        ):
            chosen[role] = general
    return chosen


@dataclass(frozen=True)
class Sheet(Cells):
    """Cells whose columns can play roles. The user's word comes first, then the system's, and last a guess."""

    system: System | None = None
    doubts: tuple[str | InputError, ...] = ()
    """Notes and questions that matter only if this sheet is the one that is read."""
    titles: Sequence[Row] = ()
    """The lines above the header."""
    assigned: Mapping[str, str] = field(default_factory=dict)
    """The headers that a reader has found for roles, or "" for none."""
    untrimmed: Mapping[str, pl.Series] = field(default_factory=dict)

    def indents(self, header: str) -> pl.Series | None:
        """How many spaces stood before each cell; None if the column needed no trimming."""
        if header not in self.untrimmed:
            return None
        return (
            self.untrimmed[header]
            .gather(self.rows - 1)
            .str.extract(r"^\s*", 0)
            .str.len_chars()
            .cast(pl.Int64)
        )

    def header_named(self, wanted: str, option: str) -> str:
        """The header that the user names in an option, whatever its case or spacing."""
        if len(found := named_headers(wanted, self.headers)) == 1:
            return found[0]
        problem = _(
            'there is no column "{name}". The headers are: {headers}.', name=wanted, headers=self._listed
        )
        raise self.error(problem, header=wanted, option=option)

    def chosen(self, columns: Columns) -> dict[str, str]:
        """The roles that need no guess."""
        said = chosen_headers(columns, self.input, self.headers)
        taken = {header for wanted in said.values() for header in named_headers(wanted, self.headers)}
        known = (self.system.columns(self.headers) if self.system else {}) | dict(self.assigned)
        return {
            role: header
            for role, header in known.items()
            if role in columns.roles and taken.isdisjoint(named_headers(header, self.headers))
        } | said

    def assign(self, **headers: str) -> "Sheet":
        return replace(self, assigned={**self.assigned, **headers})

    def matches(self, columns: Columns) -> dict[str, list[str]]:
        """The headers that could play each role, and whose values bear it out."""
        if columns not in self._matches:
            self._matches[columns] = columns.candidates(self.headers, self.chosen(columns), self._support)
        return dict(self._matches[columns])

    def has(self, columns: Columns) -> bool:
        return not columns.missing(self.matches(columns))

    def sample(self, header: str) -> list[str]:
        """The first filled cells of a column."""
        if header not in self._samples:
            column = self.frame[header]
            top = column.head(60)
            cells = as_text(top if top.count() > 10 else column.drop_nulls().head(60)).to_list()
            self._samples[header] = [cell for cell in cells if cell is not None]
        return [*self._samples[header]]

    def column_choice(self, reading_: str, **headers: str) -> Choice:
        """The answer that gives these roles these headers; "" ignores a role."""
        prefix = "" if reading().is_main(self.input) and not reading().several else f"{self.input}."
        given = [f"{prefix}{role}={header}" for role, header in headers.items()]
        return Choice(reading_, {"column": given[0] if len(given) == 1 else given})

    def status_of(self, value: str) -> str | None:
        """What the user, or else the recognised system, says that a whole status value means."""
        return self._statuses.get(header_key(value) or value)

    def typed(self, columns: Columns) -> "Table":
        """The columns that play the roles, parsed by kind."""
        found = self._resolved(columns)
        if self.overflow is not None:
            problem = _(
                'there are more cells than headers. Put quotes around a cell that holds "{separator}", or add a header.',
                separator=self.origin.separator,
            )
            raise self.error(problem, self.rows.index_of(self.overflow))
        self.account.roles |= {role: "+".join(headers) for role, headers in found.items()}
        self.mark_read(*(header for headers in found.values() for header in headers))
        try:
            return self._parsed(columns, found)
        except Unreadable as error:
            role = next(columns.roles[name] for name, headers in found.items() if headers[0] == error.column)
            return self._despite(error, role, columns, found[role.name])

    def filter(self, keep: pl.Series) -> "Sheet":
        return replace(self, frame=self.frame.filter(keep), rows=self.rows.filter(keep))

    def without_rows(self, gone: pl.Series, reason: str) -> "Sheet":
        """The sheet without the rows where `gone` is true, which go into the account."""
        self.leave_out(self.rows.filter(gone), reason)
        return self.filter(~gone.fill_null(False))

    def without(self, header: str) -> "Sheet":
        kept = [
            (column, raw)
            for column, raw in zip(self.frame, self.raw_headers, strict=True)
            if column.name != header
        ]
        return replace(
            self, frame=pl.DataFrame([c for c, _raw in kept]), raw_headers=[raw for _c, raw in kept]
        )

    @property
    def _listed(self) -> str:
        return listing((f'"{header[:60]}"' for header in self.headers), 30)

    @cached_property
    def _matches(self) -> dict[Columns, dict[str, list[str]]]:
        return {}

    @cached_property
    def _samples(self) -> dict[str, list[str]]:
        return {}

    @cached_property
    def _statuses(self) -> dict[str, str]:
        said, own = reading().statuses, f"{self.input}."
        known = (self.system.profile.get("status", {}) if self.system else {}) | said
        known |= {
            value.removeprefix(own): meaning for value, meaning in said.items() if value.startswith(own)
        }
        return {header_key(value) or value: meaning for value, meaning in known.items()}

    @property
    def _date_samples(self) -> list[str]:
        return [*super()._date_samples, *(cell for title in self.titles for cell in title if cell)]

    def _support(self, role: Role, header: str) -> bool | None:
        """False if a column's values rule a role out; None if they do not speak for it."""
        if not (cells := self.sample(header)):
            return None
        if cells[0] == UNCALCULATED and (self.text(header) == UNCALCULATED).all():
            return role.required
        if role.fits is not None:
            return role.fits(self, header)
        if role.kind not in ("number", "hours", "moment") or could_be(role.kind, cells):
            return True
        # Under a role's own header, the wrong values are a fault to be named.
        return None if role.rank(header) == 0 else False

    def _resolved(self, columns: Columns) -> dict[str, list[str]]:
        found = self.matches(columns)
        # Should a question follow, the account shows how far the reading came.
        self.account.roles |= {role: headers[0] for role, headers in found.items() if len(headers) == 1}
        for role, wanted in chosen_headers(columns, self.input, self.headers).items():
            if wanted and role not in found:
                self.header_named(wanted, "column")
        if missing := columns.missing(found):
            prefix = "" if reading().is_main(self.input) else f"{self.input}."
            problem = _(
                "no column was recognised as {roles}. The headers are: {headers}. Add {options}.",
                roles=listing(map(role_name, missing)),
                headers=self._listed,
                options=" ".join(as_typed(f"--column {prefix}{role}=HEADER") for role in missing),
            )
            raise self.error(problem, None, missing[0], "column")
        for role, headers in found.items():
            if columns.roles[role].kind == "moment" and (pair := self._day_and_clock(headers)):
                found[role] = pair
            elif columns.roles[role].kind == "name" and role in self.chosen(columns):
                continue
            elif all(self._says_the_same(columns.roles[role], headers[0], other) for other in headers[1:]):
                found[role] = headers[:1]
            else:
                problem = _(
                    "{matches} could each be {role}. The headers are: {headers}.",
                    matches=listing(f'"{header}"' for header in headers),
                    role=role_name(role),
                    headers=self._listed,
                )
                choices = [
                    self.column_choice(
                        _(
                            "{place}: {problem}",
                            place=header,
                            problem=listing([*dict.fromkeys(self.sample(header))][:2])[:40],
                        ),
                        **{role: header},
                    )
                    for header in sorted(headers, key=lambda header: self.frame[header].null_count())
                ]
                raise self.question(problem, choices[:6], None, role)
        return found

    def _says_the_same(self, role: Role, header: str, other: str) -> bool:
        """Whether two columns are equal, or are the code and the name of the same things."""
        first, second = self.frame[header], self.frame[other]
        named = role.kind == "name" or not any(could_be("number", self.sample(h)) for h in (header, other))
        if role.kind not in ("name", "text") or not named or first.equals(second):
            return first.equals(second)
        pairs = pl.DataFrame([first, second]).n_unique()
        return 2 < pairs == first.n_unique() == second.n_unique() < 0.7 * len(first)

    def _parsed(self, columns: Columns, found: dict[str, list[str]]) -> "Table":
        roles = [columns.roles[name] for name in columns.roles if name in found]
        moments = {role.name: self.date_column(found[role.name]) for role in roles if role.kind == "moment"}
        typed = []
        for role in roles:
            header = found[role.name][0]
            if role.kind == "moment":
                values, offsets = self.moments(header, moments[role.name], list(moments.values()))
                typed += [] if offsets is None else [offsets.alias(f"{role.name}_offset")]
            elif len(found[role.name]) > 1:
                values = join_spellings(self.joined(*found[role.name]))
            else:
                values = self._values(header, role)
            typed.append((values.forward_fill() if role.fill_down else values).alias(role.name))
        frame = pl.DataFrame([*typed, self.rows.alias("row")])
        return Table(frame, {role: headers[0] for role, headers in found.items()}, self)

    def _despite(self, error: Unreadable, role: Role, columns: Columns, headers: list[str]) -> "Table":
        """The table without a few bad cells or their rows, where the role allows it."""
        bad, header = error.cells, headers[0]
        few = max(_FEW_ROWS * len(bad), 1 if role.unreadable == "blank" and len(bad) > 2 else 0)
        if role.unreadable == "stop" or bad.sum() > few or UNCALCULATED in self.text(header):
            raise error
        blanked = self.frame.with_columns(
            self.frame[h].clone().scatter(bad.arg_true(), None) for h in headers
        )
        table = replace(self, frame=blanked).typed(columns)
        facts = {
            "place": self.origin,
            "header": header,
            "values": listing(self.text(header).filter(bad).str.head(30).unique(maintain_order=True), 3),
            "rows": listing(self.rows.filter(bad)),
        }
        if role.unreadable == "blank":
            note(_('{place}: in "{header}", these were read as blank: {values} (rows {rows}).', **facts))
            return table
        note(_('{place}: rows {rows} were left out, because "{header}" cannot be read: {values}.', **facts))
        gone = table.frame["row"].is_in(self.rows.filter(bad).implode())
        return table.without_rows(gone, _('"{header}" cannot be read', header=header))

    def _values(self, header: str, role: Role) -> pl.Series:
        read = {"name": self.names, "text": self.text, "hours": self.hours, "flag": self.flags}
        values = read[role.kind](header) if role.kind in read else self.numbers(header)
        values = self.in_ones(header, values) if role.scaled and role.kind == "number" else values
        if self.origin.text_numbers is not None and role.kind in ("name", "text"):
            self._require(values, values.replace(UNCALCULATED, None), header, "")
        if role.minimum is not None and len(low := (values < role.minimum).arg_true()):
            problem = _(
                "{header} is {value:g}, but cannot be below {minimum:g}.",
                header=header,
                value=values[low[0]],
                minimum=role.minimum,
            )
            raise self.error(problem, low[0], header)
        return values

    def _is_clock(self, header: str) -> bool:
        sample = self.text(header).drop_nulls().head(200)
        return len(sample) > 0 and bool(sample.str.contains(dates.CLOCK_ONLY).all())

    def _day_and_clock(self, headers: list[str]) -> list[str] | None:
        clocks = [header for header in headers if self._is_clock(header)]
        if not clocks and len(headers) == 2:
            clocks = [h for h in headers if self.text(h).str.contains(dates.CLOCK_AS_NUMBER).all()]
        days = [header for header in headers if header not in clocks]
        days = days or [header for header in self.headers if header_key(header) in _DATE_HEADERS]
        return days + clocks if len(days) == len(clocks) == 1 else None


@dataclass(frozen=True)
class Table:
    """One column for each role that was found, and `row`, the row number that the user sees.

    A moment with UTC offsets is in UTC, with its offsets in minutes in `ROLE_offset`; any other is naive.
    """

    frame: pl.DataFrame
    headers: dict[str, str]
    """The header that plays each role."""
    sheet: Sheet

    def __contains__(self, role: str) -> bool:
        """Whether the role has a column with anything in it."""
        return role in self.headers and self.frame[role].null_count() < self.frame.height

    def error(self, problem: str, row: int | None = None, role: str | None = None) -> InputError:
        """An error that opens with the file, the sheet and `row`, a value of the `row` column."""
        position = None if row is None else self.sheet.rows.index_of(row)
        return self.sheet.error(problem, position, self.headers.get(role or ""))

    def without_rows(self, gone: pl.Series, reason: str) -> "Table":
        """The table without the rows where `gone` is true, which go into the account."""
        rows = self.frame["row"].filter(gone)
        if rows.is_empty():
            return self
        self.sheet.leave_out(rows, reason)
        kept = ~gone.fill_null(False)
        aligned = self.frame["row"].equals(self.sheet.rows)
        sheet = self.sheet.filter(kept if aligned else ~self.sheet.rows.is_in(rows.implode()))
        return replace(self, frame=self.frame.filter(kept), sheet=sheet)

    def require_filled(self, *roles: str) -> None:
        for role in roles:
            for row in self.frame["row"].filter(self.frame[role].is_null()).head(1):
                raise self.error(_("{header} is empty.", header=self.headers[role]), row, role)
