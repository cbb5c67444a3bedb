"""The tables that a batch plant brings, and how each is known."""

import polars as pl

from grouptech.tables.roles import Columns, Role
from grouptech.tables.sheet import Sheet
from grouptech.tables.vocabulary import STEP

RECIPE = Role(
    "recipe",
    "formula, formulation, master recipe, rezept, rezeptur, 配方",
    weak="recipe name, formula name, rezeptname, 配方名, 配方名称",
    fill_down=True,
)
LISTED_RECIPE = RECIPE.but(
    weak=f"{RECIPE.weak}, product, product name, produkt, 产品, 产品名称, parent, batch, charge, 批次, name, id, code"
)
MATERIALS = Columns(
    LISTED_RECIPE,
    Role(
        "material",
        "ingredient, raw material, rohstoff, zutat, einsatzstoff, 原料, 原材料, 物料, 材料, 成分",
        weak="material name, ingredient name, component, komponente, substance, item, 原料名称, 物料名称, 组分",
    ),
    Role(
        "amount",
        "quantity, qty, menge, einwaage, 用量, 数量, 投料量",
        weak="weight, mass, share, percent, percentage, pct, parts, dose, dosage, kg, "
        "anteil, gewicht, 重量, 配比, 比例, 含量",
        kind="text",
    ),
    Role("unit", "uom, unit of measure, einheit, mengeneinheit, 单位, 计量单位", kind="text", required=False),
    Role(
        "addition",
        "addition order, order of addition, zugabereihenfolge, 加料顺序, 投料顺序",
        kind="number",
        required=False,
    ),
    Role(
        "version",
        "revision, rev, alternative, alternative bom, alt bom, variant, plant, werk, variante, 版本, 配方版本, 工厂",
        required=False,
    ),
    sheet_names="ingredients, formula, rohstoffe, 原料, 物料",
)
PARAMETERS = Columns(
    LISTED_RECIPE,
    Role(
        "parameter",
        "parameter name, param, param name, 参数, 参数名, 参数名称, 工艺参数",
        weak="property, setting, variable, merkmal, 项目, 指标",
    ),
    Role(
        "value",
        "parameter value, param value, set point, wert, sollwert, 值, 数值, 参数值, 设定值",
        kind="text",
    ),
    Role("step", "phase, operation, vorgang, 阶段, 工序, 步骤", required=False),
    MATERIALS.roles["unit"].but(weak="eu, engineering unit, eng unit"),
    MATERIALS.roles["version"],
)
MASTER = Columns(
    MATERIALS.roles["material"].but(
        weak=f"{MATERIALS.roles['material'].weak}, name, synonym, alias, 名称, 别名"
    ),
    Role(
        "same_as",
        "synonym of, standard name, preferred name, canonical name, entspricht, 等同于, 同义词, 标准名称",
        required=False,
    ),
    Role(
        "class",
        "material class, material group, klasse, warengruppe, 类别, 分类, 物料类别, 物料组",
        weak="category, group, type, function, gruppe, 类型",
        required=False,
    ),
    sheet_names="material master, master, materialstamm, 物料主数据",
)
STEPS = Columns(
    LISTED_RECIPE,
    Role(
        "operation",
        "phase, action, process step, step name, vorgang, arbeitsgang, 操作, 工序, 工序名称, 步骤名称",
        weak="process",
    ),
    STEP.optional(weak="order, position, 序号"),
    sheet_names="procedure, schritte, 步骤, 工序",
)
_CAMPAIGN_SHEETS = "campaign, plan, schedule, kampagne, 生产计划, 排产"


def is_material_list(sheet: Sheet) -> bool:
    """A wide table may have such headers too, but it gives each recipe one material."""
    if not sheet.has(MATERIALS):
        return False
    found = sheet.matches(MATERIALS)
    recipes, materials = sheet.frame[found["recipe"][0]].forward_fill(), sheet.frame[found["material"][0]]
    return (
        sheet.frame.width <= len(found) or pl.DataFrame([recipes, materials]).n_unique() > recipes.n_unique()
    )


def is_parameter_list(sheet: Sheet) -> bool:
    if not sheet.has(PARAMETERS):
        return False
    found = sheet.matches(PARAMETERS)
    recipes, names = sheet.frame[found["recipe"][0]].forward_fill(), sheet.frame[found["parameter"][0]]
    return pl.DataFrame([recipes, names]).n_unique() > recipes.n_unique()


def step_columns(sheet: Sheet) -> Columns:
    """A column called "Step" numbers the steps, or else names them."""
    found = sheet.matches(STEPS)
    named = (
        "operation" not in found
        and "step" in found
        and sheet.text(found["step"][0]).str.contains(r"\p{L}").any()
    )
    return Columns(LISTED_RECIPE, Role("operation", f"step, {STEP.headers}")) if named else STEPS


def is_step_list(sheet: Sheet) -> bool:
    if (
        not sheet.has(step_columns(sheet))
        or sheet.frame.width > 4
        or sheet.has(MATERIALS)
        or sheet.has(PARAMETERS)
    ):
        return False
    recipes = sheet.frame[sheet.matches(STEPS)["recipe"][0]].forward_fill()
    return recipes.n_unique() < len(recipes)


def is_campaign(sheet: Sheet) -> bool:
    return Role("campaign", _CAMPAIGN_SHEETS).rank(sheet.origin.sheet or "") is not None


def is_master(sheet: Sheet) -> bool:
    found = sheet.matches(MASTER)
    by_own_header = [role for role, headers in found.items() if MASTER.roles[role].rank(headers[0]) == 0]
    return "material" in by_own_header and len(by_own_header) > 1 and sheet.frame.width <= len(found) + 1


def is_wide(sheet: Sheet) -> bool:
    others = (is_material_list, is_step_list, is_campaign, is_changeover_matrix, is_master)
    return not sheet.has(CHANGEOVERS) and not any(is_other(sheet) for is_other in others)


def is_changeover_matrix(sheet: Sheet) -> bool:
    return (
        sheet.frame.width > 2
        and sheet.text(sheet.headers[0]).is_in(sheet.headers[1:]).sum() > sheet.frame.height / 2
    )


CAMPAIGN = Columns(LISTED_RECIPE.but(fill_down=False), other_shape=is_campaign, sheet_names=_CAMPAIGN_SHEETS)
CHANGEOVERS = Columns(
    Role("from", "from recipe, previous, source, von, vorgänger, 从, 前, 前一配方, 切换前", fill_down=True),
    Role("to", "to recipe, next, target, nach, nachfolger, 到, 至, 后, 后一配方, 切换后"),
    Role(
        "cost",
        "changeover cost, changeover time, changeover, kosten, rüstzeit, 成本, 切换成本, 切换时间",
        weak="minutes, hours, time, duration, cleaning time, cleaning, setup, dauer, 时间, 分钟, 清洗时间",
        kind="text",
    ),
    Role("property", "attribute, column, feature, merkmal, 属性", required=False),
    other_shape=is_changeover_matrix,
    sheet_names="changeover, cleaning, rüsten, 切换, 换产",
)
RECIPES = Columns(
    RECIPE.optional(),
    *(role.optional() for role in list(MATERIALS.roles.values())[1:]),
    *(PARAMETERS.roles[name].optional() for name in ("parameter", "value")),
    other_shape=is_wide,
    sheet_names="recipes, rezepte, 配方",
)
