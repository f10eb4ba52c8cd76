"""A finished study, and its answers for new recordings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from helpers.audio import load_audio
from helpers.corpora.annotations import unit_table
from helpers.corpora.layouts import annotation_beside, audio_files
from helpers.errors import InputError
from helpers.features.sets import compute, top_rate
from helpers.features.spectrum import Framing, frame_blocks
from helpers.features.table import extract_table
from helpers.parallel import parallel_map
from helpers.recordings.inspection import inspect
from helpers.storage.folder import read_settings
from helpers.storage.models import read_model

PathName = str | PathLike[str]

#: A recording's sound must reach this share of the narrowest bandwidth met in training.
NARROWEST = 0.75


def bandwidth(path: str, *, sr: int) -> float:
    """The highest frequency, in Hz, at which the mean spectrum is within 70 dB of its peak.

    Unlike the sample rate, this shows a telephone recording that was converted to a higher rate.
    """
    y, _ = load_audio(path, sr=sr)
    size = min(512, len(y))
    blocks = frame_blocks(y, framing=Framing(sr, size, size, size))
    power = sum((abs(np.fft.rfft(block * np.hanning(size))) ** 2).sum(axis=0) for block in blocks)
    return float(np.flatnonzero(power >= 1e-7 * np.max(power))[-1] * sr / size)


def fingerprint(*, features: str, sr: int, options: dict[str, Any]) -> dict[str, float]:
    """The features of one fixed sound. If these change, a stored model no longer applies."""
    t = np.arange(sr) / sr
    phase = 2 * np.pi * (300 * t + 60 * t**2)
    voice = sum(np.sin(k * phase) / k for k in range(1, 5)) * np.sin(2 * np.pi * t) ** 2
    y = voice + 0.02 * np.random.default_rng(0).standard_normal(sr)
    of_set = {name: value for name, value in options.items() if name != "max_segments"}
    values, names = compute(y, sr=sr, features=features, **of_set)
    return {name: float(f"{value:.5g}") for name, value in zip(names, values, strict=True)}


@dataclass(frozen=True, repr=False)
class Study:
    """A finished study (chapter 16). `run_study` makes one and `load_study` opens one.

    Attributes
    ----------
    folder
        Holds ``report.html``, ``predictions.csv``, ``metrics.json`` and the model.
    settings
        How recordings become features, as stored in ``study.json``.
    """

    folder: Path
    settings: dict[str, Any]

    @property
    def metrics(self) -> dict[str, Any]:
        """The contents of ``metrics.json``."""
        return json.loads((self.folder / "metrics.json").read_bytes())

    def __repr__(self) -> str:
        verdict = self.metrics["verdict"]
        bullets = (fill(f"- {line}", 88, subsequent_indent="  ") for line in verdict["reasons"])
        return "\n".join([verdict["headline"], *bullets])

    def predict(self, audio: PathName | Sequence[PathName]) -> pd.DataFrame:
        """Classify files, and the recordings in folders, as the study treated its own.

        Returns
        -------
        DataFrame
            One row per file: ``path``, ``label``, ``p_<class>`` for equally common classes, and
            ``reason``. A file that cannot be judged has a reason, and no label or probabilities.
        """
        settings, classes = self.settings, self.settings["classes"]
        table = _files([audio] if isinstance(audio, str | PathLike) else audio)
        model = read_model(self.folder, settings)
        self._check_features()
        table = inspect(table)
        reasons = table["fault"].set_axis(table["path"])
        table = table[table["fault"] == ""]
        judged = parallel_map(self._stretches, table.to_dict("records"), label="Checking files")
        reasons[table["path"]] = [found if isinstance(found, str) else "" for found in judged]

        columns = [f"p_{name}" for name in classes]
        scores = pd.DataFrame(columns=columns, dtype=float)
        if rows := [row for found in judged if not isinstance(found, str) for row in found]:
            data = extract_table(
                pd.DataFrame(rows),
                settings["features"],
                segment=settings["segment"],
                sr=settings["sr"],
                cache=False,
                **settings["options"],
            )
            if len(data.X):
                pieces = pd.DataFrame(model.predict_proba(data.X), columns=columns, dtype=float)
                scores = pieces.groupby(data.rows["path"]).mean()
            lost = data.skipped[~data.skipped["path"].isin(scores.index)].drop_duplicates("path")
            reasons[lost["path"]] = lost["reason"].to_numpy()
        labels = pd.Series(np.array(classes)[scores.to_numpy().argmax(axis=1)], scores.index)
        result = scores.reindex(reasons.index).assign(label=labels, reason=reasons)
        return result.reset_index()[["path", "label", *columns, "reason"]]

    def _check_features(self) -> None:
        stored = self.settings["fingerprint"]
        now = fingerprint(**{key: self.settings[key] for key in ("features", "sr", "options")})
        if list(now) == list(stored):
            a, b = (np.array(list(values.values()), float) for values in (now, stored))
            # Rounding differs between machines, and can tip the odd peak or threshold.
            if np.isclose(a, b, rtol=0.01, atol=0.001, equal_nan=True).mean() >= 0.99:
                return
        raise InputError(
            f"The '{self.settings['features']}' features have changed since crybook "
            f"{self.settings['crybook']} made {self.folder}. Use that release, or run the "
            "study again."
        )

    def _stretches(self, file: dict[Any, Any]) -> list[dict[Any, Any]] | str:
        """The rows to analyse for one readable file, or the reason why there are none."""
        path, settings = file["path"], self.settings
        if file["seconds"] < settings["shortest"]:
            return f"too short: {file['seconds']:.2f} s is less than any recording in the study"
        needed = min(settings["sr"], top_rate(settings["features"], settings["options"]))
        reached = min(settings["bandwidth"], needed / 2)
        if file["sample_rate"] < needed:
            return (
                f"too little bandwidth: sampled at {file['sample_rate']:.0f} Hz, and the study "
                f"needs {needed} Hz (see --rate)"
            )
        if (top := bandwidth(path, sr=needed)) < NARROWEST * reached:
            return (
                f"too little bandwidth: the sound stops at {top:.0f} Hz, and in the study's "
                f"recordings it reached {reached:.0f} Hz or more"
            )
        if not settings["units"]:
            return [{"path": path}]
        if not (marks := annotation_beside(path)):
            return f"no annotation file: the study needs {' or '.join(settings['units'])} units"
        try:
            row = pd.DataFrame({"path": [path], "annotation": [str(marks)]})
            return unit_table(row, labels=settings["units"]).to_dict("records")
        except InputError as error:
            return str(error)


def _files(audio: Sequence[PathName]) -> pd.DataFrame:
    paths = []
    for path in map(Path, audio):
        if not (found := audio_files(path) if path.is_dir() else [path]):
            raise InputError(f"Found no recordings in {path}.")
        paths += found
    if not paths:
        raise InputError("Name one or more recordings or folders.")
    return pd.DataFrame({"path": list(dict.fromkeys(map(str, paths)))})


def load_study(folder: PathName) -> Study:
    """Open the folder that `run_study` or ``crybook study`` wrote. No code in it is run.

    Examples
    --------
    >>> load_study("nowhere")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    helpers.errors.InputError: ...nowhere is not a study: it has no study.json. Run `crybook study`.
    """
    folder = Path(folder).absolute()
    return Study(folder, read_settings(folder))
