"""A log with one moment on each row, whose start and end rows are joined into runs."""

import re

import polars as pl

from grouptech.core.messages import N_, _, note
from grouptech.shop.event_log.columns import LOG
from grouptech.shop.statuses import filled_values, meaning_of, meanings_in, translated, unknown_values
from grouptech.tables.roles import header_key
from grouptech.tables.sheet import Sheet, Table

_WORDS = {
    "start": N_("work begins"),
    "complete": N_("the operation is complete"),
    "interrupt": N_("work stops before it is complete"),
    "idle": N_("no work"),
    "abort": N_("the order is cancelled"),
}
_ANSWERS = {"open": "start", "finished": "complete", "hold": "interrupt", "cancelled": "idle"}
_MOST_KINDS, _MOST_WORDS = 30, 8
_SUBJECT = re.compile(
    r"(?i)\b(?:job|order|operation|op|work|production|run|auftrag|ag|arbeitsgang|produktion|fertigung|bearbeitung)\b"
    r"|^(?:auftrags|produktions|fertigungs|arbeits)|加工|生产|工序|作业|工单|扫码"
)


def lifecycle_header(table: Table) -> str | None:
    """The column that says what happened on each row: under its usual header, or any with starts and completions."""
    sheet, named = table.sheet, table.headers.get("lifecycle")
    taken = {header for role, header in table.headers.items() if role != "status"}
    free = [] if "lifecycle" in sheet.chosen(LOG) else [h for h in sheet.headers if h not in taken]
    for header in [named] if named else free:
        if sheet.frame[header].head(2000).n_unique() > _MOST_KINDS:
            continue
        kinds = [_transition(sheet, value) for value in filled_values(sheet.text(header))]
        # Some logs keep states of their own under the standard's key.
        if named and 2 * kinds.count(None) <= len(kinds):
            return header
        if {"start", "complete"} <= set(kinds):
            note(_('"{header}" tells start rows from completion rows.', header=header))
            return header
        if not named and (ends := _opens_and_closes(table, header)) and None in kinds:
            answers = {answer: _WORDS[kind] for answer, kind in _ANSWERS.items()}
            unknown = [value for value in filled_values(sheet.text(header)) if not _transition(sheet, value)]
            likely = {
                value: ends.get(value, "cancelled") for value in sorted(unknown, key=lambda v: v not in ends)
            }
            raise unknown_values(sheet, "lifecycle", header, likely, answers)
    return None


def _opens_and_closes(table: Table, header: str) -> dict[str, str]:
    """The values that nearly always stand on the first and on the last row of an operation, whatever they say."""
    rows = table.frame.select("order", "operation", "end", word=table.sheet.text(header)).head(2000)
    if not 1 < rows["word"].n_unique() <= _MOST_WORDS:
        return {}
    word = pl.col("word").sort_by("end", maintain_order=True)
    visits = rows.group_by("order", "operation").agg(open=word.first(), finished=word.last())
    pair = visits.group_by("open", "finished").len().sort("len").row(-1)
    usual = pair[0] != pair[1] and None not in pair and pair[2] > max(0.6 * visits.height, 2)
    ends = {pair[0]: "open", pair[1]: "finished"} if usual else {}
    return {} if all(meaning_of(table.sheet, value, "operation") for value in ends) else ends


def _transition(sheet: Sheet, value: str) -> str | None:
    """Both "Job start" and 开始加工 say no more than "start"."""
    known = (meanings_in("lifecycle").get(header_key(text)) for text in (value, _SUBJECT.sub("", value)))
    return _ANSWERS.get(sheet.status_of(value) or "") or next(filter(None, known), None)


def paired(table: Table, header: str) -> Table:
    """The table with one row for each run. A row that says nothing is a completion."""
    sheet = table.sheet
    kinds = {value: _transition(sheet, value) for value in filled_values(sheet.text(header))}
    if unknown := [value for value, kind in kinds.items() if kind is None]:
        answers = {answer: _WORDS[kind] for answer, kind in _ANSWERS.items()}
        raise unknown_values(sheet, "lifecycle", header, {unknown[0]: "cancelled"}, answers)
    sheet.understood(header, {value: _(_WORDS[str(kind)]) for value, kind in kinds.items()})
    kind = pl.col("lifecycle")
    frame = table.frame.with_columns(lifecycle=translated(sheet.text(header), kinds).fill_null("complete"))
    frame = frame.with_columns(
        partial=pl.col("partial") | kind.is_in(["interrupt", "abort"]), aborted=kind == "abort"
    )
    works = (kind != "idle") & pl.col("end").is_not_null()
    others = frame.filter(~works)
    if others.height:
        others = _releases(sheet, others, frame.filter(works))
    return Table(pl.concat([_runs(frame.filter(works)), others]).sort("row"), table.headers, sheet)


def _releases(sheet: Sheet, others: pl.DataFrame, work: pl.DataFrame) -> pl.DataFrame:
    """A row such as "schedule" is no work. Before any work, it shows since when its order exists."""
    begun = work.group_by("order").agg(begun=pl.col("end").min())
    others = others.join(begun, on="order", how="left", maintain_order="left")
    first = pl.col("row") == pl.col("row").sort_by("end", "row", nulls_last=True).first().over("order")
    releases = first & (pl.col("end") < pl.col("begun")).fill_null(True)
    sheet.leave_out(others.filter(~releases)["row"], _("events that are no work"))
    return others.filter(releases).drop("begun").with_columns(operation=pl.lit(None, pl.String))


def _runs(frame: pl.DataFrame) -> pl.DataFrame:
    """Join each end row to the latest open start of its order and operation, as brackets are matched."""
    run, sign = [name for name in ("order", "operation", "instance") if name in frame.columns], pl.col("sign")
    rows = (
        frame.sort("end", maintain_order=True)
        .with_columns(sign=pl.when(lifecycle="start").then(1).otherwise(-1))
        .with_columns(total=sign.cum_sum().over(run))
        .with_columns(depth=pl.col("total") - pl.col("total").cum_min().over(run).clip(upper_bound=0))
        .with_columns(depth=pl.col("depth") + (sign < 0))
    )
    level = [*run, "depth"]
    closes = (sign < 0) & (sign.shift(1).over(level) > 0).fill_null(False)
    carried = [name for name in ("resource", "part", "quantity") if name in frame.columns]
    rows = rows.with_columns(
        *(
            pl.col(name).fill_null(pl.when(closes).then(pl.col(name).shift(1).over(level)))
            for name in carried
        ),
        start=pl.when(sign > 0).then("end").when(closes).then(pl.col("end").shift(1).over(level)),
        end=pl.when(sign < 0).then("end"),
        closed=(sign > 0) & (sign.shift(-1).over(level) < 0).fill_null(False),
    )
    return rows.filter(~pl.col("closed")).select(frame.columns)
