"""Dash et al. 2022: 5,701 values, robust scaling and LightGBM (chapters 5 and 12)."""

from typing import Any

from sklearn.pipeline import Pipeline

from helpers.models.boosting import BoostedTrees, WideRobustScaler
from helpers.systems.base import Effort, System
from helpers.tuning.tuned import Tuned, tune

#: The paper's own grid is in a supplement, and is not reproduced here.
GRIDS: dict[str, dict[str, list[Any]]] = {
    "quick": {"n_estimators": [10, 20]},
    "book": {"num_leaves": [3, 8], "n_estimators": [25, 75, 150]},
    "paper": {
        "learning_rate": [0.03, 0.1],
        "num_leaves": [3, 8, 16],
        "n_estimators": [25, 50, 100, 200, 400],
    },
}
INNER_FOLDS = {"quick": 2, "book": 3, "paper": 5}


def lightgbm(effort: Effort, seed: int) -> Tuned:
    """Robust scaling and GOSS, with a grid search on inner folds by subject."""
    model = Pipeline([("scale", WideRobustScaler()), ("trees", BoostedTrees(random_state=seed))])
    space = {f"trees__{name}": values for name, values in GRIDS[effort].items()}
    return tune(model, space, folds=INNER_FOLDS[effort], seed=seed)


SYSTEMS = (
    System(
        name="lightgbm",
        features="wide",
        model=lightgbm,
        description="robust scaling and LightGBM, after Dash et al. (2022)",
        libraries=("lightgbm",),
    ),
)
