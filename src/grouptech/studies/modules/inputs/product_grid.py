"""A grid of components by products, as the list that it stands for."""

import re
from dataclasses import replace

import polars as pl

from grouptech.core.messages import _, note
from grouptech.studies.modules.inputs.parts import COMPONENT
from grouptech.studies.modules.inputs.roles import PRODUCT, UNIT_COST, VOLUME
from grouptech.tables import Role, Sheet
from grouptech.tables.values import numbers
from grouptech.tables.values.names import join_spellings, name_key

_REMARKS = Role("note", "comment, module, total, unit, uom, beschreibung, 说明, 备注, 模块, 合计, 单位")


def is_grid(sheet: Sheet, components: list[str] | None = None) -> bool:
    """The corner is blank or names components or products, and no column further on names the other side."""
    corner = re.split(r"[\\/]", sheet.raw_headers[0] or "")[0] if sheet.raw_headers else ""
    if sheet.frame.width < 3 or sheet.system:
        return False
    if PRODUCT.rank(corner) is not None:
        across = name_key(pl.Series([*sheet.headers, *sheet.text(sheet.headers[0]).drop_nulls()]))
        named = components is None or across.is_in(name_key(pl.Series(components)).implode()).any()
        return named and all(COMPONENT.rank(header) is None for header in sheet.headers[1:])
    labels = _labels(sheet)
    return (
        (not corner or COMPONENT.rank(corner) is not None)
        and all(PRODUCT.rank(header) is None for header in sheet.headers[1:])
        and sheet.frame.width - len(labels) > 1
        and (len(labels) == 1 or _names_each_part_once(sheet.frame.select(labels)))
    )


def _names_each_part_once(labels: pl.DataFrame) -> bool:
    """In a list under "Material" and "Component", only the two together tell the rows apart."""
    return bool(labels.is_unique().all()) and max(column.n_unique() for column in labels) > 0.7 * len(labels)


def as_list(sheet: Sheet, components: list[str]) -> Sheet:
    """A row for each filled cell. A tick or a small number is a use; any other text is the variant that is used."""
    known, labels = name_key(pl.Series(components)).implode(), _labels(sheet)
    down = sheet.names(labels[0])
    for position in down.is_null().arg_true().head(1):
        raise sheet.error(_("{header} is empty.", header=labels[0]), position, labels[0])
    are_components = name_key(pl.Series(sheet.headers)).is_in(known)
    in_rows, in_columns = name_key(down).is_in(known).sum(), are_components[1:].sum()
    if 2 * min(in_rows, in_columns) > len(down):
        raise sheet.error(
            _("both its rows and its columns are components, so it does not say what each product uses.")
        )
    if by_component := in_rows >= in_columns:
        note(_("The products were read from a grid with a row for each component."))
    else:
        note(_("The products were read from a grid with a column for each component."))
        labels = labels[:1]
    across = [
        header
        for header, is_component in zip(sheet.headers, are_components, strict=True)
        if header not in labels and (is_component or _REMARKS.rank(header) is None)
    ]
    sheet.mark_read(*labels, *across)
    side, top = ("component", "product") if by_component else ("product", "component")
    cells = pl.concat(
        pl.DataFrame({side: down, "cell": sheet.text(header)})
        .with_row_index("at")
        .with_columns(pl.lit(header).alias(top))
        for header in across or sheet.headers[1:]
    )
    names = cells["component"].unique()
    sales = [n for n in names.filter(~name_key(names).is_in(known)).sort() if VOLUME.rank(n) is not None]
    is_volume, title = (
        pl.col("component").is_in(sales),
        min(sales, key=lambda n: VOLUME.rank(n) or 0, default="volume"),
    )
    volumes = cells.filter(component=title).unique("product", keep="first").select("product", volume="cell")
    uses = _uses(cells.filter(~is_volume & ~numbers.is_missing(cells["cell"])))
    uses = uses.join(volumes, on="product", how="left", maintain_order="left")
    columns = (
        [sheet.frame[header].gather(uses["at"]) for header in labels] if labels[1:] else [uses["component"]]
    )
    frame = uses.select("product", "variant", "quantity", pl.col("volume").alias(title)).hstack(columns)
    frame = frame.select(column for column in frame if column.count() or column.name == "product")
    return replace(sheet, frame=frame, rows=sheet.rows.gather(uses["at"]), raw_headers=[*frame.columns])


def _labels(sheet: Sheet) -> list[str]:
    """The columns that describe a row: its name, and perhaps its part number and cost."""
    describing = [
        h for h in sheet.headers[1:] if COMPONENT.rank(h) is not None or UNIT_COST.rank(h) is not None
    ]
    return [sheet.headers[0], *describing]


def _uses(cells: pl.DataFrame) -> pl.DataFrame:
    flags, small = numbers.to_flags(cells["cell"]), cells["cell"].str.contains(r"^\d{1,2}$")
    absent = (cells["cell"] == "0") | (~flags.fill_null(True) & ((cells["cell"] != "×") | flags.any()))
    if cells["cell"].str.contains(r"^(?:[2-9]|\d\d)$").any():
        note(_("Small numbers in the grid were read as quantities. To name variants, write them as V1, V2."))
    # Letters such as N or X name a variant where the component's other cells do.
    ticked = pl.col("counted").all().over("component")
    return (
        cells.with_columns(
            counted=flags.is_not_null() | small,
            absent=absent,
            small=small,
            cell=join_spellings(cells["cell"]),
        )
        .with_columns(
            variant=pl.when(~ticked).then("cell"), quantity=pl.when(ticked & pl.col("small")).then("cell")
        )
        .filter(~pl.col("absent") | (~ticked & pl.col("cell").str.contains("^[A-Za-z]$")))
    )
