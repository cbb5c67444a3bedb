"""What a result holds, which is all that its writers need to know."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl

from grouptech.core.messages import Language

Metric = float | int | str | None


class Label(NamedTuple):
    """How people see a table, a column or a metric. Keys stay in English; labels are translated."""

    title: str
    format: Literal["plain", "percent", "whole", "hundredths"] = "plain"
    about: str = ""
    """For a table or a metric: one sentence on what it means."""
    words: Mapping[str, str] = {}
    """For coded values, such as {"common": _("common")}: what people read instead."""
    technical: bool = False
    """About the method rather than the decision: a table goes to the appendix, and a column is not printed."""


class KeyFigure(NamedTuple):
    """A figure of the decision page, as text: KeyFigure("Moves between cells", "3,025", "today 9,410")."""

    title: str
    value: str
    beside: str = ""


class Decision(NamedTuple):
    """A report's first page. The headline gives its reason, and the first chart is its picture."""

    recommendation: str
    """What to do, in one short sentence."""
    figures: Sequence[KeyFigure]
    """Three or four."""
    trust: Sequence[str]
    """How far to trust it: a few sentences, each from something that this run measured. Empty ones are skipped."""


@dataclass(repr=False)
class Content:
    """A study's answer as plain data."""

    formats: ClassVar[tuple[str, ...]] = (".html", ".xlsx", ".csv", ".json")
    """The endings of the files that it can be saved as."""

    study: str
    title: str
    headline: str
    """The decision, in a sentence or two."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    """Most important first."""
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """In reading order. The terminal shows the top of the first."""
    charts: Sequence[Any] = ()
    data: dict[str, Any] = field(default_factory=dict)
    """The study's own top-level JSON keys. A frame becomes a list of records."""
    labels: dict[str, Label] = field(default_factory=dict)
    """By table name, column or metric; "table.column" and "metrics.name" win over the bare key."""
    main_table: str | None = None
    """The table that a CSV file holds; by default the first."""
    notes: list[str] = field(default_factory=list)
    inputs: list[dict[str, Any]] = field(default_factory=list)
    """For each table read: its file, sheet, encoding, rows and the header found for each role."""
    language: Language = "en"
    sources: list[str] = field(default_factory=list)
    """Paths of the input files, which `save` refuses to overwrite. No report shows them."""
    writers: dict[str, Callable[[Path], None]] = field(default_factory=dict)
    """By ending: files that the study writes in its own way."""
    decision: Decision | None = None
    sheets: dict[str, Callable[[Any], None]] = field(default_factory=dict)
    """Each writes to an `excel.Workbook`: in place of the table of its name, or else after the summary."""

    def label(self, key: str, within: str = "") -> Label:
        return self.labels.get(f"{within}.{key}") or self.labels.get(key) or Label(key)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints. A table that has its own key is not repeated in `tables`."""
        others = {name: table for name, table in self.tables.items() if self.data.get(name) is not table}
        head = {"study": self.study, "headline": self.headline, "metrics": self.metrics}
        tail = {"tables": others, "notes": self.notes, "inputs": self.inputs}
        document: dict[str, Any] = _plain(head | self.data | tail)
        return document


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, pl.DataFrame):
        floats = [pl.nth(place) for place, dtype in enumerate(value.dtypes) if dtype.is_float()]
        return value.with_columns(
            *(pl.when(column.is_finite()).then(column) for column in floats),
            pl.selectors.datetime(time_zone=None).dt.to_string("%Y-%m-%dT%H:%M:%S"),
            pl.selectors.datetime(time_zone="*").dt.to_string("%Y-%m-%dT%H:%M:%S%:z"),
            pl.selectors.date().dt.to_string("%Y-%m-%d"),
        ).to_dicts()
    if isinstance(value, pl.Series) and value.dtype == pl.String:
        return value.to_list()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, date | time):
        return value.isoformat()
    return [_plain(item) for item in value]
