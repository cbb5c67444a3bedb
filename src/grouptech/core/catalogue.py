"""The commands that the front doors offer, by import string so that listing them costs nothing."""

from collections.abc import Callable
from os import PathLike
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from grouptech.core.messages import KEYWORDS, N_, using

if TYPE_CHECKING:
    from grouptech.report import Result


class Command(NamedTuple):
    target: str
    question: str

    def function(self) -> Callable[..., "Result"]:
        function: Callable[..., Result] = resolve_name(f"grouptech.{self.target}")
        return function

    @property
    def needs_library(self) -> bool:
        """The function is a method of `CaseLibrary`."""
        return ":CaseLibrary." in self.target

    def run(self, arguments: dict[str, Any]) -> "Result":
        """Call the study. A method of `CaseLibrary` finds the library, or its file, under "library"."""
        keywords = dict(arguments)
        owner = [keywords.pop("library")] if self.needs_library else []
        if owner and isinstance(owner[0], str | PathLike):
            owner = [resolve_name("grouptech:CaseLibrary")(owner[0])]
        with using(KEYWORDS, KEYWORDS.get() or {}):
            return self.function()(*owner, **keywords)


COMMANDS = {
    "cells": Command(
        "studies.cells.study:form_cells", N_("Which machines and parts should form manufacturing cells?")
    ),
    "layout": Command(
        "studies.layout.study:plan_layout", N_("Where should departments, cells and machines stand?")
    ),
    "simulate": Command(
        "studies.simulate.study:simulate_shop",
        N_("What will the cells do to lead time and work in progress?"),
    ),
    "business-case": Command(
        "studies.business_case.study:business_case", N_("Do the cells pay, and which should come first?")
    ),
    "modules": Command(
        "studies.modules.study:find_modules",
        N_("Which components form modules, and which modules the product platform?"),
    ),
    "recipes": Command(
        "studies.recipes.study:group_recipes",
        N_("Which batch recipes can share one set of controller parameters?"),
    ),
    "forecast": Command("studies.forecast.study:forecast_orders", N_("When will each open order finish?")),
    "quote": Command("studies.forecast.study:quote_dates", N_("Which date can be promised for a new order?")),
    "select": Command("studies.select.study:select_features", N_("Which shop signals matter?")),
    "reuse add": Command(
        "studies.reuse.study:CaseLibrary.add", N_("Add past assemblies to the case library.")
    ),
    "reuse similar": Command(
        "studies.reuse.study:CaseLibrary.similar", N_("Which past assemblies are most like this one?")
    ),
    "reuse draft": Command(
        "studies.reuse.study:CaseLibrary.draft", N_("Draft the process for a new assembly.")
    ),
    "reuse master": Command(
        "studies.reuse.study:CaseLibrary.master",
        N_("Which operations does each product line have, and when?"),
    ),
    "reuse document": Command(
        "studies.reuse.study:CaseLibrary.document", N_("Write a plan for the shop floor and the ERP.")
    ),
    "reuse rules": Command(
        "studies.reuse.study:CaseLibrary.rules", N_("What does the plant always do in such a step?")
    ),
    "reuse suggest": Command(
        "studies.reuse.study:CaseLibrary.suggest", N_("Which tools does each step need?")
    ),
    "reuse check": Command(
        "studies.reuse.study:CaseLibrary.check", N_("Where does a plan depart from its bill and the past?")
    ),
    "reuse families": Command(
        "studies.reuse.study:CaseLibrary.families", N_("Which families do the assemblies form?")
    ),
    "reuse list": Command("studies.reuse.study:CaseLibrary.cases", N_("List the cases in the library.")),
    "reuse remove": Command("studies.reuse.study:CaseLibrary.remove", N_("Remove cases from the library.")),
    "reuse history": Command(
        "studies.reuse.study:CaseLibrary.history", N_("List the changes to the library.")
    ),
    "reuse undo": Command("studies.reuse.study:CaseLibrary.undo", N_("Take back a change to the library.")),
    "reuse export": Command(
        "studies.reuse.study:CaseLibrary.export", N_("Export the library's cases as tables.")
    ),
    "mine": Command(
        "studies.mine.study:mine_rules", N_("Which items go together in a list of transactions?")
    ),
}

INSPECTED_AS = {name: name for name in COMMANDS if " " not in name} | {"reuse": "reuse add"}
"""For each study, the command whose inputs `inspect` reads."""
