"""The command as a user runs it: exit codes, streams, files, and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys

import openpyxl
import pytest

import grouptech as gt
from grouptech.cli import run
from grouptech.core.catalogue import COMMANDS
from grouptech.core.options import Mark, Shared, options_of, wording_of

ROUTINGS = "part,machine\nP1,车床\nP1,[red]Mill\nP2,车床\nP2,[red]Mill\nP3,Saw\nP3,Drill\nP4,Saw\nP4,Drill\n"


@pytest.fixture
def routings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ops.csv").write_text(ROUTINGS, encoding="utf-8")
    return tmp_path / "ops.csv"


def in_own_process(*words, **environment):
    command = [sys.executable, "-m", "grouptech", *words]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)


def test_json_is_the_library_s_answer_and_alone_on_stdout(routings, capsys):
    assert run(["cells", "ops.csv", "--objective", "efficacy", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == gt.form_cells(routings, objective="efficacy").to_dict()


def test_the_word_none_reaches_the_study(routings, capsys):
    rows = (
        f"P{part},{machine},{step}"
        for part in range(40)
        for step, machine in enumerate([f"A{part % 4}", f"B{part % 4}", "Wash"])
    )
    routings.write_text("part,machine,step\n" + "\n".join(rows), encoding="utf-8")
    for words, shared in (([], ["Wash"]), (["--shared", "none"], [])):
        assert run(["cells", "ops.csv", *words, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["shared"] == shared


def test_every_format_is_written_in_one_run(routings, tmp_path):
    names = ["r.html", "r.XLSX", "r.csv", "r.json"]
    assert run(["cells", "ops.csv", *(word for name in names for word in ("-o", name))]) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([*names, "ops.csv"])
    headline = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))["headline"]
    with (tmp_path / "r.XLSX").open("rb") as file:
        assert openpyxl.load_workbook(file).worksheets[0]["A3"].value == headline


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["cells", "absent.csv"], "absent.csv does not exist"),
        (["cells", "ops.csv", "--cells", "0"], "--cells"),
        (["cells", "ops.csv", "--cells", "two"], "two"),
        (["cells", "ops.csv", "--method", "magic"], "magic"),
        (["cells", "ops.csv", "--colum", "x"], "--colum"),
        (["cells", "ops.csv", "--column", "part=Teil"], '"part", "machine"'),
        (["cells", "ops.csv", "-o", "ops.csv"], "also an input"),
        (["cells", "ops.csv", "-o", "plan.pdf"], ".html, .xlsx"),
        (["cells", "ops.csv", "-o", "nowhere/plan.html"], "does not exist"),
        (["cells", "."], "cannot be read"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(routings, tmp_path, capsys, words, cause):
    assert run(words) == 2
    out, error = capsys.readouterr()
    assert out == ""
    assert cause in error
    assert list(tmp_path.iterdir()) == [routings]
    assert routings.read_text(encoding="utf-8") == ROUTINGS


def test_a_workbook_open_in_excel_is_refused(routings, tmp_path, capsys):
    (tmp_path / "plan.xlsx").write_text("old")
    (tmp_path / "~$plan.xlsx").touch()
    assert run(["cells", "ops.csv", "-o", "plan.xlsx"]) == 2
    assert "open in Excel" in capsys.readouterr().err
    assert (tmp_path / "plan.xlsx").read_text() == "old"


def test_chinese_names_survive_a_western_console(routings):
    summary = in_own_process("cells", "ops.csv", "--lang", "zh", PYTHONIOENCODING="cp1252")
    assert summary.returncode == 0
    assert b"[red]Mill" in summary.stdout
    document = in_own_process("cells", "ops.csv", "--json", PYTHONIOENCODING="cp1252")
    assert "车床" in json.loads(document.stdout.decode("cp1252"))["order"]["machines"]


def test_help_imports_nothing_heavy():
    imported = in_own_process("--help", PYTHONPROFILEIMPORTTIME="1")
    assert b"forecast" in imported.stdout
    assert b"cyclopts" in imported.stderr
    assert not [name for name in (b" polars", b" numpy", b" numba", b" pydantic") if name in imported.stderr]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_explained(name, capsys):
    function = COMMANDS[name].function()
    for key, option in options_of(function).items():
        title, help_text = wording_of(function)[key]
        assert Mark.IGNORED in option.marks or f"{key}: {title}. " in f"{function.__doc__}{Shared.__doc__}"
        assert len(title) <= 40, f"{key} needs a title before its help: {title}. {help_text}"
    assert run([*name.split(), "--help"]) == 0
    assert "--json" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one child process")
def test_ctrl_c_stops_without_a_traceback_or_a_file(routings, tmp_path):
    lines = (f"P{part},M{(part * step * 7919) % 499}" for part in range(60_000) for step in range(1, 9))
    routings.write_text("part,machine\n" + "\n".join(lines), encoding="utf-8")
    command = [sys.executable, "-m", "grouptech", "cells", "ops.csv", "--compare", "-o", "plan.xlsx"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        assert process.stderr.readline().endswith(b"...\n")
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == [routings]
