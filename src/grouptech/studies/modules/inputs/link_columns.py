"""Which columns of a list name the two ends of a link, say how strong it is, or switch it off."""

import re
from itertools import combinations

import numpy as np
import polars as pl

from grouptech.core.arrays import Floats
from grouptech.core.messages import _, listing, note
from grouptech.studies.modules.inputs.entries import (
    names_a_kind,
)
from grouptech.studies.modules.inputs.marks import STRENGTHS, read_marks
from grouptech.tables import Columns, Role, Sheet, header_key
from grouptech.tables.roles import named_headers
from grouptech.tables.values.kinds import kind_of
from grouptech.tables.values.names import name_key
from grouptech.tables.values.numbers import to_flags


def _ends(first: bool) -> str:
    nouns = "part component element item node teil bauteil komponente 零件 部件 组件"
    return ", ".join(f"{noun} {end}" for noun in nouns.split() for end in ("a1" if first else "b2"))


ROLES = (
    Role(
        "source",
        f"from, from part, from component, source component, von, quelle, 源, 来源, 起点, 源组件, {_ends(True)}",
        weak="component, part, element, provider, sender, 组件, 部件, 零件",
        kind="text",
        fill_down=True,
    ),
    Role(
        "target",
        f"to, to part, to component, target component, nach, ziel, 目标, 终点, 目标组件, {_ends(False)}",
        weak="depends on, dependency, dependencies, predecessor, connected to, connects to, interfaces with, "
        "interacts with, receiver, destination, abhängig von, 关联组件, 关联部件, 依赖, 依赖于, 依赖组件",
        kind="text",
    ),
    Role(
        "kind",
        "interaction type, interface type, mate, mate type, art, 类型, 种类, 关系类型, 接口类型, 配合, 配合类型",
        weak="type, interaction, interface, relation, layer, typ, 关系",
        required=False,
    ),
    Role(
        "weight",
        "strength, gewicht, gewichtung, weighting, stärke, 权重, 强度, 关联度, 关联强度",
        weak="value, coupling, intensity, score, rating, count, wert, 数值",
        kind="text",
        required=False,
    ),
)
LINKS = Columns(*ROLES)
_OFF = Role(
    "suppressed",
    "is suppressed, deleted, inactive, obsolete, disabled, unterdrückt, 压缩, 已压缩, 已删除, 停用",
)
_ON = Role("active", "is active, enabled, aktiv, 启用, 有效")
_UNIT = re.compile(r"[(\[（][^\d()\[\]]+[23]?[)\]）]$|\b(?:[mcµ]?m[²2]?|awg|kg|deg)$", re.IGNORECASE)
_PLACE = re.compile(
    r"(?i)\b(?:sheet|page|rev(?:ision)?|zone|pos(?:ition)?|blatt|seite)\b|[ _]id$|页|版[本次]"
)
_MOST_TRIED = 12


def with_ends(sheet: Sheet) -> Sheet:
    """Under unknown headers, the two ends are the columns in which the same names turn up."""
    found = sheet.matches(LINKS)
    if not LINKS.missing(found):
        return sheet
    taken = {header for role in ("kind", "weight") for header in found.get(role, ())}
    names = {
        header: _names_in(sheet, header) for header in sheet.headers[:_MOST_TRIED] if header not in taken
    }
    shared = {
        (source, target): len(names[source] & names[target])
        for source, target in combinations(names, 2)
        if source in found.get("source", [source]) and target in found.get("target", [target])
        and 4 * len(names[source] & names[target]) >= min(len(names[source]), len(names[target])) > 1
        and (sheet.text(source) == sheet.text(target)).sum() <= len(sheet.rows) / 2
    }  # fmt: skip
    ranked = sorted(shared, key=shared.__getitem__, reverse=True)
    if not ranked:
        return sheet
    if "source" in found:
        # Later columns of targets are found from the first.
        ranked = sorted(shared, key=lambda ends: sheet.headers.index(ends[1]))[:1]
    if len(ranked) > 1 and 1.5 * shared[ranked[1]] > shared[ranked[0]]:
        choices = [
            sheet.column_choice(listing(sheet.sample(a)[:2]), source=a, target=b) for a, b in ranked[:4]
        ]
        raise sheet.question(_("which columns name the two ends of a link?"), choices)
    source, target = ranked[0]
    note(_('Each row was read as a link from "{source}" to "{target}".', source=source, target=target))
    return sheet.assign(source=source, target=target)


def _names_in(sheet: Sheet, header: str) -> set[str]:
    """Small numbers and marks recur in any two columns, so they are no evidence."""
    pieces = (
        name_key(sheet.text(header).head(5_000)).str.extract_all(r"[^,;，；、:]+").explode().str.strip_chars()
    )
    return set(pieces.filter(pieces.str.contains(r"\p{L}.|.\p{L}|\p{Han}|^\d{5,}$")))


def without_switched_off(sheet: Sheet) -> Sheet:
    """Without the links that a column of yes and no, or a status, says are suppressed or deleted."""
    said = sheet.chosen(LINKS).values()
    for header in (header for header in sheet.headers if header not in said):
        off, on = _OFF.rank(header) is not None, _ON.rank(header) is not None
        if not (off or on or header_key(header) in ("status", "state", "状态")):
            continue
        text = sheet.text(header)
        words = [word for word in text.drop_nulls().unique() if _OFF.rank(word) is not None]
        gone = (text.is_in(words) | (to_flags(text) == off if off or on else False)).fill_null(False)
        sheet.mark_read(header)
        sheet = sheet.without(header).without_rows(gone, _('switched off in "{header}"', header=header))
    return sheet


def weight_columns(sheet: Sheet) -> list[str]:
    """The columns that weigh the links under other headers than the weight's. Several are one for each kind."""
    found, said = sheet.matches(LINKS), sheet.chosen(LINKS).get("weight")
    if said and "+" in said and said not in sheet.headers:
        return [sheet.header_named(name, "column") for name in said.split("+")]
    if said is not None or LINKS.missing(found):
        return []
    profile = sheet.system.profile if sheet.system else {}
    taken = {header for headers in found.values() for header in headers} | set(profile.get("not_weights", ()))
    # "From pin" describes an end, "Length (mm)" measures the link and "Sheet" finds its drawing: none rates it.
    ends = {re.split(r"[\s_]", found[role][0])[0].lower() for role in ("source", "target")}
    taken |= {
        h
        for h in sheet.headers
        if not names_a_kind(h)
        and (_UNIT.search(h) or _PLACE.search(h) or not ends.isdisjoint(re.split(r"[\s_]", h.lower())))
    }
    values = {h: v for h in sheet.headers if h not in taken and (v := _ratings(sheet, h)) is not None}
    kinds = [header for header in values if names_a_kind(header)]
    if "weight" in found:
        # A weight of 1 throughout is only a default.
        return kinds if len(kinds) > 1 and sheet.frame[found["weight"][0]].n_unique() == 1 else []
    # A total of the other columns says nothing new.
    for header in [header for header in values if header not in kinds]:
        others = [values[other] for other in kinds or values if other != header]
        if len(others) > 1 and np.allclose(values[header], sum(others)):
            del values[header]
    for overall in named_headers(profile.get("overall", ""), list(values)):
        if len(kinds) < 2:
            return [overall]
        del values[overall]
    if (
        not values
        or len(kinds) == len(values)
        or _rate_alike(list(values.values()))
        or (profile and len(values) == 1)
    ):
        return list(values)
    fullest = sorted(values, key=lambda header: (header not in kinds, -np.count_nonzero(values[header])))
    choices = [sheet.column_choice(_("the strength of a link"), weight=header) for header in fullest[:4]]
    if len(each := kinds if len(kinds) > 1 else list(values)) > 1:
        together = sheet.column_choice(_("a kind of interaction each"), weight="+".join(each))
        choices.insert(0 if kinds else len(choices), together)
    problem = _("{headers} could say how strong each link is.", headers=listing(f'"{h}"' for h in values))
    raise sheet.question(problem, [*choices, sheet.column_choice(_("all links count alike"), weight="")])


def _rate_alike(columns: list[Floats]) -> bool:
    """Whether columns hold small ratings and take turns, as kinds do: each has gaps, but hardly any row is blank."""
    ratings = np.array(columns)
    small = (np.abs(ratings) <= 10).all() and (ratings % 0.5 == 0).all()
    return bool(
        small and (ratings == 0).any(axis=1).all() and ratings.any(axis=0).mean() >= 0.9 and len(columns) > 1
    )


def _ratings(sheet: Sheet, header: str) -> Floats | None:
    """A column's numbers or marks. None for words, row numbers, or one value throughout."""
    cells = pl.Series(sheet.sample(header), dtype=pl.String)
    plain = (
        all(kind_of(cell) in ("number", "tick", "blank") for cell in cells) or not to_flags(cells).has_nulls()
    )
    coded = all(cell.casefold() in STRENGTHS or (len(cell) <= 2 and names_a_kind(header)) for cell in cells)
    if not len(cells) or not (plain or coded) or sheet.raw_headers[sheet.headers.index(header)] is None:
        return None
    text = sheet.text(header)
    marks = read_marks(sheet, header, text.drop_nulls().unique(maintain_order=True))
    values = (
        text.replace_strict({t: float(sum(m.values())) for t, m in marks.items()}, default=0.0)
        .fill_null(0)
        .to_numpy()
    )
    distinct = len(np.unique(values))
    numbers_rows = distinct == len(values) and (
        header == sheet.headers[0] or values.min() >= 100 or len(values) > 10
    )
    numbers_rows &= bool((values == values.round()).all())
    return values if names_a_kind(header) or (distinct > 1 and not numbers_rows) else None
