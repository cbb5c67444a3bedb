import random
from pathlib import Path

import polars as pl
import pytest

from grouptech import CaseLibrary, InputError

CASES = Path(__file__).parents[3] / "cases" / "reuse"


def held(library):
    return {name: table.to_dicts() for name, table in library.export().tables.items()}


def texts(library):
    return library.export().tables["instructions"].select("assembly", "text").rows()


def reloaded(library, folder, number=0):
    book, copy = folder / f"export{number}.xlsx", CaseLibrary(folder / f"copy{number}.db")
    library.export(lang=("en", "zh")[number % 2]).save(book)
    copy.add(book, mates=book, instructions=book, terms=book, master=book)
    return copy


def test_an_unrelated_bill_of_the_same_file_name_is_refused_until_it_is_named(library):
    library.add(CASES / "pump" / "BOM.csv")
    library.add(CASES / "pump" / "BOM.csv")
    with pytest.raises(InputError, match="little in common"):
        library.add(CASES / "valve" / "BOM.csv")
    library.add(CASES / "valve" / "BOM.csv", name="Valve")
    assert [(row["assembly"], row["part"]) for row in held(library)["boms"]][::2] == [
        ("BOM", "Impeller"),
        ("Valve", "Stem"),
    ]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"instructions": "cover-bill.csv"}, "this is a bill"),
        ({"boms": "cover-plan.csv"}, "this is a plan"),
        ({"boms": "gearbox-draft.xlsx"}, "has no sheet for boms"),
    ],
)
def test_a_file_given_for_the_wrong_input_is_refused(library, wrong, said):
    library.add(CASES / "cover-bill.csv", instructions=CASES / "cover-plan.csv")
    library.add(CASES / "gearbox-bill.xlsx")
    before = held(library)
    with pytest.raises(InputError, match=said):
        library.add(**{name: CASES / file for name, file in wrong.items()})
    assert held(library) == before


def test_an_older_bill_takes_its_own_plan_and_leaves_the_current_one(library):
    for revision in "ba":
        library.add(CASES / f"rev-{revision}-bill.csv", instructions=CASES / f"rev-{revision}-plan.csv")
    assert texts(library) == [("A", "Plan of rev B"), ("A rev A", "Plan of rev A")]


def test_an_older_plan_does_not_replace_a_newer_one(library, csv):
    for revision in "231":
        library.add(instructions=csv(f"assembly,rev,text|A,{revision},Plan {revision}"))
    assert texts(library) == [("A", "Plan 3"), ("A rev 1", "Plan 1")]


@pytest.mark.parametrize(
    ("file", "count"), [("repeated-step.csv", 4), ("gearbox-draft.xlsx", 16), ("plain-steps.txt", 3)]
)
def test_every_step_is_stored(library, file, count):
    assert library.add(instructions=CASES / file).metrics["steps"] == count


def test_other_columns_are_stored(library):
    library.add(instructions=CASES / "extra-columns.csv")
    steps = library.export().tables["instructions"]
    assert steps["time", "time_unit", "Safety note"].rows() == [
        (4, "min", "Wear gloves"),
        (2, "min", "Lock out first"),
    ]


@pytest.mark.parametrize(
    "adds",
    [
        [("boms", "pump-bill.csv"), ("boms", "motor-bill.csv")],
        [("instructions", "tool-with-comma.csv")],
        [("instructions", "cover-plan.csv")],
        [
            ("instructions", "repeated-step.csv"),
            ("instructions", "extra-columns.csv"),
            ("boms", "gearbox-bill.xlsx"),
        ],
    ],
)
def test_an_export_loads_back_identical(library, tmp_path, adds):
    for name, file in adds:
        library.add(**{name: CASES / file})
    for copy in (reloaded(library, tmp_path, number) for number in range(2)):
        assert held(copy) == held(library) and copy.cases().cases.equals(library.cases().cases)


def test_a_preview_says_what_would_be_replaced_and_changes_nothing(library, bills):
    library.add(bills({"A": {"x": 1}}), preview=True)
    assert not library.path.exists()
    library.add(bills({"A": {"x": 1, "y": 1}, "B": {"x": 1}}))
    before = library.path.read_bytes()
    shown = library.add(bills({"A": {"z": 1}, "B": {"x": 1}, "C": {"x": 1}}), preview=True)
    assert shown.tables["overwritten"].rows() == [("A", 2, 1, 0, 0)] and library.path.read_bytes() == before


def test_a_bill_that_shrinks_to_a_fraction_is_queried(library, bills):
    library.add(bills({"A": dict.fromkeys("wxyz", 1)}))
    assert "Is this meant?" in library.add(bills({"A": {"chair": 1}})).headline
    assert "Is this meant?" not in library.add(bills({"A": {"table": 1}})).headline


def test_the_history_tells_each_change_and_undo_walks_back_through_it(library, bills):
    library.add(bills({"A": {"x": 1}, "B": {"x": 1}}))
    library.add(bills({"A": {"y": 1}}))
    library.remove("B")
    library.undo()
    assert library.history().changes[
        "change", "command", "undone", "added", "replaced", "removed"
    ].rows() == [
        (4, "undo", False, ["B"], [], []),
        (3, "remove", True, [], [], ["B"]),
        (2, "add", False, [], ["A"], []),
        (1, "add", False, ["A", "B"], [], []),
    ]
    library.undo()
    assert library.undo().metrics["assemblies"] == 0
    with pytest.raises(InputError, match="nothing to undo"):
        library.undo()
    with pytest.raises(InputError, match="no change 99"):
        library.undo(to=99)


def random_tables(rng):
    names = rng.sample(["A", "B", "007", "泵-1"], rng.randint(1, 2))
    revision = {"revision": rng.choice("ABC")} if rng.random() < 0.3 else {}

    def rows(**choices):
        kept = {
            header: cells for n, (header, cells) in enumerate(choices.items()) if n < 2 or rng.random() < 0.5
        }
        return pl.DataFrame(
            [
                {
                    "assembly": name,
                    **revision,
                    **{header: rng.choice(cells) for header, cells in kept.items()},
                }
                for name in names
                for _row in range(rng.randint(1, 4))
            ]
        )

    tables = {
        "boms": rows(part=["x", "0012", "1E5", "=A1"], quantity=[1, 2.5], Remark=['O"Neil']),
        "instructions": rows(
            text=["Fit it", "=SUM(A1)", "拧紧；再拧紧"],
            step=["10", "20"],
            tools=["Wrench, 13 mm;", "-", "a; b"],
            minutes=[1.5, 20],
            work_centre=["A10", "01"],
            Note=["gloves", "1.10"],
        ),
        "mates": rows(part_a=["x"], part_b=["y", "z"]).with_columns(mate=pl.lit("fixed")),
        "terms": pl.DataFrame({"term": ["pin"], "kind": ["part"], "same_as": [rng.choice(["dowel", "peg"])]}),
    }
    return dict(rng.sample(list(tables.items()), rng.randint(1, 3)))


@pytest.mark.parametrize("seed", range(6))
def test_random_adds_removals_undos_and_exports_lose_nothing(library, tmp_path, bills, seed):
    rng, query = random.Random(seed), bills({"N": {"x": 1, "1E5": 2}})

    def state():
        found = library.similar(query).matches.rows() if "boms" in (tables := held(library)) else None
        return tables, found

    after, stack = [({}, None)], [0]
    for _change in range(12):
        names = library.cases().cases["assembly"].to_list() if len(after) > 1 else []
        if len(stack) > 1 and rng.random() < 0.25:
            library.undo()
            stack.pop()
            assert state() == after[stack[-1]]
        else:
            library.remove(rng.choice(names)) if names and rng.random() < 0.25 else library.add(
                **random_tables(rng)
            )
            stack.append(len(after))
        after.append(state())
        if after[-1][0] and rng.random() < 0.3:
            assert held(reloaded(library, tmp_path, len(after))) == after[-1][0]
    for change in rng.sample(range(len(after)), len(after)):
        library.undo(to=change)
        assert state() == after[change]
