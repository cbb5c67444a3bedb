"""The closest cases as a report."""

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, listing, ngettext, note, sentences
from grouptech.report import Bars, Chart, Metric
from grouptech.studies.reuse.methods.retrieval.comparison import NewAssemblies
from grouptech.studies.reuse.methods.retrieval.features import FACETS
from grouptech.studies.reuse.report import decisions
from grouptech.studies.reuse.report.captions import facet_titles, labels
from grouptech.studies.reuse.result import SimilarCases


def similar_result(
    new: NewAssemblies,
    matches: pl.DataFrame,
    changed: pl.DataFrame,
    weights: Floats,
    metrics: dict[str, Metric],
) -> SimilarCases:
    best = matches.filter(rank=1)
    unmatched = new.names.filter(~new.names.is_in(best["query"].implode()))
    unused = [f"{facet}_similarity" for facet in FACETS if facet != "parts"]
    table = matches.drop("query_id", "id", *(name for name in unused if not matches[name].count()))
    if len(unmatched) and best.height:
        note(_("No similar case was found for: {names}.", names=listing(unmatched)))
    return SimilarCases(
        "reuse similar",
        _("Similar assemblies"),
        _headline(new, best, changed),
        metrics={"similarity": best["similarity"].to_numpy().mean() if best.height else None, **metrics},
        tables={"matches": table, "differences": changed},
        charts=[_chart(matches, weights, len(new.names) == 1)] if table.height else [],
        data={"matches": table, "unmatched": unmatched.to_list()},
        labels=labels(),
        decision=decisions.on_similar(table, changed, len(new.names), metrics["assemblies"]),
    )


def _headline(new: NewAssemblies, best: pl.DataFrame, changed: pl.DataFrame) -> str:
    if best.is_empty():
        return _(
            "There is no similar case: {names} shares nothing with the library.", names=listing(new.names)
        )
    if len(new.names) > 1:
        return _(
            "Of {count:,} assemblies, {close:,} have a past case that is at least 50% similar, and {none:,} have "
            "no similar case.",
            count=len(new.names),
            close=(best["similarity"] >= decisions.CLOSE).sum(),
            none=len(new.names) - best.height,
        )
    closest = best.row(0, named=True)
    count = changed.filter(assembly=closest["assembly"]).height
    return sentences(
        _("{assembly} is the closest case to {query}, with a similarity of {similarity:.0%}.", **closest),
        ngettext("Their bills differ in {count:,} part.", "Their bills differ in {count:,} parts.", count)
        if count
        else "",
    )


def _chart(matches: pl.DataFrame, weights: Floats, single: bool) -> Chart:
    top = matches.head(20) if single else matches.filter(rank=1).head(60)
    earned = top.select(*facet_titles()).to_numpy() * weights
    shares = np.nan_to_num(earned) / (~np.isnan(earned) @ weights)[:, None]
    return Bars(
        title=_("The closest cases") if single else _("The closest case of each assembly"),
        caption=_("A bar's length is the similarity, and its colours show where that comes from."),
        names=top["assembly"] if single else top["query"] + " → " + top["assembly"],
        series={
            title: share
            for title, share in zip(facet_titles().values(), shares.T, strict=True)
            if share.any()
        },
        percent=True,
    )
