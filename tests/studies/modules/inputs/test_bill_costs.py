"""One family of twelve, in the shapes that ERP systems export. The latch is waste, and the motor follows the power."""

import polars as pl
import pytest
import xlsxwriter

import grouptech as gt

LINKS = pl.DataFrame({"source": ["Motor", "Frame"], "target": ["Frame", "Latch"]})
NAMES = [str(8100 + number) for number in range(12)]
DEAR = [1, 0, 0, 1, 1, 0, 1, 1, 0, 1, 0, 1]
ATTRIBUTES = pl.DataFrame({"Material": NAMES, "Power": [5] * 4 + [8] * 4 + [11] * 4, "Annual sales": 100})
BILLS = pl.DataFrame(
    [
        line
        for name, power, dear in zip(NAMES, ATTRIBUTES["Power"], DEAR, strict=True)
        for line in (
            (name, f"10{power:02}", f"Motor {power} kW", 1, 50.0 * power),
            (name, "2000", "Frame, welded", 1, 80.0),
            (name, f"300{dear}", f"Latch, {'Emka' if dear else 'Dirak'}", 4, 2.5 + dear / 2),
        )
    ],
    ["Parent item", "Item", "Description", "Qty", "Unit cost"],
    orient="row",
)
# Five products of 100 a year get four latches that cost 0.5 more.
ADVICE = [("Latch", "3001", 1500 - 5 * 100 * 4 * 0.5)]
COST, LATCH = pl.col("Unit cost"), pl.col("Description").str.starts_with("Latch")


def advice(bills, attributes=ATTRIBUTES):
    plan = gt.find_modules(LINKS, products=bills, attributes=attributes, part_cost=1500)
    assert dict(plan.variety["component", "variants"].rows()) == {"Motor": 3, "Frame": 1, "Latch": 2}
    return plan.standardise["component", "keep_variant", "saving"].rows()


def with_old_frames(header, current, old):
    extra = BILLS.filter(Item="2000").head(3).with_columns(Item=pl.lit("1999"), Description=pl.lit("Frame"))
    return pl.concat(
        [own.with_columns(pl.lit(v).alias(header)) for own, v in ((extra, old), (BILLS, current))]
    )


@pytest.mark.parametrize(
    "bills",
    [
        BILLS,
        BILLS.rename({"Parent item": "Material", "Item": "Component"}),
        BILLS.with_columns(pl.col("Parent item").str.zfill(18)),
        BILLS.with_columns(
            pl.when(LATCH).then(COST * 100).otherwise(COST), PEINH=pl.when(LATCH).then(100).otherwise(1)
        ),
        BILLS.with_columns(COST * pl.col("Qty")).rename({"Unit cost": "Extended Cost"}),
        BILLS.with_columns(COST * pl.col("Qty")).rename({"Unit cost": "金额"}),
        BILLS.with_columns((COST * pl.col("Qty")).alias("Total cost"), Currency=pl.lit("EUR")),
        with_old_frames("Effective To", "9999-12-31", "2021-06-30"),
        with_old_frames("Valid from", "01.07.2021", "01.07.2199"),
        with_old_frames("Deletion flag", "", "X"),
    ],
)
def test_the_saving_is_that_of_the_plain_bills(bills):
    assert advice(bills) == ADVICE


def test_a_sheet_for_each_product(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "bills.xlsx") as book:
        for (name,), bill in BILLS.group_by("Parent item", maintain_order=True):
            bill.drop("Parent item").write_excel(book, name)
    assert advice(tmp_path / "bills.xlsx") == ADVICE


def test_parts_that_follow_their_designer_are_still_waste():
    designers = pl.Series("Created by", ["AB" if dear else "CD" for dear in DEAR])
    assert advice(BILLS, ATTRIBUTES.with_columns(designers)) == ADVICE


def test_two_currencies_are_not_compared():
    bills = BILLS.with_columns(Crcy=pl.when(Item="3001").then(pl.lit("USD")).otherwise(pl.lit("EUR")))
    with pytest.raises(gt.InputError, match="the costs are in EUR, USD"):
        advice(bills)
