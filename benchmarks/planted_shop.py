"""Shops with a known plan."""

import numpy as np
import polars as pl


def planted_shop(sizes, parts, steps=10, noise=0.05, seed=0):
    """Routings, and the planted cell of each machine and of each part.

    A part visits `steps` machines of its cell, or all if it has fewer, mostly in the cell's own order. Each
    operation goes to any machine of the shop instead with the chance `noise`.
    """
    rng = np.random.default_rng(seed)
    sizes = np.asarray(sizes)
    family = rng.integers(len(sizes), size=parts)
    keys = np.where(np.arange(sizes.max()) < sizes[family, None], rng.random((parts, sizes.max())), np.inf)
    chosen = np.sort(np.argsort(keys, axis=1)[:, :steps], axis=1)
    part, step = np.nonzero(chosen < sizes[family, None])
    machine = (np.cumsum(sizes) - sizes)[family[part]] + chosen[part, step]
    machine = np.where(rng.random(len(part)) < noise, rng.integers(sizes.sum(), size=len(part)), machine)
    names = rng.permutation(sizes.sum())
    routings = pl.DataFrame(
        {
            "part": "P" + pl.Series(part).cast(pl.String),
            "step": 10 * (step + 1),
            "machine": "M" + pl.Series(names[machine]).cast(pl.String),
            "quantity": rng.integers(1, 100, parts)[part],
        }
    )
    cells = {f"M{name}": cell for name, cell in zip(names, np.repeat(range(len(sizes)), sizes), strict=True)}
    return routings, cells, {f"P{number}": cell for number, cell in enumerate(family)}
