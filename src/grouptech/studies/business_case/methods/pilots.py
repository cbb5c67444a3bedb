"""One cell of a plan, built alone in today's shop."""

import numpy as np

from grouptech.core.arrays import Ints
from grouptech.shop.cell_plan import REMAINDER, Plan, copies_for


def alone(plan: Plan, cell: int, owned: Ints) -> Plan:
    """The cell keeps its machines and its work. All other copies of a machine stay one pool, as they are today."""
    pilot = plan.renumbered(np.where(np.arange(plan.cell_count) == cell, 0, REMAINDER))
    inside, outside = pilot.copies[:, 0], pilot.copies[:, 1:].sum(axis=1)
    # The pool buys only the copies that the cell has taken and that its own work cannot do without.
    needed = copies_for(pilot.work[:, 1:].sum(axis=1), plan.shop.capacity) * (inside > 0)
    pool = np.minimum(np.maximum(needed, owned - inside), outside)
    copies = np.column_stack([inside, pool, np.zeros_like(pool)])
    return Plan(plan.shop, copies, np.where(pilot.sites == 0, 0, REMAINDER), pilot.families)
