"""What sets a family's products apart for the customer: size, voltage, market and so on."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Ints
from grouptech.core.messages import _, listing, note
from grouptech.shop.routings.times import period_in
from grouptech.studies.modules.inputs.parts import COMPONENT
from grouptech.studies.modules.inputs.product_columns import times_a_year
from grouptech.studies.modules.inputs.products import Bills
from grouptech.studies.modules.inputs.roles import PRODUCT, VOLUME
from grouptech.tables import Columns, Sheet, TableSource, match_names, read_sheet
from grouptech.tables.bookkeeping import names_people
from grouptech.tables.grid import unique_headers
from grouptech.tables.joining import loose_key
from grouptech.tables.values.kinds import is_valued
from grouptech.tables.values.multiples import multiple_in, names_money
from grouptech.tables.values.units import header_unit, words_of
from grouptech.tables.wide import Feature, read_wide

_NAMED = Columns(PRODUCT.but(fill_down=False))
ATTRIBUTES = Columns(
    *_NAMED.roles.values(),
    VOLUME,
    sheet_names="product attributes, features, specs, specifications, merkmale, 属性, 产品属性, 产品参数",
)
VALUES = {"product": str, "attribute": str, "text": str, "rank": int, "ordered": bool}
_COUNTS = re.compile(
    r"\bvol(?:ume)?\b|demand|sales|sold|forecast|\bplan\b|budget|ship|\bproduc(?:ed|tion)\b|\bunits\b|\bpcs\b|\beau\b"
    r"|^(?:qty|quantity|数量)$|^(?:fy ?)?20\d\d$|absatz|stück|bedarf|[产销货]量|销售|需求|台数|计划|预测"
)
_COUNTS_IN_A_PERIOD = re.compile(r"qty|quantity|output|usage|menge|数量|[台件套]")
_NO_COUNT = re.compile(r"revenue|turnover|umsatz|value|\bstart|\bend\b|date|since|额|收入")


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
    sales = _volume_headers(sheet, [h for h in sheet.headers if h != header], needed=not bills.has_volumes)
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
        _yearly_volumes(sheet, sales[0], owners) if sales and not bills.has_volumes else {},
    )


def _volume_headers(sheet: Sheet, headers: list[str], *, needed: bool) -> list[str]:
    """The columns among a product's attributes that say how well it sells. If `needed`, the first is the volume."""
    figures = [header for header in headers if is_valued(sheet.sample(header)) and _may_count(header)]
    named = [header for header in figures if VOLUME.rank(header) is not None and not _may_be_a_tank(header)]
    if (said := sheet.chosen(Columns(VOLUME)).get("volume")) is not None:
        return [sheet.header_named(said, "column"), *named] if said else []
    if needed and len(named) != 1 and (rivals := named or figures):
        choices = [sheet.column_choice(listing(sheet.sample(h)[:3]), volume=h) for h in rivals[:5]]
        raise sheet.question(
            _("which column says how many of each product are made?"),
            [*choices, sheet.column_choice(_("none of them"), volume="")],
        )
    return named


def _yearly_volumes(sheet: Sheet, header: str, products: pl.Series) -> dict[str, float]:
    """Empty unless every product has one."""
    volumes = sheet.numbers(header, strict=False)
    if volumes.has_nulls() or (volumes < 0).any() or not volumes.sum():
        unknown = products.filter((volumes <= 0).fill_null(True))
        note(
            _("These products have no volume, so all products count alike: {names}.", names=listing(unknown))
        )
        return {}
    sheet.mark_read(header)
    sheet.account.roles["volume"] = header
    return dict(zip(products, sheet.in_ones(header, volumes) * times_a_year(sheet, header), strict=True))


def _may_count(header: str) -> bool:
    words, unit = words_of(header), header_unit(header)[1]
    is_measured = unit and unit.quantity not in ("count", "time")
    if is_measured or names_money(header) or _NO_COUNT.search(words):
        return False
    in_a_period = period_in(header) and _COUNTS_IN_A_PERIOD.search(words)
    return bool(VOLUME.rank(header) is not None or _COUNTS.search(words) or in_a_period)


def _may_be_a_tank(header: str) -> bool:
    is_counted = period_in(header) or multiple_in(header) != 1 or header_unit(header)[1]
    return header.lower().startswith("volume") and not is_counted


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
