"""A table of transactions and items, as integer codes."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grouptech.messages import _
from grouptech.tables import Columns, Role, TableSource, read_sheet
from grouptech.tables.names import as_text, join_spellings, name_key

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

Codes = NDArray[np.integer[Any]]


class Transactions(NamedTuple):
    transactions: Codes
    items: Codes
    total: int
    names: pl.Series
    """The items' names, sorted, so that the order of the rows has no effect on the result."""


def read_transactions(source: TableSource) -> Transactions:
    """A blank transaction continues the one above. A transaction with no item still counts."""
    sheet = read_sheet(source, TRANSACTIONS, "table")
    # Only the headers are needed: integer columns are coded without becoming text.
    top = replace(sheet, frame=sheet.frame.head(1000), rows=sheet.rows.head(1000)).typed(TRANSACTIONS)
    owners, items = (sheet.frame[top.headers[role]] for role in ("transaction", "item"))
    if owners[0] is None:
        raise sheet.error(_("{header} is empty.", header=owners.name), 0, owners.name)
    if items.null_count() == len(items):
        raise sheet.error(_("{header} is empty.", header=items.name), None, items.name)
    transactions = _transaction_codes(owners.forward_fill())
    total = int(transactions.max()) + 1
    if items.has_nulls():
        transactions, items = transactions[items.is_not_null().to_numpy()], items.drop_nulls()
    codes, names = _coded(items)
    order = names.arg_sort()
    return Transactions(transactions, order.arg_sort().to_numpy().take(codes), total, names.gather(order))


def _transaction_codes(owners: pl.Series) -> Codes:
    if owners.dtype.is_integer() and owners.is_sorted():
        return owners.rle_id().to_numpy()
    # A transaction's rows are nearly always together, so only the first of each run is looked up.
    runs = owners.rle()
    return np.repeat(_coded(runs.struct["value"])[0], runs.struct["len"].to_numpy())


def _coded(column: pl.Series) -> tuple[Codes, pl.Series]:
    encoded = column.rechunk().to_arrow(compat_level=pl.CompatLevel.newest()).dictionary_encode()
    names = as_text(pl.Series(encoded.dictionary))
    if column.dtype == pl.String and name_key(names).n_unique() < len(names):
        return _coded(join_spellings(column))
    return encoded.indices.to_numpy(), names
