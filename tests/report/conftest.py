from datetime import datetime

import numpy as np
import polars as pl
import pytest

from grouptech.report import (
    Bars,
    Block,
    Dendrogram,
    Heatmap,
    Label,
    Matrix,
    Network,
    Plot,
    Ranges,
    Result,
    Series,
)

NAMES = ["=SUM(A1)", "<b>x</script>", "[red]a\x1b[2J", "00123", "车床", "<r>x</r>"]


@pytest.fixture
def result():
    """Every kind of chart and value, under names that other tools trip over."""
    count = len(NAMES)
    numbers = np.arange(1.0, count + 1)
    days = [datetime(2026, 3, day) for day in range(1, count + 1)]
    flows = np.triu(np.outer(numbers, numbers), 1)
    rows, columns = np.nonzero(flows)
    linkage = np.array([[0, 1, 0.1, 2], [2, 3, 0.2, 2], [4, 5, 0.3, 2], [6, 7, 0.6, 4], [8, 9, 0.9, 6]])
    grid = {"row_names": NAMES, "column_names": NAMES}
    return Result(
        study="cells",
        title="Cells",
        headline=f"{NAMES[1]} and {NAMES[2]} belong together.",
        metrics={"share": np.float64(0.25), "cells": np.int64(2), "undefined": float("nan")},
        tables={
            "machines": pl.DataFrame(
                {
                    "machine": NAMES,
                    "share": [*(numbers[1:] / 10), np.nan],
                    "due": days,
                    "parts": [NAMES[:2]] * count,
                }
            )
        },
        labels={"share": Label("Share", "percent"), "machines": Label("Machines: all")},
        notes=[f"{NAMES[0]} was assumed."],
        charts=[
            Matrix(title="Matrix", rows=rows, columns=columns, blocks=[Block("A", 0, 3, 0, 4)], **grid),
            Heatmap(title="Heat", values=flows, value_title="Trips", **grid),
            Bars(
                title="Bars",
                names=NAMES,
                series={"run": numbers / 9, "setup": numbers / 20},
                limit=0.8,
                percent=True,
            ),
            Plot(
                title="Plot",
                series=[Series("a", numbers, numbers**2), Series("b", [3], [9], "chosen")],
                x_title="x",
            ),
            Ranges(
                title="Ranges",
                names=NAMES,
                low=numbers,
                middle=numbers + 1,
                high=numbers * 3,
                alert=numbers > 4,
            ),
            Dendrogram(title="Tree", names=NAMES, linkage=linkage, cut=0.5, technical=True),
            Network(title="Flow", names=NAMES, flows=flows, sizes=numbers),
        ],
    )
