from datetime import datetime

import pytest

from grouptech.core.errors import InputError
from grouptech.shop.calendar import read_shifts


def shifts(tmp_path, text):
    (tmp_path / "calendar.csv").write_text(text, encoding="utf-8")
    return read_shifts(tmp_path / "calendar.csv")


@pytest.mark.parametrize(
    "text",
    [
        "weekday,start,end\nMon-Wed,22:00,06:00",
        "Day,From,To\nMonday,10 PM,6 AM\nTuesday,10 PM,6 AM\nWednesday,10 PM,6 AM",
        "Wochentag;Beginn;Ende\nMo, Di, Mi;22;6",
        "星期,上班时间,下班时间\n周一至周三,22:00,6:00",
        "星期,开始,结束\n周一周二周三,22:00,6:00",
        "weekday,start,end\n1-3,22:00:00,06:00:00",
        "weekday,start,end\n1-3,2200,600",
        "Day,Hours\nMon-Wed,22:00-06:00",
        "Shift,Start,End,Mon,Tue,Wed,Thu,Fri\nNight,22:00,06:00,x,x,x,,",
        "weekday,start,end\n0,22:00,06:00\n1,22:00,06:00\n2,22:00,06:00",
    ],
)
def test_every_spelling_gives_the_same_night_shifts(tmp_path, text):
    assert shifts(tmp_path, text).select("weekday", "start", "end").rows() == [
        (day, 22, 30) for day in range(3)
    ]


def test_a_bare_date_is_a_day_off(tmp_path):
    found = shifts(tmp_path, "date,name\n2026-10-01,National Day")
    assert found.select("date", "start", "end", "closed").rows() == [(datetime(2026, 10, 1), 0, 24, True)]


@pytest.mark.parametrize(("row", "words"), [("Month,6,14", "Month"), ("Mon,6,", "both a start and an end")])
def test_a_shift_that_cannot_be_read_is_named(tmp_path, row, words):
    with pytest.raises(InputError, match=words):
        shifts(tmp_path, f"weekday,start,end\nTue,6,14\n{row}")


def test_a_bare_hour_is_no_share_of_a_day(cases):
    assert read_shifts(cases / "calendar-bare-hours.csv").select("start", "end").unique().rows() == [(17, 25)]


@pytest.mark.parametrize(("times", "hours"), [("0.25,1", (6, 24)), ("0,1", (0, 24)), ("17:00,1", (17, 25))])
def test_shares_of_a_day_are_told_from_hours_by_both_columns(tmp_path, times, hours):
    assert shifts(tmp_path, f"weekday,start,end\nMon,{times}").select("start", "end").rows() == [hours]


@pytest.mark.parametrize(
    "text",
    [
        'Day,Hours\nMon,"7:30-12:00, 13:00-17:00"',
        "Day,Shift 1,Shift 2,Break\nMon,7.30-12.00,13-17,12:00-13:00",
    ],
)
def test_several_shifts_may_share_a_row(tmp_path, text):
    assert shifts(tmp_path, text).select("start", "end").rows() == [(7.5, 12), (13, 17)]


@pytest.mark.parametrize(
    "text",
    [
        "Day,Start,End,Break start,Break end\nMon,22:00,06:00,01:45,02:15",
        "Day,Start,End,Break from,Break to,Break (min)\nMon,10 PM,6 AM,1:45 AM,2:15 AM,30",
        "Day,Hours,Meal break\nMon,22:00-06:00,01:45-02:15",
        "星期,上班时间,下班时间,休息\n周一,22:00,6:00,1:45~2:15",
        "Day,Start,End,Break (min)\nMon,22:00,06:00,30",
        "Day,Start,End,Lunch\nMon,22:00,06:00,30 min",
        "Wochentag;Beginn;Ende;Pause\nMo;22:00;06:00;0:30",
        "Wochentag;Beginn;Ende;Pausenzeit\nMo;22:00;06:00;0,5",
    ],
)
def test_a_break_beside_a_shift_is_not_worked(tmp_path, text):
    assert shifts(tmp_path, text).select("start", "end", "closed").rows() == [
        (22, 25.75, False),
        (26.25, 30, False),
    ]


def test_each_shift_loses_its_own_breaks_alone(tmp_path):
    text = 'Day,Start,End,Breaks\nMon,06:00,14:00,"09:00-09:15, 12:00-12:30"\nMon,08:00,16:00,-\nTue,08:00,11:00,12:00-13:00'
    assert shifts(tmp_path, text).select("weekday", "start", "end").rows() == [
        (0, 6, 9), (0, 9.25, 12), (0, 12.5, 14), (0, 8, 16), (1, 8, 11)
    ]  # fmt: skip


def test_a_break_without_an_end_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Lunch at.*start and the end"):
        shifts(tmp_path, "Day,Start,End,Lunch at\nMon,08:00,16:00,12:00")
