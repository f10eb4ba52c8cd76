"""The ``acoustic`` set: the twelve feature groups of Chang et al."""

import numpy as np

from helpers.features.banks import filter_bank, mel_resolution
from helpers.features.cepstra import dct_matrix, delta
from helpers.features.lpc import formants, lpc, lpcc
from helpers.features.pitch import track_pitch
from helpers.features.spectrum import Framing, frame_blocks, plan_frames, power_blocks, to_db
from helpers.features.statistics import STATISTICS, summarise
from helpers.preprocessing.basic import EMPHASIS
from helpers.preprocessing.units import find_units

N_FILTERS, ORDER = 26, 12
TRACKS = (
    *("magnitude", "average", "variance", "zcr", "bandwidth", "peak", "valley"),
    *(f"formant{i}" for i in range(1, 7)),
    *(name.format(i + 1) for name in ("lpcc{}", "mfcc{}", "mfcc{}_delta") for i in range(ORDER)),
    "pitch",
)
NAMES = tuple(f"{track}_{statistic}" for track in TRACKS for statistic in ("mean", "std"))


def _waveform(frames: np.ndarray, sr: int) -> list[np.ndarray]:
    """Magnitude, average, variance, and zero crossings per second."""
    positive = frames > 0
    crossings = np.count_nonzero(positive[:, 1:] != positive[:, :-1], axis=1)
    rate = crossings * sr / (frames.shape[1] - 1)
    return [np.abs(frames).mean(axis=1), frames.mean(axis=1), frames.var(axis=1), rate]


def _extent(power: np.ndarray, framing: Framing) -> list[np.ndarray]:
    """The span in Hz within 20 dB of the top, and the dB of the strongest and weakest fifth."""
    ranked, fifth, f = np.sort(power), power.shape[1] // 5, framing.frequencies
    strong = power >= ranked[:, -1:] / 100
    span = f[::-1][strong[:, ::-1].argmax(axis=1)] - f[strong.argmax(axis=1)]
    return [span, to_db(ranked[:, -fifth:].mean(axis=1)), to_db(ranked[:, :fifth].mean(axis=1))]


def _inside(times: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Which times lie in a unit; all of them, if none does."""
    inside = np.searchsorted(units[:, 0], times) > np.searchsorted(units[:, 1], times)
    return inside if inside.any() else ~inside


def acoustic(y: np.ndarray, *, sr: int, kind: str = "cry") -> tuple[np.ndarray, tuple[str, ...]]:
    """Mean and standard deviation of 50 tracks, over the frames of all units (chapter 5).

    Frames are 25 ms long and overlap by half. Units come from ``find_units(kind=kind)``; where
    it finds none, all frames count. Pitch and formants count the frames that have them, and are
    NaN when none does.
    """
    framing = plan_frames(sr=sr, resolution=mel_resolution(n_filters=N_FILTERS, fmax=sr / 2))
    times = framing.times(framing.count(len(y)))
    units = find_units(y, sr=sr, kind=kind)
    inside = _inside(times, units)
    mel = filter_bank("mel", framing=framing, n_filters=N_FILTERS).weights
    spectra = power_blocks(y, framing=framing, emphasis=EMPHASIS)
    rows, bands, done = [], [], 0
    for frames, power in zip(frame_blocks(y, framing=framing), spectra, strict=True):
        keep, done = inside[done : done + len(power)], done + len(power)
        bands.append(power @ mel)  # of every frame, as a delta needs its neighbours
        if keep.any():
            power = power[keep]
            models = formants(power, framing=framing), lpcc(lpc(power, order=ORDER))
            columns = [*_waveform(frames[keep], sr), *_extent(power, framing), *models]
            rows.append(np.column_stack(columns).astype(np.float32))
    mfcc = to_db(np.concatenate(bands)) @ dct_matrix(N_FILTERS, ORDER + 1)[:, 1:]
    tracks = np.hstack([np.concatenate(rows), mfcc[inside], delta(mfcc)[inside]])
    pitch_times, pitch = track_pitch(y, sr=sr)
    summary = np.hstack(
        [summarise(tracks.T.copy()), summarise(pitch[_inside(pitch_times, units)][None])]
    )
    return summary[[STATISTICS.index("mean"), STATISTICS.index("std")]].T.ravel(), NAMES
