"""Measures of a classifier, computed for many resamples at once. Chapter 6 teaches them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

#: The measures that refer to one class, the case.
ONE_SIDED = ("recall", "specificity", "precision", "npv", "f1", "f2")
METRICS = ("auc", "accuracy", "balanced_accuracy", *ONE_SIDED, "mcc")

#: Words that name the healthy class, and words that turn a label into its opposite.
HEALTHY = r"(healthy|normal|control|ctrl|ctl|hc|well|typical|benign|baseline|asymptomatic)s?"
NOT = r"no|non|not|without|free|neg|negative|absent|none|false|other|others"


def number_text(number: float, spec: str) -> str:
    """``format(number, spec)`` with a true minus sign, and never a negative zero."""
    text = format(number, spec)
    return (text if text.strip("-0.%") else format(0, spec)).replace("-", "−")


class Score(NamedTuple):
    """A value and its 95% interval.

    Examples
    --------
    >>> print(Score(0.812, 0.724, 0.877), Score(0.01, -0.05, 0.08))
    0.81 (0.72–0.88) 0.01 (−0.05 to 0.08)
    """

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (number_text(x, spec or ".2f") for x in self)
        return f"{value} ({low}{' to ' if low[0] in '+−' else '–'}{high})"

    def __repr__(self) -> str:
        return format(self)


def positive_class(classes: Sequence[object]) -> int:
    """Which of two sorted classes is the one to detect: the last, unless it reads as a control.

    Examples
    --------
    >>> positive_class(["covid", "non-covid"]), positive_class(["healthy", "not healthy"])
    (0, 1)
    """
    names = [re.sub(r"([a-z])([A-Z])", r"\1 \2", str(name)).casefold().strip() for name in classes]

    def is_control(name: str, other: str) -> bool:
        words = re.findall(r"[^\W\d_]+", name)
        healthy = any(re.fullmatch(HEALTHY, word) for word in words)
        negated = (
            any(re.fullmatch(NOT, word) for word in words)
            or re.fullmatch(r"n|0|0\.0|-1|.*[-−–](ve)?\)?", name) is not None
            or name in (f"no{other}", f"non{other}", f"not{other}", f"un{other}")
        )
        # "Not healthy" is a case, but "healthy, no symptoms" and "negative control" are not.
        return not re.match(r"(not|non|un)[\W_]*" + HEALTHY, name) and (healthy or negated)

    return int(is_control(*names) or not is_control(*names[::-1]))


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """``top / bottom``, and NaN where that is 0 / 0."""
    with np.errstate(invalid="ignore"):
        return np.asarray(top, float) / np.asarray(bottom, float)


def mean_of_defined(values: Floats) -> Floats:
    """The mean along the last axis, leaving out NaN."""
    return ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))


def _pairs(truth: NDArray[np.bool_], score: Floats, weights: Floats) -> Floats:
    """The weight of (positive, negative) pairs in the right order, and of all such pairs."""
    order = np.flatnonzero(~truth)[np.argsort(score[~truth])]
    below = np.zeros((len(weights), len(order) + 1))
    np.cumsum(weights[:, order], axis=1, out=below[:, 1:])
    left = np.searchsorted(score[order], score[truth], side="left")
    right = np.searchsorted(score[order], score[truth], side="right")
    beaten = (below[:, left] + below[:, right]) / 2  # a tie counts half
    positives = weights[:, truth]
    return np.array([(positives * beaten).sum(axis=1), positives.sum(axis=1) * below[:, -1]])


def fold_auc(y: NDArray[np.intp], scores: Floats, fold: ArrayLike, weights: Floats) -> Floats:
    """One-against-rest AUC, averaged over classes, for each row of ``weights`` (draws, n).

    Only rows of the same ``fold`` are compared. Each fold has a model of its own, and the scores
    of two models need not share a scale.
    """
    parts = [np.flatnonzero(fold == f) for f in np.unique(fold)]
    classes = [1] if scores.shape[1] == 2 else range(scores.shape[1])
    each = [
        ratio(*np.sum([_pairs(y[i] == k, scores[i, k], weights[:, i]) for i in parts], axis=0))
        for k in classes
    ]
    return mean_of_defined(np.stack(each, axis=-1))


def auc(y: ArrayLike, scores: ArrayLike) -> float:
    """The area under the ROC curve, for class numbers ``y`` and one column of scores per class.

    A single column is the score of class 1. With more than two classes, each is set against the
    rest and the areas are averaged.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    y, scores = np.asarray(y), np.asarray(scores, float)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return float(fold_auc(y, scores, np.zeros(len(y)), np.ones((1, len(y))))[0])


def confusion_metrics(counts: Floats, positive: int | None) -> dict[str, Floats]:
    """Every measure but AUC, from confusion matrices of shape (draws, true, predicted).

    Recall to F2 are those of class ``positive``, or the mean over classes when that is None.
    Precision, NPV and MCC are 0 where the answers that they rest on were never given.
    """
    counts = np.round(counts * 2.0**20)  # whole numbers, so that differences of sums are exact
    total = counts.sum(axis=(1, 2))[:, None]
    hits = np.diagonal(counts, axis1=1, axis2=2)
    true, called = counts.sum(axis=2), counts.sum(axis=1)
    rejections = total - true - called + hits
    each = {
        "recall": ratio(hits, true),
        "specificity": ratio(rejections, total - true),
        "precision": np.nan_to_num(ratio(hits, called)),
        "npv": np.nan_to_num(ratio(rejections, total - called)),
        "f1": ratio(2 * hits, true + called),
        "f2": ratio(5 * hits, 4 * true + called),
    }
    covariance = (hits * total - true * called).sum(axis=1)
    variances = (true * (total - true)).sum(axis=1) * (called * (total - called)).sum(axis=1)
    return {
        "accuracy": ratio(hits.sum(axis=1), total[:, 0]),
        "balanced_accuracy": mean_of_defined(each["recall"]),
        **{k: mean_of_defined(v) if positive is None else v[:, positive] for k, v in each.items()},
        "mcc": np.nan_to_num(ratio(covariance, np.sqrt(variances))),
    }


def at_prevalence(probabilities: ArrayLike, prevalence: ArrayLike) -> Floats:
    """Turn probabilities for equally common classes into those at ``prevalence`` (Bayes' rule).

    Examples
    --------
    >>> at_prevalence([[0.1, 0.9]], [0.99, 0.01]).round(2).tolist()
    [[0.92, 0.08]]
    """
    weighted = np.asarray(probabilities, float) * np.asarray(prevalence, float)
    return weighted / weighted.sum(axis=-1, keepdims=True)
