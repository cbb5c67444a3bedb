"""The enquiries to quote."""

from dataclasses import dataclass, replace

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, sentences
from grouptech.shop.clock import SECOND, YEAR
from grouptech.shop.event_log.columns import ORDER_QUANTITY, ORDERED_PART
from grouptech.shop.orders import DUE, MATERIAL_DATE
from grouptech.studies.forecast.inputs.changes import known_names, unknown, with_dates
from grouptech.studies.forecast.inputs.history import History
from grouptech.studies.forecast.inputs.jobs import in_hours, to_days_end
from grouptech.tables import Columns, Role, Table, TableSource, read_sheet
from grouptech.tables.parsing import Unreadable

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
_MOST_UNREADABLE = 20
_FURTHEST = 2 * YEAR


@dataclass(frozen=True)
class Asked:
    """Enquiries do not depend on each other, so a bad one is set aside. Only if none is left does the run stop."""

    table: Table
    faults: dict[int, InputError]
    """By row, the first that was found."""

    @property
    def parts(self) -> list[str]:
        table = self.table
        return [part for role in ("part", "like") if role in table for part in table.frame[role].drop_nulls()]

    @property
    def refused(self) -> pl.DataFrame:
        """`enquiry, reason`."""
        reason = pl.col("row").replace_strict(
            {row: str(error) for row, error in self.faults.items()}, return_dtype=pl.String
        )
        return self.table.frame.filter(pl.col("row").is_in([*self.faults])).select("enquiry", reason=reason)

    def refuse(self, problem: str, row: int, role: str) -> None:
        self.faults.setdefault(row, self.table.error(problem, row, role))

    def sound(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines of the enquiries without a fault."""
        bad = pl.col("row").is_in([*self.faults]).any().over("enquiry")
        if self.faults and lines.filter(~bad).is_empty():
            raise self.faults[min(self.faults)]
        self.table.sheet.leave_out(lines.filter(bad)["row"], _("enquiries that cannot be quoted"))
        return lines.filter(~bad)


def read_asked(source: TableSource) -> Asked:
    sheet = read_sheet(source, ENQUIRIES, "enquiries")
    faults: dict[int, InputError] = {}
    while True:
        try:
            return Asked(with_dates(sheet, ENQUIRIES, "wanted", "material_date"), faults)
        except Unreadable as error:
            cells, first = sheet.frame[error.column or ""], error.cells.arg_true()[0]
            # Many bad cells tell of a column that is misread.
            if (
                error.row is None
                or cells[first] is None
                or error.cells.sum() > min(len(cells) / 2, _MOST_UNREADABLE)
            ):
                raise
            faults.setdefault(error.row, error)
            sheet = replace(sheet, frame=sheet.frame.with_columns(cells.clone().scatter(first, None)))


def read_enquiries(asked: Asked, history: History) -> pl.DataFrame:
    """A row for each line: `enquiry, part, quantity, wanted, release, row`, and the known part that it is `made_as`."""
    table = asked.table
    table.require_filled("enquiry")
    if table.frame.height > _MOST_LINES:
        raise table.error(_("one run takes up to {rows:,} enquiries.", rows=_MOST_LINES))
    for role in ("part", "quantity"):
        for row in table.frame.filter(pl.col(role).is_null())["row"]:
            asked.refuse(_("{header} is empty.", header=table.headers[role]), row, role)
    frame = asked.sound(in_hours(table, history.clock, "material_date", "wanted"))
    frame = frame if "like" in table else frame.with_columns(like=pl.lit(None, pl.String))
    parts = pl.concat([history.jobs["part"].gather(history.runs["job"].unique()), history.routings["part"]])
    # Each name is matched alone, since one file may spell a part in two ways.
    named = frame["like"].fill_null(frame["part"])
    parts = parts.unique(maintain_order=True)
    known = {
        name: known_names(pl.Series([name]), parts, _("the enquiries"))[0]
        for name in named.unique(maintain_order=True)
    }
    frame = frame.with_columns(
        to_days_end("wanted"),
        made_as=named.replace_strict(known, return_dtype=pl.String),
        release=pl.max_horizontal("material_date", history.now + SECOND),
    )
    for line in frame.filter(pl.col("made_as").is_null()).iter_rows(named=True):
        advice = "" if line["like"] else _('For a new part, name a similar one in a column "like".')
        problem = sentences(unknown(_("part"), line["like"] or line["part"], parts), advice)
        asked.refuse(problem, line["row"], "like" if line["like"] else "part")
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
            asked.refuse(problem, row, role)
    return asked.sound(frame).select("enquiry", "part", "quantity", "made_as", "wanted", "release", "row")
