"""Work instructions as people write them: the tables of a Word document, or numbered text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.tables import Columns, TableSource
from grouptech.tables.formats.limits import MAX_UNPACKED_BYTES, check_bytes
from grouptech.tables.formats.text import decode
from grouptech.tables.grid import Grid, Origin
from grouptech.tables.sources import is_file, read_bytes

_NUMBERED = re.compile(
    r"(?i)(?:step|op|operation|schritt|第|工序|工步|步骤)?\s*[(（]?(\d{1,4}(?:\.\d{1,3})*)"
    r"(?:\s*[步道]\s*[:：.、]?|\s*[)）:：、．]|\.(?!\d)|\s+[-–—]|(?=\s))[ \xa0\u3000]*\t?([^\t,;\"|].*)"
)
_LABELLED = re.compile(r"([^:：]{1,30})[:：]\s*(.+)")
_OF_THE_PLAN = ("assembly", "revision")

Record = dict[str, str]


def prose_grids(source: TableSource, name: str, columns: Columns) -> list[Grid] | None:
    """The steps of a Word document or of numbered text as one table; None for any other source."""
    if not is_file(source) or (path := Path(str(source))).suffix.lower() not in (".docx", ".txt", ".md"):
        return None
    data, encoding = read_bytes(path), None
    if path.suffix.lower() == ".docx":
        records = _word_records(data, path.name, columns)
    else:
        text, encoding = decode(data, path.name, name)
        lines = text.split("\n")
        if any(
            _roles(re.split("[\t,;|]", line), columns).get("text") for line in lines[:20] if not _step(line)
        ):
            return None
        if not (records := _numbered_records(lines, columns)):
            return None
    cells = pl.DataFrame(records, dict.fromkeys((key for record in records for key in record), pl.String))
    return [Grid.of(Origin(path.name, encoding=encoding), cells, headed=True)]


def _step(line: str) -> re.Match[str] | None:
    return _NUMBERED.fullmatch(line.strip())


def _roles(headers: Sequence[str], columns: Columns) -> dict[str, list[str]]:
    return columns.candidates([header for header in headers if header.strip()], {})


def _labelled(line: str, columns: Columns) -> Iterator[tuple[str, str]]:
    """The role and the value of "Tools: mallet". One line may hold several, as a form's heading does."""
    for piece in re.split(r"\t|\s{2,}|\u3000", line.strip()):
        if (found := _LABELLED.fullmatch(piece)) and found[2].strip("_"):
            yield from (
                (role, found[2]) for role in _roles([found[1]], columns) if role not in ("text", "step")
            )


def _numbered_records(lines: Sequence[str], columns: Columns) -> list[Record]:
    """A line without a number goes on with the step above it, unless it heads the steps below it."""
    records: list[Record] = []
    plan: Record = {}
    for before, line in zip(["", *lines], lines, strict=False):
        if found := _step(line):
            records.append({**plan, "step": found[1], "text": found[2]})
        elif labels := dict(_labelled(line, columns)):
            plan |= {role: labels.pop(role) for role in _OF_THE_PLAN if role in labels}
            (records[-1] if records else plan).update(labels)
        elif line.strip() and records and before.strip():
            records[-1]["text"] += " " + line.strip()
        elif line.strip():
            # Whether it is a title or a warning, it is kept beside the steps that follow.
            plan["heading"] = line.strip(" #")
    if records and plan.get("heading") != records[-1].get("heading"):
        records[-1]["closing note"] = plan["heading"]
    return records


def _word_records(data: bytes, file: str, columns: Columns) -> list[Record]:
    """The rows of every table of steps, or else the numbered paragraphs."""
    from docx import Document
    from docx.table import Table

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()), file, MAX_UNPACKED_BYTES)
        blocks = list(Document(io.BytesIO(data)).iter_inner_content())
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        LookupError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        message = _("{file} cannot be opened as a Word document. It may be damaged, or protected.", file=file)
        raise error if isinstance(error, InputError) else InputError(message) from None
    records: list[Record] = []
    plan: Record = {}
    lines, listed = [], 0
    for block in blocks:
        if isinstance(block, Table):
            records += _table_records([list(map(_cell_text, row.cells)) for row in block.rows], plan, columns)
            lines += [f"{role}: {value}" for role, value in plan.items()]
        else:
            plan |= {role: value for role, value in _labelled(block.text, columns) if role in _OF_THE_PLAN}
            # Word keeps the numbers of a list out of its text.
            counts = _is_list_item(block) and bool(block.text.strip()) and not _step(block.text)
            listed += counts
            lines += [""] * block.style.name.startswith(("Heading", "Title"))  # type: ignore[union-attr]
            lines.append(f"{listed}. " * counts + " ".join(block.text.splitlines()))
    if not (records := records or _numbered_records(lines, columns)):
        message = _("{file} has neither a table with a column of instructions nor numbered steps.", file=file)
        raise InputError(message)
    return records


def _cell_text(cell: Any) -> str:
    """Without captions, which belong to a picture, or in our floor document are remarks on the step."""
    paragraphs = (p.text for p in cell.paragraphs if not p._p.style or p.style.name != "Caption")
    return "\n".join(paragraphs).strip()


def _is_list_item(paragraph: Any) -> bool:
    return bool(paragraph._p.xpath("./w:pPr/w:numPr")) or paragraph.style.name.startswith("List")


def _table_records(rows: Sequence[list[str]], plan: Record, columns: Columns) -> Iterator[Record]:
    """The rows below the header. Cells above it, such as "Product" beside "P-100", update `plan`."""
    headers: list[str] = []
    for cells in rows:
        roles, distinct = _roles(cells, columns), list(dict.fromkeys(cells))
        beside = [f"{label.rstrip(':：')}: {value}" for label, value in pairwise(distinct)]
        named = {role: value for line in (*beside, *distinct) for role, value in _labelled(line, columns)}
        if "text" in roles and (
            columns.roles["text"].rank(roles["text"][0]) == 0 or "step" in roles or not named
        ):
            headers = cells
        elif not headers:
            plan |= {role: named[role] for role in _OF_THE_PLAN if role in named}
        else:
            own = _roles(headers, columns)
            record = {header: cell for header, cell in zip(headers, cells, strict=False) if header}
            if len(distinct) == 1 < len(record):
                # A row that is merged across the table is a heading or a warning, not a step.
                plan["heading"] = cells[0]
            else:
                yield {role: value for role, value in plan.items() if role not in own} | record
