"""What the engineer asks of a plan, checked against the shop and against itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from grouptech.algorithms.partition import Constraints, find_names
from grouptech.core.arrays import Flags, Ints
from grouptech.core.errors import InputError
from grouptech.core.messages import _, flag, listing
from grouptech.shop.cell_plan import REMAINDER, SHARED
from grouptech.shop.model import Shop
from grouptech.shop.plans.places import special_place
from grouptech.studies.cells.inputs.cell_names import cell_key

Objective = Literal["efficacy", "flow"]
Method = Literal["search", "roc", "weighted-roc", "single-linkage", "bond-energy"]
BuyBy = Literal["moves", "cost"]

_OPTIONS = {"max_size": "max_machines", "min_size": "min_machines", "count": "cells"}


def binds_machines(rules: Constraints) -> bool:
    """Whether anything is asked besides the number of cells."""
    return bool(rules.max_size or rules.min_size > 1 or rules.together or rules.apart or rules.pins)


@dataclass(frozen=True)
class Brief:
    objective: Objective
    method: Method
    rules: Constraints
    """Over all the shop's machines."""
    asked_out: Mapping[int, int]
    """The machines that the engineer keeps out of the cells, and their place."""
    monuments: Sequence[int]
    """The machines that are shared because they cannot be moved."""
    split: Sequence[int] | None
    """The machines to split into a copy for each cell. None: find the bottlenecks."""
    find_shared: bool
    remainder: bool
    """A machine that fits no cell may stay out."""
    all_in_cells: bool
    """No machine that has work may be shared."""
    allocates: bool
    """There are copies to deal out or alternatives to choose from, and the search is to do it."""
    max_copies: int | None
    closed: Mapping[int, str]
    """The machines of the closed cells, and their cell. The search takes them for `asked_out`."""
    size: int = 0
    """Where no limit is asked: the one that the shop gets without pins, with room for the pinned machines."""
    residual: bool = False
    set_aside: bool = False
    keep: bool = False
    """The current plan stands, and is only added to."""
    duplicates: int = 0
    """The most machines to buy."""
    buy_by: BuyBy = "moves"
    seed: int = 0
    time_limit: float | None = None

    @property
    def kept_out(self) -> dict[int, int]:
        return dict.fromkeys(self.monuments, SHARED) | dict(self.asked_out)

    @property
    def all_pins(self) -> dict[int, str]:
        return {**self.rules.pins, **self.closed}

    @property
    def may_share(self) -> bool:
        """Nothing that was asked calls for a cell that has no family."""
        return not (self.rules.max_size or self.max_copies or self.rules.count or self.all_in_cells)

    @property
    def is_open(self) -> bool:
        """The question is whether to have cells at all, and not which."""
        asked = (
            binds_machines(self.rules)
            or self.closed
            or self.duplicates
            or self.split != []
            or not self.remainder
        )
        return self.may_share and not asked and self.method == "search"

    def unmet(self) -> InputError:
        rules = self.rules
        if self.max_copies:
            rules = replace(rules, max_size=self.max_copies, options=_OPTIONS | {"max_size": "max_copies"})
        return rules.unmet(proved=False)

    @cached_property
    def constrained(self) -> Flags:
        """The machines that a pin, --together or --apart names."""
        named = np.zeros(len(self.rules.names), bool)
        named[
            [*self.rules.pins, *(m for group in [*self.rules.together, *self.rules.apart] for m in group)]
        ] = True
        return named

    def rules_over(self, machines: Ints) -> Constraints:
        """The constraints for nodes that stand for these machines."""
        node = {machine: node for node, machine in enumerate(machines.tolist())}
        return replace(
            self.rules,
            names=[self.rules.names[machine] for machine in machines],
            together=[[node[machine] for machine in group] for group in self.rules.together],
            apart=[[node[machine] for machine in group] for group in self.rules.apart],
            pins={node[machine]: name for machine, name in self.rules.pins.items()},
        )


def read_brief(
    shop: Shop,
    objective: Objective | None,
    method: Method,
    *,
    cells: int | None,
    max_machines: int | None,
    max_copies: int | None,
    min_machines: int | None,
    shared: Sequence[str],
    split: Sequence[str],
    pins: Mapping[str, str],
    closed: Sequence[str],
    together: Sequence[str],
    apart: Sequence[str],
    **settings: Any,
) -> Brief:
    """`settings` are the fields of the brief that need no checking against the shop."""
    for_efficacy = settings["residual"] or settings["set_aside"]
    several = bool((shop.equipment.copies > 1).any())
    allocates = method == "search" and objective != "efficacy" and not for_efficacy
    allocates &= (several or shop.choices is not None) and bool(len(shop.moves.trips))
    objective, options = _objective(objective, shop, method, for_efficacy), _OPTIONS
    if max_copies and not allocates and not settings["keep"]:
        if several and len(shop.moves.trips):
            message = _("--max-copies goes with the search for the fewest moves. Use --max-machines.")
            raise InputError(message, option="max_copies")
        if max_copies < (max_machines or np.inf):
            max_machines, options = max_copies, _OPTIONS | {"max_size": "max_copies"}
    for machine, cell in pins.items():
        if not cell:
            raise InputError(_("--pin names no cell for {machine}.", machine=machine), option="pin")
    spelled = {cell_key(cell): cell for cell in pins.values()}
    rules = Constraints.parse(
        shop.machines,
        together=together,
        apart=apart,
        pins={machine: spelled[cell_key(cell)] for machine, cell in pins.items()},
        min_size=min_machines or 1,
        max_size=max_machines,
        count=cells,
        options=options,
    )
    words, named = _words_and_machines(shared, shop, "shared")
    if "none" in words and (named or "auto" in words):
        raise InputError(_("--shared none cannot go with another --shared."), option="shared")
    outside = {m: place for m, cell in rules.pins.items() if (place := special_place(cell)) is not None}
    if unknown := [cell for cell in closed if cell_key(cell) not in spelled]:
        raise InputError(
            _("--closed names {cell}, but --pin puts no machine there.", cell=unknown[0]), option="closed"
        )
    shut = {spelled[cell_key(cell)] for cell in closed}
    inside = {
        m: cell
        for m, cell in rules.pins.items()
        if cell in shut and m not in outside and not settings["keep"]
    }
    outside |= dict.fromkeys(inside, REMAINDER)
    rules = replace(
        rules,
        pins={m: cell for m, cell in rules.pins.items() if m not in outside},
        count=cells and max(cells - len({*inside.values()}), 1),
    )
    kept_out = dict.fromkeys(named, SHARED) | outside
    split_words, copied = _words_and_machines(split, shop, "split")
    for option, machines in (("shared", list(kept_out)), ("split", copied)):
        _check_free(shop, rules, option, machines)
    if both := [machine for machine in copied if machine in kept_out]:
        raise _contradiction(shop, "shared", "split", both)
    if method != "search" and (rules.pins or rules.together or rules.apart):
        message = _(
            "--method {method} cannot keep --pin, --together or --apart. Use --method search.", method=method
        )
        raise InputError(message, option="method")
    brief = Brief(
        objective,
        method,
        rules,
        kept_out,
        (),
        None if "auto" in split_words else copied,
        find_shared="auto" in words
        or (not shared and objective == "flow" and not (allocates and max_copies)),
        remainder=objective == "flow" and "none" not in words and min_machines != 1,
        all_in_cells="none" in words,
        allocates=allocates,
        max_copies=max_copies,
        closed=inside,
        **settings,
    )
    monuments = (
        np.flatnonzero(shop.equipment.fixed & ~brief.constrained).tolist() if "none" not in words else []
    )
    return replace(brief, monuments=[machine for machine in monuments if machine not in copied])


def _objective(asked: Objective | None, shop: Shop, method: Method, for_efficacy: bool) -> Objective:
    if asked == "flow" and for_efficacy:
        raise InputError(_("--residual and --set-aside go with --objective efficacy."), option="objective")
    flows = shop.ordered and len(shop.moves.trips) > 0
    return asked or ("flow" if flows and method == "search" and not for_efficacy else "efficacy")


def _words_and_machines(texts: Sequence[str], shop: Shop, option: str) -> tuple[set[str], list[int]]:
    is_word = {text: text.lower() in ("auto", "none") and text not in shop.machines for text in texts}
    groups = find_names([text for text in texts if not is_word[text]], shop.machines, option)
    return {text.lower() for text in texts if is_word[text]}, sorted({m for group in groups for m in group})


def _check_free(shop: Shop, rules: Constraints, option: str, machines: Sequence[int]) -> None:
    for other, groups in (
        ("pin", [list(rules.pins)]),
        ("together", rules.together),
        ("apart", rules.apart),
    ):
        if both := [machine for group in groups for machine in group if machine in machines]:
            raise _contradiction(shop, option, other, both)


def _contradiction(shop: Shop, first: str, second: str, machines: list[int]) -> InputError:
    message = _(
        "{first} and {second} contradict each other about {names}. Drop one.",
        first=flag(first),
        second=flag(second),
        names=listing(shop.named(np.unique(machines))),
    )
    return InputError(message, option=second)
