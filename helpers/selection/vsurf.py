"""Variable selection using random forests, in three steps (chapter 9)."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers.errors import InputError
from helpers.folds import labels_and_subjects
from helpers.selection.groups import group_of_columns

STEPS = ("threshold", "interpret", "predict")


class VSURF(SelectorMixin, BaseEstimator):
    """Keep the columns, or groups of columns, that a random forest needs. Chapter 9 teaches it.

    The three steps are those of Genuer, Poggi and Tuleau-Malot (2015). *Threshold*: rank by
    permutation importance, and drop what is no larger than the noise in that importance.
    *Interpret*: keep the shortest top of the ranking whose out-of-bag error is within one standard
    deviation of the lowest. *Predict*: add those in order, keeping each only if the error falls by
    more than the mean jump among the longer models. Trees resample subjects, not rows, and the
    error counts every class equally. NaN is allowed. At least one candidate is always kept.

    Parameters
    ----------
    trees : int
        Trees in each forest.
    forests : int
        Forests behind each mean and standard deviation; two or more.
    column_groups : sequence of str, "names" or None
        Each column's group. A group is permuted, kept or dropped whole. ``"names"`` reads the
        groups from the column names of a feature table. With None, each column stands alone.
    step : {"threshold", "interpret", "predict"}
        The last step to run.

    Attributes
    ----------
    ranking_ : (n_candidates,) names of the columns or groups, most important first
    importance_, importance_sd_ : (n_candidates,) in that order; rise in out-of-bag error
    threshold_, noise_ : the cut, and the fitted curve of ``importance_sd_`` whose minimum it is
    nested_error_, nested_sd_ : error of the forests on the top 1, 2, … that passed the threshold
    jump_, stepwise_error_ : the fall in error required, and the error as each candidate was tried
    selected_ : dict from each step run to the names that it kept

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> VSURF().fit(X, X[:, 2] + X[:, 5] > 0).get_feature_names_out().tolist()
    ['x2', 'x5']
    """

    def __init__(
        self,
        *,
        trees: int = 100,
        forests: int = 5,
        column_groups: Sequence[str] | str | None = None,
        step: str = "predict",
        random_state: int | None = 0,
    ) -> None:
        self.trees = trees
        self.forests = forests
        self.column_groups = column_groups
        self.step = step
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select from ``X`` (n_rows, d). ``groups`` gives each row's subject."""
        from helpers.selection.forest import bin_columns, out_of_bag

        if self.step not in STEPS:
            raise InputError(f"step must be one of {', '.join(STEPS)}, not {self.step!r}.")
        if self.trees < 1 or self.forests < 2:
            raise InputError("VSURF needs one or more trees and two or more forests.")
        values, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        _, label, subject = labels_and_subjects(y, groups)
        group, names = pd.factorize(group_of_columns(self, [f"x{j}" for j in range(len(values.T))]))
        binned, rng = bin_columns(values), np.random.default_rng(self.random_state)

        def grow(columns: NDArray, **options: Any) -> list[tuple[float, NDArray]]:
            options |= {"trees": self.trees, "rng": rng}
            return [out_of_bag(columns, label, subject, **options) for _ in range(self.forests)]

        def errors(chosen: ArrayLike) -> list[float]:
            columns = binned[np.isin(group, chosen)]
            return [error for error, _ in grow(columns, tried=int(len(columns) ** 0.5))]

        rises = [rise for _, rise in grow(binned, tried=max(1, len(binned) // 3), group=group)]
        order = np.argsort(-np.mean(rises, axis=0), kind="stable")
        kept = [order[: self._threshold(np.array(rises)[:, order])]]
        if self.step != "threshold":
            kept.append(self._interpret(kept[-1], errors))
        if self.step == "predict":
            kept.append(self._predict(kept[-1], errors))
        self.ranking_ = names[order].tolist()
        self.selected_ = {step: names[k].tolist() for step, k in zip(STEPS, kept, strict=False)}
        self.support_ = np.isin(group, kept[-1])
        return self

    def _threshold(self, rises: NDArray) -> int:
        """How many candidates pass, from their importances (forests, candidates) in rank order."""
        self.importance_, self.importance_sd_ = rises.mean(axis=0), rises.std(axis=0, ddof=1)
        # No tree splits on a constant column, and its zero spread says nothing about noise.
        rank, spread = np.arange(rises.shape[1])[:, None], self.importance_sd_
        used = (spread > 0) | ~spread.any()
        curve = DecisionTreeRegressor(min_samples_leaf=3, ccp_alpha=0.01 * spread.var())
        self.noise_ = curve.set_params(random_state=0).fit(rank[used], spread[used]).predict(rank)
        self.threshold_ = float(self.noise_.min())
        return max(1, int((self.importance_ > self.threshold_).sum()))

    def _interpret(self, ranked: NDArray, errors: Callable[[ArrayLike], list[float]]) -> NDArray:
        nested = np.array([errors(ranked[: k + 1]) for k in range(len(ranked))])
        self.nested_error_, self.nested_sd_ = nested.mean(axis=1), nested.std(axis=1, ddof=1)
        limit = self.nested_error_.min() + self.nested_sd_[self.nested_error_.argmin()]
        return ranked[: 1 + np.argmax(self.nested_error_ <= limit)]

    def _predict(self, ranked: NDArray, errors: Callable[[ArrayLike], list[float]]) -> NDArray:
        # With no longer model to measure jumps on, the spread between forests stands in.
        jumps = np.abs(np.diff(self.nested_error_[len(ranked) - 1 :]))
        self.jump_ = float(jumps.mean() if len(jumps) else self.nested_sd_[-1])
        self.stepwise_error_ = self.nested_error_[: len(ranked)].copy()
        kept = [0]
        for k in range(1, len(ranked)):
            if len(kept) < k:  # otherwise this is a nested model, whose error is known
                self.stepwise_error_[k] = np.mean(errors(ranked[[*kept, k]]))
            if self.stepwise_error_[kept[-1]] - self.stepwise_error_[k] > self.jump_:
                kept.append(k)
        return ranked[kept]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags
