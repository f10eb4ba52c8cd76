"""The points behind ROC, calibration and subgroup plots."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from helpers.evaluation.covariates import FEW_VALUES, binnings
from helpers.evaluation.metrics import Floats


def mean_roc(
    truth: NDArray[np.bool_], score: Floats, fold: NDArray[np.intp], weight: Floats
) -> pd.DataFrame:
    """Each fold's ROC curve, weighted by its pairs, so that the area is the AUC reported."""
    fpr = np.linspace(0, 1, 201)
    tpr, total = np.zeros_like(fpr), 0
    for f in np.unique(fold):
        here = fold == f
        if pairs := weight[here & truth].sum() * weight[here & ~truth].sum():
            curve = roc_curve(truth[here], score[here], sample_weight=weight[here])
            tpr += pairs * np.interp(fpr, *curve[:2])
            total += pairs
    return pd.DataFrame({"fpr": np.r_[0, fpr], "tpr": np.r_[0, tpr / (total or np.nan)]})


def reliability(truth: NDArray[np.bool_], p: Floats, weight: Floats, bins: int) -> pd.DataFrame:
    """The mean probability of a class and its observed share, in bins of equal size."""
    edges = np.quantile(p, np.linspace(0, 1, bins + 1)[1:-1])
    parts = {"predicted": weight * p, "observed": weight * truth, "n": weight}
    sums = pd.DataFrame(parts).groupby(np.searchsorted(edges, p)).sum()
    return sums.div(sums["n"], axis="index").assign(n=sums["n"])


def calibration_slope(y: NDArray[np.intp], p: Floats, weight: Floats) -> Callable[[Floats], Floats]:
    """The slope of a logistic regression of the truth on the log-odds of ``p`` (n, classes).

    The result is a function of resampled weights. Each resample takes one Newton step from the fit
    to ``weight``. With more than two classes, each against the rest shares one slope.
    """
    classes = [1] if p.shape[1] == 2 else list(range(p.shape[1]))
    truth, item = (y[:, None] == classes).ravel(), np.repeat(np.arange(len(y)), len(classes))
    log_odds = logit(p[:, classes].clip(1e-6, 1 - 1e-6)).ravel()
    X = np.c_[log_odds, np.tile(np.eye(len(classes)), (len(y), 1))]
    # The slight penalty keeps the slope finite where the classes are perfectly separated.
    model = LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
    fitted = model.fit(X, truth, sample_weight=weight[item]).predict_proba(X)[:, 1]
    curvature = (X.T * weight[item] * fitted * (1 - fitted)) @ X + np.eye(X.shape[1]) / 100
    pull = np.bincount(item, (truth - fitted) * (X @ np.linalg.inv(curvature)[0]))

    def slope(weights: Floats) -> Floats:
        moved = weights * weight.sum() / weights.sum(axis=1, keepdims=True) - weight
        return model.coef_[0, 0] + moved @ pull[:, None]

    return slope


def levels(values: pd.Series) -> pd.Series:
    """``values`` as categories; numbers with more than twelve values are cut in thirds."""
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() <= FEW_VALUES:
        return values.astype("category")
    numbers = values.to_numpy(float, na_value=np.nan)
    third = pd.Series(binnings(numbers, code=False)[0].searchsorted(numbers), values.index)
    third = third.where(values.notna())
    spans = values.groupby(third).agg(lambda part: f"{part.min():.4g} to {part.max():.4g}")
    return third.map(spans).astype(pd.CategoricalDtype(spans.unique()))
