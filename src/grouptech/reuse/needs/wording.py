"""A step's wording as features: its words and pairs of words, and the pieces of its words."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, hstack

from grouptech.reuse.bags import Counts, Matrix, weigher
from grouptech.reuse.words import STOPS, Phrase, is_han

_PIECE = 4


class Wording:
    def __init__(self, texts: Sequence[Phrase]) -> None:
        self._phrases, self._pieces = Counts(), Counts()
        counts = self._counts(texts)
        self._weighers = [weigher(block) for block in counts]
        self.known = self._joined(counts)
        """The features of the texts that it was made from. The first column is 1 in every row."""

    def of(self, texts: Sequence[Phrase]) -> Matrix:
        return self._joined(self._counts(texts))

    def _counts(self, texts: Sequence[Phrase]) -> list[Matrix]:
        words = Counts()
        used = words.of(texts)
        pieces = self._pieces.of(_pieces(str(word)) for word in words.columns or [""])
        return [self._phrases.of(map(_phrases, texts)), used @ pieces]

    def _joined(self, counts: list[Matrix]) -> Matrix:
        blocks = [weigh(block) for weigh, block in zip(self._weighers, counts, strict=True)]
        return hstack([csr_array(np.ones((counts[0].shape[0], 1))), *blocks], format="csr")


def _phrases(words: Phrase) -> list[str]:
    found = [word for word in words if word not in STOPS]
    found += [f"{first} {second}" for first, second in pairwise((".", *words)) if second not in STOPS]
    # Three Chinese characters say about as much as two English words.
    triples = zip(words, words[1:], words[2:], strict=False)
    return found + ["".join(triple) for triple in triples if is_han(triple[1])]


def _pieces(word: str) -> list[str]:
    if not word or word in STOPS:
        return []
    padded = f" {word} "
    return [padded[start : start + _PIECE] for start in range(max(1, len(padded) - _PIECE + 1))]
