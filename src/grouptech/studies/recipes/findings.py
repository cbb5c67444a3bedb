"""Families with all that is said about them, and each recipe's place."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _
from grouptech.core.running import progress
from grouptech.studies.recipes.inputs.table import RecipeTable
from grouptech.studies.recipes.methods.agreement import Comparison
from grouptech.studies.recipes.methods.classifier import Classifier, Verdict
from grouptech.studies.recipes.methods.definitions import define
from grouptech.studies.recipes.methods.families import Grouping, Placement
from grouptech.studies.recipes.methods.profiles import Profiles, departures
from grouptech.studies.recipes.methods.settings.choice import Trial, choose_families
from grouptech.studies.recipes.methods.settings.parameters import Tuning, explained_by_count
from grouptech.studies.recipes.model import OVERVIEW, Model
from grouptech.studies.recipes.report.statements import statement

_MOSTLY_UNKNOWN = 30


@dataclass(frozen=True)
class Findings:
    table: RecipeTable
    model: Model
    verdict: Verdict
    is_new: bool
    """The recipes were placed by a saved model."""
    explained: pl.DataFrame | None = None
    overlapping: bool = False

    @property
    def placement(self) -> Placement:
        return self.verdict.placement

    def named(self, labels: Ints) -> pl.Series:
        return pl.concat([self.model.overview["name"], pl.Series([None], dtype=pl.String)]).gather(labels)

    @cached_property
    def family_names(self) -> pl.Series:
        return self.named(self.placement.labels)

    @cached_property
    def far_settings(self) -> Ints:
        """The setting in which each recipe is far from its family, or -1."""
        return self.model.tuning.far_settings(self.table.settings.values, self.placement.labels)

    @cached_property
    def misses(self) -> Floats:
        """Recipes by settings: 1 beyond the tolerance of the set value, 0 within it, and NaN if not known."""
        tuning, settings, labels = self.model.tuning, self.table.settings, self.placement.labels
        misses = np.full(settings.values.shape, np.nan)
        for own, feature, column in zip(misses.T, settings.features, settings.values.T, strict=True):
            if len(self.model.overview) and (tolerance := tuning.tolerances.get(feature.name)):
                wanted = np.append(tuning.set_values(feature.name).cast(pl.Float64), np.nan)[labels]
                own[:] = np.heaviside(np.abs(column - wanted) - tolerance * (1 + 1e-9), 0)
        return misses

    @cached_property
    def comparison(self) -> Comparison | None:
        return None if self.table.labels is None else Comparison.of(self.table.labels, self.placement.labels)


def fit(
    table: RecipeTable, grouping: Grouping, tolerances: Mapping[str, float], *, keep: bool, seed: int
) -> Findings:
    """The families of like recipes or, unless told to `keep` those, any that suit the settings better."""
    features, values = table.compared.features, table.compared.values
    classifier = Classifier.of(features, values, grouping)
    trial = None
    if table.settings.features:
        sound = np.flatnonzero(classifier.place(values, grouping.placement).far < 0)
        trial = choose_families(table.compared, table.settings, grouping.labels, sound, tolerances, keep=keep)
    is_as_found = trial is None or not (trial.is_stated or trial.chosen.rules)
    if trial and not is_as_found:
        classifier = replace(classifier, owners=trial.chosen.owners)
        if trial.chosen.rules:
            classifier = classifier.with_rules(trial.chosen.rules, values, grouping.placement, sound)
    classifier, verdict = classifier.settled(values, grouping.placement)
    labels = verdict.placement.labels
    stability = replace(grouping, placement=verdict.placement).stability(seed) if is_as_found else None
    with progress(_("Describing the families")):
        model = _described(table, classifier, labels, stability, trial, tolerances)
        findings = Findings(table, model, verdict, False, overlapping=is_as_found and grouping.overlapping)
        return _with_explained(findings, () if classifier.rules else grouping.alternatives())


def place(table: RecipeTable, model: Model) -> Findings:
    placement, *slips = model.classifier.place(table.compared.values)
    labels = np.where(table.unknown_share > _MOSTLY_UNKNOWN, -1, placement.labels)
    return Findings(table, model, Verdict(placement._replace(labels=labels), *slips), True)


def _described(
    table: RecipeTable,
    classifier: Classifier,
    labels: Ints,
    stability: Floats | None,
    trial: Trial | None,
    tolerances: Mapping[str, float],
) -> Model:
    features, values = table.compared.features, table.compared.values
    profiles = Profiles.of(features, values, labels)
    names = [f"F{number + 1}" for number in range(classifier.count)]
    if table.labels is not None:
        names = Comparison.of(table.labels, labels).names(names)
    distance = departures(features, values, profiles, labels) if names else np.zeros(0)
    rows = []
    for family, definition in enumerate(define(classifier, values, profiles, labels)):
        members = np.flatnonzero(labels == family)
        typical = table.names[int(members[distance[members].argmin()])]
        truth = definition.coverage, definition.elsewhere
        steady = None if stability is None else stability[family]
        rows.append((names[family], len(members), statement(features, definition), *truth, typical, steady))
    tuning = Tuning.of(table.settings, labels, names, trial, tolerances)
    return Model(table.layout, classifier, profiles, pl.DataFrame(rows, OVERVIEW, orient="row"), tuning)


def _with_explained(findings: Findings, alternatives: Iterable[Ints]) -> Findings:
    settings = findings.table.settings
    if not settings.features:
        return findings
    sound = np.where(
        findings.far_settings[:, None] == np.arange(len(settings.features)), np.nan, settings.values
    )
    curve = explained_by_count(replace(settings, values=sound), findings.placement.labels, alternatives)
    return replace(findings, explained=curve)
