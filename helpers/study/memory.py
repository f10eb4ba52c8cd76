"""Whom a model has heard, so that a later test can tell which of its people are new."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from helpers.recordings.copies import fingerprints
from helpers.recordings.fingerprints import BITS, RATE, close_pairs
from helpers.recordings.inspection import inspect
from helpers.recordings.subjects import people


class Memory(NamedTuple):
    """The training subjects, and their clips' digests, spans and fingerprints. No audio."""

    subjects: np.ndarray
    digests: np.ndarray
    spans: np.ndarray
    clip: np.ndarray  # for each fingerprint, its clip,
    peaks: np.ndarray  # its place in that,
    bits: np.ndarray  # and its bits

    @classmethod
    def of(cls, table: pd.DataFrame, training: pd.DataFrame) -> Self:
        """The memory of the ``training`` rows of an inspected ``table``."""
        clips, clip, peaks, bits = fingerprints(table)
        ours = clips["path"].isin(training["path"]) & clips["subject"].isin(training["subject"])
        heard, number = ours.to_numpy()[clip], ours.cumsum().to_numpy() - 1
        return cls(
            np.array(training["subject"].unique(), str),
            np.array(clips["digest"][ours], str),
            clips.loc[ours, ["start", "end"]].to_numpy(),
            *(number[clip[heard]], peaks[heard], bits[heard]),
        )

    def write(self, folder: Path) -> None:
        """Store it in a study's folder."""
        np.savez(folder / "training.npz", **self._asdict())

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """A study's memory. For format 1, it is made from the files that the study lists."""
        if (folder / "training.npz").is_file():
            with np.load(folder / "training.npz", allow_pickle=False) as arrays:
                return cls(**arrays)
        if not (folder / "predictions.csv").is_file():
            return None
        listed = inspect(pd.read_csv(folder / "predictions.csv", dtype=str, na_filter=False))
        return cls.of(listed, listed) if (listed["fault"] == "").any() else None

    def has_name(self, subjects: pd.Series) -> pd.Series:
        """Whether each subject has the id of a training subject."""
        names = people(pd.Series([*self.subjects.tolist(), *subjects]))
        known, new = names[: len(self.subjects)], names[len(self.subjects) :]
        return new.isin(known).set_axis(subjects.index)

    def has_heard(self, table: pd.DataFrame) -> set[str]:
        """The subjects of an inspected table who share a sound with the training recordings."""
        clips, clip, peaks, bits = fingerprints(table)
        known = pd.DataFrame(self.spans, columns=["first", "last"]).assign(digest=self.digests)
        same = clips.merge(known, on="digest").query("start < last and first < end")

        # With no waveform to confirm a match, it takes one very close fingerprint, or two close
        # ones at the same offset.
        n = len(self.bits)
        pairs = close_pairs(np.vstack([self.bits, bits]), np.repeat([0, 1], [n, len(bits)]))
        pairs = np.unique(np.c_[np.sort(pairs[:, :2]), pairs[:, 2]], axis=0)
        old, new = pairs[:, 0], pairs[:, 1] - n
        offset = np.round((peaks[new] - self.peaks[old]) / (RATE / 10))
        votes = pd.Series(1 + (pairs[:, 2] <= 0.2 * BITS))
        total = votes.groupby([clip[new], self.clip[old], offset]).transform("sum").to_numpy()
        return {*same["subject"], *clips["subject"].iloc[clip[new][total >= 2]]}
