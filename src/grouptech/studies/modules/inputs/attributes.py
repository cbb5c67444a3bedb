"""What sets a family's products apart for the customer: size, voltage, market and so on."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Ints
from grouptech.core.messages import _, listing
from grouptech.studies.modules.inputs.parts import COMPONENT
from grouptech.studies.modules.inputs.products import Bills
from grouptech.studies.modules.inputs.roles import PRODUCT, VOLUME
from grouptech.studies.modules.inputs.volumes import volume_headers, yearly_volumes
from grouptech.tables import Columns, Sheet, TableSource, match_names, read_sheet
from grouptech.tables.bookkeeping import names_people
from grouptech.tables.grid import unique_headers
from grouptech.tables.joining import loose_key
from grouptech.tables.wide import Feature, read_wide

_NAMED = Columns(PRODUCT.but(fill_down=False))
ATTRIBUTES = Columns(
    *_NAMED.roles.values(),
    VOLUME,
    sheet_names="product attributes, features, specs, specifications, merkmale, 属性, 产品属性, 产品参数",
)
VALUES = {"product": str, "attribute": str, "text": str, "rank": int, "ordered": bool}


class Attributes(NamedTuple):
    names: list[str]
    products: list[str]
    levels: Ints
    """Attributes by products: the rank of each value. A blank is a value of its own, after the others."""
    blank: Flags
    ordered: Flags
    """Whether the values lie on a scale, as sizes do and colours do not."""
    values: pl.DataFrame
    """`product, attribute, text, rank, ordered`: the same, as the user wrote it."""
    volumes: dict[str, float]
    """Each product's yearly sales, if the bills have none and a column gives them all."""


def read_attributes(source: TableSource, bills: Bills) -> Attributes:
    products = bills.products
    sheet = _with_product_column(_row_each(read_sheet(source, ATTRIBUTES, "attributes"), products), products)
    table = sheet.typed(_NAMED)
    table.require_filled("product")
    header, names = table.headers["product"], table.frame["product"]
    for position in (~names.is_first_distinct()).arg_true().head(1):
        raise sheet.error(
            _("{name} is listed twice. Give each product one row.", name=names[position]), position, header
        )
    known = match_names(names, products, source=_("the attributes"), target=_("the products"))
    if len(missing := products.filter(~products.is_in(known.drop_nulls().implode()))):
        raise sheet.error(_("these products have no row: {names}.", names=listing(missing)), header=header)
    sheet = sheet.without_rows(known.is_null(), _("not among the products"))
    # How well a product sells is no reason for a part of its own.
    sales = volume_headers(sheet, [h for h in sheet.headers if h != header], needed=not bills.has_volumes)
    # Nor is who designed it: parts that follow their designer are the very waste that is sought.
    wide = read_wide(sheet, skip=[header, *sales, *filter(names_people, sheet.headers)], keep=sheet.headers)
    ranks = [np.unique(column, return_inverse=True)[1] for column in wide.values.T]
    varied = [place for place, levels in enumerate(ranks) if levels.any()]
    if not varied and len(products) > 1:
        raise sheet.error(_('no column besides "{header}" differs between the products.', header=header))
    features = [wide.features[place] for place in varied]
    sheet.mark_read(*(feature.name for feature in features))
    titles, owners = [feature.name for feature in features], known.drop_nulls()
    levels = np.array([ranks[place] for place in varied], np.int64).reshape(len(varied), len(owners))
    ordered = np.array([_is_scale(feature) for feature in features], bool)
    values = {
        "product": owners.to_list() * len(titles),
        "attribute": np.repeat(titles, len(owners)).tolist(),
        "text": [text for title in titles for text in sheet.text(title)],
        "rank": levels.ravel(),
        "ordered": ordered.repeat(len(owners)),
    }
    return Attributes(
        titles,
        owners.to_list(),
        levels,
        np.isnan(wide.values.T[varied]),
        ordered,
        pl.DataFrame(values, VALUES),
        yearly_volumes(sheet, sales[0], owners) if sales and not bills.has_volumes else {},
    )


def _row_each(sheet: Sheet, products: pl.Series) -> Sheet:
    """A row for each product, from a column for each, or from rows of product, attribute and value."""
    texts = pl.DataFrame([sheet.text(header) for header in sheet.headers])
    across = loose_key(pl.Series(sheet.headers)).is_in(loose_key(products).implode())
    down = loose_key(texts.to_series()).is_in(loose_key(products).implode())
    if 2 * across.sum() > len(products) > 1 and not across[0]:
        names = unique_headers(["product", *texts.to_series()])
        frame = texts[:, across.arg_true()].transpose(
            include_header=True, header_name="product", column_names=names[1:]
        )
        sheet.mark_read(sheet.headers[0], *frame["product"])
        rows = pl.repeat(sheet.rows[0], frame.height, dtype=sheet.rows.dtype, eager=True)
    elif (
        texts.width == 3
        and down.any()
        and texts.to_series().is_duplicated().all()
        and texts[:, :2].is_unique().all()
    ):
        if COMPONENT.rank(sheet.headers[1]) == 0:
            raise sheet.error(_("it lists the products' components, not their attributes."))
        frame = texts.pivot(sheet.headers[1], index=sheet.headers[0], values=sheet.headers[2])
        sheet.mark_read(*sheet.headers)
        rows = sheet.rows.filter(texts.to_series().is_first_distinct())
    else:
        return sheet
    return replace(sheet, frame=frame, rows=rows, raw_headers=[*frame.columns])


def _with_product_column(sheet: Sheet, products: pl.Series) -> Sheet:
    """The products' column is the one that names most of them, whatever its header."""
    known = loose_key(products).implode()
    counts = {header: loose_key(sheet.text(header).unique()).is_in(known).sum() for header in sheet.headers}
    best = max([*sheet.matches(ATTRIBUTES).get("product", []), *counts], key=counts.__getitem__)
    return sheet.assign(product=best) if counts[best] else sheet


def _is_scale(feature: Feature) -> bool:
    """Numbers, words of one scale, and names that differ only in a number, such as DN25 and DN32."""
    numbered = len({re.sub(r"[\d.]+", "0", level) for level in feature.levels}) == 1
    return feature.type in ("numeric", "ordinal") or (feature.type == "nominal" and numbered)
