"""Modules across a product family: each one's common core, variants and options, and the platform of all cores."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from grouptech.studies.modules.inputs.attributes import Attributes
from grouptech.studies.modules.inputs.products import Bills
from grouptech.studies.modules.methods.standardising import standardising
from grouptech.studies.modules.methods.variety import classify_variety

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Family:
    bills: Bills
    attributes: Attributes | None
    placed: pl.DataFrame
    """`component, module` in the order of the report. A bus is a module of its own."""
    platform_share: float
    part_cost: float | None

    @cached_property
    def products(self) -> pl.DataFrame:
        """`product, volume, share`. Without volumes, the shares are equal."""
        weight = pl.col("volume").fill_null(1)
        found = self.bills.uses.group_by("product", maintain_order=True).agg(pl.col("volume").first())
        return found.with_columns(share=weight / weight.sum())

    @property
    def has_volumes(self) -> bool:
        return not self.products["volume"].has_nulls()

    @cached_property
    def choices(self) -> pl.DataFrame:
        """What each product uses of each component in a module. Two variants at once are one choice."""
        quantity, cost = pl.col("quantity"), pl.col("unit_cost")
        return (
            self.bills.uses.group_by("component", "product", maintain_order=True)
            .agg(
                quantity.sum(),
                parts=pl.col("variant").sort(),
                price=pl.when(~cost.has_nulls()).then((cost * quantity).sum() / quantity.sum()).round(9),
            )
            .with_columns(variant=pl.col("parts").list.join(" + "))
            .join(self.placed, on="component", maintain_order="right_left")
            .join(self.products, on="product", maintain_order="left")
        )

    @cached_property
    def components(self) -> pl.DataFrame:
        """Each component's variety and `role`, and its `reach`: how much of the family uses its main variant."""
        count, reach = self.products.height, pl.col("reach")
        by_count = pl.col("users") / count
        # One big seller does not make its own parts a platform.
        main = pl.when(by_count > 0.5).then(pl.max_horizontal(by_count, "share")).otherwise(by_count)
        # Scattered exceptions are forgiven in a module that has few of them, unless the products need them.
        share = self.platform_share - _ROUNDING
        forgiven = ((reach.min() >= share) & (reach.mean() >= (1 + share) / 2)).over("module")
        core = (pl.col("kind") == "common") | (
            forgiven & (pl.col("kind") != "driven") & pl.col("could_be").is_null()
        )
        role = pl.when(core).then(pl.lit("core")).when(pl.col("products") < count).then(pl.lit("option"))
        return (
            self.choices.group_by("module", "component", "variant", maintain_order=True)
            .agg(pl.col("share").sum(), users=pl.len())
            .group_by("module", "component", maintain_order=True)
            .agg(
                pl.col("share").max(),
                reach=main.max().round(12),
                products=pl.col("users").sum(),
                versions=pl.len(),
            )
            .join(
                classify_variety(self.choices, count, self.attributes), on="component", maintain_order="left"
            )
            .with_columns(status=self._status, role=role.otherwise(pl.lit("variant")))
        )

    @cached_property
    def versions(self) -> pl.DataFrame:
        """`module, product, version`: products that build a module alike share a number; 1 is the most used."""
        builds = self.choices.group_by("module", "product", maintain_order=True).agg(
            build=(pl.col("component") + "\x1f" + pl.col("variant")).str.join("\x1e")
        )
        numbered = builds.group_by("module", "build", maintain_order=True).len()
        numbered = numbered.with_columns(
            version=pl.col("len").rank("ordinal", descending=True).over("module")
        )
        return builds.join(numbered, on=["module", "build"], maintain_order="left").select(
            "module", "product", "version"
        )

    @cached_property
    def modules(self) -> pl.DataFrame:
        def having(role: str) -> pl.Expr:
            return pl.col("component").filter(pl.col("role") == role)

        builds = self.versions.group_by("module").agg(products=pl.len(), versions=pl.col("version").max())
        return (
            self.components.group_by("module", maintain_order=True)
            .agg(
                platform=(pl.col("role") == "core").all(),
                common_core=having("core"),
                variants=having("variant"),
                options=having("option"),
                commonality=pl.col("reach").mean(),
            )
            .join(builds, on="module", maintain_order="left")
            .insert_column(1, self._status.alias("status"))
        )

    @cached_property
    def platform(self) -> pl.DataFrame:
        """The rows of `components` that are in a module's common core."""
        return self.components.filter(role="core")

    @property
    def platform_volume_share(self) -> float:
        """The share of all components built, counted by volume, that come from the platform."""
        return float(self.platform["share"].sum()) / (float(self.choices["share"].sum()) or 1)

    @cached_property
    def standardise(self) -> pl.DataFrame:
        return standardising(self.choices, self.components, self.bills.parts, self.part_cost)

    @property
    def _status(self) -> pl.Expr:
        return (
            pl.when((pl.col("products") == self.products.height) & (pl.col("versions") == 1))
            .then(pl.lit("common"))
            .when(pl.col("products") == 1)
            .then(pl.lit("unique"))
            .otherwise(pl.lit("variant"))
        )
