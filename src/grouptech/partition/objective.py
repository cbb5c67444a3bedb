"""What makes one grouping better than another."""

from typing import NamedTuple

import numpy as np

from grouptech.partition.graph import Floats, Graph


class Objective(NamedTuple):
    """The search maximises, over groups: weight inside × `worth[size]` − (summed `masses`)².

    Without `worth` a link inside a group counts in full, whatever the group's size.
    """

    worth: Floats | None = None
    masses: Floats | None = None

    @classmethod
    def coordination(cls, count: int) -> "Objective":
        """Thebeau's cost: a link costs its group's size inside a group, and `count` between groups."""
        return cls(worth=count - np.arange(count + 1.0))

    @classmethod
    def modularity(cls, graph: Graph) -> "Objective":
        """Newman's modularity: the weight inside groups, less what chance would put there."""
        strengths = np.bincount(graph.owners, np.maximum(graph.weights, 0), graph.nodes)
        return cls(masses=strengths / (np.sqrt(2 * strengths.sum()) or 1))
