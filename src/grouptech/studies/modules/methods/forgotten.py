"""Signs that variety follows an attribute which was not given, so that it must not be called needless."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, listing
from grouptech.core.running import check_cancelled

_TELLING = 2
"""The Bayes factor, averaged over all that a component might go with, from which it does."""
_PURITY = 0.3
"""The Dirichlet weight of each variant among products that are alike: mostly they share one."""
_RATING = re.compile(
    r"(?i)(?<![a-z\d.,/])(\d{1,4}(?:[.,]\d+)?) ?([a-z°]{1,6}\b|[%\"\u4e00-\u9fff])|\b(dn|pn|ip) ?(\d+)",
    re.ASCII,
)


def companions(variants: dict[str, Ints], unexplained: list[str], products: list[str]) -> dict[str, str]:
    """For each component whose variants go with those of another, or with a piece of the products' names: that.

    `variants` numbers each product's variant. Two parts that are sized by one missing scale need not change at the
    same sizes, so it is enough that one narrows the other down.
    """
    names, pieces, found = list(variants), _name_pieces(products), {}
    if not unexplained:
        return {}
    titles = [*pieces, *names]
    codes = np.array(
        [np.unique(own, return_inverse=True)[1] for own in [*pieces.values(), *variants.values()]]
    )
    # Names are few, and are meant to tell the products apart.
    shares = np.append(
        np.full(len(pieces), 1 / max(len(pieces), 1)), np.full(len(names), 1 / max(len(names), 10))
    )
    for name in unexplained:
        check_cancelled()
        place = len(pieces) + names.index(name)
        odds = shares * _bayes_factors(codes[place], codes)
        odds[place] = 0
        if odds.sum() > _TELLING:
            found[name] = titles[odds.argmax()]
    return found


def differing_ratings(descriptions: Iterable[str]) -> str | None:
    """Figures with one unit that differ between parts, such as "230V / 400V"."""
    stated: dict[str, dict[float, str]] = defaultdict(dict)
    shapes: dict[str, set[frozenset[float]]] = defaultdict(set)
    for description in descriptions:
        own: dict[str, set[float]] = defaultdict(set)
        for match in _RATING.finditer(description):
            unit, number = (match[2] or match[3]).lower(), float((match[1] or match[4]).replace(",", "."))
            own[unit].add(number)
            stated[unit].setdefault(number, match[0])
        for unit, numbers in own.items():
            shapes[unit].add(frozenset(numbers))
    found = [
        " / ".join(text for _number, text in sorted(stated[unit].items()))
        for unit in shapes
        if len(shapes[unit]) > 1
    ]
    return "; ".join(found) or None


def _bayes_factors(own: Ints, others: Ints) -> Floats:
    """For each of the `others`: how much likelier `own` is, given that one, than at random."""
    count, groups, steps = own.max() + 1, others.max() + 1, np.arange(len(own))

    def rising(start: float) -> Floats:
        return np.append(0, np.log(start + steps).cumsum())

    cells = np.arange(len(others))[:, None] * groups + others
    pairs, users = np.unique(cells * count + own, return_counts=True)
    sizes = np.bincount(cells.ravel(), minlength=len(others) * groups).reshape(-1, groups)
    given = np.bincount(pairs // (groups * count), rising(_PURITY)[users]) - rising(count * _PURITY)[
        sizes
    ].sum(axis=1)
    alone = max(rising(1)[np.bincount(own)].sum() - rising(count)[-1], -len(own) * np.log(count))
    factors: Floats = np.exp(np.minimum(given - alone, 700))
    return factors


def _name_pieces(products: list[str]) -> dict[str, Ints]:
    """What recurs in the products' names, such as the 3PH of HP12-3PH: each piece alone, and each place as a whole."""
    split = [re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", name) for name in products]
    ways = [
        [own[place] if place < len(own) else "" for own in split] for place in range(max(map(len, split)))
    ]
    words = Counter(word for own in split for word in dict.fromkeys(own) if not word[0].isdigit())
    ways += [[word * (word in own) for own in split] for word, uses in words.most_common(20) if uses > 1]
    return {
        _("{pieces} in the product's name", pieces=listing(sorted({*way} - {""}), 4)): np.array(way)
        for way in ways
        if 1 < len({*way}) <= 2 * len(products) / 3
    }
