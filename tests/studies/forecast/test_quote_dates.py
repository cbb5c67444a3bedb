from datetime import timedelta

import polars as pl
import pytest

import grouptech as gt


@pytest.fixture(scope="module")
def quoted(shop, trained):
    def quoted(*rows, **changes):
        rows = [{"enquiry": f"E{number}"} | row for number, row in enumerate(rows)]
        inputs = shop.inputs | {"model": trained.path} | changes
        return gt.quote_dates(**inputs, enquiries=pl.DataFrame(rows, infer_schema_length=None))

    return quoted


@pytest.fixture(scope="module")
def part(shop):
    return shop.known.routings.filter(machine="Horizontal Mill")["part"][0]


@pytest.mark.parametrize("routes", ["given", "learnt", "none"])
def test_more_pieces_take_longer(shop, quoted, routes):
    log = shop.known.log.drop_nulls("end").drop("resource", "start") if routes == "none" else shop.known.log
    changes = {} if routes == "given" else {"routings": None, "log": log}
    usual = shop.known.orders["part"].mode().sort()[0]
    quotes = quoted(
        *({"part": "New", "like": usual, "quantity": count} for count in (5, 500, 50_000)), **changes
    ).quotes
    for level in ("date_50", "date_80", "date_95"):
        assert quotes[level][0] < quotes[level][1] < quotes[level][2] - timedelta(days=30)
    assert (quotes["date_50"] <= quotes["date_80"]).all() and (quotes["date_80"] <= quotes["date_95"]).all()


def test_enquiries_do_not_compete(quoted, part):
    small, large = ({"part": part, "quantity": count} for count in (20, 3000))
    alone, among = quoted(small).quotes, quoted(large, large, small).quotes
    assert among.drop("enquiry").row(2) == alone.drop("enquiry").row(0)
    assert among.drop("enquiry").row(0) == among.drop("enquiry").row(1)


def test_a_quote_is_the_forecast_of_the_same_order_once_it_is_taken(shop, trained, quoted, part):
    start = shop.moment + timedelta(minutes=1)
    new = pl.DataFrame({"order": ["New"], "part": part, "quantity": 60, "release": start, "rush": False})
    orders = pl.concat([shop.known.orders, new], how="diagonal_relaxed")
    taken = gt.forecast_orders(**shop.inputs | {"orders": orders}, model=trained.path).orders.filter(
        order="New"
    )
    lead = quoted({"part": part, "quantity": 60}).quotes["date_50"][0] - start
    assert lead / (taken["finish"][0] - start) == pytest.approx(1, abs=0.1)


def test_material_and_the_wanted_date_bound_the_release(shop, quoted, part):
    soon, later, far = (shop.moment + timedelta(days=days) for days in (0.1, 20, 60))
    row = {"part": part, "quantity": 30}
    quotes = quoted(row | {"material_date": later}, row | {"wanted": soon}, row | {"wanted": far}).quotes
    assert quotes["date_50"][0] > later
    assert quotes["latest_release"][:2].to_list() == [None, None]
    assert quotes["on_time_chance"][1:].to_list() == [0.01, 0.99]
    last_moment = quoted(row | {"material_date": quotes["latest_release"][2], "wanted": far}).quotes
    assert 0.7 <= last_moment["on_time_chance"][0] <= 0.9


def test_a_large_order_displaces_those_that_follow_it(shop, quoted, part):
    later = {"order": ["Next"], "part": part, "quantity": 10, "release": shop.moment + timedelta(days=10)}
    later = pl.DataFrame(later | {"due": shop.moment + timedelta(days=40)})
    orders = pl.concat([shop.known.orders, later], how="diagonal_relaxed")
    rows = [
        {"part": part, "quantity": 1},
        *(
            {"enquiry": "Large", "part": name, "quantity": 9000}
            for name in shop.known.routings.filter(machine="Horizontal Mill")["part"].unique()
        ),
    ]
    result = quoted(*rows, orders=orders)
    small, large = (quote["displaced"] for quote in result.to_dict()["quotes"])
    assert "Next" in large and "Next" not in small


def test_a_part_that_was_never_ordered_is_quoted_from_its_routing(shop, quoted, part):
    steps = shop.known.routings.filter(part=part).with_columns(part=pl.lit("Fresh"))
    routings = pl.concat([shop.known.routings, steps])
    fresh, known = quoted(
        {"part": "fresh", "quantity": 40}, {"part": part, "quantity": 40}, routings=routings
    ).quotes["work_hours"]
    assert fresh == pytest.approx(known, rel=0.15)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"part": "Unheard"}, 'no part "Unheard".*column "like"'),
        ({"like": "Unheard"}, 'no part "Unheard"'),
        ({"quantity": 0}, "above 0"),
        ({"quantity": 1e12}, "too many for a date"),
        ({"material_date": "2050-01-31"}, "two years"),
    ],
)
def test_an_enquiry_that_cannot_be_quoted_is_an_error(quoted, part, row, message):
    with pytest.raises(gt.InputError, match=message):
        quoted({"part": part, "quantity": 5} | row)
