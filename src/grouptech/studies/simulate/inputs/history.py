"""What a log shows of today's shop: the lead times of its orders."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, note
from grouptech.shop.clock import WEEK, Clock
from grouptech.shop.model import Shop
from grouptech.shop.routings.reader import Routings
from grouptech.shop.working_hours import Calendar
from grouptech.studies.simulate.inputs.shifts import in_hours
from grouptech.tables import Table, match_names

FEWEST_ORDERS = 20


class History(NamedTuple):
    """The orders that the log shows whole, as they began."""

    lead_times: Floats
    parts: Ints
    """-1 where the log does not name one of the routings'."""
    since: Literal["release", "start", "end"]
    """Lead times run from the release, or from this moment of the first operation."""
    pace: float
    """Orders an hour."""


def history_of(log: Table, shop: Shop) -> History | None:
    """Orders near either end of the log are left out, long or short: of those, it holds only the quick ones whole."""
    part = pl.col("part").drop_nulls().first() if "part" in log else pl.lit(None, pl.String)
    orders = (
        _moments(log)
        .filter(pl.col("status").ne_missing("cancelled"))
        .group_by("order", maintain_order=True)
        .agg(pl.col("release", "start", "end").min(), last=pl.col("end").max(), part=part)
        .drop_nulls("last")
    )
    since: Literal["release", "start", "end"] = "end"
    if orders["release"].count() > 0.9 * orders.height:
        since = "release"
    elif orders["start"].count() > 0.9 * orders.height:
        since = "start"
    began, lead = pl.col(since), pl.col("last") - pl.col(since)
    margin = lead.quantile(0.98)
    first = pl.col("end").min() + (0 if since == "release" else margin / 2)
    whole = orders.filter(began >= first, began <= pl.col("last").max() - margin, lead >= 0).sort(since)
    if (
        whole.height < FEWEST_ORDERS
        or not whole.select((lead.sum() > 0) & (began.max() > began.min())).item()
    ):
        note(
            _(
                "The log shows fewer than {count} orders from beginning to end, so nothing was checked against it. "
                "Export several lead times of history.",
                count=FEWEST_ORDERS,
            )
        )
        return None
    names = whole["part"]
    if names.count():
        names = match_names(names, shop.parts, source=_("the log"), target=_("the routings"))
    parts = names.replace_strict(shop.parts, range(len(shop.parts)), default=-1, return_dtype=pl.Int64)
    pace = (whole.height - 1) / float(np.ptp(whole[since].to_numpy()))
    return History(whole.select(lead).to_series().to_numpy(), parts.fill_null(-1).to_numpy(), since, pace)


def logged_span(log: Table) -> float:
    """The hours from the log's first moment to its last."""
    runs = _moments(log)
    return max(float(np.ptp(pl.concat([runs["start"], runs["end"]]).drop_nulls().to_numpy())), 1.0)


def in_working_hours(routes: Routings, shifts: pl.DataFrame | None) -> Routings:
    """Routings from a log, without the nights and days off that its runs span."""
    if "order" not in routes.frame or "time" not in routes.frame:
        return routes
    if shifts is None:
        note(
            _(
                "Each logged run counts as work from its start to its end. To leave out nights, add --calendar."
            )
        )
        return routes
    runs = _moments(routes.table).drop_nulls(["start", "end"])
    runs = runs.with_columns(machine="resource" if "resource" in routes.table else "operation")
    first, last = runs["start"].to_numpy().min(), runs["end"].to_numpy().max()
    calendar, shares = Calendar(in_hours(shifts), (first // WEEK - 1) * WEEK, last + WEEK), []
    for (machine,), own in runs.drop_nulls("machine").group_by("machine"):
        hours = calendar.of([str(machine)])
        worked = hours.worked(own["end"].to_numpy()) - hours.worked(own["start"].to_numpy())
        share = pl.col("worked").sum() / (pl.col("end") - pl.col("start")).sum()
        shares.append(own.with_columns(worked=worked).group_by("order", "machine").agg(share=share))
    frame = routes.frame.join(pl.concat(shares), on=["order", "machine"], how="left", maintain_order="left")
    # A run that lies wholly outside the calendar was overtime.
    share = pl.when(pl.col("share").is_between(1e-9, 1)).then("share").otherwise(1)
    return replace(routes, frame=frame.with_columns(pl.col("time") * share).drop("share"))


def _moments(log: Table) -> pl.DataFrame:
    return log.frame.with_columns(Clock().column(log.frame, role) for role in ("release", "start", "end"))
