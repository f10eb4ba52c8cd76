"""One search for every model, on inner folds by subject. Chapter 10 teaches it."""

import time
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from helpers.errors import InputError
from helpers.evaluation.metrics import auc
from helpers.folds import Fold, class_scores, fit_by_subject, inner_folds, subject_codes, take
from helpers.models.calibration import calibrate
from helpers.models.svm import can_share, check_kernel_fits, svc_scores, svc_trials
from helpers.parallel import progress
from helpers.tuning.searches import (
    Space,
    Trial,
    bayes_trials,
    check_space,
    grid_trials,
    random_trials,
)

SEARCHES = ("grid", "random", "bayes")
Scorer = Callable[[Trial], NDArray[np.float64]]


def tune(
    model: Any,
    space: Space,
    *,
    search: str = "grid",
    budget: int = 30,
    folds: int = 5,
    seed: int = 0,
) -> "Tuned":
    """Wrap ``model`` so that fitting it first searches ``space`` (chapter 10).

    Each trial gets the mean AUC over inner folds by subject, and the best is refitted on all rows.
    That inner AUC is optimistic: pass the result to `evaluate` for a score to report.

    Parameters
    ----------
    model : classifier or Pipeline
        A step is refitted only when its own parameters, or an earlier step's, change. The last
        step can share more work by defining ``trial_scorer(X_train, y_train, groups_train,
        X_valid)``, which returns a function from a trial's parameters to class scores. An ``SVC``'s
        trials share their kernel matrix, and the best is then fitted by scikit-learn itself.
    space : {parameter: list or Range}
    search : "grid", "random" or "bayes"
    budget : the number of trials. A grid spaces its Ranges to fit it, and never cuts a list.

    Examples
    --------
    >>> from helpers.tuning import Range
    >>> X, y = np.arange(20.0).reshape(-1, 1), np.repeat(["low", "high"], 10)
    >>> model = tune(SVC(), {"C": Range(0.1, 10.0, log=True)}, budget=3)
    >>> model.fit(X, y, groups=np.arange(20) // 2).history_[["C", "auc"]].to_numpy().tolist()
    [[0.1, 1.0], [1.0, 1.0], [10.0, 1.0]]
    """
    tuned = Tuned(model, space, search=search, budget=budget, folds=folds, seed=seed)
    tuned._check()
    return tuned


class Tuned(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """What `tune` returns.

    Attributes
    ----------
    best_params_ : dict
        Empty if fewer than two classes have two subjects: the model is then fitted as given.
    best_estimator_ : the model with those parameters, fitted on all rows
    history_ : DataFrame
        A row per trial, in order: its parameters, inner ``auc`` and CPU ``seconds``.
    """

    def __init__(
        self,
        model: Any,
        space: Space,
        *,
        search: str = "grid",
        budget: int = 30,
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.model = model
        self.space = space
        self.search = search
        self.budget = budget
        self.folds = folds
        self.seed = seed

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search, then refit. ``groups`` names each row's subject; without it, each row is one."""
        self._check()
        check_consistent_length(X, y, groups)
        X, y = X if hasattr(X, "shape") else np.asarray(X), np.asarray(y)
        self.classes_, label = np.unique(y, return_inverse=True)
        subject = subject_codes(groups, len(y))
        model = clone(self.model)
        folds = inner_folds(label, subject, self.folds, self.seed)
        if type(_last_step(model)) is SVC:
            check_kernel_fits(len(y), copies=max(1, len(folds) * (self.search == "bayes")))

        results = self._run(model, X, y, label, subject, folds) if folds else []
        self.trials_ = [r.trial | {"auc": r.auc, "seconds": r.seconds} for r in results]
        best = max(results, key=lambda result: result.auc, default=_Result({}))
        self.best_params_ = best.trial
        model.set_params(**clone(best.trial, safe=False))
        self.best_estimator_ = fit_by_subject(model, X, y, subject)
        self.scale_, self.bias_ = 1.0, np.zeros(len(self.classes_))
        if folds and not hasattr(model, "predict_proba"):
            rows = np.concatenate([valid for _, valid in folds])
            logits = _logits(np.vstack(best.scores))
            self.scale_, self.bias_ = calibrate(logits, label[rows], subject[rows])
            self.bias_ += self.scale_ * _intercept_gap(model, X, y)
        return self

    @property
    def history_(self) -> pd.DataFrame:
        """The trials as a table."""
        return pd.DataFrame(self.trials_, columns=[*self.space, "auc", "seconds"])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The model's own probabilities, or else its margins calibrated on the inner folds.

        Calibrated probabilities are for equally common classes.
        """
        check_is_fitted(self)
        scores = _scores(self.best_estimator_, X)
        if hasattr(self.best_estimator_, "predict_proba"):
            return scores
        return softmax(self.scale_ * _logits(scores) + self.bias_, axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class."""
        winner = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winner]

    def _check(self) -> None:
        if self.search not in SEARCHES:
            raise InputError(f"search must be one of {SEARCHES}, not {self.search!r}.")
        if self.budget < 1 or self.folds < 2:
            raise InputError("A search needs a budget of 1 or more, and 2 or more folds.")
        check_space(self.space, self.model.get_params())

    def _run(
        self,
        model: Any,
        X: Any,
        y: NDArray[Any],
        label: NDArray[np.intp],
        subject: NDArray[np.intp],
        folds: list[Fold],
    ) -> list["_Result"]:
        space = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in self.space.items()}
        scorers = (
            (_scorer(model, space, take(X, tr), y[tr], subject[tr], take(X, va)), label[va])
            for tr, va in folds
        )
        if self.search == "bayes":  # each trial needs every fold before the next is chosen
            ready, results = list(scorers), []

            def score(trial: Trial) -> float:
                results.append(_Result(trial))
                for scorer, truth in ready:
                    results[-1].add(scorer, truth)
                return results[-1].auc

            asked = bayes_trials(space, score, budget=self.budget, seed=self.seed)
            list(progress(asked, "Searching", total=self.budget))
            return results
        if self.search == "grid":
            trials = grid_trials(space, budget=self.budget)
        else:
            trials = random_trials(space, budget=self.budget, seed=self.seed)
        results = [_Result(trial) for trial in trials]
        jobs = ((result, *fold) for fold in scorers for result in results)  # one fold in memory
        for result, scorer, truth in progress(jobs, "Searching", total=len(folds) * len(trials)):
            result.add(scorer, truth)
        return results


class _Result:
    """One trial's class scores and AUC on each inner fold so far."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.seconds = trial, 0.0
        self.scores: list[NDArray[np.float64]] = []
        self.aucs: list[float] = []

    def add(self, scorer: Scorer, truth: NDArray[np.intp]) -> None:
        start = time.process_time()
        self.scores.append(scorer(self.trial))
        self.seconds += time.process_time() - start
        present, code = np.unique(truth, return_inverse=True)
        self.aucs.append(auc(code, self.scores[-1][:, present]))

    @property
    def auc(self) -> float:
        return float(np.mean(self.aucs))


def _last_step(model: Any) -> Any:
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _last_input(model: Any, X: Any) -> Any:
    """``X`` as the last step of a fitted model gets it."""
    if not isinstance(model, Pipeline):
        return X
    for _, step in model.steps[:-1]:
        X = X if step in (None, "passthrough") else step.transform(X)
    return _last_input(model[-1], X)


def _scores(model: Any, X: Any) -> NDArray[np.float64]:
    """A fitted model's class scores, on the scale that its trials had."""
    if type(last := _last_step(model)) is not SVC or hasattr(model, "predict_proba"):
        return class_scores(model, X)
    return svc_scores(last, _last_input(model, X))


def _intercept_gap(model: Any, X: Any, y: NDArray[Any]) -> NDArray[np.float64] | float:
    """What moves a fitted ``SVC``'s margins to where its trials, and so its calibration, had them.

    With a small C, a range of intercepts is optimal. Trials take its middle, and LIBSVM may not.
    """
    if not can_share(last := _last_step(model), ()):
        return 0.0
    X = _last_input(model, X)
    ours, theirs = svc_trials(last, X, y, X[:16])({}), svc_scores(last, X[:16])
    return (_logits(ours) - _logits(theirs)).mean(axis=0)


def _split(trial: Trial, step: str) -> tuple[Trial, Trial]:
    """The parameters of one pipeline step, without its prefix, and the others."""
    prefix = f"{step}__"
    own = {name.removeprefix(prefix): v for name, v in trial.items() if name.startswith(prefix)}
    return own, {name: v for name, v in trial.items() if not name.startswith(prefix)}


def _scorer(model: Any, names: Iterable[str], X: Any, y: Any, groups: Any, X_valid: Any) -> Scorer:
    """A function from a trial to class scores on ``X_valid``, which redoes as little as it can."""

    def fitted(estimator: Any, trial: Trial) -> Any:
        return fit_by_subject(clone(estimator).set_params(**clone(trial, safe=False)), X, y, groups)

    if can_share(model, names):
        return svc_trials(model, X, y, X_valid)
    if hasattr(model, "trial_scorer"):
        return model.trial_scorer(X, y, groups, X_valid)
    if not isinstance(model, Pipeline) or any("__" not in name for name in names):
        return lambda trial: _scores(fitted(model, trial), X_valid)
    name, step = model.steps[0]
    own_names, other_names = _split(dict.fromkeys(names), name)
    if len(model) == 1:
        last = _scorer(step, own_names, X, y, groups, X_valid)
        return lambda trial: last(_split(trial, name)[0])
    if step in (None, "passthrough"):
        return _scorer(model[1:], names, X, y, groups, X_valid)
    held: dict[str, Any] = {}

    def score(trial: Trial) -> NDArray[np.float64]:
        own, others = _split(trial, name)
        if held.get("own") != own:
            held.clear()
            transform = fitted(step, own).transform
            rest = _scorer(model[1:], other_names, transform(X), y, groups, transform(X_valid))
            held.update(own=own, rest=rest)
        return held["rest"](others)

    return score


def _logits(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    logits = np.log(np.maximum(scores, 1e-300))
    return logits - logits.mean(axis=1, keepdims=True)
