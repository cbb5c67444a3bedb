"""Frog-leaping fuzzy c-means as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from grouptech.fuzzy.cmeans import FuzzyClusterer, check_fuzziness, draw_seed
from grouptech.fuzzy.frogs import Fitness, leap_frogs
from grouptech.fuzzy.validity import INDICES, IndexName


class FrogLeapFCM(FuzzyClusterer):
    """Fuzzy c-means that finds the number of clusters, by shuffled frog leaping.

    Args:
        random_state: The seed.
        m: The fuzziness, above 1. Default: 2, or less where the clusters would melt together at 2.
        min_clusters: The fewest clusters.
        max_clusters: The most clusters. Default: the square root of the number of samples, at most 63; a
            small set may have one for every 6 samples, up to 20.
        fitness: The name of a validity index, or a function of the points and a partition to maximise.
            Default: the Chen-Linkens index, with scattered noise left out and near pairs split.
        n_memeplexes: The number of groups of frogs.
        n_frogs: The frogs in each group.
        n_leaps: The leaps in each group between shuffles.
        max_iter: The most shuffles. The search stops sooner once four bring nothing.

    Attributes:
        n_clusters_: The number of clusters found.
        cluster_centers_: Clusters by features.
        membership_: Samples by clusters.
        labels_: The cluster of each sample's largest membership.
        objective_: J, the sum of membership^m x squared distance.
        m_: The fuzziness of the memberships.
        n_iter_: The number of shuffles.
    """

    def __init__(
        self,
        random_state: Any = None,
        *,
        m: float | None = None,
        min_clusters: int = 2,
        max_clusters: int | None = None,
        fitness: IndexName | Fitness | None = None,
        n_memeplexes: int = 4,
        n_frogs: int = 5,
        n_leaps: int = 3,
        max_iter: int = 20,
    ) -> None:
        self.random_state = random_state
        self.m = m
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters
        self.fitness = fitness
        self.n_memeplexes = n_memeplexes
        self.n_frogs = n_frogs
        self.n_leaps = n_leaps
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the number of clusters and their centres."""
        lowest = {"min_clusters": 2, "n_memeplexes": 1, "n_frogs": 2, "n_leaps": 1, "max_iter": 1}
        if self.m is not None:
            check_fuzziness(self.m)
        if self.max_clusters is not None:
            lowest["max_clusters"] = self.min_clusters
        for name, limit in lowest.items():
            check_scalar(getattr(self, name), name, Integral, min_val=limit)
        if not callable(self.fitness) and self.fitness not in (None, *INDICES):
            raise ValueError(
                f"fitness is {self.fitness!r}, but must be a function or one of {list(INDICES)}."
            )
        partition = leap_frogs(
            self._points(X, self.min_clusters),
            m=self.m,
            min_clusters=self.min_clusters,
            max_clusters=self.max_clusters,
            fitness=self.fitness,
            memeplexes=self.n_memeplexes,
            frogs=self.n_frogs,
            leaps=self.n_leaps,
            shuffles=self.max_iter,
            seed=draw_seed(self.random_state),
        )
        self.n_clusters_ = partition.count
        return self._keep(partition)
