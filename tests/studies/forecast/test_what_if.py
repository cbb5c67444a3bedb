import random
from datetime import date, timedelta

import polars as pl
import pytest

import grouptech as gt
from grouptech.examples.shop_log import OPENING

DATES = ["order", "finish", "earliest", "latest", "remaining_hours", "low_hours", "high_hours", "late_chance"]
HOURS = ["remaining_hours", "low_hours", "high_hours"]


def table(*rows):
    return pl.DataFrame(rows, infer_schema_length=None)


def moved(result, name):
    """Hours later, for each order and level."""
    both = result.orders.join(result.scenario_orders[name], on="order")
    return both.select("order", *(pl.col(f"{level}_right") - pl.col(level) for level in HOURS))


@pytest.fixture(scope="module", params=["auto", "median"])
def blended(request, shop, trained, tmp_path_factory):
    """The shop with a model that replays it, and with one that does not."""
    path = trained.path
    if request.param == "median":
        gt.forecast_orders(**shop.inputs, method="median", save=(path := tmp_path_factory.mktemp("m") / "m"))
    week = pl.DataFrame({"weekday": ["Mon-Sat"], "start": "06:00", "end": "22:00"})
    return shop.inputs | {"model": path, "calendar": week}


def test_a_change_that_does_nothing_changes_no_date(shop, blended):
    now, rng, hour = shop.moment, random.Random(0), timedelta(hours=1)
    sunday, monday = (now.replace(hour=0) + timedelta(days=days - now.weekday()) for days in (6, 7))
    running, finished = shop.truth["order"][0], shop.known.orders["order"][0]
    rows = [
        {"action": "expedite", "order": finished},
        {"action": "hold", "order": running, "end": now - hour},
        {"action": "cancel", "order": running, "start": now + 9000 * hour},
    ]
    for machine in [None, *rng.sample(sorted(set(shop.known.log["resource"]) - {"Plating"}), 2)]:
        rows += [
            {"action": "down", "resource": machine, "start": now - 90 * hour, "end": now},
            {"action": "down", "resource": machine, "start": now + hour, "end": now + hour},
            {"action": "down", "resource": machine, "start": sunday + hour, "end": monday + 5 * hour},
            {"action": "down", "resource": machine, "start": now + 9000 * hour, "end": now + 9100 * hour},
            {
                "action": "overtime",
                "resource": machine,
                "start": monday + 7 * hour,
                "end": monday + 20 * hour,
            },
        ]
    result = gt.forecast_orders(
        **blended, what_if=table(*(row | {"scenario": f"S{n}"} for n, row in enumerate(rows)))
    )
    assert len(result.scenario_orders) == len(rows)
    for row, orders in zip(rows, result.scenario_orders.values(), strict=True):
        assert orders.select(DATES).equals(result.orders.select(DATES)), row
    assert result.orders.equals(gt.forecast_orders(**blended).orders)


def test_closing_the_shop_for_a_week_brings_no_date_forward(shop, blended):
    rng, rows = random.Random(1), []
    for number, names in enumerate(
        2 * [[None], *(shop.known.log[role].unique() for role in ("resource", "operation"))]
    ):
        start = shop.moment + timedelta(hours=rng.uniform(0, 60) * (number > 2))
        closure = {
            "scenario": str(number),
            "action": "down",
            "start": start,
            "end": start + timedelta(days=7),
        }
        rows += [closure | {"resource": name} for name in names]
    result = gt.forecast_orders(**blended, what_if=table(*rows))
    for row in {row["scenario"]: row for row in rows}.values():
        later, orders = moved(result, row["scenario"]), result.scenario_orders[row["scenario"]]
        assert later.drop("order").to_numpy().min() >= 0
        assert not orders["finish"].is_between(row["start"] + timedelta(minutes=1), row["end"], "none").any()
        before = result.orders.filter(pl.col("finish") < row["start"])["order"].implode()
        assert later.filter(pl.col("order").is_in(before))["remaining_hours_right"].sum() == 0
    assert 5 * 24 < moved(result, "0")["remaining_hours_right"].median() < 8.5 * 24


@pytest.fixture(scope="module")
def queue(log_of):
    """One saw, on which every order takes four hours. At hour 300, A has run for one, and B, C and D wait."""
    past = [(f"O{n}", "Saw", 7 * n, 7 * n + 4, "Saw") for n in range(42)]
    names, releases = (
        [*(row[0] for row in past), *"ABCD"],
        [*(row[2] for row in past), 299, 299.1, 299.2, 299.3],
    )
    orders = {
        "order": names,
        "part": "Bar",
        "quantity": 10,
        "release": [at(hours) for hours in releases],
        "due": [at(hours) for hours in [*(row[3] + 1 for row in past), 299.5, 330, 302, 308]],
    }
    return {
        "log": log_of([*past, ("A", "Saw", 299, None, "Saw")], "resource"),
        "routings": pl.DataFrame({"part": ["Bar"], "machine": "Saw", "time": 0.4}),
        "orders": pl.DataFrame(orders),
        "calendar": pl.DataFrame({"weekday": ["Mon-Sun"], "start": "00:00", "end": "24:00"}),
        "as_of": at(300),
        "method": "replay",
    }


def at(hours):
    return OPENING + timedelta(hours=hours)


def hours_left(orders):
    return {
        order: hours and round(hours, 1) for order, hours in orders.select("order", "remaining_hours").rows()
    }


def test_each_action_gives_the_dates_that_a_hand_schedule_does(queue):
    cases = {
        "rush": ({"action": "Expedite", "order": "d"}, [3, 11, 15, 7]),
        "rush later": ({"action": "expedite", "order": "D", "start": at(304)}, [3, 7, 15, 11]),
        "hold": ({"action": "hold", "order": "B", "end": at(300.5)}, [3, 15, 7, 11]),
        "hold for good": ({"action": "hold", "order": "B"}, [3, None, 7, 11]),
        "down": ({"action": "down", "resource": "saw", "start": at(305), "end": at(310)}, [3, 12, 16, 20]),
        "one more": ({"action": "add machine", "resource": "Saw"}, [3, 4, 7, 8]),
        "one more later": ({"action": "add-machine", "resource": "Saw", "start": at(305)}, [3, 7, 9, 11]),
    }
    rows = [row | {"scenario": name} for name, (row, _hours) in cases.items()]
    result = gt.forecast_orders(
        **queue, what_if=table(*rows, {"scenario": "gone", "action": "cancel", "order": "B"})
    )
    assert hours_left(result.orders) == {"A": 3, "B": 7, "C": 11, "D": 15}
    for name, (_row, hours) in cases.items():
        assert hours_left(result.scenario_orders[name]) == dict(zip("ABCD", hours, strict=True)), name
    assert hours_left(result.scenario_orders["gone"]) == {"A": 3, "C": 7, "D": 11}
    rush = result.to_dict()["scenarios"][0]
    assert (rush["name"], rush["rescued"], rush["made_late"], rush["days_gained"]) == ("rush", ["D"], [], 0)
    assert rush["orders"][0].keys() == result.to_dict()["orders"][0].keys()


def test_the_list_tells_what_can_be_saved_and_the_first_remedy_saves_it(queue):
    result = gt.forecast_orders(**queue, remedies=5)
    assert result.work_list.select("order", "outlook").rows() == [
        ("D", "recoverable"),
        ("A", "overdue"),
        ("C", "lost"),
    ]
    assert result.dispatch.select("order", "state").rows() == [
        ("A", "running"),
        *((order, "waiting") for order in "BCD"),
    ]
    assert result.load["load_hours"].sum() == pytest.approx(15, abs=0.01)
    assert result.load["capacity_hours"][0] == 2 * 168 - 300
    assert result.remedies["rescued"][0].to_list() == ["D"]
    again = gt.forecast_orders(
        **queue, what_if=result.remedies.select("name", "action", "order", "resource", "start", "end")
    )
    assert again.scenarios["late_saved"].to_list() == pytest.approx(
        result.remedies["late_saved"].to_list(), abs=0.05
    )


def test_remedies_go_by_value_where_orders_have_one(queue):
    due = pl.when(pl.col("order").is_in(["C", "D"])).then(at(307.5)).otherwise("due")
    for dearer in "CD":
        value = pl.when(order=pl.lit(dearer)).then(9000).otherwise(100)
        result = gt.forecast_orders(
            **queue | {"orders": queue["orders"].with_columns(due=due, value=value)}, remedies=9
        )
        assert result.remedies.filter(action="expedite")["order"][0] == dearer
        assert result.work_list["order"][0] == dearer


@pytest.mark.parametrize("method", ["replay", "median"])
@pytest.mark.parametrize("header", ["Material date", "On hold until", "Mat. available", "齐套日期"])
def test_no_work_starts_before_the_material_or_the_end_of_a_hold(queue, method, header):
    held = pl.col("order") == "B"
    orders = queue["orders"].with_columns(pl.when(held).then(at(400)).alias(header))
    if "hold" in header:
        orders = orders.with_columns(status=pl.when(held).then(pl.lit("On hold")))
    left = hours_left(gt.forecast_orders(**queue | {"orders": orders, "method": method}).orders)
    assert 104 <= left["B"] < 125
    assert method == "median" or (left["C"], left["D"]) == (7, 11)


def test_interchangeable_machines_share_the_queue_unless_operators_are_short(queue):
    types = pl.DataFrame({"machine": ["Saw", "Spare"], "type": "Sawing"})
    assert hours_left(gt.forecast_orders(**queue, types=types).orders) == {"A": 3, "B": 4, "C": 7, "D": 8}
    one = pl.DataFrame({"machine": ["Sawing"], "operators": 1})
    assert hours_left(gt.forecast_orders(**queue, types=types, operators=one).orders) == {
        "A": 3,
        "B": 7,
        "C": 11,
        "D": 15,
    }
    down = table({"action": "down", "resource": "Spare", "end": at(306)})
    result = gt.forecast_orders(**queue, types=types, what_if=down)
    assert hours_left(result.scenario_orders["What if"]) == {"A": 3, "B": 7, "C": 10, "D": 11}


def test_a_bare_date_is_a_whole_day_in_any_kind_of_file(queue, tmp_path):
    weekdays = pl.DataFrame({"weekday": ["Mon-Fri"], "start": "06:00", "end": "22:00"})
    saturday, monday = date(2026, 1, 17), date(2026, 1, 19)
    changes = table(
        {"scenario": "Saturday", "action": "overtime", "start": saturday},
        {"scenario": "Monday off", "action": "down", "start": monday, "end": monday},
    )
    changes.write_csv(tmp_path / "changes.csv")
    changes.write_excel(tmp_path / "changes.xlsx")
    for source in (changes, tmp_path / "changes.csv", tmp_path / "changes.xlsx"):
        result = gt.forecast_orders(**queue | {"calendar": weekdays}, what_if=source)
        days = [
            orders.filter(order="B")["finish"][0].date()
            for orders in (result.orders, *result.scenario_orders.values())
        ]
        assert days == [monday, saturday, monday + timedelta(days=1)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"action": "hurry", "order": "B"}, 'row 1: "hurry" is no action'),
        ({"action": "expedite", "order": "Z9"}, 'no order "Z9"'),
        ({"action": "down", "resource": "Sew", "end": at(320)}, 'no machine "Sew". The nearest are: Saw'),
        ({"action": "down", "resource": "Saw"}, "needs an end"),
        ({"action": "down", "order": "B", "end": at(320)}, "acts on machines"),
        ({"action": "hold", "resource": "Saw"}, "needs an order"),
        ({"action": "add-machine", "start": at(320)}, "needs the machine"),
        ({"action": "overtime", "start": at(320)}, "needs a start and an end"),
        ({"action": "down", "start": at(320), "end": at(310)}, "before the start"),
        ({"action": "hold", "order": "B", "Review": at(320)}, "Review"),
    ],
)
def test_a_change_that_cannot_be_understood_is_never_ignored(queue, row, message):
    with pytest.raises(gt.InputError, match=message):
        gt.forecast_orders(**queue, what_if=table(row))


def test_an_unknown_order_to_expedite_is_an_error(queue):
    with pytest.raises(gt.InputError, match='no order "Z9"'):
        gt.forecast_orders(**queue, expedite=["B", "Z9"])


def test_without_routes_only_holds_and_the_shops_hours_act(shop):
    inputs = {"log": shop.known.log.drop_nulls("end").select("order", "operation", "end"), "method": "median"}
    end, order = shop.moment + timedelta(days=7), gt.forecast_orders(**inputs).orders["order"][0]
    changes = table(
        {"scenario": "shut", "action": "down", "end": end},
        {"scenario": "held", "action": "hold", "order": order, "end": end},
    )
    result = gt.forecast_orders(**inputs, what_if=changes)
    assert result.scenario_orders["shut"]["finish"].min() >= end
    assert set(moved(result, "held").filter(pl.col("remaining_hours_right") != 0)["order"]) == {order}
    with pytest.raises(gt.InputError, match="no usual routes"):
        gt.forecast_orders(**inputs, expedite=order)


def test_an_untested_replay_is_owned_up_to(shop, trained):
    order = shop.truth["order"][-1]
    assert "rough" not in gt.forecast_orders(**shop.inputs, model=trained.path, expedite=order).headline
    result = gt.forecast_orders(**shop.inputs, method="median", expedite=order)
    assert "rough" in result.headline
    assert result.to_dict()["scenarios"][0]["replay_trusted"] is False
