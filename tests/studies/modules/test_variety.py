import numpy as np
import polars as pl
import pytest

import grouptech as gt
from benchmarks.planted_family import judged, planted_variety
from grouptech.studies.modules.methods.forgotten import differing_ratings


@pytest.mark.parametrize("products", [12, 30])
def test_planted_variety_is_classed_right_and_none_that_is_driven_is_proposed(products):
    rows = pl.concat(judged(planted_variety(products, seed=seed)) for seed in range(50, 56))
    assert (rows["kind"] == rows["found"]).mean() >= 0.95
    driven = rows.filter(kind="driven")
    assert not driven["proposed"].any()
    assert driven.select(pl.col("drivers").list.contains(pl.col("driver")).mean()).item() >= 0.95
    assert rows.filter(kind="unexplained")["proposed"].mean() >= 0.85


def test_a_small_family_does_not_take_chance_for_a_reason():
    rows = pl.concat(judged(planted_variety(5, seed=seed)) for seed in range(50, 56))
    assert (rows.filter(kind="unexplained")["found"] == "driven").mean() < 0.1


def family(attributes, costs=None, volumes=None, part_cost=None, **components):
    """Each component's variants are a string with a letter for each product."""
    rows = [
        (f"P{product}", name, variant, (costs or {}).get(variant), volumes[product] if volumes else None)
        for name, variants in components.items()
        for product, variant in enumerate(variants)
        if variant != "-"
    ]
    uses = pl.DataFrame(rows, ["product", "component", "variant", "unit cost", "volume"], orient="row")
    table = pl.DataFrame({"product": [f"P{n}" for n in range(12)], **attributes})
    links = pl.DataFrame({"source": list(components), "target": next(iter(components))})
    return gt.find_modules(links, products=uses, attributes=table, part_cost=part_cost)


SIZES = {"Size": np.repeat([10, 20, 30], 4), "Voltage": [230, 400] * 6}


def test_each_kind_of_rule_is_found():
    plan = family(
        SIZES,
        frame="AAAAAAAAAAAA",
        shaft="AAAABBBBBBBB",
        motor="ABABCDCDEFEF",
        fan="----AAAAAAAA",
        knob="ABBAABBABAAB",
    )
    assert {
        row["component"]: (row["kind"], row["driver"] is not None) for row in plan.to_dict()["variety"]
    } == {
        "frame": ("common", False),
        "shaft": ("driven", True),
        "motor": ("driven", True),
        "fan": ("driven", True),
        "knob": ("unexplained", False),
    }
    assert set(plan.variety.filter(component="motor").select("driver", "second_driver").row(0)) == set(SIZES)
    assert plan.standardise["component"].to_list() == ["knob"]


@pytest.mark.parametrize("variants", ["ABBACDDCEFFE", "AAAABBBBCCCA", "ABCDEFGHIJKL"])
def test_variety_that_is_partly_needed_or_cannot_be_judged_is_not_proposed(variants):
    attributes = SIZES | {"Power": np.arange(12) + 0.5}
    assert family(attributes, frame="A" * 12, motor=variants).standardise.is_empty()


def test_a_needed_exception_is_not_forgiven_into_the_platform():
    plan = family({"Zone": ["safe"] * 10 + ["explosive"] * 2}, frame="A" * 12, motor="A" * 10 + "BB")
    assert plan.platform == ["frame"]


def test_standardising_is_ranked_by_part_numbers_removed_less_dearer_parts():
    costs = {"A": 5, "B": 5, "C": 5, "D": 9, "E": 8, "F": 50, "G": 20, "H": 1, "I": 3}
    components = {
        "seal": "HHIIIHHIHIIH",
        "pump": "FGGFFGGFGFFG",
        "knob": "ABCACABCBCAB",
        "lamp": "DEEEDDEDDEDE",
    }
    plan = family(SIZES, costs, [900] + [100] * 11, 1000, **components)
    assert plan.standardise.select("component", "keep_variant", "saving", "action").rows() == [
        ("knob", "A", 2000, "one_variant"),
        ("seal", "H", 1000, "one_variant_if_strong_enough"),
        ("lamp", "D", 1000 - 1 * 600, "one_variant"),
        ("pump", "F", 1000 - 30 * 600, "does_not_pay"),
    ]
    assert plan.standardise["or_keep"].to_list() == [None, None, None, "G"]
    assert "pump would" not in plan.headline and "saves 3,400 a year" in plan.headline


def test_heat_pumps_keep_their_compressors_and_lose_their_second_sources(cases):
    inputs = {
        name: cases / f"heat-pump-{file}.csv"
        for name, file in [("products", "bills"), ("attributes", "attributes")]
    }
    plan = gt.find_modules(cases / "heat-pump-links.csv", **inputs, part_cost=2000)
    assert plan.standardise["component"].to_list() == ["Flow sensor", "Safety valve"]
    drivers = dict(plan.variety.select("component", "driver").iter_rows())
    assert (drivers["Compressor"], drivers["EMC filter"]) == ("Capacity (kW)", "Phase")


def test_without_attributes_no_variety_is_called_needless(cases):
    plan = gt.find_modules(cases / "heat-pump-links.csv", products=cases / "heat-pump-bills.csv")
    assert "Standardising" not in plan.headline and set(plan.standardise["action"]) == {"check"}
    coil = plan.standardise.filter(component="Evaporator coil").row(0, named=True)
    assert (coil["keep_variant"], coil["volume_affected"]) == ("400477", pytest.approx(0.43, abs=0.005))


@pytest.mark.parametrize(
    ("products", "message"), [(["P1", "P3"], "no row: P2"), (["P1", "P1"], "P1 is listed twice")]
)
def test_attributes_must_cover_each_product_once(products, message):
    uses = pl.DataFrame({"product": ["P1", "P2"], "component": "a"})
    with pytest.raises(gt.InputError, match=message):
        gt.find_modules(
            uses.select(source="component", target="component"),
            products=uses,
            attributes=pl.DataFrame({"product": products, "kW": [1, 2]}),
        )


def test_a_part_for_the_top_of_two_scales_is_not_proposed():
    attributes = {
        "Power": np.repeat([5, 10, 20, 40], 3),
        "Pressure": [8, 10, 13] * 4,
        "Colour": list("rgbbgrrgbgrb"),
    }
    assert family(attributes, frame="A" * 12, coupling="A" * 11 + "B").standardise.is_empty()
    assert family(attributes, frame="A" * 12, coupling="AAAABAAAAAAA").standardise.height == 1


def test_components_that_vary_together_hint_at_a_missing_attribute():
    plan = family(SIZES, fan="ABBAABBABAAB", relay="CDDCCDDCDCCD", knob="EEFFFEEFEFFE")
    assert dict(plan.variety["component", "varies_with"].rows()) == {
        "fan": "relay",
        "relay": "fan",
        "knob": None,
    }
    assert plan.standardise["component"].to_list() == ["knob"]
    assert "An attribute seems to be missing, which would explain fan, relay" in plan.headline
    assert "Standardising knob would" in plan.headline and "nothing besides Size, Voltage" in plan.headline


def test_what_follows_a_forgotten_attribute_is_seldom_proposed():
    rows = pl.concat(judged(planted_variety(12, 48, seed=seed), 1 + seed % 4) for seed in range(50, 58))
    assert rows.filter(kind="driven", found="unexplained")["proposed"].mean() <= 0.1
    assert rows.filter(kind="unexplained")["proposed"].mean() >= 0.85


@pytest.mark.parametrize("forgotten", ["Phase", "Capacity (kW)"])
def test_heat_pumps_keep_their_parts_when_an_attribute_is_forgotten(cases, forgotten):
    table = pl.read_csv(cases / "heat-pump-attributes.csv").drop(forgotten)
    plan = gt.find_modules(
        cases / "heat-pump-links.csv", products=cases / "heat-pump-bills.csv", attributes=table
    )
    assert set(plan.standardise.filter(pl.col("action") != "check")["component"]) <= {
        "Flow sensor",
        "Safety valve",
    }


def test_a_piece_of_the_products_names_may_be_the_missing_attribute():
    names = [f"P{number}{'-EX' * (number in (1, 4, 6, 11))}" for number in range(12)]
    uses = pl.DataFrame(
        {"product": names, "component": "gland", "variant": [name[-1] == "X" for name in names]}
    )
    plan = gt.find_modules(
        pl.DataFrame({"source": ["gland"], "target": ["lid"]}),
        products=uses.with_columns(variant=pl.format("G-{}", "variant")),
        attributes=pl.DataFrame({"product": names, **SIZES}),
    )
    assert plan.standardise.is_empty()
    assert plan.variety["varies_with"].item() == "EX in the product's name"


@pytest.mark.parametrize(
    ("descriptions", "ratings"),
    [
        (["Heater 400 V 3kW", "Heater 230V 3 kW"], "230V / 400 V"),
        (["Valve DN32", "Valve dn 25"], "dn 25 / DN32"),
        (["加热器230伏", "加热器400伏"], "230伏 / 400伏"),
        (["Safety valve Caleffi 3bar", "Safety valve Watts 3,0 bar"], None),
        (["400477A", "400607A", "Sensor VTY10 B", "Sensor VTY20 B"], None),
        (["Relay 24V", "Relay, other make"], None),
    ],
)
def test_parts_that_state_different_ratings_are_told_apart(descriptions, ratings):
    assert differing_ratings(descriptions) == ratings


def test_a_near_fit_is_not_proposed_where_other_rules_have_exceptions_too():
    attributes, near = {"Size": np.repeat([10, 20, 30, 40], 3), "Voltage": [230, 400] * 6}, "ABABCBABCBAA"
    tidy = family(attributes, shaft="AAABBBCCCDDD", seal="AAAAAABBBCCC", relay=near)
    untidy = family(attributes, shaft="AAABBBCCCDDA", seal="AAAAAABBBCCA", relay=near)
    assert (tidy.standardise["component"].to_list(), untidy.standardise.height) == (["relay"], 0)


def test_each_needed_variant_says_what_it_serves_and_what_it_duplicates():
    rows = family(SIZES, frame="A" * 12, shaft="AAAAAAAABBBC").tables["variant_list"]
    assert rows.select("variant", "serves", "duplicate_of").rows() == [
        ("A", "Size: 10, 20", None),
        ("B", "Size: 30", None),
        ("C", "Size: 30", "B"),
    ]


def test_what_drives_most_components_is_believed_of_one_more():
    noise = np.random.default_rng(0).integers(3, size=(5, 12))
    attributes = {"Power": np.arange(12.0) ** 2} | {f"Other {n}": column for n, column in enumerate(noise)}
    sized = {f"part {n}": "A" * cut + "B" * (12 - cut) for n, cut in enumerate([*range(3, 10)] * 3)}
    alone, among = (
        family(attributes, top="A" * 11 + "B", **others).variety for others in ({"frame": "A" * 12}, sized)
    )
    assert [table.filter(component="top")["kind"].item() for table in (alone, among)] == [
        "unexplained",
        "driven",
    ]


@pytest.mark.parametrize("shape", ["wide", "turned", "long"])
def test_attributes_in_any_shape_may_carry_the_volumes(shape):
    table = pl.DataFrame({"Model": ["P1", "P2", "P3"], "kW": [5, 7, 5], "Annual volume": [10, 20, 900]})
    shapes = {
        "wide": table,
        "turned": table.drop("Model").transpose(include_header=True, column_names=table["Model"]),
        "long": table.unpivot(index="Model"),
    }
    uses = pl.DataFrame({"product": table["Model"], "component": "knob", "variant": list("AAB")})
    plan = gt.find_modules(
        pl.DataFrame({"source": ["knob"], "target": ["lid"]}), products=uses, attributes=shapes[shape]
    )
    assert plan.tables["variant_list"]["volume_share"].to_list() == pytest.approx([30 / 930, 900 / 930])


@pytest.mark.parametrize("missing", range(6))
def test_one_missing_capacity_does_not_make_sized_parts_needless(cases, missing):
    table = pl.read_csv(cases / "heat-pump-attributes.csv")[:, ::-1]
    table[missing, "Capacity (kW)"] = None
    plan = gt.find_modules(
        cases / "heat-pump-links.csv", products=cases / "heat-pump-bills.csv", attributes=table
    )
    assert set(plan.standardise["component"]) <= {"Flow sensor", "Safety valve"}


def test_the_bills_are_no_attributes():
    uses = pl.DataFrame({"product": list("PPQQ"), "component": list("abab"), "variant": list("1112")})
    with pytest.raises(gt.InputError, match="not their attributes"):
        gt.find_modules(pl.DataFrame({"source": ["a"], "target": ["b"]}), products=uses, attributes=uses)


def pumps(header="Annual volume", volume=1000, cost="unit cost", scale=1, where="attributes", **options):
    """What it saves to give four products a pump that costs 2 more, where a part number costs 10,000."""
    uses = pl.DataFrame({"product": [f"P{n}" for n in range(12)], "variant": [*"AAB"] * 4})
    table = uses.select("product", **{"Size": pl.Series(SIZES["Size"]), header: volume})
    uses = uses.with_columns(
        pl.Series(cost, [12 * scale, 12 * scale, 10 * scale] * 4), component=pl.lit("pump")
    )
    if where == "bills":
        uses, table = uses.with_columns(table[header]), table.drop(header)
    links = pl.DataFrame({"source": ["pump"], "target": ["frame"]})
    plan = gt.find_modules(links, products=uses, attributes=table, part_cost=10_000, **options)
    return plan.tables["standardise"]["saving"].item()


@pytest.mark.parametrize("where", ["attributes", "bills"])
@pytest.mark.parametrize(
    ("header", "volume"),
    [
        ("Annual volume", 1200),
        ("年销量(万台)", 0.12),
        ("Annual volume (k units)", 1.2),
        ("Volume ('000)", 1.2),
        ("Monthly volume", 100),
        ("月产量(千台)", 0.1),
        ("Sales per quarter", 300),
    ],
)
def test_volumes_become_pieces_a_year(header, volume, where):
    assert pumps(header, volume, where=where) == pytest.approx(10_000 - 4 * 1200 * 2)


@pytest.mark.parametrize(
    ("cost", "scale"), [("单价(万元)", 1e-4), ("Price per 100", 100), ("Cost (k€)", 1e-3)]
)
def test_costs_become_those_of_one_piece(cost, scale):
    assert pumps(cost=cost, scale=scale) == pytest.approx(2000)


@pytest.mark.parametrize("header", ["2027 forecast", "Volume"])
def test_an_attribute_that_may_be_the_volume_is_asked_about(header):
    with pytest.raises(gt.InputError, match="how many of each product") as asked:
        pumps(header)
    assert [pumps(header, **choice.options) for choice in asked.value.choices] == [2000, 10_000]


@pytest.mark.parametrize("header", ["Volume (l)", "Warranty years", "Annual sales (k€)", "Model year"])
def test_other_figures_are_no_volumes(header):
    assert pumps(header) == 10_000


def test_a_daily_volume_is_not_taken_for_a_year():
    with pytest.raises(gt.InputError, match="a day or a shift"):
        pumps("Daily volume")
