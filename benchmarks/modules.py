"""The modules study: coordination cost on real matrices, planted platforms, and large products."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import grouptech as gt
from benchmarks.harness import benchmark, data, grouptech_command, measured, peer, raced
from benchmarks.planted_family import judged, planted_family, planted_variety
from grouptech.algorithms.partition import Graph, Objective, partition


def real_matrices():
    for name, best in pl.read_csv(data("modules/dsm/reference.csv"))["name", "best_thebeau_cost"].rows():
        yield name, data(f"modules/dsm/{name}.csv"), best


def values_of(path):
    return pl.read_csv(path, infer_schema_length=None)[:, 1:].to_numpy().astype(float)


def cost(matrix, labels):
    rows, columns = np.nonzero(matrix)
    spans = np.where(labels[rows] == labels[columns], np.bincount(labels)[labels[rows]], len(labels))
    return float(matrix[rows, columns] @ spans)


def leiden_sweep(matrix):
    leidenalg = peer("leidenalg")
    graph = peer("igraph").Graph.Weighted_Adjacency(matrix + matrix.T, mode="undirected")
    kind = leidenalg.RBConfigurationVertexPartition
    return [
        leidenalg.find_partition(graph, kind, weights="weight", resolution_parameter=resolution, seed=seed)
        for resolution in np.geomspace(0.1, 10, 21)
        for seed in range(3)
    ]


def against_leiden(name, path, best):
    matrix = values_of(path)
    goal = Objective.coordination(len(matrix))
    (result, whole), (_found, search), (runs, sweep) = raced(
        lambda: gt.find_modules(path, objective="thebeau", bus="none"),
        lambda: partition(Graph.from_matrix(matrix), None, goal),
        lambda: leiden_sweep(matrix),
    )
    return {
        "Matrix": name,
        "Components": len(matrix),
        "Cost, % above our reference": 100 * (result.metrics["coordination_cost"] / best - 1),
        "Leiden, % above": 100 * (min(cost(matrix, np.array(run.membership)) for run in runs) / best - 1),
        "Search, ms": 1000 * search,
        "File to result, ms": 1000 * whole,
        "Leiden sweep, ms": 1000 * sweep,
        "File to result, times as fast": sweep / whole,
    }


@benchmark
def coordination_cost():
    """Thebeau's coordination cost on real matrices, against a Leiden sweep

    `find_modules(objective="thebeau", bus="none")`. The sweep is leidenalg at 21 resolutions with 3 seeds each.
    Like the search, it is timed from a matrix in memory; "file to result" adds reading and all tables.
    The reference is the best that our own long annealing runs found; it is proved optimal only for ford_climate,
    localbus and ucav.
    """
    for matrix in real_matrices():
        yield against_leiden(*matrix)


@benchmark
def defaults():
    """Real matrices with no options, by both methods

    Nothing may collapse to one giant module or to equal memberships.
    """
    for name, path, _best in real_matrices():
        for method in ("search", "frog-leap"):
            result = gt.find_modules(path, method=method)
            metrics = result.metrics
            yield {
                "Matrix": name,
                "Method": method,
                "Modules": metrics["modules"],
                "Buses": metrics["buses"],
                "Largest module, %": 100 * metrics["largest_module"] / metrics["components"],
                "Mean membership, %": 100 * result.tables["components"]["membership"].mean(),
                "Coordination cost": metrics["coordination_cost"],
            }


@benchmark
def variety():
    """Telling needed variety from waste in planted families

    Twenty generated families a row, each with 48 components and six attributes, of which two drive nothing. A slip
    is a product that departs from its component's rule. These seeds had no part in setting the method's constants.
    """
    for products, slips, forgetful in (
        (6, 0, False),
        (12, 0, False),
        (12, 0.05, False),
        (12, 0, True),
        (30, 0, False),
        (30, 0.05, False),
        (30, 0, True),
    ):
        families = [planted_variety(products, 48, slips=slips, seed=seed) for seed in range(100, 120)]
        rows = pl.concat(
            judged(own, 1 + place % 4 if forgetful else None) for place, own in enumerate(families)
        )
        yield {
            "Products": products,
            "Slips, %": 100 * slips,
            "One driver not given": forgetful,
            "Classed right, %": 100 * (rows["kind"] == rows["found"]).mean(),
            "Driven variety proposed, %": 100 * rows.filter(kind="driven")["proposed"].mean(),
            "Unexplained variety proposed, %": 100 * rows.filter(kind="unexplained")["proposed"].mean(),
        }


def from_file_to_report(modules):
    family = planted_family(modules, 20, 10)
    with tempfile.TemporaryDirectory() as folder:
        matrix, products, report = (
            Path(folder) / name for name in ("matrix.csv", "products.csv", "report.html")
        )
        family.interactions.write_csv(matrix)
        family.products.write_csv(products)
        for label, options in (
            ("JSON", ["--json"]),
            ("HTML, with products", ["--products", products, "-o", report]),
        ):
            seconds, peak = measured(grouptech_command("modules", matrix, *options))
            yield {"Components": len(family.modules), "Output": label, "Seconds": seconds, "Peak MB": peak}


@benchmark
def large_product():
    """Sparse matrices of 1,000 and 10,000 components, from file to report

    `grouptech modules` in its own process, with four interactions for each component and ten products.
    """
    yield from from_file_to_report(50)
    yield from from_file_to_report(500)


@benchmark(slow=True)
def largest_product():
    """A sparse matrix near the limit of 100,000 components"""
    yield from from_file_to_report(4900)
