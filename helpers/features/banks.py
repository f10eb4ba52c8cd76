"""Mel, Bark and gammatone filter banks: matrices that pool FFT bins into bands."""

import warnings
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from helpers.cache import code_digest, remember, versions
from helpers.errors import InputError
from helpers.features.spectrum import Framing

Scale = Literal["mel", "bark", "erb"]

#: Centre of the lowest gammatone filter, in Hz.
LOWEST_GAMMATONE = 50.0


class Bank(NamedTuple):
    """``weights`` is (n_bins, n_filters), for power; ``centres`` is in Hz, ascending."""

    weights: np.ndarray
    centres: np.ndarray


def mel_resolution(*, n_filters: int, fmax: float) -> float:
    """A spacing of FFT bins, in Hz, that leaves even the narrowest mel filter well fed."""
    return 0.75 * 700 * ((1 + fmax / 700) ** (2 / (max(n_filters, 1) + 1)) - 1)


def _mel(framing: Framing, n_filters: int, fmax: float) -> Bank:
    import librosa

    size = {"sr": framing.sr, "n_fft": framing.n_fft, "n_mels": n_filters}
    with warnings.catch_warnings(action="ignore"):  # an empty filter is an error in `filter_bank`
        weights = librosa.filters.mel(**size, fmax=fmax, htk=True, norm=None)
    return Bank(weights.T, librosa.mel_frequencies(n_filters + 2, fmax=fmax, htk=True)[1:-1])


def _bark(framing: Framing, n_filters: int, fmax: float) -> Bank:
    """Triangles on Traunmüller's form of the Bark scale."""
    z = np.linspace(0, 26.81 * fmax / (1960 + fmax), n_filters + 2)
    edges, f = 1960 * z / (26.81 - z), framing.frequencies[:, None]
    low, centres, high = edges[:-2], edges[1:-1], edges[2:]
    weights = np.minimum((f - low) / (centres - low), (high - f) / (high - centres))
    return Bank(weights.clip(0), centres)


def _erb(framing: Framing, n_filters: int, fmax: float) -> Bank:
    from gammatone.filters import erb_space

    centres, f = erb_space(LOWEST_GAMMATONE, fmax, n_filters)[::-1], framing.frequencies[:, None]
    width = 1.019 * (24.7 + centres / 9.26449)  # Glasberg and Moore's
    weights = (1 + ((f - centres) / width) ** 2) ** -4.0 * (f <= fmax)
    weights[weights < 1e-12] = 0  # products of such tails are subnormal numbers, which are slow
    return Bank(weights, centres)


@cache
def filter_bank(
    scale: Scale, *, framing: Framing, n_filters: int, fmax: float | None = None
) -> Bank:
    """Filters of height 1, evenly spaced on an auditory scale (chapters 4 and 5).

    ``"mel"`` and ``"bark"`` give triangles from 0 Hz to ``fmax`` (by default half the sample
    rate). ``"erb"`` gives the power response of fourth-order gammatone filters, centred from 50 Hz
    upwards. These are weights on a spectrum, not recursive filters, so none can be unstable.

    Examples
    --------
    >>> from helpers.features.spectrum import plan_frames
    >>> bank = filter_bank("mel", framing=plan_frames(sr=8000), n_filters=4)
    >>> bank.weights.shape, bank.centres.round().tolist()
    ((129, 4), [324.0, 799.0, 1494.0, 2511.0])
    """
    nyquist = framing.sr / 2
    fmax = nyquist if fmax is None else fmax
    if not LOWEST_GAMMATONE < fmax <= nyquist:
        raise InputError(
            f"fmax={fmax:g} Hz must be above {LOWEST_GAMMATONE:g} Hz and at most half the sample "
            f"rate ({nyquist:g} Hz). Change fmax, or leave it out."
        )
    if n_filters < 1:
        raise InputError(f"n_filters must be 1 or more, not {n_filters}.")
    # Kept on disk, because importing the two libraries would double the time of one prediction.
    key = scale, framing, n_filters, fmax, code_digest(__name__), versions("librosa", "gammatone")
    build = {"mel": _mel, "bark": _bark, "erb": _erb}[scale]
    weights, centres = remember("banks", key, lambda: build(framing, n_filters, fmax), wait=False)
    if empty := int((weights.max(axis=0) < 1e-6).sum()):
        raise InputError(
            f"{empty} of {n_filters} {scale} filters cover no bin of a {framing.n_fft}-point FFT. "
            "Use fewer filters or a larger n_fft."
        )
    bank = Bank(np.ascontiguousarray(weights, np.float32), centres)
    for shared in bank:
        shared.flags.writeable = False
    return bank
