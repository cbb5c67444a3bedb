"""A result as terminal text, HTML, Excel, CSV or JSON, and the kinds of chart. Knows no study."""

from grouptech.report.charts import (
    Bars,
    Block,
    Chart,
    Dendrogram,
    Heatmap,
    LazyCharts,
    Matrix,
    Network,
    Plot,
    Ranges,
    Series,
)
from grouptech.report.content import Decision, KeyFigure, Label, Metric
from grouptech.report.result import Result

__all__ = [
    "Bars",
    "Block",
    "Chart",
    "Decision",
    "Dendrogram",
    "Heatmap",
    "KeyFigure",
    "Label",
    "LazyCharts",
    "Matrix",
    "Metric",
    "Network",
    "Plot",
    "Ranges",
    "Result",
    "Series",
]
