"""Finding the header of a grid: the row that names the roles, and is unlike the rows below it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

from grouptech.tables.framing.rows import (
    WIDEST,
    counts,
    is_distinct,
    is_like,
    is_selection,
    is_unit,
    is_wordy,
    shape_of,
    with_unit,
)
from grouptech.tables.grid import Grid, Row
from grouptech.tables.roles import Columns
from grouptech.tables.systems import recognise
from grouptech.tables.values.kinds import is_valued, kind_of

_SEARCHED_ROWS = 40
_SAMPLE_ROWS = 60
_COMPLETE = 100
_UNIT_LABELS = ("unit", "units", "uom", "einheit", "单位")


class Header(NamedTuple):
    places: Sequence[int]
    """The positions of its rows in the grid; none where the table has no header."""
    names: Row
    body: int
    """The position of the first row of data."""


class HeaderFinder:
    """`chosen` holds the user's own choice of header for each role."""

    def __init__(self, grid: Grid, columns: Columns, chosen: dict[str, str]) -> None:
        self.grid, self.columns, self.chosen = grid, columns, chosen
        self.top: list[Row] = list(grid.cells.head(_SEARCHED_ROWS).rows())

    def roles(self, row: Row) -> dict[str, list[str]]:
        """The roles that a row would name, were it the header."""
        cells = list(dict.fromkeys(cell for cell in row if cell))
        system = recognise(self.columns.kinds, cells)
        return self.columns.candidates(cells, (system.columns(cells) if system else {}) | self.chosen)

    def is_complete(self, row: Row) -> bool:
        return not self.columns.missing(found := self.roles(row)) and len(found) > 1

    def find(self) -> Header:
        place = self._likeliest()
        # The numbers of a title, or a header that only groups the columns, give way to the row below.
        while place + 2 < len(self.top) and self._gives_way(place):
            place += 1
        if self._is_data(place):
            # A header may lack many labels, and so be passed over for the first full row.
            above = [cell for cell in self.top[place - 1] if cell] if place else []
            if (
                len(above) < 2
                or not is_wordy(above)
                or is_selection(above)
                or not self._heads_values(place - 1)
            ):
                return Header([], [None] * self.grid.cells.width, place)
            place -= 1
        if place and self._spans(place - 1):
            place -= 1
        return self.at(place)

    def at(self, place: int) -> Header:
        """The header that begins at a row, with its second row and its units."""
        has_second = self._spans(place) or self._is_named_again(place)
        return self.joined(self.with_units([place, place + 1] if has_second else [place]))

    def with_units(self, places: list[int]) -> list[int]:
        return [*places, places[-1] + 1] if self._holds_units(places[-1] + 1) else places

    def joined(self, places: Sequence[int]) -> Header:
        names = self._row(places[0])
        for above, place in pairwise(places):
            row = self._row(place)
            if self._holds_units(place):
                units = (
                    unit if is_valued(column) else None
                    for unit, column in zip_longest(row, self._below(place), fillvalue=())
                )
                names = [with_unit(name, unit or None) for name, unit in zip(names, units, strict=True)]
            elif self._is_named_again(above):
                # With no roles to go by, the row that is nearer to the data is its header.
                rivals = [names, row] if self.roles(names) else [row, names]
                rivals = [rival for rival in rivals if is_distinct(rival)] + [self._grouped(names, row)]
                names = max(rivals, key=lambda rival: len(self.roles(rival)))
            else:
                names = self._grouped(names, row)
        return Header(places, names, places[-1] + 1)

    def _row(self, place: int) -> Row:
        return self.top[place] if place < len(self.top) else self.grid.cells.row(place)

    def _below(self, place: int) -> list[Row]:
        """The top of each column under a row, without that row's repeats on later pages."""
        row = self._row(place)[:WIDEST]
        rows = self.grid.cells[place + 1 : place + 1 + _SAMPLE_ROWS, :WIDEST].rows()
        return list(zip(*([other for other in rows if other != row] or rows), strict=True))

    def _likeliest(self) -> int:
        """The row that names the most roles, or else the first that is full."""
        filled = [[cell for cell in row if cell is not None] for row in self.top]
        width = max(map(len, filled))
        rows = [place for place, cells in enumerate(filled) if not is_selection(cells)] or [0]
        # A matrix's header lacks the corner; a table's may lack a few labels.
        enough = max(min(2, width), min(width - 1, 0.75 * width))
        first_full = next((place for place in rows if len(filled[place]) >= enough), rows[0])
        if not any(role.required for role in self.columns.roles.values()):
            return self._below_titles(first_full, filled)
        best, most, heads_values = first_full, 0, cache(self._heads_values)
        for place in rows:
            cells = filled[place]
            if len(cells) > WIDEST and place > first_full:
                break
            # The cells of a row of data may be words such as "Item" and "Pieces".
            if place > first_full and not is_wordy(cells) and heads_values(first_full) > 1:
                continue
            found = self.roles(cells)
            score = len(found) + (0 if self.columns.missing(found) else _COMPLETE)
            # Below a full row, one matching word is more likely data than a header.
            wide_enough = len(cells) > 0.3 * width or score >= _COMPLETE
            if score > most and wide_enough and (place <= first_full or len(found) > 1):
                # A selection line without colons names roles too, but in every other cell.
                alternates = len(cells) > 3 and {*cells[::2]}.issuperset(chain(*found.values()))
                best, most = place, score - alternates * (score >= _COMPLETE)
                if most == score >= _COMPLETE and len(cells) == width:
                    break
            if most >= _COMPLETE - 1 and len(filled[best]) == width and place > best + 3:
                break
        return best if most else self._below_titles(first_full, filled)

    def _below_titles(self, place: int, filled: list[list[str]]) -> int:
        """Skip the lines above a gap that pass for the header of a narrow table."""
        for later in range(place + 1, min(place + 6, len(filled))):
            after_gap = self.grid.rows[later] - self.grid.rows[later - 1] > 1
            if after_gap and len(filled[later]) > max(map(len, filled[:later])) and is_wordy(filled[later]):
                return later
        return place

    def _heads_values(self, place: int) -> int:
        """Over how many columns of numbers or moments a row has a word; none if it has a value itself."""
        if not is_wordy(row := self._row(place)):
            return 0
        return sum(
            kind_of(cell) == "text" and is_valued(c) for cell, c in zip(row, self._below(place), strict=False)
        )

    def _gives_way(self, place: int) -> bool:
        row, lower = self.top[place], self.top[place + 1]
        if not is_wordy(lower) or self._holds_units(place + 1) or self._spans(place):
            return False
        named, named_lower = len(self.roles(row)), len(self.roles(lower))
        if self.is_complete(row) or named > named_lower:
            return False
        narrower = row.count(None) > lower.count(None)
        is_title = narrower or not is_wordy(row) or self.grid.rows[place + 1] - self.grid.rows[place] > 1
        # In a matrix, the names across come again down the side.
        return named_lower > max(named, 1) or (
            is_title and lower[0] not in row and self._heads_values(place + 1) > 0
        )

    def _spans(self, place: int) -> bool:
        """Whether a row groups the columns of the next, which cannot name them alone."""
        if place + 2 >= self.grid.cells.height:
            return False
        upper, lower = self._row(place), self._row(place + 1)
        # Levels or months may be numbered under one label.
        labelled = [bool(top) for top, cell in zip(upper, lower, strict=True) if cell]
        if counts(lower) and labelled[0] and not any(labelled[1:]) and sum(map(bool, upper)) > 2:
            return is_wordy(upper)
        if not is_wordy(upper) or not is_wordy(lower) or is_selection([cell for cell in upper if cell]):
            return False
        spans = [left and below and right in (None, left) and beside
                 for (left, right), (below, beside) in zip(pairwise(upper), pairwise(lower), strict=True)]  # fmt: skip
        if not any(spans) or sum(map(bool, upper)) < 2 or self._holds_units(place + 1):
            return False
        merged = any(top and not cell for top, cell in zip(upper, lower, strict=True))
        lacking, values = merged or not is_distinct(lower), self._heads_values(place + 1)
        gains = len(self.roles(self._grouped(upper, lower))) > max(
            len(self.roles(upper)), len(self.roles(lower))
        )
        plainly = merged and not is_distinct(lower) and self._stands_apart(place + 1)
        return plainly or (lacking and values > 1) or (gains and (lacking or values > 0))

    def _is_named_again(self, place: int) -> bool:
        """Whether the next row names the same columns: in another language, as field codes, or by their last word."""
        if place + 2 >= self.grid.cells.height:
            return False
        upper, lower = self._row(place), self._row(place + 1)
        if not is_wordy(lower) or [*map(bool, upper)] != [*map(bool, lower)] or upper == lower:
            return False
        if self._holds_units(place + 1) or self._spans(place):
            return False
        same = sum(
            bool(self.roles([top]).keys() & self.roles([cell]).keys())
            for top, cell in zip(upper, lower, strict=True)
        )
        return same > 1 or (self._stands_apart(place + 1) and self._heads_values(place + 1) + same > 1)

    def _stands_apart(self, place: int) -> bool:
        """Whether no cell of a row comes again below it, and the first is not spelt like the codes there."""
        row, below = self._row(place), self._below(place)
        recurs = any(cell in column for cell, column in zip(row, below, strict=False) if cell)
        return not recurs and not (row[0] and shape_of(row[0]) in map(shape_of, below[0]))

    def _holds_units(self, place: int) -> bool:
        """Whether a row holds the units of the numbers below it."""
        if place + 1 >= self.grid.cells.height or not is_wordy(row := self._row(place)):
            return False
        filled = [at for at, cell in enumerate(row[:WIDEST]) if kind_of(cell) != "blank"]
        if not filled:
            return not row[0]
        # Units that we do not know show by leaving the column of names blank, under a header that needs no more.
        unnamed = not row[0] and all(self._row(place - 1))
        if not unnamed and not any(is_unit(row[at]) for at in filled):
            return False
        below = self._below(place)
        over_values = [row[at] for at in filled if is_valued(below[at])]
        others = [
            at for at in filled if not is_valued(below[at]) and str(row[at]).lower() not in _UNIT_LABELS
        ]
        known = sum(map(is_unit, over_values))
        if others:
            return known == len(over_values) > 1 and self._stands_apart(place)
        return 2 * known >= len(over_values) > 0 or (
            unnamed and len(over_values) > 1 and None not in below[0]
        )

    def _is_data(self, place: int) -> bool:
        """Whether the would-be header is just like the rows below it."""
        row = self.top[place][:WIDEST]
        known = self.roles(row) or recognise(self.columns.kinds, [cell for cell in row if cell])
        if known or len(below := self._below(place)) < len(row):
            return False
        if is_wordy(row):
            # The names on a matrix's diagonal come again too, but only once.
            recurring = sum(
                column.count(cell) > (len(row) > 2) for cell, column in zip(row, below, strict=True) if cell
            )
            return len(row) > 1 and 2 * recurring > len(row)
        if counts(row) and not any(map(counts, zip(*below, strict=True))):
            return False
        alike = [is_like(cell, column) for cell, column in zip(row, below, strict=True)]
        # The blank corner of a matrix is what sets its header apart.
        return alike[0] and sum(alike) >= 0.8 * len(alike)

    def _grouped(self, upper: Row, lower: Row) -> Row:
        """`Binder` over `Name` as "Binder Name", or in whichever way names a role."""
        names: list[str | None] = []
        group = None
        taken = self.roles([top for top, cell in zip(upper, lower, strict=True) if not cell])
        for top, cell in zip(upper, lower, strict=True):
            group = top or (group if cell else None)
            if not (group and cell) or group == cell:
                names.append(cell or group)
                continue
            word, unit = re.fullmatch(r"(.+?)(\s*[(\[（].*)?", group, re.DOTALL).groups("")  # type: ignore[union-attr]
            forms = [
                f"{word} {cell}{unit}",
                f"{cell} {word}{unit}",
                *[cell + unit] * (lower.count(cell) == 1),
            ]
            names.append(next((form for form in forms if self.roles([form]).keys() - taken.keys()), forms[0]))
        return names
