"""Landmarks (van Houwelingen 2007): jobs seen at random moments, with what was known of them then."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from grouptech.algorithms.timelines import Level, stamps
from grouptech.core.arrays import Floats, Ints
from grouptech.shop.clock import SECOND, WEEK, YEAR
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.methods.observed.shop_state import ShopState
from grouptech.studies.forecast.methods.observed.traffic import Traffic

NOMINAL = ("last operation", "previous operation", "resource", "part", "priority")
_AT_EVENT = (
    "running",
    "share",
    "last gap",
    "last duration",
    "repeats",
    "worked",
    "before operation",
    "distinct",
)
_PER_JOB = 8
_LEAST_AND_MOST = (5_000, 30_000)
_RECENT_SHARE = 0.25
_MOST_LEVELS = 200
_COUNTED_OPERATIONS = 24


@dataclass(frozen=True)
class Vocabulary:
    """The names that a model knows, commonest first."""

    operation: list[str]
    resource: list[str]
    part: list[str]
    priority: list[str]

    @classmethod
    def of(cls, history: History) -> "Vocabulary":
        columns = [*history.runs["operation", "resource"], *history.jobs["part", "priority"]]
        counted = [column.drop_nulls().alias("name").value_counts() for column in columns]
        ranked = [counts.sort("count", "name", descending=[True, False])["name"] for counts in counted]
        return cls(*(names.head(_MOST_LEVELS).to_list() for names in ranked))


class Snapshots(NamedTuple):
    names: Vocabulary
    jobs: Ints
    moments: Floats
    features: dict[str, Floats]

    @classmethod
    def of(cls, traffic: Traffic, names: Vocabulary, jobs: Ints, moments: Floats) -> "Snapshots":
        # With the date as a feature, trees tell old ways of working from new, and forecast with the newest.
        dates = {"date": moments, "time of year": moments % YEAR}
        features = describe(traffic.history, names, jobs, moments) | route_features(traffic, jobs, moments)
        return cls(names, jobs, moments, features | dates)

    @classmethod
    def for_training(cls, traffic: Traffic, rng: Generator) -> "Snapshots":
        """More of the recent past than of the distant, with the features that vary."""
        history, span = traffic.history, traffic.history.now - traffic.history.since
        half_life = max(span * _RECENT_SHARE, 3 * float(np.median(history.lead_times)), SECOND)
        count = int(np.clip(_PER_JOB * history.jobs.height, *_LEAST_AND_MOST))
        seen = cls.of(traffic, Vocabulary.of(history), *draw_snapshots(history, count, rng, half_life))
        varying = [
            name
            for name, values in seen.features.items()
            if len(values) and np.fmax.reduce(values) > np.fmin.reduce(values)
        ]
        return seen._replace(
            features=seen.only([name for name in varying if name != "time of year" or span >= 2 * YEAR])
        )

    def only(self, features: list[str]) -> dict[str, Floats]:
        """A saved model may ask for features that this log lacks."""
        return {name: self.features.get(name, np.full(len(self.jobs), np.nan)) for name in features}


def draw_snapshots(
    history: History, count: int, rng: Generator, half_life: float = np.inf
) -> tuple[Ints, Floats]:
    """Jobs and moments, evenly over the time that jobs were open, but thinner the longer ago it was."""
    release = history.jobs["release"].to_numpy()
    begin = np.maximum(release, history.since)
    length = np.maximum(history.jobs["finish"].fill_null(history.now).to_numpy() - begin, 0) * history.whole
    if not length.sum():
        return np.empty(0, np.int64), np.empty(0)
    jobs = _spread(length, 4 * count, rng)
    ages = length[jobs] * rng.random(len(jobs))
    # Thinning goes by what was known at the moment: going by a job's end would favour some outcomes.
    recency = 0.1 + 0.5 ** ((history.now - begin[jobs] - ages) / half_life)
    # A few forgotten orders would otherwise fill the sample.
    old_age = 2 * np.quantile(length[length > 0], 0.9)
    kept = _spread(recency / np.maximum(ages / old_age, 1) ** 2, count, rng)
    jobs, moments = jobs[kept], (begin[jobs] + ages)[kept]
    # Some are seen just before their release, which is how an order to be quoted looks.
    fresh = (rng.random(count) < 0.04) & (release[jobs] >= history.since)
    return jobs, np.where(fresh, release[jobs] - SECOND / 2, moments)


def _spread(weights: Floats, count: int, rng: Generator) -> Ints:
    """`count` rows in proportion to their weights, evenly spaced."""
    totals = np.cumsum(weights)
    marks = (np.arange(count) + rng.random()) / count * totals[-1]
    rows: Ints = np.searchsorted(totals, marks).clip(max=len(totals) - 1)
    return rows


def describe(history: History, names: Vocabulary, jobs: Ints, moments: Floats) -> dict[str, Floats]:
    """The features of each job at its moment. NOMINAL ones are codes; NaN is unknown."""
    events = events_of(history, names, jobs)
    at = {column.name: column.to_numpy() for column in events}
    first = np.searchsorted(at["job"], jobs)
    row = np.maximum(
        np.searchsorted(stamps(at["job"], at["time"]), stamps(jobs, moments), "right") - 1, first
    )
    facts = history.jobs
    release, finish = facts["release"].to_numpy(), history.finishes
    features = {
        "last operation": at["operation"][row],
        "previous operation": at["previous"][row],
        "resource": at["resource"][row],
        "part": _codes(facts["part"], names.part).to_numpy()[jobs],
        "priority": _codes(facts["priority"], names.priority).to_numpy()[jobs],
        "quantity": facts["quantity"].to_numpy()[jobs],
        "age": np.maximum(moments - release[jobs], 0),
        "idle": np.maximum(moments - at["time"][row], 0),
        "in operation": np.maximum(moments - at["entered"][row], 0),
        "overdue": moments - facts["due"].to_numpy()[jobs],
        "time of week": moments % WEEK,
        "last event's hour": at["time"][row] % 24,
        "events": (row - first).astype(float),
        "open jobs": Level(np.zeros(len(release), np.int64), release, finish).at(
            np.zeros_like(jobs), np.minimum(moments, history.now)
        ),
    }
    features |= {name: at[name][row] for name in _AT_EVENT}
    for code, name in enumerate(names.operation[:_COUNTED_OPERATIONS]):
        rows = np.flatnonzero((at["operation"] == code) & (at["running"] == 0))
        features[f"runs of {name}"] = (
            np.searchsorted(rows, row, "right") - np.searchsorted(rows, first)
        ).astype(float)
    return features


def route_features(traffic: Traffic, jobs: Ints, moments: Floats) -> dict[str, Floats]:
    return ShopState(traffic).outlook(jobs, moments) if traffic.routed.any() else {}


def _codes(column: pl.Series, known: list[str]) -> pl.Series:
    return column.replace_strict(known, range(len(known)), default=len(known), return_dtype=pl.Float64)


def events_of(history: History, names: Vocabulary, jobs: Ints) -> pl.DataFrame:
    """Releases, starts and ends of some jobs, by job and time, each with what was known once it had happened."""
    asked = pl.lit(np.bincount(jobs, minlength=history.jobs.height) > 0).gather("job")
    runs = history.runs.with_row_index("run").filter(asked)
    runs = runs.with_columns(
        operation=_codes(runs["operation"], names.operation),
        resource=_codes(runs["resource"], names.resource),
    )
    common = ("job", "run", "operation", "resource")
    ends = runs.drop_nulls("end").select(
        *common, "share", time="end", running=0.0, duration=pl.col("end") - pl.col("start")
    )
    under_way = (pl.col("start") < pl.col("end").fill_null(np.inf)) & history.shows_running
    starts = runs.filter(under_way).select(*common, time="start", running=1.0)
    releases = history.jobs.select(job=pl.int_range(pl.len()), time="release", running=0.0).filter(asked)
    events = pl.concat([releases, starts, ends], how="diagonal").sort(
        "job", "time", "run", maintain_order=True
    )
    time, operation = pl.col("time"), pl.col("operation")
    follows = pl.col("run").is_not_null()
    enters = ~follows | operation.ne_missing(operation.shift())
    number = pl.int_range(pl.len())
    unseen_work = pl.col("duration").fill_null(0) * (pl.col("running").shift() == 0)

    def since_release(values: pl.Expr) -> pl.Expr:
        total = values.cum_sum()
        return (total - pl.when(~follows).then(total).forward_fill()).cast(pl.Float64).round(4)

    events = events.with_columns(entered=pl.when(enters).then(time).forward_fill())
    return events.select(
        "job", "time", "operation", "resource", "running", "share", "entered",
        previous=pl.when(enters).then(pl.when(follows).then(operation.shift()).fill_null(np.nan)).forward_fill(),
        repeats=(number - pl.when(enters).then(number).forward_fill()).cast(pl.Float64),
        worked=since_release(pl.col("duration").fill_null(0)),
        distinct=since_release(pl.struct("job", "operation").is_first_distinct().cast(pl.Int64)),
        **{
            "last gap": pl.when(follows).then(time - time.shift() - unseen_work),
            "last duration": pl.col("duration"),
            "before operation": pl.col("entered") - pl.when(~follows).then(time).forward_fill(),
        },
    )  # fmt: skip
