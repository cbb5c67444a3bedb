"""Each recipe's row: its family and settings, and a flag with its reason where it needs a look."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, sentences
from grouptech.studies.recipes.findings import Findings
from grouptech.studies.recipes.report.statements import name_and_unit, number, range_text, value_text
from grouptech.tables.roles import header_key, named_headers
from grouptech.tables.wide import Feature

_DOUBTFUL = 0.7
# The share of its range by which a column may pass what the rules have seen.
_REACH = 0.15
_MOST_EXPLAINED = 2000

Remarks = Iterator[tuple[int, str | None]]


def recipe_rows(findings: Findings) -> pl.DataFrame:
    (labels, nearest, _memberships), reliability = findings.placement, findings.model.tuning.reliability
    flags, remarks = np.full((2, len(labels)), None, object)
    # Of several things to say about a recipe, the last counts.
    for flag, found in (
        (None, _misses(findings)),
        ("doubtful", _doubts(findings)),
        ("outlier", _departures(findings)),
        ("new_value", _extrapolations(findings)),
        ("new_value", _novelties(findings)),
        ("odd_value", _suspects(findings)),
        ("odd_value", _odd_settings(findings)),
        ("odd_value", _odd_columns(findings)),
    ):
        for recipe, remark in found:
            flags[recipe], remarks[recipe] = flag, remark
    flags[(labels < 0) & (nearest >= 0)] = "outlier"
    confidence = findings.placement.certainty * (1 if reliability is None else reliability[labels])
    return pl.DataFrame(
        {
            "recipe": findings.table.names,
            "family": findings.family_names,
            "confidence": pl.Series(confidence.round(4)).fill_nan(None),
            "flag": pl.Series(flags.tolist(), dtype=pl.String),
            "nearest": findings.named(np.where(labels < 0, nearest, -1)),
            "remark": pl.Series(remarks.tolist(), dtype=pl.String),
        }
    )


def set_values(findings: Findings) -> pl.DataFrame:
    """The values that each recipe is to be run with. An outlier has none."""
    tuning, labels = findings.model.tuning, findings.placement.labels
    rows = labels if len(findings.model.overview) else labels * 0
    settings = tuning.sets["setting"].unique(maintain_order=True)
    return pl.DataFrame([tuning.set_values(name).extend_constant(None, 1).gather(rows) for name in settings])


def _misses(findings: Findings) -> Remarks:
    tuning, settings, given = findings.model.tuning, findings.table.settings, set_values(findings)
    for recipe, column in np.argwhere((findings.misses == 1) & tuning.is_stated)[:_MOST_EXPLAINED].tolist():
        feature = settings.features[column]
        remark = _(
            "{name} is {value}, beyond ±{tolerance} of its family's {usual}.",
            name=name_and_unit(feature)[0],
            value=value_text(feature, settings.values[recipe, column]),
            tolerance=number(tuning.tolerances[feature.name]),
            usual=value_text(feature, given[recipe, feature.name]),
        )
        yield recipe, remark


def _extrapolations(findings: Findings) -> Remarks:
    classifier, values = findings.model.classifier, findings.table.compared.values
    if not findings.is_new or classifier.seen is None:
        return
    for column in classifier.ruling_columns:
        feature, (low, high) = classifier.features[column], classifier.seen[:, column]
        if feature.type == "numeric" and feature.source == "column":
            beyond = np.maximum(low - values[:, column], values[:, column] - high) > _REACH * (high - low)
            for recipe in np.flatnonzero(beyond).tolist():
                remark = _(
                    "{name} is {value}, but the rules were learnt on {usual}.",
                    name=name_and_unit(feature)[0],
                    value=value_text(feature, values[recipe, column]),
                    usual=range_text(feature, low, high),
                )
                yield recipe, remark


def _doubts(findings: Findings) -> Remarks:
    placement, names = findings.placement, findings.model.overview["name"]
    for recipe in np.flatnonzero(placement.certainty < _DOUBTFUL).tolist():
        others = np.where(
            np.arange(len(names)) == placement.labels[recipe], -1, placement.memberships[recipe]
        )
        yield (
            recipe,
            _("It is also like {family}.", family=names[int(others.argmax())])
            if others.max() > 0.05
            else None,
        )


def _departures(findings: Findings) -> Remarks:
    """For outliers, the column that is furthest from their nearest family."""
    classifier, (labels, nearest, _memberships) = findings.model.classifier, findings.placement
    outliers = np.flatnonzero((labels < 0) & (nearest >= 0))[:_MOST_EXPLAINED]
    if len(outliers) and not classifier.rules:
        columns = classifier.like.oddest_columns(findings.table.compared.values[outliers])
        for recipe, column in zip(outliers, columns, strict=True):
            yield (
                recipe,
                _("It has no values to compare.") if column < 0 else _contrast(findings, recipe, column),
            )


def _odd_columns(findings: Findings) -> Remarks:
    compared, far = findings.table.compared, findings.verdict.far
    for count, recipe in enumerate(np.flatnonzero(far >= 0).tolist()):
        feature, value = compared.features[far[recipe]], compared.values[recipe, far[recipe]]
        is_told = count < _MOST_EXPLAINED
        yield (
            recipe,
            (_contrast(findings, recipe, far[recipe]) or _far_text(feature, value)) if is_told else None,
        )


def _suspects(findings: Findings) -> Remarks:
    compared, relations = findings.table.compared, findings.model.classifier.relations
    if relations is None:
        return
    recipes = np.flatnonzero(findings.verdict.suspect >= 0)
    for recipe, expected in zip(
        recipes.tolist(), relations.expect(compared.values[recipes]).values, strict=True
    ):
        column = findings.verdict.suspect[recipe]
        feature, value = compared.features[column], compared.values[recipe, column]
        usual = expected[relations.wide == column].item()
        remark = _(
            "{name} is {value}, where the recipe's other values suggest about {usual}. Is {meant} meant?",
            name=name_and_unit(feature)[0],
            value=value_text(feature, value),
            usual=value_text(feature, float(f"{usual:.2g}")),
            meant=value_text(
                feature, value * 10.0 ** (round(np.log10(usual / value)) or np.sign(usual - value))
            ),
        )
        yield recipe, remark


def _odd_settings(findings: Findings) -> Remarks:
    settings, sets, far = findings.table.settings, findings.model.tuning.sets, findings.far_settings
    spans = {
        (family, setting): (low, high)
        for family, setting, low, high in sets.select("family", "setting", "low", "high").iter_rows()
    }
    for recipe in np.flatnonzero(far >= 0).tolist():
        feature, value = settings.features[far[recipe]], settings.values[recipe, far[recipe]]
        family = findings.family_names[recipe]
        span = np.array(spans.get((family, feature.name), (None, None)), float)
        yield recipe, (family and _contrast_text(feature, value, family, span)) or _far_text(feature, value)


def _contrast(findings: Findings, recipe: int, column: int) -> str | None:
    model, family = findings.model, int(findings.placement.nearest[recipe])
    if family < 0:
        return None
    feature, profiles = model.features[column], model.profiles
    ends = (profiles.low, profiles.high) if feature.type == "numeric" else (profiles.typical,) * 2
    value, name = findings.table.compared.values[recipe, column], model.overview["name"][family]
    return _contrast_text(feature, value, name, np.array([end[family, column] for end in ends]))


def _contrast_text(feature: Feature, value: float, family: str, span: Floats) -> str | None:
    if not (value < span[0] or value > span[1]):
        return None
    return _(
        "{name} is {value}, where {family} has {usual}.",
        name=name_and_unit(feature)[0],
        value=value_text(feature, value),
        family=family,
        usual=range_text(feature, *span),
    )


def _far_text(feature: Feature, value: float) -> str:
    return _(
        "{name} is {value}, far from that of like recipes.",
        name=name_and_unit(feature)[0],
        value=value_text(feature, value),
    )


def _novelties(findings: Findings) -> Remarks:
    """The recipes with a level or a material that the model has not met."""
    if not findings.is_new:
        return
    table = findings.table
    for recipe in np.flatnonzero(table.unknown_share).tolist():
        yield (
            recipe,
            _(
                "{share:.3g}% of it is materials that the model does not know.",
                share=table.unknown_share[recipe],
            ),
        )
    for feature, column in zip(table.compared.features, table.compared.values.T, strict=True):
        if feature.type != "numeric" and (column < 0).any():
            cells = table.book.cells(named_headers(feature.name, table.book.sheet.headers)[0])
            spelt = {header_key(level): level for level in feature.levels}
            for recipe in np.flatnonzero(column < 0).tolist():
                remark = _('{name} "{value}" is new to the model.', name=feature.name, value=cells[recipe])
                meant = spelt.get(header_key(cells[recipe] or ""))
                yield recipe, sentences(remark, _('Is "{value}" meant?', value=meant) if meant else "")
