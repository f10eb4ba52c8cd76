"""Forward selection by orthogonal least squares (chapter 8)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers.errors import InputError
from helpers.folds import labels_and_subjects
from helpers.selection.groups import group_of_columns

#: A column with less than this share of its variance left is a mix of those already chosen.
DEPENDENT = 1e-10


class OLSSelector(SelectorMixin, BaseEstimator):
    """Pick, one at a time, the column that explains most of what is still unexplained in the label.

    A column's error reduction ratio (ERR) is the rise in R² that it brings. The targets are one
    indicator for each class, and R² is their mean. This step reads the labels, so it must be fitted
    inside the training fold. Chapter 8 derives it.

    Parameters
    ----------
    n_features
        How many columns or groups to keep, or all if there are fewer.
    column_groups
        A group for each column, or ``"names"`` to read them from a DataFrame's columns with
        ``feature_groups``. A group is ranked by the mean of its columns, and kept whole: for
        ``mfcc-frames``, every frame of a coefficient.

    Attributes
    ----------
    ranking_ : list
        The names of the chosen columns or groups (for an array, positions), in the order chosen.
    err_ : ndarray
        Their ratios, which add up to the R² of a least-squares fit on all of them.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcd"))
    >>> OLSSelector(n_features=2).fit(X, 2 * X.d + X.b > 0).ranking_
    ['d', 'b']
    """

    def __init__(
        self, *, n_features: int = 8, column_groups: Sequence[Any] | str | None = None
    ) -> None:
        self.n_features = n_features
        self.column_groups = column_groups

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Rank the columns of ``X``, of shape (n, d), against the class labels ``y``."""
        data, y = validate_data(self, X, y, dtype=np.float64)
        classes, label, _ = labels_and_subjects(y, None)
        if self.n_features < 1:
            raise InputError(f"n_features must be 1 or more, not {self.n_features}.")
        group, names = pd.factorize(group_of_columns(self, range(data.shape[1])))
        if self.column_groups is not None:
            data = pd.DataFrame(data.T).groupby(group).mean().to_numpy().T
        chosen, self.err_ = _forward(data, np.eye(len(classes))[label], self.n_features)
        self.ranking_, self.support_ = names[chosen].tolist(), np.isin(group, chosen)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _unit_columns(X: NDArray[np.float64]) -> NDArray[np.float64]:
    """Centred columns of length one; a constant column becomes zero."""
    centred = X - X.mean(axis=0)
    return centred / np.where(np.ptp(X, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)


def _forward(
    X: NDArray[np.float64], Y: NDArray[np.float64], count: int
) -> tuple[list[int], NDArray[np.float64]]:
    """The chosen columns and their ratios.

    Only each column's remaining length and its products with the targets are updated, so a step
    reads the matrix once and never rewrites it.
    """
    X, Y, count = _unit_columns(X), _unit_columns(Y), min(count, X.shape[1])
    left, products = np.einsum("ij,ij->j", X, X), X.T @ Y
    basis, ratios = np.zeros((count, len(X))), np.zeros(count)
    chosen: list[int] = []
    for step in range(count):
        err = (products**2).mean(axis=1) / np.where(left > DEPENDENT, left, np.inf)
        err[chosen] = -1
        best = int(err.argmax())
        chosen.append(best)
        if left[best] > DEPENDENT:
            new = X[:, best]
            for _ in range(2):  # the second pass removes the rounding error of the first
                new = new - basis[:step] @ new @ basis[:step]
            basis[step] = new / np.linalg.norm(new)
            shared, explained = basis[step] @ X, basis[step] @ Y
            left -= shared**2
            products -= np.outer(shared, explained)
            ratios[step] = (explained**2).mean()
    return chosen, ratios
