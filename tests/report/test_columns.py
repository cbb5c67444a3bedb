import polars as pl

from grouptech.report import Decision, Label, Result
from grouptech.report.columns import Table
from grouptech.report.page import as_page


def result_of(**columns):
    labels = {"rows": Label("All rows"), "index": Label("Index", technical=True)}
    return Result("test", "Test", "A test.", tables={"rows": pl.DataFrame(columns)}, labels=labels)


def test_a_long_wide_table_says_what_paper_lacks_and_where_it_is():
    result = result_of(**{f"column{n}": range(1000) for n in range(70)})
    table = Table(result, "rows")
    table.shorten(14.1)
    printed = sum(bool(column.on_paper) for column in table.columns)
    assert table.not_printed.startswith(f"The first 10 of 1,000 rows. No room for: column{printed}, ")
    assert table.not_printed.endswith(
        f'and {66 - printed} more. The whole table is in the Excel workbook, under "All rows".'
    )


def test_paper_goes_to_the_text_and_not_to_empty_or_technical_columns():
    table = Table(result_of(step=[10], text=["Fit the cover. " * 12], empty=[None], index=[0.5]), "rows")
    step, text, empty, index = map(table.percent, table.columns)
    assert (empty, index) == (0, 0)
    assert table.not_printed.startswith("1 column of detail is not printed. The whole table is in")
    assert 0 < step < 10 < 90 < text


def test_rows_that_were_left_out_reach_the_first_page():
    result = result_of(step=[10])
    left_out = [{"reason": "cancelled", "rows": 3, "row_numbers": [2, 3, 4]}]
    record = {
        "file": "log.csv",
        "rows": 10,
        "rows_used": 7,
        "left_out": left_out,
        "columns": {},
        "values": {},
    }
    result.inputs = [dict.fromkeys(("sheet", "system", "encoding", "unread_columns")) | record]
    assert "3 of 10 rows of log.csv were left out: cancelled." in as_page(result).partition("</article>")[0]


def test_the_first_page_s_sentences_are_not_repeated():
    result = result_of(step=[10])
    result.headline, result.notes = "Do not convert. It never pays.", ["Rent is a guess.", "Tax is ignored."]
    result.decision = Decision("Do not convert.", [], ["Rent is a guess."])
    page = as_page(result)
    assert [page.count(text) for text in ("Do not convert.", "It never pays.", *result.notes)] == [1] * 4
