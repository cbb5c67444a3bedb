"""Which columns of the products' bills name the product, the component and the variant."""

import re

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.shop.exports import DELETED
from grouptech.shop.routings.times import PERIODS_IN_A_YEAR, period_in
from grouptech.studies.modules.inputs.parts import (
    COMPONENT,
    DESCRIPTION,
    belongs_to,
    part_number_column,
    with_component_column,
)
from grouptech.studies.modules.inputs.product_grid import is_grid
from grouptech.studies.modules.inputs.roles import LEVEL, PRODUCT, UNIT_COST, VOLUME
from grouptech.tables import Columns, Role, Sheet
from grouptech.tables.values.kinds import is_valued
from grouptech.tables.vocabulary import compounds


def _counts(sheet: Sheet, header: str) -> bool:
    return is_valued(sheet.sample(header))


_VARIANT = Role(
    "variant",
    "variante, ausführung, 变型, 变体",
    weak="version, 规格, 版本, option, spec, specification, 规格型号",
    required=False,
)
_QUANTITY = Role(
    "quantity",
    "qty, qty per, quantity per, menge, anzahl, 数量, 用量",
    kind="number",
    required=False,
    minimum=0,
    unreadable="blank",
    scaled=True,
)
_COST = re.compile(r"(?i)cost|price|preis|kosten|单价|價|价|成本")
_LINE_TOTAL = re.compile(
    r"(?i)total|\bext|amount|\bline\b|cent(?:re|er)|stelle|price unit|einheit|gesamt|金额|[合总總]"
)
_SALES = re.compile(r"(?i)volume|demand|sales|sold|annual|year|forecast|absatz|jahr|产量|销量|需求|年")
_MONEY = (
    UNIT_COST.but(
        name="line_cost",
        headers=compounds("ext|extended|total|line", "cost|price|value")
        + ", line total, gesamtpreis, 金额, 总价",
        weak="",
    ),
    _QUANTITY.but(
        name="price_unit",
        headers="price per qty, peinh, preiseinheit, 价格单位",
        weak="per, pe",
        fits=_counts,
        scaled=False,
    ),
    Role("currency", "crcy, curr, waers, währung, 币别, 币种, 货币", required=False),
)
_VALIDITY = (
    DELETED,
    Role("valid_from", "effective from, eff from, datuv, gültig ab, 生效日期", kind="text", required=False),
    Role(
        "valid_to",
        "valid until, effective to, eff to, disable date, obsolete date, expiry date, datub, gültig bis, 失效日期",
        kind="text",
        required=False,
    ),
)
_LINE = (COMPONENT, _VARIANT, VOLUME, _QUANTITY, UNIT_COST, LEVEL, *_MONEY, *_VALIDITY)
INDENTED = Columns(PRODUCT.optional(), *_LINE)
PRODUCTS = Columns(
    PRODUCT,
    *_LINE,
    other_shape=lambda sheet: is_grid(sheet) or "component" in sheet.matches(INDENTED),
    sheet_names="family, product family, bom, bills, produkte, stückliste, 产品, 产品族, 物料清单",
    kinds=["bills"],
)


def one_for_each_product(sheets: list[Sheet]) -> bool:
    """Like sheets that name no product are each the bill of the one on their tab."""
    return all(
        sheet.headers == sheets[0].headers and "product" not in sheet.matches(PRODUCTS) and not is_grid(sheet)
        for sheet in sheets
    )


def with_roles(sheet: Sheet, components: list[str]) -> Sheet:
    sheet = _with_product_column(with_component_column(sheet, PRODUCTS, components))
    return _with_variant_column(_with_figures(sheet))


def times_a_year(sheet: Sheet, header: str) -> float:
    """How often the period that a volume's header names comes in a year."""
    period = period_in(header) or "year"
    if period not in PERIODS_IN_A_YEAR:
        problem = _(
            '"{header}" is for a day or a shift, and a year may have any number of them. '
            "Give the volume of a week, a month or a year.",
            header=header,
        )
        raise sheet.question(problem, [sheet.column_choice(_("do without volumes"), volume="")])
    if (times := PERIODS_IN_A_YEAR[period]) > 1:
        note(_('A year counts as {times} times "{header}".', times=times, header=header))
    return times


def _with_figures(sheet: Sheet) -> Sheet:
    """A word in a header proposes the unit cost or the volume. A volume is the same on all of a product's lines."""
    found = sheet.matches(PRODUCTS)
    taken = {header for headers in found.values() for header in headers}
    figures = [h for h in sheet.headers if h not in taken and is_valued(sheet.sample(h))]

    def fits(role: str, header: str) -> bool:
        if role == "unit_cost":
            return bool(_COST.search(header)) and not _LINE_TOTAL.search(header)
        if not _SALES.search(header) or _COST.search(header) or "product" not in found:
            return False
        pairs = pl.DataFrame(
            {"product": sheet.text(found["product"][0]).forward_fill(), "value": sheet.text(header)}
        )
        return pairs.drop_nulls().n_unique() <= pairs["product"].n_unique()

    for role in ("unit_cost", "volume"):
        fitting = (
            [] if role in found or role in sheet.chosen(PRODUCTS) else [h for h in figures if fits(role, h)]
        )
        if len(fitting) > 1:
            choices = [sheet.column_choice(listing(sheet.sample(h)[:2]), **{role: h}) for h in fitting[:6]]
            raise sheet.question(
                _("{headers} could each be {role}.", headers=listing(fitting), role=role), choices
            )
        sheet = sheet.assign(**{role: fitting[0]}) if fitting else sheet
    return sheet


def _with_product_column(sheet: Sheet) -> Sheet:
    """Under an unknown header, products are known by their values: each comes on many lines, and shares parts."""
    found = sheet.matches(PRODUCTS)
    if (
        "product" not in sheet.chosen(PRODUCTS)
        and sheet.system
        and (top := sheet.system.columns(sheet.headers).get("assembly"))
    ):
        return sheet.assign(product=top)
    if "product" in found or "component" not in found or "level" in found:
        return sheet
    taken, names = (
        {header for headers in found.values() for header in headers},
        sheet.text(found["component"][0]),
    )
    fitting = []
    for header in (header for header in sheet.headers if header not in taken):
        pairs = pl.DataFrame({"product": sheet.text(header).forward_fill(), "name": names})
        if (
            1 < pairs["product"].n_unique() <= len(names) / 3
            and pairs.n_unique() >= 0.9 * len(names) > names.n_unique()
        ):
            fitting.append(header)
    if len(fitting) > 1:
        choices = [
            sheet.column_choice(listing(dict.fromkeys(sheet.sample(h)), 2), product=h) for h in fitting[:6]
        ]
        raise sheet.question(_("which column names the products?"), choices)
    for header in fitting:
        note(_('"{header}" was read as the product.', header=header))
        return sheet.assign(product=header)
    return sheet


def _with_variant_column(sheet: Sheet) -> Sheet:
    """A part number is a variant, unless a column is headed so. Another column that acts like one is asked about."""
    found = sheet.matches(PRODUCTS)
    proposed = found.pop("variant", [])
    if (
        "variant" in sheet.chosen(PRODUCTS)
        or "component" not in found
        or any(_VARIANT.rank(h) == 0 for h in proposed)
    ):
        return sheet
    taken, component = [header for headers in found.values() for header in headers], found["component"][0]
    if number := part_number_column(sheet, taken, component):
        return sheet.assign(variant=number)
    names = sheet.text(component)
    if proposed:
        # The version of a whole bill is the same on all its lines.
        products = sheet.text(found["product"][0]).forward_fill() if "product" in found else names
        pairs = pl.DataFrame({"product": products, "value": sheet.text(proposed[0])})
        if not pairs.n_unique() == products.n_unique() < len(names) / 3:
            return sheet
    for header in (header for header in sheet.headers if header not in taken):
        values = sheet.text(header)
        is_name = values.str.contains(r"\p{L}|^\d{4,}$").all() and values.n_unique() < len(values)
        if is_name and values.n_unique() > names.n_unique() and belongs_to(values, names):
            if DESCRIPTION.rank(header) is not None:
                note(_('"{header}" was read as the variant.', header=header))
                return sheet.assign(variant=header)
            choices = [
                sheet.column_choice(_("it tells variants apart"), variant=header),
                sheet.column_choice(_("each component has one variant"), variant=""),
            ]
            raise sheet.question(
                _('"{header}" differs between the products for one component.', header=header), choices
            )
    return sheet.assign(variant="")
