"""Charts as Plotly figures, built as plain JSON: importing Plotly's Python classes costs more than drawing."""

import math
from datetime import date
from functools import singledispatch
from html import escape
from typing import Any

import numpy as np

from grouptech.core.messages import _
from grouptech.report.charts import Bars, Chart, Dendrogram, Network, Plot, Ranges, Series, Values
from grouptech.report.values import shortened

Figure = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#6B7280"
COLOURS = [BLUE, "#E69F00", "#009E73", "#CC79A7", "#56B4E9", ORANGE, "#000000", "#999933"]
_SYMBOLS = ["circle", "diamond", "square", "triangle-up", "x", "star"]
_MOST_NAMES, _MOST_POINTS = 60, 4000
# Digits, since Plotly names the months in English only.
_DATES = {
    "tickformatstops": [
        {"dtickrange": [None, 86_399_999], "value": "%m-%d %H:%M"},
        {"dtickrange": [86_400_000, None], "value": "%Y-%m-%d"},
    ],
    "hoverformat": "%Y-%m-%d %H:%M",
}


def figure(chart: Chart) -> Figure:
    drawn = draw(chart)
    layout = {
        "height": 380,
        "margin": {"l": 50, "r": 20, "t": 20, "b": 45},
        "font": {"family": "system-ui, 'Segoe UI', 'Microsoft YaHei', sans-serif", "size": 12},
        "colorway": COLOURS,
        "hovermode": "closest",
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "showlegend": sum(bool(trace.get("name")) for trace in drawn["data"]) > 1,
    } | drawn["layout"]
    for axis, title in (("xaxis", chart.x_title), ("yaxis", chart.y_title)):
        plain = {"title": {"text": text(title), "standoff": 8}, "automargin": True, "zeroline": False}
        plain |= {"exponentformat": "none", "separatethousands": True}
        layout[axis] = plain | layout.get(axis, {})
    return {"data": drawn["data"], "layout": layout}


def text(value: object, most: int = 200) -> str:
    """Plotly reads tags in its labels."""
    return escape(shortened(str(value), most), quote=False)


def plain(values: Values) -> list[Any]:
    """JSON values, with floats rounded to what a picture can show."""

    def one(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = (
                value.astype("datetime64[us]").item() if isinstance(value, np.datetime64) else value.item()
            )
        if isinstance(value, float):
            return float(f"{value:.6g}") if math.isfinite(value) else None
        if isinstance(value, date):
            return value.strftime("%Y-%m-%d %H:%M")
        return text(value) if isinstance(value, str) else value

    return [one(value) for value in values]


def named_axis(names: Values, *, downwards: bool = False) -> Figure:
    """Names at positions 0, 1, 2…: as categories, Plotly would merge equal names and parse `1E5`."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [text(name, 40) for name in names],
        "range": ends[::-1] if downwards else ends,
        "showgrid": False,
        "ticks": "outside",
        "tickcolor": "white",
        "ticklen": 3,
    }


@singledispatch
def draw(chart: Chart) -> Figure:
    raise TypeError(f"{type(chart).__name__} is not a kind of chart")


def _first_names(names: Values) -> tuple[Values, Figure]:
    shown = names[:_MOST_NAMES]
    axis = named_axis(shown, downwards=True)
    if len(names) > len(shown):
        axis["title"] = {"text": _("First {shown} of {count:,}", shown=len(shown), count=len(names))}
    return shown, {"yaxis": axis, "height": 110 + 21 * len(shown)}


def _guide(**place: Any) -> Figure:
    return {"type": "line", "line": {"color": ORANGE, "dash": "dash", "width": 1.5}, **place}


@draw.register
def _bars(chart: Bars) -> Figure:
    names, layout = _first_names(chart.names)
    data = [
        {"type": "bar", "orientation": "h", "name": text(name), "x": plain(values[: len(names)])}
        | {"hovertext": plain(names), "hoverinfo": "x+text+name"}
        for name, values in chart.series.items()
    ]
    layout |= {"barmode": "relative", "xaxis": {"tickformat": ".2~%" if chart.percent else ""}}
    if chart.limit is not None:
        layout["shapes"] = [_guide(x0=chart.limit, x1=chart.limit, y0=0, y1=1, yref="paper")]
    return {"data": data, "layout": layout}


@draw.register
def _plot(chart: Plot) -> Figure:
    total = sum(len(series.x) for series in chart.series)
    stride = max(1, math.ceil(total / _MOST_POINTS))
    data = [_trace(series, index, stride) for index, series in enumerate(chart.series)]
    xs = [x for series in chart.series for x in series.x[:30]]
    x_axis: Figure = {"type": "log"} if chart.log_x else {}
    if xs and all(isinstance(x, str) for x in xs):
        x_axis = {"type": "category"}
    elif any(isinstance(x, date | np.datetime64) for x in xs):
        x_axis = _DATES
    elif (
        xs and not chart.log_x and all(isinstance(x, int | np.integer) for x in xs) and max(xs) - min(xs) < 12
    ):
        x_axis = {"dtick": 1}
    layout = {"xaxis": x_axis, "yaxis": {"tickformat": ".2~%" if chart.percent == "left" else ""}}
    if any(series.right_axis for series in chart.series):
        layout["yaxis2"] = {
            "overlaying": "y",
            "side": "right",
            "title": {"text": text(chart.right_title)},
            "tickformat": ".2~%" if chart.percent == "right" else "",
            "tickmode": "auto",
            "rangemode": "tozero",
            "showgrid": False,
            "automargin": True,
        }
    return {"data": data, "layout": layout}


def _trace(series: Series, index: int, stride: int) -> Figure:
    stride = stride if len(series.x) > 200 else 1
    colour = COLOURS[index % len(COLOURS)]
    symbol = _SYMBOLS[index % len(_SYMBOLS)]
    styles: dict[str, Figure] = {
        "line": {
            "mode": "lines+markers" if len(series.x) <= 40 else "lines",
            "marker": {"color": colour, "symbol": symbol},
        },
        "points": {
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": 6, "opacity": 0.7},
        },
        "bars": {"type": "bar", "marker": {"color": colour, "line": {"width": 0}}},
        "guide": {"mode": "lines", "line": {"color": GREY, "dash": "dash", "width": 1.5}},
        "chosen": {
            "mode": "markers",
            "marker": {"color": ORANGE, "symbol": "circle-open", "size": 16, "line": {"width": 3}},
        },
    }
    trace = {"name": text(series.name, 60), "x": plain(series.x[::stride]), "y": plain(series.y[::stride])}
    if series.texts is not None:
        trace["hovertext"] = plain(series.texts[::stride])
    return trace | styles[series.style] | {"yaxis": "y2" if series.right_axis else "y"}


@draw.register
def _ranges(chart: Ranges) -> Figure:
    names, layout = _first_names(chart.names)
    count = len(names)
    low, middle, high = (plain(values[:count]) for values in (chart.low, chart.middle, chart.high))
    alert = [False] * count if chart.alert is None else [bool(value) for value in chart.alert[:count]]
    data: list[Figure] = []
    for alerted, colour in ((False, BLUE), (True, ORANGE)):
        rows = [row for row in range(count) if alert[row] == alerted]
        data.append(
            {
                "x": [end for row in rows for end in (low[row], high[row], None)],
                "y": [y for row in rows for y in (row, row, None)],
                "mode": "lines",
                "line": {"color": colour, "width": 9},
                "opacity": 0.4,
                "showlegend": False,
                "hoverinfo": "x",
            }
        )
    points = {
        "y": list(range(count)),
        "mode": "markers",
        "hovertext": plain(names),
        "hoverinfo": "x+text+name",
    }
    marker = {"size": 9, "color": [ORANGE if alerted else BLUE for alerted in alert]}
    data.append(points | {"x": middle, "name": text(chart.middle_title), "marker": marker})
    for (name, values), symbol in zip(chart.marks.items(), ["line-ns-open", *_SYMBOLS[1:]], strict=False):
        marker = {"size": 13, "color": "black", "symbol": symbol, "line": {"width": 2}}
        data.append(points | {"x": plain(values[:count]), "name": text(name), "marker": marker})
    if any(isinstance(value, str) for value in middle):
        layout["xaxis"] = _DATES
    return {"data": [trace for trace in data if trace["x"]], "layout": layout}


@draw.register
def _dendrogram(chart: Dendrogram) -> Figure:
    count = len(chart.names)
    leaves = [[leaf] for leaf in range(count)]
    for left, right in chart.linkage[:, :2].astype(int):
        leaves.append(leaves[left] + leaves[right])
    order = leaves[-1]
    places = [(float(place), 1.0) for place in np.argsort(order)]
    xs: list[float | None] = []
    ys: list[float | None] = []
    for left, right, distance in chart.linkage[:, :3].tolist():
        (x0, y0), (x1, y1) = places[int(left)], places[int(right)]
        places.append(((x0 + x1) / 2, 1 - distance))
        xs += [x0, x0, x1, x1, None]
        ys += [y0, 1 - distance, 1 - distance, y1, None]
    axis = named_axis([chart.names[leaf] for leaf in order]) if count <= 110 else {"showticklabels": False}
    layout: Figure = {"xaxis": axis | {"tickangle": -90}, "yaxis": {"autorange": "reversed"}, "height": 460}
    if chart.cut is not None:
        layout["shapes"] = [_guide(x0=0, x1=1, xref="paper", y0=1 - chart.cut, y1=1 - chart.cut)]
    return {"data": [{"x": plain(xs), "y": plain(ys), "mode": "lines", "hoverinfo": "y"}], "layout": layout}


@draw.register
def _network(chart: Network) -> Figure:
    count = len(chart.names)
    angles = np.pi / 2 - 2 * np.pi * np.arange(count) / max(count, 1)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    flows = np.where(np.eye(count, dtype=bool), 0.0, chart.flows)
    sizes = np.ones(count) if chart.sizes is None else np.sqrt(np.asarray(chart.sizes, dtype=float))
    sizes = 12 + min(34, 500 / max(count, 1)) * sizes / (sizes.max(initial=0) or 1)
    arrows, middles, amounts = [], [], []
    for flat in np.argsort(-flows, axis=None, kind="stable")[: min(_MOST_NAMES, np.count_nonzero(flows))]:
        source, target = divmod(int(flat), count)
        along = places[target] - places[source]
        # Opposite arrows run side by side.
        aside = 0.03 * np.array([along[1], -along[0]]) / np.hypot(*along)
        (ax, ay), (x, y) = plain(places[source] + aside), plain(places[target] + aside)
        width = 1 + 7 * flows[source, target] / flows.max()
        arrows.append(
            {"x": x, "y": y, "ax": ax, "ay": ay, "axref": "x", "ayref": "y", "text": "", "arrowhead": 2}
            | {"arrowwidth": width, "arrowsize": max(0.5, 2 / width), "arrowcolor": GREY, "opacity": 0.6}
            | {"standoff": sizes[target] / 2 + 3, "startstandoff": sizes[source] / 2 + 3}
        )
        middles.append(places[source] + 0.42 * along + 2.5 * aside)
        amounts.append(
            (f"{text(chart.names[source])} → {text(chart.names[target])}", f"{flows[source, target]:,.0f}")
        )
    sides = [
        ("top" if y > 0.3 else "bottom" if y < -0.3 else "middle")
        + (" right" if x > 0.3 else " left" if x < -0.3 else " center")
        for x, y in places
    ]
    nodes = {"x": plain(places[:, 0]), "y": plain(places[:, 1]), "mode": "markers+text", "hoverinfo": "text"}
    nodes |= {"text": [text(name, 40) for name in chart.names], "textposition": sides}
    labels = {
        "x": plain([place[0] for place in middles]),
        "y": plain([place[1] for place in middles]),
        "mode": "text",
        "text": [amount if rank < 12 else " " for rank, (_route, amount) in enumerate(amounts)],
        "hovertext": [": ".join(pair) for pair in amounts],
        "hoverinfo": "text",
    }
    layout = {
        "annotations": arrows,
        "xaxis": {"visible": False, "range": [-1.6, 1.6], "scaleanchor": "y"},
        "yaxis": {"visible": False, "range": [-1.25, 1.25]},
        "height": 520,
    }
    return {
        "data": [nodes | {"marker": {"size": plain(sizes), "color": BLUE, "opacity": 1}}, labels],
        "layout": layout,
    }
