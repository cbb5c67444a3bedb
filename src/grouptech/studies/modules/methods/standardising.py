"""What it would save to end the variety that nothing explains, and which needed variants have a duplicate."""

import polars as pl

from grouptech.studies.modules.inputs.attributes import VALUES, Attributes
from grouptech.studies.modules.methods.forgotten import differing_ratings

_DEARER = 1.5
"""A part that costs this many times the kept one may well be the stronger."""


def standardising(
    choices: pl.DataFrame, variety: pl.DataFrame, parts: pl.DataFrame, part_cost: float | None
) -> pl.DataFrame:
    """For each component with unexplained variants: keep the one with most volume, and what that brings, best first.

    A dearer part is charged in full. A cheaper one earns nothing, since it has yet to prove good enough. Parts
    that state different ratings come last: an attribute that was not given may call for them.
    """
    unexplained = variety.filter(
        pl.col("could_be").is_null(), pl.col("varies_with").is_null(), kind="unexplained"
    )
    lines = choices.join(unexplained.select("component"), on="component", maintain_order="left")
    kept = (
        lines.group_by("component", "variant", maintain_order=True)
        .agg(pl.col("share").sum().round(12), pl.col("price").mean(), pl.col("parts").first(), pl.len())
        .sort("share", "len", "price", "variant", descending=[True, True, False, False])
        .unique("component", keep="first")
        .select("component", keep_variant="variant", kept_price="price", kept_parts="parts")
    )
    dearer = (pl.col("kept_price") - pl.col("price")).clip(0)
    yearly = pl.when(dearer == 0).then(0.0).otherwise(dearer * pl.col("quantity") * pl.col("volume"))
    removed, extra = pl.col("parts_removed"), pl.col("extra_cost")
    changes = (
        lines.join(kept, on="component", maintain_order="left")
        .filter(pl.col("variant") != pl.col("keep_variant"))
        .group_by("component", "module", "keep_variant", maintain_order=True)
        .agg(
            extra_cost=pl.when(~yearly.has_nulls()).then(yearly.sum()),
            drop=pl.col("parts").list.set_difference("kept_parts").explode().drop_nulls().unique().sort(),
            cheapest=pl.col("variant").sort_by("price", nulls_last=True).first(),
            downgrade=(pl.col("price") > _DEARER * pl.col("kept_price")).any(),
            to_change=pl.col("product").sort(),
            volume_affected=pl.col("share").sum(),
        )
        .with_columns(parts_removed=pl.col("drop").list.len())
        .filter(removed > 0)
        .with_columns(
            saving=pl.lit(part_cost, pl.Float64) * removed - extra.fill_null(0), break_even=extra / removed
        )
    )
    described = dict(parts.drop_nulls("description")["part", "description"].iter_rows())
    ratings = [
        differing_ratings(described.get(part, part) for part in [*keep.split(" + "), *drop])
        for keep, drop in changes["keep_variant", "drop"].iter_rows()
    ]
    best = [pl.col("break_even").fill_null(0), -removed.cast(pl.Int64), pl.col("volume_affected").round(9)]
    changes = changes.with_columns(differs_in=pl.Series(ratings, dtype=pl.String))
    return changes.sort(
        [pl.col("differs_in").is_not_null(), -pl.col("saving").round(6), *best], maintain_order=True
    )


def variant_ranges(
    choices: pl.DataFrame, variety: pl.DataFrame, attributes: Attributes | None
) -> pl.DataFrame:
    """Each variant of each component that varies, with the values of its drivers that it `serves`.

    It has a duplicate where a variant with more volume serves the same values in most of its products.
    """
    varying = variety.filter(pl.col("kind") != "common").select("component", "driver", "second_driver")
    lines = choices.join(varying, on="component", maintain_order="left")
    values = attributes.values if attributes else pl.DataFrame(schema=VALUES)
    for role in ("driver", "second_driver"):
        named = values.select(
            "product", pl.col("attribute").alias(role), pl.col("text", "rank", "ordered").name.prefix(role)
        )
        lines = lines.join(named, on=["product", role], how="left", maintain_order="left")

    def served(role: str) -> pl.Expr:
        texts = pl.col(f"{role}text").fill_null("–").sort_by(f"{role}rank").unique(maintain_order=True)
        ranks = pl.col(f"{role}rank")
        unbroken = (
            pl.col(f"{role}ordered").first()
            & (ranks.max() - ranks.min() + 1 == ranks.n_unique())
            & (texts.len() > 2)
        )
        text = pl.when(unbroken).then(texts.first() + " – " + texts.last()).otherwise(texts.str.join(", "))
        return pl.col(role).first() + ": " + text

    cell = ["component", "driverrank", "second_driverrank"]
    lines = lines.with_columns(total=pl.col("share").sum().over("component", "variant").round(12))
    leader = pl.col("variant").sort_by("total", "variant", descending=[True, False]).first().over(cell)
    lines = lines.with_columns(
        rival=pl.when(pl.col("driver").is_not_null() & (leader != pl.col("variant"))).then(leader)
    )
    return lines.group_by("component", "variant", maintain_order=True).agg(
        serves=pl.concat_str(
            served("driver"), served("second_driver"), separator="; ", ignore_nulls=True
        ).replace("", None),
        duplicate_of=pl.when(2 * pl.col("rival").count() > pl.len()).then(
            pl.col("rival").drop_nulls().first()
        ),
        products=pl.len(),
        volume_share=pl.col("total").first(),
        unit_cost=pl.col("price").mean(),
    )
