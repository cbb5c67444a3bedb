"""The enquiries to quote."""

import polars as pl

from grouptech.core.messages import _, sentences
from grouptech.shop.clock import SECOND, YEAR
from grouptech.shop.event_log.columns import ORDER_QUANTITY, ORDERED_PART
from grouptech.shop.orders import DUE, MATERIAL_DATE
from grouptech.studies.forecast.inputs.changes import known_names, unknown
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.inputs.jobs import in_hours, to_days_end
from grouptech.tables import Columns, Role, Table

ENQUIRIES = Columns(
    Role(
        "enquiry",
        "inquiry, rfq, anfrage, 询价, 询价单, 询单",
        "quote, quotation, request, reference, angebot, 报价单, order, id, 单号",
    ),
    ORDERED_PART.but(required=True),
    ORDER_QUANTITY.but(required=True, unreadable="stop"),
    Role(
        "like",
        "similar to, similar part, like part, based on, wie, 类似, 类似零件, 参照零件",
        keywords=r"\bsimilar|\bähnlich|类似|相似|参[照考].*[件品料]",
        required=False,
    ),
    MATERIAL_DATE.but(unreadable="stop"),
    DUE.but(
        name="wanted",
        headers=f"wanted by, wanted date, wunschtermin, 期望交期, due, {DUE.headers}",
        keywords=rf"{DUE.keywords}|\bwant",
        unreadable="stop",
    ),
    sheet_names="enquiries, inquiries, rfq, anfragen, 询价",
)
_MOST_LINES = 1000
_FURTHEST = 2 * YEAR


def enquired_parts(table: Table) -> list[str]:
    return [part for role in ("part", "like") if role in table for part in table.frame[role].drop_nulls()]


def read_enquiries(table: Table, history: History) -> pl.DataFrame:
    """A row for each line: `enquiry, part, quantity, wanted, release, row`, and the known part that it is `made_as`."""
    table.require_filled("enquiry", "part", "quantity")
    if table.frame.height > _MOST_LINES:
        raise table.error(_("one run takes up to {rows:,} enquiries.", rows=_MOST_LINES))
    frame = in_hours(table, history.clock, "material_date", "wanted")
    frame = frame if "like" in table else frame.with_columns(like=pl.lit(None, pl.String))
    parts = pl.concat([history.jobs["part"].gather(history.runs["job"].unique()), history.routings["part"]])
    # Each name is matched alone, since one file may spell a part in two ways.
    asked = frame["like"].fill_null(frame["part"])
    parts = parts.unique(maintain_order=True)
    known = {
        name: known_names(pl.Series([name]), parts, _("the enquiries"))[0]
        for name in asked.unique(maintain_order=True)
    }
    frame = frame.with_columns(
        to_days_end("wanted"),
        made_as=asked.replace_strict(known, return_dtype=pl.String),
        release=pl.max_horizontal("material_date", history.now + SECOND),
    )
    for line in frame.filter(pl.col("made_as").is_null()).iter_rows(named=True):
        advice = "" if line["like"] else _('For a new part, name a similar one in a column "like".')
        problem = sentences(unknown(_("part"), line["like"] or line["part"], parts), advice)
        raise table.error(problem, line["row"], "like" if line["like"] else "part")
    faults = {
        "quantity": (pl.col("quantity") <= 0, _("the quantity must be above 0.")),
        "material_date": (
            pl.col("release") > history.now + _FURTHEST,
            _("the material date is over two years ahead."),
        ),
        "enquiry": (
            ~pl.struct("enquiry", "part").is_first_distinct(),
            _("this enquiry has the part twice. Add the quantities, or give each its own enquiry."),
        ),
    }
    for role, (fault, problem) in faults.items():
        for row in frame.filter(fault)["row"]:
            raise table.error(problem, row, role)
    return frame.select("enquiry", "part", "quantity", "made_as", "wanted", "release", "row")
