"""The workbooks that the case library writes, given back as inputs: which of their sheets is which."""

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.tables import TableSource
from grouptech.tables.grid import Grid
from grouptech.tables.settings import reading
from grouptech.tables.sources import is_file, load_grids

# In both languages, and as earlier releases wrote them.
_EXPORTS = ("Case library", "案例库")
_OTHERS = ("Draft process", "工艺草案", "Floor document", "现场作业文件", "Similar assemblies", "相似装配体")
_REPORTS = (*_EXPORTS, *_OTHERS, "Master plan", "主工艺", "Plan check", "工艺检查")
_SHEETS = {
    "bom": ("boms", "Bill of materials", "物料清单"),
    "steps": ("instructions", "Steps", "步骤"),
    "mates": ("mates", "配合关系"),
    "terms": ("terms", "术语"),
    "master": ("corrections", "修正"),
}
CHINESE_EXPORT = {
    "tables.boms": "物料清单", "tables.mates": "配合关系", "tables.instructions": "步骤", "tables.terms": "术语",
    "tables.corrections": "修正",
    "assembly": "装配体", "parent": "父项", "part": "零件", "description": "描述", "category": "类别",
    "quantity": "数量", "unit": "单位", "revision": "版本", "part_a": "零件A", "part_b": "零件B", "mate": "配合",
    "step": "工步", "text": "工步内容", "tools": "工具", "consumables": "辅材", "parts": "零部件", "actions": "动作",
    "work_centre": "工作中心", "time": "工时", "time_unit": "工时单位", "term": "术语", "kind": "类别",
    "same_as": "同义于", "operation": "工序", "field": "字段", "slot": "占位符", "condition": "条件", "value": "值",
}  # fmt: skip
"""The sheets and headers of an export. The readers know these words, so they are not left to the catalogue."""
_KINDS = {"boms": "bom", "instructions": "steps", "plan": "steps"}


def own_sheets(source: TableSource, name: str) -> list[Grid] | None:
    """The sheets for this input, if the source is one of our workbooks and the user has not chosen a sheet."""
    if name in reading().sheets or _title(source, name) not in _REPORTS:
        return None
    return [grid for grid in load_grids(source, name) if grid.origin.sheet in _SHEETS[_KINDS.get(name, name)]]


def narrowed(source: TableSource, name: str) -> TableSource:
    """The source, or the one sheet of our own workbook that holds this input."""
    sheets = own_sheets(source, name)
    if sheets == []:
        message = _(
            '{file} is a workbook of grouptech\'s ("{title}"), and has no sheet for {input}.',
            file=load_grids(source, name)[0].origin.file,
            title=_title(source, name),
            input=name,
        )
        raise InputError(message, input=name)
    return source if sheets is None else tuple(sheets)


def is_export(source: TableSource, name: str) -> bool:
    return _title(source, name) in _EXPORTS


def _title(source: TableSource, name: str) -> str | None:
    if not is_file(source) or not str(source).lower().endswith(".xlsx"):
        return None
    first = load_grids(source, name)[0]
    return first.cells.item(0, 0) if first.origin.sheet in ("Summary", "摘要") and first.cells.width else None
