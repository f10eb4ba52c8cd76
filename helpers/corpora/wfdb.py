"""PhysioNet's WFDB records as WAV files, so that a table's paths are ordinary audio."""

import re
from pathlib import Path

import numpy as np

from helpers.cache import code_digest, remember_folder


def as_wav(folder: Path) -> Path:
    """A folder beside ``folder`` with a float WAV of each one-channel, 32-bit record in it."""

    def convert(target: Path) -> None:
        import soundfile

        for header in folder.glob("[!.]*.hea"):
            record, signal = map(str.split, header.read_text(encoding="ascii").splitlines()[:2])
            gain, baseline = map(float, re.split(r"[()]", signal[2])[:2])
            y = (np.fromfile(header.with_suffix(".dat"), "<i4") - baseline) / gain
            soundfile.write(target / f"{header.stem}.wav", y, int(record[2]), "FLOAT")

    return remember_folder(folder.with_name(f"{folder.name}-{code_digest(__name__)[:8]}"), convert)
