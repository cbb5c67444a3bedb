"""The column roles of routings. A header only proposes one: the values must bear it out."""

import re
from itertools import pairwise

from grouptech.shop.exports import RETIREMENT, flag_role
from grouptech.shop.plants import PLANT
from grouptech.shop.routings.times import BASIS, SETUP, TIME, PeriodRole, is_unit_column, period_in
from grouptech.tables.roles import Columns, Role, header_key
from grouptech.tables.sheet import Sheet, chosen_headers
from grouptech.tables.values.kinds import kind_of
from grouptech.tables.vocabulary import MACHINE, PART, QUANTITY, STEP, compounds

SAMPLE = 300
STEP_NUMBER = r"(?i)^(?:[a-z]{1,9}|工序)?[\s._-]*(\d+(?:[.,]\d+)?)(?:([a-z])\b)?(?:$|\W)"
MACHINE_WORDS = re.compile(
    r"mach|masch|m[aá]quina|macchina|work ?c|\b[mw]/?c\b|platz|poste|puesto|res+ource|station|equip|asset"
    r"|工作中心|设备|机[床台器]|资源|线别|产线"
)


def top(sheet: Sheet, header: str, *, filled: bool = False) -> list[object]:
    """The first cells of a column; if `filled`, with a blank as the value above it."""
    cells = sheet.frame[header].head(SAMPLE)
    return (cells.forward_fill() if filled else cells).to_list()


def _is_numeric(sheet: Sheet, header: str) -> bool:
    return all(kind_of(cell) in ("number", "blank") for cell in sheet.sample(header))


def _names_parts(sheet: Sheet, header: str) -> bool:
    """An "Item" that counts the lines of each material is no part."""
    others = [other for other in sheet.headers if other != header and PART.rank(other) is not None]
    if not others or not all(re.fullmatch(r"\d{1,4}", cell) for cell in sheet.sample(header)):
        return True
    items = top(sheet, header)
    for other in others:
        parts = top(sheet, other, filled=True)
        runs = 1 + sum(a != b for a, b in pairwise(parts))
        numbers_lines = len(set(zip(parts, items, strict=True))) == len(items) > len(set(items))
        if numbers_lines and 1 < runs == len(set(parts)) < len(parts):
            return False
    return True


def _is_machine_time(sheet: Sheet, header: str) -> bool:
    """SAP heads its three standard values "Setup", "Machine" and "Labor", beside "Work center"."""
    if header_key(header) not in ("machine", "maschine", "机器") or not _is_numeric(sheet, header):
        return False
    at = sheet.headers.index(header)
    beside = [h for h in sheet.headers[at + 1 : at + 2] if is_unit_column(sheet, h)]
    beside += [h for h in sheet.headers[max(at - 2, 0) : at] if SETUP.rank(h) is not None]
    return bool(beside) and any(h != header and MACHINE.rank(h) is not None for h in sheet.headers)


def _holds_step_numbers(sheet: Sheet, header: str) -> bool:
    cells = sheet.sample(header)
    return 2 * sum(bool(re.search(STEP_NUMBER, cell)) for cell in cells) > len(cells)


def _orders_rows(sheet: Sheet, header: str) -> bool:
    """A step tells a part's rows apart about as well as any other numbers do. Names serve only where there are none."""
    if len(rivals := [h for h in sheet.headers if _STEP.rank(h) is not None]) == 1:
        return True
    part = sheet.matches(PARTS).get("part", [])
    parts = top(sheet, part[0], filled=True) if part else [None] * min(SAMPLE, len(sheet.rows))
    numbered = [rival for rival in rivals if rival not in part and _holds_step_numbers(sheet, rival)]
    told = {rival: len(set(zip(parts, top(sheet, rival), strict=True))) for rival in numbered}
    # A number that runs through the whole table tells even one step's machines apart.
    runs_through = [r for r in told if len(set(top(sheet, r))) == len(parts) and len(set(parts)) > 1]
    best = max((count for rival, count in told.items() if rival not in runs_through), default=0)
    if header not in told:
        return max(told.values(), default=0) <= len(set(parts))
    enough = best if _counts_from_zero(sheet, header) else 0.6 * best
    return told[header] >= enough and (told[header] > len(set(parts)) or told[header] == max(told.values()))


def _counts_from_zero(sheet: Sheet, header: str) -> bool:
    return any(re.fullmatch("0+", cell) for cell in sheet.sample(header))


def _numbers_branches(sheet: Sheet, header: str) -> bool:
    """SAP's "Sequence" is 0 for the standard one, and counts up for its parallel and alternative ones."""
    return _counts_from_zero(sheet, header) and (
        _STEP.rank(header) is None or not _orders_rows(sheet, header)
    )


def _names_some_suppliers(sheet: Sheet, header: str) -> bool:
    """The supplier of an operation is on its row alone; that of the material is on all of a part's, or its first."""
    if not (part := sheet.matches(PARTS).get("part")):
        return False
    parts, seen = sheet.frame[part[0]].forward_fill(), sheet.frame[header].is_not_null()
    later = ~parts.is_first_distinct()
    return bool((seen & later).any()) and 2 * seen.sum() < len(seen)


def _amount(name: str, headers: str, weak: str = "") -> Role:
    return Role(name, headers, weak, kind="number", required=False, minimum=0, scaled=True)


def _counts_pieces(sheet: Sheet, header: str) -> bool:
    """A "Lot" or a "Container" may hold names, and a "Lot number" does."""
    if re.search(r"(?:number|no|nr|id)$", key := header_key(header)):
        return False
    return key not in ("lot", "batch", "container") or _is_numeric(sheet, header)


def _is_money(_sheet: Sheet, header: str) -> bool:
    """A header such as "Sales (Qty.)" counts pieces."""
    return not re.search(r"(?i)\b(?:qty|quantity|pcs|pieces|units)\b", header)


LOT_SIZE = _amount(
    "lot_size",
    "batch size, lot qty, lot quantity, batch qty, losgröße, 批量, 生产批量, "
    "standard order quantity, std lot size, standard lot size, eoq",
    "lot, batch",
).but(fits=_counts_pieces)
REVENUE = _amount(
    "revenue", "annual revenue, sales, annual sales, turnover, umsatz, 销售额, 收入, 年销售额"
).but(fits=_is_money)
CONTAINER = _amount(
    "container",
    "pieces per container, pcs per container, parts per container, qty per container, container size, "
    "container qty, container quantity, per container, pieces per bin, pieces per pallet, pieces per trip, "
    "transfer batch, behältermenge, stück je behälter, 每箱数量, 装箱数, 容器容量, 转运批量",
).but(
    fits=_counts_pieces,
    keywords=r"^(?:qty|quantity|pieces|pcs|parts|units)\W+(?:per |in |a )?(?:tote|bin|pallet|box|crate|basket|cart|"
    r"carton|tray|rack|stillage|container)$|^每(?:[箱筐盘车托框]|托盘|料箱)(?:件数|数量|装量)$",
)
_QUANTITY = QUANTITY.optional(
    keywords=r"^(?!.*(?:bas[ei]|scrap|lot|batch|min\b|minim|max|std|standard|\bper (?!y|mo|w|a)|stock|hand"
    r"|transfer|overlap|send|split|comp|good|done|cost|price|value|unit of|uom"
    r"|mach|resource|operator|crew|labou?r|tool|material|rate"
    r"|ausschuss|los|bestand|einheit|人|设备|库存|报废|完[工成]|批|单位))"
    r".*(?:qty|\bqt[eé]\b|quantit|cantidad|demand|usage|besoin|fabbisogno|annual vol|menge|stückzahl|bedarf|数量|产量|需求量"
    r"|(?:stück|stk|pcs|pieces|units|parts|件)\W*(?:(?:per|pro|je|im|a) )?(?:year|yr|annum|p\.?a\b|jahr|month|monat|[年月]))"
)
PART_FACTS = (PeriodRole.like(_QUANTITY), LOT_SIZE, REVENUE, CONTAINER)
BASE_QUANTITY = _amount(
    "base_quantity",
    "base qty, bmsch, basismenge, 基本数量, 基准数量, 基础数量, 基数, 基本批量, 工时批量, process quantity, process qty, "
    "time quantity, time qty, bezugsmenge, routing quantity, zeitmenge",
).but(scaled=False)
OPERATION_NAME = Role(
    "operation name",
    "operation description, operation text, operation short text, op description, ltxa1, vorgangstext, "
    "kurztext vorgang, oper description, op desc, 工序名称, 工序描述, 工序说明, 工序内容, 制程名称",
    "operation, op code, process, task, vorgang, arbeitsgang, tätigkeit, 工序, 制程, 作业",
)
OUTSIDE = Role(
    "outside",
    "outside operation, outside processing, outsourced, subcontract, subcontracted, is subcontracted, subcon, external, "
    "subcontract flag, sub flag, subcontract operation, outside op, osp flag, osp, fremd, "
    "fremdbearbeitung, 委外, 外协, 是否委外, 是否外协, 委外工序",
    weak="control key, ctrl key, steus, steu, steuerschlüssel, operation type, op type, "
    "工序类型, 加工方式, 加工类型, 控制码, "
    f"{OPERATION_NAME.name}, {OPERATION_NAME.headers}",
    kind="text",
    required=False,
)
ALTERNATIVE = Role(
    "alternative",
    "alt, alternate, alt routing, alternate routing, alternative routing, routing alternative, alt route, "
    "group counter, plnal, plangruppenzähler, plgz, alternate routing designator, alt method, 替代工艺, 替代路线, 组计数器",
    weak="routing version, routing type, routing, route, variant, version, 工艺版本, 工艺路线, 路线, 版本",
    kind="text",
    required=False,
)
ROUTE = Role(
    "route",
    "routing, machine sequence, process route, arbeitsplan, arbeitsfolge, 工艺路线, 加工路线, 路线",
    weak="operation sequence, sequence, operations, process flow, flow, path, process, steps, 工艺流程, 工艺, 工序",
    kind="text",
)
_STEP = STEP.optional(
    kind="text",
    headers=f"{STEP.headers}, oper no, oper num, oper seq, opr seq, step seq, 工序序号, 加工顺序, 顺序号, 工序行号",
    weak="op, oper, opr, operation, operation/activity, activity, vorgang, vrg, arbeitsgang, ag, afo, 工序, 序号, item",
    fits=_orders_rows,
)
PARTS = Columns(PART.but(fill_down=True, fits=_names_parts))
EVERY_SHAPE = (
    PARTS.roles["part"],
    *PART_FACTS,
    ALTERNATIVE,
    flag_role(
        "primary",
        "is primary, default, is default, preferred, 默认, 是否默认, 主工艺",
        "approved, is approved",
    ),
    Role("revision", "rev, routing revision, routing rev, 版次", kind="text", required=False),
    *RETIREMENT,
    PLANT,
)
TIMES = (TIME, SETUP, BASE_QUANTITY, BASIS)
LONG = Columns(
    EVERY_SHAPE[0],
    MACHINE.but(fits=lambda sheet, header: not _is_machine_time(sheet, header)),
    _STEP,
    *EVERY_SHAPE[1:],
    *TIMES,
    OUTSIDE,
    Role(
        "alternative_machine",
        "alternate machine, alt machine, alternative work center, alternate work center, alt work center, "
        "alternative work centre, alternative resource, alternate resource, alt resource, backup machine, "
        "ausweicharbeitsplatz, 替代设备, 可替代设备, 备选设备, 替代工作中心, 替代资源",
        kind="text",
        required=False,
    ),
    Role(
        "supplier",
        "vendor, subcontractor, lifnr, lieferant, 供应商, 外协厂商, 委外供应商",
        kind="text",
        required=False,
        fits=_names_some_suppliers,
    ),
    Role("routing_group", "task list group, plnnr, plangruppe", kind="text", required=False),
    Role(
        "branch", "plnfl, aplfl", "sequence, folge, 顺序", kind="text", required=False, fits=_numbers_branches
    ),
    Role(
        "valid_from",
        weak="effective from, effective date, effectivity date, eff from, phase in, datuv, gültig ab, 生效日期",
        kind="moment",
        required=False,
    ),
    Role(
        "valid_to",
        weak=f"valid until, valid thru, {compounds('effective|eff', 'to|thru|until|end', '|date')}, datub, gültig bis, "
        f"{compounds('expiry|expiration|obsolete|disable|inactive|phase out', '|date')}, 失效日期, 失效时间, 停用日期",
        kind="moment",
        required=False,
    ),
)
BESIDE_A_MATRIX = Columns(*PART_FACTS, _STEP.but(fits=None), TIME, SETUP)


def with_implied_roles(sheet: Sheet) -> Sheet:
    """Settle the roles whose headers are unknown, or belong to other roles."""
    times = [header for header in sheet.headers if _is_machine_time(sheet, header)]
    if times and "time" not in sheet.chosen(LONG):
        sheet = sheet.assign(time=times[0])
    if sheet.chosen(LONG).get("quantity") == "" and "quantity" not in chosen_headers(LONG, sheet.input):
        # None of this system's quantities is a demand, but a yearly one was added to its export.
        added = [h for h in unclaimed(sheet) if period_in(h) and PART_FACTS[0].rank(h) is not None]
        sheet = sheet.assign(quantity=added[0]) if len(added) == 1 else sheet
    return sheet


def unclaimed(sheet: Sheet) -> list[str]:
    taken = {header for headers in sheet.matches(LONG).values() for header in headers}
    return [header for header in sheet.headers if header not in taken]
