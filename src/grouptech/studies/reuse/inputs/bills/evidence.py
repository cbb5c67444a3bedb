"""Which column of a bill plays which role, where that takes more than one column's values to tell."""

import re

import polars as pl

from grouptech.core.messages import _
from grouptech.studies.reuse.inputs.bills import cells
from grouptech.studies.reuse.inputs.bills.casting import Casting
from grouptech.studies.reuse.inputs.bills.roles import ASSEMBLY, BILLS, CHILD, PART
from grouptech.tables import Sheet, header_key
from grouptech.tables.values.kinds import could_be

_LABELS = ("name", "description", "specification")
_COUNTS = ("quantity", "total_quantity", "designators")
_MATERIAL_HEADERS = ("material", "materialnumber", "matnr", "物料")
_NUMBER_HEADERS = ("no", "nr", "number", "nummer", "code", "id", "编号")
_NUMBERED = r"(?i)(?:number|nummer|\bno|\bnr|code|p/?n|#|号|码)\W*$"
_OWNER_WORD = r"(?i)\bbom\b|assembl|parent|product\b|\bkit\b|[父母]|[成产]品"
_NAME_WORD = r"(?i)name|descr|\bm?p/?n\b|part|名称|品名"
_NO_NAME = r"(?i)note|remark|comment|supplier|vendor|customer|link|url|price|cost|date|status|备注|供应商|用途|日期|状态"
_NO_CODE = rf"{_NO_NAME}|name|descr|bezeich|match|size|名称|规格"
_AMOUNT_OR_DATE = r"\d*[.,]\d+|.*:\d\d.*|\d+[-/.]\d\d?[-/.]\d\d?(?:\d\d)?"
_QUANTITY_WORD = r"(?i)qty|qnty|quant|\bq'?ty|\bqt[eé]|cantidad|menge|anzahl|\bcount\b|[数數]量|用量|[个個]数"
_TOTAL_WORD = r"(?i)total|\bext|cumul|gesamt|[总總]|累计|合计"
_BOUGHT = r"(?i)order|purchas|buy|bought|pack|采购"
_OTHER_MEASURE = _BOUGHT + (
    r"|price|cost|[$€£¥]|stock|on.?hand|avail|\bm(?:in|ax|oq)|scrap|spare|weight|mass"
    r"|length|width|height|thick|diam|\((?:mm|g|kg)\)|time|days|year|date|pins?\b|\bop|seq|step|id\b|page|sheet|rev"
    r"|level|preis|gewicht|[价價额重长宽高厚]|库存|损耗|工序|日期"
)


def with_roles(sheet: Sheet) -> Sheet:
    """The sheet with its roles assigned. Raises a question where a part or a quantity would be a guess."""
    casting = Casting(sheet)
    _drop_false_assembly(casting)
    _find_part_number(casting)
    _find_owner(casting)
    _find_by_values(casting)
    _find_parents(casting)
    _settle_labels(casting)
    _settle_part(casting)
    _find_outline(casting)
    _find_quantity(casting)
    _find_names(casting)
    if not BILLS.missing(casting.found | {"quantity": []}):
        _ask_for_quantity(casting)
        _ask_about_namesakes(casting)
    return casting.finished()


def _drop_false_assembly(casting: Casting) -> None:
    """A "Product" or "Model" that changes with every row names the part, or describes it."""
    header = casting.guess("assembly")
    if header is None or not ASSEMBLY.rank(header) or casting.groups_rows(header):
        return
    if (part := casting.header("part", "name")) is None:
        casting.assign(part=header)
    elif casting.header("parent", "level"):
        casting.assign(assembly="")
    elif not casting.is_left(header, part):
        casting.assign(assembly="", **({"specification": header} if casting.is_open("specification") else {}))


def _find_part_number(casting: Casting) -> None:
    """It may be a "Product" beside the bill's name, half of a header such as "Lines/Component", or a bare "No."."""
    if not casting.is_open("part"):
        return
    products = [h for h in casting.spare if ASSEMBLY.rank(h) and not casting.groups_rows(h)]
    if (
        products
        and casting.header("assembly", "parent")
        and cells.mostly(r".*\d.*", casting.sample(products[0]))
    ):
        casting.assign(part=products[0])
        return
    for header in [*casting.spare, *casting.guesses("position")]:
        halves = [] if re.search(_NO_NAME, header) else header.split("/")
        named = len(halves) > 1 and any(PART.rank(half) == 0 for half in halves)
        if named or (header_key(header) in _NUMBER_HEADERS and cells.are_codes(casting.sample(header))):
            casting.assign(part=header)
            return


def _find_owner(casting: Casting) -> None:
    """Beside "Component", a "Material" or an "Item" is the assembly, unless it says steel or brass."""
    if not casting.is_open("assembly", "parent"):
        return
    parts = casting.found.get("part", [])
    twice = len(parts) == 2 and parts[1] == f"{parts[0]} (2)"
    child = parts[1] if twice else next((header for header in parts if CHILD.rank(header) is not None), None)
    for header in [*parts, *casting.spare]:
        sample = casting.sample(header)
        if header == child or cells.are_materials(sample):
            continue
        groups = casting.groups_rows(header)
        if child and PART.rank(header) is not None and (groups or not cells.count_rows(sample)):
            # A component may be anything, but only an assembly has children.
            plain = header_key(header) in _MATERIAL_HEADERS or re.match("(?i)child|子|下[级阶]", child)
            if bool(plain) + casting.is_left(header, child) + groups > 1:
                casting.assign(assembly=header, part=child)
                return
        elif (
            groups and re.search(_OWNER_WORD, header) and re.search(_NUMBERED, header) and header not in parts
        ):
            casting.assign(assembly=header)
            return


def _find_by_values(casting: Casting) -> None:
    """Under unknown headers, the codes that change with every line are parts, and those that group lines their bills."""
    full = [h for h in casting.spare if cells.are_codes(casting.sample(h)) and not re.search(_NO_CODE, h)]
    full = [header for header in full if not cells.mostly(_AMOUNT_OR_DATE, casting.sample(header))]
    owners = [h for h in full if casting.groups_rows(h) and casting.top[h].drop_nulls().n_unique() > 1]
    lines = [h for h in full if h not in owners and casting.top[h].count() > 0.95 * casting.top.height]
    # Some systems number their lines 10000, 20000.
    lines = [
        h for h in lines if casting.top[h].n_unique() > 2 and not cells.mostly(r"\d+00", casting.sample(h))
    ]
    lines = [header for header in lines if not cells.list_designators(casting.sample(header))]
    if casting.is_open("part", "designators") and len(lines) == 1 and casting.header(*_COUNTS):
        casting.assign(part=lines[0])
    part = casting.header("part")
    if part and casting.is_open("assembly", "parent", "level"):
        for header in [h for h in owners if casting.is_left(h, part) and _starts_bills(casting, h, part)][:1]:
            casting.assign(assembly=header)


def _starts_bills(casting: Casting, header: str, part: str) -> bool:
    """Whether positions start again with each value, or parts come again under other values but not under one."""
    owners = casting.top[header].forward_fill()
    if owners.rle_id()[-1] + 1 > owners.n_unique():
        return False
    if position := casting.header("position"):
        return casting.top[position].filter(owners.is_first_distinct()).n_unique() == 1
    return casting.top[part].n_unique() < casting.kinds(header, part) == casting.top.height and bool(
        re.search(_OWNER_WORD, header)
    )


def _find_parents(casting: Casting) -> None:
    """A column that groups the lines under the numbers of other lines' parts names their parents."""
    part, guess = casting.header("part"), casting.guess("assembly")
    is_weak = guess is not None and bool(ASSEMBLY.rank(guess))
    if not part or not casting.is_open("parent", "level") or not (is_weak or casting.is_open("assembly")):
        return
    parts = casting.top[part]
    for header in casting.spare:
        owners = casting.top[header]
        if owners.has_nulls() or owners.dtype != parts.dtype or not 1 < owners.n_unique() <= len(owners) / 2:
            continue
        inner = owners.unique().is_in(parts.implode())
        if (
            0.5 <= inner.sum() / len(inner) < 1
            and not (owners == parts).any()
            and cells.mostly(r"\S{4,}", casting.sample(part))
        ):
            casting.assign(parent=header, **({"assembly": ""} if is_weak else {}))
            return


def _settle_labels(casting: Casting) -> None:
    """A description that changes only with the assembly is the assembly's. Of the rest, the fullest counts."""
    owner, part = casting.header("parent", "assembly"), casting.header("part")
    if owner and part and (bills := casting.kinds()) < casting.kinds(part):
        filled = casting.top.fill_null(strategy="forward")
        for role in _LABELS:
            for header in casting.guesses(role):
                rivalled = casting.is_left(header, part) or len(casting.guesses(role)) > 1
                if rivalled and casting.kinds(header, rows=filled) == bills:
                    casting.hide(header)
    for role in (*_LABELS, "unit", "category", "position", "designators"):
        if len(headers := casting.guesses(role)) > 1:
            # An assembly's columns come before its lines'.
            order = headers[::-1] if owner else headers
            casting.assign(**{role: max(order, key=lambda header: casting.top[header].count())})


def _settle_part(casting: Casting) -> None:
    """A part number stands for one thing. Beside it, a "Part" or an "Item" in words is the name."""

    def spare_name() -> str | None:
        plain = [header for header in casting.spare if header_key(header) in ("part", "item", "component")]
        return next((header for header in plain if cells.are_words(casting.sample(header))), None)

    header, label = casting.guess("part"), casting.header("name", "description") or spare_name()
    if header and label and header_key(header) == "material":
        shared = casting.kinds(header) < 0.7 * casting.kinds(header, label)
        if shared or cells.are_materials(casting.sample(header)):
            casting.hide(header)
    if header and header_key(header) == "part" and _names_symbols(casting, header):
        casting.hide(header)
    numbered = [header for header in casting.guesses("part") if re.search(_NUMBERED, header)]
    if len(numbered) == 1:
        casting.assign(part=numbered[0])
    if casting.is_open("name") and (name := spare_name()):
        casting.assign(name=name)


def _names_symbols(casting: Casting, header: str) -> bool:
    """On a circuit board, "Part" may be the schematic's symbol, which all resistors share."""
    if not all(casting.header(role) for role in ("designators", "name", "specification")):
        return False
    return any(re.fullmatch(r"(?:[RCLD]|LED|Conn|SW)(?:_\w+)?", cell) for cell in casting.sample(header))


def _find_outline(casting: Casting) -> None:
    """Levels such as ..2, and numbers such as 2.1.4, are known under any header."""
    for header in casting.spare if casting.is_open("level") else ():
        if cells.are_dotted_levels(casting.sample(header)):
            casting.assign(level=header)
            return
    if casting.is_open("level", "position"):
        for header in [header for header in casting.spare if cells.is_outline(casting.sample(header))][:1]:
            casting.assign(position=header)


def _spare_numbers(casting: Casting, word: str = "") -> list[str]:
    return [
        header
        for header in casting.spare
        if re.search(word, header)
        and not re.search(_OTHER_MEASURE, header)
        and could_be("number", casting.sample(header))
    ]


def _find_quantity(casting: Casting) -> None:
    worded = _spare_numbers(casting, _QUANTITY_WORD)
    totals = [header for header in worded if re.search(_TOTAL_WORD, header)]
    if len(totals) == 1 and casting.is_open("total_quantity") and "quantity" not in casting.said:
        casting.assign(total_quantity=totals[0])
    if len(worded := [header for header in worded if header not in totals]) != 1:
        return
    header, owner = casting.guess("quantity"), casting.header("assembly", "parent")
    if casting.is_open("quantity"):
        casting.assign(quantity=worded[0])
    elif header and owner:
        # The quantity that a bill makes stands only beside its assembly, in its first row.
        blanks = casting.top[header].is_null()
        if blanks.any() and blanks.equals(casting.top[owner].is_null()):
            casting.assign(base_quantity=header, quantity=worded[0])


def _ask_for_quantity(casting: Casting) -> None:
    problem, rivals = _("which column holds each line's quantity?"), _spare_numbers(casting, _QUANTITY_WORD)
    if header := casting.guess("quantity"):
        if fuller := [
            other for other in rivals if casting.top[other].count() >= 1.5 * casting.top[header].count()
        ]:
            raise casting.question(problem, "quantity", [*fuller, header])
    elif casting.is_open("quantity") and rivals:
        raise casting.question(problem, "quantity", rivals)
    elif casting.is_open(*_COUNTS):
        bought = [
            header
            for header in casting.spare
            if re.search(_QUANTITY_WORD, header) and re.search(_BOUGHT, header)
        ]
        counts = [
            h for h in [*bought, *_spare_numbers(casting)] if cells.could_count_pieces(casting.sample(h))
        ]
        if counts:
            raise casting.question(problem, "quantity", counts, _("one piece a line"))


def _find_names(casting: Casting) -> None:
    """Where no header names the parts, or many have no number, a column that tells the lines apart does."""
    if not casting.is_open("name", "description"):
        return
    if part := casting.header("part"):
        role, rows = "name", casting.top.filter(casting.top[part].is_null())
        wanted = rows.height >= max(2, 0.2 * casting.top.height)
    else:
        role, rows = "part", casting.top
        wanted = "part" not in casting.said and casting.header(*_COUNTS) is not None
    headers = (
        [
            header
            for header in _spare_texts(casting, rows)
            if casting.kinds(header, rows=rows) >= 0.6 * rows.height
        ]
        if wanted
        else []
    )
    headers = [header for header in headers if re.search(_NAME_WORD, header)] or headers
    if len(headers) > 1:
        raise casting.question(_("which column names the parts?"), role, headers)
    if headers:
        casting.assign(**{role: headers[0]})


def _ask_about_namesakes(casting: Casting) -> None:
    """Lines of one name would be summed, though an unread column may give each its own size."""
    if not casting.is_open("part", "specification", "level", "designators"):
        return
    labels = [casting.header(role) for role in _LABELS]
    position = casting.header("position")
    if position and cells.is_outline(casting.sample(position)):
        return
    rows = casting.top.filter(casting.top[casting.header(*_LABELS) or ""].is_not_null())
    for header in _spare_texts(casting, rows):
        if casting.kinds(*labels) < casting.kinds(*labels, header) and not casting.groups_rows(header):
            problem = _('lines of one name differ in "{header}". Are they different parts?', header=header)
            raise casting.question(problem, "specification", [header], _("one part"))


def _spare_texts(casting: Casting, rows: pl.DataFrame) -> list[str]:
    """The unread columns that could say what these rows' parts are."""
    return [
        header
        for header in casting.spare
        if rows[header].count() >= 0.6 * rows.height
        and not re.search(_NO_NAME, header)
        and not cells.mostly(r"https?:.*|\W*(?:\d{1,3}|\d*[.,][\d.,]+)\W*", casting.sample(header), 0.5)
    ]
