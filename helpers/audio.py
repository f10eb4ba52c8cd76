"""Read a recording in any common format, as mono float32. Taught in chapter 1."""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from helpers.cache import code_digest, file_digest, remember
from helpers.errors import AudioError, InputError

__all__ = ["load_audio", "probe", "resample"]

Signal = NDArray[np.float32]
PathLike = str | os.PathLike[str]

#: The shortest frame of any feature set, and the longest recording that is read, in seconds.
MIN_SECONDS, MAX_SECONDS = 0.01, 6 * 3600
#: The sample rates that are read, in Hz.
MIN_RATE, MAX_RATE = 1_000, 384_000

SUFFIXES = frozenset(
    {".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph"}
    | {".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".amr", ".wma", ".weba", ".mka"}
    | {".3gp", ".3gpp", ".3ga", ".3g2", ".webm", ".mp4", ".m4v", ".mov", ".mkv", ".avi", ".wmv"}
)

# Only containers that hold their own sound. With no playlist format and no protocol allowed,
# FFmpeg cannot be led to another file or address.
_OPEN_OPTIONS = {
    "format_whitelist": "wav,w64,flac,aiff,au,caf,nistsphere,mp3,ogg,aac,amr,asf,"
    "mov,matroska,avi,mpeg,mpegts,flv",
    "protocol_whitelist": "none",
    # Left alone, FFmpeg spends most of a WAV file's time searching its samples for other codecs.
    "max_probe_packets": "1",
    "max_size": "16384",
}
_BLOCK = 1 << 18
_TOO_LONG = "longer than six hours; cut it into shorter files"


class AudioInfo(NamedTuple):
    """What a file holds. Equal sound has an equal ``digest``, whatever its tags or container."""

    sample_rate: int
    seconds: float
    codec: str
    digest: str


def load_audio(path: PathLike, *, sr: int | None = None) -> tuple[Signal, int]:
    """Read a recording, or the sound track of a video.

    The content decides the format, not the name. Channels are averaged. Decoding, mixing and
    resampling go block by block, so little memory is needed beyond the result.

    Parameters
    ----------
    path
        A local file.
    sr
        The rate to resample to, in Hz. By default the file's own rate is kept.

    Returns
    -------
    y : float32 array of shape (n_samples,)
        Full scale is ±1.
    sr : int

    Raises
    ------
    AudioError
        The file is missing, empty, damaged, silent, not audio, under 10 ms or over six hours.

    Examples
    --------
    >>> import soundfile, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     soundfile.write(f"{folder}/tone.flac", 0.5 * np.sin(np.arange(8000)), 8000)
    ...     y, sr = load_audio(f"{folder}/tone.flac", sr=4000)
    >>> y.shape, sr
    ((4000,), 4000)
    """
    samples = bytearray()  # grows in place; joining a list of blocks would need twice the room
    for block, rate, _ in _decode(path, sr):
        samples += block.data
        sr = rate
    assert sr is not None
    return np.frombuffer(samples, dtype=np.float32), sr


def probe(path: PathLike) -> AudioInfo:
    """Check a whole file as `load_audio` would, and describe it. Cached by the file's content."""
    with _faults(path):
        large = Path(path).stat().st_size > 50_000_000
        with _open(path) if large else nullcontext():  # refuse a huge file before hashing it
            key = file_digest(path)
    return remember("probes", (key, code_digest(__name__)), lambda: _describe(path), wait=False)


def _describe(path: PathLike) -> AudioInfo:
    digest, count = hashlib.sha256(), 0
    for block, rate, codec in _decode(path, None):
        digest.update(block.data)
        count += len(block)
        info = AudioInfo(rate, count / rate, codec, digest="")
    digest.update(str(info.sample_rate).encode())
    return info._replace(digest=digest.hexdigest())


def resample(y: NDArray[np.floating], *, sr: int, to: int) -> Signal:
    """Change the sample rate from ``sr`` to ``to`` Hz, removing what the new rate cannot hold."""
    _check_rate(sr)
    _check_rate(to)
    y32 = np.ascontiguousarray(y, dtype=np.float32)
    return y32 if sr == to else soxr.resample(y32, sr, to)


def is_audio_file(path: PathLike) -> bool:
    """Whether the name is a recording's, and not a document's or an operating system's litter."""
    name = PurePath(path)
    litter = name.name.startswith(".") or "__MACOSX" in name.parts
    return name.suffix.lower() in SUFFIXES and not litter


def _check_rate(sr: float) -> None:
    if not MIN_RATE <= sr <= MAX_RATE:
        raise InputError(f"a sample rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {sr}")


@contextmanager
def _faults(path: PathLike) -> Iterator[None]:
    """Refuse what cannot be a recording, and turn what reading it raises into an AudioError."""
    import av

    try:
        if not Path(path).is_file():
            raise AudioError("not a file" if Path(path).exists() else "no such file", path)
        if Path(path).stat().st_size == 0:
            raise AudioError("empty file", path)
        yield
    except av.FFmpegError as error:
        raise AudioError("not audio, or damaged: it cannot be decoded", path) from error
    except OSError as error:
        raise AudioError(f"cannot be read ({error.strerror})", path) from error


@contextmanager
def _open(path: PathLike) -> Iterator[Any]:
    """The file's first audio stream."""
    import av

    options: dict[str, Any] = {"container_options": dict(_OPEN_OPTIONS)}
    if int(av.__version__.split(".")[0]) < 19:  # the newest for Python 3.11; it trips on odd tags
        options["metadata_errors"] = "ignore"
    with _faults(path), open(path, "rb") as file, av.open(file, "r", **options) as container:
        if not container.streams.audio:
            raise AudioError("no sound track", path)
        if (container.duration or 0) > MAX_SECONDS * av.time_base:
            raise AudioError(_TOO_LONG, path)
        yield container.streams.audio[0]


def _decode(path: PathLike, sr: int | None) -> Iterator[tuple[Signal, int, str]]:
    """Checked mono blocks, each with its rate (``sr``, or the file's first) and its codec."""
    if sr is not None:
        _check_rate(sr)
    seconds, low, high = 0.0, np.inf, -np.inf
    with _open(path) as stream:
        # Files that were joined end to end can change rate or channels part of the way through.
        for (rate, *_), frames in itertools.groupby(_frames(stream, path), key=_form):
            if not MIN_RATE <= rate <= MAX_RATE:
                raise AudioError(f"unusable sample rate of {rate} Hz", path)
            sr, codec = int(sr or rate), stream.codec_context.codec.canonical_name
            resampler = None if rate == sr else soxr.ResampleStream(rate, sr, 1)
            for block in _mono_blocks(frames):
                seconds += len(block) / rate
                low, high = np.minimum(low, block.min()), np.maximum(high, block.max())
                if not np.isfinite([low, high]).all():
                    raise AudioError("holds NaN or infinite samples", path)
                if seconds > MAX_SECONDS:
                    raise AudioError(_TOO_LONG, path)
                yield (resampler.resample_chunk(block) if resampler else block), sr, codec
            if resampler:
                yield resampler.resample_chunk(np.empty(0, np.float32), last=True), sr, codec
    if seconds == 0:
        raise AudioError("no audio samples, only a header", path)
    if seconds < MIN_SECONDS:
        raise AudioError(f"too short: {1000 * seconds:.1f} ms is less than one frame", path)
    if low == high:
        raise AudioError(f"silent: every sample is {'the same' if low else 'zero'}", path)


def _form(frame: Any) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _frames(stream: Any, path: PathLike) -> Iterator[Any]:
    """Decoded frames. A stray tag or a cut-off end spoils a packet or two; more is damage."""
    import av

    good = bad = 0
    for packet in stream.container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad += 1
        else:
            good += len(frames)
            yield from frames
    if bad > min(good, max(2, good // 100)):
        raise AudioError(f"not audio, or damaged: {bad} packets cannot be decoded", path)


def _mono_blocks(frames: Iterable[Any]) -> Iterator[Signal]:
    """Join a decoder's small frames into large blocks, so that numpy is called seldom."""
    import av

    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= _BLOCK:
            yield _mono(queue.read())
    if queue.samples:
        yield _mono(queue.read())


def _mono(frame: Any) -> Signal:
    if frame.layout.nb_channels >= 8 and frame.format.is_planar:  # PyAV miscounts so many planes
        import av

        (frame,) = av.AudioResampler(frame.format.packed).resample(frame)
    samples = frame.to_ndarray()
    channels = samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T
    with np.errstate(over="ignore", invalid="ignore"):  # the caller reports what is not finite
        y = channels[0].astype(np.float32)
        for channel in channels[1:]:
            y += channel
    full_scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * samples.itemsize - 1)
    y *= 1 / (full_scale * len(channels))
    return y - 1 if samples.dtype.kind == "u" else y
