"""A plan, and what was learnt on the way to it."""

from dataclasses import dataclass, field

from grouptech.cells.flow import Structure
from grouptech.cells.methods import Ordering
from grouptech.cells.plan import Plan


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    limit: int | None = None
    """The most machines in a cell, as asked or as chosen."""
    curve: dict[int, Plan] = field(default_factory=dict)
    """Where the limit was chosen: the plan for each limit tried, without copies or part families."""
    structure: Structure | None = None
    ordering: Ordering | None = None
    proved: bool = False
    """No plan has fewer moves between cells."""
