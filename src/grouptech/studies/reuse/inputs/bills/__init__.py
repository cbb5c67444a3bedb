"""Bills of materials, whether flat, parent-child or indented, as one table of lines."""

from grouptech.studies.reuse.inputs.bills.quantities import is_bulk
from grouptech.studies.reuse.inputs.bills.reader import LINE, bill_sheets, bills_in, no_bills, read_bills
from grouptech.studies.reuse.inputs.bills.roles import ASSEMBLY, BILLS, REVISION
from grouptech.studies.reuse.inputs.bills.versions import name_revisions, revision_name

__all__ = [
    "ASSEMBLY",
    "BILLS",
    "LINE",
    "REVISION",
    "bill_sheets",
    "bills_in",
    "is_bulk",
    "name_revisions",
    "no_bills",
    "read_bills",
    "revision_name",
]
