"""Races for the SVM grid search, on a wide table and on a tall one."""

from functools import partial
from typing import Any

import numpy as np

from crybook.bench.harness import Case, Race


def _table(n_rows: int, features: str, **options: Any) -> tuple[Any, Any, Any]:
    """Features, class numbers and subjects of evenly spread 1 s segments of lung sounds."""
    from helpers.corpora.tasks import load_task
    from helpers.features.table import extract_table
    from helpers.folds import codes

    found = extract_table(load_task("kauh-disease"), features, segment=1.0, **options)
    rows = np.linspace(0, len(found.X) - 1, n_rows).astype(int)
    return found.X.to_numpy(float)[rows], codes(found.rows.label)[rows], found.rows.subject[rows]


def _race(tall: bool) -> Race:
    from sklearn.model_selection import GridSearchCV
    from sklearn.preprocessing import scale
    from sklearn.svm import SVC

    from helpers.folds import subject_folds
    from helpers.selection.cca import CCAFusion
    from helpers.tuning import tune

    if tall:
        X, y, subject = _table(2000, "cepstral", max_segments=7)
        X = CCAFusion().fit_transform(X)
    else:
        X, y, subject = _table(600, "mfcc-frames", max_segments=2, frame_ms=16)
    assert X.shape == ((2000, 60) if tall else (600, 1240))
    X, model = scale(X), SVC(class_weight="balanced")
    gammas = np.geomspace(0.1, 10, 5) / X.shape[1]
    grid = {"gamma": gammas.tolist(), "C": [0.01, 0.1, 1.0, 10.0, 100.0]}

    def ours() -> Any:
        return tune(model, grid).fit(X, y, subject).history_.sort_values(["C", "gamma"]).auc

    def theirs() -> Any:
        search = GridSearchCV(model, grid, cv=subject_folds(y, subject), scoring="roc_auc")
        return search.fit(X, y).cv_results_["mean_test_score"]

    def agree(a: Any, b: Any) -> str:
        gap = np.abs(a - b).max()
        assert gap < 0.002, f"a trial's AUC differs by {gap:.4f}"
        return f"all {len(a)} AUCs within {gap:.4f}"

    return Race(ours, theirs, agree)


CASES = (
    Case("SVM grid search, 600 × 1,240", "GridSearchCV(SVC)", partial(_race, tall=False)),
    Case("SVM grid search, 2,000 × 60", "GridSearchCV(SVC)", partial(_race, tall=True)),
)
