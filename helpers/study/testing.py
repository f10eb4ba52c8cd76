"""Test systems on people they have not heard: in folds, on a fixed split, or on another source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from helpers.corpora.auditing import Audit
from helpers.errors import InputError
from helpers.evaluation.fitting import Fit, Split, fit_splits
from helpers.evaluation.protocols import case_of, deal
from helpers.evaluation.result import Evaluation
from helpers.features.table import FeatureTable, extract_inspected
from helpers.folds import codes, fit_by_subject
from helpers.study.plan import Plan, training_rows
from helpers.systems.base import System
from helpers.systems.scoring import cache_key


def describe(system: System, found: Audit, sr: int) -> FeatureTable:
    """A system's features for the audited recordings. ``source_row`` leads back to those."""
    table = found.kept.assign(source_row=found.kept.index, recording=found.kept["path"])
    return extract_inspected(
        table, system.features, sr=sr, segment=system.segment, **system.options
    )


@dataclass(frozen=True)
class Learner:
    """One system with the recordings that it may learn from.

    Splits are dealt on the audited table, not on a system's own rows, so all systems share them.
    """

    system: System
    data: FeatureTable
    kept: pd.DataFrame
    plan: Plan

    def rows_of(self, part: pd.DataFrame) -> np.ndarray:
        """The positions in ``data`` that come from this part of the audited table."""
        return np.flatnonzero(self.data.rows["source_row"].isin(part.index))

    def part(self, positions: np.ndarray) -> pd.DataFrame:
        """The inverse of `rows_of`."""
        return self.kept.loc[self.data.rows["source_row"].iloc[positions].unique()]

    def folds(self, part: pd.DataFrame, repeats: int = 1) -> list[Split]:
        """Folds by subject within a part of the audited table."""
        dealt = deal(part, "subject", self.plan.folds, repeats, self.plan.seed)
        sides = [[self.rows_of(part.iloc[side]) for side in (s.train, s.test)] for s in dealt]
        return [
            Split(s.repeat, s.fold, *ab) for s, ab in zip(dealt, sides, strict=True) if len(ab[1])
        ]

    def fit(self, splits: Sequence[Split], other: FeatureTable | None = None) -> list[Fit]:
        """Fit each split, and keep its model. Its test rows are in ``other``, if that is given."""
        X, rows, plan = self.data.X, self.data.rows, self.plan
        key = None if other else cache_key(self.system, self.data, plan.effort, plan.seed)
        model, y = self.system.build(plan.effort, plan.seed), rows["label"].to_numpy()
        X_test = other.X.reindex(columns=X.columns) if other else X
        return fit_splits(
            model, X, y, codes(rows["group"]), splits, _whole, key and f"{key} and models", X_test
        )

    def fit_all(self) -> Any:
        """A model of every row."""
        model, rows = self.system.build(self.plan.effort, self.plan.seed), self.data.rows
        return fit_by_subject(model, self.data.X, rows["label"].to_numpy(), codes(rows["group"]))

    def evaluation(self, fits: list[Fit], other: FeatureTable | None = None) -> Evaluation:
        """The fits' predictions, counted as the plan says."""
        classes = sorted(set(training_rows(self.kept)["label"]))
        return scored((other or self.data).rows, fits, classes, self.plan, external=bool(other))

    def test(self, other: FeatureTable | None = None) -> Evaluation:
        """Score the other source, or else the source's own test rows, or else cross-validate."""
        training = training_rows(self.kept)
        if other:
            splits = [Split(0, 0, self.rows_of(training), np.arange(len(other.X)))]
        elif "held_out" in self.kept:
            splits = [
                Split(0, 0, self.rows_of(training), self.rows_of(self.kept.drop(training.index)))
            ]
        else:
            splits = self.folds(training, self.plan.repeats or self.system.deals(len(self.data.X)))
        return self.evaluation(self.fit(splits, other), other)

    def with_thresholds(self, result: Evaluation, sensitivity: float) -> Evaluation:
        """``result`` at the thresholds that folds inside each of its training sets choose."""
        inner = (self.fit(self.folds(self.part(fit.split.train))) for fit in result.fits)
        return result.at_thresholds([self.evaluation(f).threshold_for(sensitivity) for f in inner])


def _whole(model: Any) -> Any:
    return model


def scored(
    rows: pd.DataFrame, fits: list[Fit], classes: list[str], plan: Plan, *, external: bool
) -> Evaluation:
    """An evaluation in which each person counts once."""
    case = case_of(classes, plan.positive)
    result = Evaluation(rows, fits, classes, case, plan.score_by, "subject", external=external)
    return result.per_person()


def new_people(result: Evaluation, heard: set[str]) -> Evaluation:
    """``result`` without the groups of the subjects that the model has ``heard``."""
    groups = result.rows["group"]
    new = result.where(~groups.isin(groups[result.rows["subject"].isin(heard)]))
    if (labels := set(new.tested_rows["label"])) and len(labels) > 1:
        return new if len(new.tested_rows) < len(result.tested_rows) else result
    raise InputError(
        f"A test needs new people of two or more classes, and has {', '.join(labels) or 'none'}. "
        f"Of its {result.n_subjects:,} subjects, {result.n_subjects - new.n_subjects:,} are in the "
        "training recordings too, by their id or by their sound."
    )


def without_models(result: Evaluation) -> Evaluation:
    """``result`` with its fitted models let go."""
    return replace(result, fits=[replace(fit, kept=None) for fit in result.fits])
