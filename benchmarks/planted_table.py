"""Tables of any size with planted families."""

import numpy as np
import polars as pl

from grouptech.core.arrays import Ints


def planted_table(
    rows: int = 15_000,
    columns: int = 50,
    shares: tuple[float, ...] = (0.3, 0.24, 0.06, 0.2, 0.04, 0.16),
    seed: int = 0,
    *,
    subspace: tuple[int, int] = (8, 25),
    spread: float = 0.04,
    missing: float = 0.0,
) -> tuple[pl.DataFrame, Ints]:
    """Families that are each tight in some columns and random in the rest; -1 takes any share left over.

    Three in five columns are numeric; the others are nominal, binary and ordinal.
    """
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(shares) + 1, rows, p=[*shares, max(1 - sum(shares), 0)])
    values = rng.random((rows, columns))
    levels_by_place = {1: list("ABCDE"), 3: ["no", "yes"], 6: list("PQRS"), 8: ["low", "medium", "high"]}
    for family in range(len(shares)):
        members = np.flatnonzero(labels == family)
        for column in rng.permutation(columns)[: rng.integers(subspace[0], subspace[1] + 1)]:
            centre = rng.uniform(0.1, 0.9)
            if column % 10 in levels_by_place:
                values[members[rng.random(len(members)) < 0.93], column] = centre
            else:
                values[members, column] = rng.normal(centre, spread * rng.uniform(0.6, 1.4), len(members))
    series = []
    for column, own in enumerate(values.T):
        levels = levels_by_place.get(column % 10)
        cells = (
            pl.Series(levels).gather((own * len(levels)).astype(int))
            if levels
            else pl.Series((100 * own).round(2))
        )
        series.append(cells.scatter(np.flatnonzero(rng.random(rows) < missing), None).alias(f"x{column + 1}"))
    return pl.DataFrame(series), np.where(labels == len(shares), -1, labels)


def planted_settings(kind: str, rows: int, seed: int = 0) -> pl.DataFrame:
    """Three obvious groups in five columns, and a `gain` that depends on other columns, in one of several ways."""
    rng = np.random.default_rng(seed)
    obvious = rng.normal(
        100 + 15 * rng.permuted(np.tile([0, 1, 2], (5, 1)), axis=1).T[np.arange(rows) % 3], 2
    )
    solids, pigment = rng.uniform(20, 60, (2, rows)).round(1)
    reactor = rng.integers(6, size=rows)
    gain, noise = {
        "step": (5 * (solids > 36), 0.4),
        "two columns": (3 * (solids > 36) + 6 * np.isin(reactor, [1, 4]), 0.5),
        "slope": (solids / 4, 0.3),
        "two slopes": (solids / 6 + pigment / 10, 0.3),
        "noisy": (reactor + 1.5 * (pigment > 48), 0.9),
        "noise": (0, 2),
    }[kind]
    return pl.DataFrame(obvious.round(2), [f"x{n}" for n in range(1, 6)]).with_columns(
        solids=solids,
        pigment=pigment,
        reactor=np.array(list("ABCDEF"))[reactor],
        gain=(10 + gain + rng.normal(0, noise, rows)).round(2),
    )


def planted_wide(rows: int, seed: int = 0, *, noise: float = 0.2) -> pl.DataFrame:
    """Quantities that each span a factor of a hundred, but follow from each other to within `noise` in logs."""
    rng = np.random.default_rng(seed)
    solids, size, grade = rng.uniform(10, 60, rows), rng.lognormal(6, 1, rows), rng.integers(3, size=rows)
    laws = {
        "size": size,
        "viscosity": np.exp(solids / 12) * 2.0**grade,
        "mixing time": size**0.7 * np.exp(solids / 40) / 10,
        "catalyst": size * 3.0**grade / 100,
    }
    return pl.DataFrame(
        {"solids": solids.round(1), "grade": np.array(list("ABC"))[grade]}
        | {name: (law * rng.lognormal(0, noise, rows)).round(3) for name, law in laws.items()}
    )
