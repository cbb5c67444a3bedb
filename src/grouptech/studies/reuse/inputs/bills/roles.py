"""The columns of a bill, and the headers that propose them."""

from collections.abc import Callable, Sequence
from typing import Any

from grouptech.studies.reuse.inputs.bills import cells
from grouptech.tables import Columns, Role, Sheet
from grouptech.tables.vocabulary import QUANTITY, compounds


def _holds(test: Callable[[Sequence[str]], bool]) -> Callable[[Sheet, str], bool]:
    return lambda sheet, header: test(sheet.sample(header))


def _names_parts(sheet: Sheet, header: str) -> bool:
    sample = sheet.sample(header)
    # Where there is nothing else to go by, parts may well be called 1, 2 and 3.
    if PART.rank(header) and cells.count_rows(sample):
        return all(cells.are_quantities(sheet.sample(other)) for other in sheet.headers)
    return not cells.list_designators(sample)


def _holds_designators(sheet: Sheet, header: str) -> bool:
    test = cells.list_designators if DESIGNATORS.rank(header) else cells.are_designators
    return test(sheet.sample(header))


def _holds_quantities(sheet: Sheet, header: str) -> bool:
    # Under the role's own header, the wrong values are a fault to be named.
    return header.casefold() in ("quantity", "qty") or cells.are_quantities(sheet.sample(header))


_THING = ",part,item,material,product,物料,产品,存货,零件,料品,商品,件,料,品"
_CHILD = compounds("component,child,sub,mtl,子项,子件,子,子级,下级,下阶,元件,组件", _THING)
_PARENT = compounds("parent,父项,父件,父,父级,母件,母,主件,上级,上阶,上层", _THING + ",assembly")
_PARTS = f"{_CHILD}, part, item, material, object, 物料, 零件, 存货, 商品, 部件, 零部件, 材料"

CHILD = Role("component", f"{_CHILD}, idnrk, komponente, komponenten")
PART = Role(
    "part",
    f"{CHILD.headers}, component, p/n, teil, teile, bauteil, sachnummer, sachnr, 零件, 零部件",
    weak="ipn, internal part, material number, item number, item code, material, item, article, artikel, sku, matnr, "
    "物料, 料号, 品号, 图号, 代号, 部件, 存货, 商品, 材料编码, 编码, drawing, dwg, zeichnungsnummer, stock code, object id, "
    "document number, dokumentnummer, "
    "mpn, manufacturer part, manufacturer part number 1, mfr part, mfg part, manufacturer pn, mfr pn, 制造商料号",
    fits=_names_parts,
)
ASSEMBLY = Role(
    "assembly",
    "assy, top assembly, end item, finished good, header material, top material, top level, baugruppe, erzeugnis, "
    "kopfmaterial, 装配体, 装配件, 总成, 成品, 装配图号, " + compounds("成品,顶层,总成", "物料,料,品"),
    weak="product, produkt, 产品, assembly name, product name, 装配体名称, 产品名称, 产品型号, bom, model",
    fill_down=True,
    headings="bill of material, bom for, stückliste, material, item, part, parent, "
    "parent item, parent part, 物料, 母件, 父项",
    # SAP and InvenTree also have a column of that name that marks the parts which are assemblies.
    fits=_holds(lambda sample: not cells.mostly("(?i)true|false|yes|no|是|否", sample)),
)
PARENT = Role(
    "parent",
    f"{_PARENT}, next assembly, next higher assembly, used in",
    weak=compounds(_PARENT, "name,名称"),
    required=False,
)
REVISION = Role("revision", "rev, version, 版本, 版次", required=False)
OF_THE_BILL = compounds("bom,assembly,parent,父项,母件", "version,revision,rev,版本")
DESIGNATORS = Role(
    "designators",
    "designator, reference, reference designator, ref des, ref, part reference, 位号, 插件位置, 定位符",
    weak="component, part, identifier, id, name, location, position, 位置",
    kind="text",
    required=False,
    fits=_holds_designators,
)
TOTAL = Role(
    "total_quantity",
    compounds("total,extended,ext,cumulative,exploded", "qty,quantity")
    + ", qty total, quantity total, gesamtmenge, 数量每台, 总数量, 总用量, 累计用量, 合计数量, 总数",
    kind="text",
    required=False,
    fits=_holds(cells.are_quantities),
)
PER_PARENT = Role(
    "per parent",
    compounds("qty,quantity", "per,per assembly,per parent,/assy,per assy")
    + ", usage, 数量每组, 用量, 单位用量, 基本用量, 组成用量, 用量:分子, 基本用量分子",
)


class _BillColumns(Columns):
    def missing(self, found: dict[str, Any]) -> list[str]:
        """A bill without part numbers is read by its names or descriptions."""
        counted = found.keys() & {"quantity", "total_quantity", "designators"}
        placed = found.keys() & {"description", "assembly", "parent", "level"}
        named = "name" in found and (counted or placed)
        return [] if named or (counted and "description" in found) else super().missing(found)


def _text(name: str, headers: str = "", **more: Any) -> Role:
    return Role(name, headers, kind="text", required=False, **more)


BILLS = _BillColumns(
    ASSEMBLY.optional(),
    PART,
    _text(
        "name",
        compounds(_PARTS, "name,名称") + ", 名称, 品名, 元件品名, 子件品名",
        weak="title, titel, nomenclature, label, file name",
    ),
    _text(
        "description",
        compounds(_PARTS + ",", "description,desc,描述")
        + ", bezeichnung, bezeichnung 1, beschreibung, benennung, objektkurztext",
    ),
    _text(
        "specification", "spec, " + compounds(",子项,子件,元件", "规格,规格型号,型号规格"), weak="型号, size"
    ),
    Role(
        "category",
        "part category, material group, commodity, warengruppe, kategorie, 类别, 分类, 零件类别, 物料组, 物料分类",
        weak="part type, class, group, 零件类型",
        required=False,
    ),
    _text(
        "quantity",
        f"{QUANTITY.headers}, {PER_PARENT.headers}, 单机用量, " + compounds(_CHILD, "qty,quantity,数量,用量"),
        weak="pcs, pieces, count, amount, stück, stk, no off, required, needed, 标准用量, 件数",
        fits=_holds_quantities,
    ),
    TOTAL,
    Role(
        "base_quantity",
        "base qty, denominator, quantity denominator, basismenge, 用量:分母, 底数, 基础数量, 基础用量, 基础用量分母",
        kind="number",
        required=False,
        minimum=0,
    ),
    _text(
        "unit",
        "uom, u/m, unit of measure, component unit, einheit, me, "
        + compounds(",子项,子件,元件", "单位,计量单位"),
        fits=_holds(lambda sample: not cells.mostly(r"\W*[\d.,]+", sample)),
    ),
    _text(
        "level",
        "lvl, lv, bom level, explosion level, structure level, indent, stufe, ebene, 层级, 层次, 级别, 级次, 阶层, 阶次, "
        "层号, bom层级, bom层次",
    ),
    PARENT,
    REVISION.but(headers=f"{REVISION.headers}, {OF_THE_BILL}"),
    _text(
        "position",
        weak="pos, find no, balloon, 序号, 项次, 件号, 项目号, item no, item, index, line, no",
        fits=_holds(cells.are_item_numbers),
    ),
    DESIGNATORS,
    _text(
        "alternative",
        "alternative bom, alt bom, alternate bom, bom alternative, stlal, 备选bom, 可选的bom, 替代标识",
        fits=_holds(lambda sample: cells.mostly(r"\d{1,3}", sample, 1)),
    ),
    _text("plant", "werk, werks, site, 工厂, 使用组织"),
    _text("default", "is default, default bom, 默认bom, 主bom"),
    _text(
        "omitted", "dnp, dnf, do not populate, exclude from bom, deletion indicator, deleted, lkenz, 删除标识"
    ),
    _text("active", "is active, fitted, populate"),
    _text("line_type", "item category, postp, positionstyp, 子项类型, 产出类型"),
    _text("substitute_group", "alternative item group, alt item group, altitemgroup, alpgr, 替代组"),
    _text("usage_probability", "usage prob, ewahr"),
    _text("valid_to", "effective to, disable date, datub, gültig bis, 失效日期, 子件失效日"),
    sheet_names="bom, bill, bills, bill of materials, bills of materials, stückliste, 物料清单, 明细表",
    kinds=["bills"],
)
