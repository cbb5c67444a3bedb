import pytest

from grouptech import InputError
from grouptech.shop.machines import MACHINES, machines_from
from grouptech.tables.reader import read_sheet


@pytest.fixture
def machines(written):
    rows = "Machine,{}//Saw,1//Mill,3//Lathe,2"
    return lambda header: machines_from(read_sheet(written(rows.format(header)), MACHINES, "machines"))


def test_a_count_of_machines_is_read_under_any_header_that_speaks_of_them(machines):
    assert machines("# of Machines").frame["copies"].to_list() == [1, 3, 2]


def test_other_small_numbers_are_asked_about_unless_they_count_something_else(machines):
    with pytest.raises(InputError, match="copies=Bestand"):
        machines("Bestand")
    assert "copies" not in machines("Bay")
