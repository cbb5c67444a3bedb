"""grouptech tells manufacturing engineers what belongs together in their plant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grouptech.algorithms.feature_selection.selector import SomFwfcmSelector
    from grouptech.core.errors import InputError
    from grouptech.core.inspection import Inspection, inspect_inputs
    from grouptech.fuzzy.cmeans import FuzzyCMeans
    from grouptech.fuzzy.frog_leap import FrogLeapFCM
    from grouptech.report import Result
    from grouptech.studies.business_case.result import BusinessCase
    from grouptech.studies.business_case.study import business_case
    from grouptech.studies.cells.result import CellPlan
    from grouptech.studies.cells.study import form_cells
    from grouptech.studies.forecast.result import FinishDates, QuotedDates
    from grouptech.studies.forecast.study import forecast_orders, quote_dates
    from grouptech.studies.layout.result import FloorPlan
    from grouptech.studies.layout.study import plan_layout
    from grouptech.studies.mine.result import AssociationRules
    from grouptech.studies.mine.study import mine_rules
    from grouptech.studies.modules.result import ModulePlan
    from grouptech.studies.modules.study import find_modules
    from grouptech.studies.recipes.estimator import RecipeClustering
    from grouptech.studies.recipes.result import RecipeFamilies
    from grouptech.studies.recipes.study import group_recipes
    from grouptech.studies.reuse.result import (
        AssemblyFamilies,
        AssemblyRules,
        FloorDocument,
        LibraryCases,
        LibraryHistory,
        MasterPlans,
        PlanCheck,
        ProcessDraft,
        SimilarCases,
        StepSuggestions,
    )
    from grouptech.studies.reuse.study import CaseLibrary
    from grouptech.studies.select.result import Selection
    from grouptech.studies.select.study import select_features
    from grouptech.studies.simulate.result import Simulation
    from grouptech.studies.simulate.study import simulate_shop

__version__ = "0.1.0"

# Imported on first use: scikit-learn alone would cost every command two seconds.
_HOMES = {
    "AssemblyFamilies": "studies.reuse.result",
    "AssemblyRules": "studies.reuse.result",
    "AssociationRules": "studies.mine.result",
    "BusinessCase": "studies.business_case.result",
    "CaseLibrary": "studies.reuse.study",
    "CellPlan": "studies.cells.result",
    "FinishDates": "studies.forecast.result",
    "FloorPlan": "studies.layout.result",
    "FloorDocument": "studies.reuse.result",
    "FrogLeapFCM": "fuzzy.frog_leap",
    "FuzzyCMeans": "fuzzy.cmeans",
    "InputError": "core.errors",
    "Inspection": "core.inspection",
    "LibraryCases": "studies.reuse.result",
    "LibraryHistory": "studies.reuse.result",
    "MasterPlans": "studies.reuse.result",
    "ModulePlan": "studies.modules.result",
    "PlanCheck": "studies.reuse.result",
    "ProcessDraft": "studies.reuse.result",
    "QuotedDates": "studies.forecast.result",
    "RecipeClustering": "studies.recipes.estimator",
    "RecipeFamilies": "studies.recipes.result",
    "Result": "report",
    "Selection": "studies.select.result",
    "Simulation": "studies.simulate.result",
    "SimilarCases": "studies.reuse.result",
    "SomFwfcmSelector": "algorithms.feature_selection.selector",
    "StepSuggestions": "studies.reuse.result",
    "business_case": "studies.business_case.study",
    "find_modules": "studies.modules.study",
    "forecast_orders": "studies.forecast.study",
    "form_cells": "studies.cells.study",
    "group_recipes": "studies.recipes.study",
    "inspect_inputs": "core.inspection",
    "mine_rules": "studies.mine.study",
    "plan_layout": "studies.layout.study",
    "quote_dates": "studies.forecast.study",
    "select_features": "studies.select.study",
    "simulate_shop": "studies.simulate.study",
}

__all__ = [
    "AssemblyFamilies",
    "AssemblyRules",
    "AssociationRules",
    "BusinessCase",
    "CaseLibrary",
    "CellPlan",
    "FinishDates",
    "FloorDocument",
    "FloorPlan",
    "FrogLeapFCM",
    "FuzzyCMeans",
    "InputError",
    "Inspection",
    "LibraryCases",
    "LibraryHistory",
    "MasterPlans",
    "ModulePlan",
    "PlanCheck",
    "ProcessDraft",
    "QuotedDates",
    "RecipeClustering",
    "RecipeFamilies",
    "Result",
    "Selection",
    "SimilarCases",
    "Simulation",
    "SomFwfcmSelector",
    "StepSuggestions",
    "business_case",
    "find_modules",
    "forecast_orders",
    "form_cells",
    "group_recipes",
    "inspect_inputs",
    "mine_rules",
    "plan_layout",
    "quote_dates",
    "select_features",
    "simulate_shop",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'grouptech' has no attribute {name!r}")
    return getattr(import_module(f"grouptech.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
