import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import grouptech as gt
from grouptech.examples.workbook import save_workbook
from grouptech.studies.modules.inputs.entries import MAX_COMPONENTS
from grouptech.studies.modules.inputs.interactions import read_interactions

NAMES = ["Fan", "Motor", "Pump", "Hose"]
# (source, target): the row receives from the column.
CLEAN = {("Motor", "Fan"): 1, ("Fan", "Motor"): 1, ("Pump", "Motor"): 1, ("Pump", "Hose"): 1}
BOTH_WAYS = CLEAN | {pair[::-1]: 1 for pair in CLEAN}


def entries(source, kinds=False):
    read = read_interactions(source, "matrix")
    found = {}
    for first, second, kind, weight in read.entries.iter_rows():
        key = (read.names[first], read.names[second], kind)[: 2 + kinds]
        found[key] = found.get(key, 0) + weight
    return found


SAME_MATRIX = {
    "numbers": "element,Fan,Motor,Pump,Hose|Fan,0,1,0,0|Motor,1,0,1,0|Pump,0,0,0,0|Hose,0,0,1,0",
    "x and X": ",Fan,Motor,Pump,Hose|Fan,,x,,|Motor,X,,x,|Pump,,,,|Hose,,,x,",
    "bullets and dashes": ",Fan,Motor,Pump,Hose|Fan,■,•,-,-|Motor,•,■,•,-|Pump,-,-,■,-|Hose,-,-,•,■",
    "crosses": ",Fan,Motor,Pump,Hose|Fan,,×,,|Motor,×,,×,|Pump,,,,|Hose,,,×,",
    "ticks beside crosses": ",Fan,Motor,Pump,Hose|Fan,,√,×,×|Motor,√,,√,×|Pump,×,×,,×|Hose,×,×,√,",
    "yes and no": ",Fan,Motor,Pump,Hose|Fan,,Y,N,N|Motor,Y,,Y,N|Pump,N,N,,N|Hose,N,N,Y,",
    "names on the diagonal": ",Fan,Motor,Pump,Hose|Fan,Fan,1,,|Motor,1,Motor,1,|Pump,,,Pump,|Hose,,,1,Hose",
    "names only on the diagonal": ",1,2,3,4|1,Fan,1,,|2,1,Motor,1,|3,,,Pump,|4,,,1,Hose",
    "numbered columns": ",1,2,3,4|Fan,1,x,,|Motor,x,2,x,|Pump,,,3,|Hose,,,x,4",
    "numbered columns and ones": "Name,1,2,3,4|Fan,1,1,0,0|Motor,1,2,1,0|Pump,0,0,3,0|Hose,0,0,1,4",
    "name then number": ",,1,2,3,4|Fan,1,1,x,,|Motor,2,x,2,x,|Pump,3,,,3,|Hose,4,,,x,4",
    "number then name": "No.,Name,1,2,3,4|1,Fan,,x,,|2,Motor,x,,x,|3,Pump,,,,|4,Hose,,,x,",
    "numbers in another order": "Name,ID,3,1,2,4|Fan,1,,,x,|Motor,2,x,x,,|Pump,3,,,,|Hose,4,x,,,",
    "letters": "Name,,A,B,C,D|Fan,A,A,x,,|Motor,B,x,B,x,|Pump,C,,,C,|Hose,D,,,x,D",
    "another order": ",Hose,Pump,Fan,Motor|Fan,,,,1|Motor,,1,1,|Pump,,,,|Hose,,1,,",
    "another case": ",FAN,motor,Pump ,Hose|Fan,,x,,|Motor,x,,x,|Pump,,,,|Hose,,,x,",
    "groups, notes and totals": "Group,Part,Fan,Motor,Pump,Hose,Total,Note|Air,Fan,,1,,,1,new|,Motor,1,,1,,2,|"
    "Oil,Pump,,,,,0,|,Hose,,,1,,1,|Total,,1,1,2,0,4,",
    "title rows": "Cooling unit DSM||,Fan,Motor,Pump,Hose|Fan,,x,,|Motor,x,,x,|Pump,,,,|Hose,,,x,",
    "numbers above the names": ",,1,2,3,4|,,Fan,Motor,Pump,Hose|1,Fan,,x,,|2,Motor,x,,x,|3,Pump,,,,|4,Hose,,,x,",
    "numbers below the names": ",,Fan,Motor,Pump,Hose|,,1,2,3,4|Fan,1,,x,,|Motor,2,x,,x,|Pump,3,,,,|Hose,4,,,x,",
    "bands above the names": "Cooling,Air,Air,Oil,Oil|Part,Fan,Motor,Pump,Hose|Fan,,x,,|Motor,x,,x,|Pump,,,,|Hose,,,x,",
    "names last": "Fan,Motor,Pump,Hose,Part|0,1,0,0,Fan|1,0,1,0,Motor|0,0,0,0,Pump|0,0,1,0,Hose",
    "no corner cell": "Fan,Motor,Pump,Hose|Fan,0,1,0,0|Motor,1,0,1,0|Pump,0,0,0,0|Hose,0,0,1,0",
    "decimal commas": ";Fan;Motor;Pump;Hose|Fan;;1,0;;|Motor;1,0;;1,0;|Pump;;;;|Hose;0,0;;1,0;",
    "no row names": "Fan,Motor,Pump,Hose|0,1,0,0|1,0,1,0|0,0,0,0|0,0,1,0",
    "list": "source,target|Motor,Fan|Fan,Motor|Pump,Motor|pump,Hose",
    "list with merged cells": "From,To,Strength|Motor,Fan,1|Fan,Motor,1|Pump,Motor,1|,Hose,1|Fan,Hose,0",
    "mates": "assembly,part_a,part_b,mate|A,Motor,Fan,concentric|A,Fan,Motor,planar|A,Pump,Motor,|A,Pump,Hose,",
    "lists in cells": 'Component,Depends on|Motor,Fan|Fan,Motor|Pump,"Motor; Hose"|Hose,none',
    "lists in Chinese cells": "组件,依赖|Motor,Fan|Fan,Motor|Pump,Motor、Hose|Hose,无",
    "lists with slashes": "Part,Connected to|Motor,Fan|Fan,Motor/Fan|Pump,Motor / Hose|Hose,",
    "lists with spaces": "Part,Connected to|Motor,Fan|Fan,Motor Fan|Pump,Motor Hose|Hose,",
    "numbered by a system": "ELEMENT NAME,HIERARCHY ID,3,5,8,9|Fan,3,,1,,|Motor,5,1,,1,|Pump,8,,,,|Hose,9,,,1,",
    "unknown headers": "Ref,Driver,Driven,Note|r1,Motor,Fan,new|r2,Fan,Motor,|r3,Pump,Motor,old|r4,Pump,Hose,",
    "an unknown target": 'Part,Needs|Motor,Fan|Fan,Motor|Pump,"Motor, Hose"',
    "wires": "From Device,From Pin,To Device,To Pin,Length (mm)|Motor,1,Fan,2,300|Fan,1,Motor,3,450|"
    "Pump,2,Motor,1,90|Pump,1,Hose,1,20",
    "wires with pins": "From,To|Motor:1,Fan:1|Fan:2,Motor:2|Pump:1,Motor:3|Pump:2,Hose:A",
    "suppressed mates": "Part 1,Part 2,Suppressed|Motor,Fan,No|Fan,Motor,|Pump,Motor,No|Pump,Hose,No|Fan,Hose,Yes",
    "a status": "from,to,Status|Motor,Fan,OK|Fan,Motor,Not deleted|Pump,Motor,|Pump,Hose,OK|Fan,Hose,Deleted",
    "lists of row numbers": 'ID,Component,Depends on|1,Fan,2|2,Motor,1|3,Pump,"2, 4"|4,Hose,',
    "a column for each dependency": "Component,Depends on 1,Depends on 2|Motor,Fan,|Fan,Motor,|Pump,Motor,Hose",
    "a list with row numbers": "No,From,To|1,Motor,Fan|2,Fan,Motor|3,Pump,Motor|4,Pump,Hose",
    "outline numbers": "Name,WBS,1.1,1.2,2.1,2.2|Fan,1.1,,x,,|Motor,1.2,x,,x,|Pump,2.1,,,,|Hose,2.2,,,x,",
    "Chinese list": "源组件,目标组件,权重|Motor,Fan,1|Fan,Motor,1|Pump,Motor,1|Pump,Hose,1|Hose,Hose,5",
}


@pytest.mark.parametrize("form", SAME_MATRIX)
def test_every_way_to_write_a_matrix_gives_the_same(csv, form):
    assert entries(csv(SAME_MATRIX[form])) == CLEAN
    (account,) = gt.find_modules(csv(SAME_MATRIX[form])).inputs
    assert account["rows_used"] + sum(entry["rows"] for entry in account["left_out"]) == account["rows"]
    assert not set(NAMES) & set(account["unread_columns"])


@pytest.mark.parametrize(
    "text",
    [
        ",Fan,Motor,Pump,Hose|Fan,,x,,|Motor,,,x,|Pump,,,,x|Hose,,,,",
        ",Fan,Motor,Pump,Hose|Fan|Motor,x|Pump,,x|Hose,,,x",
        ",Hose,Fan,Pump,Motor|Fan,,,,x|Motor,,,x,|Pump,x,,,|Hose,,,,",
        ",Fan,Motor,Pump|Motor,x,,|Pump,,x,|Hose,,,x",
        ",Motor,Pump,Hose|Fan,x,,|Motor,,x,|Pump,,,x",
    ],
)
def test_one_triangle_is_symmetric(csv, text):
    assert entries(csv(text)) == BOTH_WAYS


def test_a_matrix_without_names_is_numbered(csv):
    assert entries(csv("0,2,0|1,0,0|0,3,0")) == {("2", "1"): 2, ("1", "2"): 1, ("2", "3"): 3}


@pytest.mark.parametrize("seed", range(40))
def test_a_matrix_without_names_is_read_whatever_its_marks(csv, seed):
    rng, size = np.random.default_rng(seed), 4 + seed % 7
    marks, zero = [["1"], ["x"], ["1", "2", "3"], ["0.5", "9", "40"]][seed % 4], rng.choice(["0", ""])
    filled = (rng.random((size, size)) < 0.4) | np.roll(np.eye(size, dtype=bool), 1, axis=0)
    cells = np.where(filled, rng.choice(marks, filled.shape), zero)
    np.fill_diagonal(cells, rng.choice([zero, "1", "-", "x"]))
    wanted = {(str(column + 1), str(row + 1)) for row, column in np.argwhere(filled) if row != column}
    assert entries(csv("|".join(map(",".join, cells)))).keys() == wanted


def test_a_triangle_without_names_keeps_its_empty_row_and_column(csv):
    assert entries(csv(",,,|x,,,|x,,,|,x,x,")).keys() >= {("1", "2"), ("1", "3"), ("2", "4"), ("3", "4")}


def test_edges_that_could_be_numbers_or_weights_are_asked_about(csv):
    path = csv("0,1,2,3|1,0,1,0|2,1,0,0|3,0,0,0")
    with pytest.raises(gt.InputError, match="first row and column hold the same numbers") as asked:
        gt.find_modules(path)
    found = [gt.find_modules(path, **choice.options).metrics["components"] for choice in asked.value.choices]
    assert found == [3, 4]


def test_frames_are_read_like_files():
    values = np.array([[0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 1, 0]])
    assert entries(pd.DataFrame(values, NAMES, NAMES)) == CLEAN
    assert entries(pd.DataFrame(values > 0, NAMES, NAMES)) == CLEAN
    assert entries(pl.DataFrame(values / 1, NAMES, orient="row")) == CLEAN
    numbered = {(str(NAMES.index(a)), str(NAMES.index(b))): 1 for a, b in CLEAN}
    assert entries(pd.DataFrame(values)) == numbered


def test_quotes_in_names_survive_a_polars_frame(csv):
    path = csv('name,"6"" pipe",Tee|"6"" pipe",0,1|Tee,2,0')
    assert entries(pl.read_csv(path)) == entries(path) == {("Tee", '6" pipe'): 1, ('6" pipe', "Tee"): 2}


def test_part_numbers_are_kept_exactly(csv):
    found = entries(csv(",00123,123,1E5,NA|00123,,1,,|123,2,,,|1E5,,,,3|NA,,,,"))
    assert found == {("123", "00123"): 1, ("00123", "123"): 2, ("NA", "1E5"): 3}


def test_part_numbers_win_over_descriptions(csv):
    found = entries(csv("Number,Name,4711,4712,4713|4711,Fan,,x,|4712,Motor,,,|4713,Pump,x,,"))
    assert found == {("4712", "4711"): 1, ("4711", "4713"): 1}


def test_components_may_be_named_like_the_headers_of_a_list(csv):
    found = entries(csv(",Source,Target,Weight|Source,,x,|Target,x,,|Weight,x,,"))
    assert found == {("Target", "Source"): 1, ("Source", "Target"): 1, ("Source", "Weight"): 1}


@pytest.mark.parametrize("names", ["abc", "321"])
def test_a_list_as_long_as_it_is_wide_stays_a_list(csv, names):
    a, b, c = names
    assert entries(csv(f"from,to,weight|{a},{b},1|{b},{c},1|{a},{c},1")) == {(a, b): 1, (b, c): 1, (a, c): 1}


def test_rows_with_one_name_are_told_apart_by_their_numbers(csv):
    read = read_interactions(csv(",1,2,3|Screw,,x,|Lid,x,,x|Screw,,x,"), "matrix")
    assert read.names == ["Screw (1)", "Lid", "Screw (3)"]


@pytest.mark.parametrize(
    ("strong", "weak", "weights"),
    [("H", "L", (3, 1)), ("强", "中", (3, 2)), ("++", "-", (2, -1)), ("2", "-0.5", (2, -0.5))],
)
def test_strengths_in_words_and_signs(csv, strong, weak, weights):
    found = entries(csv(f",Fan,Motor,Pump|Fan,,{strong},|Motor,,,|Pump,{weak},,"))
    assert found == {("Motor", "Fan"): weights[0], ("Fan", "Pump"): weights[1]}


def test_kinds_from_letters_columns_and_sheets(csv, tmp_path):
    expected = {
        ("B", "A", "spatial"): 1,
        ("B", "A", "energy"): 1,
        ("A", "B", "energy"): 1,
        ("A", "B", "spatial"): 1,
    }
    assert entries(csv("from,to,spatial,energy|B,A,1,x|A,B,1,1|A,C,0,"), kinds=True) == expected
    letters = {(a, b, kind[0].upper()): 1 for a, b, kind in expected}
    assert entries(csv(",A,B,C|A,,SE,|B,S/E,,|C,,,"), kinds=True) == letters
    sheets = {
        "Cover": pl.DataFrame({"About": ["Interactions"]}),
        "spatial": pl.DataFrame({"Name": ["A", "B"], "A": [0, 1], "B": [1, 0]}),
        "energy": pl.DataFrame({"Name": ["C", "B", "A"], "A": [0, 1, 0], "B": [0, 0, 1], "C": [0, 0, 0]}),
    }
    book = save_workbook(tmp_path / "layers.xlsx", sheets)
    assert entries(book, kinds=True) == expected
    assert gt.find_modules(book).inputs[0]["file"] == "layers.xlsx"


def test_a_blank_weight_is_never_silent(csv):
    result = gt.find_modules(csv("source,target,weight|A,B,2|B,C,|C,D,n/a"))
    assert any("left out (rows 4)" in note for note in result.notes)
    assert any("blank weight" in note and "rows 3" in note for note in result.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",Fan,Motor,Pump|Fan,,1,|Motor,l,,2|Pump,,1,", r'row 3: Fan is "l"'),
        (",Fan,Motr,Pump|Fan,,1,|Motor,1,,2|Pump,,1,", "Only in the rows: Motor. Only in the columns: Motr"),
        (",Fan,Motor,Pump,Hose|Fan,,1,,1|Motor,1,,2,|Pump,,1,,", "Only in the columns: Hose"),
        (",1,2,3,4|Fan,0,1,0,1|Motor,1,0,2,0|Pump,0,1,0,0", "3 rows"),
        (",Fan,Motor,Pump|Fan,,1,|Motor,1,,2|Fan,,1,", '"Fan" is in the matrix twice'),
        ("source,target,weight|A,B,2|B,C,ten", r'row 3: weight is "ten"'),
        ("source,target,weight|A,B,1e300|B,C,1", r'row 2: weight is "1e300"'),
        ("Part,Depends on|Fan,Motor (3)|Motor,Fan (2)", "must hold names alone"),
        ("left,right|A,B|B,C|C,D", "column=.source=HEADER"),
    ],
)
def test_a_faulty_matrix_is_named(csv, text, message):
    with pytest.raises(gt.InputError, match=message):
        gt.find_modules(csv(text))


def test_too_many_components_are_refused():
    count = MAX_COMPONENTS
    with pytest.raises(gt.InputError, match="The limits are"):
        gt.find_modules(pl.DataFrame({"source": range(count), "target": range(1, count + 1)}))


@pytest.mark.parametrize(
    ("file", "components", "inside", "cost"),
    [
        ("matrix-no-names.csv", 6, 1, 18),
        ("depends-on.csv", 6, 12 / 14, 48),
        ("cam-two-lines.csv", 6, 12 / 14, 48 * (0.5 + 0.2)),
        ("cam-resaved.csv", 10, 1, 100),
        ("layer-sheets.xlsx", 6, 1, 3 * 36),
        ("edges.csv", 4, 1, 16),
    ],
)
def test_exports_of_two_modules(cases, file, components, inside, cost):
    metrics = gt.find_modules(cases / file).metrics
    found = [metrics[key] for key in ("modules", "components", "inside_share", "coordination_cost")]
    assert found == pytest.approx([2, components, inside, cost])


def test_cambridge_advanced_modeller_gives_names_and_two_kinds(cases):
    found = entries(cases / "cam-two-lines.csv", kinds=True)
    assert (found["Gear", "Motor", "likelihood"], found["Gear", "Motor", "impact"]) == (0.5, 0.2)
    assert ("Unit 10", "Unit 9") in entries(cases / "cam-resaved.csv")


def test_a_line_for_each_kind_may_be_labelled_or_missing(csv):
    text = "Part,Kind,a1,b1,c1|a1,heat,,1,|,force,,2,|b1,force,3,,|c1,heat,4,,|c1,force,,5,"
    assert entries(csv(text), kinds=True) == {
        ("b1", "a1", "heat"): 1,
        ("b1", "a1", "force"): 2,
        ("a1", "b1", "force"): 3,
        ("a1", "c1", "heat"): 4,
        ("b1", "c1", "force"): 5,
    }


def test_one_row_without_a_name_is_no_second_line(csv):
    with pytest.raises(gt.InputError, match="row 4: Part is empty"):
        entries(csv("Part,Fan,Motor,Pump,Hose|Fan,,1,,|Motor,1,,,|,,,,1|Hose,,,1,"))


def test_a_name_with_a_comma_is_not_split(csv):
    text = 'from,to|Lid,"Bolt, M6"|Lid,"Nut, M6"|Box,"Bolt, M6"|"Seal, lid",Lid|Box,"Seal, lid"'
    assert {target for _source, target in entries(csv(text))} == {"Bolt, M6", "Nut, M6", "Lid", "Seal, lid"}


def test_instances_are_no_pins(csv):
    assert ("Bolt:1", "Lid:1") in entries(
        csv("from,to|Bolt:1,Lid:1|Bolt:2,Lid:1|Bolt:1,Box:1|Bolt:2,Box:1|Lid:1,Box:1")
    )


def test_two_pairs_of_columns_that_could_be_the_ends_are_asked_about(csv):
    path = csv("Start,Start room,End,End room|Fan,Hall,Pump,Cellar|Pump,Cellar,Fan,Hall")
    with pytest.raises(gt.InputError, match="two ends") as asked:
        gt.find_modules(path)
    found = [
        gt.find_modules(path, **choice.options).modules["elements"][0].to_list()
        for choice in asked.value.choices
    ]
    assert found == [["Fan", "Pump"], ["Hall", "Cellar"]]


def test_a_name_made_of_other_names_is_not_split(csv):
    assert ("Pump", "Fan Motor") in entries(csv("Part,Depends on|Fan,Motor|Motor,Fan|Pump,Fan Motor"))


def test_a_cell_may_weigh_each_kind(csv):
    found = entries(csv(',Fan,Pump|Fan,,"spatial 2, energy -1"|Pump,spatial: 1,'), kinds=True)
    assert found == {
        ("Pump", "Fan", "spatial"): 2,
        ("Pump", "Fan", "energy"): -1,
        ("Fan", "Pump", "spatial"): 1,
    }


def sheets(tmp_path, **weights):
    layers = {
        title: pl.DataFrame({"Name": ["A", "B"], "A": [0, w], "B": [w, 0]}) for title, w in weights.items()
    }
    return save_workbook(tmp_path / "book.xlsx", layers)


def test_sheets_that_may_be_versions_are_asked_about(tmp_path):
    book = sheets(tmp_path, Before=1, After=2)
    with pytest.raises(gt.InputError) as asked:
        gt.find_modules(book)
    costs = [
        gt.find_modules(book, **choice.options).metrics["coordination_cost"] for choice in asked.value.choices
    ]
    assert costs == [4, 8, 12]


def test_a_sheet_of_totals_is_not_counted_again(tmp_path):
    result = gt.find_modules(sheets(tmp_path, Fit=1, Power=2, Both=3))
    assert [account["sheet"] for account in result.inputs] == ["Fit", "Power"]
    assert result.metrics["coordination_cost"] == 12


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("from,to,fit,heat,sum|A,B,2,0,2|B,C,0,1,1|A,C,1,2,3", {"fit", "heat"}),
        (
            "source;target;name;adjacency;spatial;energy|A;B;e0;1;True;False|B;C;e1;1;True;True",
            {"spatial", "energy"},
        ),
        ("from,to,material|A,B,steel|B,C,brass", {""}),
    ],
)
def test_columns_are_kinds_by_their_values(csv, text, kinds):
    assert {kind for _source, _target, kind in entries(csv(text), kinds=True)} == kinds


def test_unknown_numbers_beside_a_list_are_asked_about(csv):
    path = csv("from,to,gap,angle|A,B,0.3,90|B,C,1.2,45")
    with pytest.raises(gt.InputError, match="could say how strong") as asked:
        gt.find_modules(path)
    totals = [
        gt.find_modules(path, modules=1, **choice.options).metrics["coordination_cost"] / 3
        for choice in asked.value.choices
    ]
    assert totals == pytest.approx([1.5, 135, 136.5, 2])


PHRASES = st.lists(
    st.sampled_from(
        [
            "Total",
            "Source",
            "Target",
            "Name",
            "Part",
            "Weight",
            "Module",
            "Volume",
            "none",
            "x",
            "and",
            "合计",
        ]
    ),
    min_size=1,
    max_size=2,
).map(" ".join)


@example(5, "Total", False)
@given(st.integers(0, 5), PHRASES, st.booleans())
def test_renaming_a_component_leaves_the_answer_alone(tmp_path, place, phrase, as_list):
    names = ["Fan", "Motor", "Duct", "Pump", "Hose", "Tank"]
    names[place] = phrase
    weights = np.kron(np.eye(2, dtype=int), [[0, 2, 1], [2, 0, 3], [1, 1, 0]])
    rows = [[names[b], names[a], weights[a, b]] for a, b in np.argwhere(weights)] if as_list else []
    rows = (
        [["from", "to", "weight"], *rows]
        if as_list
        else [["", *names], *([n, *w] for n, w in zip(names, weights, strict=True))]
    )
    (tmp_path / "dsm.csv").write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    try:
        result = gt.find_modules(tmp_path / "dsm.csv")
    except gt.InputError as error:
        assert error.choices
        return
    assert {frozenset(group) for group in result.modules["elements"].to_list()} == {
        frozenset(names[:3]),
        frozenset(names[3:]),
    }
    assert result.metrics["coordination_cost"] == 3 * weights.sum()
