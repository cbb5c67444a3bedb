"""Matrices and heat maps as Plotly figures. Large ones are binned, so that a report stays small."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len

from grouptech.report.charts import Heatmap, Matrix, Values
from grouptech.report.figures import BLUE, ORANGE, Figure, draw, named_axis, plain, text

_MOST_ROWS, _MOST_COLUMNS = 250, 500
_NAMED_ROWS, _NAMED_COLUMNS = 110, 80
_SIGNED = [[0, ORANGE], [0.5, "#FFFFFF"], [1, BLUE]]


class _Bins:
    """Positions along one side, grouped into at most `most` bins."""

    def __init__(self, size: int, most: int) -> None:
        self.count = max(1, min(size, most))
        self.width = max(size, 1) / self.count

    def of(self, positions: NDArray[Any]) -> NDArray[np.intp]:
        return np.asarray((positions + 0.5) / self.width, dtype=np.intp)

    def placing(self, axis: str) -> Figure:
        return {f"{axis}0": self.width / 2 - 0.5, f"d{axis}": self.width}


@draw.register
def _matrix(chart: Matrix) -> Figure:
    height, width = len(chart.row_names), len(chart.column_names)
    down, across = _Bins(height, _MOST_ROWS), _Bins(width, _MOST_COLUMNS)
    rows, columns = np.asarray(chart.rows), np.asarray(chart.columns)
    inside = np.full(len(rows), not chart.blocks)
    by_row = np.argsort(rows)
    for block in chart.blocks:
        first, last = np.searchsorted(rows, [block.top, block.bottom], sorter=by_row)
        band = by_row[first:last]
        inside[band] |= (columns[band] >= block.left) & (columns[band] < block.right)
    weights = np.ones(len(rows)) if chart.values is None else np.abs(chart.values).astype(float)
    boxes = down.of(rows) * across.count + across.of(columns)
    total, within = (np.bincount(boxes, w, down.count * across.count) for w in (weights, weights * inside))
    # Even the faintest entry must be visible.
    strength = 0.25 + 0.75 * np.sqrt(total / (total.max() or 1))
    shades = np.where(total > 0, np.where(2 * within >= total, strength, -strength), np.nan)
    trace = _heat(shades.reshape(down.count, -1).round(2), down, across)
    trace |= {"colorscale": _SIGNED, "zmin": -1, "zmax": 1, "showscale": False, "hoverinfo": "skip"}
    if down.width == across.width == 1 and len(rows) <= 8000:
        hover = [[""] * across.count for _row in range(down.count)]
        for entry, (row, column) in enumerate(zip(rows.tolist(), columns.tolist(), strict=True)):
            amount = "" if chart.values is None else f": {chart.values[entry]:,.6g}"
            hover[row][column] = (
                f"{text(chart.row_names[row], 60)} · {text(chart.column_names[column], 60)}{amount}"
            )
        trace |= {"text": hover, "hoverinfo": "text"}
    layout = _frame(chart.row_names, chart.column_names)
    layout["shapes"] = [
        {"type": "rect", "x0": b.left - 0.5, "x1": b.right - 0.5, "y0": b.top - 0.5, "y1": b.bottom - 0.5}
        | {"line": {"color": "#111827", "width": 1.5 if len(chart.blocks) < 30 else 0.7}}
        for b in chart.blocks[:300]
    ]
    for axis, size, limit, spans in (
        ("yaxis", height, _NAMED_ROWS, [(b.name, b.top, b.bottom) for b in chart.blocks]),
        ("xaxis", width, _NAMED_COLUMNS, [(b.name, b.left, b.right) for b in chart.blocks]),
    ):
        if size > limit:
            # With too many names to print, the blocks that have room are named instead.
            roomy = [span for span in spans if span[2] - span[1] >= size / 55]
            layout[axis] |= {"tickvals": [(a + b - 1) / 2 for _name, a, b in roomy], "showticklabels": True}
            layout[axis]["ticktext"] = [text(span[0], 30) for span in roomy]
    return {"data": [trace], "layout": layout}


@draw.register
def _heatmap(chart: Heatmap) -> Figure:
    values = np.asarray(chart.values, dtype=float).reshape(len(chart.row_names), len(chart.column_names))
    down, across = _Bins(values.shape[0], _MOST_ROWS), _Bins(values.shape[1], 250)
    if down.width > 1 or across.width > 1:
        rows, columns = np.nonzero(np.isfinite(values))
        boxes, size = down.of(rows) * across.count + across.of(columns), down.count * across.count
        with np.errstate(invalid="ignore"):
            values = np.bincount(boxes, values[rows, columns], size) / np.bincount(boxes, minlength=size)
        values = values.reshape(down.count, -1)
    trace = _heat(values, down, across) | {"hoverinfo": "x+y+z", "showscale": bool(chart.value_title)}
    trace["colorbar"] = {
        "title": {"text": text(chart.value_title), "side": "right"},
        "thickness": 12,
        "outlinewidth": 0,
    }
    if (values < 0).any():
        trace |= {"colorscale": _SIGNED, "zmid": 0}
    else:
        trace |= {
            "colorscale": [[0, "#F7FAFC"], [1, BLUE if chart.texts is None else "#4DA6DC"]],
            "zmin": 0,
            "zmax": float(np.nan_to_num(values).max(initial=0)) or 1,
        }
    layout = _frame(chart.row_names, chart.column_names)
    if chart.texts is not None and values.size <= 1500 and down.width == across.width == 1:
        trace |= {
            "text": [[text(word, 24) for word in row] for row in chart.texts],
            "texttemplate": "%{text}",
            "textfont": {"color": "#111827"},
        }
    return {"data": [trace], "layout": layout}


def _heat(values: NDArray[Any], down: _Bins, across: _Bins) -> Figure:
    gap = 1 if down.count <= _NAMED_ROWS and across.count <= 150 else 0
    filled = np.isfinite(values)
    distinct, places = np.unique(values[filled], return_inverse=True)
    boxes = np.full(values.shape, None, dtype=object)
    boxes[filled] = np.array(plain(distinct), dtype=object)[places]
    trace = {"type": "heatmap", "z": boxes.tolist(), "hoverongaps": False}
    return trace | {"xgap": gap, "ygap": gap} | down.placing("y") | across.placing("x")


def _frame(row_names: Values, column_names: Values) -> Figure:
    def axis(names: Values, limit: int, downwards: bool) -> Figure:
        ends = [-0.5, len(names) - 0.5]
        unnamed = {"range": ends[::-1] if downwards else ends, "showticklabels": False, "showgrid": False}
        style = {
            "showline": True,
            "mirror": True,
            "linecolor": "#D1D5DB",
            "tickfont": {"size": 10 if len(names) > 30 else 12},
        }
        return (named_axis(names, downwards=downwards) if len(names) <= limit else unnamed) | style

    rows = len(row_names)
    longest = (
        max((cell_len(str(name)) for name in column_names), default=0)
        if len(column_names) <= _NAMED_COLUMNS
        else 8
    )
    upright = longest * len(column_names) > 100
    body = 620 if rows > _NAMED_ROWS else rows * (26 if rows <= 16 else 17 if rows <= 40 else 12)
    return {
        "xaxis": axis(column_names, _NAMED_COLUMNS, False) | {"tickangle": -90 if upright else 0},
        "yaxis": axis(row_names, _NAMED_ROWS, True),
        "height": body + 80 + (6 * min(longest, 40) if upright else 0),
    }
