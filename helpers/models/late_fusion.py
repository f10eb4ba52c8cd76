"""Late fusion of ridge classifiers, one per family of features. Chapter 15 teaches it."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import nnls
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from helpers.features.families import feature_groups
from helpers.folds import codes, inner_folds, labels_and_subjects
from helpers.models.calibration import calibrate
from helpers.models.linear import Linear, standardise

Floats = NDArray[np.float64]

#: The ridge penalties tried, per column of a family.
PENALTIES = np.array([3.0, 0.1, 0.3, 1.0, 10.0])


def _plain(X: Any) -> Any:
    """A DataFrame as an array: scikit-learn would check its many columns one at a time."""
    return X.to_numpy() if hasattr(X, "iloc") else X


def _balanced(label: NDArray[np.intp]) -> Floats:
    """Row weights with mean 1 that give every class the same total."""
    return len(label) / (len(np.unique(label)) * np.bincount(label)[label])


def _ridge(Z: Floats, target: Floats, weight: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """Weights (penalties, d, classes) and biases (penalties, 1, classes) for centred targets."""
    centre, root = weight @ Z / len(Z), np.sqrt(weight)[:, None]
    A, b = (Z - centre) * root, target * root
    wide = A.shape[1] > len(A)  # solve whichever of the two equivalent systems is smaller
    gram, right = (A @ A.T, b) if wide else (A.T @ A, A.T @ b)
    ridges = A.shape[1] * penalties[:, None, None] * np.eye(len(gram))
    solution = np.linalg.solve(gram + ridges, right[None])
    weights = A.T @ solution if wide else solution
    return weights, -centre[None] @ weights


class LateFusion(ClassifierMixin, BaseEstimator):
    """A ridge classifier for each family of columns, and a weighted sum of their scores.

    Inner folds by subject choose each family's penalty, its share of the sum, and the scale that
    turns the sum into probabilities for equally common classes. Families are read from the column
    names of a DataFrame; the columns of an array are one family. NaN is allowed.

    Parameters
    ----------
    shrinkage
        How strongly the shares are drawn towards equality, in subjects' worth of evidence.

    Attributes
    ----------
    shares_ : dict
        Each family's weight in the sum; they add up to 1.
    linear_ : Linear
        The whole fitted model.

    Examples
    --------
    >>> X, y = np.arange(20.0).reshape(-1, 1), np.repeat(["low", "high"], 10)
    >>> LateFusion().fit(X, y).predict([[2.0], [17.0]]).tolist()
    ['low', 'high']
    """

    def __init__(self, *, shrinkage: float = 10.0, folds: int = 5, seed: int = 0) -> None:
        self.shrinkage = shrinkage
        self.folds = folds
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on ``X`` (n, d). ``groups`` names each row's subject; without it, each row is one."""
        validate_data(self, X, y, skip_check_array=True)
        X, y = check_X_y(_plain(X), y, ensure_all_finite="allow-nan")
        self.classes_, label, subject = labels_and_subjects(y, groups)
        family = feature_groups(getattr(self, "feature_names_in_", ["all"] * X.shape[1]))
        member_of = codes(family)
        members = [np.flatnonzero(member_of == f) for f in range(member_of.max() + 1)]
        target = 2 * (np.eye(len(self.classes_))[label] - 1 / len(self.classes_))
        folds = inner_folds(label, subject, self.folds, self.seed)
        held = np.concatenate([valid for _, valid in folds] or [label[:0]])

        mean, scale = np.zeros(X.shape[1]), np.full(X.shape[1], np.inf)
        weights, biases, margins = np.zeros((X.shape[1], len(self.classes_))), [], []
        for columns in members:
            known = np.ma.masked_invalid(X[:, columns].astype(float))
            mean[columns], spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
            scale[columns] = np.where(spread > 1e-6 * np.abs(mean[columns]), spread, np.inf)
            Z, best = standardise(X[:, columns], mean[columns], scale[columns]), 0
            if folds:
                fits = [_ridge(Z[a], target[a], _balanced(label[a]), PENALTIES) for a, _ in folds]
                tried = np.hstack(
                    [Z[v] @ w + b for (_, v), (w, b) in zip(folds, fits, strict=True)]
                )
                best = (((tried - target[held]) ** 2).sum(axis=2) @ _balanced(label[held])).argmin()
                margins.append(tried[best])
            w, b = _ridge(Z, target, _balanced(label), PENALTIES[[best]])
            weights[columns] = w[0]
            biases.append(b[0, 0])

        shares, gain, offset = np.full(len(members), 1 / len(members)), 1.0, np.zeros(1)
        if folds:
            stacked = np.stack(margins, axis=-1)
            shares = self._shares(stacked, target[held], label[held], len(set(subject[held])))
            gain, offset = calibrate(stacked @ shares, label[held], subject[held])
        self.shares_ = dict(zip(sorted(set(family)), shares.tolist(), strict=True))
        weights *= gain * shares[member_of, None]
        self.linear_ = Linear(mean, scale, weights, gain * shares @ biases + offset)
        return self

    def _shares(self, margins: Floats, target: Floats, label: NDArray, subjects: int) -> Floats:
        """Non-negative least squares on held-out ``margins`` (n, classes, families)."""
        _, classes, families = margins.shape
        root = np.sqrt(_balanced(label) * subjects / (len(label) * classes))[:, None]
        pull = np.sqrt(self.shrinkage) * np.eye(families)
        design = np.vstack([(margins * root[..., None]).reshape(-1, families), pull])
        shares = nnls(design, np.r_[(target * root).ravel(), pull.mean(axis=1)])[0] + 1e-9
        return shares / shares.sum()

    def predict_proba(self, X: Any) -> Floats:
        """One probability per class, for equally common classes."""
        check_is_fitted(self)
        values = check_array(_plain(X), ensure_all_finite="allow-nan")
        validate_data(self, X, reset=False, skip_check_array=True)
        return self.linear_.predict_proba(values)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class."""
        winner = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winner]
