"""Split and fit by subject: the ground that estimators, searches and evaluation share."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, has_fit_parameter

from helpers.errors import InputError

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]


def codes(values: ArrayLike) -> NDArray[np.intp]:
    """Number the distinct values from 0, in sorted order."""
    return pd.factorize(np.asarray(values), sort=True)[0]


def subject_codes(groups: ArrayLike | None, n_rows: int) -> NDArray[np.intp]:
    """Number the subjects from 0. Without ``groups``, each row is a subject of its own."""
    return np.arange(n_rows) if groups is None else codes(groups)


def labels_and_subjects(
    y: ArrayLike, groups: ArrayLike | None
) -> tuple[NDArray, NDArray[np.intp], NDArray[np.intp]]:
    """The sorted classes, and each row's class and subject numbered from 0."""
    check_classification_targets(y)
    check_consistent_length(y, groups)
    classes, label = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"Two or more classes are needed; found one class: {classes.tolist()}.")
    subject = subject_codes(groups, len(label))
    if subject.min() < 0:
        raise InputError("A row has no subject. Give every row one in groups.")
    return classes, label, subject


def subject_folds(
    y: ArrayLike, groups: ArrayLike | None, *, folds: int = 5, seed: int = 0
) -> list[Fold]:
    """Stratified (train, test) row indices that keep each subject on one side.

    A subject counts under the rarest of its labels, and the subjects of each class are dealt to
    the folds like cards. A class with fewer subjects than ``folds`` lowers the number of folds.

    Examples
    --------
    >>> [test.tolist() for _, test in subject_folds(list("aaabbb"), [1, 1, 2, 3, 4, 4], folds=2)]
    [[0, 1, 3], [2, 4, 5]]
    """
    names, label = np.unique(np.asarray(y), return_inverse=True)
    subject = subject_codes(groups, len(label))
    if folds < 2:
        raise InputError(f"folds must be 2 or more, not {folds}.")
    if len(names) < 2:
        raise InputError(f"Two or more classes are needed; found one class: {names.tolist()}.")
    has = np.zeros((subject.max() + 1, len(names)), bool)
    has[subject, label] = True
    sizes = has.sum(axis=0)
    if sizes.min() < 2:
        raise InputError(
            f"Class '{names[sizes.argmin()]}' has one subject. Each class needs at least two, "
            "one to learn from and one to test on."
        )
    folds = min(folds, sizes.min())
    rng = np.random.default_rng(seed)
    fold = np.full(len(has), -1)
    for k in np.argsort(sizes, kind="stable"):
        # Fill first the folds that have least of this class, then those with fewest subjects.
        of_class = np.bincount(fold[has[:, k] & (fold >= 0)], minlength=folds)
        in_all = np.bincount(fold[fold >= 0], minlength=folds)
        for s in rng.permutation(np.flatnonzero(has[:, k] & (fold < 0))):
            fold[s] = f = np.argmin(of_class * len(has) + in_all)
            of_class[f] += 1
            in_all[f] += 1
    of_row = fold[subject]
    return [(np.flatnonzero(of_row != f), np.flatnonzero(of_row == f)) for f in range(folds)]


def inner_folds(
    label: NDArray[np.intp], subject: NDArray[np.intp], folds: int, seed: int
) -> list[Fold]:
    """Folds by subject in which the only subject of a class always trains. There may be none."""
    rows = np.arange(len(label))
    while True:
        subjects = pd.Series(subject[rows]).groupby(label[rows]).nunique()
        if len(subjects) < 2:
            return []
        if subjects.min() > 1:
            break
        alone = subject[rows][label[rows] == subjects.idxmin()][0]
        rows = rows[subject[rows] != alone]
    tests = [rows[t] for _, t in subject_folds(label[rows], subject[rows], folds=folds, seed=seed)]
    pairs = [(np.setdiff1d(np.arange(len(label)), test), test) for test in tests]
    return [(a, b) for a, b in pairs if set(label[a]) == set(label) and len(set(label[b])) > 1]


def take(X: Any, index: ArrayLike) -> Any:
    """Rows of an array or a DataFrame, by position."""
    return X.iloc[index] if hasattr(X, "iloc") else X[index]


def _parts(model: Any, prefix: str = "") -> list[tuple[str, Any]]:
    """The estimators that see all of ``model``'s rows, each with its parameters' prefix."""
    if not isinstance(model, Pipeline):
        return [(prefix, model)] * hasattr(model, "fit")
    return [part for name, step in model.steps for part in _parts(step, f"{prefix}{name}__")]


def _by_subject(cv: Any, X: Any, y: ArrayLike, groups: ArrayLike) -> Any:
    """What a scikit-learn ``cv`` setting asks for, as splits that keep each subject on one side."""
    if hasattr(cv, "split"):
        if cv.get_metadata_routing().consumes("split", ["groups"]):
            return list(cv.split(X, y, groups))
        cv = getattr(cv, "n_splits", 5)
    if cv is not None and not isinstance(cv, int):
        return cv  # the user's own list of splits
    if not (folds := inner_folds(codes(y), codes(groups), cv or 5, seed=0)):
        raise InputError("A search inside a fold needs two subjects or more of each class there.")
    return folds


def fit_by_subject(model: Any, X: Any, y: ArrayLike, groups: ArrayLike | None) -> Any:
    """Fit ``model``, telling it, or each step of a pipeline, whose rows are whose.

    A ``fit`` that takes ``groups`` is given them. An estimator with folds of its own, such as
    ``GridSearchCV``, has them dealt by subject.
    """
    parts = _parts(model)
    with_folds = [
        (part, part.cv)
        for _, part in parts
        if groups is not None and hasattr(part, "cv") and not isinstance(part, TargetEncoder)
    ]
    named = [f"{prefix}groups" for prefix, part in parts if has_fit_parameter(part, "groups")]
    try:
        for part, cv in with_folds:
            part.cv = _by_subject(cv, X, y, subject_codes(groups, len(X)))
        return model.fit(X, y, **dict.fromkeys(named, groups))
    finally:
        for part, cv in with_folds:
            part.cv = cv


def class_scores(model: Any, X: Any) -> NDArray[np.float64]:
    """One column per class, each row adding up to 1: probabilities, or else softened margins."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), float)
    if not hasattr(model, "decision_function"):
        return (np.asarray(model.predict(X))[:, None] == model.classes_).astype(float)
    margin = np.asarray(model.decision_function(X), float)
    return softmax(np.c_[-margin, margin] / 2 if margin.ndim == 1 else margin, axis=1)
