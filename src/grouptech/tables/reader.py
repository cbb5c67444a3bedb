"""From a source to the one sheet that a study wants."""

from collections.abc import Callable

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _, listing, note
from grouptech.tables.framing.table import sheet_of
from grouptech.tables.grid import Grid
from grouptech.tables.roles import Columns, Role, named_headers
from grouptech.tables.settings import reading
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource, is_file, load_grids


def read_table(source: TableSource, columns: Columns, name: str) -> Table:
    """The typed columns of an input. `name` is the study's parameter."""
    return read_sheet(source, columns, name).typed(columns)


def read_sheet(source: TableSource, columns: Columns, name: str) -> Sheet:
    """The input's sheet with all its columns, for matrices, wide tables and inputs with several shapes."""
    return read_sheets(source, columns, name, lambda _sheets: False)[0]


def read_sheets(
    source: TableSource, columns: Columns, name: str, belong_together: Callable[[list[Sheet]], bool]
) -> list[Sheet]:
    """The input's sheet. Where several fit, it is all of them if they belong together, and otherwise a question."""
    candidates = _candidates(source, columns, name)
    fitting = candidates if len(candidates) == 1 else _fitting(candidates, columns, name)
    if len(fitting) > 1:
        if not belong_together(fitting):
            raise which_sheet(fitting)
        return recorded_together(fitting)
    # With no fit, the nearest sheet is the one whose missing columns are worth naming.
    nearest = recorded(
        max(fitting or candidates, key=lambda sheet: (len(sheet.matches(columns)), _size(sheet)))
    )
    if nearest.frame.is_empty():
        raise nearest.error(_("there are no rows below the header."))
    return [nearest]


def find_sheet(source: TableSource, columns: Columns, name: str) -> Sheet | None:
    """Another sheet of a workbook that was already read, if exactly one has the required roles."""
    sheets = [sheet for sheet in _candidates(source, columns, name) if sheet.origin.sheet is not None]
    fitting = [sheet for sheet in sheets if sheet.has(columns) and not _in_use(sheet) and _size(sheet)]
    return recorded(fitting[0]) if len(fitting) == 1 else None


def given_or_beside(
    given: TableSource | None,
    workbook: TableSource,
    columns: Columns,
    name: str,
    evident: Callable[[Sheet], bool] | None = None,
) -> TableSource | None:
    """Without a file of its own, an input is a sheet of the main workbook.

    That is the one which is named for it and fits it, or else the one whose values are `evident`.
    """
    main = reading().inputs.get(reading().main or "")
    if given is not None or main is None or main.origin.sheet is None:
        return given
    title, likely = Role(name, columns.sheet_names), []
    for grid in _grids(workbook, Columns(), name):
        named = title.rank(grid.origin.sheet or "") is not None
        if not (named or evident) or grid.hidden or not grid.cells.width or grid.origin == main.origin:
            continue
        sheet = sheet_of(grid, columns, name)
        if not _size(sheet) or _in_use(sheet):
            continue
        if named and (sheet.has(columns) or (columns.other_shape and columns.other_shape(sheet))):
            reading().sheets.setdefault(name, str(grid.origin.sheet))
        elif evident and evident(sheet):
            likely.append(sheet)
    if likely and name not in reading().sheets:
        if len(likely) > 1:
            raise whether_to_use(likely[0])
        reading().sheets[name] = str(likely[0].origin.sheet)
    return workbook if name in reading().sheets else None


def whether_to_use(sheet: Sheet) -> InputError:
    """The question about a sheet of the main workbook that may be a further input, and would change the answer."""
    title = str(sheet.origin.sheet)
    message = _(
        "{place} may belong to this study. It has the columns {headers}. Should it be used?",
        place=sheet.origin,
        headers=listing(sheet.headers),
    )
    choices = [
        Choice(_("use it"), {"sheet": f"{sheet.input}={title}"}),
        Choice(_("leave it out"), {"skip_sheet": title}),
    ]
    return InputError(message, input=reading().main, choices=choices)


def all_sheets(source: TableSource, columns: Columns, name: str) -> list[Sheet]:
    return [sheet_of(grid, columns, name) for grid in _grids(source, columns, name) if grid.cells.width]


def which_sheet(sheets: list[Sheet]) -> InputError:
    """The question where several sheets fit. The largest is the likeliest."""
    name = sheets[0].input
    message = _(
        "{file}: several sheets have the needed columns: {sheets}.",
        file=sheets[0].origin.file,
        sheets=listing((f'"{sheet.origin.sheet}"' for sheet in sheets), 20),
    )
    choices = [
        Choice(
            _("{name}, {count:,} rows", name=sheet.origin.sheet, count=len(sheet.rows)),
            {"sheet": reading().scoped(name, str(sheet.origin.sheet))},
        )
        for sheet in sorted(sheets, key=_size, reverse=True)[:6]
    ]
    return InputError(message, input=name, choices=choices)


def recorded(sheet: Sheet) -> Sheet:
    """Put a sheet in the account of the running study, and raise the doubts that waited until it was chosen."""
    reading().inputs[sheet.input] = sheet.account
    for doubt in sheet.doubts:
        if isinstance(doubt, InputError):
            raise doubt
        note(_("{place}: {problem}", place=sheet.origin, problem=doubt))
    return sheet


def recorded_together(sheets: list[Sheet]) -> list[Sheet]:
    """The sheets of one input, each with an account of its own."""
    for sheet in sheets:
        reading().inputs[f"{sheet.input}: {sheet.origin.sheet}"] = recorded(sheet).account
        reading().inputs.pop(sheet.input, None)
    return sheets


def _grids(source: TableSource, columns: Columns, name: str) -> list[Grid]:
    grids, settings = (columns.grids or load_grids)(source, name), reading()
    if not (
        settings.skipped and is_file(source) and is_file(main := settings.main_source) and source == main
    ):
        return grids
    titles = [grid.origin.sheet for grid in grids if grid.origin.sheet is not None]
    skipped = [
        _title(wanted, titles, grids[0].origin.file, "skip_sheet", name) for wanted in settings.skipped
    ]
    return [grid for grid in grids if grid.origin.sheet not in skipped]


def _title(wanted: str, titles: list[str], file: str, option: str, name: str) -> str:
    if match := named_headers(wanted, titles):
        return match[0]
    message = _(
        '{file} has no sheet "{sheet}". Its sheets are: {sheets}.',
        file=file,
        sheet=wanted,
        sheets=listing(titles, 20),
    )
    raise InputError(message, input=name, option=option)


def _candidates(source: TableSource, columns: Columns, name: str) -> list[Sheet]:
    try:
        grids = _grids(source, columns, name)
    except InputError as error:
        error.input = name
        raise
    titles = [grid.origin.sheet for grid in grids if grid.origin.sheet is not None]
    if (wanted := reading().sheets.get(name)) and titles:
        title = _title(wanted, titles, grids[0].origin.file, "sheet", name)
        grids = [grid for grid in grids if grid.origin.sheet == title]
    filled = [grid for grid in grids if grid.cells.width]
    if not filled:
        raise InputError(_("{file} is empty.", file=grids[0].origin if grids else name), input=name)
    return [sheet_of(grid, columns, name) for grid in [grid for grid in filled if not grid.hidden] or filled]


def _fitting(candidates: list[Sheet], columns: Columns, name: str) -> list[Sheet]:
    candidates = [sheet for sheet in candidates if _size(sheet)]
    by_role = any(role.required for role in columns.roles.values())
    fitting = [sheet for sheet in candidates if by_role and sheet.has(columns)]
    if fitting and columns.other_shape and all(_is_list(sheet, columns) for sheet in fitting):
        others = [sheet for sheet in candidates if not sheet.has(columns) and columns.other_shape(sheet)]
        fitting = others or fitting
    if not fitting and (columns.other_shape or not by_role):
        fitting = [sheet for sheet in candidates if not columns.other_shape or columns.other_shape(sheet)]
        # With no roles to go by, a cover page is known by being small beside the data.
        largest = max((_size(sheet) for sheet in fitting), default=0)
        fitting = [
            sheet for sheet in fitting if _size(sheet) > min(30, largest / 3) and sheet.frame.width > 1
        ]
    if reading().is_main(name) and not reading().main_is_shared:
        return fitting
    title = Role(name, columns.sheet_names)
    named = [sheet for sheet in fitting if title.rank(sheet.origin.sheet or "") is not None]
    return named or [sheet for sheet in fitting if not _in_use(sheet)] or fitting


def _is_list(sheet: Sheet, columns: Columns) -> bool:
    """A list of machines has a "Model" that might be a part, but only under a weak header, and once each."""
    role = next(iter(columns.roles.values()))
    headers = sheet.matches(columns).get(role.name, ())
    return bool(headers) and all(role.rank(h) and sheet.frame[h].is_unique().all() for h in headers)


def _size(sheet: Sheet) -> int:
    return sheet.frame.height * sheet.frame.width


def _in_use(sheet: Sheet) -> bool:
    return any(
        other.origin == sheet.origin and name != sheet.input for name, other in reading().inputs.items()
    )
