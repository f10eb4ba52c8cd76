"""Sahak et al. 2018: frame-by-frame MFCCs, cut down by PCA or OLS, into an SVM (chapter 8)."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers.errors import InputError
from helpers.selection.ols import OLSSelector
from helpers.selection.pca import RULES, PCASelector
from helpers.systems.base import Effort, System
from helpers.tuning.tuned import Tuned, tune

#: The paper's best feature set. The cap on segments keeps the kernel small, and stops a long
#: recording from outweighing the others.
OPTIONS: dict[str, Any] = {"n_coefficients": 10, "n_filters": 22, "max_segments": 4}
SELECTIONS = ("none", *RULES, "ols")

#: The paper gives ranges for γ and C but not the scale of its inputs. With this total variance,
#: its best γ (0.009) is close to the usual default of one over the total variance.
TOTAL_VARIANCE = 100.0

#: The grids of the paper's figures, and the part of them that effort="book" searches.
GRIDS: dict[str, dict[str, list[float]]] = {
    "rbf": {
        "gamma": [0.001, 0.0108, 0.0206, 0.0304, 0.0402, 0.05],
        "C": [0.01, 0.1, 1.0, 10.0, 100.0],
    },
    "poly": {"degree": [2, 3, 4], "C": [1e-6, 1e-5, 1e-4, 1e-3, 1e-2]},
}
BOOK_GRIDS: dict[str, dict[str, list[float]]] = {
    "rbf": {"gamma": [0.001, 0.0108, 0.05], "C": [0.1, 1.0, 10.0]},
    "poly": {"degree": [2, 3], "C": [1e-6, 1e-4, 1e-2]},
}


class FixedVariance(TransformerMixin, BaseEstimator):
    """Multiply all columns by one factor, so that their variances add up to ``TOTAL_VARIANCE``."""

    def fit(self, X: NDArray[Any], y: Any = None) -> Self:
        """Find the factor for ``X``, of shape (n, d)."""
        total = float(np.var(np.asarray(X), axis=0).sum())
        self.factor_ = (TOTAL_VARIANCE / (total or 1)) ** 0.5
        return self

    def transform(self, X: NDArray[Any]) -> NDArray[Any]:
        """The scaled rows."""
        return X * self.factor_


def sahak_svm(effort: Effort, seed: int, *, selection: str, kernel: str = "rbf") -> Tuned:
    """One of the paper's classifiers for the ``mfcc-frames`` set, with its grid search.

    Parameters
    ----------
    selection
        ``"none"``; a PCA rule (``"eigenvalue"``, ``"variance"``, ``"scree"``); or ``"ols"``, which
        keeps the paper's eight coefficients, or at ``effort="paper"`` searches from one to ten.
    kernel
        ``"rbf"``, or ``"poly"`` for (x·z + 1) to the power of the degree.

    Examples
    --------
    >>> sahak_svm("book", 0, selection="scree").model[0]
    PCASelector(rule='scree')
    """
    if selection not in SELECTIONS or kernel not in GRIDS:
        raise InputError(f"Choose a selection from {SELECTIONS} and a kernel from {tuple(GRIDS)}.")
    steps: list[tuple[str, Any]] = [("standardise", StandardScaler())]
    space: dict[str, Any] = {}
    if selection in RULES:
        steps = [("pca", PCASelector(rule=selection))]
    if selection == "ols":
        steps.insert(0, ("ols", OLSSelector(n_features=8, column_groups="names")))
        space = {"ols__n_features": list(range(1, 11))} if effort == "paper" else {}
    for name, values in (GRIDS if effort == "paper" else BOOK_GRIDS)[kernel].items():
        space[f"svm__{name}"] = values[1:2] if effort == "quick" else values
    # The paper's values of C for the polynomial suit γ = 1.
    settings: dict[str, Any] = {"gamma": 1.0, "coef0": 1.0, "C": 1e-4, "degree": 2}
    svm = SVC(kernel=kernel, class_weight="balanced", **(settings if kernel == "poly" else {}))
    model = Pipeline([*steps, ("scale", FixedVariance()), ("svm", svm)])
    return tune(model, space, folds={"quick": 2, "book": 3, "paper": 10}[effort], seed=seed)


SYSTEMS = tuple(
    System(
        name=name,
        features="mfcc-frames",
        segment=1.0,
        options=OPTIONS,
        model=partial(sahak_svm, selection=selection),
        description=f"{words} and an RBF SVM, after Sahak et al. (2018)",
        kernels=1,
    )
    for name, selection, words in [
        ("pca-svm", "eigenvalue", "principal components"),
        ("ols-svm", "ols", "orthogonal least squares selection"),
    ]
)
