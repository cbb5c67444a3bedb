"""No message repeats a password. Every URL here names this machine, or is refused before it is used."""

import socket
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

import grouptech as gt
from grouptech.cli import run
from grouptech.core.errors import without_passwords


@pytest.fixture
def host():
    """A port of our own, on which nobody listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}"


SPELLINGS = [
    "postgresql://planner:Zq7sekret@{host}/db#r",
    " postgresql://planner:Zq7sekret@{host}/db#r",
    "jdbc:postgresql://planner:Zq7sekret@{host}/db#r",
    "jdbc:postgresql://{host}/db?user=planner&password=Zq7sekret#r",
    "'postgresql://planner:Zq7sekret@{host}/db'",
    "postgresql:/planner:Zq7sekret@{host}/db",
    "postgresql:\\\\planner:Zq7sekret@{host}\\db",
    "postgresql//planner:Zq7sekret@{host}",
    "planner:Zq7sekret@{host}/db",
    "postgresql://planner:a@Zq7sekret@{host}/db#r",
    "nosuchbase://planner:Zq7sekret@{host}/db#r",
    "Server={host};UID=planner;PWD=Zq7sekret;",
    "host=127.0.0.1 password=Zq7sekret",
    "jdbc:oracle:thin:planner/Zq7sekret@{host}:db",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_mistyped_or_misplaced_url_keeps_its_password(spelling, host, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.csv").write_text("part,machine\nP,Saw\nQ,Mill\n")
    url = spelling.format(host=host)
    for command in (
        ["cells", url],
        ["reuse", "list", url],
        ["cells", "r.csv", url],
        *(["cells", "r.csv", option, url] for option in ("-o", "--mapping", "--cells", "--by", "--dates")),
        ["forecast", "r.csv", "--model", url],
    ):
        assert run(command) == 2
        assert "sekret" not in "".join(capsys.readouterr()), command
    with pytest.raises(gt.InputError) as caught:
        gt.form_cells(url)
    assert "sekret" not in "".join(traceback.format_exception(caught.value)) + str(caught.value.to_dict())


@given(st.text("Zq7 :/@#?&;\\\"'é", max_size=8), st.sampled_from(["://", ":/", ":\\"]))
def test_a_password_may_hold_anything(middle, slashes):
    assert without_passwords(f"No mysql{slashes}me:x{middle}y@erp/db.") == f"No mysql{slashes}me:***@erp/db."


def test_a_url_that_is_cut_short_keeps_its_password():
    assert without_passwords('It is "postgresql://me:Zq7se", but') == 'It is "postgresql://me:***", but'


@pytest.mark.parametrize(
    "text",
    [
        "It must look like postgresql://user:password@host/name. Write @ in a password as %40.",
        "No scheduler answers at tcp://127.0.0.1:8786. Check it.",
        'C:\\Users\\me@plant\\a.csv, row 2: 10:30 in "Torque @ 20 °C"',
        "sqlite:///C:/data/erp.db and http://[::1]:8000/api",
    ],
)
def test_other_text_stays(text):
    assert without_passwords(text) == text
