"""Amounts in thousands or 万元: what a heading says of them, and the question where the result is absurd."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _
from grouptech.studies.business_case.assumptions import ITEMS, PRICE_LEVELS
from grouptech.studies.business_case.inputs.cost_words import words_in
from grouptech.tables import header_key

_SIZES = (1, 1000, 10_000, 1_000_000)
_NO_UNIT = re.compile(
    # A title may quote a sum, such as "Budget $250k" or "投资80万元", or count pieces.
    r"(?<![\d,.'’])(?!(?:1[,.' ]?000(?:[,.' ]?000)?|10[, ]?000|10k) ?(?:[$€£¥元]|usd|eur|gbp|chf|cny|rmb|yuan))"
    r"(?:[1-9]|0[.,])[\d,.]* ?(?:(?:k|mn?|million|thousand)\b|[十百千]?万|千|亿)?"
    r"|[万千][台件个只套]|(?:thousands?|\bk|000s?) (?:of )?(?:units|pcs|pieces|parts)"
)
_TOO_LARGE = 100
"""Times an item's usual size."""


def stated_multiple(text: str, *, of_money: bool = True) -> float | None:
    """1000 for "all in £'000", 1 for "Running costs (£)", and None for a heading that names no unit.

    Unless the heading is known to be `of_money`, it must name a currency.
    """
    words = words_in(_NO_UNIT.sub(" ", unicodedata.normalize("NFKC", text).casefold()), prose=True)
    if words.currencies or (words.multiple > 1 and of_money):
        return words.multiple
    return None


def first_stated(headings: Iterable[str | None], *, of_money: bool = True) -> float | None:
    """What the nearest heading says; they come from the nearest to the farthest."""
    stated = (stated_multiple(heading or "", of_money=of_money) for heading in headings)
    return next(filter(None, stated), None)


class Multiples:
    """What the user said with --multiple, for lines and for columns."""

    def __init__(self, said: Mapping[str, str]) -> None:
        self._unused = {header_key(label): label for label in said}
        self._sizes = {}
        for label, size in said.items():
            if not re.fullmatch("10{0,9}", digits := size.replace(",", "")):
                message = _('--multiple has "{value}", but must be 1, 1000, 10000 or the like.', value=size)
                raise InputError(message, option="multiple")
            self._sizes[header_key(label)] = float(digits)

    def of(self, label: str) -> float | None:
        self._unused.pop(header_key(label), None)
        return self._sizes.get(header_key(label))

    def require_used(self) -> None:
        for label in self._unused.values():
            message = _('--multiple names "{label}", which is no line or column of money.', label=label)
            raise InputError(message, option="multiple")


def is_absurd(key: str, amount: float, currency: str, *, inherited: bool) -> bool:
    """Too small for any shop; or too large, where a heading's multiple may not have been meant for it."""
    item = ITEMS[key]
    most = _TOO_LARGE * item.usual * PRICE_LEVELS.get(currency, 100)
    return 0 < amount < item.least or (inherited and amount > most)


def doubt(label: str, key: str, typed: float, read: float, currency: str) -> tuple[str, list[Choice]]:
    """The question about an absurd amount. `typed` is what it comes to without any multiple."""
    item, now = ITEMS[key], round(read / typed)
    sizes = [
        size
        for size in _SIZES
        if size != now
        and (size != 10_000 or currency == "¥")
        and (size == 1 or not is_absurd(key, typed * size, currency, inherited=True))
    ]
    usual = item.usual * PRICE_LEVELS.get(currency, 1)
    sizes.sort(key=lambda size: max(typed * size / usual, usual / (typed * size)))

    def spoken(amount: float) -> str:
        return f"{currency}{' ' * currency.isalpha()}{amount:,.10g} {_(item.unit)}"

    problem = _(
        '"{label}" comes to {amount}, which is unlikely for "{title}". What is meant?',
        label=label,
        amount=spoken(read),
        title=_(item.title),
    )
    # An equals sign would end the name.
    name = label.replace("=", " ")
    return problem, [Choice(spoken(typed * size), {"multiple": f"{name}={size}"}) for size in [*sizes, now]]
