"""A long list, known by its values: recipes in blocks of rows, each row with an item that other recipes have too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.core.errors import Choice
from grouptech.core.messages import _
from grouptech.studies.recipes.inputs.roles import (
    LISTED_RECIPE,
    MATERIALS,
    PARAMETERS,
    RECIPE,
    is_material_list,
    is_parameter_list,
    is_step_list,
)
from grouptech.tables.reader import recorded
from grouptech.tables.roles import Columns, Role, header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.values import numbers
from grouptech.tables.values.units import stated_unit

_ROWS, _MOST_COLUMNS, _MOST_VALUES = 3000, 40, 3
_LISTS = (is_material_list, is_parameter_list, is_step_list)
_ITEMS = (MATERIALS.roles["material"], PARAMETERS.roles["parameter"])
_VALUES = (MATERIALS.roles["amount"], PARAMETERS.roles["value"])


def with_list_roles(sheet: Sheet) -> Sheet:
    """The sheet with the roles of a list of materials or parameters assigned, if its values show it to be one."""
    listed = as_list(fresh := replace(sheet, doubts=()))
    return sheet if listed is fresh else recorded(listed)


def as_list(sheet: Sheet) -> Sheet:
    """The same for a sheet that may never be read: its note or question waits among its doubts."""
    if not 3 <= sheet.frame.width <= _MOST_COLUMNS or any(is_list(sheet) for is_list in _LISTS):
        return sheet
    cells = _Cells(sheet)
    named = sheet.matches(Columns(RECIPE)).get("recipe")
    for owner in named or sorted(sheet.headers, key=lambda header: LISTED_RECIPE.rank(header) is None):
        if (items := cells.items(owner)) and 0 < len(values := cells.values(owner, items)) <= _MOST_VALUES:
            return _settled(sheet, cells, owner, items, values)
    return sheet


def _settled(sheet: Sheet, cells: "_Cells", owner: str, items: list[str], values: list[str]) -> Sheet:
    values = [
        h for at, h in enumerate(values) if not any(cells.are_in_step(owner, h, o) for o in values[:at])
    ]
    called = [header for header in values if _is_called(header, _VALUES)]
    value, unit = (called or values)[0], cells.unit(owner, (called or values)[0])
    spread, explained = cells.contrast(owner, items, value)
    # The batches of one recipe come in blocks too, but their values are alike.
    if spread < 0.25:
        return sheet
    as_materials = len(items) == 1 and cells.are_materials(owner, items[0], value, unit)

    def roles(header: str) -> dict[str, str]:
        if as_materials:
            return {"recipe": owner, "material": items[0], "amount": header, "unit": unit}
        step = {"step": items[1]} if items[1:] else {}
        return {"recipe": owner, "parameter": items[0], "value": header, "unit": unit} | step

    if len(called or values) == 1 and (explained > 0.4 or unit or (called and _is_called(items[0], _ITEMS))):
        text = _(
            'Read as a list: each "{recipe}" has a "{value}" for each "{item}".',
            recipe=owner,
            value=value,
            item=items[0],
        )
        return replace(sheet.assign(**roles(value)), doubts=(*sheet.doubts, text))
    if len(values) > 1 and explained <= 0.4 and not called:
        return sheet
    choices = [sheet.column_choice(_('a list of "{header}"', header=h), **roles(h)) for h in called or values]
    problem = _('each "{recipe}" has several rows, one for each "{item}".', recipe=owner, item=items[0])
    question = sheet.question(problem, [*choices, Choice(_("not a list"), {"recipes_in": "rows"})])
    return replace(sheet.assign(**roles(value)), doubts=(*sheet.doubts, question))


def _is_called(header: str, roles: Sequence[Role]) -> bool:
    """Whether a header is one of the roles', or ends in one, as Komponentenmenge does."""
    endings = tuple(
        key for role in roles for word in [role.name, *role.headers.split(",")] if (key := header_key(word))
    )
    return any(role.rank(header) is not None for role in roles) or header_key(header).endswith(endings)


class _Cells:
    """The top of a sheet, for questions about which columns follow from which."""

    def __init__(self, sheet: Sheet) -> None:
        top = sheet.filter(pl.int_range(len(sheet.rows), eager=True) < _ROWS)
        self.text = {header: top.text(header) for header in top.headers}
        self.size = len(top.rows)
        self.numbers = {}
        for header, text in self.text.items():
            bare = numbers.tidy(numbers.split_units(text)[0])
            parsed = numbers.to_numbers(bare, numbers.decimal_mark([bare]) or "point")
            if parsed.count() > 0.6 * text.count():
                self.numbers[header] = parsed

    def distinct(self, *headers: str, owner: str | None = None) -> int:
        columns = [self.text[header] for header in headers] + (
            [self.text[owner].forward_fill()] if owner else []
        )
        return pl.DataFrame({str(place): column for place, column in enumerate(columns)}).n_unique()

    def varies(self, header: str, owner: str) -> bool:
        given = pl.DataFrame(
            {"cell": self.text[header], "owner": self.text[owner].forward_fill()}
        ).drop_nulls()
        return given.n_unique() > given["owner"].n_unique()

    def items(self, owner: str) -> list[str]:
        """The column that tells a recipe's rows apart; with a second, such as the phase, if it needs one."""
        owners = self.text[owner].forward_fill()
        count = owners.n_unique()
        if not 3 <= count <= self.size / 2.5 or len(owners.rle()) > 1.1 * count:
            return []
        recurring = [
            header
            for header, text in self.text.items()
            if header != owner
            and (
                header not in self.numbers
                or (text.str.contains(r"^\d{4,}$").all() and not self._counts(header, owner))
            )
            and text.null_count() < self.size / 10
            and 2 <= text.n_unique() <= 0.7 * self.size
            and not self._holds_units(header)
            and self.varies(header, owner)
        ]
        told = {header: self.distinct(header, owner=owner) / self.size for header in recurring}
        recurring.sort(key=lambda h: (told[h] < 0.5, h in self.numbers, not _is_called(h, _ITEMS), -told[h]))
        for first in recurring[:1]:
            if told[first] == 1 or (told[first] > 0.9 and _is_called(first, _ITEMS[:1])):
                return [first]
            numbered = [
                h for h in self.numbers if self._counts(h, owner, repeats=True) and self.varies(h, owner)
            ]
            for second in [*recurring[1:], *numbered]:
                if self.distinct(first, second, owner=owner) > 0.98 * self.size:
                    return [first, second]
        return recurring[:1] if recurring and told[recurring[0]] > 0.9 else []

    def values(self, owner: str, items: list[str]) -> list[str]:
        """The columns of numbers that follow neither from the recipe, nor from the item, nor from the position."""
        return [
            header
            for header in self.numbers
            if header not in (owner, *items)
            and self.varies(header, owner)
            and self.distinct(header, *items) > self.distinct(*items)
            and (_is_called(header, _VALUES) or not self._counts(header, owner))
        ]

    def are_in_step(self, owner: str, first: str, second: str) -> bool:
        """Whether two columns give the same shares, as parts per hundred and kilograms a batch do."""
        frame = pl.DataFrame(
            {
                "owner": self.text[owner].forward_fill(),
                "ratio": (self.numbers[first] / self.numbers[second]).fill_nan(None),
            }
        )
        gaps = frame.select(
            (pl.col("ratio") / pl.col("ratio").median().over("owner") - 1).abs() < 0.05
        ).to_series()
        return gaps.sum() > 0.9 * gaps.count()

    def unit(self, owner: str, value: str) -> str:
        headers = list(self.text)
        units = [header for header in headers if self._holds_units(header)]
        after = [header for header in units if headers.index(header) == headers.index(value) + 1]
        return next(iter([header for header in units if self.varies(header, owner)] or after), "")

    def contrast(self, owner: str, items: list[str], value: str) -> tuple[float, float]:
        """The spread of the values' logarithms within a recipe, and the share of it that goes with the item."""
        columns = {
            "owner": self.text[owner].forward_fill(),
            "log": self.numbers[value].abs().replace(0, None).log(),
        }
        frame = pl.DataFrame(
            columns | {str(place): self.text[item] for place, item in enumerate(items)}
        ).drop_nulls()
        within = pl.col("log") - pl.col("log").mean().over("owner")
        frame, by_item = frame.with_columns(within), [str(place) for place in range(len(items))]
        total = float(np.square(frame["log"].to_numpy()).sum())
        left = frame.select((pl.col("log") - pl.col("log").mean().over(by_item)).pow(2).sum()).item()
        free = max(len(frame) - frame.n_unique(by_item), 1) / max(len(frame), 1)
        return (total / max(len(frame), 1)) ** 0.5, 1 - left / (total * free or 1)

    def are_materials(self, owner: str, item: str, value: str, unit: str) -> bool:
        """By their units; else by the headers; else if recipes differ in which items they have."""
        written = self.text[unit] if unit else numbers.split_units(self.text[value])[1]
        if written.count() > self.size / 2:
            kinds = [own.quantity if (own := stated_unit(text)) else "" for text in written.drop_nulls()]
            return sum(kind in ("mass", "volume", "share", "count") for kind in kinds) > 0.9 * len(kinds)
        for materials, roles in ((False, (_ITEMS[1], _VALUES[1])), (True, (_ITEMS[0], _VALUES[0]))):
            if _is_called(item, roles[:1]) or _is_called(value, roles[1:]):
                return materials
        return self.size < 0.8 * self.distinct(item) * self.distinct(owner=owner)

    def _holds_units(self, header: str) -> bool:
        distinct = self.text[header].drop_nulls().unique()
        if header in self.numbers or not 0 < len(distinct) <= 40:
            return False
        # One letter is more often a grade or a line.
        known = [text for text in distinct if stated_unit(text)]
        return len(known) > 0.4 * len(distinct) and any(len(text) > 1 or text in "%g" for text in known)

    def _counts(self, header: str, owner: str, *, repeats: bool = False) -> bool:
        """Whether a column rises in whole numbers within every recipe, as positions do. Steps have `repeats`."""
        values, owners = self.numbers[header], self.text[owner].forward_fill()
        steps = values.diff().filter(owners == owners.shift())
        is_short = (values.abs() < 1000).all() or values.is_unique().all()
        return bool((steps >= 0 if repeats else steps > 0).all() and (values % 1 == 0).all() and is_short)
