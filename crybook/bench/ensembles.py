"""Races for the grouped SVM, the LightGBM search and the forests inside VSURF."""

from functools import partial
from typing import Any

import numpy as np

from crybook.bench.harness import Case, Race


def _kauh(features: str) -> tuple[Any, Any, Any]:
    """Features, class numbers and subject numbers for disease against health."""
    from helpers.corpora.tasks import load_task
    from helpers.features.table import extract_table
    from helpers.folds import codes

    found = extract_table(load_task("kauh-disease"), features)
    return found.X.to_numpy(), codes(found.rows.label), codes(found.rows.subject)


def _standard(X: Any) -> Any:
    from sklearn.preprocessing import scale

    return np.nan_to_num(scale(X[:, np.isfinite(X).any(axis=0)].astype(float)))


def _grouped_svm() -> Race:
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    from helpers.bagging import draw_subjects
    from helpers.models.grouped_svm import GroupedSVM

    X, y, subject = _kauh("acoustic")
    X, C, gamma, members = _standard(X), range(1, 34, 2), np.arange(1, 51, 10) / 10, 6

    def ours() -> Any:
        model = GroupedSVM(members=members, C=C, gamma=gamma.tolist(), combine="vote")
        return model.fit(X, y, subject).accuracy_

    def theirs() -> Any:
        accuracy = []
        for bag in draw_subjects(y, subject, bags=members, rng=np.random.default_rng(0)):
            drawn, unseen = np.repeat(np.arange(len(y)), bag), np.flatnonzero(bag == 0)
            svc, grid = SVC(class_weight="balanced"), {"C": C, "gamma": gamma / X.shape[1]}
            search = GridSearchCV(
                svc, grid, cv=[(drawn, unseen)], scoring="balanced_accuracy", refit=False
            )
            svc.set_params(**search.fit(X, y).best_params_).fit(X[drawn], y[drawn])
            accuracy.append(search.best_score_)
        return np.array(accuracy)

    def agree(a: Any, b: Any) -> str:
        gap = np.abs(a - b).max()
        assert gap < 0.02, f"a member's accuracy differs by {gap:.3f}"
        return f"members' accuracies within {gap:.3f}"

    return Race(ours, theirs, agree)


def _lightgbm(*, same_settings: bool) -> Race:
    """With ``same_settings`` the peer is as quick per fit, and only shared work is raced."""
    from lightgbm import LGBMClassifier
    from sklearn.model_selection import GridSearchCV

    from helpers.folds import subject_folds
    from helpers.models.boosting import BoostedTrees, lightgbm_settings
    from helpers.tuning import tune

    X, y, subject = _kauh("wide")
    grid = {"num_leaves": [3, 8, 16], "n_estimators": [25, 50, 100, 200]}
    folds = subject_folds(y, subject, folds=3)

    def ours() -> float:
        return tune(BoostedTrees(), grid, folds=3).fit(X, y, subject).history_.auc.max()

    def theirs() -> float:
        settings: dict[str, Any] = {"data_sample_strategy": "goss", "n_jobs": 1, "verbose": -1}
        if same_settings:
            settings = BoostedTrees().get_params()
            live = int(np.count_nonzero(np.nanstd(X, axis=0)))
            settings |= lightgbm_settings(len(y), live, settings.pop("columns_per_tree"))
        model = LGBMClassifier(class_weight="balanced", **settings)
        return GridSearchCV(model, grid, cv=folds, scoring="roc_auc").fit(X, y).best_score_

    def agree(a: float, b: float) -> str:
        assert a > b - 0.02, f"AUC {a:.3f} against {b:.3f}"
        return f"best inner AUC {a:.3f} against {b:.3f}"

    return Race(ours, theirs, agree)


def _forest() -> Race:
    from sklearn.ensemble import RandomForestClassifier

    from helpers.selection.forest import bin_columns, out_of_bag

    X, y, _ = _kauh("acoustic")
    X, rows, trees = _standard(X), np.arange(len(y)), 500

    def ours() -> float:
        rng, tried = np.random.default_rng(0), int(X.shape[1] ** 0.5)
        return out_of_bag(bin_columns(X), y, rows, trees=trees, tried=tried, rng=rng)[0]

    def theirs() -> float:
        votes = RandomForestClassifier(trees, oob_score=True, random_state=0).fit(X, y)
        wrong = (votes.oob_decision_function_ / np.bincount(y)).argmax(axis=1) != y
        return float(np.mean([wrong[y == k].mean() for k in (0, 1)]))

    def agree(a: float, b: float) -> str:
        assert abs(a - b) < 0.04, f"out-of-bag error {a:.3f} against {b:.3f}"
        return f"out-of-bag error {a:.2f} against {b:.2f}"

    return Race(ours, theirs, agree)


CASES = (
    Case("Grouped SVM", "A GridSearchCV for each member", _grouped_svm),
    Case(
        "LightGBM search on wide",
        "GridSearchCV(LGBMClassifier)",
        partial(_lightgbm, same_settings=False),
    ),
    Case(
        "LightGBM search on wide, same settings",
        "GridSearchCV(LGBMClassifier) with our settings",
        partial(_lightgbm, same_settings=True),
    ),
    Case("One of VSURF's forests", "RandomForestClassifier, out of bag", _forest),
)
