"""The kinds of chart, as plain data. Give raw names and full data: drawing escapes, thins and bins."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import polars as pl
from numpy.typing import NDArray

from grouptech.core.messages import KEYWORDS, LANGUAGE, SPELLING, using
from grouptech.core.running import thread_count, workers

Values = Sequence[Any] | NDArray[Any] | pl.Series


@dataclass(kw_only=True)
class Chart:
    title: str
    caption: str = ""
    """One sentence on how to read the picture."""
    x_title: str = ""
    y_title: str = ""
    technical: bool = False
    """About the method rather than the decision: shown after the tables."""


class LazyCharts(Sequence[Chart]):
    """Charts that are worked out when a page first asks for them, in the words of the study's call."""

    def __init__(self, draw: Callable[[], Iterable[Chart]]) -> None:
        self._draw, self._language, self._threads = draw, LANGUAGE.get(), thread_count()
        self._keywords, self._spelling = KEYWORDS.get(), SPELLING.get()

    @cached_property
    def _charts(self) -> list[Chart]:
        with (
            using(LANGUAGE, self._language),
            using(KEYWORDS, self._keywords),
            using(SPELLING, self._spelling),
            workers(self._threads),
        ):
            return list(self._draw())

    def __getitem__(self, index: Any) -> Any:
        return self._charts[index]

    def __len__(self) -> int:
        return len(self._charts)


class Block(NamedTuple):
    """An outlined rectangle of a matrix: rows `top` to `bottom` and columns `left` to `right`, ends excluded."""

    name: str
    top: int
    bottom: int
    left: int
    right: int


@dataclass(kw_only=True)
class Matrix(Chart):
    """A sparse matrix in display order. Entries inside a block and outside get different colours."""

    row_names: Values
    column_names: Values
    rows: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[Any] | None = None
    blocks: Sequence[Block] = ()


@dataclass(kw_only=True)
class Heatmap(Chart):
    """A dense grid of numbers; NaN is blank. Negative values give a diverging scale."""

    row_names: Values
    column_names: Values
    values: NDArray[Any]
    value_title: str = ""
    texts: Sequence[Sequence[str]] | None = None
    """Short words to print in the boxes of a small grid."""


@dataclass(kw_only=True)
class Bars(Chart):
    """Horizontal bars, first name on top; several series are stacked. Only the first 60 are drawn."""

    names: Values
    series: Mapping[str, Values]
    limit: float | None = None
    """A line across the bars, such as 100% of capacity."""
    percent: bool = False


@dataclass
class Series:
    name: str
    x: Values
    y: Values
    style: Literal["line", "points", "bars", "guide", "chosen"] = "line"
    """A guide is a grey dashed line; chosen is a large marker."""
    texts: Values | None = None
    right_axis: bool = False


@dataclass(kw_only=True)
class Plot(Chart):
    """Lines, points or upright bars over numbers, dates or names."""

    series: Sequence[Series]
    percent: Literal["left", "right"] | None = None
    """The vertical axis that shows shares as percentages."""
    right_title: str = ""
    log_x: bool = False


@dataclass(kw_only=True)
class Ranges(Chart):
    """A middle value with its range for each name, over numbers or dates. Only the first 60 are drawn."""

    names: Values
    low: Values
    middle: Values
    high: Values
    middle_title: str = ""
    marks: Mapping[str, Values] = field(default_factory=dict)
    """More markers for each name, such as its due date; None is no marker."""
    alert: Values | None = None
    """True for the names to draw in the warning colour."""


@dataclass(kw_only=True)
class Dendrogram(Chart):
    """A tree from SciPy's linkage matrix, whose distances are 1 - similarity."""

    names: Values
    linkage: NDArray[Any]
    cut: float | None = None
    """The distance at which the tree was cut."""


@dataclass(kw_only=True)
class Network(Chart):
    """Named nodes on a ring, with arrows as thick as `flows[source, target]`."""

    names: Values
    flows: NDArray[Any]
    sizes: Values | None = None
