"""Linear prediction: an all-pole model of each frame, its cepstrum, and its resonances."""

from functools import cache

import numpy as np

from helpers.features.spectrum import FLOOR, Framing

#: Formants are sought below this many Hz, or below half the sample rate.
CEILING = 6500
#: A resonance wider than this many Hz shapes the spectrum's slope and is not a formant.
WIDEST = 700


@cache
def _cosines(n_bins: int, order: int) -> np.ndarray:
    """(n_bins, order + 1): turns a one-sided power spectrum into autocorrelation."""
    matrix = np.cos(np.outer(np.linspace(0, np.pi, n_bins), np.arange(order + 1)))
    matrix[[0, -1]] /= 2
    return matrix


def lpc(power: np.ndarray, *, order: int) -> np.ndarray:
    """Fit ``1 / |A|²`` to each power spectrum by the autocorrelation method (chapter 5).

    ``power`` is (n_frames, n_bins); its last bin is taken as half the sample rate. Returns the
    coefficients of ``A(z) = 1 + a₁/z + …``, of shape (n_frames, order + 1).

    Examples
    --------
    >>> power = np.abs(np.fft.rfft([1, -0.5], 64)) ** -2
    >>> lpc(power[None], order=1).round(3).tolist()
    [[1.0, -0.5]]
    """
    r = (power.astype(np.float64) + FLOOR) @ _cosines(power.shape[1], order)
    lags = np.arange(order)
    # A trace of white noise on the diagonal keeps pure tones solvable.
    toeplitz = r[:, abs(lags[:, None] - lags)] * (1 + 1e-9 * np.eye(order))
    return np.c_[np.ones(len(r)), np.linalg.solve(toeplitz, -r[:, 1:, None])[..., 0]]


def lpcc(a: np.ndarray) -> np.ndarray:
    """Cepstral coefficients 1 to p of ``1 / A(z)``: (n_frames, p + 1) to (n_frames, p)."""
    a, c = a.T.copy(), np.zeros(a.shape[::-1])
    for n in range(1, len(a)):
        c[n] = -a[n] - np.arange(1, n) / n @ (c[1:n] * a[n - 1 : 0 : -1])
    return c[1:].T


def _roots(polynomials: np.ndarray) -> np.ndarray:
    """``np.roots`` of every row at once: the eigenvalues of its companion matrix."""
    order = polynomials.shape[1] - 1
    companions = np.tile(np.eye(order, k=-1), (len(polynomials), 1, 1))
    companions[:, 0] = -polynomials[:, 1:]
    return np.linalg.eigvals(companions)


def formants(power: np.ndarray, *, framing: Framing, n_formants: int = 6) -> np.ndarray:
    """The lowest resonances of each frame, from its pre-emphasised power spectrum (chapter 5).

    The model has two poles for each kHz up to 6.5 kHz (or half the sample rate), and two more.

    Returns
    -------
    (n_frames, n_formants)
        Frequencies in Hz, ascending; NaN where the frame has fewer.

    Examples
    --------
    >>> from helpers.features.spectrum import plan_frames
    >>> framing, pole = plan_frames(sr=8000), 0.97 * np.exp(2j * np.pi * 1000 / 8000)
    >>> power = np.abs(np.fft.rfft(np.poly([pole, pole.conj()]), framing.n_fft)) ** -2
    >>> formants(power[None], framing=framing, n_formants=2).round(-1).tolist()
    [[1000.0, nan]]
    """
    f = framing.frequencies[framing.frequencies <= CEILING]
    poles = _roots(lpc(power[:, : len(f)], order=2 * round(f[-1] / 1000) + 2))
    found = np.angle(poles) * f[-1] / np.pi
    sharp = np.abs(poles) > np.exp(-np.pi * WIDEST / (2 * f[-1]))
    found[~(sharp & (found > 90) & (found < f[-1] - 50))] = np.nan
    spare = np.full((len(found), n_formants), np.nan)
    return np.hstack([np.sort(found), spare])[:, :n_formants]
