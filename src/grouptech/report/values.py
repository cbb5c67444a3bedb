"""How people read a value, in the terminal, on a page and in a spreadsheet."""

import math
import re
from datetime import datetime
from typing import Any

import polars as pl

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report.content import Content, Decision, KeyFigure, Label
from grouptech.report.role_titles import role_title

_FORMATS = {"percent": ".1%", "whole": "z,.0f", "hundredths": "z,.2f"}


def shown(value: Any, label: Label) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, str):
        return label.words.get(value, value)
    if isinstance(value, int | float):
        return _number(value) if label.format == "plain" else format(value, _FORMATS[label.format])
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M")
    if isinstance(value, list | tuple):
        return "; ".join(shown(item, label) for item in value)
    if isinstance(value, dict):
        return "; ".join(f"{key}: {shown(item, label)}" for key, item in value.items())
    return shown(value.item(), label) if hasattr(value, "item") else str(value)


def _number(value: float) -> str:
    if isinstance(value, int) or 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.4g}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    """Without the control characters that could drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text)


def shown_metrics(result: Content) -> list[tuple[Label, str]]:
    labelled = [(result.label(key, "metrics"), value) for key, value in result.metrics.items()]
    return [(label, text) for label, value in labelled if (text := shown(value, label))]


def decision_of(result: Content) -> Decision:
    """A result without a decision of its own is headed by its headline and first metrics.

    Rows that were left out bear on any answer.
    """
    figures = [KeyFigure(label.title, text) for label, text in shown_metrics(result)[:4]]
    decision = result.decision or Decision(result.headline, figures, [])
    unread = [
        _(
            "{count:,} of {total:,} rows of {file} were left out: {reasons}.",
            count=record["rows"] - record["rows_used"],
            total=record["rows"],
            file=record["sheet"] or record["file"],
            reasons=listing((entry["reason"] for entry in record["left_out"]), 3),
        )
        for record in result.inputs
        if record["left_out"]
    ]
    return decision._replace(trust=[*filter(None, decision.trust), *unread])


def reason_of(result: Content) -> str:
    """The headline, without the recommendation that it may begin with."""
    return result.headline.removeprefix(result.decision.recommendation).lstrip() if result.decision else ""


def other_notes(result: Content) -> list[str]:
    """Those that the decision page does not have."""
    return [note for note in result.notes if not result.decision or note not in result.decision.trust]


def source_line(result: Content) -> str:
    """The inputs in one line, for the foot of a printed report."""
    files: dict[str, list[str]] = {}
    for record in result.inputs:
        files.setdefault(record["file"], []).append(
            " ".join(filter(None, [record["sheet"], _rows_used(record)]))
        )
    return "; ".join(f"{file} ({listing(dict.fromkeys(sheets))})" for file, sheets in files.items())


def _rows_used(record: dict[str, Any]) -> str:
    if record["rows_used"] == record["rows"]:
        return ngettext("{count:,} row", "{count:,} rows", record["rows"])
    return _("{used:,} of {count:,} rows used", used=record["rows_used"], count=record["rows"])


def input_lines(result: Content) -> list[str]:
    """What was read, and how: a line for each input, and then what became of the rest of it."""
    lines = []
    for record in result.inputs:
        details = [
            record["sheet"],
            record["system"],
            _rows_used(record),
            record["encoding"],
        ]
        details += [
            f"{role_title(role)} = {header}"
            for role, header in record["columns"].items()
            if header.casefold() not in (role, role_title(role).casefold())
        ]
        account = [
            _(
                "Left out: {reason} ({count:,}; rows {rows}).",
                reason=entry["reason"],
                count=entry["rows"],
                rows=_(", ").join(map(str, entry["row_numbers"][:5])) + "…" * (entry["rows"] > 5),
            )
            for entry in record["left_out"]
        ]
        if record["unread_columns"]:
            account.append(_("Columns not read: {headers}.", headers=listing(record["unread_columns"], 12)))
        if record.get("unread_sheets"):
            account.append(_("Sheets not read: {names}.", names=listing(record["unread_sheets"], 12)))
        for header, meanings in record["values"].items():
            values = listing((f"{value} = {_(meaning)}" for value, meaning in meanings.items()), 20)
            account.append(_("{header}: {values}.", header=header, values=values))
        read = _("{file} ({details}).", file=record["file"], details=_(", ").join(filter(None, details)))
        lines.append(sentences(read, *account))
    return lines


def flattened(table: pl.DataFrame) -> pl.DataFrame:
    """The table with one plain value a cell, as a spreadsheet needs it."""

    def flat(column: pl.Series) -> pl.Series:
        if column.dtype == pl.Struct:
            return column.struct.json_encode()
        if column.dtype == pl.List:
            nested = getattr(column.dtype, "inner", None) == pl.Struct
            item = pl.element().struct.json_encode() if nested else pl.element().cast(pl.String)
            return column.list.eval(item).list.join("; ")
        if column.dtype.is_float():
            return column.set(~column.is_finite().fill_null(True), None)
        return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column

    return pl.DataFrame([flat(column) for column in table])
