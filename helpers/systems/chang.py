"""Chang et al. 2021: twelve acoustic groups, VSURF and a grouped SVM (chapters 5, 9 and 12)."""

from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from helpers.models.grouped_svm import GroupedSVM
from helpers.selection.vsurf import VSURF
from helpers.systems.base import Effort, System

FORESTS: dict[str, dict[str, Any]] = {
    "quick": {"trees": 10, "forests": 2},
    "book": {"trees": 40, "forests": 4},
    "paper": {"trees": 2000, "forests": 20},
}
MEMBERS: dict[str, dict[str, Any]] = {
    "quick": {"members": 5, "C": (1, 33), "gamma": (0.1, 1)},
    "book": {"members": 50, "C": (1, 5, 33), "gamma": (0.1, 0.4, 1.4, 5)},
    "paper": {
        "members": 300,
        "C": tuple(range(1, 34, 2)),
        "gamma": tuple((np.arange(1, 51) / 10).tolist()),
    },
}


def grouped_svm(effort: Effort, seed: int) -> Pipeline:
    """Select among the twelve groups, fill and standardise what is left, then bag SVMs."""
    return Pipeline(
        [
            ("select", VSURF(column_groups="names", random_state=seed, **FORESTS[effort])),
            ("fill", SimpleImputer(strategy="mean", keep_empty_features=True)),
            ("scale", StandardScaler()),
            ("svm", GroupedSVM(random_state=seed, **MEMBERS[effort])),
        ]
    )


SYSTEMS = (
    System(
        name="grouped-svm",
        features="acoustic",
        model=grouped_svm,
        description="VSURF selection and an ensemble of SVMs, after Chang et al. (2021)",
        libraries=("numba", "xgboost", "xgboost-cpu"),
        kernels=1,
    ),
)
