"""Why each component varies across a family."""

from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats, Ints
from grouptech.core.running import check_cancelled
from grouptech.studies.modules.inputs.attributes import Attributes
from grouptech.studies.modules.methods.drivers import ABSENT, Evidence, Rules
from grouptech.studies.modules.methods.forgotten import companions

_DRIVEN = 2.0
"""The odds from which variety counts as driven."""
_DOUBTFUL, _DOUBTFUL_IF_UNTIDY = 0.8, 0.2
"""The odds from which it is not proposed for standardising, although it stays unexplained."""
_SCHEMA = dict.fromkeys(
    ["component", "kind", "driver", "second_driver", "could_be", "varies_with"], pl.String
)


class _Choice(NamedTuple):
    variants: Ints
    """For each product: its variant's number, or `ABSENT`."""
    prices: Floats


def classify_variety(choices: pl.DataFrame, products: int, attributes: Attributes | None) -> pl.DataFrame:
    """`kind` for each component, and its drivers.

    Of unexplained ones, `could_be` names drivers that the family is too small to confirm, and `varies_with` what
    else the choice goes with, as it would if it followed an attribute that was not given.
    """
    common = (pl.len() == products) & (pl.col("variant").n_unique() == 1)
    kinds = choices.group_by("component", maintain_order=True).agg(common=common)
    rows = {
        name: {"component": name, "kind": "common" if same else "unexplained"}
        for name, same in kinds.iter_rows()
    }
    if attributes and attributes.names:
        varying = _by_component(choices.filter(~common.over("component")), attributes.products)
        found = _weigh_all(varying, attributes)
        doubtful = _doubtful(found, products)
        for name, evidence in found.items():
            drivers = [attributes.names[driver] for driver in evidence.drivers]
            if evidence.odds >= _DRIVEN:
                rows[name] |= {
                    "kind": "driven",
                    **dict(zip(["driver", "second_driver"], drivers, strict=False)),
                }
            elif evidence.possible or evidence.odds >= doubtful:
                rows[name]["could_be"] = " + ".join(drivers)
        unexplained = [name for name in varying if len(rows[name]) == 2]
        variants = {name: choice.variants for name, choice in varying.items()}
        for name, companion in companions(variants, unexplained, attributes.products).items():
            rows[name]["varies_with"] = companion
    return pl.DataFrame(list(rows.values()), _SCHEMA)


def _by_component(choices: pl.DataFrame, products: list[str]) -> dict[str, _Choice]:
    place = pl.col("product").cast(pl.Enum(products)).to_physical()
    grouped = choices.group_by("component", maintain_order=True).agg(
        place, pl.col("variant").rank("dense") - 1, "price"
    )
    found = {}
    for name, users, codes, prices in grouped.iter_rows():
        found[name] = choice = _Choice(np.full(len(products), ABSENT), np.full(max(codes) + 1, np.nan))
        choice.variants[users], choice.prices[codes] = codes, np.array(prices, float)
    return found


def _weigh_all(varying: dict[str, _Choice], attributes: Attributes) -> dict[str, Evidence]:
    """What drives many components is likely to drive one more, so the open cases are weighed again: empirical Bayes."""
    rules = Rules(attributes)
    found = {name: _weigh(rules, choice) for name, choice in varying.items()}
    driven = [evidence.drivers[0] for evidence in found.values() if evidence.odds >= _DRIVEN]
    usage = np.bincount(driven, minlength=len(attributes.names)) + 1.0
    rules = Rules(attributes, usage / usage.mean())
    for name, first in found.items():
        if first.odds < _DRIVEN and (second := _weigh(rules, varying[name])).odds > first.odds:
            found[name] = second._replace(possible=first.possible or second.possible)
    return found


def _doubtful(found: dict[str, Evidence], products: int) -> float:
    """The more products break the rules that were found, the likelier that a poor fit is a rule too."""
    misses = [e.misses for e in found.values() if e.odds >= _DRIVEN and e.misses is not None]
    return max(_DOUBTFUL / (1 + 100 * sum(misses) / (products * len(misses) or 1)), _DOUBTFUL_IF_UNTIDY)


def _weigh(rules: Rules, choice: _Choice) -> Evidence:
    check_cancelled()
    found = [rules.weigh(*choice)] if len(choice.prices) > 1 else []
    if ABSENT in choice.variants:
        # Going without is one more variant. Beside real ones it must fit exactly, or it would hide their waste.
        whole = rules.weigh(choice.variants + 1, np.append(np.nan, choice.prices))
        found += [whole] if whole.misses == 0 or not found else []
    return max(found, key=lambda evidence: evidence.odds)._replace(possible=any(e.possible for e in found))
