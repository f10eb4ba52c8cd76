"""Who is who: one person under two spellings, and subjects who share a sound."""

import re
import unicodedata

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.recordings.inspection import sound_ids


def _plain(subject: object) -> str:
    text = unicodedata.normalize("NFKC", str(subject)).casefold()
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")  # invisible characters
    text = re.sub(r"^(\d+)[.,]0+$", r"\1", text.strip())
    text = "".join(" " if unicodedata.category(c)[0] in "PZC" else c for c in text)
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(text.split())) or str(subject)


def people(subjects: pd.Series) -> pd.Series:
    """Each subject under the first of its spellings.

    Case, spacing, punctuation and a spreadsheet's ``.0`` do not count. Leading zeros do, and so
    does a break between two numbers.

    Examples
    --------
    >>> people(pd.Series(["P01", "p-01", "1", "1.0", "007", "7", "1-11", "11-1"])).tolist()
    ['P01', 'P01', '1', '1', '007', '7', '1-11', '11-1']
    """
    subject, names = pd.factorize(subjects, sort=True)
    if (subject < 0).any():
        raise InputError(f"Row {subjects.index[subject < 0][0]} has no subject. Give each row one.")
    first = pd.Series(names).groupby(np.array([*map(_plain, names)], object)).transform("first")
    return first.iloc[subject].set_axis(subjects.index)


def link_subjects(table: pd.DataFrame, pairs: pd.DataFrame | None = None) -> pd.Series:
    """Name each row's group: the subjects that must stay on one side of every split.

    Subjects are joined, through any chain, where they are spellings of one name, share a ``digest``
    or an earlier ``group``, or are among the ``pairs`` from `near_copies`. Different stretches of a
    file that has no copy do not join their subjects. A group takes the name of its first subject in
    sorted order.

    Examples
    --------
    >>> table = pd.DataFrame({"subject": list("abbc"), "digest": list("xxyz")})
    >>> link_subjects(table).tolist()
    ['a', 'a', 'a', 'c']
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if table.empty:
        raise InputError("The table has no recordings.")
    subject, names = pd.factorize(table["subject"], sort=True)
    links = [people(table["subject"])]
    if "group" in table:
        links.append(table["group"])
    if "digest" in table:
        links.append(sound_ids(table))
        if "path" in table:
            copied = table.groupby("digest")["path"].transform("nunique") > 1
            links.append(table["digest"].where(copied & (table["digest"] != "")))
    edges = []
    for link in links:  # each row joins its subject to the first subject that has the same value
        value = pd.factorize(link)[0]
        first = pd.Series(subject).groupby(value).transform("first")
        edges.append(np.c_[subject, first][value >= 0])
    if pairs is not None:
        edges.append(np.c_[tuple(names.get_indexer(pairs[s]) for s in ("subject", "twin_subject"))])
    ends = np.concatenate(edges)
    graph = coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(names),) * 2)
    component = connected_components(graph, directed=False)[1]
    leader = np.unique(component, return_index=True)[1]
    return pd.Series(names[leader[component[subject]]], index=table.index, name="group")
