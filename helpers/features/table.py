"""Features for a whole table of recordings: cut, spread over the cores, and cached on disk."""

import hashlib
import math
import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers.audio import MIN_RATE, load_audio
from helpers.cache import atomic, cache_dir, code_digest, file_digest, remember
from helpers.errors import AudioError, InputError
from helpers.features.sets import compute, locate, top_rate
from helpers.parallel import parallel_map
from helpers.preprocessing.units import find_units
from helpers.recordings.inspection import inspect, mark_narrow

Stretch = tuple[float, float]
#: What one row of the table gives: (start, end, values) for each piece, or why there is none.
Outcome = list[tuple[float, float, np.ndarray]] | str


@dataclass(frozen=True)
class FeatureTable:
    """The result of ``extract_table``.

    Attributes
    ----------
    X : DataFrame
        One row of float32 features per recording, segment or unit.
    rows : DataFrame
        What each row of ``X`` came from: the table's columns and ``digest``, with ``start`` and
        ``end`` (seconds into the file) when recordings were cut. The table's own stretches are
        then ``stretch_start`` and ``stretch_end``.
    skipped : DataFrame
        ``path`` and ``reason`` for each row of the table that gave nothing.
    sr : int
        The sample rate of the analysis, in Hz.
    """

    X: pd.DataFrame
    rows: pd.DataFrame
    skipped: pd.DataFrame
    sr: int


class _Recipe(NamedTuple):
    features: str
    sr: int
    segment: float | str | None
    max_segments: int | None
    options: dict[str, Any]


def shared_rate(rates: Iterable[float]) -> int:
    """The rate, in Hz, at which recordings of these rates all have the same bandwidth.

    Resampling dulls the top tenth of the band. If only some recordings were resampled, that would
    tell a classifier which, so mixed rates all go to 90% of the lowest.

    Examples
    --------
    >>> shared_rate([8000, 8000]), shared_rate([8000, 44100])
    (8000, 7200)
    """
    lowest, *others = sorted(set(rates))
    return int(max(lowest * 9 // 10, MIN_RATE) if others else lowest)


def _cuts(y: np.ndarray, recipe: _Recipe) -> list[tuple[int, int]]:
    """First and last sample of each segment or unit that holds any sound."""
    if recipe.segment is None or not len(y):
        return []
    if isinstance(recipe.segment, str):
        units = find_units(y, sr=recipe.sr, kind=recipe.segment)
        cuts = [(round(start * recipe.sr), round(end * recipe.sr)) for start, end in units]
    else:
        size = round(recipe.segment * recipe.sr)
        cuts = [(at, at + size) for at in range(0, len(y) - size + 1, size)]
    cuts = [(a, b) for a, b in cuts if a < b and np.ptp(y[a:b])]
    n = min(len(cuts), recipe.max_segments or len(cuts))
    return [cuts[(2 * i + 1) * len(cuts) // (2 * n)] for i in range(n)]


def _describe(y: np.ndarray, stretch: Stretch, recipe: _Recipe) -> Outcome:
    features, sr, _, _, options = recipe
    first, last = (round(min(seconds * sr, len(y))) for seconds in stretch)
    if not 0 <= first < last:
        return f"has nothing between {stretch[0]:g} and {stretch[1]:g} s"
    y, reason = y[first:last], ""
    for cuts in (_cuts(y, recipe), [(0, len(y))]):
        pieces = []
        for a, b in cuts:
            try:
                values, _ = compute(y[a:b], sr=sr, features=features, **options)
                pieces.append(((first + a) / sr, (first + b) / sr, values))
            except AudioError as error:
                reason = error.reason
        if pieces:
            return pieces
    return reason


def _describe_file(job: tuple[str, list[Stretch], Path | None], recipe: _Recipe) -> list[Outcome]:
    """Decode a file once, describe each of its stretches, and store the result."""
    path, stretches, entry = job
    try:
        y, _ = load_audio(path, sr=recipe.sr)
    except AudioError as error:
        return [error.reason] * len(stretches)
    outcomes = [_describe(y, stretch, recipe) for stretch in stretches]
    if entry:
        with atomic(entry) as draft:
            draft.write_bytes(pickle.dumps(outcomes))
    return outcomes


def _columns(recipe: _Recipe) -> tuple[str, ...]:
    """Run the set on noise. This names its columns, and wrong settings raise before any work."""
    features, sr, segment, _, options = recipe
    seconds = 1 if segment is None or isinstance(segment, str) else min(segment, 1)
    noise = np.random.default_rng(0).standard_normal(round(seconds * sr))
    try:
        return compute(noise, sr=sr, features=features, **options)[1]
    except AudioError as error:
        message = f"{features!r} cannot describe {seconds:g} s of sound: {error.reason}."
        raise InputError(f"{message} Use longer segments or shorter frames.") from None


def _hash(*parts: Any) -> str:
    return hashlib.sha1(repr(parts).encode()).hexdigest()


def extract_table(
    table: pd.DataFrame,
    features: str = "cepstral",
    *,
    segment: float | str | None = None,
    max_segments: int | None = None,
    sr: int | None = None,
    cache: bool = True,
    **options: Any,
) -> FeatureTable:
    """Extract a feature set from every recording in a table (chapter 4).

    Parameters
    ----------
    table : DataFrame
        Needs ``path``. With ``start`` and ``end`` (seconds), a row is that stretch of its file.
    features : str
        A set's name, as for ``extract``, which also explains ``**options``.
    segment : None, float, "cry" or "cough"
        One row per recording, per segment of this many seconds (the remainder is left out), or
        per unit from ``find_units``. Silent segments are left out. A recording that is shorter
        than a segment, or has no unit, is used whole, so every system hears the same recordings.
    max_segments : int, optional
        Keep at most this many segments or units of each recording, evenly spread.
    sr : int, optional
        Analyse at this rate. The default is `shared_rate`, so that all recordings have the same
        bandwidth, and no more than 48 kHz or than the set can use. A few files that are far
        narrower than the rest are then skipped.
    cache : bool
        Reuse results, which are stored by sound, settings and feature code.

    Returns
    -------
    FeatureTable
        A row that cannot be used is listed in ``skipped``, and the rest go on.

    Examples
    --------
    >>> from helpers.corpora.simulated import simulate
    >>> found = extract_table(simulate(kind="cry", subjects=4, recordings=1))
    >>> found.X.shape
    (4, 78)
    """
    module, _ = locate(features)
    if segment not in (None, "cry", "cough") and (isinstance(segment, str) or not segment > 0):
        raise InputError(f'segment must be seconds above 0, "cry" or "cough", not {segment!r}.')
    if max_segments is not None and max_segments < 1:
        raise InputError(f"max_segments must be 1 or more, not {max_segments}.")
    table, top = inspect(table).reset_index(drop=True), top_rate(features, options)
    if sr is None:
        table = mark_narrow(table, top=top)
    reasons = dict(table.fault[table.fault != ""])
    usable = table[table.fault == ""]
    if sr is None and usable.empty:
        example = f" The first, {table.path[0]}: {table.fault[0]}." if len(table) else ""
        raise InputError(f"The table has no recording that can be read.{example}")
    rate = min(shared_rate(usable.sample_rate), top) if sr is None else int(sr)
    recipe = _Recipe(features, rate, segment, max_segments, dict(sorted(options.items())))
    files = sorted(Path(options["model"]).glob("*")) if "model" in options else []
    weights = [file_digest(file) for file in files if file.is_file()]  # of a model in a folder
    key = _hash(recipe, weights, code_digest(module, __name__))
    name = partial(_columns, recipe)
    columns = remember("columns", key, name) if cache else name()

    spans = usable.reindex(columns=["start", "end"]).astype(float)
    spans = spans.fillna({"start": 0.0, "end": math.inf})
    stretches = dict(zip(usable.index, map(tuple, spans.to_numpy().tolist()), strict=True))
    paths, shelf = table.path.tolist(), cache_dir() / "features" / key
    outcomes: dict[int, Outcome] = {}
    jobs, waiting = [], []
    for (digest, native), at in usable.groupby(["digest", "sample_rate"]).indices.items():
        members = usable.index.to_numpy()[at].tolist()
        wanted = sorted({stretches[row] for row in members})
        entry = shelf / _hash(digest, int(native), wanted) if cache else None
        if entry and entry.exists():
            found = dict(zip(wanted, pickle.loads(entry.read_bytes()), strict=True))
            outcomes.update({row: found[stretches[row]] for row in members})
        else:
            jobs.append((paths[members[0]], wanted, entry))
            waiting.append(members)
    results = parallel_map(partial(_describe_file, recipe=recipe), jobs, label=features)
    for (_, wanted, _), members, result in zip(jobs, waiting, results, strict=True):
        found = dict(zip(wanted, result, strict=True))
        outcomes.update({row: found[stretches[row]] for row in members})

    reasons |= {row: why for row, why in outcomes.items() if isinstance(why, str)}
    pieces = [
        (row, *piece) for row in usable.index if row not in reasons for piece in outcomes[row]
    ]
    owners, starts, ends, values = zip(*pieces, strict=True) if pieces else ((), (), (), ())
    rows = table.iloc[list(owners)].drop(columns="fault").astype({"sample_rate": int})
    rows = rows.reset_index(drop=True)
    if segment is not None:
        rows = rows.rename(columns={"start": "stretch_start", "end": "stretch_end"})
        rows = rows.assign(start=starts, end=ends)
    if values and values[0].ndim > 1:
        X = pd.DataFrame({columns[0]: pd.Series(list(values), dtype=object)})
    else:
        matrix = np.array(values, dtype=np.float32).reshape(len(values), len(columns))
        X = pd.DataFrame(matrix, columns=list(columns), copy=False)
    listed = [(paths[row], reasons[row]) for row in sorted(reasons)]
    return FeatureTable(X, rows, pd.DataFrame(listed, columns=["path", "reason"]), rate)
