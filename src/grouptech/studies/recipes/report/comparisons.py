"""Tables that set recipes beside each other, and the families beside today's."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.studies.recipes.findings import Findings
from grouptech.studies.recipes.methods.gower import weights
from grouptech.studies.recipes.methods.likeness import Pairs, column_gaps, near_copies, nearest
from grouptech.studies.recipes.methods.synonyms import suggest_synonyms
from grouptech.studies.recipes.report.statements import name_and_unit, settings_text, value_text
from grouptech.tables.wide import WideTable

_NEAREST, _DIFFERENCES = 10, 6


def like(findings: Findings, recipe: int) -> pl.DataFrame:
    pairs = nearest(findings.table.in_detail, recipe, _NEAREST)
    rows = _pair_rows(findings, pairs).select(recipe="other", distance="distance", differences="differences")
    settings = findings.table.settings
    used = [settings_text(settings.features, row) for row in settings.values[pairs.second]]
    rows = rows.insert_column(1, findings.family_names.gather(pairs.second).alias("family"))
    return rows.with_columns(run_with=pl.Series(used)) if any(used) else rows


def duplicates(findings: Findings) -> pl.DataFrame:
    return _pair_rows(findings, near_copies(findings.table.in_detail))


def _pair_rows(findings: Findings, pairs: Pairs) -> pl.DataFrame:
    table = findings.table
    differences = _differences(table.in_detail, pairs)
    if table.settings.features:
        differences = [
            own + more for own, more in zip(differences, _differences(table.settings, pairs), strict=True)
        ]
    return pl.DataFrame(
        {
            "recipe": table.names.gather(pairs.first),
            "other": table.names.gather(pairs.second),
            "distance": pairs.distances.round(5),
            "differences": pl.Series(["; ".join(own) or _("none") for own in differences], dtype=pl.String),
        }
    )


def _differences(table: WideTable, pairs: Pairs) -> list[list[str]]:
    """For each pair, the columns that differ most, with both values."""
    sizes = column_gaps(table, pairs.first, pairs.second).T * weights(table.features)
    found = []
    for row, *recipes in zip(sizes, pairs.first, pairs.second, strict=True):
        differing, texts = np.count_nonzero(row > 1e-12), []
        for column in np.argsort(-row, kind="stable")[: min(differing, _DIFFERENCES)]:
            feature = table.features[column]
            old, new = (value_text(feature, value) or "?" for value in table.values[recipes, column])
            texts += [f"{name_and_unit(feature)[0]} {old} → {new}"] * (old != new)
        found.append(
            texts + [_("{count} more", count=differing - _DIFFERENCES)] * int(differing > _DIFFERENCES)
        )
    return found


def synonyms(findings: Findings) -> pl.DataFrame | None:
    if findings.table.book.materials is None:
        return None
    schema = {"material": str, "same_as": str, "reason": str, "recipes": int}
    found = suggest_synonyms(findings.table.in_detail, findings.table.settings, findings.table.layout.master)
    if common := [
        f"{own.material} = {own.same_as}" for own in found if own.recipes > len(findings.table.names) / 10
    ]:
        note(
            _(
                "Common materials may go by two names, which would split families: {names}. If so, add --material-master.",
                names=listing(common),
            )
        )
    return pl.DataFrame(found, schema, orient="row")


def labels(findings: Findings) -> pl.DataFrame | None:
    if (comparison := findings.comparison) is None:
        return None
    counts = comparison.counts
    families, today = np.nonzero(counts)
    order = np.lexsort((-counts[families, today], families))
    families, today = families[order], today[order]
    return pl.DataFrame(
        {
            "family": findings.named(families),
            "label": pl.Series(comparison.labels).gather(today),
            "recipes": counts[families, today],
            "share": counts[families, today] / counts.sum(axis=1)[families],
        }
    )


def misfits(findings: Findings) -> pl.DataFrame | None:
    if (comparison := findings.comparison) is None:
        return None
    (recipes, usual), words = comparison.misfits(), pl.Series(comparison.labels)
    return pl.DataFrame(
        {
            "recipe": findings.table.names.gather(recipes),
            "label": words.gather(comparison.today[recipes]),
            "family": findings.family_names.gather(recipes),
            "suggested": words.gather(usual),
        }
    )
