"""The telling words inside a header that is not a usual one. They only weigh what the values allow."""

import re

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, note, role_name
from grouptech.tables.roles import Columns, header_key
from grouptech.tables.sheet import Sheet
from grouptech.tables.values.units import words_of

_WORDS = {
    "start": r"start|\bstrt|begin|\bbeg\b|commenc|anfang|anmeld|\b(?:in|from|von)\b"
    r"|(?:log|clock|sign)\w* ?(?:on|in)\b|^(?:time |job )?on\b|trackin|[开起]始|开[工机]|[进入]站|上[机线]|投入|起$",
    "end": r"\bend|ende|end(?:date|time|dat|zeit)|\bfin\b|finish|compl|stop"
    r"|\b(?:done|out|off|to|bis|until)\b|abmeld|(?:log|clock|track)(?:off|out)|fertig(?!ung)|结束|完[工成]"
    r"|[截终]止|出站|下[机线]|产出|止$",
    "actual": r"\bact(?:ual|l)?\b|\bist|\breal|tatsäch|实际",
    "plan": r"plan(?!t\b)|\bpln|sched|\bsch\b|target|\bsoll|basic|\beck|earl|late|früh|spät|\best(?:im\w*)?\b"
    r"|expect|forecast|计划|预[计定]|排[程产]|最[早晚迟]",
    "due": r"\bdue|requ?ired|\breq(?:d|uest\w*)?\b|want|promis|\bneed|deadline|commit|deliver|\bdel\b"
    r"|ship (?:by|date)|liefer|fällig|wunsch|bedarf|(?:kunden|end)termin|交[期货付]|需求|要求|[纳限]期",
    "record": r"creat|\benter|entry d|updat|modif|chang|export|print|sync|approv|releas|rais|receiv|arriv"
    r"|queue|valid|regist|order(?:ed| date)|shipped|delivered|invoic|angelegt|erfass|geändert|freigabe|创建"
    r"|更新|修改|录入|审[核批]|[下开制]单|下达|导出",
    "amount": r"qty|quant|\bcount\b|pieces|pcs|hours|\bhrs|\bmins?\b|minutes|time\b|durat|\bstd|price|cost$"
    r"|\brate|weight|scrap|good|menge|anzahl|dauer|zeit|数|量|[工机用耗]时|时[长间]|价",
    "span": r"\brun ?time|set ?up|elaps|cycle|total|durat|hours|\bhrs|span|spent|dauer|[工机用耗]时|时长",
    "order": r"order|\bord|job|\b[wm]/?o(?:n[ou]\w*)?\b|\blot\b|batch|\bsfc|serial|\brun\b|auftr|\bfa\b|[单令批卡]",
    "part": r"part(?!ner|ial|y)|item|\bitm|product(?!ion)|\bprod (?:code|id)|materi|\bmat\b|arti[ck]|sku"
    r"|drawing|model|assembly|teil|produkt(?!ion)|erzeugnis|sach|[产货成]品|品[号名]|[物料图型件]号|物料"
    r"|[零工部]件|存货|机种",
    "machine": r"mach|\bm/?c\b|\bre?s(?:ou)?r?ce?\b|\bres\b|\bw/?c\b|w(?:or)?k ?c(?:en|n?tr)|station|equip"
    r"|\beqp|asset|\bcell\b|masch|arbeitspl|anlage|ressource|设备|机[台床器号]|工[位站]|工作中心|资源"
    r"|[产线]线|线别|work unit|加工单位",
    "area": r"\bdep(?:ar)?t|cost ?c|\barea|section|\bline\b|kostenst|abteil|部门|车间|工段",
    "operation": r"\bop(?:er\w*|r|n)?\b|desc|process|task|activ|stage|step|text|vorgang|arbeitsg|\bag\b"
    r"|bezeich|tätig|工[序艺步]|制程|作业",
    # What completes an order's number, before or after it.
    "series": r"(?:order|[wm]o|doc\w*) (?:type|series|prefix)|单别|单据类型|auftragsart",
    "suffix": r"suffix|\bsfx|\bsuf\b|\bsub ?(?:job|order)\b|unterauftrag|子工?单",
    # Known only once the order is over.
    "outcome": r"variant|trace|path|outcome|result|ergebnis|结果",
    "person": r"operator|\bemp|worker|user|person|\bby\b|\bwho\b|your|^name$|badge|machinist|crew|team"
    r"|werker|mitarb|bediener|[人员者]|姓名|工号|班组",
    "aside": r"type|categ|class|family|stat(?:us|e)\b|shift|reason|note|remark|comment|\brev|unit|uom|prio"
    r"|tool|fixture|program|cust|client|sales|purchas|suppl|vendor|week|(?<!p)art$|schicht|grund|bemerk"
    r"|kunde|werkzeug|类[型别]|状态|班次|原因|备注|单位|客户|销售|[刀夹模]具",
}


def says(header: str, *topics: str) -> bool:
    words = words_of(header).replace(".", " ").strip()
    forms = [words] if header.isascii() else [words, header_key(header)]
    return any(re.search(_WORDS[topic], form) for topic in topics for form in forms)


def speaking_of(topic: str, headers: list[str]) -> list[str]:
    """The headers with a word of a topic. "Machine type" and "Customer part" count only where there is no other."""
    named = [header for header in headers if says(header, topic)]
    return [header for header in named if not says(header, "person", "aside")] or named


def unclaimed(sheet: Sheet, columns: Columns, *besides: str) -> list[str]:
    """The filled columns that play no role, or one of `besides`."""
    taken = {h for role, headers in sheet.matches(columns).items() if role not in besides for h in headers}
    return [header for header in sheet.headers if header not in taken and sheet.sample(header)]


def is_open(sheet: Sheet, columns: Columns, role: str) -> bool:
    """Whether the study wants a role that nobody has filled or ruled out."""
    return role in columns.roles and role not in {*sheet.matches(columns), *sheet.chosen(columns)}


def taken(sheet: Sheet, **headers: str) -> Sheet:
    for role, header in headers.items():
        note(
            _(
                '{place}: "{header}" was read as {role}, going by its values.',
                place=sheet.origin,
                header=header,
                role=role_name(role),
            )
        )
    return sheet.assign(**headers)


def holders(sheet: Sheet, columns: Columns, role: str, known: pl.Series) -> list[str]:
    """The free columns that mostly hold another table's names for a role, whatever their headers."""
    enough = min(len(sheet.rows), known.n_unique()) / 2
    return [h for h in unclaimed(sheet, columns, role) if shared_names(sheet, known, h) > enough]


def shared_names(sheet: Sheet, known: pl.Series, *headers: str) -> int:
    names = known.unique().str.strip_chars_start("0").implode()
    return int(sheet.joined(*headers).unique().str.strip_chars_start("0").is_in(names).sum())


def longer_names(sheet: Sheet, columns: Columns, order: str) -> list[tuple[str, str]]:
    """The pairs of columns that may name an order together: a number can come again in each series, or with a suffix."""
    return [
        (header, order) if says(header, "series") else (order, header)
        for header in sheet.headers
        if says(header, "series", "suffix") and header in unclaimed(sheet, columns)
    ]


def which_column(sheet: Sheet, role: str, likely: list[str], otherwise: str | None = "") -> InputError:
    """The question between rivals. `otherwise` is the header to keep, "" for none, or None if one is needed."""
    choices = [
        sheet.column_choice(listing([*dict.fromkeys(sheet.sample(h))][:2])[:40], **{role: h})
        for h in [*likely[:4], *filter(None, [otherwise])]
    ]
    if otherwise == "":
        choices.append(sheet.column_choice(_("none of these"), **{role: ""}))
    return sheet.question(
        _("no column was recognised as {role}. Which one is it?", role=role_name(role)), choices, None, role
    )
