"""Product families of any size with a planted platform, or with planted reasons for their variety."""

from typing import NamedTuple

import numpy as np
import polars as pl

import grouptech as gt


class PlantedFamily(NamedTuple):
    interactions: pl.DataFrame
    products: pl.DataFrame
    modules: dict[str, int]
    """The planted module of each component."""
    platform: set[str]


def planted_family(
    modules: int = 8,
    size: int = 8,
    products: int = 8,
    *,
    stray_links: float = 0.1,
    stray_uses: float = 0.03,
    seed: int = 0,
) -> PlantedFamily:
    """Modules of about `size` components, of which two in five are the platform.

    `stray_links` is the share of links that join any two components. `stray_uses` is the chance that a product
    omits a component or has an odd variant of it.
    """
    rng = np.random.default_rng(seed)
    sizes = rng.integers(size - size // 4, size + size // 4 + 1, modules)
    labels = np.repeat(np.arange(modules), sizes)
    count, first = len(labels), np.repeat(np.cumsum(sizes) - sizes, sizes)
    names = pl.Series([f"C{number:05}" for number in rng.permutation(count)])

    sources = np.repeat(np.arange(count), 4)
    steps = rng.integers(1, sizes[labels[sources]])
    targets = first[sources] + (sources - first[sources] + steps) % sizes[labels[sources]]
    targets = np.where(
        rng.random(len(sources)) < stray_links, rng.integers(count, size=len(sources)), targets
    )
    interactions = pl.DataFrame(
        {
            "source": names.gather(sources),
            "target": names.gather(targets),
            "weight": rng.integers(1, 4, len(sources)),
        }
    )

    # Outside the platform, a module is an option of a few products, or some of its components vary.
    in_platform = labels % 5 < 2
    varies = ~in_platform & ((rng.random(count) < 0.4) | (np.arange(count) == first))
    variants = np.where(
        varies[:, None], rng.permuted(np.tile(np.arange(products) % 3, (count, 1)), axis=1), 0
    )
    has_option = rng.permuted(np.tile(np.arange(products) < max(1, products // 3), (modules, 1)), axis=1)
    used = (labels % 5 < 4)[:, None] | has_option[labels]
    luck = rng.random((count, products))
    variants[luck < stray_uses / 2] = 9
    components, users = np.nonzero(used & (luck < 1 - stray_uses / 2))
    uses = pl.DataFrame(
        {
            "product": [f"P{user + 1}" for user in users],
            "component": names.gather(components),
            "variant": [f"v{variant + 1}" for variant in variants[components, users]],
            "volume": rng.integers(500, 5000, products)[users],
        }
    )
    return PlantedFamily(
        interactions.sample(fraction=1, shuffle=True, seed=seed),
        uses,
        dict(zip(names, labels.tolist(), strict=True)),
        set(names.filter(in_platform)),
    )


class PlantedVariety(NamedTuple):
    interactions: pl.DataFrame
    products: pl.DataFrame
    attributes: pl.DataFrame
    truth: pl.DataFrame
    """`component, kind, drivers`."""


def planted_variety(
    products: int = 12, components: int = 40, *, slips: float = 0.0, seed: int = 0
) -> PlantedVariety:
    """A third of the components are common, and a quarter vary at random.

    The rest follow one attribute or two, by value or by range, or are an option that one calls for. `slips` is
    the chance that a product departs from such a rule. Colour and weight drive nothing.
    """
    rng = np.random.default_rng(seed)

    def dealt(count: int) -> np.ndarray:
        return rng.permutation(np.arange(products) % count)

    levels = {"Size": dealt(4), "Supply": dealt(2), "Market": dealt(3), "Power": dealt(products)}
    attributes = pl.DataFrame(
        {
            "Product": [f"P{number}" for number in range(products)],
            "Size": np.array([25, 40, 65, 100])[levels["Size"]],
            "Supply": np.array(["AC", "DC"])[levels["Supply"]],
            "Market": np.array(["EU", "US", "CN"])[levels["Market"]],
            "Power": 1.5 + 0.7 * levels["Power"],
            "Colour": rng.choice(["red", "grey", "blue"], products),
            "Weight": rng.normal(80, 10, products).round(1),
        }
    )

    def driven(form: int) -> tuple[np.ndarray, list[str]]:
        name = str(rng.choice(["Size", "Supply", "Market"]))
        if form == 0:
            return levels["Power"] * rng.integers(2, 5) // products, ["Power"]
        if form == 1:
            return levels["Size"] // 2 * 2 + levels["Supply"], ["Size", "Supply"]
        if form == 2:
            return -(levels[name] == 0).astype(int), [name]
        return rng.permutation(np.arange(levels[name].max() + 1) % rng.integers(2, 5))[levels[name]], [name]

    rows, truth, volumes = [], [], rng.integers(100, 5000, products)
    for number in range(components):
        kind, variants, drivers = "common", np.zeros(products, int), []
        if number % 12 >= 7:
            kind, (variants, drivers) = "driven", driven(rng.integers(6))
            variants = np.where(rng.random(products) < slips, rng.choice(variants, products), variants)
        elif number % 12 >= 4:
            count = rng.integers(2, 5)
            kind, variants = (
                "unexplained",
                rng.permutation([*range(count), *rng.integers(count, size=products - count)]),
            )
        truth.append((f"C{number}", kind, drivers))
        rows += [
            (f"P{p}", f"C{number}", f"{number}-{v}", volumes[p]) for p, v in enumerate(variants) if v >= 0
        ]
    links = [(f"C{number}", f"C{number - number % 5}") for number in range(components)]
    return PlantedVariety(
        pl.DataFrame(links, ["source", "target"], orient="row"),
        pl.DataFrame(rows, ["product", "component", "variant", "volume"], orient="row"),
        attributes,
        pl.DataFrame(truth, {"component": str, "kind": str, "drivers": pl.List(str)}, orient="row"),
    )


def judged(family: PlantedVariety, forgotten: int | None = None) -> pl.DataFrame:
    """The truth, beside the kind that was `found`, its `driver`, and whether it was `proposed`.

    `forgotten` is the position of a column of the attributes that is not given.
    """
    attributes = family.attributes.drop([] if forgotten is None else pl.nth(forgotten))
    plan = gt.find_modules(family.interactions, products=family.products, attributes=attributes)
    proposed = pl.col("component").is_in(plan.standardise["component"].implode())
    return family.truth.join(
        plan.variety.select("component", "driver", found="kind"), on="component"
    ).with_columns(proposed=proposed)
