"""Drop the rows of a table of recordings that cannot be used, and group the rest."""

import pandas as pd

from helpers.errors import InputError
from helpers.recordings.copies import near_copies
from helpers.recordings.inspection import conflicting, inspect, sound_ids
from helpers.recordings.subjects import link_subjects


def clean(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Drop unreadable files, unlabelled rows, copies whose labels conflict, and repeated copies.

    Near-copies are kept, and their subjects share a ``group``.

    Returns
    -------
    kept : DataFrame
        The rest, with the facts from `inspect` and the ``group`` from `link_subjects`, which is
        worked out before anything is dropped.
    skipped : DataFrame
        ``path`` and ``reason`` for each dropped row.

    Examples
    --------
    >>> from helpers.corpora.simulated import simulate
    >>> table = simulate(subjects=2, recordings=2)
    >>> kept, skipped = clean(pd.concat([table, table[:1]]))
    >>> len(kept), skipped.reason.tolist()
    (4, ['a copy of another recording'])
    """
    table = inspect(require_keys(table))
    return sift(table, near_copies(table))


def require_keys(table: pd.DataFrame) -> pd.DataFrame:
    """The table, numbered from 0, if it has the three columns that every study needs."""
    if missing := {"path", "subject", "label"} - set(table):
        raise InputError(f"A table of recordings needs these columns too: {sorted(missing)}.")
    return table.reset_index(drop=True)


def sift(table: pd.DataFrame, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`clean`, for a table that has been inspected and whose `near_copies` are ``pairs``."""
    table = table.assign(group=link_subjects(table, pairs))
    reason = table.pop("fault")
    sound, label = sound_ids(table), table["label"]
    for drop, why in [
        (label.isna(), "no label"),
        (conflicting(table), "identical audio has another label"),
        (sound.where(label.notna()).duplicated(), "a copy of another recording"),
    ]:
        reason = reason.mask(drop & (reason == ""), why)
    skipped = pd.DataFrame({"path": table["path"], "reason": reason})[reason != ""]
    kept = table[reason == ""].astype({"sample_rate": int})
    return kept.reset_index(drop=True), skipped.reset_index(drop=True)
