"""The saved families: all that is needed to place new recipes and give them their parameters."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.storage import FilePath, ModelFile, open_model
from grouptech.studies.recipes.inputs.known import Known
from grouptech.studies.recipes.inputs.master import Master
from grouptech.studies.recipes.inputs.table import Layout
from grouptech.studies.recipes.methods.classifier import Classifier
from grouptech.studies.recipes.methods.conditions import Condition, Rule
from grouptech.studies.recipes.methods.families import Families
from grouptech.studies.recipes.methods.limits import Limits
from grouptech.studies.recipes.methods.mixture.bins import Bins
from grouptech.studies.recipes.methods.profiles import Profiles
from grouptech.studies.recipes.methods.relations import RESIDUALS, Relations, Terms
from grouptech.studies.recipes.methods.settings.parameters import SCHEMA, Tuning
from grouptech.tables.wide import Feature

VERSION = 2
OVERVIEW = {
    "name": str,
    "recipes": int,
    "statement": str,
    "coverage": float,
    "elsewhere": float,
    "typical": str,
    "stability": float,
}
_TRIAL = ("tolerances", "is_stated", "within", "one_set", "gains")


@dataclass(frozen=True)
class Model:
    layout: Layout
    classifier: Classifier
    profiles: Profiles
    overview: pl.DataFrame
    """One row for each family."""
    tuning: Tuning

    @property
    def features(self) -> Sequence[Feature]:
        return self.classifier.features

    @property
    def expected(self) -> Known:
        features = self.features
        # A mixture can do without a column, but not without all that the recipes are made of.
        needed = [feature for feature in features if feature.source == "material"]
        if self.classifier.rules is not None:
            needed = [features[column] for column in self.classifier.ruling_columns]
        return Known(features, self.tuning.settings, self.layout, needed, list(self.tuning.tolerances))

    def save(self, path: FilePath) -> None:
        if self.overview.is_empty():
            message = _("No families were found, so there is no model to save. Add --families.")
            raise InputError(message, option="save")
        document = asdict(self.layout) | {
            "features": [asdict(feature) for feature in self.features],
            "cuts": [cuts.tolist() for cuts in self.classifier.like.bins.cuts],
            "rules": [[_written(condition) for condition in rule] for rule in self.classifier.rules or ()],
            "families": self.overview.to_dicts(),
            "setting_columns": [asdict(feature) for feature in self.tuning.settings],
            "settings": self.tuning.sets.to_dicts(),
            "trial": {name: getattr(self.tuning, name) for name in _TRIAL},
        }
        arrays = {
            f"{prefix}.{field.name}": value
            for prefix, part in self._parts().items()
            if part is not None
            for field in fields(part)
            if isinstance(value := getattr(part, field.name), np.ndarray)
        }
        ModelFile("recipes", VERSION, document, arrays).save(path)

    def _parts(self) -> dict[str, Any]:
        return {
            "bins": self.classifier.like.bins,
            "families": self.classifier.like,
            "limits": self.classifier.limits,
            "pieces": self.classifier,
            "relations": self.classifier.relations,
            "terms": self.classifier.relations and self.classifier.relations.terms,
            "profiles": self.profiles,
            "tuning": self.tuning,
            "setting_limits": self.tuning.limits,
        }

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        with open_model(path, "recipes", VERSION) as file:
            if file.version == 1:
                _migrate(file)
            parts: dict[str, dict[str, Any]] = {"tuning": {}}
            for key, array in file.arrays.items():
                prefix, name = key.split(".")
                parts.setdefault(prefix, {})[name] = array
            document = file.document
            bins = Bins(cuts=[np.array(cuts, np.float64) for cuts in document["cuts"]], **parts["bins"])
            try:
                overview, sets = (
                    pl.DataFrame(document["families"], OVERVIEW),
                    pl.DataFrame(document["settings"], SCHEMA),
                )
            except pl.exceptions.PolarsError as error:
                raise ValueError(error) from None
            classifier = Classifier(
                _features(document["features"]),
                Families(bins=bins, **parts["families"]),
                Limits(**parts["limits"]),
                rules=[_rule(entries) for entries in document["rules"]] or None,
                relations=Relations(Terms(**parts["terms"]), **parts["relations"])
                if "terms" in parts
                else None,
                **parts["pieces"],
            )
            settings, limits = _features(document["setting_columns"]), Limits(**parts["setting_limits"])
            tuning = Tuning(settings, sets, limits, **document["trial"], **parts["tuning"])
            layout = Layout(
                document["amounts"], document["named_by"], document["zeros"], Master(**document["master"])
            )
            model = cls(layout, classifier, Profiles(**parts["profiles"]), overview, tuning)
            if not (_mixture_fits(classifier.like) and model._fits()):
                raise ValueError("the arrays do not fit together")
        return model

    def _fits(self) -> bool:
        classifier, tuning, columns, count = (
            self.classifier,
            self.tuning,
            len(self.features),
            len(self.overview),
        )
        groups, rules = classifier.like.count + 1, classifier.rules or []
        shapes = [
            (vars(classifier.limits).values(), (groups, columns)),
            (vars(self.profiles).values(), (count, columns)),
            (vars(tuning.limits).values(), (count + 1, len(tuning.settings))),
            ([classifier.owners], (len(rules) or groups - 1,)),
            ([classifier.affinity] * bool(rules), (groups, len(rules))),
            ([classifier.seen] * bool(rules), (2, columns)),
            ([tuning.reliability] * (tuning.reliability is not None), (count,)),
        ]
        used = {
            *classifier.like.columns.tolist(),
            *classifier.ruling_columns,
        }
        if relations := classifier.relations:
            terms = len(relations.terms.columns)
            shapes += [
                (vars(relations.terms).values(), (terms,)),
                ([relations.precision], (terms, terms)),
                ([relations.densities], (len(relations.wide), len(RESIDUALS))),
                ([relations.thresholds], (len(relations.wide), 2)),
            ]
            used.update(relations.terms.columns.tolist())
        return (
            all(np.shape(array) == shape for arrays, shape in shapes for array in arrays)
            and classifier.count == count
            and used <= set(range(columns))
            and len(tuning.sets) == count * tuning.sets["setting"].n_unique()
        )


def _mixture_fits(families: Families) -> bool:
    """The kernels trust these shapes, so a file that lies about them must not reach one."""
    bins = families.bins
    columns, widths = len(families.columns), np.diff(bins.starts)
    largest = [
        cuts.max(initial=0) if categorical else len(cuts)
        for cuts, categorical in zip(bins.cuts, bins.categorical, strict=True)
    ]
    return bool(
        bins.starts[0] == 0
        and all(array.shape == (columns,) for array in (widths, bins.curved, bins.usual, families.weights))
        and families.proportions.shape == families.surprise_limits.shape == families.owners.shape
        and all(array.dtype.kind == "i" for array in (bins.starts, bins.usual, families.owners))
        and (widths - 2 == largest).all()
        and (bins.column[bins.usual] == np.arange(columns)).all()
        and bins.reference.shape == bins.position.shape == (bins.starts[-1],)
        and families.shares.shape == (len(families.owners), bins.starts[-1])
        and np.isfinite(families.shares).all()
    )


def _migrate(file: ModelFile) -> None:
    """Version 1 has no rules, and one range for each column, whatever the family."""
    arrays, count = file.arrays, len(file.document["families"])
    for side in ("low", "high"):
        arrays[f"limits.{side}"] = np.tile(arrays.pop(f"families.{side}"), (count + 1, 1))
        arrays[f"setting_limits.{side}"] = np.empty((count + 1, 0))
    arrays |= {
        "families.columns": np.arange(len(file.document["features"])),
        "pieces.owners": np.arange(count),
    }
    file.document |= {"rules": [], "setting_columns": [], "trial": {}, "zeros": [], "master": {}}


def _features(entries: list[dict[str, Any]]) -> list[Feature]:
    return [replace(feature := Feature(**entry), levels=tuple(feature.levels)) for entry in entries]


def _written(condition: Condition) -> dict[str, Any]:
    """JSON has no infinity."""
    return {
        name: str(value) if value in (math.inf, -math.inf) else value
        for name, value in condition._asdict().items()
    }


def _rule(entries: list[dict[str, Any]]) -> Rule:
    return [
        Condition(
            int(entry["column"]),
            float(entry["low"]),
            float(entry["high"]),
            None if entry["levels"] is None else tuple(map(int, entry["levels"])),
            entry["blank"],
        )
        for entry in entries
    ]
