"""The inverted index: for each feature, the cases that have it and how much of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grouptech.core.arrays import Floats, Ints
from grouptech.core.running import check_cancelled
from grouptech.studies.reuse.library.store import AMONG, Store, decoding
from grouptech.studies.reuse.methods.retrieval.features import FACETS

_CASES, _WEIGHTS = np.dtype("<i4"), np.dtype("<f8")
_LETTERS = list(FACETS.values())


@dataclass(frozen=True)
class Bags:
    """Sparse rows of weights, and each owner's total weight in each facet.

    In an index a row is a feature and its members are cases. For queries it is the other way round.
    """

    starts: Ints
    members: NDArray[np.int32]
    weights: Floats
    totals: Floats
    """Facets by owners."""

    def row(self, number: int) -> tuple[NDArray[np.int32], Floats]:
        span = slice(self.starts[number], self.starts[number + 1])
        return self.members[span], self.weights[span]


@dataclass(frozen=True)
class Index:
    features: pl.Series
    facets: Ints
    postings: Bags

    @property
    def size(self) -> int:
        """One more than the highest case id. Removed cases leave gaps, with totals of zero."""
        return int(self.postings.totals.shape[1])

    @property
    def cases(self) -> int:
        """How many cases have a bill or mates."""
        return int(self.postings.totals.any(axis=0).sum())

    @classmethod
    def load(cls, store: Store, features: pl.Series | None = None) -> "Index":
        """The postings of these features only, so that one query reads little of a large library."""
        select = "SELECT feature, cases, weights FROM postings"
        if features is None:
            rows = store.connection.execute(select).fetchall()
        else:
            rows = store.among(f"{select} WHERE feature {AMONG}", [*_LETTERS, *features.unique()])
        with decoding():
            return cls._of(rows, store.next_id())

    @classmethod
    def _of(cls, rows: list[tuple[str, bytes, bytes]], size: int) -> "Index":
        totals = np.zeros((len(FACETS), size))
        for letter, owners, sums in (row for row in rows if len(row[0]) == 1):
            totals[_LETTERS.index(letter), np.frombuffer(owners, _CASES)] = np.frombuffer(sums, _WEIGHTS)
        rows = [row for row in rows if len(row[0]) > 1]
        names, cases, weights = zip(*rows, strict=True) if rows else ((), (), ())
        starts = np.cumsum([0, *map(len, cases)], dtype=np.int64) // _CASES.itemsize
        postings = Bags(starts, _unpacked(cases, _CASES), _unpacked(weights, _WEIGHTS), totals)
        # The search kernel does not check its bounds.
        if (
            len(postings.members) != len(postings.weights)
            or postings.members.view("<u4").max(initial=0) >= size
        ):
            raise ValueError("the postings do not fit the cases")
        features = pl.Series("feature", names, pl.String)
        facets = features.str.head(1).replace_strict(_LETTERS, range(len(_LETTERS)), return_dtype=pl.Int64)
        return cls(features, facets.to_numpy(writable=True), postings)

    def queries(self, features: pl.DataFrame, count: int) -> Bags:
        """The features of `count` new assemblies, whose `id` runs from 0, as rows of this index."""
        totals = np.zeros((len(FACETS), count))
        for facet, letter in enumerate(_LETTERS):
            sums = features.filter(feature=letter)
            totals[facet, sums["id"].to_numpy()] = sums["weight"].to_numpy()
        known = features.join(self.features.to_frame().with_row_index("row"), on="feature").sort("id", "row")
        starts = np.searchsorted(known["id"].to_numpy(), np.arange(count + 1))
        rows = known["row"].cast(pl.Int32).to_numpy(writable=True)
        return Bags(starts, rows, known["weight"].to_numpy(writable=True), totals)

    def own_queries(self) -> Bags:
        """Every case as a query."""
        postings = self.postings
        order = np.argsort(postings.members, kind="stable")
        rows = np.repeat(np.arange(len(self.features), dtype=np.int32), np.diff(postings.starts))
        starts = np.searchsorted(postings.members[order], np.arange(self.size + 1))
        return Bags(starts, rows[order], postings.weights[order], postings.totals)


def reindex(store: Store, old: Iterable[pl.DataFrame] = (), new: Iterable[pl.DataFrame] = ()) -> None:
    """Take the features `old` out of the index and put `new` in, rewriting only the postings they touch.

    Both come a few cases at a time, and `old` is read first. Only their packed postings are held.
    """
    gone = np.zeros(store.next_id(), bool)
    added: dict[str, tuple[bytearray, bytearray]] = defaultdict(lambda: (bytearray(), bytearray()))
    touched: set[str] = set()
    for features in old:
        gone[features["id"].to_numpy()] = True
        touched.update(features["feature"].unique())
    for features in new:
        batch = features.group_by("feature").agg("id", "weight")
        ids, weights = batch["id"].explode().to_numpy(), batch["weight"].explode().to_numpy()
        ids, weights = ids.astype(_CASES), weights.astype(_WEIGHTS)
        ends = batch["id"].list.len().cum_sum().to_list()
        for feature, start, end in zip(batch["feature"], [0, *ends], ends, strict=False):
            added[feature][0].extend(ids[start:end].data)
            added[feature][1].extend(weights[start:end].data)
    for names in pl.Series([*touched | added.keys()], dtype=pl.String).sort().to_frame().iter_slices(500):
        check_cancelled()
        select = f"SELECT feature, cases, weights FROM postings WHERE feature {AMONG}"
        stored = {feature: rest for feature, *rest in store.among(select, names.to_series())}
        rows = []
        for feature in names.to_series():
            cases, amounts = map(bytes, added.pop(feature, (b"", b"")))
            if feature in stored:
                with decoding():
                    before = np.frombuffer(stored[feature][0], _CASES)
                    kept = ~gone[before]
                    cases = before[kept].tobytes() + cases
                    amounts = np.frombuffer(stored[feature][1], _WEIGHTS)[kept].tobytes() + amounts
            rows.append((feature, cases, amounts))
        store.among(f"DELETE FROM postings WHERE feature {AMONG}", stored)
        store.connection.executemany("INSERT INTO postings VALUES (?, ?, ?)", [row for row in rows if row[1]])


def numbers_apart_from_zeros(store: Store, numbers: pl.Series) -> pl.Series:
    """The library's part numbers that equal one of these apart from leading zeros, where either has some."""
    letter, bare = FACETS["parts"], numbers.str.strip_chars_start("0")
    select = "SELECT substr(feature, 2) FROM postings WHERE"
    rows = store.among(f"{select} feature GLOB '{letter}0*' AND ltrim(substr(feature, 2), '0') {AMONG}", bare)
    wanted = {name.lstrip("0") for (name,) in rows} | set(bare.filter(bare != numbers))
    rows += store.among(f"{select} feature {AMONG}", [letter + name for name in wanted if name])
    return pl.Series([name for (name,) in rows], dtype=pl.String)


def _unpacked(blobs: tuple[bytes, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.frombuffer(bytearray().join(blobs), dtype)
