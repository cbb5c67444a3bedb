"""What a line of costs means. Every word of it must be known and must fit: one that is left over is a question."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from grouptech.core.messages import catalogue
from grouptech.studies.business_case.assumptions import ITEMS
from grouptech.tables import header_key
from grouptech.tables.values.multiples import MULTIPLES, multiple_apart

# For each notion, its English words and then its Chinese ones. The longest match wins.
_NOTIONS = {
    "": (
        "of|an?|the|for|in|on|to|and|or|that|is|are|as|be|becomes?|average|avg|mean|typical|standard|fully|loaded|"
        "burdened|direct|production|output|incl|including|overheads?|"
        "material|internal|shop|other|extra|additional|estimated",
        "的|平均|均|标准|直接|生产|产能|物料|内部|其他|其它|额外|新增|可|能|及|与|和|或|预计",
    ),
    "money": ("costs?|rates?|charges?|expenses?|fees?|value|amount", "成本|费用|费率|费|金额|价值|率"),
    "money price": ("prices?", "价格|单价"),
    "money margin": ("margin|contribution|profit", "损失|毛利"),
    "span": ("time|period|number", "时间|数"),
    "limit": ("required|target|max|maximum|limit", "要求|目标|最长|上限"),
    "each": ("per|each|one|/", "每个?|单个?|/个?"),
    "once": ("once|one off|one time", "一次性"),
    "total": ("total|in all|lump sum|overall", "总计?|合计|全部|共"),
    "share": ("%|percent|percentage|pct|share|fraction", "比例|比率|占比|百分比"),
    "share factor": ("factor", "系数"),
    "setup": ("set ?ups?|change ?overs?", "换型|换模|换线|准备"),
    "move": (
        r"relocat\w+|rigging|moves?|movements?|moved|moving|reinstall\w*",
        "搬迁|移机|搬移|迁移|移位|移动|搬动",
    ),
    "machine": ("machines?|equipment", "设备|机床|机器"),
    "machine each": ("a machine", "[每单一/]台"),
    "cell": ("cells?", "单元"),
    "cell each": ("a cell", "每单元"),
    "lost": ("lost|loss|downtime|down|shutdown|stoppage", "停产|停机|停工"),
    "buy": ("new|purchases?|purchased|buy|bought", "购置|新购|采购|购买|新"),
    "works": (
        r"training|tooling|fixtures|consult\w+|engineering|project|management|installation|utilities|"
        r"(?:re|dis)connect\w*|commissioning",
        "培训|工装|夹具|咨询|项目|管理|安装|调试|建设|改造",
    ),
    "contingency": ("contingency", "不可预见|预备"),
    "handling": (
        "handling|fork ?lifts?|(?:fork|lift|reach) ?trucks?|flt|transport|transportation|travel|truck",
        "搬运|叉车|运输|转运|物流",
    ),
    "trip": ("trips?", "次|趟"),
    "labour": ("labou?r|operators?|workers?|wages?|setters?", "人工|人力|工资|操作工|工人|工时|人"),
    "labour hour each": ("man hour", "时薪"),
    "saving": (
        "savings?|saved|freed|released|gains?|benefits?|reduction",
        "节省|节约|腾出|释放|收益|缩短|减少",
    ),
    "cash": (r"cash|cashable|redeploy\w*|sublet|reused", "变现|转为现金|现金"),
    "realised": (r"reali[sz]ation|reali[sz]ed|comes? true", "实现|兑现"),
    "part": ("parts?|pieces?|pcs?|units?|items?", "零件|产品|件|单位"),
    "stock": ("inventory|stock|wip|work in progress|work in process", "库存|存货|在制品"),
    "carry": ("carrying|holding|carry", "持有|保管|资金占用"),
    "completion": ("completion|complete", "完工程度|完工"),
    "floor": ("floor|floorspace|space|rent|rental|area", "场地|厂房|面积|租金|占地|车间"),
    "running": ("running|recurring|maintenance", "运行|运营|维护|保养"),
    "discount": (
        "discount|wacc|cost of capital|hurdle|interest",
        "折现|贴现|资金成本|资本成本|基准收益|利率",
    ),
    "horizon": (
        "horizon|life|lifetime|evaluation|analysis|appraisal|planning|npv",
        "年限|评估期?|评价期?|测算期?|计算期|分析期|寿命|周期",
    ),
    "payback": ("payback|pay back", "回收期|投资回收期"),
    "year": ("years?|yrs?|yearly|annual|annually|annum|p a|pa", "年度?"),
    "month": ("months?|monthly|mo", "个?月"),
    "week": ("weeks?|weekly", "周"),
    "day": ("day|daily", "[每/·][天日]|日"),
    "days": ("days|working days", "天|工作日"),
    "shift": ("shifts?", "班次?"),
    "hour": ("hours?|hrs?|h", "小时|时"),
    "hour each": ("hourly|an hour", "每小时"),
    "minute": ("minutes?|mins?", "分钟"),
    "km": ("kms?|kilomet(?:er|re)s?", "公里|千米"),
    "metre": ("m|met(?:er|re)s?", "米"),
    "mile": ("miles?", "英里"),
    "foot": ("ft|foot|feet", "英尺"),
    "m2": ("m2|sqm|sq m|square met(?:er|re)s?", "平方米?|平米"),
    "ft2": ("ft2|sqft|sq ft|square f(?:oo|ee)t", "平方英尺"),
    **{str(size): words for size, words in MULTIPLES.items()},
    "$": (r"\$|usd|dollars?|cad|aud", "美元"),
    "€": ("€|eur|euros?", "欧元"),
    "£": ("£|gbp|pounds?", "英镑"),
    "¥": ("¥|cny|rmb|yuan", "元|人民币"),
    "CHF": ("chf", "瑞士法郎"),
    "₹": ("₹|inr|rs|rupees?", "卢比"),
    "JPY": ("jpy|yen", "日元"),
}
_CURRENCIES = frozenset(["$", "€", "£", "¥", "CHF", "₹", "JPY"])
_MULTIPLES = frozenset(map(str, MULTIPLES))
_YEARLY, _IN_YEARS = {"year": 1, "month": 12, "week": 52}, {"year": 1, "month": 1 / 12}
_IN_DAYS = {"days": 1, "day": 1, "week": 5, "hour": 1 / 8}


class _Wording(NamedTuple):
    needs: str
    """The notions that a line must have: a slash is "or", and a comma parts whole alternatives."""
    allows: str = ""
    units: Mapping[str, float] = {}
    """What the value is multiplied by, for each unit that it may come in."""


_WORDINGS = {
    "move_cost": _Wording("move machine each", "money price once works"),
    "move_total": _Wording("move total", "machine money once works"),
    "days_lost": _Wording("lost each machine/move days/week/hour", "move machine span", _IN_DAYS),
    "shutdown_days": _Wording("lost total days/week/hour", "move span", _IN_DAYS),
    "day_cost": _Wording("lost money day/hour", "each machine move margin", {"day": 1, "days": 1, "hour": 8}),
    "machine_price": _Wording("buy machine each", "money price"),
    "cell_cost": _Wording("cell each", "money once works"),
    "project_cost": _Wording("works, once money", "money once works"),
    "contingency": _Wording("contingency", "money share factor"),
    "trip_cost": _Wording("trip money, handling move each money", "each handling price"),
    "km_cost": _Wording(
        "km/metre/mile/foot money",
        "each handling price",
        {"km": 1, "metre": 1000, "mile": 1 / 1.609344, "foot": 1000 / 0.3048},
    ),
    "trip_minutes": _Wording("trip minute", "each handling span", {"minute": 1, "hour": 60}),
    "handling_rate": _Wording("handling money hour", "each price labour", {"hour": 1}),
    "labour_rate": _Wording("labour money, labour each hour", "each money price", {"hour": 1, "minute": 60}),
    "cash_share": _Wording("labour/hour cash", "share factor saving labour money", {"hour": 1}),
    "part_cost": _Wording("part money", "each"),
    "completion": _Wording("completion", "stock share factor money"),
    "carrying_rate": _Wording("carry", "stock money share each", _YEARLY),
    "floor_rate": _Wording(
        "floor m2/ft2", "money price each", {"m2": 1, "ft2": 0.3048**-2, "day": 365, "days": 365, **_YEARLY}
    ),
    "floor_share": _Wording("floor cash", "share saving money"),
    "other_saving": _Wording("saving year/month", "money each", _YEARLY),
    "running_cost": _Wording("running year/month", "money each", _YEARLY),
    "realised": _Wording("realised", "saving share factor money"),
    "discount_rate": _Wording("discount", "money share each limit", {"year": 1}),
    "years": _Wording("horizon, year", "works span", _IN_YEARS),
    "max_payback": _Wording("payback", "span limit", _IN_YEARS),
}
_UNITS = frozenset(["shift", *(unit for wording in _WORDINGS.values() for unit in wording.units)])


class Words(NamedTuple):
    notions: frozenset[str]
    unknown: bool
    multiple: float

    @property
    def currencies(self) -> frozenset[str]:
        return self.notions & _CURRENCIES

    def factor(self, key: str) -> float | None:
        """What turns a value in these units into the item's own, or None if they do not suit it."""
        units, factor = _WORDINGS[key].units, 1.0
        for unit in self.notions & _UNITS:
            if unit not in units:
                return None
            factor *= units[unit]
        return factor

    def items(self) -> list[str]:
        """The items that these words can mean."""
        return [] if self.unknown else [key for key in ITEMS if self._misfit(key) == 0]

    @property
    def is_unit(self) -> bool:
        telling = self.notions & {"each", "total", *_UNITS, *_CURRENCIES}
        return not self.unknown and (bool(telling) or self.multiple > 1)

    @property
    def is_setup_saving(self) -> bool:
        return not self.unknown and self.notions - {"share", "span", "money", "cell"} == {"setup", "saving"}

    def nearest(self) -> list[str]:
        """The items that share a telling word with these, the likeliest first."""
        telling = self.notions - {"money", "each", "year", "share"}
        near = [key for key in ITEMS if telling & {*re.findall(r"\w+", _WORDINGS[key].needs)}]
        return sorted(near, key=self._misfit)

    def _misfit(self, key: str) -> int:
        """How many notions are missing or too many."""
        needs, allows, units = _WORDINGS[key]
        said = (self.notions - _CURRENCIES) | ({"money"} if self.currencies else set())
        ways = [[set(need.split("/")) for need in way.split()] for way in needs.split(",")]
        return min(
            sum(not need & said for need in way) + len(said.difference(allows.split(), units, *way))
            for way in ways
        )


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [
        (notion, re.compile(word if not word[0].isalpha() or not word.isascii() else rf"{word}(?![a-z])"))
        for notion, languages in _NOTIONS.items()
        for word in re.split(r"\|(?![^(]*\))", "|".join(languages))
    ]


def words_in(text: str, *, prose: bool = False) -> Words:
    """In `prose`, a lone k or 万 may be part of a name."""
    multiple, text = multiple_apart(text[:300])
    rest = re.sub(r"[^\w/%$€£¥₹·]+|_", " ", unicodedata.normalize("NFKC", text).casefold())
    notions, unknown = set[str](), False
    while rest := rest.lstrip():
        found = [(match.end(), notion) for notion, pattern in _patterns() if (match := pattern.match(rest))]
        end, notion = max(found, default=(0, ""))
        notions.update(notion.split())
        unknown |= not end and rest[0] != "·"
        rest = rest[end:] if end else re.sub(r"^(?:[a-z]+|.)", "", rest)
    lone = [] if prose and unknown else map(float, notions & _MULTIPLES)
    return Words(frozenset(notions - _MULTIPLES), unknown, max([multiple, *lone]))


@cache
def _titles() -> dict[str, str]:
    return {
        header_key(name): key
        for key, item in ITEMS.items()
        for name in (item.title, catalogue("zh").gettext(item.title))
    }


def item_titled(label: str) -> str | None:
    """The item that has this very key, or this title in either language."""
    return label if label in ITEMS else _titles().get(header_key(label))
