"""Roles are found by their values under headers that nobody has listed, and not where the values say otherwise."""

import random
from datetime import datetime, timedelta

import polars as pl
import pytest

import grouptech as gt
from grouptech import InputError
from grouptech.shop.event_log import read_event_log
from grouptech.shop.orders import ORDER_LOG, read_orders

ROUTES = {"P1": ["Saw", "Turn", "Pack"], "P2": ["Mill", "Drill", "Pack"], "P3": ["Saw", "Mill", "Grind"]}
ROLES = ["order", "part", "resource", "start", "end", "due"]


@pytest.fixture(scope="module")
def log():
    """Thirty orders, a day apart, with columns that play no role: `buyer`, `gang` and `serial`."""
    rng, rows = random.Random(1), []
    for day in range(30):
        part, buyer = rng.choice([*ROUTES]), rng.choice(["Acme", "Brix", "Corr"])
        midnight = datetime(2026, 3, 2) + timedelta(days=day)
        for step, operation in enumerate(ROUTES[part], start=1):
            start = midnight + timedelta(hours=5 + 3 * step, minutes=rng.randrange(50))
            work = (10 * step, operation, f"{operation[:2]}-1", start, start + timedelta(hours=2))
            aside = (buyer, rng.choice(["Red", "Blue", "Green"]), f"T{len(rows)}")
            rows.append((f"W{day}", part, midnight + timedelta(days=4), *work, *aside))
    names = [
        "order",
        "part",
        "due",
        "step",
        "operation",
        "resource",
        "start",
        "end",
        "buyer",
        "gang",
        "serial",
    ]
    return pl.DataFrame(rows, names, orient="row")


def read(frame):
    return read_event_log(frame, columns=ORDER_LOG)


def choices(reader, frame):
    with pytest.raises(InputError) as asked:
        reader(frame)
    return [choice.options["column"] for choice in asked.value.choices]


@pytest.mark.parametrize(
    "headers",
    [
        {"order": "X1"},
        {"part": "X2"},
        {"resource": "X3"},
        {"order": "SHOP_JOB_KEY", "part": "Made part", "resource": "RSRC_CD", "due": "Cust. wanted"},
        {"start": "Op began (local start)", "end": "X4"},
        {"start": "上线时刻", "end": "下线时刻", "due": "订单预计完成日", "resource": "作業機台別"},
    ],
)
def test_roles_are_found_under_unknown_headers(log, headers):
    assert read(log.rename(headers)).frame.select(ROLES).equals(log.select(ROLES))


@pytest.mark.parametrize("role", ["part", "resource", "due", "start"])
def test_a_role_that_no_column_holds_stays_empty(log, role):
    dates = {"Planned op start": pl.col("start") - timedelta(hours=1), "Keyed (created)": pl.col("due")}
    assert role not in read(log.with_columns(**dates).drop(role))


def test_neither_a_customer_nor_a_serial_number_is_the_order(log):
    with pytest.raises(InputError, match="no column was recognised as order"):
        read(log.drop("order"))


def test_one_date_serves_two_unknown_times_of_day(log):
    clocks = {"Clocked in": pl.col("start").dt.time(), "Clocked off": pl.col("end").dt.time()}
    booked = log.with_columns(Date=pl.col("start").dt.date(), Spent=pl.lit("2:00"), **clocks)
    assert read(booked.drop("start", "end")).frame.select(ROLES).equals(log.select(ROLES))


def test_moments_without_a_telling_word_are_asked_about(log):
    asked = choices(read, log.rename({"start": "X2", "end": "X1"}))
    assert asked == [["start=X2", "end=X1"], ["start=", "end=X1"]]


def test_a_date_without_a_telling_word_is_asked_about(log):
    assert choices(read, log.rename({"due": "X"})) == ["due=X", "due="]


def test_the_planned_finish_of_each_operation_is_no_due_date(log):
    assert "due" not in read(log.drop("due").with_columns(pl.col("end").alias("Planned finish")))


def test_a_machine_comes_before_its_operator(log):
    assert read(log.rename({"resource": "X", "gang": "Operator"})).headers["resource"] == "X"
    assert read(log.drop("resource").rename({"gang": "Operator"})).headers["resource"] == "Operator"


def test_a_machine_is_asked_about_where_no_starts_bear_it_out(log):
    assert choices(read, log.drop("start").rename({"resource": "X"})) == ["resource=X", "resource="]


def test_the_names_of_operations_stand_in_for_machines_before_their_numbers(log):
    assert (
        read(log.drop("resource").rename({"operation": "Description"})).headers["resource"] == "Description"
    )


@pytest.mark.parametrize(("word", "kept"), [("in progress", 180), ("see Bob", 179)])
def test_a_word_for_running_is_no_end(log, word, kept):
    twice = pl.concat([log, log.with_columns(pl.col("order") + "b")])
    frame = read(twice.with_columns(twice["end"].dt.to_string("%F %R").scatter(179, word))).frame
    assert (frame.height, frame["end"].count()) == (kept, 179)


@pytest.fixture(scope="module")
def orders(log):
    return log.select("order", "part", "due", "buyer").unique(maintain_order=True)


def test_the_orders_of_the_log_are_found_in_a_list_under_any_header(log, orders):
    listed = orders.rename({"order": "Key", "part": "Made part", "due": "WANT_DT"})
    table = read_orders(listed.with_columns(Order="S" + pl.col("Key")), logged=log["order"])
    assert table.headers == {"order": "Key", "part": "Made part", "due": "WANT_DT"}


def test_a_lists_latest_date_is_asked_about_unless_it_is_bookkeeping(orders):
    assert choices(read_orders, orders.rename({"due": "X"})) == ["due=X", "due="]
    assert "due" not in read_orders(orders.rename({"due": "Last changed"}))


def test_only_a_system_with_three_decimals_settles_a_quantity(written):
    rows = "//A1\t20,000//A2\t5,000"
    assert read_orders(written(f"AUFNR\tGAMNG{rows}")).frame["quantity"].to_list() == [20, 5]
    with pytest.raises(InputError, match="could be 20 or 20000"):
        read_orders(written(f"Order\tQty{rows}"))


def test_a_code_before_a_status_is_passed_over_but_a_word_is_not(log):
    assert read(log.with_columns(order_status=pl.lit("9: Closed"))).frame["status"][0] == "finished"
    with pytest.raises(InputError, match="is not known"):
        read(log.with_columns(order_status=pl.lit("Un-closed")))


def test_a_step_number_that_ends_other_parts_does_not_end_a_longer_route(log, open_orders):
    # P3 alone has a third step. One of its orders has waited before it for days.
    waiting = log.filter(part="P3")["order"].unique(maintain_order=True)[-2]
    rows = log.filter((pl.col("step") < 30) | ((pl.col("part") == "P3") & (pl.col("order") != waiting)))
    assert open_orders(rows.drop("operation")) == {waiting}


def test_a_variant_that_was_worked_out_from_the_route_is_no_part(log):
    assert "part" not in read(log.rename({"part": "case:variant"}))


@pytest.mark.parametrize(("role", "header"), [("resource", "Machine type"), ("part", "Customer part no")])
def test_a_header_that_only_touches_on_a_role_is_asked_about(log, role, header):
    assert choices(read, log.rename({role: header})) == [f"{role}={header}", f"{role}="]


def test_actual_moments_come_before_plain_ones(log):
    actual = {"Actual begin TS": pl.col("start"), "Actual stop TS": pl.col("end")}
    both = log.with_columns(pl.col("start", "end") + timedelta(days=1), **actual)
    assert read(both).frame.select(ROLES).equals(log.select(ROLES))


def test_known_dates_take_their_times_of_day_but_no_durations(log):
    days = log.with_columns(pl.col("start", "end").dt.date())
    timed = days.with_columns(log[role].dt.time().alias(f"{role} hh:mm") for role in ("start", "end"))
    assert read(timed).frame.select(ROLES).equals(log.select(ROLES))
    assert read(days.with_columns(X=pl.lit("1:30"), Y=pl.lit("2:15"))).frame["end"].dt.hour().max() == 0


def test_a_gang_is_no_machine_where_nothing_else_names_the_work(log):
    bare = log.drop("step", "resource")
    assert read(bare.rename({"operation": "工艺"})).headers["resource"] == "工艺"
    assert choices(read, bare.drop("operation")) == ["resource=gang", "resource="]


@pytest.mark.parametrize("cell", ["50 PC", "50件", "50 Stk."])
def test_a_count_may_carry_its_unit(log, orders, cell):
    assert set(read(log.with_columns(Qty=pl.lit(cell))).frame["quantity"]) == {50}
    assert set(read_orders(orders.with_columns(Qty=pl.lit(cell))).frame["quantity"]) == {50}


@pytest.mark.parametrize("cell", ["50 kg", "5k"])
def test_an_amount_in_another_unit_is_no_count_and_stops_nothing(log, cell):
    assert "quantity" not in read(log.with_columns(Qty=pl.lit(cell)))


@pytest.mark.parametrize(("header", "name"), [("Job suffix", "{}-{}"), ("单别", "{1}-{0}")])
def test_a_second_column_completes_a_number_that_several_orders_share(log, header, name):
    day = pl.col("order").str.slice(1).cast(pl.Int64)
    split = log.select(*ROLES, "operation").with_columns(
        (day % 2).alias(header), order=pl.format("J{}", day // 2)
    )
    names = [name.format(f"J{day // 2}", day % 2) for day in range(30)]
    logged = read_event_log(split).frame["order"]
    assert logged.unique(maintain_order=True).to_list() == names
    listed = split.select("order", header, "due").unique(maintain_order=True)
    assert read_orders(listed, logged=logged).frame["order"].to_list() == names


def test_a_type_that_each_order_keeps_is_no_part_of_its_name(log):
    typed = log.select(*ROLES, "operation", pl.col("buyer").alias("Order type"))
    assert read_event_log(typed).frame["order"].to_list() == log["order"].to_list()


def test_a_finish_that_open_orders_have_too_is_their_due_date(written):
    rows = "生产订单号,开工日期,完工日期,状态//A,2026-07-27,2026-08-04,已结案//B,2026-07-28,{},{}"
    assert read_orders(written(rows.format("2026-08-09", "已下达"))).frame["due"].dt.day().to_list() == [4, 9]
    assert "due" not in read_orders(written(rows.format("2026-08-09", "已结案")))
    assert "due" not in read_orders(written(rows.format("", "已下达")))


def test_a_log_may_flag_its_orders_as_complete(shop_log, open_orders):
    flagged = shop_log.with_columns((pl.col("Order") != "A").alias("Job Complete"))
    assert (open_orders(shop_log), open_orders(flagged)) == ({"A", "B"}, {"A"})


def test_the_place_of_a_column_is_not_a_cell_with_that_number(written):
    rows = "//".join(f"{n // 2 + 13},{n % 2 + 1},2026-03-0{n + 1} 08:00" for n in range(6))
    result = gt.inspect_inputs("forecast", written(rows), column=["order=(1)", "operation=(2)", "end=(3)"])
    assert result.inputs[0]["rows_used"] == 6


def test_orders_that_have_not_begun_do_not_hide_a_due_date(log):
    begun = pl.col("start") < datetime(2026, 3, 18)
    waiting = log.select(*ROLES, "operation").with_columns(pl.when(begun).then(pl.col("start", "end")))
    with pytest.raises(InputError, match="Fecha entrega"):
        read_event_log(waiting.rename({"due": "Fecha entrega"}), columns=ORDER_LOG)
