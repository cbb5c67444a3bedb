import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import polars as pl
import pytest

from grouptech import CaseLibrary, InputError
from grouptech.examples.reuse import assemblies
from grouptech.studies.reuse.library import store
from grouptech.studies.reuse.report import contents

OLD = {"A": {"x": 1, "y": 2}, "B": {"y": 1, "z": 3}}


def held(library):
    return {name: table.rows() for name, table in library.export().tables.items()}


def ranking(library, query):
    return library.similar(query).tables["matches"].select("assembly", "similarity").rows()


def test_the_same_files_added_twice_make_no_duplicates(plant, library):
    tables, whole, _say = plant
    library.add(**tables._asdict())
    again = library.add(**tables._asdict())
    assert (again.metrics["added"], again.metrics["replaced"], again.metrics["steps"]) == (
        0,
        40,
        tables.instructions.height,
    )
    assert held(library) == held(whole)
    assert ranking(library, tables.boms) == ranking(whole, tables.boms)


def test_adding_replacing_and_removing_end_where_one_add_does(library, bills, tmp_path):
    library.add(bills({"A": {"q": 5, "x": 3}, "C": {"x": 1}}))
    library.add(bills(OLD))
    library.add(bills({"D": {"z": 1}}))
    library.remove(["c", "D"])
    fresh = CaseLibrary(tmp_path / "fresh.db")
    fresh.add(bills(OLD))
    query = bills({"N": {"q": 1, "x": 1, "y": 1, "z": 1}})
    assert ranking(library, query) == ranking(fresh, query) == [("A", 0.4), ("B", pytest.approx(1 / 3))]
    assert library.cases().tables["cases"]["assembly"].to_list() == ["A", "B"]


def test_removing_an_unknown_case_removes_nothing(library, bills):
    library.add(bills(OLD))
    with pytest.raises(InputError, match="no case Z"):
        library.remove(["A", "Z"])
    assert library.cases().metrics["assemblies"] == 2


def test_a_term_can_be_removed(library, csv):
    library.add(terms=csv("term,kind|Mallet,tool|pin,part"))
    library.remove(term="mallet")
    assert held(library) == {"terms": [("pin", "part")]}


@pytest.mark.parametrize("bill_first", [True, False])
def test_a_plan_finds_its_bill_apart_from_leading_zeros(library, csv, bill_first):
    adds = [{"boms": csv("assembly,part|000004711,x")}, {"instructions": csv("assembly,text|4711,Fit it")}]
    notes = [library.add(**files).notes for files in (adds if bill_first else adds[::-1])][1]
    assert library.cases().tables["cases"].rows() == [("000004711", 1, 0, 1)]
    assert any("leading zeros" in text for text in notes)


@pytest.mark.parametrize("order", ["AB", "BA", "ABAB"])
def test_revisions_added_one_by_one_are_all_kept(library, csv, order):
    for revision in order:
        library.add(
            csv(f"assembly,rev,part|P,{revision},part {revision}"),
            instructions=csv(f"assembly,rev,text|P,{revision},plan {revision}"),
        )
    tables = held(library)
    assert sorted(row[:2] for row in tables["boms"]) == [("P", "part B"), ("P rev A", "part A")]
    assert sorted(row[:3] for row in tables["instructions"]) == [
        ("P", "1", "plan B"),
        ("P rev A", "1", "plan A"),
    ]


def test_a_frame_without_a_name_cannot_overwrite_the_last_one(library):
    with pytest.raises(InputError, match="does not name its assembly"):
        library.add(pl.DataFrame({"part": ["x"]}))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_an_exported_workbook_restores_the_library(plant, library, tmp_path, lang):
    tables, whole, _say = plant
    book = tmp_path / "all.xlsx"
    whole.export(lang=lang).save(book)
    library.add(book, mates=book, instructions=book, terms=book)
    assert held(library) == held(whole)
    assert ranking(library, tables.boms) == ranking(whole, tables.boms)


def test_an_export_keeps_unlabelled_plans_unlabelled(library, csv, tmp_path):
    library.add(instructions=csv("assembly,text,tools|A,Press it,press|A,Look at it,"))
    library.add(instructions=csv("assembly,text|B,Press that too"))
    library.export().save(tmp_path / "all.xlsx")
    copy = CaseLibrary(tmp_path / "copy.db")
    copy.add(instructions=tmp_path / "all.xlsx")
    with store.reading(copy.path) as opened:
        assert opened.rows("steps")["tools"].to_list() == ["press", "", None]


def test_bad_input_leaves_no_file(library, csv):
    with pytest.raises(InputError, match='kind is "b"'):
        library.add(csv("assembly,part|A,x"), terms=csv("term,kind|a,b"))
    assert not library.path.exists()


KILLED = """
import os, sys, polars as pl
from grouptech import CaseLibrary
from grouptech.studies.reuse.library import store

put = store.Store.put

def put_and_die(self, kind, rows):
    # Spilling puts half the change into the file itself, as a kill during the commit would.
    self.connection.execute("PRAGMA cache_size = 1")
    put(self, kind, rows)
    os._exit(9)

patiently = store._patiently
store._patiently = lambda connection, sql, wait: patiently(connection, sql.replace("OFF", "ON"), wait)
store.Store.put = put_and_die
names = ["A", *map(str, range(20_000))]
CaseLibrary(sys.argv[1]).add(pl.DataFrame({"assembly": names, "part": "x"}))
"""


def test_an_add_that_is_killed_leaves_the_library_as_it_was(library, bills):
    library.add(bills(OLD))
    before, size = (held(library), ranking(library, bills(OLD))), library.path.stat().st_size
    assert subprocess.run([sys.executable, "-c", KILLED, library.path]).returncode == 9
    assert library.path.stat().st_size > size
    assert (held(library), ranking(library, bills(OLD))) == before
    assert library.add(bills({"C": {"x": 1}})).metrics["assemblies"] == 3


def test_readers_see_the_old_library_during_an_add(library, bills, monkeypatch):
    library.add(bills(OLD))
    seen, report = [], contents.added

    def read_then_report(*arguments):
        reader = threading.Thread(
            target=lambda: seen.append(ranking(CaseLibrary(library.path), bills({"N": {"x": 1}})))
        )
        reader.start()
        reader.join(30)
        return report(*arguments)

    monkeypatch.setattr(contents, "added", read_then_report)
    library.add(bills({f"C{number}": {"x": 1} for number in range(30_000)}))
    assert seen == [[("A", pytest.approx(1 / 3))]]


def test_two_adds_at_once_both_arrive(library, bills):
    adds = [
        threading.Thread(
            target=CaseLibrary(library.path).add, args=[bills({f"{side}{n}": {"x": 1} for n in range(500)})]
        )
        for side in "LR"
    ]
    for thread in adds:
        thread.start()
    for thread in adds:
        thread.join()
    assert library.similar(bills({"N": {"x": 1}}), top=2000).tables["matches"].height == 1000


def test_an_open_library_notices_another_program_s_add(library, csv):
    library.add(instructions=csv("assembly,text,tools|A,Press the bush,press"))
    assert library.suggest(text="Press the bush").tables["steps"]["tools"].to_list() == [["press"]]
    CaseLibrary(library.path).add(instructions=csv("assembly,text,tools|A,Press the bush,vice"))
    assert library.suggest(text="Press the bush").tables["steps"]["tools"].to_list() == [["vice"]]


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda path: path.unlink(), "does not exist"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_text("assembly,part\n" * 50), "not a grouptech case library"),
        (lambda path: os.truncate(path, 9000), "damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer grouptech"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a grouptech case library"),
        (
            lambda path: run_sql(path, "UPDATE postings SET cases = x'ffffff7f' WHERE feature = 'px'"),
            "damaged",
        ),
        (
            lambda path: run_sql(path, "UPDATE postings SET cases = x'ffffff7f' WHERE feature = 'p'"),
            "damaged",
        ),
        (lambda path: run_sql(path, "UPDATE postings SET weights = x'00'"), "damaged"),
        (lambda path: run_sql(path, "UPDATE documents SET body = '{'"), "damaged"),
    ],
)
def test_an_unusable_library_gets_a_message(library, bills, harm, said):
    library.add(bills(OLD))
    harm(library.path)
    with pytest.raises(InputError, match=said):
        library.similar(bills(OLD))


def test_add_does_not_touch_a_file_that_is_no_library(csv, bills):
    path = csv("assembly,part|A,x|" * 40)
    before = path.read_bytes()
    with pytest.raises(InputError, match="not a grouptech case library"):
        CaseLibrary(path).add(bills(OLD))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "only",
    [
        {"boms": "assembly,part|A,x"},
        {"mates": "assembly,part_a,part_b,mate|A,x,y,fixed"},
        {"instructions": "assembly,text|A,Fit x"},
        {"instructions": "assembly,text,tools|A,Fit x,|B,Fit x,"},
        {"instructions": "assembly,text,tools|A,---x,mallet|B,???,"},
        {"terms": "term,kind|mallet,tool"},
        {"boms": "assembly,part,qty|A,x,0", "instructions": "assembly,text,tools|A,Fit x,mallet"},
    ],
)
def test_a_nearly_empty_library_answers_or_explains(library, csv, only):
    library.add(**{name: csv(text) for name, text in only.items()})
    bill, steps = csv("part|x"), csv("text,tools|Fit x,|,mallet")
    answered = 0
    for call in [
        lambda: library.similar(bill),
        lambda: library.similar(bill, method="bucket"),
        lambda: library.similar(csv("part,qty|x,0")),
        lambda: library.draft(bill),
        lambda: library.suggest(steps),
        lambda: library.check(steps),
        lambda: library.rules("x"),
        *(library.rules, library.families, library.cases, library.export),
    ]:
        try:
            result = call()
        except InputError as error:
            assert "library" in str(error)
        else:
            json.dumps(result.to_dict(), allow_nan=False)
            assert result.headline in " ".join(repr(result).split())
            answered += 1
    assert answered >= 2


def test_a_change_in_many_batches_stores_the_same(tmp_path, monkeypatch):
    tables, stored = assemblies(30), []
    for size in (10**6, 40):
        monkeypatch.setattr("grouptech.studies.reuse.library.store.BATCH_ROWS", size)
        library = CaseLibrary(tmp_path / f"{size}.db")
        library.add(tables.boms.sample(fraction=1, shuffle=True, seed=0), mates=tables.mates)
        library.add(tables.boms)
        library.remove(tables.boms["assembly"].unique().sort()[:9].to_list())
        library.undo()
        with closing(sqlite3.connect(library.path)) as connection:
            postings = {
                feature: sorted(zip(np.frombuffer(cases, "<i4"), np.frombuffer(weights), strict=True))
                for feature, cases, weights in connection.execute("SELECT * FROM postings")
            }
            stored.append((postings, sorted(connection.execute("SELECT * FROM documents"))))
    assert stored[0] == stored[1]
    assert len(stored[0][1]) == 60
