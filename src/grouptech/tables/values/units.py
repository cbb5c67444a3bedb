"""Units of measure, however a file spells them."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from grouptech.tables.values.chinese import simplified


class Unit(NamedTuple):
    quantity: str
    symbol: str
    factor: float | None
    """Its size in the quantity's first unit; None where no factor converts it."""


_SPELLINGS: dict[str, dict[str, float | None]] = {
    "temperature": {
        "°C c degc degreecelsius gradcelsius celsius 度": None,
        "°F f degf fahrenheit": None,
        "K kelvin": None,
    },
    "mass": {
        "kg kgm kilogram kilogramm kilogm 千克 公斤": 1,
        "g gm gram gramm 克": 1e-3,
        "mg milligram milligm 毫克": 1e-6,
        "μg ug": 1e-9,
        "t tonne ton 吨": 1000,
        "lb pound": 0.45359237,
        "oz ounce": 0.028349523,
    },
    "volume": {
        "l ltr litre liter 升": 1,
        "ml millil millilitre milliliter 毫升": 1e-3,
        "hl": 100,
        "kl kilolitre kiloliter": 1000,
        "m3": 1000,
        "gal gallon": 3.785411784,
    },
    "time": {
        "s sec second sek sekunde sekunden 秒": 1,
        "min minute minuten 分钟": 60,
        "h hr hour hur std stunde stunden 小时": 3600,
        "d day tag tage tagen 天": 86_400,
        "wk week woche wochen": 604_800,
        "ms millisecond 毫秒": 1e-3,
        "cmin centiminute": 0.6,
        "TMU": 0.036,
    },
    "pressure": {
        "bar": 1,
        "mbar": 1e-3,
        "psi": 0.0689476,
        "atm": 1.01325,
        "Pa": 1e-5,
        "kPa": 0.01,
        "MPa": 10,
    },
    "speed": {"rpm r/min 1/min u/min revpermin umdrehungenprominute": 1, "Hz": 60},
    "share": {"% wt% percent prozent": 1, "ppm": 1e-4, "ppb": 1e-7, "g/l": None, "mg/l": None},
    "length": {
        "mm 毫米": 1,
        "cm 厘米": 10,
        "m metre meter 米": 1000,
        "ft foot feet 英尺": 304.8,
        "inch inches": 25.4,
        "μm um": 1e-3,
        "nm": 1e-6,
    },
    "flow": {"l/h lperhr literprostunde": 1, "l/min": 60, "m3/h": 1000, "kg/h": None},
    "count": {"pcs pc piece ea each stk stück 个 件 只": 1},
}
_UNITS = {
    name.lower(): Unit(quantity, names.split()[0], factor)
    for quantity, units in _SPELLINGS.items()
    for names, factor in units.items()
    for name in names.split()
}
# UN/CEFACT Recommendation 20, as symbols. Elsewhere than as a unit, P1 is a pump.
_CODED = """
    GRM=g MGM=mg MC=μg TNE=t LBR=lb ONZ=oz MLT=ml CMQ=ml DMQ=l HLT=hl K6=kl MTQ=m3 GLL=gal CEL=°C FAH=°F KEL=K
    MBR=mbar A97=mbar PAL=Pa PS=psi M46=rpm C94=rpm RPS=Hz HTZ=Hz P1=% 59=ppm 61=ppb GL=g/l M1=mg/l MMT=mm
    CMT=cm MTR=m 4H=μm C45=nm E32=l/h L2=l/min MQH=m3/h E93=kg/h C62=pcs H87=pcs PCE=pcs
"""
_CODES = dict(entry.split("=") for entry in _CODED.split())
# Degrees as the size of one in kelvin, and where the scale begins.
_DEGREES = {"K": (1, 0), "°C": (1, 273.15), "°F": (5 / 9, 459.67)}
# A lone letter, but for a small g, is more often a name, as in "Impurity L" and "Pump C"; and min a minimum.
_IN_HEADER = re.compile(
    r"\s*[(\[（]([^()\[\]（）]+)[)\]）]$|(?:[_ ]|/(?=k?g$))((?!min\b)[^\s_:]{2,}|g|%)(?=:|$)"
)

HOURS_IN = {unit.symbol: (unit.factor or 0) / 3600 for unit in _UNITS.values() if unit.quantity == "time"}
_TIMES = {
    name: unit.symbol for name, unit in _UNITS.items() if unit.symbol in HOURS_IN and name not in ("std", "d")
}
# Inside a longer text these mean other things, as in "Std time" and 时间.
_TIMES_ALONE = {"m": "min", "分": "min", "std": "h", "d": "d", "日": "d", "时": "h", "時": "h"}
TIME_WORD = re.compile(
    "|".join(rf"(?<![a-z]){name}s?(?![a-z])" if name.isascii() else name for name in _TIMES)
    + rf"|(?:^|(?<=[(\[]))(?:{'|'.join(_TIMES_ALONE)})(?=\.?\s*(?:$|[)\]/]))"
)


@lru_cache(maxsize=4096)
def words_of(header: str) -> str:
    """`runTime_min` as `run time min`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", unicodedata.normalize("NFKC", header[:200]))
    return simplified(re.sub(r"(?<=\w)\(", " (", spaced).casefold())


def time_unit_in(text: str) -> str | None:
    """The key in `HOURS_IN` of the unit that a header or a cell names."""
    words = TIME_WORD.findall(words_of(text))
    units = [(_TIMES_ALONE.get(word) or _TIMES.get(word) or _TIMES[word[:-1]], len(word)) for word in words]
    # "Minutes a day" are minutes, and "Hour(s)" is not seconds.
    return max(units, key=lambda unit: (HOURS_IN[unit[0]] <= 1, unit[1]))[0] if units else None


def unit_named(text: str) -> Unit | None:
    """The unit that a symbol, a word or an ontology's address stands for."""
    word = re.split("[/#]", text)[-1] if "://" in text else text
    key = re.sub(r"[\s_.-]", "", simplified(unicodedata.normalize("NFKC", word).lower()))
    return _UNITS.get(key) or (_UNITS.get(key.removesuffix("s")) if len(key) > 2 else None)


def stated_unit(text: str) -> Unit | None:
    """The unit in a place that holds nothing but units, where it may also be a UN/CEFACT code."""
    return unit_named(text) or unit_named(_CODES.get(text.strip().upper(), ""))


def converted(value: float, unit: Unit, wanted: Unit) -> float | None:
    """The value in the wanted unit, if there is a way."""
    if unit == wanted:
        return value
    if unit.symbol in _DEGREES and wanted.symbol in _DEGREES:
        (size, zero), (wanted_size, wanted_zero) = _DEGREES[unit.symbol], _DEGREES[wanted.symbol]
        return round((value + zero) * size / wanted_size - wanted_zero, 9)
    if unit.quantity == wanted.quantity and unit.factor and wanted.factor:
        return value * unit.factor / wanted.factor
    return None


def same_unit(first: str, second: str) -> bool:
    return (unit_named(first) or first.lower()) == (unit_named(second) or second.lower())


def header_unit(header: str) -> tuple[str, Unit | None]:
    """`Resin (kg)` and `resin_kg` as the name and the unit. In `malt_kg:Amber` the unit precedes the name."""
    for found in _IN_HEADER.finditer(header):
        if found.start() and (unit := unit_named(found[1] or found[2])):
            return header[: found.start()] + header[found.end() :], unit
    return header, None
