"""Names that may mean one material: they never meet in a recipe, and their names or settings say so.

Use alone is no evidence: two polymers take each other's place as two names of one do.
"""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grouptech.core.arrays import Floats
from grouptech.studies.recipes.inputs.master import Master
from grouptech.tables.roles import header_key
from grouptech.tables.values.units import header_unit
from grouptech.tables.wide import WideTable

_MOST = 50
# Two materials that chance alone would put in this many recipes together are kept apart by something.
_EXPECTED = 5


class Synonym(NamedTuple):
    material: str
    same_as: str
    """The commoner name."""
    reason: Literal["spelling", "grade", "use"]
    recipes: int


def suggest_synonyms(table: WideTable, settings: WideTable, master: Master) -> list[Synonym]:
    columns = [index for index, feature in enumerate(table.features) if feature.source == "material"]
    names = [table.features[index].name for index in columns]
    shares = np.nan_to_num(table.values[:20_000, columns]).astype(np.float32)
    used = (shares > 0).astype(np.float32)
    together, uses = used.T @ used, used.sum(axis=0)
    usage, process = _Usage.of(shares), _Process.of(used, table, settings)
    told_apart = master.tells_apart(names)
    bare = [header_unit(name)[0] for name in names]
    spellings = [_Spelling.of(name) for name in bare]
    found = []
    for rare in np.argsort(-uses, kind="stable").tolist():
        commoner = (uses > uses[rare]) | ((uses == uses[rare]) & (np.arange(len(uses)) < rare))
        expected = uses[rare] * uses / len(used)
        apart = np.flatnonzero(
            commoner & ~told_apart[rare] & (together[rare] <= expected / 20) & (uses[rare] > 0)
        )
        apart = apart[np.argsort(-uses[apart], kind="stable")].tolist()
        if spelt := [other for other in apart if spellings[rare].is_like(spellings[other])]:
            found.append(Synonym(names[rare], names[spelt[0]], "spelling", int(uses[rare])))
            continue
        alike = [other for other in apart if not process.differs(rare, other)]
        if coded := [
            o for o in alike if spellings[rare].codes & spellings[o].codes and usage.dose(rare, o) < 2
        ]:
            found.append(Synonym(names[rare], names[coded[0]], "grade", int(uses[rare])))
            continue
        rivals = [other for other in alike if process.speaks_for(rare, other, expected[other])]
        unlikeness = {other: usage.unlikeness(rare, other) for other in rivals}
        if unlikeness and unlikeness[best := min(unlikeness, key=unlikeness.__getitem__)] < 1:
            found.append(Synonym(names[rare], names[best], "use", int(uses[rare])))
    return found[:_MOST]


class _Usage(NamedTuple):
    """For each material, the recipes that it is in."""

    company: Floats
    """Their mean share of each material."""
    spread: Floats
    """The standard deviation of its own."""
    uses: Floats

    @classmethod
    def of(cls, shares: NDArray[np.float32]) -> "_Usage":
        means = ((shares > 0) / np.maximum((shares > 0).sum(axis=0), 1)).T.astype(np.float32)
        company = (means @ shares).astype(float)
        squares = (means.T * shares**2).sum(axis=0)
        spread = np.sqrt(np.maximum(squares - company.diagonal() ** 2, 0))
        return cls(company, spread, (shares > 0).sum(axis=0).astype(float))

    def dose(self, first: int, second: int) -> float:
        """Below 1 if the doses are alike."""
        doses = self.company[first, first], self.company[second, second]
        reach = max(0.5, 2 * np.sqrt((1 / self.uses[[first, second]]).sum()))
        return float(
            abs(doses[0] - doses[1]) / (reach * self.spread[[first, second]].mean() + 0.01 * max(doses))
        )

    def unlikeness(self, first: int, second: int) -> float:
        """Below 1 if the doses and the rest of the recipes are alike."""
        rest = np.delete(self.company[[first, second]], [first, second], axis=1)
        # Another site has its own names for several materials at once, so those are matched by their size.
        own = (rest == 0).any(axis=0)
        apart = (
            np.abs(np.diff(rest[:, ~own], axis=0)).sum()
            + np.abs(np.diff(np.sort(rest[:, own]), axis=0)).sum()
        )
        return float(max(self.dose(first, second), apart / (0.3 * rest.sum() + 1e-9)))


class _Process(NamedTuple):
    """Materials by settings and other quantities: those of the recipes that each is in, in standard deviations."""

    means: Floats
    variances: Floats
    counts: Floats
    has_settings: bool

    @classmethod
    def of(cls, used: NDArray[np.float32], table: WideTable, settings: WideTable) -> "_Process":
        own = [f.source == "column" and f.type == "numeric" for f in table.features]
        numeric = [f.type == "numeric" for f in settings.features]
        parts = table.values[: len(used), own], settings.values[: len(used), numeric]
        values = np.ma.masked_invalid(np.hstack(parts))
        scores = (values - values.mean(axis=0)) / values.std(axis=0)
        counts, filled = used.T @ ~np.ma.getmaskarray(scores), np.ma.filled(scores, 0)
        means, squares = (used.T @ filled**power / np.maximum(counts, 1) for power in (1, 2))
        return cls(means, np.maximum(squares - means**2, 0), counts, any(numeric))

    def differs(self, first: int, second: int) -> bool:
        """By more than chance, and by half of what recipes with the same material differ."""
        both = [first, second]
        spread = np.sqrt(self.variances[both].mean(axis=0))
        reach = np.maximum(0.5, 3 * np.sqrt((1 / np.maximum(self.counts[both], 1)).sum(axis=0)))
        gaps = np.abs(self.means[first] - self.means[second]) > reach * spread + 0.02
        return bool((gaps & self.counts[both].all(axis=0)).any())

    def speaks_for(self, first: int, second: int, expected: float) -> bool:
        """Both keep to a narrow band of some quantity; or they are common, and their settings could have differed."""
        both = [first, second]
        narrow = (self.variances[both] < 0.1) & (self.counts[both] >= _EXPECTED)
        return bool(narrow.all(axis=0).any() or (self.has_settings and expected >= _EXPECTED))


class _Spelling(NamedTuple):
    letters: str
    words: tuple[str, ...]
    grades: tuple[str, ...]
    """Numbers and single letters, in which Frit 3124 and Resin A differ from Frit 3134 and Resin B."""
    codes: frozenset[str]
    """Grade codes that are long enough to name a product, such as N330 and 4045."""

    @classmethod
    def of(cls, name: str) -> "_Spelling":
        words = sorted(re.findall(r"\d+|[^\W\d_]+", name.casefold()))
        grades = tuple(word for word in words if word.isdigit() or len(word) == 1)
        codes = re.findall(r"(?<![a-z\d])(?:[a-z]+\d{2,}|\d{4,})[a-z]*", name.casefold())
        return cls(header_key(name), tuple(words), grades, frozenset(codes))

    def is_like(self, other: "_Spelling") -> bool:
        if self.letters == other.letters or self.words == other.words:
            return True
        if self.grades != other.grades or self.letters[:1] != other.letters[:1]:
            return False
        if len(self.words) != len(other.words):
            return SequenceMatcher(None, self.letters, other.letters).ratio() >= 0.92
        return all(map(_is_same_word, self.words, other.words))


def _is_same_word(first: str, second: str) -> bool:
    """The same but for a slip of the hand, or cut short."""
    shorter, longer = sorted((first, second), key=len)
    if longer.startswith(shorter) and (len(shorter) >= 4 or first == second):
        return True
    is_swapped = len(first) >= 4 and sorted(first) == sorted(second)
    return SequenceMatcher(None, first, second).ratio() >= (0.7 if is_swapped else 0.82)
