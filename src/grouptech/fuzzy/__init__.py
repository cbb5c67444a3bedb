"""Fuzzy c-means, its validity indices and frog leaping. Only the two estimators import scikit-learn."""

from grouptech.fuzzy.cloud import Cloud, FuzzyPartition, fuzzy_cmeans
from grouptech.fuzzy.frogs import leap_frogs
from grouptech.fuzzy.validity import INDICES, Sweep, class_distances, sweep_counts, validity_indices

__all__ = [
    "INDICES",
    "Cloud",
    "FuzzyPartition",
    "Sweep",
    "class_distances",
    "fuzzy_cmeans",
    "leap_frogs",
    "sweep_counts",
    "validity_indices",
]
