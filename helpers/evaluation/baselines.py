"""The classifier that never hears the subject. Chapter 6 teaches why every score needs one."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from helpers.evaluation.covariates import bin_numbers, binnings
from helpers.folds import subject_codes

Floats = NDArray[np.float64]

#: The size of a quantity's terms for its bins, beside that of its slope. Three sets of bins
#: overlap.
BENDS = 0.4


class CovariateModel(ClassifierMixin, BaseEstimator):
    """Logistic regression on the `readings` of covariates, each trusted as far as it has earned.

    A code gets a term for each of its values. A quantity gets a slope on its rank, and a term for
    each of its halves, thirds and tenths, so risk may bend. Each block of terms is scaled by the
    evidence for it in the training rows, so a few telling columns are not drowned by many idle
    ones. Each subject counts once, and the probabilities are for equally common classes.

    Parameters
    ----------
    codes
        For each column of ``X``, whether it is a code.
    """

    def __init__(self, codes: Sequence[bool]) -> None:
        self.codes = codes

    def fit(self, X: Floats, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on ``X`` (n, readings), in which NaN is a value of its own."""
        self.classes_, label = np.unique(y, return_inverse=True)
        subject = subject_codes(groups, len(label))
        weight = 1 / np.bincount(subject)[subject]
        self.edges_ = [binnings(x, code=code) for x, code in zip(X.T, self.codes, strict=True)]
        self.sorted_ = [np.sort(x[np.isfinite(x)]) for x in X.T]

        blocks = self._blocks(X)
        self.scales_ = [_spread(*block, label, weight) for block in blocks]
        balance = weight.sum() / len(self.classes_) / np.bincount(label, weight)
        self.model_ = LogisticRegression(max_iter=1000)
        self.model_.fit(self._design(blocks), label, sample_weight=weight * balance[label])
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """One probability per class."""
        return self.model_.predict_proba(self._design(self._blocks(X)))

    def _blocks(self, X: Floats) -> list[tuple[NDArray[np.intp], Floats, int]]:
        """Each block of terms: the one term that each row has, its size, and how many there are."""
        blocks = []
        for x, code, cuts, known in zip(X.T, self.codes, self.edges_, self.sorted_, strict=True):
            size = np.full(len(x), 1.0 if code else BENDS)
            blocks += [(bin_numbers(x, edges, code=code), size, len(edges) + 2) for edges in cuts]
            if not code and len(known):
                rank = (known.searchsorted(x) + known.searchsorted(x, "right")) / (2 * len(known))
                slope = np.where(np.isfinite(x), (rank - 0.5) * np.sqrt(12), 0)
                blocks.append((np.zeros(len(x), np.intp), slope, 1))
        return blocks

    def _design(self, blocks: list[tuple[NDArray[np.intp], Floats, int]]) -> sparse.csr_array:
        terms, sizes, counts = map(np.array, zip(*blocks, strict=True))
        places = terms.T + np.cumsum(counts) - counts
        rows = np.arange(len(places) + 1) * len(blocks)
        entries = (sizes.T * self.scales_).ravel(), places.ravel(), rows
        return sparse.csr_array(entries, shape=(len(places), counts.sum()))


def _spread(term: NDArray, size: Floats, count: int, label: NDArray, weight: Floats) -> float:
    """How far a block moves the log-odds, from the part of its χ² that chance does not explain."""
    share = np.bincount(label, weight) / weight.sum()
    surprise = np.zeros((count, len(share)))
    np.add.at(surprise, term, (weight * size)[:, None] * (np.eye(len(share))[label] - share))
    mass = np.bincount(term, weight * size**2, count)
    chi2 = (surprise[mass > 0] ** 2 / np.outer(mass[mass > 0], share)).sum()
    freedom = max(int((mass > 0).sum()) - 1, 1) * (len(share) - 1)
    noise = np.sqrt(2 * freedom)
    excess = noise * np.logaddexp(0, (chi2 - freedom) / noise - 2)  # small within two deviations
    return float(np.sqrt(4 * excess / weight.sum()))
