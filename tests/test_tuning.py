"""Searches against GridSearchCV, known optima and known probabilities."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers.errors import InputError
from helpers.evaluation.protocols import evaluate
from helpers.folds import subject_folds
from helpers.selection.ols import OLSSelector
from helpers.tuning import Range, tune
from helpers.tuning.searches import bayes_trials, grid_trials, random_trials

SPACE = {"C": Range(0.1, 100.0, log=True), "gamma": Range(0.001, 1.0, log=True)}


def people(subjects=40, each=4, effect=1.0, classes=2):
    rng = np.random.default_rng(0)
    subject = np.arange(subjects).repeat(each)
    y = subject % classes
    X = rng.normal(size=(subjects, 6))[subject] + 0.2 * rng.normal(size=(len(y), 6))
    return X + effect * np.eye(6)[y], y, subject


class Spy(TransformerMixin, BaseEstimator):
    """Notes the subjects, given in the last column, that each fit sees."""

    seen: ClassVar[list] = []

    def fit(self, X, y, groups=None):
        assert len(set(groups)) == len(set(X[:, -1]))
        self.seen.append(set(X[:, -1]))
        self.fitted_ = True
        return self

    def transform(self, X):
        return X


@pytest.mark.parametrize(
    ("last", "grid"),
    [
        (SVC(class_weight="balanced"), {"svc__C": [0.1, 10, 1], "svc__gamma": [0.01, "scale"]}),
        (SVC(kernel="poly", coef0=1), {"svc__degree": [2, 3], "olsselector__n_features": [2, 5]}),
        (SVC(), {"svc__kernel": ["sigmoid", "rbf"]}),
        (SVC(kernel="linear"), {"svc__C": [0.1, 1]}),
        (LogisticRegression(), {"standardscaler": ["passthrough", StandardScaler()]}),
    ],
)
def test_same_scores_as_gridsearchcv(last, grid):
    X, y, subject = people()
    model = make_pipeline(OLSSelector(), StandardScaler(), last)
    ours = tune(model, grid, folds=3).fit(X, y, subject)
    folds = subject_folds(y, subject, folds=3)
    theirs = GridSearchCV(model, grid, cv=folds, scoring="roc_auc").fit(X, y)
    assert len(ours.history_) == len(theirs.cv_results_["params"])
    for trial in ours.trials_:
        at = theirs.cv_results_["params"].index({name: trial[name] for name in grid})
        assert trial["auc"] == pytest.approx(theirs.cv_results_["mean_test_score"][at], abs=0.002)
    assert ours.best_params_ == theirs.best_params_


def test_a_grid_fits_ranges_to_the_budget_and_never_cuts_a_list():
    assert pd.DataFrame(grid_trials(SPACE, budget=30)).nunique().to_dict() == {"C": 6, "gamma": 5}
    assert all(len(grid_trials(SPACE, budget=b)) in range(b // 2, b + 1) for b in range(1, 60))
    assert len(grid_trials({"a": range(7), "b": range(6), "c": Range(0, 9)}, budget=5)) == 42
    mixed = pd.DataFrame(grid_trials({"depth": Range(1, 3), "x": Range(0.0, 1.0)}, budget=30))
    assert (sorted(set(mixed.depth)), mixed.x.nunique()) == ([1, 2, 3], 10)


def test_random_draws_follow_their_ranges():
    space = {"n": Range(1, 3), "x": Range(1e-3, 10.0, log=True), "k": ["a", None]}
    trials = random_trials(space, budget=3000, seed=0)
    drawn = pd.DataFrame(trials)
    np.testing.assert_allclose(drawn.n.value_counts(normalize=True)[[1, 2, 3]], 1 / 3, atol=0.03)
    np.testing.assert_allclose(np.log10(drawn.x).quantile([0, 0.5, 1]), [-3, -1, 1], atol=0.1)
    assert trials[:30] == random_trials(space, budget=30, seed=0)


def test_bayesian_search_gathers_at_the_optimum_and_repeats():
    space = {"x": Range(0.0, 1.0), "n": Range(1, 9), "pair": [(1, 2), (3, 4)]}
    long, short = (
        list(bayes_trials(space, lambda t: -abs(t["x"] - 0.8), budget=budget, seed=0))
        for budget in (45, 30)
    )
    assert np.median([abs(trial["x"] - 0.8) for trial in long[25:]]) < 0.15  # random draws: 0.3
    assert long[:30] == short


@pytest.mark.parametrize("search", ["grid", "random", "bayes"])
def test_early_steps_are_fitted_once_per_inner_fold_and_never_meet_test_subjects(search):
    X, y, subject = people()
    Spy.seen.clear()
    space = {"svc__C": Range(0.1, 10.0, log=True)}
    model = tune(make_pipeline(Spy(), SVC()), space, search=search, budget=4, folds=3)
    rows = pd.DataFrame({"subject": subject, "label": y})
    result = evaluate(
        clone(model), np.c_[X, subject], rows, folds=2, repeats=1, keep=lambda m: m.history_
    )
    assert len(Spy.seen) == 2 * (3 + 1)
    for fit, seen in zip(result.fits, (Spy.seen[:4], Spy.seen[4:]), strict=True):
        assert not set.union(*seen) & set(subject[fit.split.test])
    assert [list(history) for history in result.kept] == [["svc__C", "auc", "seconds"]] * 2
    assert [len(history) for history in result.kept] == [4, 4]


def test_inner_folds_keep_subjects_apart():
    X, y, subject = people(subjects=120, effect=0)
    model = tune(SVC(C=10), {"gamma": [1.0]})
    assert model.fit(X, y, subject).history_.auc[0] < 0.65
    assert model.fit(X, y).history_.auc[0] > 0.95


def test_probabilities_are_for_equally_common_classes():
    y = np.arange(1500) % 5 == 0
    X = (np.random.default_rng(0).normal(size=len(y)) + np.where(y, 1, -1))[:, None]
    model = tune(SVC(kernel="linear"), {}).fit(X, y)
    at = np.array([-1.0, 0.0, 1.0])
    np.testing.assert_allclose(model.predict_proba(at[:, None])[:, 1], expit(2 * at), atol=0.05)


def test_a_models_own_probabilities_are_kept():
    X, y, subject = people(classes=3)
    found = tune(LogisticRegression(), {"C": [0.3]}).fit(X, y, subject).predict_proba(X)
    np.testing.assert_allclose(found, LogisticRegression(C=0.3).fit(X, y).predict_proba(X))


@pytest.mark.parametrize(
    ("subjects", "classes", "trials"), [(2, 2, 0), (3, 2, 0), (4, 2, 4), (4, 3, 0), (5, 3, 4)]
)
def test_too_few_subjects_shrink_the_search(subjects, classes, trials):
    X, y, subject = people(subjects, effect=12, classes=classes)
    y = np.array(["a", "b", "c"])[y]
    model = tune(SVC(class_weight="balanced"), SPACE, budget=4).fit(X, y, subject)
    assert len(model.history_) == trials
    assert (model.predict(X) == y).all()


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ({"c": [1]}, {}, "no parameter 'c'"),
        ({"C": 1}, {}, "Range or a list"),
        ({"kernel": "rbf"}, {}, "Range or a list"),
        ({"C": []}, {}, "Range or a list"),
        (SPACE, {"search": "bayesian"}, "search must"),
        (SPACE, {"budget": 0}, "budget"),
    ],
)
def test_mistakes_are_named_before_any_fit(space, options, message):
    with pytest.raises(InputError, match=message):
        tune(SVC(), space, **options)


@pytest.mark.parametrize("bounds", [(2, 1, False), (0.0, 1.0, True), (0, np.inf, False)])
def test_impossible_ranges_are_refused(bounds):
    with pytest.raises(InputError):
        Range(*bounds)
