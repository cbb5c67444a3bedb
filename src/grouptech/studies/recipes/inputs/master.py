"""The material master: which names mean one material, and which materials are of one class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags
from grouptech.core.messages import _
from grouptech.studies.recipes.inputs.roles import MASTER
from grouptech.tables.reader import read_table
from grouptech.tables.sheet import Table
from grouptech.tables.sources import TableSource
from grouptech.tables.values.names import name_key
from grouptech.tables.values.units import header_unit


@dataclass(frozen=True)
class Master:
    """Both are by `material_key`."""

    same_as: Mapping[str, str] = field(default_factory=dict)
    classes: Mapping[str, str] = field(default_factory=dict)

    def joined(self, materials: pl.Series) -> pl.Series:
        return _renamed(materials, self.same_as)

    def classed(self, materials: pl.Series) -> pl.Series:
        """A material without a class stands for itself."""
        return _renamed(materials, self.classes)

    def knows_any(self, materials: pl.Series) -> bool:
        return not {*self.same_as, *self.classes}.isdisjoint(material_key(materials.unique()))

    def tells_apart(self, materials: Sequence[str]) -> Flags:
        """Materials by materials: both are standard names, or they are of different classes."""
        keys = material_key(pl.Series(materials, dtype=pl.String))
        standard = np.array([key in self.same_as for key in keys], bool)
        classes = np.array([self.classes.get(key, "") for key in keys], str)
        classed = np.outer(classes != "", classes != "")
        return np.asarray(np.outer(standard, standard) | (classed & (classes[:, None] != classes)))

    def extended(self, newer: "Master") -> "Master":
        return Master({**self.same_as, **newer.same_as}, {**self.classes, **newer.classes})


def material_key(names: pl.Series) -> pl.Series:
    """What a material is known by, in a list and as the header `Resin (kg)`."""
    bare = {name: found[0] for name in names.drop_nulls().unique() if _is_weighed(found := header_unit(name))}
    return name_key(names.replace(bare))


def _is_weighed(header: tuple[str, object]) -> bool:
    # "Caustic 50 %" is another material than "Caustic 20 %".
    return header[1] is not None and not header[0][-1].isdigit()


def _renamed(names: pl.Series, new: Mapping[str, str]) -> pl.Series:
    if not new:
        return names
    return material_key(names).replace_strict(new, default=None, return_dtype=pl.String).fill_null(names)


def read_master(source: TableSource | None) -> Master:
    if source is None:
        return Master()
    table = read_table(source, MASTER, "material_master")
    if "same_as" not in table and "class" not in table:
        raise table.error(_("it needs a column same_as or class. Add --column material_master.class=HEADER."))
    table = table.without_rows(table.frame["material"].is_null(), _("no material"))
    links = _stated(table, "same_as", table.frame["material"])
    targets = pl.Series(list(links.values()), dtype=pl.String)
    keys = dict(zip(targets, material_key(targets), strict=True))
    ends = {keys[name]: name for name in targets}
    same_as = {key: ends[_last(key, links, keys)] for key in (*links, *ends)}
    return Master(same_as, _stated(table, "class", Master(same_as).joined(table.frame["material"])))


def _last(key: str, links: Mapping[str, str], keys: Mapping[str, str]) -> str:
    """The end of a chain of synonyms. In a ring, the first by the alphabet."""
    path: list[str] = []
    while key in links and key not in path:
        path.append(key)
        key = keys[links[key]]
    return min(path[path.index(key) :]) if key in path else key


def _stated(table: Table, role: str, materials: pl.Series) -> dict[str, str]:
    found: dict[str, str] = {}
    if role not in table:
        return found
    for key, name, value, row in zip(
        material_key(materials), materials, table.frame[role], table.frame["row"], strict=True
    ):
        if value is not None and found.setdefault(key, value) != value:
            problem = _(
                '{header} of "{name}" is "{value}" here, and "{other}" above.',
                header=table.headers[role],
                name=name,
                value=value,
                other=found[key],
            )
            raise table.error(problem, row, role)
    return found
