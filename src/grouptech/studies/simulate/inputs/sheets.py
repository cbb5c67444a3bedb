"""The tables that stand beside the routings in one workbook."""

from grouptech.shop.routings.reader import Routings
from grouptech.tables import Columns, Role, TableSource
from grouptech.tables.reader import all_sheets
from grouptech.tables.settings import reading


def given_or_beside(
    given: TableSource | None, workbook: TableSource, routes: Routings, columns: Columns, name: str
) -> TableSource | None:
    """Without a file of its own, an input is the sheet of the routings' workbook that is named for it."""
    if given is not None or routes.table.sheet.origin.sheet is None:
        return given
    titles = Role(name, columns.sheet_names)
    for sheet in all_sheets(workbook, columns, name):
        if titles.rank(sheet.origin.sheet or "") is not None and not sheet.frame.is_empty():
            reading().sheets.setdefault(name, str(sheet.origin.sheet))
    return workbook if name in reading().sheets else None
