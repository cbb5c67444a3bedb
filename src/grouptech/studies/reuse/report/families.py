"""Families of assemblies: their members, most typical case and usual parts."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, ngettext, sentences
from grouptech.report import Bars
from grouptech.studies.reuse.library.store import Store
from grouptech.studies.reuse.methods.retrieval.families import NO_CASE, Families
from grouptech.studies.reuse.methods.retrieval.features import piece_parts
from grouptech.studies.reuse.report import decisions
from grouptech.studies.reuse.report.captions import labels
from grouptech.studies.reuse.result import AssemblyFamilies

_DESCRIBED = 30


def families_result(store: Store, found: Families) -> AssemblyFamilies:
    ids = np.flatnonzero(found.labels != NO_CASE).astype(np.int32)
    members = (
        pl.DataFrame({"id": ids, "number": found.labels[ids], "likeness": found.likeness[ids]})
        .join(store.cases().select("id", "assembly"), on="id")
        .with_columns(family=pl.when(pl.col("number") >= 0).then(pl.format("F{}", pl.col("number") + 1)))
        .with_columns(likeness=pl.when(pl.col("number") >= 0).then("likeness"))
        .sort(pl.col("number") < 0, "number", -pl.col("likeness"), "assembly")
    )
    grouped = members.drop_nulls("family")
    families = (
        grouped.group_by("family", maintain_order=True)
        .agg(
            size=pl.len(),
            typical=pl.col("assembly").filter(pl.col("id").is_in(found.typical.tolist())).first(),
            likeness=pl.col("likeness").mean(),
            assemblies=pl.col("assembly"),
        )
        .join(_usual_parts(store, grouped), on="family", how="left", maintain_order="left")
        .select("family", "size", "typical", "likeness", "usual_parts", "assemblies")
    )
    others = grouped.filter(~pl.col("id").is_in(found.typical.tolist()))
    alone = members.height - grouped.height
    chart = Bars(
        title=_("Assemblies in each family"),
        caption=_(
            "Each family is named with its most typical assembly, whose plan could be the family's standard."
        ),
        names=families["family"] + " · " + families["typical"],
        series={_("Assemblies"): families["size"]},
    )
    return AssemblyFamilies(
        "reuse families",
        _("Families of assemblies"),
        _headline(families, grouped.height, alone),
        metrics={"families": families.height, "assemblies": members.height, "outliers": alone},
        tables={"families": families, "members": members.select("assembly", "family", "likeness")},
        charts=[chart] if families.height else [],
        data={"families": families},
        main_table="members",
        labels=labels(),
        decision=decisions.on_families(families, members.height, others["likeness"].to_list()),
    )


def _usual_parts(store: Store, members: pl.DataFrame) -> pl.DataFrame:
    """The parts that most of a family's most typical members have."""
    sample = members.group_by("family").head(_DESCRIBED).select("id", "family", of=pl.len().over("family"))
    return (
        piece_parts(store.rows("bill", sample["id"]))
        .join(sample, on="id")
        .group_by("family", "key")
        .agg(
            name=pl.coalesce("description", "part").min(),
            share=pl.col("id").n_unique() / pl.col("of").first(),
        )
        .filter(pl.col("share") > 0.5)
        .sort(-pl.col("share"), "key")
        .group_by("family")
        .agg(usual_parts=pl.col("name").head(8))
    )


def _headline(families: pl.DataFrame, grouped: int, alone: int) -> str:
    if families.is_empty():
        return _("The library does not divide into families. A lower --min-size finds smaller ones.")
    return sentences(
        _("{grouped:,} assemblies form {count:,} families.", grouped=grouped, count=families.height),
        _("The largest has {size:,}, and {typical} is its most typical.", **families.row(0, named=True)),
        ngettext("{count:,} assembly is in no family.", "{count:,} assemblies are in no family.", alone)
        if alone
        else "",
    )
