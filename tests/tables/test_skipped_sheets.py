import polars as pl
import pytest

import grouptech as gt
from grouptech.examples.workbook import save_workbook

ROUTINGS = pl.DataFrame(
    {"part": [*"AABB"], "step": [1, 2, 1, 2], "machine": ["Saw", "Mill", "Press", "Weld"]}
)


@pytest.fixture
def book(tmp_path):
    demand = pl.DataFrame({"part": ["A", "B"], "quantity": [70, 5]})
    return save_workbook(tmp_path / "shop.xlsx", {"Routings": ROUTINGS, "Demand": demand})


def test_a_skipped_sheet_is_as_good_as_deleted(book):
    skipped, alone = gt.form_cells(book, skip_sheet="demand"), gt.form_cells(ROUTINGS)
    assert [record["input"] for record in skipped.inputs] == ["routings"]
    assert skipped.metrics == alone.metrics != gt.form_cells(book).metrics


def test_a_sheet_to_skip_must_exist(book):
    with pytest.raises(gt.InputError, match='no sheet "Demnad"'):
        gt.form_cells(book, skip_sheet="Demnad")
