"""The master plan's workbook, read back as the corrections that a planner has made in it.

Each row's ID ends in a fingerprint of every cell as it was learnt, so that a changed cell can be told from the rest
even after the library has learnt more.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.studies.reuse.inputs.own_workbooks import CHINESE_EXPORT, is_export, narrowed
from grouptech.tables import Columns, Role, Table, TableSource, find_sheet, read_sheet
from grouptech.tables.values.names import as_text

CORRECTION = pl.Schema(
    {"operation": pl.String, "field": pl.String, "slot": pl.Int64, "condition": pl.String, "value": pl.String}
)
"""`operation` is the key of a wording. A row with no `field` only says that its earlier corrections are void."""
CORRECTABLE = ("step", "text", "when", "tools", "work_centre", "time")
VALUE_CELLS = ("when", "value")

_STEP, _ID = Role("step", "工步", kind="number"), Role("id", "编号", kind="text")
_WHEN = Role("when", "条件", kind="text")
_OPERATIONS = Columns(
    Role("line", "product line, 产品系列", kind="text", fill_down=True),
    _STEP,
    Role("text", "instruction, 工步内容", kind="text"),
    _WHEN,
    Role("tools", "工具", kind="text"),
    Role("work_centre", "工作中心", kind="text"),
    Role("time", "工时", kind="number", minimum=0),
    _ID,
)
_VALUES = Columns(
    _OPERATIONS.roles["line"],
    _STEP,
    Role("slot", "placeholder, 占位符", kind="text"),
    _WHEN,
    Role("value", "值", kind="text"),
    _ID,
)
_WORDINGS = Columns(_OPERATIONS.roles["line"], _STEP, Role("example", "示例", kind="text"), _ID)
_STORED = Columns(
    *(Role(name, CHINESE_EXPORT[name], kind="number" if name == "slot" else "text") for name in CORRECTION)
)
MASTER = Columns(*_OPERATIONS.roles.values(), other_shape=lambda sheet: sheet.has(_STORED))

Row = dict[str, Any]
Correction = tuple[str, str | None, int | None, str | None, str | None]


def fingerprinted(key: str, cells: Sequence[object]) -> str:
    return "-".join([key, *map(_fingerprint, cells)])


def _fingerprint(cell: object) -> str:
    text = f"{cell:g}" if isinstance(cell, int | float) else " ".join(str(cell or "").split())
    return hashlib.sha256(text.encode()).hexdigest()[:4]


def read_corrections(source: TableSource, name: str) -> pl.DataFrame:
    """From the master plan's workbook, or from the sheet of corrections in an export."""
    source = narrowed(source, name) if is_export(source, name) else source
    sheet = read_sheet(source, MASTER, name)
    if sheet.has(_STORED):
        return sheet.typed(_STORED).frame.select(
            pl.col(column).cast(kind) for column, kind in CORRECTION.items()
        )
    operations = sheet.typed(_OPERATIONS)
    operations.require_filled("step", "text")
    found = [change for rows in _by_line(operations) for change in _operation_changes(operations, rows)]
    if values := find_sheet(source, _VALUES, f"{name} values"):
        found += _value_changes(values.typed(_VALUES), operations)
    if wordings := find_sheet(source, _WORDINGS, f"{name} wordings"):
        found += _deletions(wordings.typed(_WORDINGS), operations)
    return pl.DataFrame(found, CORRECTION, orient="row")


def _deletions(wordings: Table, operations: Table) -> list[Correction]:
    """An operation that has wordings but no row is dropped. A product line without any row is left alone."""
    kept = operations.frame["id"].str.split("-").list.first().drop_nulls()
    gone = wordings.frame.join(operations.frame, on="line", how="semi", maintain_order="left")
    gone = gone.filter(~pl.col("id").is_in(kept.implode())).unique("id", keep="first", maintain_order=True)
    if gone.height:
        steps = listing([f'{step:g} "{text}"' for step, text in gone["step", "example"].rows()])
        note(
            _(
                "These operations were deleted from the sheet, so no draft will have them: {steps}.",
                steps=steps,
            )
        )
    return [(key, "when", None, None, "never") for key in gone["id"]]


def _by_line(table: Table) -> list[list[Row]]:
    ordered = table.frame.sort("step", maintain_order=True)
    return [rows.to_dicts() for rows in ordered.partition_by("line")]


def _changed(table: Table, row: Row, columns: Sequence[str]) -> tuple[str | None, list[str]]:
    """The row's key, if it has an ID, and its columns that differ from what was learnt."""
    if row["id"] is None:
        return None, [column for column in columns if row[column] is not None]
    key, *learnt = row["id"].split("-")
    if len(learnt) != len(columns):
        problem = _('the ID "{id}" was changed. Restore it, or clear it for a new row.', id=row["id"])
        raise table.error(problem, row["row"], "id")
    return key, [
        column for column, was in zip(columns, learnt, strict=True) if _fingerprint(row[column]) != was
    ]


def _operation_changes(table: Table, rows: list[Row]) -> Iterator[Correction]:
    changes = [_changed(table, row, CORRECTABLE) for row in rows]
    # A copied row keeps its ID. The copy that differs more is the new operation.
    owners = {key: n for n, (key, _columns) in sorted(enumerate(changes), key=lambda item: -len(item[1][1]))}
    for number, row in enumerate(rows):
        if changes[number][0] is None or owners[changes[number][0]] != number:
            new = hashlib.sha256(f"{row['line']} {row['text']}".encode()).hexdigest()[:8]
            changes[number] = new, _changed(table, row | {"id": None}, CORRECTABLE)[1]
    fixed = next((key for key, columns in changes if "step" not in columns), changes[0][0])
    for row, (key, columns), (before, _columns) in zip(rows, changes, [(None, []), *changes], strict=False):
        assert key
        yield key, None, None, None, None
        for column in columns:
            if column == "step":
                yield key, "after" if before else "before", None, None, before or fixed
            elif column == "when" and row["when"] is None:
                raise table.error(
                    _('a condition is empty. Write "always", "never" or the part.'), row["row"], "when"
                )
            else:
                yield key, column, None, None, as_text(pl.Series([row[column]]))[0] or ""


def _value_changes(values: Table, operations: Table) -> Iterator[Correction]:
    """A new row belongs to the operation that the other rows with its step number have, or else that has the number."""
    keyed = (row for table in (operations, values) for row in table.frame.drop_nulls("id").to_dicts())
    keys = {(row["line"], row["step"]): row["id"].partition("-")[0] for row in keyed}
    values.require_filled("step", "slot", "when", "value")
    for row in values.frame.to_dicts():
        slot = row["slot"].strip("{} ")
        if not (key := keys.get((row["line"], row["step"]))) or not slot.isdecimal():
            problem = _("no learnt operation has step {step:g} and the placeholder {slot}.", **row)
            raise values.error(problem, row["row"], "step")
        if _changed(values, row, VALUE_CELLS)[1]:
            yield key, "value", int(slot[:4]), row["when"], row["value"]
