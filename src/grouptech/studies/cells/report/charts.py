"""The pictures of a plan."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.core.arrays import Ints
from grouptech.core.messages import _, flag
from grouptech.report import Bars, Block, Chart, Dendrogram, Matrix, Network, Plot, Series
from grouptech.shop.cell_plan import Plan
from grouptech.shop.incidence import cross_totals, ranks, spans_of
from grouptech.shop.model import Shop
from grouptech.studies.cells.methods.classic.orderings import Ordering
from grouptech.studies.cells.methods.layout import Layout
from grouptech.studies.cells.methods.outcome import Outcome, Trial
from grouptech.studies.cells.methods.scores import loads

_MOST_NODES = 30


def charts_of(layout: Layout, outcome: Outcome) -> Iterator[Chart]:
    plan, shop = layout.plan, layout.plan.shop
    machines, parts = np.arange(len(plan.places)), np.arange(len(shop.parts))
    caption = _("A mark for each machine that a part visits, in the order of the input.")
    ungrouped = _ordered(shop, machines, parts, _("Before grouping"), caption)
    yield from (_blocks(layout), ungrouped) if plan.cell_count else [replace(ungrouped, technical=False)]
    if outcome.ordering is not None:
        yield _of_method(outcome.plan, outcome.ordering)
    if shop.ordered and shop.moves.trips.any():
        yield from [_between_cells(layout)] if plan.cell_count else []
        yield _from_to(layout)
    if shop.operations.hours is not None:
        yield _load(layout)
    if len(outcome.curve) > 1 and shop.moves.trips.any():
        yield _size_curve(outcome, plan)
    if shop.quantity is not None and shop.quantity.any():
        yield _pareto(shop)


def _of_method(plan: Plan, ordering: Ordering) -> Chart:
    machines, parts, tree = ordering
    if tree is None or len(machines) < 2:
        caption = _("The order that the method gives, before it is cut into cells.")
        parts = np.arange(len(plan.families)) if parts is None else parts
        return _ordered(plan.shop, machines, parts, _("The method's order"), caption)
    cut = np.diff(plan.places[machines]) != 0
    low, high = tree.gaps[~cut].max(initial=0), tree.gaps[cut].min(initial=1)
    return Dendrogram(
        title=_("Similarity of the machines"),
        caption=_("Machines are joined at their Jaccard similarity. The line marks the cut into cells."),
        y_title=_("Similarity"),
        names=plan.shop.named(np.sort(machines)),
        linkage=tree.linkage,
        cut=(low + high) / 2 if low <= high else None,
        technical=True,
    )


def _line_spans(layout: Layout) -> list[tuple[int, int]]:
    return spans_of(np.array([len(line) for line in layout.lines]))


def _blocks(layout: Layout) -> Matrix:
    plan = layout.plan
    spans = [*spans_of(plan.family_sizes)[:-1], (0, len(layout.parts))]
    named = zip([*layout.spoken(np.arange(plan.width - 1)), ""], _line_spans(layout), spans, strict=True)
    return Matrix(
        title=_("Machines and parts, cell by cell"),
        caption=_(
            "Each box is a cell; shared machines run across the bottom. An orange mark is a part that leaves its cell."
        ),
        x_title=_("Parts"),
        row_names=layout.full_names(layout.stations),
        column_names=plan.shop.parts.gather(layout.parts),
        rows=ranks(layout.stations)[plan.one_stations],
        columns=ranks(layout.parts)[plan.shop.ones.part],
        blocks=[Block(name, *down, *across) for name, down, across in named if down[1] > down[0]],
    )


def _ordered(shop: Shop, machines: Ints, parts: Ints, title: str, caption: str) -> Matrix:
    rows = np.full(len(shop.machines), -1)
    rows[machines] = np.arange(len(machines))
    shown = rows[shop.ones.machine] >= 0
    return Matrix(
        title=title,
        caption=caption,
        x_title=_("Parts"),
        row_names=shop.named(machines),
        column_names=shop.parts.gather(parts),
        rows=rows[shop.ones.machine[shown]],
        columns=ranks(parts)[shop.ones.part[shown]],
        technical=True,
    )


def _from_to(layout: Layout) -> Matrix:
    flows, names = layout.flows[np.ix_(layout.stations, layout.stations)], layout.full_names(layout.stations)
    rows, columns = np.nonzero(flows)
    return Matrix(
        title=_("From-to chart"),
        caption=_(
            "Each cell's machines stand in the order with the least backtracking. Inside a box, a mark below the "
            "diagonal is a backward move."
        ),
        x_title=_("To"),
        y_title=_("From"),
        row_names=names,
        column_names=names,
        rows=rows,
        columns=columns,
        values=flows[rows, columns],
        blocks=[
            Block(name, *span, *span) for name, span in zip(layout.names, _line_spans(layout), strict=False)
        ],
        technical=True,
    )


def _between_cells(layout: Layout) -> Network:
    plan = layout.plan
    start, end = plan.move_places
    flows = cross_totals(
        start % plan.width, end % plan.width, plan.shop.moves.trips, (plan.width, plan.width)
    )
    traffic = flows.sum(axis=0) + flows.sum(axis=1)
    busiest = np.sort(np.argsort(-traffic, kind="stable")[: min(_MOST_NODES, np.count_nonzero(traffic))])
    return Network(
        title=_("Flow between cells"),
        caption=_("The thicker an arrow, the more moves it carries. The busiest cells are shown."),
        names=layout.spoken(busiest),
        flows=flows[np.ix_(busiest, busiest)],
        sizes=traffic[busiest],
    )


def _load(layout: Layout) -> Bars:
    plan = layout.plan
    shares = loads(plan)
    rated = not np.isnan(shares).all()
    amounts = shares if rated else plan.workloads
    known = np.flatnonzero(~np.isnan(amounts))
    order = known[np.argsort(-amounts[known], kind="stable")]
    places = layout.spoken(plan.stations.place[order])
    return Bars(
        title=_("Load") if rated else _("Hours of work"),
        caption=_("Hours of work as a share of the hours available, the highest first.")
        if rated
        else _(
            "Give the hours available, in a machine table or with --hours, to see the load against capacity."
        ),
        names=[
            f"{name} ({place})"
            for name, place in zip(layout.station_names.gather(order), places, strict=True)
        ],
        series={_("Load"): amounts[order]},
        limit=1 if rated else None,
        percent=rated,
    )


def _size_curve(outcome: Outcome, plan: Plan) -> Plot:
    shares = {limit: trial.inside_share or 0 for limit, trial in outcome.curve.items()}
    series = [Series(_("Best plan found"), list(shares), list(shares.values()))]
    if outcome.limit and not outcome.remedies:
        series.append(Series(_("This plan"), [outcome.limit], [Trial.of(plan).inside_share], "chosen"))
    return Plot(
        title=_("Moves against cell size"),
        caption=_(
            "Larger cells keep more moves inside. The line is before any machine is bought or split. "
            "To take another size, set {option}.",
            option=flag(outcome.limit_name),
        ),
        x_title=_("Most physical machines in a cell")
        if outcome.limit_name == "max_copies"
        else _("Most machines in a cell"),
        y_title=_("Moves inside a cell"),
        series=series,
        percent="left",
        log_x=max(shares) > 50,
    )


def _pareto(shop: Shop) -> Plot:
    assert shop.quantity is not None
    order = np.argsort(-shop.quantity, kind="stable")
    names = shop.parts.gather(order)
    x: pl.Series | Ints = names if len(order) <= 40 else np.arange(1, len(order) + 1)
    series = [Series(_("Quantity"), x, shop.quantity[order], "bars", names)]
    for name, amounts in ((_("Share of all pieces"), shop.quantity), (_("Share of revenue"), shop.revenue)):
        if amounts is not None and amounts.any():
            series.append(Series(name, x, np.cumsum(amounts[order]) / amounts.sum(), right_axis=True))
    return Plot(
        title=_("Parts by quantity"),
        caption=_("The few parts on the left make most of the pieces, and so shape the cells."),
        x_title=_("Parts, largest quantity first"),
        y_title=_("Quantity"),
        series=series,
        percent="right",
        technical=True,
    )
