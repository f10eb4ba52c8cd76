"""The ``equipment`` set: how a recording was made, apart from what was recorded (chapter 6).

Levels are in dB relative to the largest sample, so gain does not matter.
"""

from typing import Any

import numpy as np
import scipy.fft
from scipy.ndimage import convolve1d, median_filter, uniform_filter1d

from helpers.audio import resample
from helpers.preprocessing.basic import frame, frame_power, normalise

#: The lower edges, in Hz, of the bands in which the pauses are measured.
BANDS = (0, 125, 250, 500, 1000, 2000, 4000, 8000, 16000)
#: The quietest tenth of the frames are pauses if they lie this many dB under the loudest tenth.
PAUSE_DB = 12
#: No more frames than this are analysed, evenly spread.
MOST_FRAMES = 400

NAMES = (
    *("bandwidth_hz", "hum_db", "silence_before", "silence_after", "silence_share"),
    *("compression_steps", "compression_holes"),
    *("pauses_level", "pauses_tone", *(f"pauses_{low}hz" for low in BANDS)),
)


def _decibels(power: Any) -> Any:
    return 10 * np.log10(power + 1e-14)


def _spectra(frames: np.ndarray) -> np.ndarray:
    """Power spectra, scaled so that white noise reads as its variance."""
    frames = frames - frames.mean(axis=-1, keepdims=True)
    window = np.hanning(frames.shape[-1] + 2)[1:-1].astype(np.float32)
    return np.abs(scipy.fft.rfft(frames * window)) ** 2 / (window @ window)


def _hum(y: np.ndarray, sr: int) -> float:
    """How far 50 or 60 Hz stands above the frequencies round it, over the first minute."""
    if len(y) < sr // 4:
        return np.nan
    low = resample(y[: 60 * sr], sr=sr, to=1000)
    # Evening out the loudness stops the loud moments from hiding what the quiet ones show.
    low = low / np.sqrt(np.abs(uniform_filter1d(low**2, 100)) + 1e-12)
    length = min(len(low), 1000)
    power = _spectra(frame(low, length=length, hop=length // 2)).mean(axis=0)
    f = np.fft.rfftfreq(length, 1 / 1000)
    mains = np.interp([50, 60], f, power).max()
    return float(_decibels(mains) - _decibels(np.median(power[(f > 35) & (f < 75)])))


def _compression(spectra: np.ndarray) -> list[float]:
    """How often the top of the band has a sudden step or a hole, in spectra cut at the bandwidth.

    A lossy codec drops its weakest bands from moment to moment. Only drops to 70 dB under the peak
    count, and only near the top, so that the valleys between a voice's harmonics do not.
    """
    top = spectra[:, spectra.shape[1] * 7 // 10 :]
    if top.shape[1] < 12:
        return [np.nan, np.nan]
    smooth, levels = _decibels(convolve1d(top, np.full(5, 0.2), axis=1)), _decibels(top)
    below, above = smooth[:, :-6], smooth[:, 6:]
    steps = (np.abs(above - below) > 25) & (np.minimum(above, below) < -70)
    shapes = levels - levels.mean(axis=1, keepdims=True)
    holes = (shapes < np.median(shapes, axis=0) - 20) & (smooth < -70)
    return [100 * steps.mean(), 100 * holes.mean()]


def _pauses(spectra: np.ndarray, f: np.ndarray) -> list[float]:
    """The level of the pauses, their clearest tone, and the shape of their spectrum."""
    mean = spectra.mean(axis=0)
    level, each = _decibels(mean.mean()), _decibels(mean)
    tone = (each - median_filter(each, 15, mode="mirror")).max()
    band = np.searchsorted(BANDS, f[:-1], side="right") - 1
    shape = _decibels(np.bincount(band, mean[:-1]) / np.bincount(band)) - level
    return [level, tone, *shape, *[np.nan] * (len(BANDS) - len(shape))]


def equipment(y: np.ndarray, *, sr: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Bandwidth, mains hum, digital silence, traces of compression and the spectrum of the pauses.

    The bandwidth is the highest frequency at which the sound is within 80 dB of its peak. Digital
    silence is given in seconds before and after the sound, and as a share of the whole. The values
    of the pauses are NaN for a sound that has none, such as a held vowel.

    Examples
    --------
    >>> y = np.r_[np.zeros(2000), np.random.default_rng(0).normal(size=6000)]
    >>> row = dict(zip(NAMES, equipment(y, sr=8000)[0].round(2).tolist()))
    >>> row["bandwidth_hz"], row["silence_before"], row["pauses_level"]
    (4000.0, 0.25, nan)
    """
    y, hop = normalise(y), sr // 200
    steps = frame(y, length=hop, hop=hop)
    sounding = np.ptp(steps, axis=1) > 1e-5
    first, last = np.flatnonzero(sounding)[[0, -1]] if sounding.any() else (0, len(steps) - 1)
    silence = [first * hop / sr, (len(steps) - 1 - last) * hop / sr, 1 - sounding.mean()]

    # Frames of 60 ms that hold no digital silence, which is not the sound of a pause.
    size = min(12, len(steps))
    stride = max(size // 2, len(steps) // MOST_FRAMES, 1)
    frames = frame(y, length=size * hop, hop=stride * hop)
    whole = frame(sounding, length=size, hop=stride).all(axis=1)
    chosen = np.flatnonzero(whole) if whole.any() else np.arange(len(frames))
    power = frame_power(y, length=size * hop, hop=stride * hop)[chosen]
    spectra = _spectra(frames[chosen[np.argsort(power)]])
    f = np.fft.rfftfreq(size * hop, 1 / sr)
    bandwidth = f[spectra.mean(axis=0) >= 1e-8].max(initial=0)

    tenth = -(-len(spectra) // 10)
    quiet, loud = (_decibels(part.mean()) for part in (spectra[:tenth], spectra[-tenth:]))
    pauses = _pauses(spectra[:tenth], f) if loud - quiet >= PAUSE_DB else [np.nan] * len(NAMES[7:])
    traces = _compression(spectra[-2 * tenth :, f <= bandwidth])
    values = [bandwidth, _hum(y[first * hop : (last + 1) * hop], sr), *silence, *traces, *pauses]
    return np.array(values, np.float32), NAMES
