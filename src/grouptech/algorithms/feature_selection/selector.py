"""Feature selection as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_scalar, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from grouptech.algorithms.feature_selection.choosing import choose_features
from grouptech.algorithms.feature_selection.clustering import Method
from grouptech.core.arrays import Flags, Floats
from grouptech.fuzzy.cmeans import draw_seed
from grouptech.tables.values.frames import typed_column, typed_frame


class SomFwfcmSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep a few features that predict a numeric target and do not repeat each other.

    Features are weighted by their mutual information with the target, and clustered by fuzzy c-means from
    the nodes of a self-organising map. Text and categorical columns are nominal. NaN and None are gaps.

    Args:
        n_features: How many to keep. Default: as many as lower the error on held-out rows.
        random_state: The seed.
        method: "stepwise" takes from each cluster the feature that adds most to those already taken.
            "som-fwfcm" takes the one nearest to the centre, as do "fwfcm", "som-fcm", "hierarchical" and
            "weighted-k-means".

    Attributes:
        selected_: The positions of the kept features, most useful first.
        scores_: Each feature's mutual information with the target, in nats.
        labels_: Each feature's cluster; -1 for one that was left out of the clustering, as constants are.
    """

    def __init__(
        self, n_features: int | None = None, random_state: Any = None, *, method: Method = "stepwise"
    ) -> None:
        self.n_features = n_features
        self.random_state = random_state
        self.method = method

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the features."""
        if self.n_features is not None:
            check_scalar(self.n_features, "n_features", Integral, min_val=1)
        if self.method not in get_args(Method):
            raise ValueError(f"method is {self.method!r}, but must be one of {list(get_args(Method))}.")
        validate_data(self, X, y, skip_check_array=True)
        (values, nominal), target = _features(X), _target(y)
        check_consistent_length(values, target)
        seed = draw_seed(self.random_state)
        choice = choose_features(values, target, self.n_features, seed, nominal=nominal, method=self.method)
        self.n_features_in_ = values.shape[1]
        self.scores_ = choice.signals.information
        self.labels_ = np.full(values.shape[1], -1)
        self.labels_[choice.signals.columns] = choice.clusters.labels
        # The next step of a pipeline gets the width that was asked for, even if constants must fill it.
        spare = np.setdiff1d(np.arange(values.shape[1]), choice.selected)
        self.selected_ = np.append(choice.selected, spare)[: self.n_features or len(choice.picks) or 1]
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _features(X: Any) -> tuple[Floats, Flags]:
    """The table as numbers, and which of its columns hold codes for names."""
    if not hasattr(X, "columns") or 0 in X.shape:
        X = check_array(X, dtype=None, ensure_all_finite=False)
        if X.dtype.kind in "biuf":
            return X.astype(np.float64, copy=False), np.zeros(X.shape[1], bool)
    values, nominal = np.empty(X.shape, order="F"), np.zeros(X.shape[1], bool)
    for place, column in enumerate(typed_frame(X)):
        values[:, place], nominal[place] = _coded(column)
    return check_array(values, ensure_all_finite=False), nominal


def _target(y: ArrayLike) -> Floats:
    numbers, _nominal = _coded(typed_column(column_or_1d(y, warn=True)))
    target: Floats = check_array(numbers, dtype=np.float64, ensure_2d=False, input_name="y")
    return target


def _coded(column: pl.Series) -> tuple[Floats, bool]:
    """Numbers, and whether they are codes for names."""
    nominal = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    if nominal:
        # Several times as quick as ranking the text.
        text = column.cast(pl.String)
        column = text.cast(pl.Enum(text.drop_nulls().unique().sort())).to_physical()
    return (column if column.dtype == pl.Float64 else column.cast(pl.Float64)).to_numpy(), nominal
