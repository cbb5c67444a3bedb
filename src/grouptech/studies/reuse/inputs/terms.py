"""The dictionary of terms."""

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.tables.reader import read_table
from grouptech.tables.roles import Columns, Role, header_key
from grouptech.tables.sources import TableSource

TERMS = Columns(
    Role("term", "begriff, 术语, 词条, 词语", weak="word, phrase, name, 名称"),
    Role("kind", "art, 类别, 类型, 种类", weak="type, category, field", kind="text"),
    Role("same_as", "synonym of, preferred term, 同义于, 同义词, 标准术语, 标准名称", required=False),
    sheet_names="dictionary, glossary, 术语, 词典",
)

_KINDS = {
    header_key(word): kind
    for kind, words in {
        "part": "part parts component teil bauteil 零件 部件 组件 零部件 装配件",
        "datum": "datum datum_part base bezugsteil 基准 基准件",
        "tool": "tool tools fixture equipment werkzeug 工具 工装 设备",
        "consumable": "consumable consumables material hilfsstoff 辅材 辅料 耗材",
        "action": "action actions verb tätigkeit 动作",
    }.items()
    for word in words.split()
}


def read_terms(source: TableSource, name: str) -> pl.DataFrame:
    """`term`, `kind` (part, datum, tool, consumable or action) and `same_as`."""
    table = read_table(source, TERMS, name)
    table.require_filled("term")
    terms = table.frame
    if "same_as" not in table:
        terms = terms.with_columns(same_as=pl.lit(None, pl.String))
    if len(undecided := terms["term"].filter(terms["kind"].is_null())):
        note(_("Terms without a kind were left out: {names}.", names=listing(undecided)))
    terms = terms.drop_nulls("kind")
    kinds = [_KINDS.get(header_key(kind)) for kind in terms["kind"]]
    if None in kinds:
        wrong = terms.row(kinds.index(None), named=True)
        problem = _(
            '{header} is "{value}", but must be one of: {choices}.',
            header=table.headers["kind"],
            value=wrong["kind"],
            choices=listing(dict.fromkeys(_KINDS.values())),
        )
        raise table.error(problem, wrong["row"], "kind")
    return terms.select("term", pl.Series("kind", kinds, pl.String), "same_as")
