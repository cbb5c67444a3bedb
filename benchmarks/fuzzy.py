"""Fuzzy c-means and frog leaping, beside scikit-fuzzy and fuzzy-c-means."""

import time
from functools import partial

import numpy as np
import polars as pl

import grouptech as gt
from benchmarks.harness import benchmark, data, measured, peer, timed
from grouptech.fuzzy import fuzzy_cmeans, sweep_counts, validity_indices

IRIS = {
    "objective": 60.505711,
    "partition_coefficient": 0.783397,
    "partition_entropy": 0.395492,
    "xie_beni": 0.136908,
    "fukuyama_sugeno": -444.5639,
    "kwon": 21.957698,
    "chen_linkens": 0.801544,
}


def blobs(count, dimensions, sizes, stray, rng):
    """Blobs of unequal size and width, at least seven widths apart, and a share of scattered points."""
    centres, side = [], 9 * count ** (1 / dimensions)
    while len(centres) < count:
        centre, side = rng.uniform(0, side, dimensions), side * 1.002
        if all(np.linalg.norm(centre - other) >= 7 for other in centres):
            centres.append(centre)
    points = np.vstack([rng.normal(c, rng.uniform(0.6, 1), (rng.choice(sizes), dimensions)) for c in centres])
    noise = rng.uniform(points.min(axis=0), points.max(axis=0), (int(stray * len(points)), dimensions))
    return np.vstack([points, noise])


@benchmark
def iris():
    """Fuzzy c-means on Iris: the objective and the six validity indices.

    Three clusters and m = 2, on scikit-learn's copy of the data.
    """
    from sklearn.datasets import load_iris

    points = load_iris().data
    partition = fuzzy_cmeans(points, 3)
    for name, value in {"objective": partition.objective, **validity_indices(points, partition)}.items():
        yield {"figure": name, "reference": str(IRIS[name]), "grouptech": f"{value:.6f}"}


def iteration_rows(sizes, shapes):
    skfuzzy, fcmeans = peer("skfuzzy"), peer("fcmeans")

    def ours(points, count, m, steps):
        return gt.FuzzyCMeans(count, m, tol=0, max_iter=steps, random_state=0).fit(points).n_iter_

    def scikit_fuzzy(points, count, m, steps):
        return skfuzzy.cmeans(points.T, count, m, error=0, maxiter=steps, seed=0)[5]

    def fuzzy_c_means(points, count, m, steps):
        fcmeans.FCM(n_clusters=count, m=m, max_iter=steps, error=1e-9, random_state=0).fit(points)
        return steps

    programs = {"grouptech": ours, "scikit-fuzzy": scikit_fuzzy, "fuzzy-c-means": fuzzy_c_means}
    for size in sizes:
        for dimensions, count in shapes:
            # On an even slab, no program converges before the last iteration.
            points = np.random.default_rng(0).random((size, dimensions))
            points[:, :2] *= 30
            for m in (2.0, 1.7):
                row = {"points": size, "dimensions": dimensions, "clusters": count, "m": m}
                steps, repeat = (40, 5) if size < 100_000 else (10, 2)
                whole = {}
                for name, fit in programs.items():
                    fit(points[:100], count, m, 2)
                    # The last program's BLAS threads spin for a moment, and would hold a core.
                    time.sleep(0.3)
                    first, setup = timed(partial(fit, points, count, m, 2), repeat=repeat)
                    done, whole[name] = timed(partial(fit, points, count, m, steps), repeat=repeat)
                    row[f"{name} ms"] = 1000 * (whole[name] - setup) / (done - first)
                faster_peer = min(row["scikit-fuzzy ms"], row["fuzzy-c-means ms"])
                yield row | {
                    "times as fast": faster_peer / row["grouptech ms"],
                    "whole fit, times as fast": min(whole["scikit-fuzzy"], whole["fuzzy-c-means"])
                    / whole["grouptech"],
                }


@benchmark
def iteration():
    """Fuzzy c-means: the time of one iteration.

    The difference between a fit of 40 iterations (10 on the largest) and one of 2, for each iteration. The last
    column compares the longer fits whole, with their checks and first centres.
    """
    yield from iteration_rows([3_000, 30_000], [(2, 3), (10, 8), (50, 15)])
    yield from iteration_rows([1_000_000], [(4, 4)])


@benchmark
def unseen_blobs():
    """Frog leaping: how often it finds the number of blobs.

    Each row has 14 generated sets, of 2 to 15 blobs. The sweep runs c-means for every count up to 20, and
    takes the best Chen-Linkens index.
    """
    kinds = [
        (2, (60, 120), 0.0),
        (2, (60, 120), 0.2),
        (2, (10,), 0.0),
        (5, (30, 300), 0.03),
        (30, (60, 120), 0.02),
    ]
    for dimensions, sizes, stray in kinds:
        rng = np.random.default_rng(dimensions)
        sets = {count: blobs(count, dimensions, sizes, stray, rng) for count in range(2, 16)}
        yield {
            "dimensions": dimensions,
            "points in a blob": " or ".join(map(str, sizes)),
            "scattered points": f"{stray:.0%}",
            "FrogLeapFCM right": sum(gt.FrogLeapFCM(0).fit(p).n_clusters_ == n for n, p in sets.items()),
            "sweep right": sum(sweep_counts(p, range(2, 21)).best().count == n for n, p in sets.items()),
        }


@benchmark
def labelled_points():
    """Frog leaping on public sets of points with known classes."""
    from sklearn.metrics import adjusted_rand_score

    for name in ("hepta", "tetra", "r15", "s1", "a1", "d31", "iris", "wine"):
        table = pl.read_csv(data(f"modules/points/{name}.csv"), infer_schema_length=None)
        model, seconds = timed(partial(gt.FrogLeapFCM(0).fit, table.drop("label").to_numpy()))
        yield {
            "set": name,
            "classes": table["label"].n_unique(),
            "found": model.n_clusters_,
            "adjusted Rand index": adjusted_rand_score(table["label"], model.labels_),
            "seconds": seconds,
        }


@benchmark(slow=True)
def scale():
    """Fuzzy c-means and frog leaping at ten times the size: a whole process, with 8 blobs in 4 dimensions."""
    for size in (1_000_000, 10_000_000):
        for estimator in ("FuzzyCMeans(8, random_state=0)", "FrogLeapFCM(0)"):
            seconds, peak = measured(
                "import numpy as np, grouptech as gt; rng = np.random.default_rng(0)\n"
                f"points = rng.uniform(0, 40, (8, 4))[rng.integers(8, size={size})]\n"
                f"points += rng.normal(size=points.shape); gt.{estimator}.fit(points)"
            )
            yield {
                "points": size,
                "estimator": estimator.partition("(")[0],
                "seconds": seconds,
                "peak MB": peak,
            }
