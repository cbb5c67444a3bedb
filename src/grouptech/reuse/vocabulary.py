"""The library's terms, from its dictionary, its bills and its labelled steps."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import polars as pl

from grouptech.reuse.part_names import is_code, split_name
from grouptech.reuse.words import Finder, Phrase, tokens
from grouptech.tables.bills import is_bulk
from grouptech.tables.instructions import LABELS, items_of

Field = Literal["datum", "part", "tool", "consumable", "method", "action"]
FIELD_OF: dict[str, Field] = {
    "tools": "tool",
    "consumables": "consumable",
    "parts": "part",
    "actions": "action",
}
"""The field of each column of labels."""


class Term(NamedTuple):
    field: Field
    name: str


class Vocabulary:
    """Where sources disagree on a spelling, the dictionary wins over the bills, and they over the labels."""

    def __init__(self, dictionary: pl.DataFrame, lines: pl.DataFrame, steps: pl.DataFrame) -> None:
        self._terms: dict[tuple[Phrase, Field], Term] = {}
        self.spellings: list[tuple[str, Term]] = []
        self.broader: dict[str, str] = {}
        """For a part of a bill: its category, or else its name without the size."""
        for spelling, preferred, field in preferred_terms(dictionary):
            self._learn(spelling, self._learn(preferred, Term(field, preferred)))
        self._learn_bills(lines)
        for column in LABELS:
            for cell in steps[column].drop_nulls().unique().sort():
                for label in items_of(cell):
                    self._learn(label, self.term(label, FIELD_OF[column]))
        self.finder = Finder(self.spellings)

    def term(self, label: str, field: Field) -> Term:
        """The preferred term for a label. A column of tools may list consumables too."""
        phrase = tokens(label)
        fields: dict[Field, tuple[Field, ...]] = {"tool": ("consumable",), "part": ("datum", "consumable")}
        known = (self._terms.get((phrase, kind)) for kind in (field, *fields.get(field, ())))
        return next(filter(None, known), Term(field, label))

    def _learn(self, spelling: str, term: Term) -> Term:
        key = (tokens(spelling), term.field)
        if key not in self._terms and key[0]:
            self._terms[key] = term
            self.spellings.append((spelling, term))
        return self._terms.get(key, term)

    def _learn_bills(self, lines: pl.DataFrame) -> None:
        parts = lines.select("part", "description", "category", bulk=is_bulk(pl.col("unit"))).unique()
        for number, description, category, bulk in parts.sort(pl.all(), nulls_last=True).iter_rows():
            text = description or number
            if not is_code(text):
                continue
            term = self._learn(text, self.term(text, "consumable" if bulk else "part"))
            name, size = split_name(text)
            for spelling in filter(is_code, (number, f"{size} {name}")):
                self._learn(spelling, term)
            wider = category or (name if description or " " in number else "")
            if term.field != "consumable" and is_code(wider) and tokens(wider) != tokens(term.name):
                kind = self._learn(wider, self.term(wider, "part"))
                self.broader.setdefault(term.name, kind.name)
                if description and is_code(name):
                    self._learn(name, kind)


def preferred_terms(terms: pl.DataFrame) -> Iterator[tuple[str, str, Field]]:
    """Each spelling with the preferred term at the end of its chain of `same_as`."""
    same = {(tokens(term), kind): other for term, kind, other in terms.drop_nulls("same_as").iter_rows()}
    for term, kind, _other in terms.iter_rows():
        chain = [term]
        while (other := same.get((tokens(chain[-1]), kind))) and other not in chain:
            chain.append(other)
        yield term, chain[-1], kind
