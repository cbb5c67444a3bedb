"""The tables of a floor plan. Lengths are in metres."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Floats
from grouptech.studies.layout.floor import centres
from grouptech.studies.layout.methods.design import Design

_BOX = ("x", "y", "width", "depth")


def _frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    frame = pl.DataFrame(dict(columns), nan_to_null=True)
    # Adding 0 turns -0.0 into 0.0.
    return frame.with_columns(pl.selectors.float().fill_nan(None).round(10) + 0.0)


def _identities(design: Design) -> dict[str, pl.Series]:
    brief = design.brief
    columns: dict[str, Sequence[str | None]] = {
        "name": [block.name for block in brief.today.blocks],
        "machine": brief.machines,
        "cell": brief.cells,
    }
    return {name: pl.Series(values, dtype=pl.String) for name, values in columns.items()}


def _filled(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(column.name for column in frame if column.count())


def blocks_table(design: Design) -> pl.DataFrame:
    columns = _identities(design) | dict(zip(_BOX, design.boxes.T, strict=True))
    frame = _filled(_frame(columns | {"fixed": design.brief.today.fixed}))
    return frame.drop("machine") if (frame["machine"] == frame["name"]).all() else frame


def moves_table(design: Design) -> pl.DataFrame:
    today, boxes = design.brief.today, design.boxes
    reshaped = ~np.isclose(boxes[:, 2], today.today[:, 2])
    columns = _identities(design) | {
        "x_today": today.today[:, 0],
        "y_today": today.today[:, 1],
        "x": boxes[:, 0],
        "y": boxes[:, 1],
        "distance": np.abs(centres(boxes) - centres(today.today)).sum(axis=1),
        "change": np.where(reshaped, np.where(today.rigid, "turned", "reshaped"), "moved"),
    }
    return _frame(columns).filter(design.moved)


def outline(boxes: Floats) -> tuple[float, float, float, float]:
    (x, y), (right, top) = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    return x, y, right - x, top - y


def cells_table(design: Design, km: float) -> pl.DataFrame:
    brief, rows = design.brief, []
    names, built = [block.name for block in brief.today.blocks], {cell.name: cell for cell in design.cells}
    for name, (before, after) in brief.families.items():
        members = [block for block, cell in enumerate(brief.cells) if cell == name]
        row: dict[str, Any] = {
            "name": name,
            "km_today": km * _travel(before, brief.today.today),
            "km_a_year": km * _travel(after, design.boxes),
            "moved": int(design.moved[members].sum()),
        }
        if cell := built.get(name):
            box = outline(design.boxes[cell.members])
            row |= {"shape": cell.shape, "area": box[2] * box[3], **dict(zip(_BOX, box, strict=True))}
            row["machines"] = [names[block] for block in cell.sequence]
        rows.append(row)
    return _frame(pl.DataFrame(rows, infer_schema_length=None).to_dict())


def distances(boxes: Floats) -> Floats:
    return np.asarray(np.abs(centres(boxes)[:, None] - centres(boxes)).sum(axis=2))


def _travel(trips: Floats, boxes: Floats) -> float:
    return float((trips * distances(boxes))[trips > 0].sum())


def trade_table(design: Design, km: float) -> pl.DataFrame:
    today = design.brief.today
    names = np.array([block.name for block in today.blocks])
    moved: list[Flags] = [design.moved_in(step) for step in design.steps]
    travel = np.array([today.travel(step) for step in design.steps])
    return _frame(
        {
            "moved": [int(blocks.sum()) for blocks in moved],
            "km_a_year": km * travel,
            "saving": 1 - travel / (today.travel(today.today) or np.nan),
            "blocks": pl.Series([names[blocks].tolist() for blocks in moved], dtype=pl.List(pl.String)),
        }
    )


def routes_table(design: Design, km: float) -> pl.DataFrame:
    planned = design.brief.planned
    names, route = _identities(design)["name"], np.nonzero(planned.trips)
    distance = distances(design.boxes)[route]
    columns = {
        "source": names.gather(route[0]),
        "target": names.gather(route[1]),
        "trips": planned.trips[route],
        "distance_today": distances(planned.today)[route],
        "distance": distance,
        "km_a_year": km * planned.trips[route] * distance,
    }
    return _filled(_frame(columns)).sort("km_a_year", descending=True, maintain_order=True)
