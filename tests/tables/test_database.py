"""Databases as inputs. `.ci/run` starts the PostgreSQL server and names it in GROUPTECH_TEST_POSTGRES."""

import os
import traceback

import pytest
import sqlalchemy as sa

import grouptech as gt
from grouptech.cli import run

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


def test_a_query_cannot_change_the_database(url):
    address, table = url
    with pytest.raises(gt.InputError):
        gt.form_cells(address, query=f"with x as (select 1) delete from {table} returning *")
    assert gt.form_cells(address, query=table).inputs[0]["rows"] == len(ROWS)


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
