"""What the cells of one column look like: item numbers, designators, materials, quantities."""

import re
from collections.abc import Sequence
from itertools import pairwise

_ITEM_NUMBER = re.compile(r"\d{1,4}(?:[.-]\d{1,4})*[.a-zA-Z]?")
_DESIGNATOR = r"[A-Za-z]{1,6}\$?\d{1,4}[A-Za-z]?"
DESIGNATOR_LIST = rf"^{_DESIGNATOR}(?:(?:[,;，、\s]+|\s*[-~]\s*){_DESIGNATOR})*[,;]?$"
_MATERIAL = re.compile(
    r"(?i)(?:.*\b)?(?:steel|stainless|alumini?um|brass|bronze|copper|iron|plastic|nylon|rubber|wood|acrylic|generic"
    r"|stahl|pla|petg|abs|tpu|pom|ptfe|pvc|nbr|epdm|aisi|[567]0\d\d-t\d+)(?:\s.*)?"
    r"|.*[钢铝铜铁胶]|Q[23]\d5\S*|[HQ]T\d{3}\S*|45#?|\d\dCr\w*|(?:SUS|SS)?3(?:04|16)L?|S[23]\d5\w*"
)
_QUANTITY = re.compile(r"(?i)[x×]?\s*\d[\d.,' ]*(?:[^\W\d]{1,8}\.?|×)?|\.\d+")


def mostly(pattern: str | re.Pattern[str], cells: Sequence[str], share: float = 0.8) -> bool:
    return bool(cells) and sum(bool(re.fullmatch(pattern, cell)) for cell in cells) >= share * len(cells)


def are_item_numbers(cells: Sequence[str]) -> bool:
    return mostly(_ITEM_NUMBER, cells, 0.6)


def count_rows(cells: Sequence[str]) -> bool:
    """Whether cells run 1, 2, 3 or 0010, 0020, and may start again, or are an outline such as 1, 1.1, 2."""
    if not are_item_numbers(cells):
        return False
    pieces = [list(map(int, re.findall(r"\d+", cell))) for cell in cells if _ITEM_NUMBER.fullmatch(cell)]
    if pieces[0][0] not in (0, 1, 10):
        return False
    numbers = [piece[-1] for piece in pieces]
    step = max(numbers[0], 1)
    # A list goes on from where it stood before a sub-assembly's lines.
    seen = {0, *numbers}
    return sum(after - step in seen or after == before for before, after in pairwise(numbers)) >= 0.8 * (
        len(numbers) - 1
    )


def is_outline(cells: Sequence[str]) -> bool:
    """Whether each run of numbers such as 2.1, 2.2 opens right below its 2, as no prices or lengths would."""
    cells = [cell.replace("-", ".") for cell in cells]
    opening = [(above, cell) for above, cell in pairwise(cells) if cell.count(".") > above.count(".")]
    return (
        bool(opening)
        and count_rows(cells)
        and all(re.fullmatch(rf"{re.escape(above)}\.0*1", cell) for above, cell in opening)
    )


def are_dotted_levels(cells: Sequence[str]) -> bool:
    return mostly(r"0|\.+\d{1,2}", cells) and any(cell.startswith("..") for cell in cells)


def are_codes(cells: Sequence[str]) -> bool:
    """Whether cells are like part numbers, and unlike the consecutive keys that a database gives its rows."""
    # No key has leading zeros, or comes twice.
    digits = [int(cell) for cell in cells if cell.isdecimal() and cell[0] != "0"] * (
        len({*cells}) == len(cells)
    )
    consecutive = sum(after == before + 1 for before, after in pairwise(digits)) > len(cells) / 2
    return mostly(r"(?=.*\d)\S{4,}", cells) and not (consecutive or count_rows(cells))


def could_count_pieces(cells: Sequence[str]) -> bool:
    numbers_rows = len(set(cells)) == len(cells) > 2 and count_rows(cells)
    return mostly(r"\d{1,3}(?:[.,]0+)?", cells, 0.6) and set(cells) != {"1"} and not numbers_rows


def are_designators(cells: Sequence[str]) -> bool:
    return mostly(DESIGNATOR_LIST, cells, 0.6)


def list_designators(cells: Sequence[str]) -> bool:
    """Whether cells hold lists such as "R1, R2". R1 alone could as well be a part number."""
    return are_designators(cells) and any(re.match(r"([A-Z]+)\d+[,;，、\s]+\1\d", cell) for cell in cells)


def are_materials(cells: Sequence[str]) -> bool:
    return mostly(_MATERIAL, cells, 0.5)


def are_quantities(cells: Sequence[str]) -> bool:
    return mostly(_QUANTITY, cells, 0.6)


def are_words(cells: Sequence[str]) -> bool:
    return mostly(r"(?!https?:).*(?:[^\W\d]{3}|[\u4e00-\u9fff]).*", cells, 0.6)
