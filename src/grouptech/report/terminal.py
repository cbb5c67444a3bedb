"""The one-screen summary."""

import io

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from grouptech.core.messages import LANGUAGE, _, using
from grouptech.report.content import Content
from grouptech.report.values import input_lines, printable, shortened, shown, shown_metrics

_ROWS, _METRICS, _NOTES = 10, 6, 4


def summary(result: Content, width: int) -> RenderableType:
    with using(LANGUAGE, result.language):
        parts: list[RenderableType] = [*(_text(line, "bold") for line in result.headline.split("\n")), ""]
        metrics = Table.grid(padding=(0, 2))
        for label, value in shown_metrics(result)[:_METRICS]:
            metrics.add_row(_text(label.title), _text(value, "cyan"))
        parts.append(metrics)
        if name := next((name for name, table in result.tables.items() if table.height), None):
            parts += _top_of_table(result, name, width)
        parts += [_text("- " + shortened(text, 3 * width)) for text in result.notes[:_NOTES]]
        if len(result.notes) > _NOTES:
            parts.append(_text(_("More notes in the report: {count}.", count=len(result.notes) - _NOTES)))
        parts += [_text(_("Read {input}", input=line), "dim") for line in input_lines(result)]
        return Group(*parts)


def as_text(result: Content) -> str:
    stream = io.StringIO()
    Console(file=stream, width=100, force_jupyter=False, color_system=None).print(summary(result, 100))
    return stream.getvalue()


def _top_of_table(result: Content, name: str, width: int) -> list[RenderableType]:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    columns: list[list[Text]] = []
    room = width
    for column in result.tables[name].head(_ROWS):
        label = result.label(column.name, name)
        if label.technical:
            continue
        cells = [_text(shortened(shown(value, label), 48)) for value in column.to_list()]
        longest_word = max((Text(word).cell_len for word in label.title.split()), default=0)
        wanted = max(longest_word, *(cell.cell_len for cell in cells))
        if columns and room < min(wanted, 16) + 3:
            break
        header = _text(label.title)
        table.add_column(
            header, justify="right" if column.dtype.is_numeric() else "left", width=min(wanted, room - 3)
        )
        for cell in cells:
            cell.truncate(min(wanted, room - 3), overflow="ellipsis")
        columns.append(cells)
        room -= wanted + 3
    for row in zip(*columns, strict=True):
        table.add_row(*row)
    more = result.tables[name].height - _ROWS
    return (
        [table, _text(_("More rows in the report: {count:,}.", count=more), "dim")] if more > 0 else [table]
    )


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
