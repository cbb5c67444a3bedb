"""The workbook's formulas, recalculated by a program that shares nothing with ours."""

import shutil
import subprocess

import openpyxl
import pytest

import grouptech as gt
from grouptech.examples import write_example
from grouptech.studies.business_case import study
from grouptech.studies.business_case.assumptions import ITEMS

# Every line of the model is at work.
COSTS = {"km_cost": 12, "floor_rate": 60, "floor_share": 0.1, "contingency": 0.1, "project_cost": 5000}
COSTS |= {"move_total": 9000, "move_cost": 2000, "running_cost": 700, "other_saving": 2000, "realised": 0.8}
CHANGES = {
    "unchanged": {},
    "dear moves": {"move_cost": 90_000},
    "driven": {"trip_cost": 0, "trip_minutes": 9, "cash_share": 1, "discount_rate": 0, "max_payback": 4},
    "cheap trips": {"trip_cost": 2.5},
    "stock": {"part_cost": 900, "years": 3.5},
}


@pytest.fixture(scope="module", autouse=True)
def planned_once():
    """Costs change neither the cells nor their simulation, which take nearly all the time."""

    def once(function):
        found = []
        return lambda *arguments: (found or found.append(function(*arguments)) or found)[0]

    with pytest.MonkeyPatch.context() as patch:
        for name in ("_formed", "projects_of"):
            patch.setattr(study, name, once(getattr(study, name)))
        yield


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("case")
    workbook = write_example("business-case", folder)[0].arguments["workbook"]
    case = gt.business_case(workbook, cost=COSTS)
    case.save(folder / "case.xlsx")
    return workbook, case, folder / "case.xlsx"


@pytest.fixture(scope="module")
def recalculated(saved):
    if not (office := shutil.which("soffice")):
        pytest.skip("needs LibreOffice Calc")
    folder = saved[2].parent
    for name, changes in CHANGES.items():
        # openpyxl keeps no stored values, so all that comes back was calculated.
        book = openpyxl.load_workbook(saved[2])
        for key, value in changes.items():
            book["Assumptions"].cell([*ITEMS].index(key) + 2, 2, value)
        book.save(folder / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    files = [f"{name}.xlsx" for name in CHANGES]
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    return folder / "out"


def cells(path, sheet):
    return [list(row) for row in openpyxl.load_workbook(path, data_only=True)[sheet].values]


def assert_shows(path, case):
    rows, count = cells(path, "Decision"), case.options.height
    assert rows[1][0] == case.decision.recommendation
    for table, shown in ((case.options, rows[6 : 6 + count]), (case.cells, rows[8 + count :])):
        wanted = table.select("cell", "investment", "annual_saving", "payback_years", "npv").rows()
        assert len(shown) == len(wanted)
        for row, figures in zip(shown, wanted, strict=True):
            assert [None if cell in ("–", "never") else cell for cell in row[1:6]] == pytest.approx(
                figures, abs=1e-6
            )


def test_a_viewer_that_does_not_calculate_shows_the_reports_figures(saved):
    assert_shows(saved[2], saved[1])
    book = openpyxl.load_workbook(saved[2])
    assert all(cell.data_type == "f" for row in book["Decision"]["C7:F9"] for cell in row)


@pytest.mark.parametrize("name", CHANGES)
def test_libreoffice_gives_what_a_new_run_gives(saved, recalculated, name):
    case = gt.business_case(saved[0], cost=COSTS | CHANGES[name]) if CHANGES[name] else saved[1]
    assert_shows(recalculated / f"{name}.xlsx", case)
    if name == "dear moves":
        assert case.recommended == "do nothing" != saved[1].recommended
    if name == "cheap trips":
        assert case.recommended == "partial conversion"


def test_every_stored_value_is_what_its_formula_gives(saved, recalculated):
    for sheet in ("Decision", "Assumptions", "Calculation"):
        for ours, theirs in zip(
            cells(saved[2], sheet), cells(recalculated / "unchanged.xlsx", sheet), strict=True
        ):
            assert ours == pytest.approx(theirs)


def test_an_assumed_figure_stays_marked_until_it_is_changed_even_when_read_back(saved, recalculated):
    again = gt.business_case(saved[0], costs=recalculated / "stock.xlsx")
    sources = dict(again.assumptions.select("item", "source").rows())
    assert (sources["days_lost"], sources["part_cost"], sources["labour_rate"]) == (
        "assumed",
        "given",
        "given",
    )
    assert_shows(recalculated / "stock.xlsx", again)
