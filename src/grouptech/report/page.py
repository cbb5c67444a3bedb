"""A result as one HTML file that works offline."""

from functools import cache
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

import grouptech.report.grids
import grouptech.report.svg  # noqa: F401 (both register their kinds of chart)
from grouptech import __version__
from grouptech.core.messages import LANGUAGE, _, using
from grouptech.report.content import Content
from grouptech.report.figures import figure
from grouptech.report.values import decision_of, input_lines, shortened, shown, shown_metrics

_MOST_ROWS, _MOST_CELLS, _MOST_COLUMNS, _MOST_ITEMS, _MOST_TEXT = 500, 6000, 60, 40, 1500


def as_page(result: Content) -> str:
    with using(LANGUAGE, result.language):
        charts = [{"chart": chart, "figure": figure(chart)} for chart in result.charts]
        return (
            _templates()
            .get_template("report.html")
            .render(
                _=_,
                result=result,
                decision=decision_of(result),
                metrics=shown_metrics(result),
                charts=charts,
                tables=[_table(result, name) for name, table in result.tables.items() if table.height],
                inputs=input_lines(result),
                style=asset("report.css"),
                scripts=[plotly_script(), asset("report.js")] if charts else [asset("report.js")],
                version=__version__,
            )
        )


def as_notebook_frame(result: Content) -> str:
    # A frame keeps the report's styles and scripts out of the notebook's.
    return (
        f'<iframe title="{escape(result.title)}" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:720px;border:0" srcdoc="{escape(as_page(result))}"></iframe>'
    )


@cache
def asset(name: str) -> str:
    return (files("grouptech.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def plotly_script() -> str:
    spec = find_spec("plotly")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    loader = PackageLoader("grouptech.report", "assets")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return templates


def _table(result: Content, name: str) -> dict[str, Any]:
    whole = result.tables[name]
    columns = whole.get_columns()[:_MOST_COLUMNS]
    height = min(_MOST_ROWS, _MOST_CELLS // len(columns))
    labels = [result.label(column.name, name) for column in columns]
    cells = []
    for column, label in zip(columns, labels, strict=True):
        top = column.head(height)
        if top.dtype != pl.List:
            cells.append([shortened(shown(value, label), _MOST_TEXT) for value in top])
            continue
        heads = [shortened(shown(items, label), _MOST_TEXT) for items in top.list.head(_MOST_ITEMS).to_list()]
        cells.append(
            [
                head
                if count <= _MOST_ITEMS
                else _("{names} and {count:,} more", names=head, count=count - _MOST_ITEMS)
                for head, count in zip(heads, top.list.len().fill_null(0), strict=True)
            ]
        )
    return {
        "label": result.label(name, "tables"),
        "columns": labels,
        "numeric": [column.dtype.is_numeric() for column in columns],
        "rows": list(zip(*cells, strict=True)),
        "height": whole.height,
        "cut": whole.height > height or whole.width > len(columns),
    }
