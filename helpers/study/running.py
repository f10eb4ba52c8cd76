"""From a table of recordings to a finished study."""

import logging
import platform
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from helpers.corpora.auditing import audit
from helpers.corpora.manifests import fold_text, one_label
from helpers.corpora.sources import Source, read_source
from helpers.errors import InputError
from helpers.evaluation.covariates import BOOKKEEPING, ignored_columns
from helpers.evaluation.items import Unit
from helpers.evaluation.result import Evaluation
from helpers.features.sets import top_rate
from helpers.features.table import FeatureTable, shared_rate
from helpers.folds import codes, fit_by_subject, subject_folds
from helpers.parallel import cluster, parallel_map
from helpers.storage.folder import FORMAT, check_folder, new_folder, write_json
from helpers.storage.models import write_model
from helpers.storage.tables import write_table
from helpers.study.measures import measure
from helpers.study.prediction import PathName, Study, bandwidth, fingerprint, load_study
from helpers.study.report import render
from helpers.study.verdict import judge
from helpers.systems.base import Effort, System
from helpers.systems.registry import get_system, run_system

log = logging.getLogger("crybook")

#: The study's bandwidth is measured on at most this many recordings.
SAMPLED = 200
#: A recording under this many seconds gets no prediction, unless the study had one as short.
SHORTEST = 0.2
LOWEST_RATE = 3600

_LIBRARIES = ("crybook", "numpy", "scipy", "scikit-learn", "pandas", "av", "soxr")
_ALSO = {
    "cca-svm": ("optuna",),
    "cca-lstm": ("optuna", "torch"),
    "lightgbm": ("lightgbm",),
    "encoder": ("torch", "transformers"),
}


def run_study(
    source: Source | pd.DataFrame,
    output: PathName,
    *,
    systems: str | Sequence[str] = "auto",
    encoder: str | None = None,
    rate: int | None = None,
    effort: Effort = "book",
    folds: int = 5,
    repeats: int | None = None,
    score_by: Unit = "recording",
    ignore: Sequence[str] = (),
    positive: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    scheduler: str | None = None,
) -> Study:
    """Audit recordings, score systems on unheard people, and store a report and a model.

    Chapter 16 teaches it. Features and finished folds are cached, so a killed run resumes.

    Parameters
    ----------
    source
        A corpus, manifest or folder, or a table such as `read_source` gives.
    output
        The folder to make. It appears when the study is complete.
    systems
        The first heads the report and is the one stored, however the others score.
    encoder
        The pretrained model for the ``encoder`` system: a Hugging Face name or a folder.
    rate
        Analyse at no more than this many Hz, so that the model suits narrower recordings too.
    effort
        The size of the papers' searches: ``"quick"``, ``"book"`` or ``"paper"``.
    folds
        Lowered to the number of subjects in the smallest class, if that is fewer.
    repeats
        How often the folds are dealt. By default five times for a cheap system, and else once.
    score_by
        What gets one prediction: each ``"segment"``, ``"recording"`` or ``"subject"``. Whichever
        it is, each person counts once in the scores.
    ignore
        Columns that only restate the label. Every other column is tested as a confound.
    positive
        Of two classes, the one that recall and precision refer to.
    overwrite
        Replace a finished study in ``output``.
    scheduler
        The address of a Dask scheduler, whose workers share this machine's file paths.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     metrics = run_study("simulated", f"{folder}/study").metrics
    >>> metrics["n_subjects"], metrics["simulated"], metrics["auc_low"] > 0.5
    (40, True, True)
    """
    folder = Path(output).expanduser().resolve()
    check_folder(folder, overwrite=overwrite)
    chosen = _systems([systems] if isinstance(systems, str) else systems, encoder, effort, seed)
    if rate is not None and rate < LOWEST_RATE:
        raise InputError(f"--rate is in Hz and must be {LOWEST_RATE} or more, not {rate}.")
    if score_by not in get_args(Unit):
        raise InputError(f"score_by must be segment, recording or subject, not {score_by!r}.")
    if repeats is not None and repeats < 1:
        raise InputError(f"repeats must be 1 or more, not {repeats}.")
    table = source if isinstance(source, pd.DataFrame) else read_source(source)
    notes, units = list(table.attrs.get("notes", [])), table.attrs.get("units", [])
    table = _checked(table, folds, positive)
    ignored = _ignored(table, [ignore] if isinstance(ignore, str) else ignore)
    table = table.drop(columns=ignored)
    if "start" in table and not units:
        notes.append("The model learns from stretches of files. Cut new recordings likewise.")
    for note in notes:
        log.info(note)

    with cluster(scheduler, files=table["path"].iloc[[0, -1]].tolist()):
        log.info("Reading and auditing %s files", f"{table['path'].nunique():,}")
        tops = {s.name: min(rate or np.inf, top_rate(s.features, s.options)) for s in chosen}
        found = audit(table, top_rate=int(max(tops.values())))
        for finding in found.findings:
            log.info(finding)
        kept = found.kept
        _enough_left(kept, found.skipped, table, folds)
        for system in chosen:
            _check_memory(system, kept, effort)

        results: dict[str, Evaluation] = {}
        for system in reversed(chosen):  # one table of features at a time, and the first one last
            log.info("Extracting features for %s, and testing it by subject", system.name)
            data = system.extract(kept, sr=min(tops[system.name], shared_rate(kept["sample_rate"])))
            skipped = pd.concat([found.skipped, data.skipped])
            _enough_left(data.rows, skipped, table, folds)
            options: dict[str, Any] = {"folds": folds, "positive": positive, "seed": seed}
            result = run_system(system.name, data, effort=effort, repeats=repeats, **options)
            result = result.by(score_by).per_person()
            results = {system.name: result, **results}

        if len(rates := kept["sample_rate"].value_counts().sort_index()) > 1:
            each = ", ".join(f"{count:,} at {rate:,} Hz" for rate, count in rates.items())
            notes.append(f"Sample rates differ ({each}), so all were limited to {data.sr:,} Hz.")
            log.info(notes[-1])
        if result.counted != score_by:
            notes.append(f"Some {score_by}s hold two labels, so {result.counting} were scored.")
        log.info("Measuring baselines and subgroups")
        metrics = measure(results, found)
        model = system.model(effort, seed)
        settings = _settings(system, data, result.classes) | {"units": units}

    log.info("Fitting %s on everyone, and writing the report", system.name)
    fit_by_subject(model, data.X, data.rows["label"].to_numpy(), codes(data.rows["group"]))
    libraries = [*_LIBRARIES, *(name for other in chosen for name in _ALSO.get(other.name, ()))]
    metrics |= {
        "ignored": ignored,
        "skipped": skipped.to_dict("records"),
        "notes": notes,
        "folds": len({fit.split.fold for fit in result.fits}),
        "effort": effort,
        "seed": seed,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in libraries},
    }
    metrics["verdict"] = judge(metrics)
    with new_folder(folder, overwrite=overwrite) as draft:
        settings["model"] = write_model(draft, model, as_arrays=True)
        write_json(draft / "study.json", settings | {"verdict": metrics["verdict"]["headline"]})
        write_json(draft / "metrics.json", metrics)
        write_table(_predictions(results, stretches="start" in table), draft / "predictions.csv")
        page = render(folder.name, metrics, settings, result)
        (draft / "report.html").write_text(page, encoding="utf-8")
    return load_study(folder)


def _systems(names: Sequence[str], encoder: str | None, effort: str, seed: int) -> list[System]:
    if effort not in get_args(Effort):
        raise InputError(f"effort must be quick, book or paper, not {effort!r}.")
    if not 0 <= seed < 2**31:
        raise InputError(f"seed must be from 0 to {2**31 - 1}, not {seed}.")
    if not names:
        raise InputError("Name one or more systems, such as 'auto'.")
    systems = {name: get_system(name) for name in names}
    if encoder is not None:
        if "encoder" not in systems:
            raise InputError("--encoder names the model for --system encoder. Give both.")
        model = str(Path(encoder).absolute()) if Path(encoder).is_dir() else encoder
        options = {**systems["encoder"].options, "model": model}
        systems["encoder"] = replace(systems["encoder"], options=options)
    if "encoder" in systems:  # a missing package or model is found now, not after the audit
        fingerprint(features="encoder", sr=16000, options=dict(systems["encoder"].options))
    return list(systems.values())


def _checked(table: pd.DataFrame, folds: int, positive: str | None) -> pd.DataFrame:
    """The table with text in its key columns, if its subjects and labels allow a study."""
    keys = ["path", "subject", "label"]
    if missing := [name for name in keys if name not in table]:
        raise InputError(f"The table needs these columns too: {missing}.")
    table = table.assign(**{name: table[name].map(str, na_action="ignore") for name in keys})
    table["label"] = one_label(table["label"])
    table.attrs = {}
    labelled = table.dropna(subset=keys)
    subject_folds(labelled["label"], labelled["subject"], folds=folds)
    classes = sorted(labelled["label"].unique())
    if positive is not None and (positive not in classes or len(classes) > 2):
        raise InputError(f"--positive must be one of exactly two classes; found {classes}.")
    return table


def _ignored(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The columns that the source or the user declares to restate the label."""
    own = {fold_text(str(column)): column for column in table.columns.difference(list(BOOKKEEPING))}
    if unknown := [name for name in names if fold_text(name) not in own]:
        raise InputError(f"There is no column '{unknown[0]}' to ignore; found: {', '.join(own)}.")
    return sorted({*ignored_columns(table), *(own[fold_text(name)] for name in names)})


def _enough_left(
    kept: pd.DataFrame, skipped: pd.DataFrame, table: pd.DataFrame, folds: int
) -> None:
    try:
        if lost := sorted(set(table["label"].dropna()) - set(kept["label"])):
            raise InputError(f"No usable recording of class '{lost[0]}' is left.")
        subject_folds(kept["label"], kept["group"], folds=folds)
    except InputError as error:
        firsts = skipped.drop_duplicates("reason").head(5)
        why = "".join(f"\n  {path}: {reason}" for path, reason in firsts.to_numpy())
        raise InputError(
            f"{error} Subjects who share a sound count as one, and {len(skipped):,} "
            f"recordings were skipped{', such as:' if why else '.'}{why}"
        ) from error


def _check_memory(system: System, kept: pd.DataFrame, effort: Effort) -> None:
    """Refuse a kernel that would not fit, from the lengths of the recordings alone."""
    if not system.name.endswith("svm"):
        return
    from helpers.models.svm import check_kernel_fits

    rows = np.ones(len(kept))
    if system.segment:
        seconds = kept["end"] - kept["start"] if "start" in kept else kept["seconds"]
        rows = np.clip(seconds // system.segment, 1, system.options.get("max_segments"))
    model = system.model(effort, 0)
    copies = model.folds if getattr(model, "search", None) == "bayes" else 1
    check_kernel_fits(int(rows.sum()), copies=copies)


def _settings(system: System, data: FeatureTable, classes: list[str]) -> dict[str, Any]:
    """All that prediction needs besides the model."""
    options = dict(system.options)
    recipe: dict[str, Any] = {"features": system.features, "sr": data.sr, "options": options}
    sample = data.rows.sort_values("digest")["path"].drop_duplicates().head(SAMPLED).tolist()
    return {
        "format": FORMAT,
        "crybook": version("crybook"),
        "system": system.name,
        "classes": classes,
        **recipe,
        "segment": system.segment,
        "shortest": min(SHORTEST, data.rows["seconds"].min()),
        "bandwidth": min(parallel_map(partial(bandwidth, sr=data.sr), sample, label="Bandwidth")),
        "fingerprint": fingerprint(**recipe),
    }


def _predictions(results: dict[str, Evaluation], *, stretches: bool) -> pd.DataFrame:
    """Each item's probabilities from the fold that held its subject out, in the first deal."""
    tables = []
    for name, result in results.items():
        table = result.predictions.query("repeat == 0").assign(system=name)
        cut = "start" in table and (result.counted == "segment" or stretches)
        where = [] if result.counted == "subject" else ["path", *["start", "end"] * cut]
        scores = [f"p_{label}" for label in result.classes]
        wanted = [
            "subject",
            "label",
            "predicted",
            *scores,
            "fold",
            "system",
            "person_weight",
            "simulated",
        ]
        tables.append(table.filter([*where, *wanted]))
    return pd.concat(tables)
