"""A result as one HTML file that works offline."""

from functools import cache
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

import grouptech.report.grids
import grouptech.report.svg  # noqa: F401 (both register their kinds of chart)
from grouptech import __version__
from grouptech.core.messages import LANGUAGE, _, using
from grouptech.report.columns import Table
from grouptech.report.content import Content
from grouptech.report.figures import figure
from grouptech.report.paper import fit_tables, is_repeated, picture_height
from grouptech.report.values import (
    decision_of,
    input_lines,
    other_notes,
    reason_of,
    shown_metrics,
    source_line,
)


def as_page(result: Content) -> str:
    with using(LANGUAGE, result.language):
        charts: list[dict[str, Any]] = [{"chart": chart, "figure": figure(chart)} for chart in result.charts]
        tables = [Table(result, name) for name, table in result.tables.items() if table.height]
        pictures = [item for item in charts if not item["chart"].technical]
        heights = [item["figure"]["layout"]["height"] for item in pictures]
        fit_tables([table for table in tables if not table.label.technical], heights, result.notes)
        decision, caption = decision_of(result), pictures[0]["chart"].caption if pictures else ""
        return (
            _templates()
            .get_template("report.html")
            .render(
                _=_,
                result=result,
                decision=decision,
                reason=reason_of(result),
                notes=other_notes(result),
                picture_height=picture_height(decision, reason_of(result), caption),
                repeated=is_repeated(heights),
                metrics=shown_metrics(result),
                charts=charts,
                pictures=pictures,
                tables=tables,
                inputs=input_lines(result),
                sources=source_line(result),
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
