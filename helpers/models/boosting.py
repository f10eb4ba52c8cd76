"""LightGBM with GOSS, set up for tables with far more columns than rows (chapter 12)."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import RobustScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers.errors import InputError
from helpers.folds import class_scores, labels_and_subjects

_INPUT: dict[str, Any] = {"dtype": np.float32, "ensure_all_finite": "allow-nan"}


class WideRobustScaler(RobustScaler):
    """scikit-learn's ``RobustScaler``, with all the columns' quartiles found at once (chapter 12).

    Its own ``fit`` takes one column at a time, which on 5,701 is slower than the boosting.

    Examples
    --------
    >>> WideRobustScaler().fit_transform([[1.0], [2.0], [3.0], [4.0], [100.0]]).ravel().tolist()
    [-1.0, -0.5, 0.0, 0.5, 48.5]
    """

    def __init__(self) -> None:
        super().__init__()

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Find the quartiles of ``X`` (n_rows, d)."""
        X = validate_data(self, X, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan")
        ordered = np.sort(X, axis=0)  # NaN last
        at = np.outer([0.25, 0.5, 0.75], np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0))
        below, above = (
            np.take_along_axis(ordered, side(at).astype(int), 0) for side in (np.floor, np.ceil)
        )
        low, middle, high = np.nan_to_num(below + (above - below) * (at % 1))
        self.center_ = middle.astype(ordered.dtype)
        self.scale_ = np.where(high > low, high - low, 1.0).astype(ordered.dtype)
        return self


class BoostedTrees(ClassifierMixin, BaseEstimator):
    """LightGBM with gradient-based one-side sampling (GOSS). Chapter 12 teaches it.

    A few hundred rows cannot use LightGBM's 255 bins and 31 leaves, and every tree need not look
    at every column. Classes count equally, NaN is allowed, and constant columns are never binned.
    It uses one thread, so that results repeat exactly and folds can run side by side.

    Boosting learns a rare class by heart, so on new rows its own probabilities favour the common
    one. It therefore gives only scores, which ``tune`` calibrates on held-out subjects.

    Parameters
    ----------
    n_estimators, learning_rate, num_leaves, max_bin
        As in LightGBM.
    columns_per_tree : int
        How many columns each tree draws at random.

    Attributes
    ----------
    booster_ : the trees, in LightGBM's text format
    feature_importances_ : (d,) each column's share of the gain of all splits

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 50))
    >>> int(BoostedTrees().fit(X, X[:, 7] > 0).feature_importances_.argmax())
    7
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        num_leaves: int = 4,
        max_bin: int = 15,
        columns_per_tree: int = 200,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.max_bin = max_bin
        self.columns_per_tree = columns_per_tree
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Boost on ``X`` (n_rows, d)."""
        values, y = validate_data(self, X, y, **_INPUT)
        self.classes_, label, _ = labels_and_subjects(y, None)
        self.columns_ = _varying(values)
        booster, _ = _trainer(values[:, self.columns_], label)(**self.get_params())
        self.booster_ = booster.model_to_string()
        gain = np.bincount(self.columns_, booster.feature_importance("gain"), values.shape[1])
        self.feature_importances_ = gain / (gain.sum() or 1)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The sum of the trees: (n_rows,) log odds of the second class, or (n_rows, n_classes)."""
        from lightgbm import Booster

        check_is_fitted(self)
        values = validate_data(self, X, reset=False, **_INPUT)
        booster = Booster(model_str=self.booster_)
        return np.asarray(booster.predict(values[:, self.columns_], raw_score=True, num_threads=1))

    def predict(self, X: ArrayLike) -> NDArray:
        """The class with the highest score."""
        best = class_scores(self, X).argmax(axis=1)
        return self.classes_[best]

    def trial_scorer(
        self, X_train: ArrayLike, y_train: ArrayLike, groups_train: Any, X_valid: ArrayLike
    ) -> Callable[[dict[str, Any]], NDArray[np.float64]]:
        """For ``tune``: trials share the binned table, and a longer run continues a shorter one."""
        values = np.asarray(X_train, np.float32)
        columns = _varying(values)
        train = _trainer(values[:, columns], labels_and_subjects(y_train, None)[1])
        valid = np.ascontiguousarray(np.asarray(X_valid, np.float32)[:, columns])

        def score(params: dict[str, Any]) -> NDArray[np.float64]:
            booster, rounds = train(**self.get_params() | params)
            p = booster.predict(valid, num_iteration=rounds, num_threads=1)
            return np.c_[1 - p, p] if p.ndim == 1 else p

        return score

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def lightgbm_settings(n_rows: int, n_columns: int, columns_per_tree: int) -> dict[str, Any]:
    """What `BoostedTrees` sets apart from its own parameters, under LightGBM's names."""
    return {
        "data_sample_strategy": "goss",
        # At half of the rows or fewer, LightGBM copies the sample, all columns of it, every round.
        "top_rate": 0.3,
        "other_rate": 0.3,
        "colsample_bytree": min(1.0, columns_per_tree / n_columns),
        "min_child_samples": int(np.clip(n_rows // 10, 1, 10)),
        "reg_lambda": 1.0,
        "subsample_for_bin": 150,  # rows used to place the bins
        "min_data_in_bin": 1,
        "enable_bundle": False,  # dense columns have nothing to bundle, and the search is slow
        "is_enable_sparse": False,
        "force_col_wise": True,
        "deterministic": True,
        "n_jobs": 1,
        "verbose": -1,
    }


def _varying(X: NDArray) -> NDArray[np.intp]:
    """The columns that hold more than one value, NaN being a value; the first if none does."""
    varies = ((X[0] != X) & ~(np.isnan(X) & np.isnan(X[0]))).any(axis=0)
    return np.flatnonzero(varies) if varies.any() else np.arange(1)


def _trainer(X: NDArray, label: NDArray[np.intp]) -> Callable[..., tuple[Any, int]]:
    """A function from the estimator's parameters to a booster and how many of its rounds count."""
    from lightgbm import Booster, Dataset

    classes = int(label.max()) + 1
    goal = {"objective": "multiclass", "num_class": classes} if classes > 2 else {}
    weight = compute_sample_weight("balanced", label)
    settings = partial(lightgbm_settings, len(X), X.shape[1])

    @cache
    def binned(max_bin: int, random_state: int) -> Any:
        params = settings(1) | {"max_bin": max_bin, "random_state": random_state}
        return Dataset(X, label, weight=weight, params=params).construct()

    @lru_cache(maxsize=16)
    def run(columns_per_tree: int, **params: Any) -> tuple[Any, list[int]]:
        params |= settings(columns_per_tree) | {"objective": "binary"} | goal
        return Booster(params, binned(params["max_bin"], params["random_state"])), []

    def train(n_estimators: int, **params: Any) -> tuple[Any, int]:
        if n_estimators < 1 or params["num_leaves"] < 2:
            raise InputError("Boosting needs at least 1 round and 2 leaves.")
        booster, rounds = run(**params)
        while len(rounds) < n_estimators:
            booster.update()
            rounds.append(booster.current_iteration())  # a round that finds no split adds no tree
        return booster, rounds[n_estimators - 1]

    return train
