"""A table of transactions and items, as integer codes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grouptech.algorithms.itemsets.coding import coded, recode
from grouptech.core.messages import _
from grouptech.tables import Columns, Role, TableSource, read_sheet
from grouptech.tables.framing.clutter import clutter
from grouptech.tables.grid import Grid, Origin
from grouptech.tables.values.names import as_text, join_spellings, name_key

TRANSACTIONS = Columns(
    Role(
        "transaction",
        "tid, basket, transaktion, warenkorb, 事务, 交易",
        weak="order, invoice, assembly, step, case, auftrag, baugruppe, 订单, 工单, 装配体, 工步",
        kind="text",
    ),
    Role(
        "item",
        "artikel, 项, 项目, 商品",
        weak="part, product, material, component, term, teil, 零件, 物料, 产品",
        kind="text",
    ),
)

Codes = NDArray[np.int32]


class Transactions(NamedTuple):
    transactions: Codes
    items: Codes
    total: int
    names: pl.Series
    """The items' names, sorted, so that the order of the rows has no effect on the result."""


def read_transactions(source: TableSource) -> Transactions:
    """A blank transaction continues the one above. A transaction with no item still counts."""
    ready = _clean_columns(source)
    if ready and isinstance(source, pl.DataFrame):
        source = source.with_columns(pl.Series(header, codes) for header, (codes, _names) in ready.items())
    sheet = read_sheet(source, TRANSACTIONS, "table")
    # Only the headers are needed: integer columns are coded without becoming text.
    top = replace(sheet, frame=sheet.frame.head(1000), rows=sheet.rows.head(1000)).typed(TRANSACTIONS)
    owners, items = (sheet.frame[top.headers[role]] for role in ("transaction", "item"))
    if owners[0] is None:
        raise sheet.error(_("{header} is empty.", header=owners.name), 0, owners.name)
    if items.null_count() == len(items):
        raise sheet.error(_("{header} is empty.", header=items.name), None, items.name)
    if owners.name in ready:
        transactions = ready[owners.name][0]
    elif owners.dtype.is_integer() and owners.is_sorted() and not owners.has_nulls():
        transactions = owners.rle_id().to_numpy().view(np.int32)
    else:
        transactions = _joined(owners.forward_fill())[0]
    total = int(transactions.max()) + 1
    if items.has_nulls():
        transactions, items = transactions[items.is_not_null().to_numpy()], items.drop_nulls()
    codes, names = ready.get(items.name) or _joined(items)
    order = names.arg_sort()
    recode(codes, order.arg_sort().to_numpy().astype(np.int32))
    return Transactions(transactions, codes, total, names.gather(order))


def _clean_columns(source: TableSource) -> dict[str, tuple[Codes, pl.Series]]:
    """The text columns of a frame, coded, if the reader would leave every distinct name as it is.

    Cleaning a million cells one by one takes longer than mining them.
    """
    if not isinstance(source, pl.DataFrame) or source.width != 2 or any(c.has_nulls() for c in source):
        return {}
    ready = {column.name: _coded(column) for column in source if column.dtype == pl.String and len(column)}
    for header, (_codes, names) in ready.items():
        if header in names or not (_plain(names) or (_left_alone(names) and not _spelled_twice(names))):
            return {}
    return ready


def _plain(names: pl.Series) -> bool:
    """Codes such as 4711 and PO-0815, which have one spelling and are no totals."""
    return names.str.contains(r"^[0-9A-Z._/-]*[0-9]$").all()


def _left_alone(names: pl.Series) -> bool:
    # Beside a blank cell, whatever could be a total or a footer is taken for one.
    grid = Grid.of(Origin(""), pl.DataFrame({"name": names, "blank": None}), headed=True)
    return grid.cells["name"].equals(names) and not clutter(grid.cells, grid.cells.columns, [])


def _joined(column: pl.Series) -> tuple[Codes, pl.Series]:
    codes, names = _coded(column)
    return (
        _coded(join_spellings(column))
        if column.dtype == pl.String and _spelled_twice(names)
        else (codes, names)
    )


def _spelled_twice(names: pl.Series) -> bool:
    return name_key(names).n_unique() < len(names)


def _coded(column: pl.Series) -> tuple[Codes, pl.Series]:
    codes, names = coded(column)
    return codes, as_text(names)
