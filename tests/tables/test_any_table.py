"""However a table was saved, it reads like the clean file."""

import csv
import gzip
import io
import zipfile
from datetime import datetime, timedelta

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import grouptech as gt
from grouptech import InputError
from grouptech.core.messages import NOTES, using
from grouptech.tables import Columns, Role, match_names, read_sheet, read_table
from grouptech.tables.settings import READING, Reading
from grouptech.tables.vocabulary import MACHINE, PART, QUANTITY

COLUMNS = Columns(PART.but(fill_down=True), MACHINE, QUANTITY.optional())
CLEAN = [("P1", "Lathe", 1200.5), ("P1", "Mill", 1200.5), ("P2", "Mill", 3.0)]
TEXT = "part,machine,quantity\nP1,Lathe,1200.5\nP1,Mill,1200.5\nP2,Mill,3\n"


@pytest.fixture
def read(tmp_path):
    def read(content, roles=COLUMNS, name="in.csv", **settings):
        if isinstance(content, str | bytes):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
            content = tmp_path / name
        with using(READING, Reading(**settings)):
            return read_table(content, roles, "routings").frame.drop("row").rows()

    return read


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


ROWS = [("part", "machine", "quantity"), *CLEAN]
HTML = "<html><table>" + "".join("<tr><td>" + "<td>".join(map(str, row)) for row in ROWS) + "</table>"
SAVED = {
    "semicolons": TEXT.replace(",", ";").replace(".", ","),
    "tabs": TEXT.replace(",", "\t"),
    "pipes": TEXT.replace(",", "|"),
    "spaced thousands": TEXT.replace(",", ";").replace("1200.5", "1 200,5"),
    "dotted thousands": TEXT.replace(",", ";").replace("1200.5", "1.200,50"),
    "comma thousands": TEXT.replace("1200.5", '"1,200.5"'),
    "sep line": "sep=;\n" + TEXT.replace(",", ";"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": TEXT.encode("utf-16-le"),
    "gzip": gzip.compress(TEXT.encode()),
    "title": "Routing report\nPlant:,North\n\n" + TEXT,
    "title with commas": "Routings, plant 1, March\n\n" + TEXT.replace(",", ";"),
    "title naming a role": "Part\n" + TEXT,
    "empty rows and columns": "\n" + "".join(f",{line},,\n,,,,,\n\n" for line in TEXT.splitlines()),
    "spaces": TEXT.replace(",", " , ").replace("\n", " \n"),
    "spaces before quotes": 'part, machine, quantity\nP1, "Lathe", 1200.5\nP1, "Mill", 1200.5\nP2, "Mill", 3',
    "merged cells": TEXT.replace("P1,Mill", ",Mill"),
    "page headers": "Report\n" + TEXT.replace("P2", "Page 1 of 2\nReport\npart,machine,quantity\nP2"),
    "totals": TEXT.replace("P2", "P1 Total,,2401\nP2") + "Total,,2404\n合计,,2404\n",
    "workbook": workbook(Data=ROWS),
    "cover sheet": workbook(Cover=[("Routings",), ("Author", "Li")], Data=[("Title",), (), *ROWS]),
    "html": HTML,
    "html with merged cells": HTML.replace("<td>P1<td>Lathe", "<td rowspan=2>P1<td>Lathe").replace(
        "<td>P1<td>M", "<td>M"
    ),
    "xml spreadsheet": '<?xml version="1.0"?><Workbook><Worksheet ss:Name="A"><Table>'
    + "".join("<Row>" + "".join(f"<Cell><Data>{c}</Data></Cell>" for c in row) + "</Row>" for row in ROWS)
    + "</Table></Worksheet></Workbook>",
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_equal_the_clean_file(read, form):
    assert read(SAVED[form], name="in.xls") == CLEAN


def test_frames_and_parquet_equal_the_clean_file(read, tmp_path):
    frame = pl.DataFrame(CLEAN, schema=ROWS[0], orient="row")
    frame.write_parquet(tmp_path / "in.parquet")
    indexed = frame.to_pandas().set_index("part")
    for source in (frame, frame.lazy(), frame.to_pandas(), indexed, tmp_path / "in.parquet"):
        assert read(source) == CLEAN


def test_part_numbers_are_kept_exactly(read):
    parts = ["00123", "123", "1E5", "1.10", "1.1", "NA", "null", "TRUE", "=SUM(A1)", "<b>x", '1/2" bolt']
    assert [row[0] for row in read("part,machine\n" + "".join(f"{part},M\n" for part in parts))] == parts


def test_numbers_in_a_name_column_have_no_decimals(read):
    assert read(workbook(A=[("part", "machine"), (4711, "M"), ("A7", 2)])) == [("4711", "M"), ("A7", "2")]
    mixed = pd.DataFrame({"part": [4711, "A7"], "machine": [1.0, None]})
    assert read(mixed) == [("4711", "1"), ("A7", None)]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gb18030", ["车床", "铣床", "外圆磨床"]),
        ("big5", ["車床", "銑床", "外圓磨床"]),
        ("cp1252", ["Fräse", "Säge", "Prüfplatz"]),
        ("utf-8", ["车床", "Fräse"]),
    ],
)
@pytest.mark.parametrize("ascii_rows", [0, 40_000])
def test_encodings_give_the_same_names(read, encoding, names, ascii_rows):
    text = "part,machine\n" + "P,M\n" * ascii_rows + "".join(f"P,{name}\n" for name in names)
    assert [row[1] for row in read(text.encode(encoding))[ascii_rows:]] == names


def test_encoding_option_overrides(read):
    assert read("part,machine\nP,Станок\n".encode("cp1251"), encoding="cp1251") == [("P", "Станок")]
    with pytest.raises(InputError, match="not an encoding"):
        read(TEXT, encoding="klingon")


@pytest.mark.parametrize(
    "header",
    [
        "Work Center",
        "work_centre",
        "Arbeitsplatz",
        "工作中心",
        "设备",
        "設備編號",
        "MACHINE ID",
        "设备 Machine",
    ],
)
def test_usual_headers_are_recognised(read, header):
    assert read(TEXT.replace("machine", header)) == CLEAN


def test_no_match_or_two_lists_the_headers_and_the_option(read):
    with pytest.raises(InputError, match=r'"part", "Thing", "quantity".*--column machine='):
        read(TEXT.replace("machine", "Thing"))
    two = "part,Machine,Work Center\nP,a,b\n"
    with pytest.raises(InputError, match=r'"Machine", "Work Center".*--column "machine='):
        read(two)
    assert read(two, columns={"machine": "work center"}) == [("P", "b")]


def test_several_fitting_sheets_are_listed(read):
    book = workbook(Old=ROWS[:2], New=ROWS)
    with pytest.raises(InputError, match='"Old", "New"'):
        read(book)
    assert read(book, sheets={"routings": "new"}) == CLEAN


def test_spellings_of_one_name_are_joined_and_noted(read):
    with using(NOTES, []) as notes:
        assert {row[1] for row in read("part,machine\nA,Lathe\nB,lathe \nC,Lathe\n")} == {"Lathe"}
    assert '"lathe" = "Lathe"' in notes[0]


def test_joins_match_leading_zeros_only_where_unique():
    names = pl.Series(["000000000000004711", "07", "007", "x", "Lathe"])
    with using(NOTES, []) as notes:
        matched = match_names(names, pl.Series(["4711", "7", "LATHE"]), source="demand", target="routings")
    assert matched.to_list() == ["4711", None, None, None, "LATHE"]
    assert "leading zeros" in notes[0]
    assert "07, 007, x" in notes[1]


def test_an_error_names_the_row_that_excel_shows(read):
    with pytest.raises(InputError, match=r'sheet "Ops", row 5: quantity is "ten"') as caught:
        read(workbook(Ops=[("Title",), (), *ROWS[:2], ("P2", "Mill", "ten")]))
    assert (caught.value.input, caught.value.row, caught.value.column) == ("routings", 5, "quantity")


def test_a_number_that_could_be_read_two_ways_is_refused(read):
    text = "part;machine;quantity\nP;M;1.200\nQ;M;35\n"
    with pytest.raises(InputError, match="--decimal"):
        read(text)
    assert read(text, decimal="comma")[0][2] == 1200
    assert read(text + "R;M;0,5\n")[0][2] == 1200
    assert read(text + "R;M;0.5\n")[0][2] == 1.2


def test_excel_errors_tiny_numbers_and_durations(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["tiny", "span", "broken"])
        sheet.write(1, 0, 1.23456789012e-7)
        sheet.write(1, 1, 1.5, book.add_format({"num_format": "[h]:mm"}))
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
    columns = Columns(Role("tiny", kind="number"), Role("span", kind="hours"))
    assert read(stream.getvalue(), columns) == [(1.23456789012e-7, 36.0)]
    with pytest.raises(InputError, match="#DIV/0!"):
        read(stream.getvalue(), Columns(Role("broken", kind="number")))


WHEN = Columns(Role("order"), Role("end", "end date, end time", kind="moment"))
MOMENTS = [datetime(2026, 3, 4, 14, 30), datetime(2026, 3, 25, 0, 5)]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S.000", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M",
        "%d-%b-%y %H:%M", "%b %d %Y %I:%M%p", "%a %d %B %Y %H:%M", "%Y年%m月%d日 %H时%M分", "%Y%m%d%H%M%S",
        "%Y%m%d %H:%M", "%B %d, %Y %H:%M",
    ],
)  # fmt: skip
def test_date_spellings(read, form):
    text = "order;end\n" + "".join(f"A;{moment.strftime(form)}\n" for moment in MOMENTS)
    assert [row[1] for row in read(text, WHEN)] == MOMENTS


def test_serial_dates_split_dates_and_odd_moments(read):
    serials = [(moment - datetime(1899, 12, 30)) / timedelta(days=1) for moment in MOMENTS]
    assert [row[1] for row in read(f"order,end\nA,{serials[0]}\nA,{serials[1]}\n", WHEN)] == MOMENTS
    split = "order,End date,End time\nA,20260304,143000\nB,20260324,240000\nC,00000000,000000\n"
    assert [row[1] for row in read(split, WHEN)] == [MOMENTS[0], datetime(2026, 3, 25), None]


def test_unsettled_day_and_month_are_refused(read):
    text = "order,end\nA,03/04/2026\n"
    with pytest.raises(InputError, match="--dates dmy"):
        read(text, WHEN)
    assert read(text, WHEN, dates="mdy") == [("A", datetime(2026, 3, 4))]
    with pytest.raises(InputError, match="must be a date"):
        read(text + "B,25/04/2026\nC,04/25/2026\n", WHEN)


def test_offsets_give_elapsed_time(read):
    first, second = read("order,end\nA,2026-03-29T01:30:00+01:00\nA,2026-03-29T03:30:00+02:00\n", WHEN)
    assert second[2] - first[2] == timedelta(hours=1)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n\n",
        b"part,machine\n",
        b"PK\x03\x04broken",
        b"\x1f\x8bbroken",
        bytes(range(256)),
        b'a,b\n"x,y',
    ],
)
def test_empty_and_damaged_files_get_a_message(read, content):
    with pytest.raises(InputError, match=r"in\.csv"):
        read(content)


def test_oversized_workbooks_are_refused(read, monkeypatch):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        for place in range(1100):
            sheet.write(place, place, 1)
    monkeypatch.setattr("grouptech.tables.formats.limits.MAX_CELLS", 10**6)
    with pytest.raises(InputError, match="spans 1,100 rows and 1,100 columns"):
        read(stream.getvalue())
    monkeypatch.setattr("grouptech.tables.formats.xlsx.MAX_UNPACKED_BYTES", 10**6)
    stream = io.BytesIO(workbook(A=ROWS))
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2 * 10**6)
    with pytest.raises(InputError, match="limit"):
        read(stream.getvalue())


NAME = st.text('ab7 ,;"|\t<=车é', min_size=1, max_size=8).map(lambda text: f"n{text}n")


@given(st.lists(st.tuples(NAME, NAME, NAME), min_size=1, max_size=12), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("csv") / "in.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("part", "machine", "note"), *rows])
    assert read_sheet(path, COLUMNS, "routings").frame.rows() == rows


def test_an_unquoted_separator_never_shifts_cells_silently(read):
    with pytest.raises(InputError, match="row 3: there are more cells than headers"):
        read("part,machine,quantity\nA,M,1\nB,M,2,5\n")
    steps = ["Remove the cover, then the fan", "Clean, dry, oil", "Close"]
    assert [row[0] for row in read("\n".join(["text", *steps]), Columns(Role("text")))] == steps


def test_a_header_that_looks_like_a_pattern_is_only_a_header(tmp_path):
    frame = pl.DataFrame({"^c$": ["P1", "P2"], "*": ["Saw", "Mill"], "^x$": [1.5, float("nan")]})
    frame.write_csv(tmp_path / "ops.csv")
    for source in (frame, tmp_path / "ops.csv"):
        found = gt.mine_rules(source, column={"transaction": "^c$", "item": "*"}, min_support=0.5)
        assert sorted(found.tables["itemsets"][:, 0].to_list()) == [["Mill"], ["Saw"]]


def test_a_row_of_units_joins_the_header(tmp_path):
    (tmp_path / "in.csv").write_text("Details,,\nPart,Machine,Time\n,-,min\nP1,h,30\nP2,g,45\n")
    sheet = read_sheet(tmp_path / "in.csv", COLUMNS, "table")
    assert sheet.frame.to_dict(as_series=False) == {
        "Part": ["P1", "P2"],
        "Machine": ["h", "g"],
        "Time (min)": ["30", "45"],
    }


def test_names_that_are_also_units_stay_data(read):
    assert read("part,machine\nm,h\n1,g\n") == [("m", "h"), ("1", "g")]


def test_a_row_that_groups_optional_columns_is_not_the_header(tmp_path):
    (tmp_path / "in.csv").write_text("Details,,Values\nPart,Machine,Qty\nP1,Saw,3\n")
    optional = Columns(PART.optional(), MACHINE.optional())
    assert read_sheet(tmp_path / "in.csv", optional, "table").headers == ["Part", "Machine", "Qty"]
