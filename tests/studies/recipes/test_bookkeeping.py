import numpy as np
import polars as pl
import pytest

import grouptech as gt
from grouptech.examples.recipes import batch_plant

RECORDS = {
    "Created by": ["jmiller", "akumar", "lwang"],
    "LastModifiedBy": [1043, 2210, 877],
    "审核人": ["张伟", "李娜"],
    "Geändert von": ["MUELLER", "SCHMIDT"],
    "Rev.": ["A", "B", "C"],
    "Revision": [1, 2, 7],
    "版本号": ["V1.0", "V1.1", "V2.0"],
    "Recipe version": [1.0, 1.1, 2.3],
    "ECN no": [4410, 5102, 5333],
    "Status": ["Released", "Draft", "Obsolete"],
    "状态": ["已审核", "待审核"],
    "Active": ["Y", "N"],
    "Valid from": [44927, 45310, 45622],
    "Last changed": [44927.25, 45310.5, 45622.125],
    "DATUV": [20190304, 20231130, 20240102],
    "Created at": ["08:15:02", "14:40:55", "11:02:10"],
    "Year introduced": [1998, 2011, 2020],
    "Remarks": ["see lab book", "customer trial"],
}
PROPERTIES = {
    "Rev": [1450, 2900, 960],
    "Rev/min": [12, 15, 18],
    "State": ["liquid", "paste", "powder"],
    "Version": ["matt", "gloss"],
    "Cured by": ["UV", "heat"],
    "Release agent": ["wax", "silicone"],
    "Release time": [30, 45, 60],
    "Acid number": [8, 14, 22],
    "Melt index": [2, 12, 35],
    "Line no": [1, 2, 3],
    "pH change": [1, 2, 3],
    "Active": [12.5, 30.0, 41.0],
    "Changeover": [25, 40, 90],
    "状态": ["液体", "粉末"],
}


def with_columns(table, columns):
    """The columns agree with each other, so that they would form families of their own."""
    turn = np.random.default_rng(0).integers(0, 6, len(table))
    return table.with_columns(
        pl.Series(h, values).gather(turn % len(values)) for h, values in columns.items()
    )


def types(result):
    return dict(result.tables["columns"]["column", "type"].rows())


def test_bookkeeping_has_no_say_in_the_families_or_the_likeness():
    plain = batch_plant().recipes
    numbers = np.random.default_rng(1).choice(9000, len(plain), replace=False)
    kept = with_columns(plain, RECORDS).with_columns(pl.Series("Record number", numbers))
    before, after = (gt.group_recipes(table, like="R-140") for table in (plain, kept))
    assert {h for h, kind in types(after).items() if kind == "bookkeeping"} == {*RECORDS, "Record number"}
    assert after.recipes.equals(before.recipes)
    assert after.tables["like"].equals(before.tables["like"])


def test_properties_under_such_headers_are_compared():
    found = types(gt.group_recipes(with_columns(batch_plant().recipes, PROPERTIES)))
    assert {found[header] for header in PROPERTIES} <= {"numeric", "nominal", "binary"}


@pytest.mark.parametrize("options", [{"type": {"Created by": "nominal"}}, {"label": "Created by"}])
def test_a_bookkeeping_column_can_be_asked_for(options):
    found = gt.group_recipes(with_columns(batch_plant().recipes, RECORDS), **options)
    assert types(found).get("Created by") == ("nominal" if "type" in options else None)


def test_revisions_of_a_recipe_are_not_averaged(written):
    path = written("Recipe,Rev,Temp,Hold\nA,1,60,5\nA,2,80,5\nB,1,120,9\nC,3,125,9\n")
    assert gt.group_recipes(path).recipes["recipe"].to_list() == ["A (1)", "A (2)", "B", "C"]
