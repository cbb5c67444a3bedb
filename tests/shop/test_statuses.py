import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grouptech as gt
from grouptech import InputError
from grouptech.shop.orders import ORDERS, statuses_of
from grouptech.tables import read_table

WORDS = "to be not setup material picking partly nearly complete completed closed done delivered released hold 待 完工"


def meanings(source):
    table = read_table(source, ORDERS, "orders")
    return statuses_of(table, lambda: table.frame["order"].is_null()).to_list()


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        ("REL  PRT  PCNF PDLV PRC  GMPS MACM SETC", "open"),
        ("REL  CNF  DLV  PRC  ZZXY", "finished"),
        ("TECO DLFL", "finished"),
        ("CRTD DLFL MANC", "cancelled"),
        ("REL  LKD", "hold"),
        ("FREI TRÜC WABE", "open"),
        ("IN_PROGRESS", "open"),
        ("On-Hold", "hold"),
        ("已结案", "finished"),
        ("已审核", None),
    ],
)
def test_whole_values_and_sap_lists_are_known(value, meaning):
    assert meanings(pl.DataFrame({"Order": ["1"], "Status": [value]})) == [meaning]


@pytest.mark.parametrize("value", ["Setup complete", "完工待入库", "NOT CNF", "PART DLV", "Confirmed", "40"])
def test_no_word_inside_a_status_decides(value):
    with pytest.raises(InputError, match=f"{value}=open"):
        meanings(pl.DataFrame({"Order": ["1"], "Status": [value]}))


@pytest.mark.parametrize(
    "text",
    [
        "Reference,Product,State//1,P,Confirmed//2,P,To Close//3,P,Cancelled",
        "ID,Item To Manufacture,Status//1,P,Not Started//2,P,Completed//3,P,Cancelled",
        "单据编号,单据状态,业务状态,是否作废//1,已审核,开工,否//2,已审核,结案,否//3,已审核,下达,是",
        "AUFNR,GAMNG,GLTRI,LOEKZ//1,5,00000000,//2,5,20260314,X//3,5,00000000,X",
        "Job,Closed,Cancelled//1,N,N//2,Y,N//3,N,Y",
        "Order,Status,Completed//1,Open,1//2,Closed,40//3,Void,17",
    ],
)
def test_each_system_has_its_own_way_to_say_open_finished_and_cancelled(written, text):
    assert meanings(written(text)) == ["open", "finished", "cancelled"]


def test_each_unclear_status_is_asked_about_and_the_first_choice_follows_the_log(cases, open_orders):
    log, orders = (cases.parent / "forecast" / name for name in ("log.csv", "orders.csv"))
    words = cases / "orders-status-words.csv"
    questions = gt.inspect_inputs("forecast", log, orders=words).questions
    assert "Setup complete" in questions[0]["message"]
    # No answer speaks for two values.
    answers = [answer for asked in questions for answer in asked["choices"][0]["options"]["status"]]
    assert len(answers) == len(questions) > 1
    found = open_orders(log, orders=words, status=answers)
    assert found == open_orders(log, orders=orders)
    assert len(found) == 11


@given(
    st.lists(st.sampled_from(WORDS.split()), min_size=2, max_size=4).map(" ".join),
    st.booleans(),
    st.booleans(),
)
def test_renaming_a_status_leaves_the_answer_or_asks(shop_log, open_orders, phrase, is_open, in_log):
    names = {"Released": phrase} if is_open else {"Closed": phrase}
    status = pl.col("Order").replace_strict({"A": "Released"}, default="Closed").replace(names)
    log = shop_log.with_columns(status.alias("Order status"))
    options = {} if in_log else {"orders": log.select("Order", "Order status").unique(maintain_order=True)}
    # These few phrases are statuses in their own right.
    if phrase in (
        "not complete",
        "not completed",
        "not released",
        "to be completed",
        "partly complete",
        "待 完工",
    ):
        return
    try:
        found = open_orders(log if in_log else shop_log, **options)
    except InputError as error:
        assert error.choices
        answer = f"{phrase}={'open' if is_open else 'finished'}"
        found = open_orders(log if in_log else shop_log, status=[answer], **options)
    assert found == {"A"}


def test_a_due_date_without_a_time_lasts_to_the_end_of_its_day_beside_one_with(cases, forecast):
    orders = forecast(cases.parent / "forecast" / "log.csv", orders=cases / "orders-one-due-time.csv").tables[
        "orders"
    ]
    assert set(orders["due"].dt.to_string("%R")) == {"23:59"}


def test_a_flag_puts_an_open_order_on_hold(written):
    assert meanings(written("Order,Status,On hold//1,Open,Y//2,Open,N//3,Closed,Y")) == [
        "hold",
        "open",
        "finished",
    ]
