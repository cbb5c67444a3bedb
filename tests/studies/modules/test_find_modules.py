import json
import pickle
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import grouptech as gt
from benchmarks.planted_family import planted_family
from grouptech.examples import write_example
from grouptech.examples.modules import banknote_sorter

REAL = [
    "aircraft_engine",
    "elevator175",
    "elevator45",
    "ford_climate",
    "kodak_camera",
    "ledsip",
    "localbus",
    "pathfinder",
    "thebeau_elevator",
    "thebeau_elevator_weighted",
    "ucav",
]
DRIVE = {"Motor", "Roller transport", "Note feeder"}
CONTROL = {"Embedded controller", "Network interface", "Operator panel", "Auxiliary unit"}


def links(*rows):
    return pl.DataFrame([(*row, 1)[:3] for row in rows], ["source", "target", "weight"], orient="row")


def cliques(*groups, weight=1):
    return [(*pair, weight) for group in groups for pair in combinations(group, 2)]


def groups(result):
    return {frozenset(module["elements"]) for module in result.to_dict()["modules"]}


def sets(*names):
    return set(map(frozenset, names))


def thebeau(rows, modules, total):
    size = {name: (number, len(module)) for number, module in enumerate(modules) for name in module}
    return sum(
        w * (size[a][1] if a in size and size[a] == size.get(b) else total) for a, b, w in rows if a != b
    )


@pytest.fixture(scope="module")
def family():
    return planted_family(6, 7, seed=1)


@pytest.mark.parametrize("name", REAL)
def test_reaches_the_best_known_cost(shared_data, name):
    path = shared_data / "modules" / "dsm" / f"{name}.csv"
    best = pl.read_csv(path.with_name("reference.csv")).filter(name=name)["best_thebeau_cost"].item()
    result = gt.find_modules(path, objective="thebeau", bus="none")
    matrix = pl.read_csv(path, infer_schema_length=None)
    names, values = matrix["element"].to_list(), matrix[:, 1:].to_numpy()
    rows = [(names[a], names[b], values[a, b]) for a, b in np.argwhere(values)]
    cost = thebeau(rows, groups(result), result.metrics["components"])
    assert result.metrics["coordination_cost"] == cost <= best


@pytest.mark.parametrize("method", ["search", "frog-leap"])
@pytest.mark.parametrize("name", [name for name in REAL if name != "ledsip"])
def test_no_real_matrix_collapses(shared_data, name, method):
    result = gt.find_modules(shared_data / "modules" / "dsm" / f"{name}.csv", method=method)
    assert result.metrics["largest_module"] <= 0.6 * result.metrics["components"]
    assert 0.7 < result.tables["components"]["membership"].mean() <= 1


@pytest.mark.parametrize(("negative", "cost"), [("ignore", 1060), ("attract", 1124)])
def test_kinds_are_summed_as_in_the_published_climate_control(shared_data, negative, cost):
    layers = shared_data / "modules" / "dsm" / "layers" / "ford_climate.csv"
    assert gt.find_modules(layers, bus="none", negative=negative).metrics["coordination_cost"] == cost


@pytest.mark.parametrize("method", ["search", "frog-leap"])
def test_the_sorter_has_drive_control_and_sensors(method):
    found = groups(gt.find_modules(banknote_sorter()["Interactions"], method=method))
    assert len(found) == 3
    assert sets(DRIVE, CONTROL) < found


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_demo_writes_every_format_and_its_workbook_can_come_back(tmp_path, language):
    from grouptech.core.messages import LANGUAGE, using

    with using(LANGUAGE, language):
        (example,) = write_example("modules", tmp_path)
    result = gt.find_modules(**example.arguments, lang=language)
    for ending in ("html", "xlsx", "csv", "json"):
        result.save(tmp_path / f"report.{ending}")
    assert len(json.loads((tmp_path / "report.json").read_bytes())["platform"]["elements"]) == 7
    assert len(pickle.loads(pickle.dumps(result)).charts) == 5
    for saved in ("report.xlsx", "report.csv"):
        again = gt.find_modules(example.arguments["matrix"], current=tmp_path / saved)
        assert again.metrics["cost_saved"] == 0
        assert again.tables["moves"].is_empty()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objective": "modularity"},
        {"method": "frog-leap"},
        {"method": "frog-leap", "objective": "thebeau"},
    ],
)
def test_planted_modules_are_found(family, options):
    planted = {frozenset(name for name, at in family.modules.items() if at == module) for module in range(6)}
    result = gt.find_modules(family.interactions, **options)
    assert groups(result) == planted
    totals = result.tables["memberships"].group_by("component").agg(pl.col("membership").sum())
    assert totals["membership"].to_list() == pytest.approx([1] * len(family.modules))


@pytest.mark.parametrize("seed", range(4))
def test_metrics_and_interfaces_equal_a_plain_recount(seed):
    frame = planted_family(5, 6, stray_links=0.3, seed=seed).interactions.filter(
        pl.col("source") != pl.col("target")
    )
    result = gt.find_modules(frame, bus="C00003")
    module = dict(result.tables["components"].select("component", "module").rows())
    rows, total = frame.rows(), frame["weight"].sum()
    crossing = {}
    for a, b, weight in rows:
        if len(pair := frozenset([module[a] or a, module[b] or b])) == 2:
            crossing[pair] = crossing.get(pair, 0) + weight
    listed = result.tables["interfaces"].select("module_a", "module_b", "strength").rows()
    assert {frozenset([a, b]): strength for a, b, strength in listed} == crossing
    metrics = result.metrics
    assert metrics["interfaces"] == sum("C00003" not in pair for pair in crossing)
    assert metrics["inside_share"] == pytest.approx(1 - sum(crossing.values()) / total)
    assert metrics["inside_share"] + metrics["between_share"] + metrics["bus_share"] == pytest.approx(1)
    assert metrics["coordination_cost"] == thebeau(rows, groups(result), len(module))
    among = [(module[a], module[b], w) for a, b, w in rows if module[a] and module[b]]
    whole = sum(w for *_ends, w in among)
    ends = [sum(w * [a, b].count(name) for a, b, w in among) for name in set(module.values())]
    newman = sum(w for a, b, w in among if a == b) / whole - sum((end / 2 / whole) ** 2 for end in ends)
    assert metrics["modularity"] == pytest.approx(newman)


def test_row_order_names_and_threads_change_nothing(family):
    plain = gt.find_modules(family.interactions, jobs=1)
    assert gt.find_modules(family.interactions, jobs=2).to_dict() == plain.to_dict()
    renamed = family.interactions.reverse().with_columns(pl.col("source", "target").str.reverse())
    assert gt.find_modules(renamed).metrics == pytest.approx(plain.metrics)


@pytest.mark.parametrize("method", ["search", "frog-leap"])
def test_an_isolated_component_is_its_own_module(method):
    result = gt.find_modules(links(*cliques("abc", "def"), ("z", None)), method=method)
    assert groups(result) == sets("abc", "def", "z")
    assert result.tables["components"].filter(component="z")["membership"].item() == 1


@pytest.mark.parametrize(("stray_links", "weak"), [(0.2, False), (1, True)])
def test_the_headline_admits_a_matrix_without_structure(stray_links, weak):
    result = gt.find_modules(planted_family(20, 10, stray_links=stray_links).interactions)
    assert ("weak" in result.headline) == weak


def test_negative_entries_push_apart():
    frame = links(*cliques("abc", "def"), ("c", "d", -9))
    assert groups(gt.find_modules(frame)) == sets("abc", "def")
    assert any({"c", "d"} <= group for group in groups(gt.find_modules(frame, negative="attract")))
    hot = links(*cliques("abcd", "efgh"), ("a", "b", -9))
    assert not any({"a", "b"} <= group for group in groups(gt.find_modules(hot)))
    forced = gt.find_modules(hot, together="a,b")
    assert forced.tables["conflicts"].select("component_a", "component_b", "strength").rows() == [
        ("a", "b", -8)
    ]


def test_the_weight_of_a_kind_decides():
    frame = pl.concat(
        [
            links(*cliques("abc", "def")).with_columns(kind=pl.lit("Spatial")),
            links(*cliques("ad", "be", "cf")).with_columns(kind=pl.lit("Energy")),
        ]
    )
    result = gt.find_modules(frame)
    assert groups(result) == sets("abc", "def")
    assert result.tables["interfaces"]["kinds"].to_list() == [["Energy"]]
    assert groups(gt.find_modules(frame, weight={"energy": 5})) == sets("ad", "be", "cf")
    assert groups(gt.find_modules(frame, weight="spatial=0")) == sets("ad", "be", "cf")


def test_a_frame_is_a_bus_and_the_hub_of_one_module_is_not():
    parts = "abcdefghijkl"
    rows = [*cliques("abcd", "efgh", "ijkl"), *(("Frame", part) for part in parts)]
    frame = links(*rows, *(("Board", f"chip {number}") for number in range(9)))
    result = gt.find_modules(frame)
    assert result.to_dict()["buses"] == ["Frame"]
    assert sets("abcd", "efgh", "ijkl") < groups(result)
    assert gt.find_modules(frame, bus="none").to_dict()["buses"] == []
    assert gt.find_modules(frame, bus="board").to_dict()["buses"] == ["Board"]
    assert gt.find_modules(frame, bus=["auto", "a"]).to_dict()["buses"] == ["a", "Frame"]
    assert gt.find_modules(frame, together="Frame,a").to_dict()["buses"] == []


def test_a_component_between_two_modules_is_borderline():
    result = gt.find_modules(links(*cliques("abcd", "efgh"), *(("x", other) for other in "abef")))
    (row,) = result.tables["components"].filter("borderline").rows(named=True)
    assert (row["component"], row["membership"], row["runner_up_membership"]) == ("x", 0.5, 0.5)


@pytest.mark.parametrize("method", ["search", "frog-leap"])
@pytest.mark.parametrize("count", [1, 2, 4, 9])
def test_the_number_of_modules_is_kept(family, count, method):
    assert len(groups(gt.find_modules(family.interactions, modules=count, method=method))) == count


def test_more_modules_split_large_ones_and_do_not_peel_off_components():
    frame = links(*cliques("abcd", "efgh", "ijkl", "mnopqr", "abcdefgh"), ("z", "i"), ("z", "j"))
    assert groups(gt.find_modules(frame, bus="none", modules=4)) == sets("abcd", "efgh", "ijklz", "mnopqr")
    assert groups(gt.find_modules(frame, bus="none", modules=4, objective="thebeau")) == sets(
        "abcdefgh", "ijkl", "z", "mnopqr"
    )


def test_size_together_and_apart_are_kept(family):
    first, second, *_others, last = family.modules
    options = {"together": f"{first},{last}", "apart": f"{first},{second}", "bus": list(family.modules)[9]}
    result = gt.find_modules(family.interactions, max_size=4, **options)
    module = dict(result.tables["components"].select("component", "module").rows())
    assert module[first] == module[last] != module[second]
    assert result.metrics["largest_module"] == 4


def test_modules_within_modules():
    bridges = [("a", "e"), ("b", "f"), ("i", "m"), ("j", "n")]
    result = gt.find_modules(links(*cliques("abcd", "efgh", "ijkl", "mnop"), *bridges), modules=2, levels=3)
    tree = {
        frozenset(m["elements"]): sets(*(part["elements"] for part in m["modules"]))
        for m in result.data["modules"]
    }
    assert tree == {frozenset("abcdefgh"): sets("abcd", "efgh"), frozenset("ijklmnop"): sets("ijkl", "mnop")}
    assert result.tables["components"]["submodule"].n_unique() == 4


def test_today_is_scored_and_the_best_single_move_named():
    frame = links(*cliques("abcd", "efgh"), ("z", "a"))
    today = pl.DataFrame({"Part": list("abcdefghq"), "Subsystem": list("LLLRRRRRR")})
    result = gt.find_modules(frame, current=today)
    cost = thebeau(frame.rows(), ["abc", "defgh", "z"], 9)
    assert result.metrics["current_coordination_cost"] == cost
    assert sorted(result.tables["moves"]["component"]) == ["d"]
    saving = 1 - thebeau(frame.rows(), ["abcd", "efgh", "z"], 9) / cost
    assert result.tables["quick_wins"].row(0) == ("d", "R", "L", pytest.approx(saving))
    assert any(note.endswith(": q.") for note in result.notes)
    assert any(note.endswith(": z.") for note in result.notes)


def test_the_level_value_is_the_mean_module_number(family):
    result = gt.find_modules(family.interactions, method="frog-leap")
    number = pl.col("module").replace_strict({name: n for n, name in enumerate(result.modules["module"], 1)})
    expected = (
        result.tables["memberships"]
        .group_by("component", maintain_order=True)
        .agg((number * pl.col("membership")).sum())
    )
    assert result.tables["components"]["level_value"].to_list() == pytest.approx(expected["module"].to_list())
    assert len(result.charts[-1].series) == 7


def test_rows_are_standardised_between_their_least_and_greatest():
    from grouptech.algorithms.partition import Graph
    from grouptech.studies.modules.methods.frog_leap import standardised

    scaled = standardised(Graph.from_pairs(3, [0, 0, 1], [1, 2, 2], [2, 4, 10]), np.array([1, 1, 3.0]))
    # Rows (2, 4), (2, 10), (4, 10) become (0, 1), (0, 1), (0, 3); the two directions are averaged.
    assert dict(zip(zip(scaled.owners, scaled.others, strict=True), scaled.weights, strict=True)) == {
        (0, 2): 0.5,
        (2, 0): 0.5,
        (1, 2): 2,
        (2, 1): 2,
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", ["search", "frog-leap"])
@pytest.mark.parametrize(
    "rows",
    [
        [("a", "a")],
        [("a", "b")],
        [("a", "b", 0)],
        [("a", "b", -1), ("b", "c", -1)],
        [("a", "b", 1), ("b", "a", -1), ("c", "d", 1)],
        cliques("abcdefghijklmnop"),
        [("hub", str(leaf)) for leaf in range(20)],
        [(f"a{pair}", f"b{pair}") for pair in range(15)],
        [("=SUM(A1)", "<b>x"), ("<b>x", "[red]"), ("Module 1", "[red]"), ("*", "^x$")],
    ],
)
def test_degenerate_matrices_give_a_report(rows, method, tmp_path):
    frame = links(*rows)
    extras = {
        "products": frame.select(product=pl.lit("P"), component="source"),
        "current": frame.select(component="source", module=pl.lit("All")),
    }
    try:
        result = gt.find_modules(frame, method=method, levels=2, **extras)
    except gt.InputError as error:
        assert method == "frog-leap" and "three or more" in str(error)
        return
    placed = [name for group in groups(result) for name in group] + result.data["buses"]
    assert sorted(placed) == sorted({name for row in rows for name in row[:2]})
    assert all(value == value for value in result.metrics.values())
    result.save(tmp_path / "report.html")
    assert "<b>x" not in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modules": 9}, "`modules` 9"),
        ({"modules": 2, "max_size": 2}, "`max_size` 2, `modules` 2"),
        ({"bus": "a", "together": "a,b"}, "`together` names a, but `bus`"),
        ({"bus": "a,b,c,d,e,f"}, "every component"),
        ({"bus": "g"}, '"g", which is not in the input'),
        ({"weight": "energy=2"}, "kinds of interaction"),
        ({"method": "frog-leap", "importance": "a=much"}, "needs a number"),
        ({"method": "frog-leap", "importance": "a=-1"}, "above 0"),
        ({"method": "frog-leap", "max_size": 3}, "`max_size`.*method=.search."),
        ({"objective": "validity"}, "method=.frog-leap."),
        ({"current": pl.DataFrame({"component": ["a", "a"], "module": ["L", "R"]})}, "a is in both L and R"),
        ({"products": pl.DataFrame({"product": ["P"], "component": ["q"]})}, "only 0 of the matrix"),
        ({"part_cost": 5}, "`part_cost`.*needs `products`"),
    ],
)
def test_impossible_options_are_named(options, message):
    with pytest.raises(gt.InputError, match=message):
        gt.find_modules(links(*cliques("abc", "def")), **options)


def test_modules_are_named_for_their_contents():
    names = gt.find_modules(banknote_sorter()["Interactions"]).modules["module"].to_list()
    assert names == ["Sensor module", "Embedded controller module", "Roller transport module"]


def test_a_change_is_told_as_merges_and_splits():
    today = pl.DataFrame({"component": list("abcdefghij"), "module": list("LLRRBBBBBB")})
    result = gt.find_modules(links(*cliques("abcd", "efg", "hij")), current=today)
    assert result.tables["changes"].rows() == [
        ("split", ["B"], ["Module e", "Module h"]),
        ("merge", ["L", "R"], ["Module a"]),
    ]
    assert result.headline.endswith("In short: split B in 2, merge L + R.")


def test_the_workbook_has_the_sorted_matrix_with_its_kinds(tmp_path):
    result = gt.find_modules(banknote_sorter()["Interactions"])
    result.save(tmp_path / "sorter.xlsx")
    sheet = pl.read_excel(tmp_path / "sorter.xlsx", sheet_name="Sorted matrix")
    assert sheet.columns[2:] == sheet["Component"].to_list() == result.components["component"].to_list()
    assert sheet.filter(Component="Roller transport")["Motor"].item() == "spatial 2, energy 2"
    assert sheet.filter(Component="Motor")["Roller transport"].item() == "spatial 2"


def test_the_sorted_matrix_is_shaded_by_kind_and_can_be_read_back(tmp_path):
    import openpyxl

    result = gt.find_modules(banknote_sorter()["Interactions"])
    result.save(tmp_path / "sorter.xlsx")
    fills = {}
    for row in openpyxl.load_workbook(tmp_path / "sorter.xlsx")["Sorted matrix"].iter_rows(
        min_row=2, min_col=3
    ):
        for cell in (cell for cell in row if cell.value):
            fills.setdefault("several" if "," in cell.value else cell.value.split()[0], set()).add(
                cell.fill.fgColor.rgb
            )
    assert len(fills) > 2 and sum(map(len, fills.values())) == len(set.union(*fills.values())) == len(fills)
    again = gt.find_modules(tmp_path / "sorter.xlsx", sheet="Sorted matrix")
    assert again.metrics["coordination_cost"] == result.metrics["coordination_cost"]
