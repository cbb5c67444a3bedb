"""Shops so small that the week's answers can be worked out by hand."""

from datetime import date, timedelta

import polars as pl
import pytest

import grouptech as gt
from grouptech.examples.shop_log import OPENING
from grouptech.studies.forecast.inputs.changes import _ACTIONS
from grouptech.studies.forecast.methods.planning.promises import first_day_that_holds
from grouptech.studies.forecast.report.week import effect
from grouptech.tables import header_key


def at(hours):
    return OPENING + timedelta(hours=hours)


def table(*rows):
    return pl.DataFrame(rows, infer_schema_length=None)


def left(orders):
    return {order: round(hours, 1) for order, hours in orders.select("order", "remaining_hours").rows()}


@pytest.fixture(scope="module")
def sawing(log_of):
    """A shop from (order, release, due, start, end, machine) rows. Every order is four hours on a saw."""

    def sawing(rows, now, week=("Mon-Sun", "00:00", "24:00")):
        runs = [(order, "Saw", *run) for order, _release, _due, *run in rows if run[0] is not None]
        orders = [(order, "Bar", 10, at(release), at(due)) for order, release, due, *_run in rows]
        return {
            "log": log_of(runs, "resource"),
            "routings": pl.DataFrame({"part": ["Bar"], "machine": "Saw", "time": 0.4}),
            "orders": pl.DataFrame(orders, ["order", "part", "quantity", "release", "due"], orient="row"),
            "calendar": pl.DataFrame([week], ["weekday", "start", "end"], orient="row"),
            "as_of": at(now),
        }

    return sawing


@pytest.fixture(scope="module")
def two_saws(sawing):
    """At hour 300, A has run on Red for one hour and B on Blue for two. C and D wait."""
    past = [
        (f"{saw}{n}", 7 * n, 7 * n + 9, 7 * n, 7 * n + 4, saw) for n in range(42) for saw in ("Red", "Blue")
    ]
    running = [("A", 299, 310, 299, None, "Red"), ("B", 298, 310, 298, None, "Blue")]
    waiting = [("C", 299.1, 310, None, None, None), ("D", 299.2, 310, None, None, None)]
    return sawing(past + running + waiting, 300) | {"method": "replay"}


@pytest.mark.parametrize("given_as", ["what_if", "downtime"])
@pytest.mark.parametrize(
    ("saw", "start", "hours"),
    [
        ("Red", 300, [23, 2, 6, 10]),
        ("Blue", 300, [3, 22, 7, 11]),
        ("Red", 301, [22, 2, 6, 10]),
        ("Red", 315, [3, 2, 6, 7]),
    ],
)
def test_a_machine_that_is_down_stops_its_own_job_and_no_other(two_saws, given_as, saw, start, hours):
    stop = {"Machine": saw, "From": at(start), "Back At": at(320)}
    if given_as == "what_if":
        orders = gt.forecast_orders(**two_saws, what_if=table(stop | {"action": "down"})).scenario_orders[
            "What if"
        ]
    else:
        orders = gt.forecast_orders(**two_saws, downtime=table(stop)).orders
    assert left(orders) == dict(zip("ABCD", hours, strict=True))


def test_a_broken_machine_is_named_and_frees_its_operator(two_saws):
    down = table({"resource": "Red", "start": at(300), "end": at(320)})
    result = gt.forecast_orders(
        **two_saws, downtime=down, operators=table({"machine": "Saw", "operators": 1})
    )
    assert left(result.orders) == {"A": 23, "B": 2, "C": 6, "D": 10}
    assert "Red is down" in result.orders.filter(order="A")["reasons"][0]
    assert result.machines["status"].to_list() == ["partly down"]


@pytest.fixture(scope="module")
def days_only(sawing):
    """One saw from 8 to 16 on weekdays. Twelve orders wait from Friday of the fourth week."""
    starts = [24 * day + 8 for day in range(26) if day % 7 < 5]
    past = [(f"O{n}", start, start + 9, start, start + 4, "Saw") for n, start in enumerate(starts)]
    waiting = [(f"W{n}", 615 + n / 100, 24 * 33, None, None, None) for n in range(12)]
    return lambda now: sawing(past + waiting, now, ("Mon-Fri", "08:00", "16:00")) | {"method": "replay"}


def test_the_last_minutes_of_a_week_count_with_the_next_and_leave_no_time_to_arrange_overtime(days_only):
    result = gt.forecast_orders(**days_only(615.75), remedies=20)
    assert result.load.select("week", "capacity_hours").row(0) == (date(2026, 2, 2), 40.25)
    assert result.load["load_hours"].sum() == pytest.approx(48, abs=0.5)
    assert result.remedies.filter(action="overtime")["start"].min() == at(24 * 28 + 16)


def test_overtime_over_several_days_is_asked_about(days_only):
    inputs, monday = days_only(24 * 28), 24 * 28
    one_row = table({"action": "overtime", "start": at(monday + 16), "end": at(monday + 48 + 20)})
    with pytest.raises(gt.InputError, match=r"4 hours on each day.*52 hours on end") as asked:
        gt.forecast_orders(**inputs, what_if=one_row)
    last = [
        max(
            left(
                gt.forecast_orders(**inputs, what_if=one_row, **choice.options).scenario_orders["What if"]
            ).values()
        )
        for choice in asked.value.choices
    ]
    assert last == [96 + 12, 8 + 48]
    night = one_row.with_columns(end=at(monday + 24 + 2))
    assert gt.forecast_orders(**inputs, what_if=night).scenarios["days_gained"][0] > 0


def test_the_first_day_that_holds_is_found_or_none():
    assert first_day_that_holds(lambda due: min(due + 30, 1000.0), 0, 5000, 0) // 24 == 1000 // 24
    assert first_day_that_holds(lambda due: 10.0, 0, 5000, 0) // 24 == 0
    assert first_day_that_holds(lambda due: due + 1, 0, 5000, 0) is None


def test_where_queues_go_by_due_date_a_quote_holds_as_the_due_date(sawing):
    # Of each day's two orders, the later one is due sooner and goes first.
    past = [
        (f"O{day}-{n}", 24 * day + n / 10, 24 * day + due, 24 * day + start, 24 * day + start + 4, "Saw")
        for day in range(30)
        for n, (due, start) in enumerate([(5000, 0), (5010, 8), (5005, 4)])
    ]
    # Seven orders are overdue, and six more due on each of the next two days, which an early promise would not pass.
    dues = [700] * 7 + [730] * 6 + [760] * 6 + [2000] * 6
    inputs = sawing(past + [(f"W{n}", 719, due, None, None, None) for n, due in enumerate(dues)], 720)
    quote = gt.quote_dates(**inputs, enquiries=table({"enquiry": "E", "part": "Bar", "quantity": 10})).quotes
    assert quote["date_80"][0].date() == at(720 + 80).date()
    taken = {"order": "E", "part": "Bar", "quantity": 10, "release": at(720.01), "due": at(24 * 34 - 0.1)}
    orders = pl.concat([inputs["orders"], table(taken)])
    assert left(gt.forecast_orders(**inputs | {"orders": orders}, method="replay").orders)["E"] <= 80.1
    assert quote["latest_release"][0] is None


def test_a_bad_enquiry_is_set_aside_and_the_others_are_quoted(two_saws):
    rows = [("Good", "Bar", "10"), ("Large", "Bar", "0.1万"), ("New", "Rod", "5"), ("New", "Bar", "5")]
    rows += [("Absurd", "Bar", "1e12"), ("Vague", "Bar", "some")]
    enquiries = pl.DataFrame(rows, ["enquiry", "part", "quantity"], orient="row").with_columns(
        pl.lit("2026-06-30").alias("Customer Request Date")
    )
    inputs = {name: given for name, given in two_saws.items() if name != "method"}
    result = gt.quote_dates(**inputs, enquiries=enquiries)
    assert result.quotes.select("enquiry", "quantity", "on_time_chance").rows() == [
        ("Good", 10, 0.99),
        ("Large", 1000, 0.99),
    ]
    assert result.unquoted["enquiry"].to_list() == ["New", "Absurd", "Vague"]
    assert "Not quoted: New, Absurd, Vague" in result.headline


@pytest.mark.parametrize(
    ("header", "words"),
    [("Sched Finish", "the ERP's dates"), ("Sched Start", "the due dates"), ("Inspected", "the due dates")],
)
def test_only_a_planned_finish_is_scored_as_the_erps(two_saws, header, words):
    orders = two_saws["orders"].with_columns(pl.col("release").alias(header))
    promised = table({"order": "Red40", "promised": at(285)})
    assert words in gt.forecast_orders(**two_saws | {"orders": orders}, previous=promised).headline


def test_values_are_in_the_multiple_of_their_header(two_saws):
    orders = two_saws["orders"].with_columns(pl.lit(1.568).alias("订单金额(万元)"))
    assert set(gt.forecast_orders(**two_saws | {"orders": orders}).orders["value"]) == {15680}
    with pytest.raises(gt.InputError, match="must be a number"):
        gt.tables.read_sheet(table({"金额(万元)": "1.2万"}), gt.tables.Columns(), "orders").numbers(
            "金额(万元)"
        )


def test_the_headline_tells_of_the_scenario_that_is_recommended(two_saws):
    idle = [{"scenario": f"Idle {n}", "action": "expedite", "order": "A"} for n in range(3)]
    result = gt.forecast_orders(
        **two_saws, what_if=table(*idle, {"scenario": "Shut", "action": "down", "end": at(320)})
    )
    assert "Shut" in result.decision.recommendation and "Shut: about" in result.headline
    assert effect({"late_saved": 0.9, "late_saved_low": 0.9, "late_saved_high": 1.0}).endswith("(0 to 1)")


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_remedies_actions_are_read_back_as_they_are_shown(two_saws, lang):
    shown = gt.forecast_orders(**two_saws, lang=lang).labels["remedies.action"].words
    assert {action: _ACTIONS.get(header_key(word)) for action, word in shown.items()} == {a: a for a in shown}


@pytest.fixture(scope="module")
def washed(log_of):
    """Pins end at Deburr. Plates, of which there are few, go on to Wash; the last has not yet."""
    routes = {"Pin": ["Saw", "Deburr"], "Plate": ["Saw", "Deburr", "Wash"]}
    parts = ["Plate" if n % 10 == 0 else "Pin" for n in range(61)]
    rows = [
        (f"O{n}", step, 7 * n + at, 7 * n + at + 1, part)
        for n, part in enumerate(parts)
        for at, step in enumerate(routes[part])
    ]
    return log_of(rows[:-1], "part")


def test_a_saved_model_finds_the_same_orders_open(washed, tmp_path):
    first = gt.forecast_orders(washed, method="median", save=tmp_path / "model")
    again = gt.forecast_orders(washed, model=tmp_path / "model")
    assert first.orders["order"].to_list() == again.orders["order"].to_list() == ["O60"]


@pytest.mark.parametrize(("unclosed", "is_open"), [(2, True), (20, False)])
def test_an_open_status_outweighs_a_guess_unless_orders_are_often_left_unclosed(washed, unclosed, is_open):
    statuses = ["Closed"] * (61 - unclosed) + ["Open"] * unclosed
    orders = pl.DataFrame({"order": [f"O{n}" for n in range(61)], "status": statuses})
    result = gt.forecast_orders(washed, orders=orders, method="median")
    assert ("O59" in result.orders["order"]) == is_open
    assert any("does not say so: O59" in text for text in result.notes) != is_open


@pytest.mark.parametrize(
    ("step", "operation", "is_open"), [(30, "Wash", True), (15, "Wash", False), (30, "Never booked", False)]
)
def test_an_operation_that_the_log_lists_as_still_to_come_keeps_its_order_open(
    washed, step, operation, is_open
):
    steps = pl.col("operation").replace_strict({"Saw": 10, "Deburr": 20, "Wash": 30})
    waiting = [{"order": f"O{n}", "operation": operation, "step": step, "part": "Pin"} for n in range(51, 60)]
    log = pl.concat([washed.with_columns(step=steps), table(*waiting)], how="diagonal_relaxed")
    log = log.with_columns(
        status=pl.when(pl.col("end").is_null()).then(pl.lit("Ready")).otherwise(pl.lit("Finished"))
    )
    assert ("O59" in gt.forecast_orders(log, method="median").orders["order"]) == is_open
