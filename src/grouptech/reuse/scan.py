"""The compiled search, for many queries at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grouptech.kernels import kernel
from grouptech.reuse.index import Bags, Index

Array = NDArray[Any]

# A feature that one case in twelve has is quicker to add as a full row, eight cases at a time.
_COMMON = 12


def scanner(
    index: Index, queries: Bags, weights: Array, groups: Array, wanted: Array, best: Array, found: Array
) -> Callable[[tuple[int, int]], None]:
    """A function that fills `best` with cases and `found` with their Σ min, for a span of the queries."""
    postings = index.postings
    # Single precision is twice as fast, and exact for whole numbers up to 2**24.
    whole = all(
        (bags.weights == np.rint(bags.weights)).all() and bags.totals.max() < 2**24
        for bags in (postings, queries)
    )
    precision = np.float32 if whole else np.float64
    common = np.flatnonzero(np.diff(postings.starts) * _COMMON > index.size)
    full_rows, full = np.full(len(index.facets), -1), np.zeros((len(common), index.size), precision)
    for row, feature in enumerate(common.tolist()):
        cases, amounts = postings.row(feature)
        full_rows[feature], full[row, cases] = row, amounts
    library = (postings.starts, postings.members.view(np.uint32), postings.weights.astype(precision))
    asked = (queries.starts, queries.members, queries.weights.astype(precision))

    def scan(span: tuple[int, int]) -> None:
        work = (
            np.zeros(postings.totals.shape, precision),
            np.empty((2, index.size)),
            np.empty(best.shape[1]),
        )
        _scan(
            span,
            library,
            (index.facets, full_rows, full),
            asked,
            (queries.totals, postings.totals, weights),
            (groups, wanted),
            work,
            (best, found),
        )

    return scan


@kernel(error_model="numpy")
def _scan(
    span: tuple[int, int],
    library: tuple[Array, Array, Array],
    features: tuple[Array, Array, Array],
    asked: tuple[Array, Array, Array],
    sizes: tuple[Array, Array, Array],
    limits: tuple[Array, Array],
    work: tuple[Array, Array, Array],
    answer: tuple[Array, Array],
) -> None:
    starts, cases, amounts = library
    facets, full_rows, full = features
    query_starts, query_features, query_amounts = asked
    ours, theirs, weights = sizes
    groups, wanted = limits
    shared, sums, scores = work
    best, found = answer
    size, top = shared.shape[1], len(scores)
    score, counted = sums[0], sums[1]
    for query in range(span[0], span[1]):
        for entry in range(query_starts[query], query_starts[query + 1]):
            feature, amount = query_features[entry], query_amounts[entry]
            into = shared[facets[feature]]
            if full_rows[feature] >= 0:
                row = full[full_rows[feature]]
                for case in range(size):
                    into[case] += row[case] if row[case] < amount else amount
            else:
                having = cases[starts[feature] : starts[feature + 1]]
                row = amounts[starts[feature] : starts[feature + 1]]
                for place in range(len(having)):
                    into[having[place]] += row[place] if row[place] < amount else amount

        for case in range(size):
            score[case], counted[case] = 0.0, 0.0
        for facet in range(len(weights)):
            own, weight, into, totals = ours[facet, query], weights[facet], shared[facet], theirs[facet]
            if own > 0:
                for case in range(size):
                    score[case] += weight * (into[case] / (own + totals[case] - into[case]))
                    counted[case] += weight if totals[case] > 0 else 0.0

        kept, floor = 0, 0.0
        for case in range(size):
            # The product spares most cases a division; the slack keeps its rounding from deciding.
            if score[case] <= floor * counted[case] * 0.999999 or groups[case] != wanted[query]:
                continue
            similarity = score[case] / counted[case]
            unrelated = ours[0, query] > 0 and theirs[0, case] > 0 and shared[0, case] + shared[1, case] == 0
            if similarity <= floor or unrelated:
                continue
            place = min(kept, top - 1)
            while place > 0 and scores[place - 1] < similarity:
                scores[place], best[query, place] = scores[place - 1], best[query, place - 1]
                place -= 1
            scores[place], best[query, place] = similarity, case
            kept = min(kept + 1, top)
            if kept == top:
                floor = scores[top - 1]

        for facet in range(len(weights)):
            if ours[facet, query] > 0:
                into = shared[facet]
                for place in range(kept):
                    found[query, place, facet] = into[best[query, place]]
                for case in range(size):
                    into[case] = 0
