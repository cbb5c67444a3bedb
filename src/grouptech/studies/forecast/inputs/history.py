"""What is known about the shop at one moment."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from grouptech.algorithms.timelines import running_max
from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.core.messages import _
from grouptech.shop.clock import SECOND, WEEK, Clock
from grouptech.studies.forecast.inputs.window import begun_before, window_start
from grouptech.tables.sheet import Sheet, Table

_ENOUGH_RUNS = 200_000
_MOST_RUNS = 800_000


@dataclass(frozen=True)
class History:
    """Times are in hours. A job is one part of one order; `job` is its row in `jobs`.

    `jobs`: `order, part, quantity, priority, release, due` and `finish`, null while it is open. A job that left the
    flow unfinished has a reason in `aside` (dead, hold, no route or cancelled), and its last report as `finish`.
    Its order may give a `customer`, a `value`, an `erp_finish`, and `ready`: when a hold or a wait for material ends.
    `runs`, by job and then time: `job, operation, resource, start, end, begun` (the start, or else the end),
    `share` (of the job's pieces that are through the operation, null if not counted), `marker` (no work,
    such as a release), `step` (the row of `routings`, or -1) and the log's `row`.
    `routings`: `part, station, outside, setup, time`. `downtime`: `resource, start, end`.
    """

    jobs: pl.DataFrame
    runs: pl.DataFrame
    routings: pl.DataFrame
    downtime: pl.DataFrame
    now: float
    since: float
    """From here on, the record is whole."""
    clock: Clock
    shows_running: bool
    """The log lists operations that are under way, and not only completed ones."""
    calendar: pl.DataFrame | None = None
    copies: dict[str, int] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    """The station of each machine that the user calls interchangeable with others."""
    operators: Table | None = None

    def until(self, moment: float) -> "History":
        """What an export at `moment` would have held. Jobs are in order of release, so they keep their rows."""
        runs = known_at(self.runs, moment, "begun" if self.shows_running else "end")
        jobs = self.jobs.filter(pl.col("release") <= moment).with_columns(ready=pl.lit(None, pl.Float64))
        return replace(
            self,
            jobs=jobs.with_columns(finish=pl.when(pl.col("finish") <= moment).then("finish")),
            runs=runs.with_columns(share=pl.when(pl.col("end").is_not_null()).then("share")),
            downtime=known_at(self.downtime, moment, "start"),
            now=moment,
        )

    def recent(self) -> "History":
        """From the start of the export's window, and without the orders that ended long before it."""
        history = replace(self, since=max(self.since, window_start(self.since, self.ends, self.now)))
        if self.runs.height <= _ENOUGH_RUNS:
            return history
        # Old orders add time and say little about the shop as it is, but a backtest needs several lead times.
        begun = np.sort(self.runs["begun"].to_numpy())
        wanted = min(begun[-_ENOUGH_RUNS], self.now - 10 * self.mean_lead_time)
        since = float(max(wanted, begun[-_MOST_RUNS:][0], history.since))
        needed = (pl.col("finish") >= since).fill_null(True) | pl.col("aside").is_not_null()
        return replace(self.only(self.jobs.select(needed.any().over("order")).to_series()), since=since)

    def set_aside(self, reasons: pl.Series) -> "History":
        """Take the open jobs that have a reason out of the flow. The work that they have had still counts as load."""
        job = pl.col("job")
        seen = self.runs.group_by("job").agg(seen=pl.coalesce("end", "begun").max())
        jobs = self.jobs.with_columns(job=pl.int_range(pl.len())).join(
            seen, on="job", how="left", maintain_order="left"
        )
        reason = pl.when(pl.col("finish").is_null()).then(reasons)
        jobs = jobs.with_columns(
            aside=pl.coalesce("aside", reason),
            finish=pl.when(reason.is_not_null()).then(pl.coalesce("seen", "release")).otherwise("finish"),
        )
        # A run that nobody closed holds no machine once its job is gone.
        gone = (
            pl.lit(jobs["finish"].is_not_null()).gather(job)
            & pl.col("end").is_null()
            & job.is_last_distinct()
        )
        return replace(
            self, jobs=jobs.drop("job", "seen"), runs=self.runs.with_columns(marker=pl.col("marker") | gone)
        )

    def only(self, keep: pl.Series) -> "History":
        runs = self.runs.filter(keep.gather(self.runs["job"]))
        numbers = keep.cum_sum().cast(pl.Int64) - 1
        return replace(
            self, jobs=self.jobs.filter(keep), runs=runs.with_columns(job=numbers.gather(runs["job"]))
        )

    @property
    def open_jobs(self) -> Ints:
        return np.flatnonzero(self.jobs["finish"].is_null().to_numpy())

    @cached_property
    def finishes(self) -> Floats:
        """Infinite for an open job."""
        return self.jobs["finish"].fill_null(np.inf).to_numpy()

    @cached_property
    def in_flow(self) -> Flags:
        return self.jobs["aside"].is_null().to_numpy()

    @property
    def ends(self) -> Floats:
        """The moments at which jobs finished, sorted."""
        return np.sort(self.finishes[self.in_flow & np.isfinite(self.finishes)])

    @cached_property
    def whole(self) -> Flags:
        """The jobs to learn from: in the flow, and not begun before the log."""
        return self.in_flow & ~begun_before(self.jobs, self.runs)

    @cached_property
    def orders(self) -> pl.DataFrame:
        """`order, part, release, due, aside` and `finish`, which is its last part's, and infinite while it is open."""
        aside = pl.col("aside")
        # One part that is cancelled, or looks dead beside others that move, does not stop the order.
        stops = aside.is_in(["hold", "no route"]) | aside.is_not_null().all()
        stops |= (aside == "dead") & pl.col("finish").is_not_null().all()
        return self.jobs.group_by("order", maintain_order=True).agg(
            pl.col("part").replace("", None).drop_nulls().str.join("; ").replace("", None),
            pl.col("release").min(),
            pl.col("due").max(),
            pl.col("ready", "customer", "value", "erp_finish").first(),
            pl.col("finish").fill_null(np.inf).max(),
            aside.filter(stops).max(),
        )

    @cached_property
    def pauses(self) -> pl.DataFrame:
        """For each run: `job, operation, share`, when the job was last `seen`, and the `pause` until its next."""
        seen, job = pl.lit(highest_so_far(self.runs, pl.coalesce("end", "begun"))), pl.col("job")
        pause = pl.when(job.shift(-1) == job).then((pl.col("begun").shift(-1) - seen).clip(0))
        return self.runs.select("job", "operation", "share", seen=seen, pause=pause)

    def facts_of(self, orders: pl.Series) -> pl.DataFrame:
        return orders.to_frame().join(self.orders, on="order", how="left", maintain_order="left")

    @cached_property
    def machines(self) -> pl.Series:
        """Every name that the user may call a machine by."""
        return machine_names(self.runs, self.routings, self.groups)

    @cached_property
    def ready(self) -> Floats:
        """For each job, the moment until which it is held or waits for material; minus infinity if none is to come."""
        ready = self.jobs["ready"].fill_null(-np.inf).to_numpy()
        return np.where(ready > self.now, ready, -np.inf)

    def moments_seen(self, jobs: Ints) -> Floats:
        """Now; or for a job that is not released yet, the moment just before it is."""
        moments: Floats = np.maximum(self.now, self.jobs["release"].to_numpy()[jobs] - SECOND / 2)
        return moments

    @property
    def lead_times(self) -> Floats:
        """Of the finished jobs."""
        return (self.jobs["finish"] - self.jobs["release"]).filter(self.whole).drop_nulls().to_numpy()

    @property
    def mean_lead_time(self) -> float:
        """With open jobs counted up to now."""
        return float(np.mean((np.minimum(self.finishes, self.now) - self.jobs["release"].to_numpy()).clip(0)))

    @property
    def horizon(self) -> float:
        """No date is given further ahead than this many hours: the log says nothing about longer waits."""
        first, last = (float(self.jobs["release"][row]) for row in (0, -1))
        return max(3 * (self.now - min(self.since, first)), 26 * WEEK) + max(last - self.now, 0)


def highest_so_far(rows: pl.DataFrame, values: pl.Expr, by: str = "job") -> pl.Series:
    """`cum_max().over(by)` for rows that are sorted by it. Polars is slow with many small groups."""
    columns = rows.select(values.cast(pl.Float64).alias("values"), pl.col(by).cast(pl.Int64))
    return pl.Series(running_max(*(column.to_numpy(writable=True) for column in columns)), nan_to_null=True)


def as_codes(names: pl.Series) -> pl.Series:
    """A number from 1 for each name, and 0 for none. A dense rank would sort all the text."""
    known = pl.Enum(names.drop_nulls().unique(maintain_order=True))
    return (names.cast(known).to_physical().cast(pl.Int64) + 1).fill_null(0)


def machine_names(runs: pl.DataFrame, steps: pl.DataFrame, groups: dict[str, str]) -> pl.Series:
    grouped = pl.Series([*groups, *groups.values()], dtype=pl.String)
    return pl.concat([runs["resource"].unique(), steps["station"], grouped]).drop_nulls().unique().sort()


def known_at(periods: pl.DataFrame, moment: float, first_seen: str) -> pl.DataFrame:
    """The rows that had appeared by `moment`. Those still under way lose their end."""
    return periods.filter(pl.col(first_seen) <= moment).with_columns(
        end=pl.when(pl.col("end") <= moment).then("end")
    )


def account_for_rows(log: Sheet, history: History, recent: History) -> None:
    cancelled = history.jobs["aside"].eq_missing("cancelled").gather(history.runs["job"])
    log.leave_out(history.runs["row"].filter(cancelled), _("cancelled orders"))
    if recent.runs.height < history.runs.height:
        old = history.runs["row"].filter(~history.runs["row"].is_in(recent.runs["row"].implode()))
        log.leave_out(old, _("orders that finished long ago"))
