"""The tables of a product family: cores, variety, what to standardise, and the interfaces to freeze."""

import numpy as np
import polars as pl

from grouptech.studies.modules.methods.family import Family
from grouptech.studies.modules.methods.proposal import Proposal
from grouptech.studies.modules.methods.standardising import variant_ranges
from grouptech.studies.modules.report.tables import link_table


def family_tables(family: Family, proposal: Proposal, components: pl.DataFrame) -> dict[str, pl.DataFrame]:
    shared = family.components.select("component", "status", "role", commonality="reach")
    variety = family.components.select(
        "component",
        "kind",
        "driver",
        "second_driver",
        "could_be",
        "varies_with",
        "module",
        "role",
        "products",
        variants="versions",
    )
    return {
        "family": family.modules,
        "variety": _without_blank(
            variety.sort(pl.col("kind") == "common", "kind", maintain_order=True),
            "second_driver",
            "could_be",
            "varies_with",
        ),
        "standardise": _standardise(family),
        "variant_list": _variants(family),
        "freeze": _to_freeze(family, proposal),
        "versions": family.versions,
        "components": components.join(shared, on="component", how="left", maintain_order="left").with_columns(
            platform=pl.col("role").eq_missing("core")
        ),
        **({"parts": family.bills.parts} if family.bills.matched else {}),
    }


def _standardise(family: Family) -> pl.DataFrame:
    loses = pl.col("saving") < 0
    action = (
        pl.when(loses).then(pl.lit("does_not_pay"))
        .when(pl.col("differs_in").is_not_null() | (family.attributes is None)).then(pl.lit("check"))
        .when("downgrade").then(pl.lit("one_variant_if_strong_enough"))
        .otherwise(pl.lit("one_variant"))
    )  # fmt: skip
    table = _described(family, family.standardise, "keep_variant").select(
        "component",
        action.alias("action"),
        pl.col("keep_variant").replace("", None),
        "parts_removed",
        "saving",
        "extra_cost",
        pl.when(pl.col("saving").is_null()).then("break_even"),
        pl.when(loses).then("cheapest").alias("or_keep"),
        "differs_in",
        "description",
        "drop",
        "to_change",
        pl.when(family.has_volumes).then("volume_affected"),
        "module",
    )
    return _without_blank(
        table,
        "saving",
        "extra_cost",
        "break_even",
        "or_keep",
        "differs_in",
        "description",
        "volume_affected",
    )


def _variants(family: Family) -> pl.DataFrame:
    table = _described(
        family, variant_ranges(family.choices, family.components, family.attributes), "variant"
    )
    table = table.select(
        "component", "variant", "description", pl.exclude("component", "variant", "description")
    )
    return _without_blank(
        table.drop([] if family.has_volumes else ["volume_share"]),
        "description",
        "serves",
        "duplicate_of",
        "unit_cost",
    )


def _described(family: Family, table: pl.DataFrame, variant: str) -> pl.DataFrame:
    known = family.bills.parts.filter(
        pl.col("description") != pl.col("component"), pl.col("description") != pl.col("part")
    )
    return table.join(
        known.rename({"part": variant}), on=["component", variant], how="left", maintain_order="left"
    )


def _without_blank(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
    return table.drop(column for column in columns if not table[column].count())


def _to_freeze(family: Family, proposal: Proposal) -> pl.DataFrame:
    """The links from a component that varies to the platform or to another module, by strength times variants."""
    graph = proposal.architecture.dsm.graph
    links = link_table(proposal, np.flatnonzero(graph.weights > 0))
    roles = family.components.select("component", "role", "versions")
    links = links.join(roles, left_on="component_a", right_on="component", maintain_order="left")
    links = links.join(roles, left_on="component_b", right_on="component", suffix="_b", maintain_order="left")
    # A link between two that vary is listed once, under the one that varies more.
    lead = pl.col("versions").cast(pl.Int64) - pl.col("versions_b")
    first = (lead > 0) | ((lead == 0) & (pl.col("component_a") < pl.col("component_b")))
    crossing = (pl.col("module_a") != pl.col("module_b")) & first
    return (
        links.filter(pl.col("role") != "core", (pl.col("role_b") == "core") | crossing)
        .sort(pl.col("strength") * pl.col("versions"), descending=True, maintain_order=True)
        .select(
            pl.col("component_a").alias("component"),
            "role",
            pl.col("versions").alias("variants"),
            pl.col("component_b").alias("linked_to"),
            (pl.col("role_b") == "core").alias("to_platform"),
            "strength",
            pl.selectors.matches("^kinds$"),
        )
    )
