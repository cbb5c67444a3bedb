"""Some cells of a plan, built alone in today's shop."""

import numpy as np

from grouptech.core.arrays import Ints
from grouptech.shop.cell_plan import REMAINDER, Plan, copies_for


def alone(plan: Plan, cells: Ints, owned: Ints) -> Plan:
    """The cells keep their machines and their work. All other copies of a machine stay one pool, as they are today."""
    places, count = np.full(plan.cell_count, REMAINDER), len(cells)
    places[cells] = np.arange(count)
    pilot = plan.renumbered(places)
    inside, outside = pilot.copies[:, :count].sum(axis=1), pilot.copies[:, count:].sum(axis=1)
    # The pool buys only the copies that the cells have taken and that its own work cannot do without.
    needed = copies_for(pilot.work[:, count:].sum(axis=1), plan.shop.capacity) * (inside > 0)
    pool = np.minimum(np.maximum(needed, owned - inside), outside)
    copies = np.column_stack([pilot.copies[:, :count], pool, np.zeros_like(pool)])
    return Plan(plan.shop, copies, np.where(pilot.sites >= 0, pilot.sites, REMAINDER), pilot.families)
