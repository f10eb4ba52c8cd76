"""The feature sets by name.

A set is a function ``(y, *, sr, **options) -> (values, names)``. It gets a float32 signal that is
finite and not silent, and gives the same result at any gain. ``names`` is a tuple that depends on
``sr`` and the options alone. ``values`` has one number per name, or is one (n_frames, d) array
under a single name. A signal that is too short is an ``AudioError``.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import AudioError, InputError

#: Name to (module, function). A module is imported when its set is first used.
SETS = {
    "cepstral": ("helpers.features.cepstra", "cepstral"),
    "cepstral-frames": ("helpers.features.cepstra", "cepstral_frames"),
    "mfcc-frames": ("helpers.features.cepstra", "mfcc_frames"),
    "acoustic": ("helpers.features.acoustic", "acoustic"),
    "wide": ("helpers.features.wide", "wide"),
    "summary": ("helpers.features.summary", "summary"),
    "encoder": ("helpers.features.encoder", "encoder"),
    "equipment": ("helpers.features.equipment", "equipment"),
}

#: Higher rates add only ultrasound, and an hour of them would not fit in memory.
TOP_RATE = 48_000


def top_rate(features: str, options: Mapping[str, Any]) -> int:
    """The highest sample rate, in Hz, that a set makes use of. A table is read no faster."""
    if features == "wide" and "lowpass" in options.get("steps", ["lowpass"]):
        return 24_000
    return 16_000 if features in ("summary", "encoder") else TOP_RATE


def locate(features: str) -> tuple[str, str]:
    """The module and the function of a set."""
    if features not in SETS:
        raise InputError(f"There is no feature set {features!r}. Choose from: {', '.join(SETS)}.")
    return SETS[features]


def compute(
    y: np.ndarray, *, sr: int, features: str, **options: Any
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Check a signal, and give one set's values and names."""
    module, function = locate(features)
    y = np.ascontiguousarray(y, dtype=np.float32)
    if y.ndim != 1:
        raise InputError(f"The signal has shape {y.shape}. Average its channels into one first.")
    if sr <= 0 or sr != int(sr):
        raise InputError(f"sr must be a whole, positive number of Hz, not {sr}.")
    if not y.size:
        raise AudioError("holds no samples")
    low, high = y.min(), y.max()
    if not np.isfinite(high - low):
        raise AudioError("holds NaN or infinite samples")
    if low == high:
        raise AudioError("is silent")
    return getattr(import_module(module), function)(y, sr=int(sr), **options)


@lru_cache(maxsize=16)
def _index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def extract(y: np.ndarray, *, sr: int, features: str = "cepstral", **options: Any) -> pd.Series:
    """Describe one signal with a named feature set (chapters 4 and 5).

    Parameters
    ----------
    y : (n_samples,)
        Mono signal. Its gain and DC offset do not matter.
    sr : int
        Sample rate in Hz.
    features : str
        ``"cepstral"`` (78 values), ``"cepstral-frames"`` (one cell of shape (n_frames, 78)),
        ``"mfcc-frames"``, ``"acoustic"``, ``"wide"`` (5,701), ``"summary"`` or ``"encoder"``.
    **options
        Passed to the set's function, such as ``n_filters`` or ``frame_ms``.

    Returns
    -------
    Series
        float32. What cannot be measured, such as the pitch of a whisper, is NaN.

    Examples
    --------
    >>> y = np.random.default_rng(0).standard_normal(8000)
    >>> row = extract(y, sr=8000)
    >>> len(row), row.index[0], row.index[-1]
    (78, 'mfcc0_mean', 'gfcc12_delta2_mean')
    """
    values, names = compute(y, sr=sr, features=features, **options)
    return pd.Series(values if values.ndim == 1 else [values], _index(names).view(), copy=False)


def feature_groups(columns: Iterable[str]) -> list[str]:
    """The group of each column.

    That is its coefficient in ``mfcc-frames``, and otherwise its family: the name without its
    band number and its statistic. ``acoustic`` has the twelve groups of Chang et al.

    Examples
    --------
    >>> feature_groups(["mfcc3_frame7", "mfcc3_delta_mean", "formant2_mean", "mel31_max"])
    ['mfcc3', 'mfcc_delta', 'formant', 'mel']
    """
    columns = list(columns)
    stems = [re.sub(r"_[^_]+(_of\d+)?$", "", column) for column in columns]
    return [
        stem if re.search(r"_frame\d", column) else re.sub(r"^(\D+?)\d+(?=_|$)", r"\1", stem)
        for stem, column in zip(stems, columns, strict=True)
    ]
