"""The quote's tables, sentences, picture and first page."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, ngettext, note, sentences
from grouptech.report import Decision, KeyFigure, Metric, Ranges
from grouptech.studies.forecast.methods.planning.quotes import KEPT, Quote
from grouptech.studies.forecast.methods.planning.trials import Trials
from grouptech.studies.forecast.report.decision import past_record
from grouptech.studies.forecast.report.week import Tables, moved_orders

_MOST_DRAWN = 25
# Where queues go by due date, a date may fail though an earlier one holds.
_UNSAFE = (pl.col("wanted").is_not_null() & pl.col("latest_release").is_null()).alias("unsafe")


def quote_tables(trials: Trials, quotes: list[Quote], refused: pl.DataFrame) -> Tables:
    moments, dates = trials.traffic.history.clock.moments, np.array([quote.dates for quote in quotes])
    lines = pl.concat(quote.lines for quote in quotes)
    asked = lines.group_by("enquiry", maintain_order=True).agg(
        pl.col("part").str.join("; "), pl.col("quantity").sum(), pl.col("wanted").min()
    )
    table = asked.select(
        "enquiry",
        "part",
        "quantity",
        *(
            moments(column).alias(f"date_{100 * share:.0f}")
            for share, column in zip(KEPT, dates.T, strict=True)
        ),
        wanted=moments(asked["wanted"].to_numpy()),
        on_time_chance=pl.Series([quote.on_time for quote in quotes]).fill_nan(None).round(2),
        latest_release=moments(np.array([quote.latest_release for quote in quotes])),
        displaced=pl.Series(
            [quote.outcome.made_late if quote.outcome else [] for quote in quotes], dtype=pl.List(pl.String)
        ),
        days_lost=pl.Series(
            [quote.outcome and max(-quote.outcome.days.sum(), 0.0) for quote in quotes], dtype=pl.Float64
        ).round(1),
        work_hours=pl.Series([quote.work for quote in quotes], dtype=pl.Float64).round(1),
    )
    _add_notes(
        trials,
        quotes,
        lines,
        table["enquiry"].filter(dates[:, 1] > trials.now + trials.traffic.history.horizon),
    )
    tables = {"quotes": table if table["wanted"].count() else table.drop("wanted", "on_time_chance")}
    tables |= {"unquoted": refused} if refused.height else {}
    displaced = [
        moved_orders(quote.outcome)
        .filter(effect="made late")
        .select(pl.lit(name).alias("enquiry"), "order", "due", pl.col("^(finish|chance)_.*$"))
        for name, quote in zip(table["enquiry"], quotes, strict=True)
        if quote.outcome and quote.outcome.made_late
    ]
    return tables | ({"displaced_orders": pl.concat(displaced)} if displaced else {})


def _add_notes(trials: Trials, quotes: list[Quote], lines: pl.DataFrame, far: pl.Series) -> None:
    if names := [quote.lines["enquiry"][0] for quote in quotes if quote.outcome is None]:
        note(
            _(
                "No route is known for the parts of these enquiries, so their dates go by past orders, and the "
                "orders that they displace are not known: {names}. Add --routings.",
                names=listing(names),
            )
        )
    if len(far):
        note(
            _(
                "These enquiries end further ahead than the log can tell, so their dates are rough: {names}.",
                names=listing(far),
            )
        )
    unlike = lines.filter(pl.col("part").str.to_lowercase() != pl.col("made_as").str.to_lowercase())
    if pairs := [
        f"{part} = {like}"
        for part, like in unlike.select("part", "made_as").unique(maintain_order=True).rows()
    ]:
        note(_("These parts take the route and the times of another: {names}.", names=listing(pairs)))
    if not np.isfinite(trials.due).any():
        note(_("No open order has a due date, so none counts as displaced. Add --orders."))


def key_figures(quotes: pl.DataFrame) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {"enquiries": quotes.height}
    if "wanted" in quotes.columns:
        metrics["wanted_dates_missed"] = quotes.filter(_UNSAFE).height
    return metrics | {"displacing_enquiries": int((quotes["displaced"].list.len() > 0).sum())}


def headline(quotes: pl.DataFrame, refused: pl.DataFrame) -> str:
    found = [
        _("{enquiry} is ready by {date} 8 times in 10.", enquiry=name, date=date.date())
        for name, date in quotes.select("enquiry", "date_80").drop_nulls().head(3).rows()
    ]
    found += _without_a_date(quotes, refused)
    if "wanted" in quotes.columns and len(names := quotes.filter(_UNSAFE)["enquiry"]):
        found.append(_("The wanted date is not safe for {names}.", names=listing(names)))
    if len(names := quotes.filter(pl.col("displaced").list.len() > 0)["enquiry"]):
        found.append(_("Taking {names} would make other orders late.", names=listing(names)))
    return sentences(*found)


def _without_a_date(quotes: pl.DataFrame, refused: pl.DataFrame) -> list[str]:
    found = []
    if len(names := quotes.filter(pl.col("date_80").is_null())["enquiry"]):
        found.append(
            _(
                "No date holds 8 times in 10 for {names}: the shop works by due date, and is too far behind. "
                "The later the promise, the more orders go first.",
                names=listing(names),
            )
        )
    if len(names := refused["enquiry"].unique(maintain_order=True)):
        found += [_("Not quoted: {names}.", names=listing(names)), refused["reason"][0]]
    return found


def picture(quotes: pl.DataFrame) -> Ranges:
    shown, wanted = quotes.drop_nulls("date_80").head(_MOST_DRAWN), "wanted" in quotes.columns
    return Ranges(
        title=_("The dates to quote"),
        caption=_(
            "The dot is kept 80 times in 100, the bar's left end 50 times, and its right end 95 times."
        ),
        names=shown["enquiry"],
        low=shown["date_50"],
        middle=shown["date_80"],
        high=shown["date_95"].fill_null(shown["date_80"]),
        middle_title=_("Kept 80 in 100"),
        marks={_("Wanted"): shown["wanted"]} if wanted else {},
        alert=shown.select(_UNSAFE).to_series() if wanted else None,
    )


def decision(trials: Trials, quotes: pl.DataFrame) -> Decision:
    trust = [
        *past_record(trials.model),
        _("Each enquiry is quoted as if it alone were taken, with no priority over other orders."),
    ]
    if trials.replay and trials.replay.habits.rule == "due":
        trust.append(
            _("The shop works by due date, so each date holds for an order that is entered as due that day.")
        )
    if not quotes["date_80"].count():
        figures = [KeyFigure(_("Enquiries"), f"{quotes.height:,}")]
        return Decision(_("Promise no date until the shop has caught up."), figures, trust)
    first, metrics = quotes.row(0, named=True), key_figures(quotes)
    if quotes.height == 1:
        titles = {
            "date_50": _("Kept 50 in 100"),
            "date_80": _("Kept 80 in 100"),
            "date_95": _("Kept 95 in 100"),
        }
        figures = [KeyFigure(title, str(first[name].date())) for name, title in titles.items() if first[name]]
        figures.append(
            KeyFigure(_("Orders made late"), str(len(first["displaced"])), listing(first["displaced"], 2))
        )
        return Decision(
            _("Quote {date} for {enquiry}.", date=first["date_80"].date(), enquiry=first["enquiry"]),
            figures,
            trust,
        )
    soonest, last = (str(date.date()) for date in quotes["date_80"].drop_nulls().sort().gather([0, -1]))
    figures = [
        KeyFigure(_("Enquiries"), f"{quotes.height:,}"),
        KeyFigure(_("First date to quote"), soonest, _("the last is {date}", date=last)),
        KeyFigure(_("Would make other orders late"), f"{metrics['displacing_enquiries']:,}"),
    ]
    if missed := metrics.get("wanted_dates_missed"):
        figures.append(KeyFigure(_("Wanted dates that are not safe"), f"{missed:,}"))
        advice = ngettext(
            "Offer a later date for {count} enquiry.",
            "Offer later dates for {count:,} enquiries.",
            int(missed),
        )
        return Decision(advice, figures, trust)
    return Decision(_("Quote the dates that are kept 80 times in 100."), figures, trust)
