"""The tables of a proposal: modules, components, interfaces and memberships."""

import numpy as np
import polars as pl

from grouptech.core.arrays import Ints
from grouptech.studies.modules.methods.proposal import Proposal
from grouptech.tables.values.names import as_text

_STRONGEST = 3
MOST_IN_MATRIX = 300


def module_tables(proposal: Proposal) -> dict[str, pl.DataFrame]:
    return {
        "modules": _modules(proposal),
        "components": _components(proposal),
        **_link_tables(proposal),
        "memberships": _memberships(proposal),
    }


def _modules(proposal: Proposal) -> pl.DataFrame:
    architecture = proposal.architecture
    total = architecture.inside + architecture.outside
    return pl.DataFrame(
        {
            "module": proposal.unit_names.head(architecture.count),
            "size": architecture.sizes,
            "core": proposal.cores,
            "elements": proposal.elements,
            "cohesion": architecture.inside / np.where(total > 0, total, np.nan),
        },
        nan_to_null=True,
    )


def _components(proposal: Proposal) -> pl.DataFrame:
    order, labels, memberships = proposal.order, proposal.architecture.labels, proposal.memberships
    other, other_share = memberships.runner_up
    columns = {"component": proposal.names.gather(order), "module": proposal.module_names(labels[order])}
    if proposal.paths:
        deepest = pl.select(pl.coalesce(pl.Series(path, dtype=pl.String) for path in proposal.paths[::-1]))
        columns["submodule"] = deepest.to_series().gather(order)
    return pl.DataFrame(
        {
            **columns,
            "bus": labels[order] < 0,
            "membership": memberships.own[order],
            "borderline": memberships.borderline[order],
            "runner_up": proposal.module_names(other[order]),
            "runner_up_membership": other_share[order],
        },
        nan_to_null=True,
    )


def _memberships(proposal: Proposal) -> pl.DataFrame:
    found = proposal.memberships
    rows = np.lexsort([-found.shares, np.argsort(proposal.order)[found.components]])
    return pl.DataFrame(
        {
            "component": proposal.names.gather(found.components[rows]),
            "module": proposal.unit_names.gather(found.modules[rows]),
            "membership": found.shares[rows],
        }
    )


def matrix_cells(proposal: Proposal) -> pl.DataFrame:
    """The filled cells of the sorted DSM: `row, column`, the `kinds`, whether one is `harmful`, and the `value`.

    That is the kinds with their weights, or only the weight where no kinds are stated.
    """
    entries, places = proposal.architecture.dsm.entries, np.argsort(proposal.order)
    cells = (
        entries.with_columns(row=places[entries["target"]], column=places[entries["source"]])
        .group_by("row", "column", "kind", maintain_order=True)
        .agg(pl.col("weight").sum().round(6))
    )
    if not (cells["kind"] != "").any():
        return cells.select(
            "row", "column", kinds=pl.concat_list("kind"), harmful=pl.col("weight") < 0, value="weight"
        )
    return (
        cells.with_columns(value=(pl.col("kind") + " " + as_text(cells["weight"])).str.strip_chars())
        .group_by("row", "column", maintain_order=True)
        .agg(pl.col("value").str.join(", "), kinds="kind", harmful=(pl.col("weight") < 0).any())
    )


def sorted_matrix(proposal: Proposal, cells: pl.DataFrame) -> pl.DataFrame:
    # One long column, cut into the matrix's columns, is far quicker than a pivot.
    size = len(proposal.order)
    flat = cells["value"].clear(size * size).scatter(cells["column"] * size + cells["row"], cells["value"])
    headers = [
        f"{name} " if name in ("component", "module") else name for name in proposal.placed["component"]
    ]
    return proposal.placed.hstack(
        [flat.slice(place * size, size).alias(name) for place, name in enumerate(headers)]
    )


def _link_tables(proposal: Proposal) -> dict[str, pl.DataFrame]:
    """The interfaces, the links that make them up, and the harmful links that stay inside a module."""
    architecture = proposal.architecture
    graph, units = architecture.dsm.graph, architecture.units
    first, second, weights = graph.owners, graph.others, graph.weights
    crossing = np.flatnonzero(units[first] < units[second])
    keys = units[first[crossing]] * len(units) + units[second[crossing]]
    keys, interface = np.unique(keys, return_inverse=True)
    strengths = np.bincount(interface, weights[crossing]).astype(np.float64)
    to_bus = keys % len(units) >= architecture.count
    ranking = np.lexsort([-np.abs(strengths), to_bus])
    links = link_table(
        proposal, crossing[np.lexsort([-np.abs(weights[crossing]), np.argsort(ranking)[interface]])]
    )
    interfaces = links.group_by("module_a", "module_b", maintain_order=True).agg(
        pl.len().cast(pl.Int64).alias("links"),
        pl.col("strength").sum(),
        (pl.col("component_a") + " – " + pl.col("component_b")).head(_STRONGEST).alias("strongest"),
        pl.selectors.matches("^kinds$").explode().drop_nulls().unique().sort(),
    )
    tables = {"interfaces": interfaces, "interface_links": links}
    if len(harmful := np.flatnonzero((units[first] == units[second]) & (first < second) & (weights < 0))):
        tables["conflicts"] = link_table(proposal, harmful).drop("module_b").rename({"module_a": "module"})
    return tables


def link_table(proposal: Proposal, links: Ints) -> pl.DataFrame:
    dsm, units = proposal.architecture.dsm, proposal.architecture.units
    graph, stated = dsm.graph, dsm.entries.filter(pl.col("kind") != "")
    first, second = graph.owners[links], graph.others[links]
    table = pl.DataFrame(
        {
            "module_a": proposal.unit_names.gather(units[first]),
            "component_a": proposal.names.gather(first),
            "module_b": proposal.unit_names.gather(units[second]),
            "component_b": proposal.names.gather(second),
            "strength": graph.weights[links],
        }
    )
    if stated.is_empty():
        return table
    kinds = stated.group_by(
        low=pl.min_horizontal("source", "target"), high=pl.max_horizontal("source", "target")
    )
    ends = pl.DataFrame({"low": np.minimum(first, second), "high": np.maximum(first, second)})
    found = ends.join(
        kinds.agg(pl.col("kind").unique().sort()), ["low", "high"], "left", maintain_order="left"
    )
    return table.with_columns(kinds=found["kind"])
