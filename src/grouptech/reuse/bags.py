"""Texts as weighted bags of features (TF-IDF), for method types and for suggestions."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

Matrix = Any
"""A SciPy CSR array, which has no types."""


class Counts:
    """Gives each feature a column. Once `frozen`, features that it has not seen are left out."""

    def __init__(self) -> None:
        self.columns: dict[Hashable, int] = {}
        self.frozen = False

    def of(self, bags: Iterable[Sequence[Hashable]]) -> Matrix:
        known, starts, columns = self.columns, [0], []
        for bag in bags:
            if self.frozen:
                columns += [known[feature] for feature in bag if feature in known]
            else:
                columns += [known.setdefault(feature, len(known)) for feature in bag]
            starts.append(len(columns))
        self.frozen = True
        shape = (len(starts) - 1, max(len(known), 1))
        counts = csr_array(
            (np.ones(len(columns)), np.array(columns, np.int32), np.array(starts, np.int32)), shape
        )
        counts.sum_duplicates()
        return counts


def weigher(counts: Matrix, least: int = 1) -> Callable[[Matrix], Matrix]:
    """TF-IDF learnt from `counts`, without the features that fewer than `least` of its rows have."""
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = np.where(holders >= least, np.log((1 + counts.shape[0]) / (1 + holders)) + 1, 0)

    def weigh(rows: Matrix) -> Matrix:
        weighted = rows.copy()
        weighted.data = (1 + np.log(rows.data)) * rarity[rows.indices]
        weighted.eliminate_zeros()
        return unit_rows(weighted)

    return weigh


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix
