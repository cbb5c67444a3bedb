"""A result as one HTML file that works offline."""

from functools import cache
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.cells import cell_len

import grouptech.report.grids
import grouptech.report.svg  # noqa: F401 (both register their kinds of chart)
from grouptech import __version__
from grouptech.core.messages import LANGUAGE, _, using
from grouptech.report.columns import Table
from grouptech.report.content import Content
from grouptech.report.figures import figure
from grouptech.report.values import decision_of, input_lines, shown_metrics, source_line

# Paper is counted in lines of a table. A page holds 70; some are lost where a picture starts a new one.
_AFTER_DECISION, _HEADING, _LONGEST_FIRST, _LONGEST_OTHER = 7 * 58, 9, 200, 70
_PIXELS_A_LINE, _TALLEST, _EXCERPT = 18, 900, 22


def as_page(result: Content) -> str:
    with using(LANGUAGE, result.language):
        charts = [{"chart": chart, "figure": figure(chart)} for chart in result.charts]
        tables = [Table(result, name) for name, table in result.tables.items() if table.height]
        _fit_on_paper(result, [table for table in tables if not table.label.technical], charts)
        return (
            _templates()
            .get_template("report.html")
            .render(
                _=_,
                result=result,
                decision=decision_of(result),
                metrics=shown_metrics(result),
                charts=charts,
                tables=tables,
                inputs=input_lines(result),
                sources=source_line(result),
                style=asset("report.css"),
                scripts=[plotly_script(), asset("report.js")] if charts else [asset("report.js")],
                version=__version__,
            )
        )


def _fit_on_paper(result: Content, tables: list[Table], charts: list[dict[str, Any]]) -> None:
    """The tables share what the pictures and notes leave of eight pages. The first holds the decision."""
    heights = [item["figure"]["layout"]["height"] for item in charts if not item["chart"].technical]
    room = _AFTER_DECISION - sum(min(height, _TALLEST) / _PIXELS_A_LINE + 4 for height in heights[1:])
    room -= sum(1.2 + cell_len(note) / 80 for note in result.notes) + _HEADING * len(tables)
    # From the last, so that the first gets what the others do not need.
    for place, table in reversed(list(enumerate(tables))):
        lines = table.shorten(min(room / (place + 2), _LONGEST_OTHER) if place else min(room, _LONGEST_FIRST))
        # Of a table that cannot be whole, the top is enough.
        room -= table.shorten(min(lines, _EXCERPT)) if place and table.printed_rows < table.height else lines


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
