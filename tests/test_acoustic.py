"""Pitch, linear prediction and Chang's groups, on signals whose truth is known."""

import numpy as np
import parselmouth
import pytest
import scipy.linalg
import scipy.signal

from helpers.features.lpc import formants, lpc, lpcc
from helpers.features.pitch import track_pitch
from helpers.features.sets import extract, feature_groups
from helpers.features.spectrum import plan_frames, power_spectrogram


def voice(pitch, sr, resonances=()):
    """Harmonics that follow ``pitch`` (Hz at each sample), through 90 Hz wide resonances."""
    phase = 2 * np.pi * np.cumsum(pitch) / sr
    y = sum(np.cos(k * phase) / k for k in range(1, int(0.48 * sr / pitch.max()) + 1))
    poles = np.exp((2j * np.array(resonances) - 90) * np.pi / sr)
    return scipy.signal.lfilter([1], np.atleast_1d(np.poly([*poles, *poles.conj()])), y).astype(
        "f4"
    )


@pytest.mark.parametrize("sr", [4000, 8000, 44100])
@pytest.mark.parametrize("pitch", [62, 110, 450, 930, 1450])
def test_steady_pitch_is_found_within_one_percent(sr, pitch):
    _, found = track_pitch(voice(np.full(sr // 4, pitch), sr), sr=sr)
    np.testing.assert_allclose(found, pitch, rtol=0.01)


def test_a_noisy_glide_follows_the_truth_and_praat():
    sr, truth = 16000, np.geomspace(80, 1400, 48000)
    y = voice(truth, sr) + np.random.default_rng(0).normal(0, 0.1, len(truth))
    times, found = track_pitch(y, sr=sr)
    np.testing.assert_allclose(found, truth[(times * sr).astype(int)], rtol=0.03)
    praat = parselmouth.Sound(y, sr).to_pitch_ac(pitch_floor=60, pitch_ceiling=1500)
    theirs = np.interp(times, praat.xs(), praat.selected_array["frequency"])
    assert np.mean(np.abs(found / theirs - 1) < 0.05) > 0.95


def test_noise_and_silence_have_no_pitch():
    hiss = np.random.default_rng(0).normal(0, 0.3, 4000)
    y = np.concatenate([voice(np.full(4000, 400), 8000), np.zeros(4000), hiss])
    times, pitch = track_pitch(y, sr=8000)
    assert np.isfinite(pitch[times < 0.45]).all() and np.isnan(pitch[times > 0.55]).all()
    assert np.isnan(extract(hiss, sr=8000, features="acoustic")[["pitch_mean", "pitch_std"]]).all()


def test_formants_follow_the_truth_and_praat():
    truth = [700, 1200, 2600, 3400]
    y, framing = voice(np.full(4000, 110), 8000, truth), plan_frames(sr=8000)
    found = formants(power_spectrogram(y, framing=framing, emphasis=0.97), framing=framing)
    np.testing.assert_allclose(np.median(found[:, :4], axis=0), truth, rtol=0.04)
    assert np.isnan(found[:, 5]).all()
    praat = parselmouth.Sound(y, 8000).to_formant_burg(
        max_number_of_formants=4, maximum_formant=4000
    )
    theirs = [praat.get_value_at_time(n, 0.25) for n in (1, 2, 3, 4)]
    np.testing.assert_allclose(found[20, :4], theirs, rtol=0.04)


def test_formants_at_a_high_rate_are_sought_in_the_low_band():
    truth = [600, 1500, 2500, 3500, 4500, 5500]
    row = extract(voice(np.full(11025, 120), 22050, truth), sr=22050, features="acoustic")
    np.testing.assert_allclose(row[[f"formant{i}_mean" for i in range(1, 7)]], truth, rtol=0.05)


@pytest.fixture
def power():
    y = scipy.signal.lfilter([1], [1, -1.2, 0.8], np.random.default_rng(0).normal(size=20000))
    return power_spectrogram(y, framing=plan_frames(sr=8000))


def test_lpc_solves_the_normal_equations(power):
    for a, r in zip(lpc(power, order=12), np.fft.irfft(power.astype(float)), strict=True):
        np.testing.assert_allclose(a[1:], -scipy.linalg.solve_toeplitz(r[:12], r[1:13]), atol=1e-5)


def test_lpcc_is_the_cepstrum_of_the_all_pole_spectrum(power):
    a = lpc(power, order=12)
    truth = np.fft.irfft(np.log(np.abs(np.fft.rfft(a, 8192)) ** -2))[:, 1:13]
    np.testing.assert_allclose(lpcc(a), truth, atol=1e-6)


def test_formants_are_the_sharp_roots_that_numpy_finds(power):
    found = formants(power, framing=plan_frames(sr=8000))
    for row, a in zip(found, lpc(power, order=10), strict=True):
        z = np.roots(a)
        f, width = np.angle(z) * 4000 / np.pi, -np.log(np.abs(z)) * 8000 / np.pi
        truth = np.sort(f[(f > 90) & (f < 3950) & (width < 700)])
        np.testing.assert_allclose(row[~np.isnan(row)], truth, atol=0.01)


def test_acoustic_has_twelve_groups_and_describes_the_units_alone():
    tone = np.sin(2 * np.pi * 440 * np.arange(16000) / 8000)
    y = np.pad(tone, 16000) + np.random.default_rng(0).normal(0, 1e-4, 48000)
    row = extract(y, sr=8000, features="acoustic")
    assert set(feature_groups(row.index)) == {
        *("magnitude", "average", "variance", "zcr", "bandwidth", "peak", "valley"),
        *("pitch", "formant", "lpcc", "mfcc", "mfcc_delta"),
    }
    truth = {"magnitude": 2 / np.pi, "variance": 0.5, "zcr": 880, "pitch": 440}
    for name, value in truth.items():
        assert row[f"{name}_mean"] == pytest.approx(value, rel=0.06)
    assert abs(row["average_mean"]) < 0.01 and row["peak_mean"] > row["valley_mean"] + 30
    assert np.isnan(row["formant6_mean"])


def test_bandwidth_spans_the_strong_components():
    y = np.sin(2 * np.pi * np.outer(np.arange(8000) / 8000, [1000, 2500])).sum(axis=1)
    assert 1500 < extract(y, sr=8000, features="acoustic")["bandwidth_mean"] < 1650
