"""Everything that a study measures, as the plain values of ``metrics.json``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from helpers.corpora.auditing import Audit
from helpers.evaluation.covariates import covariates, family, varying
from helpers.evaluation.curves import levels
from helpers.evaluation.metrics import METRICS
from helpers.evaluation.result import Evaluation
from helpers.recordings.subjects import people

#: A column's groups are scored if it has no more than this many.
MOST_GROUPS = 20


def measure(results: Mapping[str, Evaluation], found: Audit) -> dict[str, Any]:
    """Scores, baselines, confounds and subgroups. The first of ``results`` heads the study."""
    (name, head), *others = results.items()
    rows, source_row = head.tested_rows, head.rows["source_row"]
    columns, counts = covariates(head.rows), _counts(rows)
    made = found.measures.loc[source_row].set_axis(head.rows.index)
    # A number is cut into bands once, on the whole source, so that the page has one set of them.
    bands = {c: levels(found.kept[c]).loc[source_row].array for c in {*columns, *found.confounds}}
    banded = replace(head, rows=head.rows.assign(**bands))
    grouped = [c for c in columns if len(bands[c].categories) <= MOST_GROUPS]
    return {
        "auc": head.auc.value,
        "auc_low": head.auc.low,
        "auc_high": head.auc.high,
        "balanced_accuracy": head.score("balanced_accuracy").value,
        "n_subjects": head.n_subjects,
        "n_recordings": head.n_recordings,
        "system": name,
        "simulated": bool("simulated" in rows and rows["simulated"].any()),
        "classes": counts.to_dict("index"),
        "positive": head.case,
        "unit": head.counted,
        "scores": {metric: head.score(metric)._asdict() for metric in METRICS},
        "auc_by_repeat": head.repeat_scores().tolist(),
        "auc_by_subject": head.by("subject").auc._asdict(),
        "calibration_slope": head.calibration_slope._asdict(),
        "brier": head.brier._asdict(),
        "majority_accuracy": head.prevalence.max(),
        "brier_of_guessing": (1 - (head.prevalence**2).sum()) / 2,
        **_baselines(head, columns, made),
        "other_systems": {other: _beside(head, result) for other, result in others},
        "findings": found.findings,
        "confounds": found.confounds,
        "distinct_confounds": found.distinct_confounds,
        "covariates": found.covariates.to_dict("index"),
        "equipment_tests": found.equipment.to_dict("index"),
        "near_copies": found.near_copies.to_dict("records"),
        "auc_within": {column: _within(banded, column) for column in found.confounds},
        "subgroups": {column: _subgroups(banded, column) for column in grouped},
    }


def _counts(rows: pd.DataFrame) -> pd.DataFrame:
    recordings = rows.assign(subject=people(rows["subject"]))
    recordings = recordings.drop_duplicates(["path", "subject", "label"])
    return recordings.groupby("label").agg(
        subjects=("subject", "nunique"), recordings=("path", "size")
    )


def _beside(head: Evaluation, other: Evaluation) -> dict[str, Any]:
    return {
        "auc": other.auc._asdict(),
        "balanced_accuracy": other.score("balanced_accuracy")._asdict(),
        "gain": head.minus(other)._asdict(),
    }


def _baselines(head: Evaluation, columns: pd.DataFrame, made: pd.DataFrame) -> dict[str, Any]:
    """The model of the columns, that of the equipment and, if both find something, that of both."""

    def tested(table: pd.DataFrame, names: list[str]) -> dict[str, Any]:
        baseline = head.baseline(table)
        joined = head.plus(baseline)
        sound_added = {
            "with_sound": joined.auc._asdict(),
            "added": joined.minus(baseline)._asdict(),
        }
        return {"columns": names, **_beside(head, baseline), **sound_added}

    families = list(dict.fromkeys(map(family, varying(made))))
    found: dict[str, Any] = {
        "no_audio": tested(columns, list(columns)),
        "equipment": tested(made, families),
    }
    useful = all(baseline["auc"]["low"] > 0.5 for baseline in found.values())
    both = pd.concat([columns, made.add_prefix("equipment: ")], axis="columns")
    found["no_audio_and_equipment"] = tested(both, [*columns, *families]) if useful else None
    rows = head.tested_rows
    paused = made["pauses_level"][rows.index].notna().groupby([rows["path"], rows["subject"]]).any()
    found["equipment"]["without_pauses"] = int((~paused).sum())
    return found


def _within(result: Evaluation, column: str) -> dict[str, float] | None:
    """The AUC among recordings that share a value of the column, which so cannot be its source."""
    alike = result.within(column)
    return alike.auc._asdict() if pd.notna(alike.value()) else None


def _subgroups(result: Evaluation, column: str) -> dict[str, dict[str, Any]]:
    table = result.subgroups(column)
    return {
        str(name): row.to_dict() | {"subjects": int(row["subjects"])}
        for name, row in table.iterrows()
    }
