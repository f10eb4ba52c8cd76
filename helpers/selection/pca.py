"""Principal components, with three rules for how many to keep (chapter 8)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers.errors import InputError

RULES = ("eigenvalue", "variance", "scree")
#: The share of the variance that the "variance" rule keeps.
SHARE = 0.8


def components_to_keep(eigenvalues: ArrayLike, *, rule: str) -> int:
    """How many of the falling ``eigenvalues`` a rule of `PCASelector` keeps: at least one.

    Examples
    --------
    >>> [components_to_keep([9, 6, 1.4, 1.2, 1.1, 0.9, 0.4], rule=rule) for rule in RULES]
    [5, 3, 2]
    """
    values = np.asarray(eigenvalues, float)
    if rule == "eigenvalue":
        return max(1, int((values > 1).sum()))
    if rule == "variance":
        return int(np.searchsorted(np.cumsum(values), SHARE * values.sum())) + 1
    if rule == "scree":
        return max(1, int(np.argmax(np.linspace(values[0], values[-1], len(values)) - values)))
    raise InputError(f"rule must be one of {RULES}, not {rule!r}.")


class PCASelector(TransformerMixin, BaseEstimator):
    """Replace the columns by their leading principal components. Labels are never used.

    Chapter 8 derives it.

    Parameters
    ----------
    rule
        ``"eigenvalue"`` keeps components with a variance above one. ``"variance"`` keeps the fewest
        that hold 80% of the variance. ``"scree"`` keeps those before the elbow: the eigenvalue
        furthest below the straight line from the first to the last.
    standardise
        Give each column variance one first. Without this, what the eigenvalue rule keeps depends
        on the units of the columns.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (min(n − 1, d),)
        The variance of every component, kept or not, falling.
    components_ : ndarray of shape (components, d)
        Unit directions in the centred (and standardised) columns.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2)).repeat(3, axis=1)
    >>> PCASelector().fit(X).get_feature_names_out().tolist()
    ['pc1', 'pc2']
    """

    def __init__(self, *, rule: str = "eigenvalue", standardise: bool = True) -> None:
        self.rule = rule
        self.standardise = standardise

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the components of ``X``, of shape (n, d)."""
        data = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        n, d = data.shape
        self.mean_ = data.mean(axis=0)
        spread = data.std(axis=0, ddof=1) if self.standardise else 1.0
        self.scale_ = np.where(np.ptp(data, axis=0) > 0, spread, 1.0)
        z = (data - self.mean_) / self.scale_
        solver = "covariance_eigh" if d <= max(n, 1000) else "full"
        with np.errstate(invalid="ignore"):  # constant columns have no variance to share out
            pca = PCA(svd_solver=solver).fit(z)
        self.eigenvalues_ = pca.explained_variance_[: n - 1]
        self.n_components_ = components_to_keep(self.eigenvalues_, rule=self.rule)
        self.components_ = pca.components_[: self.n_components_].copy()
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each row's position along the kept components: shape (m, ``n_components_``)."""
        check_is_fitted(self)
        data = validate_data(self, X, dtype=np.float64, reset=False)
        return (data - self.mean_) @ (self.components_ / self.scale_).T

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """``pc1``, ``pc2``, …"""
        check_is_fitted(self)
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # checks them
        return np.array([f"pc{k + 1}" for k in range(self.n_components_)], dtype=object)
