"""A library of guide rails and gearboxes, a new gearbox, and a plan with two slips in it."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from grouptech.core.messages import LANGUAGE, _
from grouptech.examples import Example
from grouptech.examples.workbook import save_workbook

_PLANT = tomllib.loads((files("grouptech.examples") / "assemblies.toml").read_text(encoding="utf-8"))
_TERMS = {key: term for group in _PLANT["terms"].values() for key, term in group.items()}
# By size: the screws' thread, their torque and their hexagon, and the bearings' bore code.
_SIZES = {
    15: (4, 4, 3, "02"),
    20: (5, 8, 4, "04"),
    25: (6, 14, 5, "05"),
    30: (8, 33, 6, "06"),
    35: (10, 65, 8, "07"),
}
_CHINESE = _PLANT["chinese"]


class PartKind(NamedTuple):
    code: str
    name: str
    category: str
    size: str
    quantity: str = "1"
    parent: str = ""
    option: str = ""
    mate: str = ""
    """The part that it is mated with, and how."""


class Operation(NamedTuple):
    texts: list[str]
    tools: str = ""
    consumable: str = ""
    option: str = ""


class Assemblies(NamedTuple):
    boms: pl.DataFrame
    mates: pl.DataFrame
    instructions: pl.DataFrame
    terms: pl.DataFrame


def assemblies(count: int = 48, seed: int = 0) -> Assemblies:
    """Guide rails and gearboxes in turn, each in a random size with random options."""
    rng = np.random.default_rng(seed)
    lines, mates, steps = [], [], []
    for number in range(count):
        code, product = list(_PLANT["products"].items())[number % 2]
        kinds = {key: PartKind(**kind) for key, kind in product["parts"].items()}
        operations = [Operation(**step) for step in product["steps"]]
        name, values = f"{code}-{101 + number // 2}", _dimensions(code, rng)
        options = {kind.option: rng.random() < 0.55 for kind in kinds.values()}
        options |= {"": True, "!tapered": not options.get("tapered")}
        parts = {key: kind for key, kind in kinds.items() if options[kind.option]}
        numbers = {
            key: f"{kind.code}-{kind.size.format(**values)}".replace("×", "-") for key, kind in parts.items()
        }
        for key, kind in parts.items():
            amount, _space, unit = kind.quantity.format(**values).partition(" ")
            line = (
                numbers[key],
                _described(kind, values),
                _said(kind.category),
                float(amount),
                unit or _said("pcs|个"),
            )
            lines.append((name, numbers.get(kind.parent, name), *line))
            if kind.mate:
                other, mate = kind.mate.split()
                mates.append((name, numbers[key], numbers[other], _word(mate)))
        planner = int(rng.random() < 0.3)
        wanted = [operation for operation in operations if options[operation.option]]
        steps += [(name, 10 * n, *_step(op, planner, parts, values)) for n, op in enumerate(wanted, start=1)]
    terms = [(_said(term), _word(kind)) for kind, group in _PLANT["terms"].items() for term in group.values()]
    return Assemblies(
        pl.DataFrame(
            lines, ["assembly", "parent", "part", "description", "category", "quantity", "unit"], orient="row"
        ),
        pl.DataFrame(mates, ["assembly", "part_a", "part_b", "mate"], orient="row"),
        pl.DataFrame(steps, ["assembly", "step", "text", "tools", "consumables"], orient="row"),
        pl.DataFrame([row for row in terms if "{" not in row[0]], ["term", "kind"], orient="row"),
    )


def write_inputs(folder: Path) -> list[Example]:
    every = assemblies(50)
    is_new = pl.col("assembly") == "GB-103"
    written = every.instructions.filter(is_new).drop("assembly")
    unseen = pl.DataFrame({"text": [_said(text) for text in _PLANT["new_steps"]]})

    def save(name: str, table: pl.DataFrame) -> Path:
        headers = _CHINESE["headers"] if LANGUAGE.get() == "zh" else {}
        return save_workbook(folder / f"{name}.xlsx", {_("Sheet"): table.rename(headers, strict=False)})

    library = {"library": folder / "cases.db"}
    past = {
        "boms": save("past-bills", every.boms.filter(~is_new)),
        "mates": save("past-mates", every.mates.filter(~is_new)),
        "instructions": save("past-plans", every.instructions.filter(~is_new)),
        "terms": save("terms", every.terms),
    }
    # The customer wants stronger screws.
    bill = every.boms.filter(is_new).with_columns(
        pl.col("part", "description").str.replace("M8", "M10", literal=True)
    )
    new = {
        "bom": save(
            "new-gearbox", bill.with_columns(pl.col("assembly", "parent").replace("GB-103", "GB-200"))
        )
    }
    return [
        Example("reuse add", library | past),
        Example("reuse similar", library | new, "reuse-similar"),
        Example("reuse draft", library | new, "reuse-draft"),
        Example("reuse master", library, "reuse-master"),
        Example("reuse document", library | new | {"plan": save("finished-plan", written)}, "reuse-document"),
        Example("reuse rules", library, "reuse-rules"),
        Example("reuse suggest", library | {"steps": save("new-steps", unseen)}, "reuse-suggest"),
        Example("reuse check", library | {"plan": save("written-plan", _with_slips(written))}, "reuse-check"),
        Example("reuse families", library, "reuse-families"),
    ]


def _dimensions(product: str, rng: Generator) -> dict[str, Any]:
    size = int(rng.choice(list(_SIZES)))
    thread, torque, hexagon, bore = _SIZES[size]
    length = int(rng.choice([400, 600, 800]))
    return {
        "size": size,
        "thread": thread,
        "torque": torque,
        "hex": hexagon,
        "oil": 20 * size,
        "bearing": f"62{bore}",
        "roller": f"302{bore}",
        "teeth": int(rng.choice([51, 68, 85])),
        "length": f"L{length}",
        "blocks": int(rng.choice([2, 4])),
        "holes": length // 50 if product == "GR" else int(rng.choice([6, 8])),
    }


def _step(
    operation: Operation, planner: int, parts: dict[str, PartKind], values: dict[str, Any]
) -> tuple[str, ...]:
    words = dict(values)
    for key, kind in parts.items():
        count = kind.quantity.format(**values)
        plural = "s" if count.isdigit() and count != "1" and f"{{{key}_n}}" in operation.texts[0] else ""
        name = _said(kind.name).lower() + _said(f"{plural}|")
        words |= {key: f"{name} {kind.size.format(**values)}", f"{key}_n": count}
    tools = [_said(_TERMS[tool]).format(**values) for tool in operation.tools.split()]
    consumable = _said(_TERMS.get(operation.consumable, "|"))
    return (
        _said(operation.texts[planner % len(operation.texts)]).format(**words),
        "; ".join(tools),
        consumable,
    )


def _with_slips(plan: pl.DataFrame) -> pl.DataFrame:
    """A mallet in place of the press, and screws without their threadlocker."""
    terms = {key: _said(term) for key, term in _TERMS.items()}
    pressing, locking = pl.col("tools") == terms["arbor"], pl.col("consumables") == terms["lock"]
    return plan.with_columns(
        tools=pl.when(pressing & (pressing.cum_sum() == 1)).then(pl.lit(terms["mallet"])).otherwise("tools"),
        consumables=pl.when(locking & (locking.cum_sum() == 1)).then(pl.lit("")).otherwise("consumables"),
    )


def _described(kind: PartKind, values: dict[str, Any]) -> str:
    return f"{_said(kind.name)} {kind.size.format(**values)}"


def _said(text: str) -> str:
    return text.split("|")[LANGUAGE.get() == "zh"]


def _word(english: str) -> str:
    return _said(f"{english}|{_CHINESE['words'][english]}")
