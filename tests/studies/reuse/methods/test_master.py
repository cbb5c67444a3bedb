from pathlib import Path

import docx
import openpyxl
import polars as pl
import pytest

from benchmarks.drafting import LINES, read_line, scored
from grouptech import CaseLibrary, InputError

CASES = Path(__file__).parents[3] / "cases" / "reuse"
WORDINGS = {
    "clean": ("Clean the body and blow it dry.", "Wash body, air off.", "清洗阀体并吹干。"),
    "bolts": (
        "Tighten {n} bolts M{m}x40 to {t} Nm.",
        "{n}x M{m}x40 bolts, {t}Nm.",
        "{n}颗M{m}x40螺栓拧紧至{t}N·m。",
    ),
    "sensor": ("Screw in the sensor and wire it.", "Sensor in, wire up.", "安装传感器并接线。"),
    "test": (
        "Pressure test at {p:g} bar. QC hold point.",
        "Hydro {p:g} bar, QC.",
        "水压试验{p:g}bar，检验员签字。",
    ),
    "plate": ("Engrave {name} on the plate.", "Stamp {name}.", "铭牌打刻{name}。"),
}


def valve(name, rating=16, thread=10, bolts=4, sensor=False, author=0):
    """A bill and its true plan."""
    parts = {f"BODY PN{rating}": 1, f"BOLT M{thread}x40": bolts, "PLATE": 1} | (
        {"SENSOR PT100": 1} if sensor else {}
    )
    bill = [
        {"assembly": name, "part": part.replace(" ", "-"), "description": part, "quantity": n}
        for part, n in parts.items()
    ]
    values = {
        "n": bolts,
        "m": thread,
        "t": {10: 45, 12: 78, 16: 190, 20: 380}[thread],
        "p": 1.5 * rating,
        "name": name,
    }
    times = {"clean": 5, "bolts": 1.5 * bolts, "sensor": 12, "test": 25, "plate": 3}
    plan = [
        {"assembly": name, "step": 10 * n, "text": WORDINGS[key][author].format(**values)}
        | {"work_centre": "T1" if key == "test" else "A1", "Time (min)": float(times[key])}
        for n, key in enumerate((key for key in WORDINGS if sensor or key != "sensor"), start=1)
    ]
    return pl.DataFrame(bill), pl.DataFrame(plan)


@pytest.fixture
def valves(library):
    past = [
        valve(
            f"V-{100 + n}",
            (16, 25, 40, 16)[n % 4],
            (10, 12, 16)[n // 2 % 3],
            (4, 8, 6, 4, 8)[n % 5],
            n % 7 < 3,
            n % 3,
        )
        for n in range(18)
    ]
    bills, plans = map(pl.concat, zip(*past, strict=True))
    library.add(bills, instructions=plans)
    return library


@pytest.mark.parametrize(("lang", "authors"), [("en", [0, 1]), ("zh", [2])])
def test_a_new_combination_is_drafted_whole_in_one_author_s_words(valves, lang, authors):
    options = {"rating": 25, "thread": 16, "bolts": 12, "sensor": True}
    draft = valves.draft(valve("V-900", **options)[0], lang=lang)
    truths = [valve("V-900", **options, author=author)[1] for author in authors]
    assert draft.steps["text", "work_centre", "time"].rows() in [
        t["text", "work_centre", "Time (min)"].rows() for t in truths
    ]
    assert draft.steps["review"].count() == 0 and draft.metrics["time"] == 63


def test_every_bill_line_is_consumed_once_or_listed(valves):
    bill = valve("V-900", sensor=True)[0]
    extra = pl.DataFrame([("V-900", "H-1", "HEATER", 1)], bill.schema, orient="row")
    draft = valves.draft(pl.concat([bill, extra]))
    assert draft.steps["parts"].to_list() == [["BODY-PN16"], ["BOLT-M10x40"], ["SENSOR-PT100"], [], ["PLATE"]]
    assert draft.uncovered["part"].to_list() == ["H-1"]


def test_a_value_for_a_new_size_is_flagged_but_a_proven_multiple_is_not(valves):
    steps = valves.draft(valve("V-900", rating=63, thread=20)[0]).steps
    assert "M20x40" in steps["text"][1] and "N·m" in steps["review"][1]
    assert "94.5 bar" in steps["text"][2] and steps["review"].count() == 1


def test_a_value_that_never_varied_is_flagged_when_the_rating_first_does(library):
    bills, plans = map(
        pl.concat, zip(*(valve(f"V-{100 + n}", bolts=4 + n % 3) for n in range(8)), strict=True)
    )
    library.add(bills, instructions=plans)
    assert library.draft(valve("V-900")[0]).steps["review"].count() == 0
    flagged = library.draft(valve("V-900", rating=25)[0]).steps.drop_nulls("review")
    assert flagged.height == 1 and "24 bar" in flagged["review"][0] and "PN25" in flagged["review"][0]


def test_the_master_plan_shows_conditions_values_and_wordings(valves):
    master = valves.master()
    assert (
        master.operations["when", "plans"].rows()
        == [("always", 18)] * 2 + [("sensor", 9)] + [("always", 18)] * 2
    )
    assert master.values.filter(unit="N·m")["value"].to_list() == ["45", "78", "190"]
    assert master.tables["wordings"].group_by("step").len()["len"].to_list() == [3] * 5


def test_a_library_of_few_plans_has_no_master_plan(library):
    bill, plan = valve("V-100")
    library.add(bill, instructions=plan)
    with pytest.raises(InputError, match="no master plan yet"):
        library.master()


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_planner_s_corrections_are_followed_exported_and_undone(valves, tmp_path, lang):
    def drafted(library=valves):
        return (
            library.draft(valve("V-900", thread=20, bolts=8)[0], lang=lang)
            .steps["text", "review", "time"]
            .rows()
        )

    path, before = tmp_path / "master.xlsx", drafted()
    valves.master(lang=lang).save(path)
    valves.add(master=path)
    assert "corrections" not in valves.export().tables
    book = openpyxl.load_workbook(path)
    operations, values = book.worksheets[1:3]
    operations["D2"], operations["G5"], operations["B6"] = "never", 40, 5
    operations["C5"] = (
        "Test with water at {1} bar. 水压试验，保压十分钟。"
        if lang == "zh"
        else "Test with water at {1} bar."
    )
    operations.append(
        [None, 25, "Mark the bolts." if lang == "en" else "螺栓画线。", "bolt quantity > 6 and not sensor"]
    )
    values.append([None, 20, "{3}", "bolt M20x40", 380])
    book.save(path)
    valves.add(master=path)
    plate, bolts, mark, test = after = drafted()
    assert "V-900" in plate[0] and "380" in bolts[0] and mark[0] in ("Mark the bolts.", "螺栓画线。")
    assert test[0].startswith("Test with water at 24 bar.") and test[2] == 40
    assert [review for _text, review, _time in after] == [None] * 4
    valves.master(lang=lang).save(path)
    valves.add(master=path)
    valves.export().save(path)
    copy = CaseLibrary(tmp_path / "copy.db")
    copy.add(path, instructions=path, master=path)
    assert drafted() == drafted(copy) == after
    valves.undo(to=1)
    assert drafted() == before


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_deleted_row_drops_its_operation(valves, tmp_path, lang):
    def after(edit):
        valves.master(lang=lang).save(path := tmp_path / "master.xlsx")
        book = openpyxl.load_workbook(path)
        edit(book.worksheets[1])
        book.save(path)
        notes = valves.add(master=path).notes
        return valves.draft(valve("V-900")[0], lang=lang).steps["text"].to_list(), notes

    before, _notes = after(lambda sheet: None)
    longer, _notes = after(lambda sheet: sheet.append([None, 99, "Pack. 包装。", "always"]))
    assert longer == [*before, "Pack. 包装。"]
    assert after(lambda sheet: sheet.delete_rows(sheet.max_row))[0] == before
    shorter, notes = after(lambda sheet: sheet.delete_rows(3))
    assert shorter == before[:1] + before[2:] == after(lambda sheet: None)[0]
    assert any('deleted from the sheet, so no draft will have them: 20 "' in note for note in notes)


@pytest.mark.parametrize("author", range(3))
def test_check_passes_a_true_plan_and_finds_each_slip(valves, author):
    bill, plan = valve("V-900", thread=12, sensor=True, author=author)
    assert valves.check(plan, bom=bill).findings.is_empty() and valves.check(plan).findings.is_empty()

    def found(changed, **options):
        return valves.check(changed, **options).findings["kind", "step"].rows()

    assert found(plan.with_columns(pl.col("text").str.replace("78", "190"))) == [("value", "20")]
    assert found(plan.with_columns(pl.col("text").str.replace("24", "37.5")), bom=bill) == [("value", "40")]
    assert found(plan.with_columns(pl.col("text").str.replace("V-900", "V-101"))) == [("value", "50")]
    assert (
        found(plan.filter(pl.col("step") != 30), bom=bill)
        == found(plan.filter(pl.col("step") != 40))
        == [("missing", None)]
    )
    assert found(plan, bom=valve("V-900", thread=12)[0]) == [("extra", "30")]
    assert found(plan[[3, 0, 1, 2, 4]]) == [("order", "40")]


@pytest.mark.parametrize(
    ("ask", "answer"), [("M12 torque", 78), ("M16的扭矩是多少", 190), ("test pressure for PN25", 37.5)]
)
def test_asked_for_a_value_the_rules_give_the_number(valves, ask, answer):
    result = valves.rules(ask)
    assert result.tables["values"]["value"].to_list() == [answer] and f"{answer:g}" in result.headline


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_draft_becomes_a_floor_document_and_both_read_back(valves, tmp_path, lang):
    draft = valves.draft(valve("V-900", rating=63)[0], lang=lang)
    draft.save(book := tmp_path / "draft.xlsx")
    document = valves.document(book, revision="C", lang=lang)
    document.save(word := tmp_path / "floor.docx")
    document.save(page := tmp_path / "floor.html")
    assert document.routing["operation_number", "work_centre", "hold_point"].rows()[2] == ("0030", "T1", True)
    rows = docx.Document(word).tables[0].rows
    assert [run.text[:4] for run in rows[3].cells[2].paragraphs[0].runs if run.font.highlight_color] == [
        "94.5"
    ]
    assert "<mark>V-900</mark>" in page.read_text(encoding="utf-8")
    valves.add(book, instructions=book)
    stored = valves.export("V-900").tables
    assert stored["boms"].height == 3
    assert stored["instructions"]["text", "work_centre", "time"].equals(
        draft.steps["text", "work_centre", "time"]
    )
    valves.add(instructions=word)
    stored = valves.export("V-900").tables["instructions"]
    assert stored["text"].equals(draft.steps["text"]) and stored["revision"][0] == "C"


@pytest.mark.parametrize("name", ["pumps", pytest.param("motors", marks=pytest.mark.slow)])
def test_a_line_s_products_are_drafted_each_from_the_others(request, name):
    folder = request.getfixturevalue("shared_data") / "reuse" / "lines" if name == "pumps" else LINES
    score = scored(*read_line(folder / name))
    assert score["right operations %"] >= 90 and score["missing and extra"] <= score["by copying"] / 10
    assert score["unflagged errors"] == 0 and score["false alarms %"] < 3 and score["timely %"] >= 95


@pytest.mark.parametrize("name", ["CP65-250-SS-C", "A new pump"])
def test_check_finds_the_three_slips_in_a_pump_s_plan(shared_data, library, name):
    bills, plans, _answers = read_line(shared_data / "reuse" / "lines" / "pumps")
    library.add(bills, instructions=plans)
    plan = pl.read_csv(CASES / "pumps-bad-plan.csv").with_columns(Assembly=pl.lit(name))
    findings = library.check(plan).findings.filter(~pl.col("finding").str.contains("CP65"))["finding"]
    assert [word in text for word, text in zip(["560", "Hydro", "VG46"], findings, strict=True)] == [True] * 3


def motor(name, links=3, screw="8.8", author=0, remark=""):
    """The name holds a load that the bill does not; the links decide a word; stainless screws add a sentence."""
    parts = {"Link M6": links, f"Cap screw M8x20 {screw}": 2 * links, "Hook": 1}
    load, joined = int(name.split("-")[1]), "star" if links == 2 else "delta"
    texts = [
        (f"Connect the links in {joined}.", f"Wire up: {joined}.")[author] + remark,
        (f"Tighten {2 * links} cap screws evenly.", "Cap screws tight all round.")[author]
        + " Use paste." * (screw == "A4"),
        (f"Hang {load * 1.25 + 0.01:.0f} kg on the hook.", f"Proof load {load * 1.25 + 0.01:.0f} kg.")[
            author
        ],
    ]
    bill = pl.DataFrame(
        {"assembly": name, "part": list(parts), "description": list(parts), "quantity": list(parts.values())}
    )
    return bill, pl.DataFrame({"assembly": name, "text": texts, "minutes": [4, 9, 30]})


@pytest.mark.parametrize(("links", "screw"), [(2, "A4"), (3, "8.8")])
def test_words_follow_the_bill_and_a_remark_for_one_order_is_not_copied(library, links, screw):
    past = [
        motor(
            f"H-{250 * (1 + n % 5)}-{n}",
            2 + n // 2 % 2,
            "A4" if n % 3 == 0 else "8.8",
            n % 2,
            " Customer watches." * (n == 2),
        )
        for n in range(14)
    ]
    bills, plans = map(pl.concat, zip(*past, strict=True))
    library.add(bills, instructions=plans)
    steps = library.draft(motor("H-1750-99", links, screw)[0]).steps
    first, second = (motor("H-1750-99", links, screw, author)[1]["text"] for author in (0, 1))
    assert steps["text"][1] == first[1] and steps["review"].count() == 0
    assert all(text in either for text, *either in zip(steps["text"], first, second, strict=True))


def test_a_guess_that_nobody_reviewed_is_reported_and_teaches_nothing(valves, tmp_path):
    draft = valves.draft(valve("V-900", thread=20)[0])
    draft.save(book := tmp_path / "draft.xlsx")
    assert "190" in draft.steps["text"][1] and valves.document(book).routing["review"].count() == 1
    assert valves.check(book).findings["kind", "step"].rows() == [("review", "20")]
    assert any("still to be reviewed" in note for note in valves.add(book, instructions=book).notes)
    for options in ({}, {"start_from": "V-900"}):
        assert valves.draft(valve("V-901", thread=20)[0], **options).steps["review"][1]


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("24 bar", "24 psi", ("value", "30")),
        ("45 Nm", "45 ft-lb", ("value", "20")),
        (" QC hold point.", "", ("missing", "30")),
    ],
)
def test_check_finds_a_wrong_unit_and_a_lost_hold_point(valves, old, new, found):
    bill, plan = valve("V-900")
    changed = plan.with_columns(pl.col("text").str.replace(old, new, literal=True))
    assert valves.check(changed, bom=bill).findings["kind", "step"].rows() == [found]
