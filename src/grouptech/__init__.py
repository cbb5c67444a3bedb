"""grouptech tells manufacturing engineers what belongs together in their plant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grouptech.cells import form_cells
    from grouptech.errors import InputError
    from grouptech.forecast import forecast_orders
    from grouptech.forecast.selection import select_features
    from grouptech.forecast.selection.selector import SomFwfcmSelector
    from grouptech.fuzzy.cmeans import FuzzyCMeans
    from grouptech.fuzzy.frog_leap import FrogLeapFCM
    from grouptech.modules import find_modules
    from grouptech.recipes import group_recipes
    from grouptech.recipes.estimator import RecipeClustering
    from grouptech.report import Result
    from grouptech.reuse import CaseLibrary
    from grouptech.reuse.mining import mine_rules

__version__ = "0.1.0"

# Imported on first use: scikit-learn alone would cost every command two seconds.
_HOMES = {
    "CaseLibrary": "reuse",
    "FrogLeapFCM": "fuzzy.frog_leap",
    "FuzzyCMeans": "fuzzy.cmeans",
    "InputError": "errors",
    "RecipeClustering": "recipes.estimator",
    "Result": "report",
    "SomFwfcmSelector": "forecast.selection.selector",
    "find_modules": "modules",
    "forecast_orders": "forecast",
    "form_cells": "cells",
    "group_recipes": "recipes",
    "mine_rules": "reuse.mining",
    "select_features": "forecast.selection",
}

__all__ = [
    "CaseLibrary",
    "FrogLeapFCM",
    "FuzzyCMeans",
    "InputError",
    "RecipeClustering",
    "Result",
    "SomFwfcmSelector",
    "find_modules",
    "forecast_orders",
    "form_cells",
    "group_recipes",
    "mine_rules",
    "select_features",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'grouptech' has no attribute {name!r}")
    return getattr(import_module(f"grouptech.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
