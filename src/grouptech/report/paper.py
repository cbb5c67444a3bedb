"""How a report is shared out over eight pages of A4. The sizes are those of `report.css`, in a wide font."""

import math
from collections.abc import Sequence

from grouptech.report.columns import Table, letters
from grouptech.report.content import Decision

# In lines of a table. A page holds 70; some are lost where a picture starts a new one.
_PAGE, _HEADING = 58, 9
_FIRST, _OTHER = (200, 65), (70, 22)
"""The most lines for a table that is printed whole, and for the top of a longer one."""
_PIXELS_A_LINE, _TALLEST = 18, 900


def _lines(text: str, width: int) -> int:
    return math.ceil(letters(text) / width)


def picture_height(decision: Decision, reason: str, caption: str) -> int:
    """The millimetres that the words of the first page leave for its picture."""
    figures = max(
        (_lines(f.title, 20) + _lines(f.beside, 20) + 2 * _lines(f.value, 11) for f in decision.figures),
        default=0,
    )
    words = (
        7.2 * _lines(decision.recommendation, 48)
        + 5 * _lines(reason, 85)
        + 4 * (_lines(caption, 105) + figures)
    )
    return max(round(230 - words - 4.5 * sum(_lines(line, 90) for line in decision.trust)), 60)


def is_repeated(pictures: Sequence[int]) -> bool:
    """The names in a tall first picture can be read only on a page of its own."""
    return bool(pictures) and pictures[0] > 1000


def fit_tables(tables: Sequence[Table], pictures: Sequence[int], notes: Sequence[str]) -> None:
    """The tables share what the notes, and pictures of these heights, leave. The first holds the decision."""
    room = 7 * _PAGE - sum(min(height, _TALLEST) / _PIXELS_A_LINE + 4 for height in pictures[1:])
    room -= _PAGE * is_repeated(pictures)
    room -= sum(1.2 * _lines(note, 90) for note in notes) + _HEADING * len(tables)
    # From the last, so that the first gets what the others do not need.
    for place, table in reversed(list(enumerate(tables))):
        whole, top = _OTHER if place else _FIRST
        lines = table.shorten(min(room / (place + 2) if place else room, whole))
        room -= lines if table.printed_rows == table.height else table.shorten(min(lines, top))
