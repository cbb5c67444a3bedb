import polars as pl
import pytest
import xlsxwriter

import grouptech as gt
from grouptech.studies.reuse.inputs.bills.reader import read_bills


def parts_list(first, second):
    return pl.DataFrame({"Part No.": ["A1", "A2", "A3"], first: ["2", "-", "1"], second: ["4", "3", None]})


@pytest.mark.parametrize(
    "headers", [("K-100", "K-200"), ("K-100/QTY.", "K-200/QTY."), ("Qty K-100", "Qty K-200")]
)
def test_each_column_of_quantities_is_a_model(headers):
    lines = read_bills(parts_list(*headers), "boms").select("assembly", "part", "quantity").rows()
    assert lines == [("K-100", "A1", 2), ("K-100", "A3", 1), ("K-200", "A1", 4), ("K-200", "A2", 3)]


@pytest.mark.parametrize("headers", [("2025", "2026"), ("Left", "Right")])
def test_other_columns_of_numbers_are_asked_about(headers):
    with pytest.raises(gt.InputError, match="quantity"):
        read_bills(parts_list(*headers), "boms")


@pytest.mark.parametrize(("indents", "nuts"), [([0, 1, 1, 0], 20), ([1, 1, 1, 1], 5)])
def test_excels_indent_format_gives_the_levels(tmp_path, indents, nuts):
    with xlsxwriter.Workbook(tmp_path / "cart.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["Part", "Qty per parent"])
        for row, (line, indent) in enumerate(
            zip([("Wheel", 4), ("Nut", 5), ("Rim", 1), ("Frame", 1)], indents, strict=True)
        ):
            sheet.write_row(row + 2, 1, line, book.add_format({"indent": indent}))
    nut = read_bills(tmp_path / "cart.xlsx", "boms").row(by_predicate=pl.col("part") == "Nut", named=True)
    assert (nut["total"] or nut["quantity"]) == nuts


@pytest.mark.parametrize("titles", [("CART", "SLED"), ("CART", "CART")])
def test_sheets_are_added_together_where_each_names_its_own_assembly(tmp_path, titles):
    with xlsxwriter.Workbook(tmp_path / "bills.xlsx") as book:
        for count, title in enumerate(titles, start=2):
            sheet = book.add_worksheet()
            for at, row in enumerate(
                [
                    ["Assembly No:", title],
                    [],
                    ["Part", "Name", "Qty"],
                    ["W-1", "Wheel", count],
                    ["D-1", "Deck", 1],
                ]
            ):
                sheet.write_row(at, 0, row)
    library = gt.CaseLibrary(tmp_path / "cases.db")
    if len({*titles}) == 1:
        with pytest.raises(gt.InputError, match="several sheets"):
            library.add(boms=tmp_path / "bills.xlsx")
        return
    assert [entry["rows_used"] for entry in library.add(boms=tmp_path / "bills.xlsx").inputs] == [2, 2]
    wheels = library.export().tables["boms"].filter(part="W-1")
    assert wheels["assembly", "quantity"].rows() == [("CART", 2), ("SLED", 3)]
