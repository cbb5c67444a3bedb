"""Everything that one add brings, read and checked before the library is opened."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, note
from grouptech.studies.reuse.inputs.bills import BILLS, bill_sheets, bills_in, no_bills
from grouptech.studies.reuse.inputs.instructions import INSTRUCTIONS, read_instructions
from grouptech.studies.reuse.inputs.master_plans import read_corrections
from grouptech.studies.reuse.inputs.mates import read_mates
from grouptech.studies.reuse.inputs.mistakes import refuse_bill_as_plan, refuse_plan_as_bill
from grouptech.studies.reuse.inputs.other_columns import open_point
from grouptech.studies.reuse.inputs.own_workbooks import is_export, narrowed, own_sheets
from grouptech.studies.reuse.inputs.terms import read_terms
from grouptech.tables import TableSource, read_sheet
from grouptech.tables.settings import reading
from grouptech.tables.sources import is_file

Kind = Literal["bill", "mates", "steps"]


@dataclass
class Additions:
    tables: dict[Kind, pl.DataFrame] = field(default_factory=dict)
    guessed: dict[Kind, str] = field(default_factory=dict)
    """The names that were taken from a file's name, and may be those of unrelated cases."""
    exported: bool = False
    """They come from an export, whose cases are in their library's order."""
    terms: pl.DataFrame | None = None
    corrections: pl.DataFrame | None = None

    @classmethod
    def read(cls, name: str | None, **given: TableSource | None) -> "Additions":
        """`given` holds the sources by input, and `name` names an assembly that they do not."""
        sources = {input: source for input, source in given.items() if source is not None}
        if not sources:
            raise InputError(
                _("Give at least one of --boms, --mates, --instructions, --terms and --master."), input="boms"
            )
        empty = [
            input
            for input, source in sources.items()
            if is_export(source, input) and own_sheets(source, input) == []
        ]
        for input in empty if len(empty) < len(sources) else ():
            note(_("The export has no {input}.", input=input))
            del sources[input]
        added = cls(exported=any(is_export(source, input) for input, source in sources.items()))
        if (boms := sources.get("boms")) is not None:
            if is_export(boms, "boms"):
                # Whether another column tells several bills apart was settled when they were first added.
                reading().columns.setdefault("boms.alternative", "")
            sheet, *others = bill_sheets(narrowed(boms, "boms"), "boms")
            refuse_plan_as_bill(sheet)
            lines = pl.concat(bills_in(each, boms, must_be_named=not name) for each in [sheet, *others])
            stem = PurePath(sheet.origin.file).stem
            if not sheet.matches(BILLS).keys() & {"assembly", "parent"} and stem in lines["assembly"]:
                lines = lines.with_columns(pl.col("assembly").replace(stem, name or stem))
                added.guessed |= {} if name else {"bill": stem}
            added.tables["bill"] = lines
        names = added.tables.get("bill", no_bills())["assembly"].unique(maintain_order=True)
        only = name or (names[0] if len(names) == 1 else None)
        if (mates := sources.get("mates")) is not None:
            added.tables["mates"] = read_mates(narrowed(mates, "mates"), "mates", only)
        if (plans := sources.get("instructions")) is not None:
            sheet = read_sheet(plans, INSTRUCTIONS, "instructions")
            refuse_bill_as_plan(sheet)
            added.tables["steps"] = read_instructions(sheet, only or _stem(plans))
            if count := sum(bool(open_point(extra)) for extra in added.tables["steps"]["extra"].drop_nulls()):
                note(
                    _(
                        "Steps that are still to be reviewed: {count:,}. They are stored, but no draft trusts their values "
                        "until you clear their Review cells and add them again.",
                        count=count,
                    )
                )
            if not only and "assembly" not in sheet.matches(INSTRUCTIONS):
                added.guessed["steps"] = _stem(plans)
                note(
                    _(
                        'The plan does not name its assembly, so it is called "{name}", after its file.',
                        name=_stem(plans),
                    )
                )
        if (terms := sources.get("terms")) is not None:
            added.terms = read_terms(narrowed(terms, "terms"), "terms")
        if (master := sources.get("master")) is not None:
            added.corrections = read_corrections(master, "master")
        # The files' cells would otherwise be held while the cases are stored.
        reading().opened.clear()
        return added


def _stem(source: TableSource) -> str:
    return PurePath(str(source)).stem if is_file(source) else ""
