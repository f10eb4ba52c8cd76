"""The one place where a score gets its 95% confidence interval. Chapter 6 measures its coverage.

A cross-validated score varies for two reasons: other people might have been tested, and other
people might have trained the models. Resampling subjects shows only the first.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from helpers.evaluation.metrics import Floats, Score

DRAWS = 1000


class Estimate(NamedTuple):
    """Measures (along the last axis) and all that their intervals are made from.

    Attributes
    ----------
    value, draws, deals
        The measures; their values in each resample of subjects; and in each deal of the folds.
    folds
        How many folds a deal has. It is 1 if no tested subject trained any model.
    guess
        The variance of training to expect before any deals are compared, as a share of that of
        testing. See `training_share`.
    """

    value: Floats
    draws: Floats
    deals: Floats
    folds: int
    subjects: int
    guess: float = 1.0

    def minus(self, other: Self) -> "Estimate":
        """The paired difference from an estimate on the same subjects."""
        both = min(len(self.deals), len(other.deals))
        deals = self.deals[:both] - other.deals[:both]
        folds = max(self.folds, other.folds)
        value, draws = self.value - other.value, self.draws - other.draws
        return Estimate(value, draws, deals, folds, self.subjects, max(self.guess, other.guess))

    def variance(self, k: int) -> float:
        """The variance of measure ``k``: that of testing plus that of training.

        Training adds (folds − 1) / 2 times the variance between deals. The ``guess`` counts as one
        more deal, so it stands alone where there is a single deal, and steadies an estimate from
        few.
        """
        draws, deals = (x[np.isfinite(x)] for x in (self.draws[:, k], self.deals[:, k]))
        if not len(draws):
            return np.nan
        if self.folds == 1:
            return draws.var()
        between = (self.folds - 1) / 2 * ((deals - deals.mean()) ** 2).sum() if len(deals) else 0
        return draws.var() + (self.guess * draws.var() + between) / max(len(deals), 1)

    def interval(
        self, k: int, *, share: bool, trials: int | None = None, limit: float = np.inf
    ) -> Score:
        """Measure ``k`` with its interval: within 0 to 1 for a ``share``, otherwise ±``limit``.

        A share of exactly 0 or 1 has no variance, and is taken to rest on ``trials`` or all
        subjects.
        """
        value, variance = float(self.value[k]), self.variance(k)
        t = stdtrit(max(self.subjects - 1, 1), 0.975)
        if not share:
            low, high = np.clip(value + t * np.sqrt(variance) * np.array([-1, 1]), -limit, limit)
            return Score(value, float(low), float(high))
        # Wilson's interval, for as many independent trials as would give this variance.
        spread = value * (1 - value)
        c = t**2 * (1 / (trials or self.subjects) if spread < 1e-12 else variance / spread)
        centre, half = value + c / 2, np.sqrt(c * max(spread, 0) + c**2 / 4)
        low, high = np.clip((centre + np.array([-half, half])) / (1 + c), 0, 1)
        return Score(value, float(min(low, value)), float(max(high, value)))


def training_share(auc: float, draws: Floats, subjects: int) -> float:
    """The variance of training that goes with this AUC, as a share of that of testing.

    With no signal, each subject sways the score as much by training the other folds as by being
    tested, so the share is 1. It fades as the AUC stands more standard errors clear of chance. It
    is also less with few subjects, whose small folds already inflate the variance over resamples.
    """
    draws = draws[np.isfinite(draws)]
    noise = 25 * draws.var() if len(draws) else 0.0  # the share is a half at five standard errors
    return float(noise / (noise + (auc - 0.5) ** 2) * subjects / (subjects + 30)) if noise else 0.0


def estimate(
    statistic: Callable[[Floats], Floats], subject: NDArray[np.intp], deal: NDArray, folds: int
) -> Estimate:
    """Apply ``statistic``, from weights (draws, n) to measures, to resamples and to each deal.

    ``subject`` (numbered from 0) and ``deal`` say where each of the n predictions comes from.
    """
    n, rng = int(subject.max(initial=0)) + 1, np.random.default_rng(0)
    block = DRAWS if n <= 250 else 250 if n <= 2000 else 50  # draws held in memory at once
    draws = []
    for _ in range(DRAWS // block):
        drawn = rng.integers(n, size=(block, n)) + n * np.arange(block)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=block * n).reshape(block, n)
        draws.append(statistic(counts.astype(float)[:, subject]))
    whole = statistic(np.vstack([np.ones(len(deal)), deal == np.unique(deal)[:, None]]))
    return Estimate(whole[0], np.concatenate(draws), whole[1:], folds, n)
