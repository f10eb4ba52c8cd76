"""Spectra, filter banks and cepstra against numpy, librosa and the gammatone package."""

import librosa
import numpy as np
import pytest
import scipy.fft
from gammatone.fftweight import fft_weights
from gammatone.filters import erb_space

from helpers.errors import InputError
from helpers.features.banks import filter_bank
from helpers.features.cepstra import cepstra, delta, mfcc_frames
from helpers.features.sets import extract, feature_groups
from helpers.features.spectrum import Framing, plan_frames, power_spectrogram
from helpers.preprocessing.basic import frame, normalise, preemphasise


def noise(n, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.standard_normal(n) * np.linspace(0.05, 1, n) + 0.3).astype(np.float32)


@pytest.mark.parametrize("seed", range(24))
def test_spectrogram_equals_numpy_for_any_framing(seed):
    rng = np.random.default_rng(seed)
    n_fft = 2 ** (2 + seed // 2)
    length = int(rng.integers(max(4, n_fft // 3), n_fft + 1))
    hop = int(rng.integers(length // 4, length + 1))
    y = noise(length + hop * int(rng.integers(0, 2 + 200_000 // n_fft)), seed)
    frames = frame(preemphasise(normalise(y)), length=length, hop=hop).astype(float)
    truth = np.abs(np.fft.rfft(frames * np.hamming(length + 1)[:-1], n_fft)) ** 2
    found = power_spectrogram(y, framing=Framing(8000, length, hop, n_fft), emphasis=0.97)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, truth, atol=1e-5 * truth.max())


def librosa_power(y, framing):
    """librosa centres a short window in the FFT; padding the signal lines the frames up."""
    _, length, hop, n_fft = framing
    left = (n_fft - length) // 2
    y = np.pad(preemphasise(normalise(y)), (left, n_fft - length - left))
    options = {"win_length": length, "hop_length": hop, "window": "hamming", "center": False}
    return np.abs(librosa.stft(y, n_fft=n_fft, **options)) ** 2


@pytest.mark.parametrize(("sr", "n_fft"), [(8000, 128), (16000, 256), (44100, 512)])
def test_mfcc_and_deltas_are_within_a_thousandth_of_a_decibel_of_librosa(sr, n_fft):
    y, framing = noise(sr // 2), plan_frames(sr=sr, frame_ms=10, overlap=0.3, n_fft=n_fft)
    mel = librosa.filters.mel(sr=sr, n_fft=n_fft, n_mels=13, htk=True, norm=None)
    levels = librosa.power_to_db(mel @ librosa_power(y, framing), top_db=None)
    truth = [librosa.feature.mfcc(S=levels, n_mfcc=13)]
    for _ in range(2):
        truth.append(librosa.feature.delta(truth[-1], width=5, mode="nearest"))
    found = extract(y, sr=sr, features="cepstral-frames")["frames"]
    np.testing.assert_allclose(found[:, :39], np.vstack(truth).T, atol=1e-3)


@pytest.mark.parametrize("sr", [16000, 44100])
def test_gammatone_bank_is_within_3_percent_of_the_package(sr):
    bank = filter_bank("erb", framing=plan_frames(sr=sr, n_fft=8192), n_filters=32)
    np.testing.assert_allclose(bank.centres, erb_space(50, sr / 2, 32)[::-1], rtol=1e-5)
    truth, _ = fft_weights(8192, sr, 32, 1, 50, sr / 2, 4097)
    # The package's digital filter folds over at half the sample rate, which bends the top band
    # and lifts the last tenth of the spectrum.
    np.testing.assert_allclose(np.sqrt(bank.weights.T[:-1, :3686]), truth[:-1, :3686], atol=0.03)


def test_gfcc_is_within_a_decibel_of_the_package_bank():
    y, framing = noise(8000), plan_frames(sr=16000, frame_ms=10, overlap=0.3)
    weights, _ = fft_weights(256, 16000, 13, 1, 50, 8000, 129)
    truth = scipy.fft.dct(10 * np.log10(weights**2 @ librosa_power(y, framing)).T, norm="ortho")
    np.testing.assert_allclose(cepstra(y, sr=16000)[:, 1].mean(axis=0), truth.mean(axis=0), atol=1)


def test_low_gammatone_bands_hear_their_own_tone():
    framing = plan_frames(sr=44100, frame_ms=200)
    bank = filter_bank("erb", framing=framing, n_filters=44)
    assert (np.diff(bank.centres) > 0).all() and bank.centres[3] < 200
    for band in range(4):
        tone = np.sin(2 * np.pi * bank.centres[band] * np.arange(44100) / 44100)
        power = power_spectrogram(tone, framing=framing, bank=bank.weights)
        assert (power.argmax(axis=1) == band).all()
        assert power[-1, band] == pytest.approx(power[0, band], rel=0.01)


def test_bark_centres_are_evenly_spaced_on_zwickers_scale():
    f = filter_bank("bark", framing=plan_frames(sr=12000), n_filters=18).centres
    steps = np.diff(13 * np.arctan(0.00076 * f) + 3.5 * np.arctan((f / 7500) ** 2))
    np.testing.assert_allclose(steps, steps.mean(), rtol=0.25)


@pytest.mark.parametrize("n_frames", [1, 2, 3, 7, 8, 9, 10, 300])
def test_cepstral_is_the_mean_of_its_frames(n_frames):
    y = noise(80 + 56 * (n_frames - 1))
    frames = extract(y, sr=8000, features="cepstral-frames")["frames"]
    assert frames.shape == (n_frames, 78) and frames.dtype == np.float32
    np.testing.assert_allclose(extract(y, sr=8000), frames.mean(axis=0), atol=1e-3)


def test_delta_of_a_ramp_is_its_slope():
    np.testing.assert_allclose(delta(3.0 * np.arange(9))[2:-2], 3)


@pytest.mark.parametrize(("frame_ms", "n_frames"), [(25, 79), (16, 124)])
def test_sahaks_frame_counts(frame_ms, n_frames):
    row = extract(noise(8000), sr=8000, features="mfcc-frames", frame_ms=frame_ms)
    assert feature_groups(row.index) == [f"mfcc{i}" for i in range(10) for _ in range(n_frames)]


@pytest.mark.parametrize("sr", [4000, 8000])
def test_one_call_holds_all_121_sets(sr):
    y = noise(sr)
    grid, names = mfcc_frames(y, sr=sr, n_coefficients=20, n_filters=range(20, 31))
    assert len(set(names)) == len(grid)
    for n in range(20, 31):
        one, _ = mfcc_frames(y, sr=sr, n_coefficients=n - 10, n_filters=n)
        np.testing.assert_allclose(
            grid.reshape(11, 20, -1)[n - 20, : n - 10].ravel(), one, atol=1e-3
        )


def test_mfcc_frames_equal_librosa_on_the_loudest_second():
    y = noise(24000)
    mel = librosa.filters.mel(sr=8000, n_fft=256, n_mels=20, htk=True, norm=None)
    power = mel @ librosa_power(y[-8000:], plan_frames(sr=8000))
    truth = librosa.feature.mfcc(S=librosa.power_to_db(power, top_db=None), n_mfcc=10)
    np.testing.assert_allclose(mfcc_frames(y, sr=8000)[0], truth.ravel(), atol=1e-3)


@pytest.mark.parametrize("sr", [4000, 11025, 192000])
@pytest.mark.parametrize("n_filters", [13, 30])
def test_default_fft_leaves_no_band_empty(sr, n_filters):
    level = cepstra(noise(sr // 10), sr=sr, n_filters=n_filters, n_coefficients=n_filters)
    assert scipy.fft.idct(level, norm="ortho").mean(axis=0).min() > -70


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"n_filters": 120, "n_fft": 128}, "fewer filters or a larger n_fft"),
        ({"n_fft": 64}, "holds a frame of 80"),
        ({"n_fft": 100}, "power of two"),
        ({"fmax": 5000}, "half the sample rate"),
        ({"n_coefficients": 14}, "Change n_coefficients"),
        ({"n_filters": 0}, "1 or more"),
        ({"frame_ms": 0}, "Raise frame_ms"),
        ({"overlap": 1}, "below 1"),
    ],
)
def test_bad_settings_say_what_to_change(options, advice):
    with pytest.raises(InputError, match=advice):
        extract(noise(8000), sr=8000, **options)
