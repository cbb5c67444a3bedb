"""How the pages group the commands, and what they call an option's values."""

import re
from typing import Literal, NamedTuple, get_args, get_origin

from grouptech.core.catalogue import COMMANDS
from grouptech.core.messages import N_, Language, _, catalogue
from grouptech.core.options import Option
from grouptech.examples import Study


class Topic(NamedTuple):
    """A question on the home page, with a tab for each of its commands."""

    study: Study | None
    """Whose example and picture it shows."""
    name: str
    question: str
    bring: str
    get: str
    tabs: dict[str, str]

    @property
    def first(self) -> str:
        return next(iter(self.tabs))


_TOPICS = [
    Topic(
        "cells",
        N_("Cells"),
        COMMANDS["cells"].question,
        N_("Routings: each part's machines, with quantities if you have them."),
        N_("A cell plan, the moves that it saves, and the machines to share or buy twice."),
        {"cells": N_("Cells")},
    ),
    Topic(
        "layout",
        N_("Floor plan"),
        COMMANDS["layout"].question,
        N_("Routings or a from-to chart, and the size of each department or machine."),
        N_("A floor plan to scale, the travel that it saves, and what to move."),
        {"layout": N_("Floor plan")},
    ),
    Topic(
        "simulate",
        N_("Lead time"),
        COMMANDS["simulate"].question,
        N_("Routings with times, the demand, the machines' hours, and a cell plan."),
        N_("Lead time, work in progress, load and operators, today and with cells."),
        {"simulate": N_("Lead time")},
    ),
    Topic(
        "business-case",
        N_("Business case"),
        COMMANDS["business-case"].question,
        N_("One workbook: routings with times, demand, machines, areas and costs."),
        N_("Investment, saving and payback for a pilot and for all cells, with live formulas."),
        {"business-case": N_("Business case")},
    ),
    Topic(
        "modules",
        N_("Modules"),
        COMMANDS["modules"].question,
        N_("A matrix or a list of the components that interact."),
        N_("Modules, their interfaces, and what all products can share."),
        {"modules": N_("Modules")},
    ),
    Topic(
        "recipes",
        N_("Recipes"),
        COMMANDS["recipes"].question,
        N_("A table with a row for each recipe."),
        N_("Recipe families, what defines each, and the recipes that fit none."),
        {"recipes": N_("Recipes")},
    ),
    Topic(
        "forecast",
        N_("Finish dates"),
        COMMANDS["forecast"].question,
        N_("The log of operations from your MES or ERP system."),
        N_("A date and a range for each order, and which will be late."),
        {"forecast": N_("Finish dates"), "quote": N_("Quotes"), "select": N_("Signals that matter")},
    ),
    Topic(
        "reuse",
        N_("Assembly plans"),
        N_("Which past assembly process should a new one start from?"),
        N_("Past bills of materials and work instructions, and the new bill."),
        N_("The closest past assemblies, and a draft plan with every change marked."),
        {
            "reuse draft": N_("Draft a plan"),
            "reuse similar": N_("Similar assemblies"),
            "reuse suggest": N_("Suggest tools"),
            "reuse check": N_("Check a plan"),
            "reuse document": N_("Floor document"),
            "reuse master": N_("Master plan"),
            "reuse rules": N_("Rules"),
            "reuse families": N_("Families"),
            "reuse add": N_("Add cases"),
            "reuse list": N_("List"),
            "reuse remove": N_("Remove"),
            "reuse history": N_("History"),
            "reuse undo": N_("Undo"),
            "reuse export": N_("Export"),
            "mine": N_("Items that go together"),
        },
    ),
]

# Looking after the library always means the user's own, never the example's.
UPKEEP = {"reuse add", "reuse list", "reuse remove", "reuse history", "reuse undo", "reuse export"}
WITH_EXAMPLE = {command for topic in _TOPICS if topic.study for command in topic.tabs} - UPKEEP - {"mine"}
WITH_TEMPLATE = (WITH_EXAMPLE - {"reuse master", "reuse rules", "reuse families"}) | {"reuse add"}

ADVANCED = {
    "method",
    "objective",
    "compare",
    "improve",
    "residual",
    "set_aside",
    "neighbours",
    "density",
    "importance",
    "seed",
}
"""Options that choose or tune the published methods."""

MADE_BY = {
    ("cells", "current"): "cells",
    ("layout", "plan"): "cells",
    ("simulate", "plan"): "cells",
    ("business-case", "plan"): "cells",
    ("forecast", "previous"): "forecast",
    ("reuse check", "plan"): "reuse draft",
    ("reuse document", "plan"): "reuse draft",
}
"""The inputs that take another run's workbook, and the command of such runs."""

SETTLED_BY_MODEL = {
    "recipes": ("families", "settings", "tolerance", "type", "save"),
    "forecast": ("method", "save"),
}

_TYPES = ("numeric", "binary", "nominal", "ordinal")
_DOCKS: dict[str, tuple[str, ...]] = {"receiving": ("none",), "shipping": ("none",)}
_KEYWORDS: dict[str, dict[str, tuple[str, ...]]] = {
    "cells": {"shared": ("auto", "none"), "split": ("auto",)},
    "layout": _DOCKS,
    "business-case": _DOCKS,
    "modules": {"bus": ("auto", "none")},
    "recipes": {"unlisted": ("never",), "type": _TYPES},
    "select": {"type": _TYPES},
    "reuse": {"weight": ("parts", "category", "structure", "mates")},
}

_CHOICES = {
    "never": N_("never"),
    "numeric": N_("numeric"),
    "binary": N_("binary"),
    "nominal": N_("nominal"),
    "ordinal": N_("ordinal"),
    "category": N_("category"),
    "structure": N_("structure"),
    "mates": N_("mates"),
    "true": N_("yes"),
    "false": N_("no"),
    "dmy": N_("day first"),
    "mdy": N_("month first"),
    "ymd": N_("year first"),
    "point": N_("point, as in 1.5"),
    "comma": N_("comma, as in 1,5"),
    "auto": N_("automatic"),
    "none": N_("none"),
    "efficacy": N_("best grouping efficacy"),
    "flow": N_("fewest moves"),
    "search": N_("search"),
    "roc": N_("rank order clustering"),
    "weighted-roc": N_("weighted rank order clustering"),
    "single-linkage": N_("single linkage"),
    "bond-energy": N_("bond energy"),
    "moves": N_("moves saved"),
    "cost": N_("moves saved for the cost"),
    "parts": N_("parts"),
    "machines": N_("machines"),
    "piece": N_("piece"),
    "lot": N_("lot"),
    "s": N_("seconds"),
    "min": N_("minutes"),
    "h": N_("hours"),
    "year": N_("a year"),
    "quarter": N_("a quarter"),
    "month": N_("a month"),
    "week": N_("a week"),
    "daily": N_("the same hours on each day"),
    "continuous": N_("without a break"),
    "line": N_("a line"),
    "u": N_("a U"),
    "apart": N_("push apart"),
    "ignore": N_("ignore"),
    "attract": N_("attract"),
    "frog-leap": N_("fuzzy c-means with frog leaping"),
    "thebeau": N_("coordination cost"),
    "modularity": N_("modularity"),
    "validity": N_("cluster validity"),
    "zero": N_("zero"),
    "missing": N_("not known"),
    "rows": N_("rows"),
    "columns": N_("columns"),
    "mixture": N_("mixture model"),
    "subspace": N_("subspace search"),
    "hazard": N_("learnt from past orders"),
    "replay": N_("replay of the shop"),
    "median": N_("plain median"),
    "som-fwfcm-ann": N_("SOM-FWFCM with a neural network"),
    "stepwise": N_("stepwise"),
    "som-fwfcm": N_("SOM-FWFCM"),
    "fwfcm": N_("FWFCM"),
    "som-fcm": N_("SOM-FCM"),
    "hierarchical": N_("hierarchical clustering"),
    "weighted-k-means": N_("weighted k-means"),
    "exact": N_("compare with every case"),
    "bucket": N_("compare within the family"),
    "open": N_("open"),
    "finished": N_("finished"),
    "cancelled": N_("cancelled"),
    "hold": N_("on hold"),
}


def topics() -> list[Topic]:
    """A command that no topic above lists is a topic of its own, without an example."""
    listed = {command for topic in _TOPICS for command in topic.tabs}
    return _TOPICS + [
        Topic(None, name.capitalize(), command.question, "", "", {name: name.capitalize()})
        for name, command in COMMANDS.items()
        if name not in listed
    ]


def topic_of(command: str) -> Topic:
    return next(topic for topic in topics() if command in topic.tabs)


def choices_of(option: Option) -> tuple[str, ...]:
    return get_args(option.plain_type) if get_origin(option.plain_type) is Literal else ()


def keywords_of(command: str) -> dict[str, tuple[str, ...]]:
    """For options that take free text, the words that mean something of their own there."""
    return _KEYWORDS.get(command.split()[0], {})


def with_keyword(command: str, option: str, text: str) -> str:
    """A keyword may be typed as a page names it, in either language."""
    titles = {
        catalogue(language).gettext(_CHOICES[word]): word
        for word in keywords_of(command).get(option, ())
        for language in get_args(Language)
    }
    if not titles:
        return text
    sides = re.split("[=＝]", text) if option in ("type", "weight") else [text]
    # The other side of COLUMN=TYPE is a name of the user's.
    side = 0 if option == "weight" else -1
    sides[side] = titles.get(sides[side].strip(), sides[side])
    return "=".join(sides)


def choice(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return _(_CHOICES[text]) if text in _CHOICES else text
