"""What a study needs from a table, and how headers are matched to it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from grouptech.tables.values.chinese import simplified
from grouptech.tables.values.multiples import multiple_in, without_multiple
from grouptech.tables.values.units import words_of

Kind = Literal["name", "text", "number", "hours", "moment", "flag"]

_GUESSED = 500
"""The rank of a header that only seems to stand for a usual one."""
_BRACKETS = re.compile(r"[(\[【].*?[)\]】]")
_ID_SUFFIX = re.compile(r"(number|nummer|num|no|nr|id|code|编号|编码|代码|代号|号)$")


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header without its case, accents, spaces and punctuation: `Work_Centre` is `workcenter`."""
    folded = simplified(unicodedata.normalize("NFKD", header).casefold())
    return "".join(filter(str.isalnum, folded)).replace("centre", "center")


@lru_cache(maxsize=4096)
def _spellings(header: str) -> frozenset[str]:
    plain = unicodedata.normalize("NFKC", header[:200])
    # A unit in brackets is not part of the name; a bilingual header matches in either language.
    forms = [plain, _BRACKETS.sub("", plain)]
    if re.search("[A-Za-z]{3}", plain) and re.search("[\u4e00-\u9fff]", plain):
        latin = re.sub("[^ -~]", "", plain)
        # In BOM版本, the letters are a word of the Chinese.
        forms += [re.sub("[ -~]", "", plain), *[latin] * (header_key(latin) != "bom")]
    keys = {header_key(form) for form in forms}
    # 是否 only says that the answer is yes or no.
    keys |= {key.removeprefix("是否") for key in keys}
    keys |= {_ID_SUFFIX.sub("", key) for key in keys}
    return frozenset((keys | {key.removesuffix("s") for key in keys}) - {""})


@lru_cache(maxsize=4096)
def _abbreviation(header: str) -> re.Pattern[str] | None:
    """What `Prod. order` or `ArbPlatz` could stand for: as many words, or one compound, that begin like these."""
    plain = _BRACKETS.sub("", header[:40]).strip()
    if not re.fullmatch(r"[A-Za-zÄÖÜäöü. -]+", plain) or not re.search(r"\.|[a-z][A-Z]", plain):
        return None
    words = re.findall(r"[A-ZÄÖÜ]?[a-zäöü]+\.?|[A-ZÄÖÜ]+(?![a-z])\.?", plain)
    if sum(len(word.strip(".")) for word in words) < 4 or min(len(word.strip(".")) for word in words) < 2:
        return None
    # A word is cut short only where a dot says so, or where it runs into the next.
    cut = [word.endswith(".") or (word != words[-1] and f"{word} " not in plain) for word in words]
    parts = [word.strip(".").lower() + r"\w*" * short for word, short in zip(words, cut, strict=True)]
    return re.compile("(?m)^{}$".format(" ?".join(parts)))


def fields_of(headers: Sequence[str]) -> dict[str, str]:
    """Where a query heads nearly every column `Table_Field` or `Table.Field`: each header's field."""
    split = {h: re.split("[_.]", h, maxsplit=1) for h in headers if re.match(r"[A-Za-z]+[_.][A-Za-z]", h)}
    if len(split) < max(4, 0.85 * len(headers)):
        return {}
    tables = [table for table, _field in split.values()]
    return (
        {header: field for header, (_table, field) in split.items()}
        if max(map(tables.count, tables)) > 2
        else {}
    )


@dataclass(frozen=True)
class Role:
    """A column that a study needs.

    Kinds: a `name` is joined with its other spellings in case and spacing; `text` is kept as it is; `hours`
    is a number that may be written 1:30; a `moment` is a date and time; a `flag` is yes or no.
    """

    name: str
    headers: str = ""
    """The usual headers besides the role's name, separated by commas. "No.", "ID" and 号 are implied."""
    weak: str = ""
    """Headers that count only where no usual one is present, most likely first."""
    kind: Kind = "name"
    required: bool = True
    fill_down: bool = False
    """A blank takes the value above it, as under a merged cell."""
    minimum: float | None = None
    fits: Callable[[Any, str], bool] | None = None
    """Whether the values under a header of a sheet bear the role out. By default, they must be of its kind."""
    unreadable: Literal["stop", "blank", "drop"] = "stop"
    """What becomes of a few cells that are not of its kind: `drop` leaves out their rows."""
    headings: str = ""
    """Further labels that name it in a line above its rows, where they mean something else as headers."""
    scaled: bool = False
    """Its header may say that the figures are in thousands, or for a thousand pieces."""
    keywords: str = ""
    """A pattern that, as a last resort, is looked for among a header's lower-case words."""

    def optional(self, **changes: Any) -> "Role":
        return replace(self, required=False, **changes)

    def but(self, **changes: Any) -> "Role":
        return replace(self, **changes)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        weak = {header_key(header): rank for rank, header in enumerate(self.weak.split(","), start=1)}
        return weak | dict.fromkeys(map(header_key, [self.name, *self.headers.split(",")]), 0)

    def rank(self, header: str) -> int | None:
        """0 for a usual header, more for a weak one, None for no match."""
        if header_key(header) and header_key(header) in self._ranks:
            return self._ranks[header_key(header)]
        rank = min((self._ranks[key] for key in _spellings(header) if key in self._ranks), default=None)
        if rank is None and self.scaled and multiple_in(header) != 1:
            return self.rank(without_multiple(header))
        if rank is None and (turned := header_key("".join(words_of(header[:60]).split()[::-1]))):
            # "Date due" and "Datum Ende" put the kind of value first.
            rank = _GUESSED // 2 if self._ranks.get(turned) == 0 else None
        if rank is None and (short := _abbreviation(header)) and short.search(self._phrases):
            return _GUESSED
        if rank is None and self.keywords and re.search(self.keywords, words_of(header)):
            return 2 * _GUESSED
        return rank

    @cached_property
    def _phrases(self) -> str:
        return "\n".join(phrase.strip() for phrase in f"{self.name},{self.headers},{self.weak}".split(","))


@lru_cache(maxsize=20_000)
def _rank(role: Role, header: str) -> int | None:
    """A reader tries the same headers for the same roles again and again."""
    return role.rank(header)


class Columns:
    """The roles of one input. `Annotated[TableSource, columns]` declares that input on a study.

    `other_shape` accepts a sheet that lacks the required roles but can be read another way, such as a
    matrix. `sheet_names` picks among several fitting sheets where one workbook holds several inputs.
    `kinds` names the folders of `systems` whose profiles apply. `grids` loads an input that has formats of its own.
    """

    def __init__(
        self,
        *roles: Role,
        other_shape: Callable[[Any], bool] | None = None,
        sheet_names: str = "",
        kinds: Sequence[str] = (),
        grids: Callable[[Any, str], list[Any]] | None = None,
    ) -> None:
        self.roles = {role.name: role for role in roles}
        self.other_shape = other_shape
        self.sheet_names = sheet_names
        self.kinds = kinds
        self.grids = grids

    def candidates(
        self,
        headers: Sequence[str],
        chosen: dict[str, str],
        support: Callable[[Role, str], bool | None] = lambda _role, _header: True,
    ) -> dict[str, list[str]]:
        """The best-matching headers of each role, besides those that are `chosen`.

        A header only proposes a role. `support` says if its values bear that out, rule it out, or neither (None).
        """
        found = {
            role: named_headers(header, headers) for role, header in chosen.items() if role in self.roles
        }
        taken = {header for matches in found.values() for header in matches}
        fields = fields_of(headers)
        ranked: dict[tuple[int, bool, int, str], list[str]] = {}
        for position, role in enumerate(self.roles.values()):
            for header in headers if role.name not in found else ():
                # A header that is exactly another role's name is spoken for.
                spoken_for = header.casefold() in self.roles and header.casefold() != role.name
                rank = None if spoken_for or header in taken else _rank(role, header)
                if rank is None and header in fields and (own := role.rank(fields[header])) is not None:
                    rank = _GUESSED + own
                if rank is not None and (borne_out := support(role, header)) is not False:
                    ranked.setdefault((rank, not borne_out, position, role.name), []).append(header)
        for (*_order, name), matches in sorted(ranked.items()):
            if name not in found and (free := [header for header in matches if header not in taken]):
                found[name] = free
                taken.update(free)
        return {role: matches for role, matches in found.items() if matches}

    def missing(self, found: dict[str, Any]) -> list[str]:
        return [role.name for role in self.roles.values() if role.required and role.name not in found]


def named_headers(wanted: str, headers: Sequence[str]) -> list[str]:
    """The header that a user means, whatever its case or spacing; `Date+Time` names two."""
    if wanted in headers:
        return [wanted]
    if re.fullmatch(r"\(\d+\)", wanted):
        return []  # The place of a column without a header, not a cell that holds this number.
    if same := [header for header in headers if header_key(header) == header_key(wanted) != ""]:
        return same[:1]
    parts = [named_headers(part, headers) for part in wanted.split("+")] if wanted.count("+") == 1 else [[]]
    return [part[0] for part in parts] if all(parts) else []
