"""The times of a routing as hours: their unit, and whether they are for a piece or for a lot."""

import re
from dataclasses import asdict
from math import prod
from typing import Literal

import numpy as np
import polars as pl

from grouptech.core.errors import Choice
from grouptech.core.messages import N_, _, note
from grouptech.shop.statuses import filled_values, translated
from grouptech.tables.roles import Columns, Role, header_key
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.values import numbers
from grouptech.tables.values.kinds import could_be, kind_of
from grouptech.tables.values.units import HOURS_IN, TIME_WORD, time_unit_in, words_of

TimePer = Literal["piece", "lot"]
TimeUnit = Literal["s", "min", "h"]

_UNIT_WORDS = {"s": N_("seconds"), "min": N_("minutes"), "h": N_("hours")}
_PER = r"(?:/|\bper\b|\bpro\b|\bje\b|每)\s*"
_PIECE = r"(?:pieces?|pcs?|parts?|units?|items?|each|ea|stück|stk|st)\b|件|个"
_LOT = r"(?:lot|batch|order|job|los|charge|auftrag)\b|批"
_BASES: dict[TimePer, str] = {
    "lot": rf"{_PER}(?:{_LOT})|\b(?:lot|batch) time|\bfixed\b|整批",
    "piece": rf"{_PER}(?:{_PIECE})|\b(?:piece|unit|cycle) time|\beach\b|^te\b|"
    r"zeit je einheit|stückzeit|taktzeit|zykluszeit|单件|节拍",
}
_PER_COUNT = rf"{_PER}(\d+)\s*(?:{_PIECE})?"
_RATE = re.compile(rf"(?:{_PIECE}|\bqty|\bstck)\s*{_PER}(?:\w+ )?(?:{TIME_WORD.pattern}|[时分])|^[up]ph$")
_NOISE = re.compile(
    "|".join([_PER_COUNT, rf"{_PER}(?:{_PIECE}|{_LOT})", TIME_WORD.pattern, r"\b(?:in|fixed)\b"])
)


class TimeRole(Role):
    """A role whose header may carry a unit and a basis, as `run_time_min_per_piece` does."""

    def rank(self, header: str) -> int | None:
        plain = super().rank(header)
        if plain is not None or not (_NOISE.search(words_of(header)) or _is_rate(header)):
            return plain
        if self.name == "time" and _is_rate(header):
            return None if re.search(r"labou?r|\bman\b|人", words_of(header)) else len(self.weak)
        rest = _NOISE.sub(" ", words_of(header))
        # "Minutes per lot" is all unit and basis.
        return super().rank(
            rest if header_key(rest) or not time_unit_in(header) or not basis_in(header)[0] else "hours"
        )


_PERIODS = {
    "year": r"\b(?:ann?u[ae]l(?:ly|le)?|annu[ao]|yearly|years?|yr|pa)\b|\b12[ -]?months?\b|jahres|\bjahr\b|年",
    "quarter": r"\bquarter(?:ly)?\b|quartals?|季度?",
    "month": r"\bmonth(?:ly)?\b|monats?|月",
    "week": r"\b(?:week|weekly|wk)\b|wochen?|周",
    "day": r"\b(?:day|daily)\b|tages|\btag\b|[日天]",
    "shift": r"\bshift\b|schicht|班",
}
_PERIOD = re.compile("|".join(f"(?P<{period}>{pattern})" for period, pattern in _PERIODS.items()))
_YEAR = r"\b(?:fy ?)?20\d\d\b"
PERIODS_IN_A_YEAR = {"year": 1, "quarter": 4, "month": 12, "week": 52}


def period_in(header: str) -> str | None:
    """The stretch of time that a header's amounts are for."""
    found = _PERIOD.search(words_of(header))
    return found.lastgroup if found else None


class PeriodRole(Role):
    """A role whose header may name a period, as `Hours per week` and `Monthly demand` do."""

    @classmethod
    def like(cls, role: Role) -> "PeriodRole":
        return cls(**asdict(role))

    def rank(self, header: str) -> int | None:
        plain = super().rank(header)
        if plain is not None or not (period_in(header) or re.search(_YEAR, words_of(header))):
            return plain
        return super().rank(
            re.sub("|".join([_YEAR, *_PERIODS.values(), _PER, r"\ban?\b"]), " ", words_of(header))
        )


def _holds_times(sheet: Sheet, header: str) -> bool:
    """Numbers, and no dates. Under a time's own header, other values are a fault to be named."""
    cells = sheet.sample(header)
    dated = kind_of(cells[0]) == "moment" and re.search(r"\b20\d\d\b", cells[0])
    return not dated and (TIME.rank(header) == 0 or could_be("number", cells))


TIME: Role = TimeRole(
    "time",
    "machine time, machine hours, mach time, machine run time, run machine, run mch, mach run, machine run, "
    "maschinenzeit, 机器时间, 机器工时, 设备工时, 机时, 变动机时",
    weak="run time, run, mach, mch, run rate, est run, prod standard, production standard, cycle time, "
    "cycle, piece time, unit time, processing time, process time, operation time, "
    "op time, machining time, standard time, std time, lot time, batch time, total operation time, total time, "
    "stückzeit, zeit je einheit, bearbeitungszeit, taktzeit, zykluszeit, te, zeit, "
    "单件工时, 单件时间, 加工时间, 加工工时, 运行时间, "
    "标准工时, 定额工时, 工时定额, 节拍, 工时, 时间, duration, dauer, standard value, vorgabewert, hours, minutes, seconds",
    kind="text",
    required=False,
    fits=_holds_times,
    keywords=r"^(?!.*(?:labou?r|total|act|cost|set ?up|avail|capac)).*(?:run|mach(?:ine)?) ?(?:time|h(?:ou)?rs|min)",
)
SETUP = TimeRole(
    "setup",
    "setup time, changeover, changeover time, rüstzeit, rüsten, 准备时间, 准备工时, 准结工时, 换型时间, 调机时间",
    weak="machine setup, machine setup time, mach setup time, setup machine, est setup, est set, setup labor, tr, 固定机时",
    keywords=r"^(?!.*(?:total|act|cost|unit|uom)).*set ?up ?(?:time|h(?:ou)?rs|min)",
    kind="text",
    required=False,
)
UNIT = Role("unit", "time unit, zeiteinheit, 时间单位, 工时单位", kind="text", required=False)
BASIS = Role(
    "basis",
    "basis type, time basis, time per, per, 计算基准",
    kind="text",
    required=False,
    fits=lambda sheet, header: all(basis_in(f"/{cell}")[0] for cell in sheet.sample(header)),
)


def basis_in(text: str) -> tuple[TimePer | None, int]:
    """What a header or a unit says the time is for, and for how many pieces."""
    words = words_of(text)
    if _is_rate(text):
        return "piece", 1
    if (count := re.search(_PER_COUNT, words)) and int(count[1]):
        return "piece", int(count[1])
    return next((basis for basis, pattern in _BASES.items() if re.search(pattern, words)), None), 1


def is_unit_column(sheet: Sheet, header: str) -> bool:
    """Under another header than "Unit", every value must be one, and more than a letter that may be a size."""
    if not re.search(r"unit|uo ?m|measure|^un\b|einh|^eh\b|^me\b|单位|單位|^vge", words_of(header)):
        cells = {*sheet.sample(header)}
        return all(map(_is_time_unit, cells)) and any(len(cell) > 1 for cell in cells)
    values = sheet.text(header).drop_nulls().head(2000)
    known = [value for value in values.unique().head(20) if time_unit_in(value)]
    return 2 * values.is_in(known).sum() > len(values)


def _number_in(header: str) -> str:
    return next(iter(re.findall(r"[1-9]\d*", header)), "")


def unit_column(sheet: Sheet, header: str, chosen: str | None, *, is_setup: bool = False) -> str | None:
    """The column that holds the unit of the times under `header`. ERP exports put one after each time."""
    units = [other for other in sheet.headers if other == chosen or is_unit_column(sheet, other)]
    following = sheet.headers[sheet.headers.index(header) + 1 :][:1]
    for_setup = {other: bool(re.search(r"set ?-?up|rüst|准备", words_of(other))) for other in units}
    own = [other for other in units if for_setup[other] and is_setup]
    general = [other for other in units if not for_setup[other] and not re.search("labou?r", words_of(other))]
    if time_unit_in(header) and not (chosen and not is_setup):
        return None
    if is_setup:
        general = [other for other in general if not any(basis_in(v)[0] for v in sheet.sample(other))]
    # VGW02 has its unit in VGE02, which may come before it.
    own += [other for other in units if _number_in(other) == _number_in(header) != ""]
    return next(iter(own + [other for other in following if other in general] + general), None)


def with_hours(
    table: Table, frame: pl.DataFrame, time_per: TimePer | None, time_unit: TimeUnit | None
) -> tuple[pl.DataFrame, TimePer | None]:
    """The operations with `time` and `setup` in hours, and what `time` is for. The options fill what is not stated."""
    sheet = table.sheet
    profile = sheet.system.profile if sheet.system else {}
    roles = [role for role in ("time", "setup") if role in frame.columns and frame[role].count()]
    frame = frame.drop({"time", "setup"} - {*roles}, strict=False)
    chosen = sheet.chosen(Columns(UNIT)).get("unit")
    chosen = chosen and sheet.header_named(chosen, "column")
    # Beside a time in minutes, one without a unit is not likely to be in hours.
    doubts = ["min"] if profile.get("units_vary") else []
    doubts += [unit for role in roles if (unit := time_unit_in(table.headers[role])) in ("s", "min")]
    time_per, time_units = time_per or profile.get("time_per"), None
    if (
        "setup" in roles
        and "time" in roles
        and (time_per or "base_quantity" in table or basis_in(table.headers["time"])[0])
    ):
        # Nor are setups that would take more than a shift.
        usual = (
            frame["setup"].head(300).cast(pl.String).str.extract(r"^(\d{1,4})(?:[.,]\d+)?$").cast(pl.Int64)
        )
        doubts += ["min"] * (
            2 * (usual >= 10).sum() > (usual > 0).sum() > 0 and (usual >= 10).sum() > len(usual) / 4
        )
    for role in roles:
        header = table.headers[role]
        column = None if chosen == "" else unit_column(sheet, header, chosen, is_setup=role == "setup")
        sheet.mark_read(*filter(None, [column]))
        units = sheet.text(column)[frame["position"]] if column else None
        if frame[role].dtype == pl.String and frame[role].str.contains(r"[^\d.,]").any():
            suffixes = numbers.split_units(frame[role])[1]
            units = suffixes if units is None else suffixes.fill_null(units)
        time_units = units if role == "time" else time_units
        hours = _read_hours(sheet, header, frame[role], units, time_unit or profile.get("time_unit"), doubts)
        frame = frame.with_columns(hours.alias(role))
    return _on_one_basis(table, frame, time_per, time_units) if "time" in roles else (frame, time_per)


def _on_one_basis(
    table: Table, frame: pl.DataFrame, default: TimePer | None, units: pl.Series | None
) -> tuple[pl.DataFrame, TimePer | None]:
    """Among times for a piece, one for the whole lot counts as setup."""
    units = "/" + frame["basis"] if "basis" in table else units
    bases = None if units is None else translated(units, {u: basis_in(u)[0] for u in filled_values(units)})
    kinds = set() if bases is None else {*bases.filter(frame["time"] > 0).drop_nulls().unique()}
    if bases is not None and len(kinds) > 1:
        fixed, time = bases.eq_missing("lot"), pl.col("time")
        setup = pl.col("setup").fill_null(0) if "setup" in frame.columns else pl.lit(0.0)
        frame = frame.with_columns(setup=setup + time.fill_null(0) * fixed, time=time * ~fixed)
        kinds = {"piece"}
    basis = basis_in(table.headers["time"])[0] or next(iter(kinds), default)
    frame = frame.with_columns(pl.col("time") / _pieces_timed(table, frame))
    return frame, "piece" if "base_quantity" in table else basis


def _pieces_timed(table: Table, frame: pl.DataFrame) -> pl.Series | int:
    sheet = table.sheet
    batches = [h for h in sheet.headers if sheet.system and h in sheet.system.profile.get("batch", ())]
    sheet.mark_read(*batches)
    counts = [sheet.numbers(header)[frame["position"]] for header in batches]
    counts += [frame["base_quantity"]] if "base_quantity" in table else []
    return prod(count.set(count.fill_null(0) == 0, 1) for count in counts)


def _read_hours(
    sheet: Sheet,
    header: str,
    cells: pl.Series,
    units: pl.Series | None,
    default: str | None,
    doubts: list[str],
) -> pl.Series:
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 3.6e9
    clock = None
    if cells.dtype == pl.String and cells.str.contains(r"[^\d.,]").any():
        clock = numbers.clock_hours(cells)
        cells = numbers.split_units(cells.set(clock.is_not_null(), None))[0]
    named = [header, default or "", *([] if units is None else units.drop_nulls().head(20))]
    values = sheet.numbers(header, cells, small=not any(_is_rate(u) or time_unit_in(u) == "s" for u in named))
    is_whole_column = len(cells) == len(sheet.rows)
    for low in np.flatnonzero(values.to_numpy() < 0)[:1].tolist():
        problem = _(
            "{header} is {value:g}, but cannot be below {minimum:g}.",
            header=header,
            value=values[low],
            minimum=0,
        )
        raise sheet.error(problem, low if is_whole_column else None, header)
    hours = values.clear(len(values))
    for text in [] if units is None else units.filter(values > 0).drop_nulls().unique(maintain_order=True):
        assert units is not None
        if not _is_time_unit(text):
            problem = _(
                'the unit of {header} is "{value}", but must be seconds, minutes or hours.',
                header=header,
                value=text,
            )
            raise sheet.error(problem, units.index_of(text) if is_whole_column else None, header)
        hours = _in_hours(values, text).zip_with(units.eq_missing(text), hours)
    stated = header if _is_rate(header) else time_unit_in(header) or default
    if stated is None and ((values if units is None else values.filter(hours.is_null())) > 0).any():
        if doubts:
            choices = [
                Choice(_(_UNIT_WORDS[unit]), {"time_unit": unit})
                for unit in dict.fromkeys([*doubts, "min", "h"])
            ]
            raise sheet.question(_('"{header}" states no unit.', header=header), choices, None, header)
        note(_('"{header}" states no unit, so it is read as hours.', header=header))
    as_stated = _in_hours(values, stated or "h")
    hours = as_stated if units is None else hours.fill_null(as_stated)
    return (hours if clock is None else hours.fill_null(clock)) / basis_in(header)[1]


def _is_rate(text: str) -> bool:
    return bool(_RATE.search(words_of(text)))


def _is_time_unit(text: str) -> bool:
    """Whether the whole text is a unit, with at most the pieces that it is for."""
    return _is_rate(text) or bool(time_unit_in(text) and not header_key(_NOISE.sub("", words_of(text))))


def _in_hours(values: pl.Series, unit: str) -> pl.Series:
    hours = HOURS_IN[time_unit_in(unit) or ("min" if "分" in unit else "h")]
    if hours > 1:
        note(_("In the times of the routings, a day counts as 24 hours."))
    if _is_rate(unit):
        return (hours / values).set(values == 0, 0)
    return values * hours / basis_in(unit)[1]
