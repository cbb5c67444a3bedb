"""How far a step's text spells out each tool's name. The clues' weights are shared, so they serve rare tools too."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array, csr_array

from grouptech.reuse.bags import Counts, Matrix, rarity, weighted
from grouptech.reuse.vocabulary import Term
from grouptech.reuse.words import FILLERS, STOPS, Phrase, is_han

PRIORS = np.array([2.0, 2.0, 2.0, 1.0, 1.0])
"""The weights before any step is seen: named in full; share of the name; its square; pairs; its noun."""


class Clues:
    def __init__(self, terms: Sequence[Term], texts: Sequence[Phrase], names: Sequence[Phrase]) -> None:
        self._places = {term: place for place, term in enumerate(terms)}
        self._kinds = []
        splits: list[Callable[[Phrase], Sequence[Hashable]]] = [_words, _pairs, _noun]
        for split in splits:
            counts = Counts()
            of_names = counts.of(map(split, names))
            # A word that many steps have, such as "open", says little about an "open end wrench".
            shares = weighted(of_names, rarity(counts.of(map(_words if split is _noun else split, texts))))
            self._kinds.append((counts, (shares * shares).T.tocsr()))

    def of(self, texts: Sequence[Phrase], named: Sequence[Sequence[Term]]) -> Matrix:
        """Steps by (term * number of clues + clue)."""
        words, pairs, noun = (
            counts.of(map(split, texts)).sign() @ shares
            for (counts, shares), split in zip(self._kinds, (_words, _pairs, _words), strict=True)
        )
        hits = np.array(
            [(row, self._places[t]) for row, terms in enumerate(named) for t in terms], int
        ).reshape(-1, 2)
        whole = coo_array((np.ones(len(hits)), (hits[:, 0], hits[:, 1])), words.shape)
        blocks = [clue.tocoo() for clue in (whole, words, words.power(3), pairs, noun)]
        values = np.concatenate([block.data for block in blocks])
        rows = np.concatenate([block.row for block in blocks])
        columns = np.concatenate([block.col * len(PRIORS) + clue for clue, block in enumerate(blocks)])
        return csr_array((values, (rows, columns)), (len(texts), words.shape[1] * len(PRIORS)))


def _words(words: Phrase) -> list[str]:
    return [word for word in words if word not in STOPS and word not in FILLERS]


def _pairs(words: Phrase) -> list[frozenset[str]]:
    """Neighbours in either order: "Torx T8" is "T8 Torx"."""
    return [frozenset(pair) for pair in pairwise(word for word in words if word not in STOPS and word != "#")]


def _noun(words: Phrase) -> list[str]:
    return [word for word in words if word.isalpha() and (len(word) > 2 or is_han(word))][-1:]
