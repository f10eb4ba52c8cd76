"""The eight systems by name, and their scores on a table of recordings."""

from importlib import import_module
from importlib.metadata import version
from typing import Any, get_args

import joblib
import pandas as pd

from helpers.cache import code_digest
from helpers.errors import InputError
from helpers.evaluation.protocols import evaluate
from helpers.evaluation.result import Evaluation
from helpers.features.table import FeatureTable
from helpers.systems.base import Effort, System

#: Each system's module, imported only when the system is asked for.
MODULES = {
    "cca-svm": "helpers.systems.khalilzad",
    "cca-lstm": "helpers.systems.khalilzad",
    "pca-svm": "helpers.systems.sahak",
    "ols-svm": "helpers.systems.sahak",
    "grouped-svm": "helpers.systems.chang",
    "lightgbm": "helpers.systems.dash",
    "auto": "helpers.systems.beyond",
    "encoder": "helpers.systems.beyond",
}
#: By default, the deals of the folds hold no more than this many rows between them.
REPEATED_ROWS = 15_000
_LIBRARIES = ("numpy", "scikit-learn", "torch", "lightgbm", "optuna")


def get_system(name: str) -> System:
    """The system of this name.

    Examples
    --------
    >>> get_system("lightgbm").features
    'wide'
    """
    if name not in MODULES:
        raise InputError(f"Unknown system {name!r}; choose from {', '.join(MODULES)}.")
    return next(system for system in import_module(MODULES[name]).SYSTEMS if system.name == name)


def run_system(
    name: str,
    table: pd.DataFrame | FeatureTable,
    *,
    effort: Effort = "book",
    repeats: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Evaluation:
    """Score a system in nested folds by subject. Features and finished folds are cached on disk.

    Parameters
    ----------
    table
        Recordings (``path``, ``subject``, ``label``), or the system's features for them.
    effort
        The size of searches and ensembles: ``"quick"``, ``"book"`` or ``"paper"``.
    repeats
        How often the folds are dealt. By default as the system asks, and less often on large
        tables.
    options
        ``folds``, ``split``, ``unit`` and ``positive``, as for ``evaluate``.
    """
    if effort not in get_args(Effort):
        raise InputError(f"effort must be quick, book or paper, not {effort!r}.")
    system = get_system(name)
    data = system.extract(table) if isinstance(table, pd.DataFrame) else table
    if repeats is None:
        repeats = min(system.repeats, max(REPEATED_ROWS // max(len(data.X), 1), 1))
    key = None
    if "keep" not in options:
        code = code_digest(MODULES[name], "helpers.evaluation.fitting"), *map(version, _LIBRARIES)
        rows = data.rows.filter(["subject", "group", "label", "digest", "start", "end"]).to_csv()
        key = joblib.hash((name, effort, seed, code, rows, list(data.X), data.X.to_numpy()), "sha1")
    model = system.model(effort, seed)
    return evaluate(model, data.X, data.rows, repeats=repeats, seed=seed, cache_key=key, **options)
