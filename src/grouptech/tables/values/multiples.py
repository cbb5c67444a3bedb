"""Headers whose figures are in thousands, as `Volume (k units)` and `年销量(万台)`, or for a thousand pieces."""

import re

from grouptech.tables.values.units import words_of

# For each multiple, its English and German words and then its Chinese one.
MULTIPLES = {
    1_000: ("k|thousands?|tsd|tausend", "千"),
    10_000: ("wan", "万"),
    1_000_000: ("millions?|millionen|mio", "百万"),
}
_PIECES = r"(?:units?|pcs?|pieces?|parts|sets|ea|stück|stk)\b|[台件个只套支根片辆]"
_MONEY = r"[$€£¥]|(?:usd|eur|euros?|gbp|chf|cny|rmb|yuan|dollars?)\b|[美欧日]?元"
_THING = rf"\.? ?(?:{_PIECES}|{_MONEY})"
_POWER = r"1(?:[,.' ]?0){2,6}(?!\d)"
_SPELT = "|".join(words for words, _chinese in MULTIPLES.values()).removeprefix("k|")
_MULTIPLE = re.compile(
    "|".join(
        [
            # A letter or a number may be a kelvin, a metre or a plant, so it needs something to count.
            rf"(?<![a-z\d])(?:10+ ?)?(?:[km]|mn)(?={_THING})|(?<![a-z\d]){_POWER}(?={_THING})",
            r"(?<![a-z])t(?=€|eur\b|chf\b)|(?<=[$€£¥])[km]\b",
            rf"(?:(?<=[(\[/])|(?<=\bin )|(?<=\bper )|(?<=\bpro )|(?<=\bje ))(?:(?:10+)?k|{_POWER})s?(?=\s*(?:$|[)\]/]))",
            rf"(?:(?<![a-z])x|[×*]) ?{_POWER}|(?<![\d,.])['’]?000'?s?(?![\d,.])|\b(?:{_SPELT})\b",
            # Not 千克 or 万向节.
            rf"(?:[十百千]?万|[百千亿])(?={_THING}|\s*(?:$|[)\]/]))",
        ]
    )
)
_SIZES = {"m|mn": 10**6, "t|['’]?000'?": 1000, "十万": 10**5, "千万": 10**7, "亿": 10**8, "百": 100} | {
    "|".join(words): size for size, words in MULTIPLES.items()
}
_RAISED = str.maketrans({"³": "^3", "⁴": "^4", "⁶": "^6"})
_PRICE = re.compile(rf"cost|price|preis|kosten|价|成本|{_MONEY}")


def multiple_in(header: str) -> float:
    """What a header's figures must be multiplied by: 1000 for `k€`, and 0.001 for `Price per 1000`."""
    words, factor = _words(header), 1.0
    for found in _MULTIPLE.finditer(words):
        before, after = words[: found.start()].rstrip(), words[found.end() :]
        # 销量/万台 is in ten thousands, but 元/千件 is for a thousand.
        is_price = before.endswith("/") and _PRICE.search(before) and not re.match(rf" ?(?:{_MONEY})", after)
        divides = is_price or re.search(r"(?:\b(?:per|pro|je)|每)$", before)
        factor *= _size(found[0]) ** (-1 if divides else 1)
    return factor


def without_multiple(header: str) -> str:
    """`Volume in k units` as `volume`."""
    pattern = rf"(?:\b(?:in|per|pro|je) |每)?(?:{_MULTIPLE.pattern})(?:{_THING})?"
    return re.sub(pattern, " ", _words(header))


def multiple_apart(text: str) -> tuple[float, str]:
    """`kUSD per cell` as 1000 and `usd per cell`. A text that is for a thousand pieces is left whole."""
    factor = multiple_in(text)
    return (factor, _MULTIPLE.sub(" ", _words(text))) if factor > 1 else (1, text)


def names_money(header: str) -> bool:
    return bool(_PRICE.search(_words(header)))


def _words(header: str) -> str:
    return re.sub(r"10\^(\d)", lambda power: "1" + "0" * int(power[1]), words_of(header.translate(_RAISED)))


def _size(text: str) -> float:
    if re.match(rf"[x×* ]*{_POWER}s?$", text):
        return int(re.sub(r"\D", "", text))
    word = re.sub(r"^10+ ?", "", text)
    times = text.removesuffix(word)
    return int(times or 1) * next(
        size for words, size in _SIZES.items() if re.fullmatch(f"(?:{words})s?", word)
    )
