"""Databases as inputs. `.ci/run` starts the PostgreSQL server and names it in GROUPTECH_TEST_POSTGRES."""

import os
import sqlite3
import traceback
from contextlib import closing
from datetime import timedelta

import pytest
import sqlalchemy as sa

import grouptech as gt
from grouptech.cli import run
from grouptech.tables.formats import database

ROWS = [("00123", "车床", 10), ("00123", "Mill", 20), ("123", "Saw", 10), ("123", "Drill", 20)]


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    address = f"sqlite:///{tmp_path / 'erp.db'}"
    if request.param == "postgresql" and not (address := os.environ.get("GROUPTECH_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL server's URL in GROUPTECH_TEST_POSTGRES")
    engine = sa.create_engine(address.replace("postgresql:", "postgresql+pg8000:"), poolclass=sa.NullPool)
    columns = [sa.Column("MATNR", sa.Text), sa.Column("ARBPL", sa.Text), sa.Column("op", sa.Numeric(8, 2))]
    table = sa.Table(f"ops_{os.getpid()}", sa.MetaData(), *columns)
    with engine.begin() as connection:
        table.create(connection)
        connection.execute(table.insert().values(ROWS))
    yield address, table.name
    with engine.begin() as connection:
        table.drop(connection)


def test_a_table_and_a_query_equal_the_file(url, tmp_path):
    address, table = url
    lines = ["MATNR,ARBPL,op", *(",".join(map(str, row)) for row in ROWS)]
    (tmp_path / "ops.csv").write_text("\n".join(lines), encoding="utf-8")
    expected = gt.form_cells(tmp_path / "ops.csv", objective="efficacy").to_dict()["cells"]
    query = f"""select * from {table} where "ARBPL" not like '%:x%'"""
    for source, options in (
        (address, {"query": table}),
        (address, {"query": query}),
        (f"{address}#{table}", {}),
    ):
        assert gt.form_cells(source, objective="efficacy", **options).to_dict()["cells"] == expected


@pytest.fixture
def postgres():
    if not (address := os.environ.get("GROUPTECH_TEST_POSTGRES")):
        pytest.skip("needs a PostgreSQL server's URL in GROUPTECH_TEST_POSTGRES")
    return address


@pytest.mark.parametrize(
    "query",
    [
        "with x as (select 1) delete from {table} returning *",
        "with x as (delete from {table} returning *) select * from x",
        "select 1;commit;delete from {table};select 1",
        "select 1) as x; commit; delete from {table}; select * from (select 1",
        "/* */ commit; delete from {table}",
        "/* */ drop table {table}",
        "/* */ do $$ begin commit; delete from {table}; end $$",
        "select set_config('transaction_read_only', 'off', true)",
        "/* */ vacuum into '{copy}'",
    ],
)
def test_a_query_cannot_change_the_database(url, query, tmp_path):
    address, table = url
    uri = address.replace("sqlite:///", "sqlite:///file:") + "?uri=true"
    for spelling in [address, *([uri, uri + "&mode=rw"] if "sqlite" in address else [])]:
        with pytest.raises(gt.InputError, match="could not be read"):
            gt.form_cells(spelling, query=query.format(table=table, copy=tmp_path / "copy.db"))
        assert database.read_database(spelling, table, "routings")[0].height == len(ROWS)
    assert not (tmp_path / "copy.db").exists()


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("select 1 COMMIT delete from ops", "COMMIT"),
        ("select * into copy from ops", "into"),
        ("with a as (select 1 as x) update ops set op = 0", "update"),
        ("/* it's */ drop table ops -- '", "drop"),
        ("select 1 exec sp_who", "exec"),
        ("select 1; shutdown", ";"),
        ("select 'delete; it', [update], o.call, created, truncate(op, 0) from ops o; -- drop", None),
    ],
)
def test_other_databases_are_sent_nothing_but_a_select(query, word):
    """The driver does not exist, so no connection is tried."""
    with pytest.raises(gt.InputError, match=f'has "{word}"' if word else "Can't load plugin"):
        database.read_database("mssql+absent://me@127.0.0.1/erp", query, "routings")


def test_a_query_is_read_whole_across_batches(url, monkeypatch):
    address, table = url
    monkeypatch.setattr(database, "_BATCH", 3)
    query = f"""-- a; comment\nselect "MATNR", ';%:x' as mark from {table};"""
    frame, _label = database.read_database(f" jdbc:{address}\n", query, "routings")
    assert frame.rows() == [(row[0], ";%:x") for row in ROWS]
    assert database.read_database(address, f"select op from {table} where op < 0", "x")[0].columns == ["op"]


def test_a_table_may_have_any_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "me@work.db")) as connection:
        connection.executescript('create table "50% :x" (a); insert into "50% :x" values (7)')
    assert database.read_database(f"sqlite:///{tmp_path}/me@work.db", "50% :x", "x")[0].rows() == [(7,)]


def test_an_interval_is_a_duration(postgres):
    steps = "('P', 'Saw', interval '30 min'), ('P', 'Mill', '36 hours'), ('Q', 'Drill', '1 day 1 hour')"
    query = f'select * from (values {steps}) as t(part, machine, "time per piece")'
    times = database.read_database(postgres, query, "routings")[0]["time per piece"]
    assert times.to_list() == [timedelta(hours=hours) for hours in (0.5, 36, 25)]
    loads = gt.form_cells(postgres, query=query).tables["machines"]
    assert dict(loads.select("machine", "hours").rows()) == {"Saw": 0.5, "Mill": 36, "Drill": 25}


def test_sslmode_is_obeyed(postgres):
    """The test server has no certificate."""
    for mode in ("disable", "allow", "prefer"):
        assert database.read_database(f"{postgres}?sslmode={mode}", "select 1", "x")[0].item() == 1
    for mode in ("require", "verify-ca", "verify-full"):
        with pytest.raises(gt.InputError, match="refuses SSL"):
            database.read_database(f"{postgres}?sslmode={mode}", "select 1", "x")
    with pytest.raises(gt.InputError, match='sslmode is "yes", but must be one of: disable'):
        database.read_database(f"{postgres}?sslmode=yes", "select 1", "x")


def test_passwords_reach_no_report_and_no_error(url, tmp_path, capsys):
    address, table = url
    if not (password := sa.make_url(address).password):
        pytest.skip("SQLite has no password")
    outputs = [tmp_path / "r.html", tmp_path / "r.json"]
    assert run(["cells", address, "--query", table, "-o", str(outputs[0]), "-o", str(outputs[1])]) == 0
    assert run(["cells", address, "--query", "no_such_table"]) == 2
    assert run(["cells", "a.csv", address]) == 2
    seen = [*capsys.readouterr(), *(path.read_text(encoding="utf-8") for path in outputs)]
    for wrong in (password + "x", password + "@x"):
        with pytest.raises(gt.InputError) as caught:
            gt.form_cells(address.replace(password, wrong), query=table)
        seen.append("".join(traceback.format_exception(caught.value)))
    assert not [text for text in seen if password in text]
