"""Chang's grouped support vector network: bagged SVMs, each with its own search (chapter 12)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from helpers.bagging import draw_subjects
from helpers.errors import InputError
from helpers.folds import labels_and_subjects
from helpers.models.svm import BLOCK, check_kernel_fits, margins, rbf, squared_distances, svm_path
from helpers.parallel import progress

Floats = NDArray[np.float64]

STACK = {"objective": "multi:softprob", "max_depth": 2, "eta": 0.05, "min_child_weight": 5}
STACK_ROUNDS = 30


class GroupedSVM(ClassifierMixin, BaseEstimator):
    """RBF SVMs on bootstrap samples of subjects, joined by a vote or by XGBoost (chapter 12).

    Each member takes the C and γ with the best balanced accuracy on the subjects that it never
    drew. All members share one distance matrix, and one kernel for each γ. Classes count equally.
    Standardise the columns first.

    Parameters
    ----------
    members : int
    C : sequence of float
    gamma : sequence of float
        In units of 1/d for d columns: the kernel is exp(−γ · mean squared difference). So 1 is the
        usual default, whatever the number of standardised columns.
    combine : {"stack", "vote"}
        ``"vote"``: each member names a class, and counts by its accuracy. ``"stack"``: XGBoost
        corrects the members' mean margins. It learns from the mean over the members that never
        drew a row's subject, which estimates what the whole ensemble gives for a new subject.

    Attributes
    ----------
    C_, gamma_, accuracy_ : (members,) each member's choice, and its out-of-bag balanced accuracy
    oob_margins_ : (n_rows, n_classes)
        What the stack learns from; NaN where every member drew the subject. For each subject, each
        member uses the C and γ that it would have chosen without that subject.

    Examples
    --------
    >>> X, y = np.linspace(-2, 2, 40).reshape(-1, 1), np.repeat(["low", "high"], 20)
    >>> GroupedSVM(members=5).fit(X, y, groups=np.arange(40) // 2).predict([[-1], [1]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        *,
        members: int = 30,
        C: Sequence[float] = (1, 5, 33),
        gamma: Sequence[float] = (0.1, 0.4, 1.4, 5),
        combine: str = "stack",
        random_state: int | None = 0,
    ) -> None:
        self.members = members
        self.C = C
        self.gamma = gamma
        self.combine = combine
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on ``X`` (n_rows, d). ``groups`` gives each row's subject."""
        if self.combine not in ("stack", "vote"):
            raise InputError(f"combine must be 'stack' or 'vote', not {self.combine!r}.")
        if self.members < 1 or not all(
            np.size(grid) and np.min(grid) > 0 for grid in (self.C, self.gamma)
        ):
            raise InputError("Give one or more members, and values of C and gamma above zero.")
        self.rows_, y = validate_data(self, X, y, dtype=float, copy=True)
        self.classes_, label, subject = labels_and_subjects(y, groups)
        check_kernel_fits(len(label))
        rng = np.random.default_rng(self.random_state)
        bags = draw_subjects(label, subject, bags=self.members, rng=rng)
        members = [_Member(bag, label, subject) for bag in bags]
        distances = squared_distances(self.rows_, self.rows_)
        for gamma in progress(np.unique(self.gamma), "Members"):
            kernel = rbf(distances, gamma / self.n_features_in_)
            for member in members:
                member.consider(kernel, gamma, np.unique(self.C))
        self.C_, self.gamma_, self.accuracy_ = np.array([m.choice for m in members]).T.copy()
        self.machines_ = np.stack([m.machine for m in members], axis=1)  # (n + 1, members, classes)

        total, count = np.zeros((len(label), len(self.classes_))), (bags == 0).sum(axis=0)
        for member in members:
            total[member.unseen] += member.margins
        self.oob_margins_ = total / np.where(count, count, np.nan)[:, None]
        if self.combine == "stack":
            self.offset_, self.stack_ = _fit_stack(self.oob_margins_[count > 0], label[count > 0])
        return self

    def member_margins(self, X: ArrayLike) -> Floats:
        """Every member's margin for every class: (n_rows, members, n_classes)."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        result = np.empty((len(values), *self.machines_.shape[1:]))
        for start in range(0, len(values), BLOCK):
            distances = squared_distances(values[start : start + BLOCK], self.rows_)
            for gamma in np.unique(self.gamma_):
                alike = self.gamma_ == gamma
                together = self.machines_[:, alike].reshape(len(self.machines_), -1)
                scores = margins(rbf(distances, gamma / self.n_features_in_), together)
                result[start : start + BLOCK, alike] = scores.reshape(len(scores), alike.sum(), -1)
        return result

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the weighted vote, or the stack's probabilities."""
        scores = self.member_margins(X)
        if self.combine == "vote":
            ballots = np.eye(len(self.classes_))[scores.argmax(axis=2)]
            return np.average(ballots, axis=1, weights=np.maximum(self.accuracy_, 1e-9))
        from xgboost import Booster

        stack = Booster({"nthread": 1}, model_file=bytearray(self.stack_, "utf-8"))
        p = stack.predict(_stack_input(scores.mean(axis=1) - self.offset_)).astype(float)
        return p / p.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> NDArray:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class _Member:
    """One bag, and the best machine found for it so far. Ties go to the smaller γ, then C."""

    def __init__(self, bag: NDArray, label: NDArray[np.intp], subject: NDArray[np.intp]) -> None:
        self.drawn, self.unseen = np.flatnonzero(bag), np.flatnonzero(bag == 0)
        self.label, self.truth = label[self.drawn], label[self.unseen]
        sizes = np.bincount(label, bag)
        self.weights = (bag * sizes.mean() / sizes[label])[self.drawn]
        present = np.bincount(self.truth)
        self.worth = 1 / (present[self.truth] * np.count_nonzero(present))
        self.subject = np.unique(subject[self.unseen], return_inverse=True)[1]
        self.choice = (np.nan, np.nan, -1.0)
        self.machine = np.zeros((len(bag) + 1, len(sizes)))
        self.margins = np.zeros((len(self.unseen), len(sizes)))
        self.best_on_others = np.full(len(self.unseen), -1.0)

    def consider(self, kernel: NDArray[np.float32], gamma: float, costs: NDArray) -> None:
        """Try every C on this γ's kernel."""
        rows, n_classes = kernel[self.drawn], self.machine.shape[1]
        own = rows.take(self.drawn, axis=1)
        path = svm_path(own, self.label, C=costs, weights=self.weights, n_classes=n_classes)
        unseen = margins(rows.take(self.unseen, axis=1).T, path)
        for C, machine, scores in zip(costs, path, unseen, strict=True):
            earned = (scores.argmax(axis=1) == self.truth) * self.worth
            accuracy = earned.sum()
            if accuracy > self.choice[2] + 1e-9:
                self.choice = (C, gamma, accuracy)
                self.machine[np.append(self.drawn, -1)] = machine
            # Margins from a setting chosen on the same subject would flatter the ensemble.
            on_others = accuracy - np.bincount(self.subject, earned)[self.subject]
            better = on_others > self.best_on_others + 1e-9
            self.best_on_others[better], self.margins[better] = on_others[better], scores[better]


def _stack_input(mean_margins: Floats, **options: Any) -> Any:
    from xgboost import DMatrix

    return DMatrix(mean_margins, base_margin=mean_margins, nthread=1, **options)


def _fit_stack(mean_margins: Floats, label: NDArray[np.intp]) -> tuple[Floats, str]:
    """The margins' lean towards common classes, and XGBoost's trees (JSON) for what is left.

    With a class that was never out of bag, neither changes anything.
    """
    from xgboost import train

    n_classes, rounds = mean_margins.shape[1], STACK_ROUNDS
    if len(set(label)) < n_classes:
        mean_margins, label, rounds = np.zeros((n_classes, n_classes)), np.arange(n_classes), 0
    weight = compute_sample_weight("balanced", label)
    offset = np.average(mean_margins, axis=0, weights=weight)
    data = _stack_input(mean_margins - offset, label=label, weight=weight)
    stack = train(STACK | {"num_class": n_classes, "nthread": 1}, data, rounds)
    return offset, stack.save_raw("json").decode()
