"""Settling a file once: questions, their answers, and the mapping that keeps them."""

import json
import tomllib
from pathlib import Path

import pytest

import grouptech as gt
from grouptech.cli import run

CASES = Path(__file__).parents[1] / "cases" / "reading"
DOUBTFUL = "Part;Step;Machine;Work center;Qty\n" + "".join(
    f"P{part};{step};M{part}{step};{machine};1.200\n"
    for part in (1, 2)
    for step, machine in enumerate(["Saw", "Mill"], 1)
)


@pytest.fixture
def routings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ops.csv").write_text(DOUBTFUL)
    return "ops.csv"


def printed(capsys, *words):
    assert run([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_inspect_lists_every_question_at_once(routings, capsys):
    questions = printed(capsys, "inspect", "cells", routings)["questions"]
    assert [[choice["options"] for choice in question["choices"]] for question in questions] == [
        [{"column": ["machine=Machine"]}, {"column": ["machine=Work center"]}],
        [{"decimal": ["comma"]}, {"decimal": ["point"]}],
    ]


def test_a_saved_mapping_gives_the_answer_of_its_options(routings, capsys):
    answers = ["--column", "machine=Work center", "--decimal", "comma", "--time-per", "lot"]
    assert printed(capsys, "inspect", "cells", routings, *answers, "--save", "m.toml")["questions"] == []
    assert printed(capsys, "cells", routings, "--mapping", "m.toml") == printed(
        capsys, "cells", routings, *answers
    )
    assert tomllib.loads(Path("m.toml").read_text())["options"] == {"time_per": "lot"}


def test_an_open_question_is_never_saved_as_answered(routings):
    gt.inspect_inputs("cells", routings, decimal="comma", save="m.toml")
    with pytest.raises(gt.InputError, match="could each be machine"):
        gt.form_cells(routings, mapping="m.toml")


def test_an_option_overrides_the_mapping(routings):
    Path("m.toml").write_text(
        '[routings]\ndecimal = "comma"\nheader_row = 1\ncolumns = { machine = "Machine" }\n'
    )
    [account] = gt.form_cells(
        routings, mapping="m.toml", decimal="point", column="machine=Work center"
    ).inputs
    assert (account["decimal"], account["columns"]["machine"], account["unread_columns"]) == (
        "point",
        "Work center",
        ["Machine"],
    )


def test_a_mapping_keeps_what_todays_values_settle(routings):
    Path("today.csv").write_text("Part;Machine;Qty\nP1;Saw;1.200\nP1;Mill;0,5\n")
    gt.inspect_inputs("cells", "today.csv", save="m.toml")
    Path("today.csv").write_text("Part;Machine;Qty\nP1;Saw;1.200\nP1;Mill;1.200\n")
    assert gt.form_cells("today.csv", mapping="m.toml").inputs[0]["decimal"] == "comma"


def test_further_files_find_their_inputs_and_each_has_its_own_date_order(tmp_path):
    files = CASES / "log-mdy.csv", CASES / "orders-dotted.csv"
    found = gt.inspect_inputs("forecast", *files)
    assert [record["input"] for record in found.inputs] == ["log", "orders"]
    assert [question["choices"][0]["options"] for question in found.questions] == [{"dates": ["log=mdy"]}]
    gt.inspect_inputs("forecast", *files, dates="log=mdy", save=tmp_path / "m.toml")
    saved = tomllib.loads((tmp_path / "m.toml").read_text())
    assert (saved["log"]["dates"], saved["orders"]["dates"]) == ("mdy", "dmy")


def test_inspecting_a_bill_writes_no_library(routings):
    Path("bom.csv").write_text("Assembly,Part,Quantity\nCart,Wheel,4\n")
    assert gt.inspect_inputs("reuse", "bom.csv").inputs[0]["input"] == "boms"
    assert sorted(path.name for path in Path().iterdir()) == ["bom.csv", "ops.csv"]


def test_a_mapping_never_replaces_an_input(routings):
    with pytest.raises(gt.InputError, match="input"):
        gt.inspect_inputs("cells", routings, save=routings)
    assert Path(routings).read_text() == DOUBTFUL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[routings", "not a mapping"),
        ("format = 2", "later version"),
        ("routings = 3", "table of answers"),
        ('[routings]\ndate = "dmy"', '"date" is not one of'),
        ('[routings]\ndates = "soon"', "one of: dmy"),
        ("[routings]\nheader_row = -1", "must be a row"),
        ('[routings.status]\nX = "gone"', "one of: open"),
        ('[options]\ndemand = "/etc/passwd"', '"demand" is not one of'),
        ('[options]\nscheduler = "tcp://127.0.0.1:1"', '"scheduler" is not one of'),
    ],
)
def test_a_faulty_mapping_is_refused(routings, text, message):
    Path("m.toml").write_text(text)
    with pytest.raises(gt.InputError, match=message):
        gt.form_cells(routings, mapping="m.toml")


@pytest.mark.parametrize("rows", [(1, 2), [1, 2], "1,2", {"table": [1, 2]}])
def test_header_rows_in_python(rows):
    assert gt.inspect_inputs("recipes", CASES / "two-row-header.xlsx", header_row=rows).inputs[0][
        "header_rows"
    ] == [1, 2]
