"""Several evaluations side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from helpers.evaluation.metrics import ONE_SIDED
from helpers.evaluation.result import Evaluation

_TITLES = {"auc": "AUC", "npv": "NPV", "f1": "F1", "f2": "F2", "mcc": "MCC"}


def compare(
    results: Mapping[Any, Evaluation], metrics: Sequence[str] = ("auc", "balanced_accuracy")
) -> pd.DataFrame:
    """A table to read: one row per evaluation, each measure with its interval, and what it counts.

    Keys that are tuples give a grouped index. Beside one-sided measures, ``case`` names their
    class.
    """
    titles = {name: _TITLES.get(name, name.replace("_", " ")) for name in metrics}
    rows = [
        {**{title: str(e.score(name)) for name, title in titles.items()}, "counts": e.counting}
        for e in results.values()
    ]
    table = pd.DataFrame(rows, index=pd.Index(list(results)))
    if set(metrics) & set(ONE_SIDED):
        table["case"] = ["each in turn" if e.case is None else e.case for e in results.values()]
    return table
