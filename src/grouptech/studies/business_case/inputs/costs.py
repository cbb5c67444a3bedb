"""From lines of costs, as people type them, to the assumptions of the money model."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import N_, _, catalogue, listing, note
from grouptech.studies.business_case.assumptions import ITEMS, PRICE_LEVELS, Assumptions
from grouptech.studies.business_case.inputs.cost_sheet import Line
from grouptech.studies.business_case.inputs.cost_words import item_titled, words_in
from grouptech.studies.business_case.inputs.thousands import Multiples, doubt, is_absurd
from grouptech.tables import header_key
from grouptech.tables.grid import UNCALCULATED
from grouptech.tables.settings import INSPECTED
from grouptech.tables.values.multiples import multiple_apart
from grouptech.tables.values.numbers import MISSING

IGNORE = "ignore"
MOST_SETUP_SAVING = 0.95
_CURRENCY = {"currency", "währung", "币种", "货币", "货币单位"}
_OPEN = {*MISSING, "", "tbd", "tbc", "unknown", "待定", "未知"}
_ESTIMATE = re.compile(r"(?i)assum|estimat|guess|placeholder|假设|假定|估|暂定")
_OURS = ("assumed", catalogue("zh").gettext("assumed"))
"""How a saved workbook marks what nobody gave."""
_INSTEAD = {"move_total": "move_cost", "shutdown_days": "days_lost"}
"""A sum for the whole conversion takes the place of the figure for each machine, which would count it twice."""


class _Entry(NamedTuple):
    key: str
    typed: float
    """In the item's own unit, but before any multiple."""
    multiple: float
    settled: bool
    """The user gave the multiple, or typed the amount as an option."""
    line: Line

    @property
    def value(self) -> float:
        return self.typed * self.multiple


def assumptions_of(
    sheet: Sequence[Line],
    options: Sequence[Line],
    meanings: Mapping[str, str],
    multiples: Multiples,
    part_cost: float | None = None,
) -> Assumptions:
    """The options outrank the sheet. `part_cost` is a better guess than the usual one, if there is any."""
    lines = [*sheet, *options]
    said, currency = _checked(meanings, lines), currency_of(lines)
    found: dict[str, list[_Entry]] = {}
    questions: list[InputError] = []
    for group in (sheet, options):
        entries: list[_Entry] = []
        for line in group:
            try:
                entries += filter(None, [_entry(line, said, multiples)])
            except InputError as question:
                questions.append(question)
        found |= {entry.key: [other for other in entries if other.key == entry.key] for entry in entries}
    _ask([*questions, *(question for entries in found.values() for question in _doubts(entries, currency))])
    given = {key: _total(entries) for key, entries in found.items()}
    level = PRICE_LEVELS.get(currency, 1)
    values = {key: item.assumed * (level if item.kind == "money" else 1.0) for key, item in ITEMS.items()}
    values |= {"part_cost": part_cost} if part_cost else {}
    values |= {"trip_minutes": ITEMS["trip_minutes"].usual} if given.get("handling_rate") else {}
    values |= {each: 0.0 for whole, each in _INSTEAD.items() if given.get(whole)} | given
    if given.get("shutdown_days") and "day_cost" not in given:
        raise found["shutdown_days"][0].line.error(
            _("with the days lost in all, give the cost of one lost day too.")
        )
    if given.get("trip_cost") and values["trip_minutes"]:
        note(
            _(
                "The cost of a trip includes its driver's time, so the minutes for a trip are not counted again."
            )
        )
    used = [(key, entry.line) for key, entries in found.items() for entry in entries]
    ours = {key for key, line in used if line.source.strip() in _OURS and item_titled(line.label)}
    theirs = frozenset(key for key, line in used if _ESTIMATE.search(line.source)) - ours
    replaced = {each for whole, each in _INSTEAD.items() if given.get(whole)}
    missing = frozenset(ITEMS.keys() - given.keys() - replaced)
    return Assumptions(values, missing | ours | theirs, currency, theirs)


def _ask(questions: list[InputError]) -> None:
    """All at once, a line each. An inspection goes through them one by one, and lists them itself."""
    if questions:
        first, *others = sorted(questions, key=lambda question: question.row or 0)
        if INSPECTED.get() is None:
            first.args = ("\n".join(map(str, [first, *others])),)
        raise first


def _doubts(entries: list[_Entry], currency: str) -> list[InputError]:
    """A small line among several that add up is no surprise, but a small total is."""
    key, questions = entries[0].key, []
    total = sum(entry.value for entry in entries)
    for _key, typed, multiple, settled, line in entries:
        inherited = multiple > 1 and line.inherited > 1
        too_large = typed * multiple > ITEMS[key].least and is_absurd(
            key, typed * multiple, currency, inherited=inherited
        )
        if typed and not settled and (too_large or total < ITEMS[key].least):
            problem, choices = doubt(line.label, key, typed, typed * multiple, currency)
            questions.append(line.error(problem, *choices))
    return questions


def setup_saving_among(lines: Sequence[Line]) -> tuple[float | None, list[Line]]:
    """The share of a setup that the costs say is saved, which is the simulation's to use; and the other lines."""
    shares, others = [], []
    for line in lines:
        words = words_in(line.text)
        if (
            line.number is None
            or not words.is_setup_saving
            or not ("share" in words.notions or line.number < 1)
        ):
            others.append(line)
            continue
        shares.append(line.number / 100 if "%" in line.rest or line.number >= 1 else line.number)
        if not 0 <= shares[-1] <= MOST_SETUP_SAVING or shares[-1] != shares[0]:
            problem = _(
                "give one share of a setup that is saved, from 0 to {limit:.0%}.", limit=MOST_SETUP_SAVING
            )
            raise line.error(problem)
        if line.sheet is not None:
            line.sheet.understood(line.heading or line.label, {line.label: N_("Setup saved within a family")})
    return next(iter(shares), None), others


def _checked(meanings: Mapping[str, str], lines: Sequence[Line]) -> dict[str, str]:
    labels, said = {header_key(line.label) for line in lines}, {}
    for label, meaning in meanings.items():
        key = IGNORE if meaning.lower() in (IGNORE, "忽略") else item_titled(meaning)
        if key is None:
            message = _(
                '--meaning has "{value}", but the meanings are: {keys}.',
                value=meaning,
                keys=listing([*ITEMS, IGNORE], 40),
            )
            raise InputError(message, option="meaning")
        if header_key(label) not in labels:
            raise InputError(
                _('--meaning names "{label}", which is no line of the costs.', label=label), option="meaning"
            )
        said[header_key(label)] = key
    return said


def _entry(line: Line, said: Mapping[str, str], multiples: Multiples) -> _Entry | None:
    label, words = line.label, words_in(line.text)
    if header_key(label) in _CURRENCY:
        return None
    if UNCALCULATED in line.words:
        raise line.error(
            _(
                "{header} is a formula without a stored value. Open the workbook in Excel and save it.",
                header=label,
            )
        )
    fitting = words.items()
    key = said.get(header_key(label)) or item_titled(label) or (fitting[0] if len(fitting) == 1 else None)
    if key == IGNORE:
        line.leave_out(_("ignored, as you said"))
        note(_('"{label}" is in no figure, as you said.', label=label))
        return None
    if line.number is None and line.rest.lower() in _OPEN:
        line.leave_out(_("no value"))
        if key or line.words.strip("| "):
            note(_('"{label}" has no value, so it is taken as not given.', label=label))
        return None
    if not label:
        raise line.error(_("this value has no name beside it."))
    if (key and line.number is None) or re.search(r"(?<![mt])\d", multiple_apart(line.words)[1]):
        raise line.error(_('"{label}" needs one number as its value.', label=label))
    if key is None:
        raise _question(line, fitting or words.nearest())
    entry = _valued(line, key, multiples)
    if line.sheet is not None:
        line.sheet.understood(line.heading or label, {label: ITEMS[key].title})
    return entry


def _question(line: Line, likely: list[str]) -> InputError:
    words = words_in(line.text)
    general = ["project_cost", "running_cost", "other_saving"] * ("share" not in words.notions)
    keys = [key for key in dict.fromkeys([*likely[:3], *general]) if words.factor(key) is not None]
    # An equals sign would end the name.
    name = line.label.replace("=", " ")
    choices = [Choice(_(ITEMS[key].title), {"meaning": f"{name}={key}"}) for key in keys]
    choices.append(Choice(_("leave it out"), {"meaning": f"{name}={IGNORE}"}))
    return line.error(_('what is "{label}"?', label=line.label), *choices)


def _valued(line: Line, key: str, multiples: Multiples) -> _Entry:
    item, around = ITEMS[key], words_in(line.words)
    own_title = item_titled(line.label) == key
    words = around if own_title else words_in(line.text)
    factor, percent = words.factor(key), item.kind in ("share", "rate")
    wanted = {"label": line.label, "title": _(item.title), "unit": "%" if percent else _(item.unit)}
    foreign = ("share" in words.notions and not percent) or (around.currencies and item.kind != "money")
    if factor is None or foreign or around.unknown or re.search(r"(?i)(?:per|/|每)\s*\d", line.label):
        raise line.error(
            _('"{label}" is read as "{title}", but is in another unit. Give it as: {unit}.', **wanted)
        )
    value = line.number or 0.0
    if percent and ("%" in line.rest or value > 1 or (value == 1 and item.kind == "rate")):
        value /= 100
    value *= factor
    said = multiples.of(line.label) if item.kind == "money" else 1
    multiple = said or words_in(line.text).multiple * line.inherited
    # An amount that a heading made too large is asked about instead.
    checked = value * (multiple if said or line.inherited == 1 else 1)
    if not 0 <= checked <= item.most or (key == "years" and not value):
        limit = f"{item.most:.0%}" if percent else f"{item.most:,.0f} {_(item.unit)}"
        raise line.error(
            _('"{label}" is read as "{title}", which must be between 0 and {limit}.', limit=limit, **wanted)
        )
    if factor != 1:
        note(_('"{label}" was multiplied by {factor:.4g} to make it: {unit}.', factor=factor, **wanted))
    if not said and line.inherited > 1:
        note(
            _(
                "Amounts without a currency of their own were multiplied by {factor:,.0f}.",
                factor=line.inherited,
            )
        )
    return _Entry(key, value, multiple, bool(said) or line.sheet is None, line)


def _total(entries: list[_Entry]) -> float:
    first, last = entries[0], entries[-1]
    labels = [entry.line.label for entry in entries]
    if ITEMS[first.key].adds_up and len({*map(header_key, labels)}) == len(labels):
        if len(labels) > 1:
            note(
                _(
                    "{title} is the sum of: {labels}.",
                    title=_(ITEMS[first.key].title),
                    labels=listing(labels, 12),
                )
            )
        return sum(entry.value for entry in entries)
    if len({entry.value for entry in entries}) > 1:
        problem = _(
            '{labels} each give "{title}". Keep one.', labels=listing(labels), title=_(ITEMS[first.key].title)
        )
        raise last.line.error(problem)
    return first.value


def currency_of(lines: Sequence[Line]) -> str:
    found: dict[str, Line] = {}
    for line in lines:
        signs = words_in(f"{line.text} | {line.heading}").currencies
        if header_key(line.label) in _CURRENCY and not signs:
            signs = frozenset(line.words.replace("|", " ").upper().split()[:1])
        found |= dict.fromkeys(signs, line)
    for line in lines if not found else ():
        found |= dict.fromkeys(words_in(line.title).currencies, line)
    if "JPY" in found:
        found.pop("¥", None)
    if len(found) > 1:
        raise [*found.values()][-1].error(
            _("the costs are in {signs}. Give them all in one currency.", signs=listing(sorted(found)))
        )
    chinese = any(re.search("[\u4e00-\u9fff]", line.label) for line in lines)
    return next(iter(found), "¥" * chinese)
