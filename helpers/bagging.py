"""Bootstrap samples of subjects, for the forests of chapter 9 and the ensembles of chapter 12."""

import numpy as np
from numpy.typing import NDArray


def draw_subjects(
    label: NDArray[np.intp], subject: NDArray[np.intp], *, bags: int, rng: np.random.Generator
) -> NDArray[np.uint8]:
    """How often each bootstrap sample, or bag, holds each row. Zero means out of bag.

    Subjects are drawn with replacement and bring all their rows. Each class is drawn apart, so
    that a rare one is in every bag; a subject with several labels counts under the rarest.

    Parameters
    ----------
    label, subject : (n_rows,) codes numbered from 0

    Returns
    -------
    (bags, n_rows) counts

    Examples
    --------
    >>> label, subject = np.array([0, 0, 0, 1]), np.array([0, 0, 1, 2])
    >>> draw_subjects(label, subject, bags=2, rng=np.random.default_rng(0)).tolist()
    [[0, 0, 2, 1], [1, 1, 1, 1]]
    """
    has = np.zeros((subject.max() + 1, label.max() + 1), bool)
    has[subject, label] = True
    stratum = np.where(has, has.sum(axis=0), np.inf).argmin(axis=1)
    counts = np.zeros((bags, len(has)), np.uint8)
    for k in np.unique(stratum):
        pool = np.flatnonzero(stratum == k)
        drawn = rng.integers(len(pool), size=(bags, len(pool)))
        drawn += len(pool) * np.arange(bags)[:, None]
        counts[:, pool] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return np.ascontiguousarray(counts[:, subject])
