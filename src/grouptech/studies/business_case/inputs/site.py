"""The floor and the saved plan, where the workbook has them."""

from typing import NamedTuple

import numpy as np

from grouptech.core.messages import _, listing, note, sentences
from grouptech.shop.machines import PLAN
from grouptech.shop.model import Shop
from grouptech.shop.plans.reader import SavedPlan, read_saved_plan
from grouptech.studies.layout.inputs.areas import AREAS, Areas, has_sizes, read_areas
from grouptech.studies.layout.inputs.brief import brief_of
from grouptech.studies.layout.inputs.checks import check_floor
from grouptech.studies.layout.inputs.flows import Flows, flows_of
from grouptech.tables import Role, Sheet, TableSource
from grouptech.tables.reader import all_sheets
from grouptech.tables.settings import reading
from grouptech.tables.values.kinds import could_be

_PLAN_SHEET = Role("plan", "cell plan, cells, 方案, 单元方案, 单元")


class Site(NamedTuple):
    areas: Areas
    flows: Flows

    @property
    def doubts(self) -> str:
        """What was made up about the floor. It decides which cells find room, so it belongs beside the answer."""
        unplaced = [block.name for block in self.areas.blocks if np.isnan(block.today[0])]
        if len(unplaced) == len(self.areas.blocks):
            return ""
        placeless = _("These have no position today, and were given one: {names}.", names=listing(unplaced))
        return sentences(self.areas.hall_guess, placeless if unplaced else "")


def read_site(
    workbook: TableSource,
    areas: TableSource | None,
    hall: str | None,
    docks: dict[str, str | None],
    shop: Shop,
) -> Site | None:
    if areas is None and "areas" not in reading().sheets:
        found = [sheet for sheet in all_sheets(workbook, AREAS, "areas") if _has_footprints(sheet)]
        if not found:
            note(_("There is no table of areas, so it was not checked that the cells fit in the hall."))
            return None
        if len(found) == 1:
            reading().sheets["areas"] = str(found[0].origin.sheet)
    sizes = read_areas(workbook if areas is None else areas, hall, own_file=True)
    site = Site(sizes, flows_of(shop, "", sizes, docks))
    check_floor(brief_of(sizes, site.flows, None, None, turn=True).today, sizes)
    return site


def _has_footprints(sheet: Sheet) -> bool:
    """Routings may give the sizes of parts, and a machine's "Area" may be its department."""
    used = [account.origin for name, account in reading().inputs.items() if name != "machines"]
    if sheet.origin in used or sheet.frame.is_empty() or not has_sizes(sheet):
        return False
    found = sheet.matches(AREAS)
    return any(
        could_be("number", sheet.sample(found[role][0])) for role in ("area", "width") if role in found
    )


def read_own_plan(workbook: TableSource, plan: TableSource | None, shop: Shop) -> SavedPlan | None:
    """A machine table's departments are today's, so only a sheet that is called a plan is taken for one."""
    if plan is None and "plan" not in reading().sheets:
        titles = [sheet.origin.sheet or "" for sheet in all_sheets(workbook, PLAN, "plan") if sheet.has(PLAN)]
        if not (named := [title for title in titles if _PLAN_SHEET.rank(title) is not None]):
            return None
        reading().sheets["plan"] = named[0]
    return read_saved_plan(workbook if plan is None else plan, shop, "plan")
