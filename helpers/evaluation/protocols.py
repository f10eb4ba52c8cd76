"""Ways to test a model: by subject, from one source to another, and against shuffled labels."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedKFold

from helpers.errors import InputError
from helpers.evaluation.fitting import Split, fit_splits
from helpers.evaluation.items import Unit
from helpers.evaluation.metrics import Floats, positive_class
from helpers.evaluation.result import Evaluation
from helpers.folds import codes, subject_folds, take
from helpers.parallel import parallel_map
from helpers.recordings.copies import near_copies
from helpers.recordings.inspection import conflicting
from helpers.recordings.subjects import link_subjects

Protocol = Literal["subject", "leaky-random"]


def _aligned(values: Any, rows: pd.DataFrame, name: str) -> Any:
    """``values`` in the order of ``rows``: by index if both have labels, and else by position."""
    if len(values) != len(rows):
        raise InputError(
            f"{name} has {len(values)} rows but rows has {len(rows)}; they must match."
        )
    if not hasattr(values, "iloc"):
        return np.asarray(values)
    if values.index.equals(rows.index):
        return values
    ours, theirs = values.index, rows.index
    numbered = pd.api.types.is_integer_dtype
    if numbered(ours):
        # Row numbers that were reset say nothing, unless the other side has the same ones shuffled.
        plain = pd.RangeIndex(len(rows))
        if not numbered(theirs) or (
            (ours.equals(plain) or theirs.equals(plain)) and set(ours) != set(theirs)
        ):
            return values
    else:
        columns = [pd.Index(rows[key]) for key in ("path", "subject") if key in rows]
        for labels in [theirs, *columns]:
            if ours.equals(labels):
                return values
            if ours.is_unique and set(ours) == set(labels):
                return values.loc[labels]
        if numbered(theirs) and "path" not in rows:  # there is nothing to match them with
            return values
    raise InputError(
        f"{name} and rows are indexed differently, so their rows may not match. Give both the same "
        f"index, or pass {name}.to_numpy() to match them by position."
    )


def _prepare(X: Any, rows: pd.DataFrame) -> tuple[Any, pd.DataFrame, NDArray[np.intp]]:
    """Add ``recording`` and ``group``, and leave out rows with no label or contradicting ones."""
    if missing := [name for name in ("subject", "label") if name not in rows]:
        raise InputError(f"rows needs a {missing[0]!r} column, to keep each person in one fold.")
    X = _aligned(X, rows, "X")
    if rows["subject"].isna().any():
        raise InputError(f"Row {rows.index[rows['subject'].isna()][0]} has no subject.")
    rows = rows.reset_index(drop=True)
    unsearched = {"path", "digest"} <= set(rows) and "group" not in rows
    group = link_subjects(rows, near_copies(rows) if unsearched else None)
    rows = rows.assign(group=group, recording=rows.get("path", rows.index))
    used = np.flatnonzero(rows["label"].notna() & ~conflicting(rows))
    return X if len(used) == len(rows) else take(X, used), rows.iloc[used], used


def deal(rows: pd.DataFrame, split: str, folds: int, repeats: int, seed: int) -> list[Split]:
    """Stratified folds of rows that have a ``label`` and a ``group``, dealt ``repeats`` times."""
    if split not in ("subject", "leaky-random"):
        raise InputError(f"split must be 'subject' or 'leaky-random', not {split!r}.")
    if repeats < 1:
        raise InputError(f"repeats must be 1 or more, not {repeats}.")
    splits, y = [], rows["label"].to_numpy()
    for repeat in range(repeats):
        if split == "subject":
            sides = subject_folds(y, rows["group"], folds=folds, seed=seed + repeat)
        else:
            sides = StratifiedKFold(folds, shuffle=True, random_state=seed + repeat).split(y, y)
        splits += [Split(repeat, fold, *side) for fold, side in enumerate(sides)]
    return splits


def case_of(classes: list[Any], positive: Any) -> int | None:
    """The position of the class to detect among two: ``positive``, or else a guess."""
    if positive is not None and (positive not in classes or len(classes) != 2):
        raise InputError(f"positive={positive!r} must be one of two classes; found {classes}.")
    if len(classes) != 2:
        return None
    return positive_class(classes) if positive is None else classes.index(positive)


def _run(
    model: Any,
    X: Any,
    rows: pd.DataFrame,
    splits: list[Split],
    split: str,
    unit: Unit = "recording",
    positive: Any = None,
    **options: Any,
) -> Evaluation:
    y = rows["label"].to_numpy()
    classes = np.unique(y).tolist()
    detected = case_of(classes, positive)
    groups = None if split == "leaky-random" else codes(rows["group"])
    fits = fit_splits(model, X, y, groups, splits, **options)
    return Evaluation(rows.reset_index(drop=True), fits, classes, detected, unit, split)


def evaluate(
    model: Any,
    X: Any,
    rows: pd.DataFrame,
    *,
    folds: int = 5,
    repeats: int = 3,
    split: Protocol = "subject",
    unit: Unit = "recording",
    positive: Any = None,
    seed: int = 0,
    keep: Callable[[Any], Any] | None = None,
    cache_key: str | None = None,
) -> Evaluation:
    """Score ``model`` on people that it has never heard. Chapter 6 teaches why and how.

    Subjects that share a sound, or are spellings of one name, stay in one fold. Rows with no label,
    and identical audio under different labels, are left out.

    Parameters
    ----------
    model
        A scikit-learn classifier or pipeline; put scalers and selectors inside it. A ``fit`` that
        takes ``groups`` is given the subjects of its training rows, and a search such as
        ``GridSearchCV`` has its own folds dealt by subject.
    X
        Features, shape (n, d). A DataFrame that is indexed by labels is matched by them.
    rows
        One row for each of ``X``: ``subject`` and ``label``, and where known ``path``,
        ``digest`` and covariates.
    folds, repeats
        Stratified folds, dealt anew for each repeat. They depend only on subjects, labels and
        ``seed``, so results on different features can be compared in pairs.
    split
        ``"leaky-random"`` ignores subjects. It exists to show the mistake.
    unit
        What a score counts. Scores are averaged within each recording or subject first, unless any
        of those has two labels: then their parts are counted.
    positive
        Of two classes, the one to detect. By default, the one that does not read as "healthy".
    keep
        A function of each fold's fitted model, whose results are stored in ``kept``.
    cache_key
        A name for exactly this model and data, under which finished folds are stored on disk.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> rows = pd.DataFrame({"subject": range(20), "label": ["healthy", "ill"] * 10})
    >>> evaluate(SVC(), np.arange(20)[:, None] % 2, rows).auc
    1.00 (0.82–1.00)
    """
    X, rows, _ = _prepare(X, rows)
    splits = deal(rows, split, folds, repeats, seed)
    return _run(model, X, rows, splits, split, unit, positive, keep=keep, cache_key=cache_key)


def transfer(
    model: Any, X: Any, rows: pd.DataFrame, *, train: ArrayLike, test: ArrayLike, seed: int = 0
) -> Evaluation:
    """Fit on the rows that ``train`` marks and score those that ``test`` marks (chapter 14).

    If any subject is on both sides, five folds hold subjects apart. The result's ``split`` says
    which protocol ran, and why.
    """
    masks = [_aligned(train, rows, "train"), _aligned(test, rows, "test")]
    X, rows, used = _prepare(X, rows)
    source, target = (np.asarray(mask, bool)[used] for mask in masks)
    for side, mask in (("train", source), ("test", target)):
        if rows["label"][mask].nunique() < 2:
            raise InputError(f"{side} must mark rows of two or more classes.")
    splits = [Split(0, 0, np.flatnonzero(source), np.flatnonzero(target))]
    protocol = "trained once, tested on other subjects"
    if both := set(rows["group"][source]) & set(rows["group"][target]):
        protocol = (
            f"five folds by subject, across sources, because {len(both):,} of the subjects, such "
            f"as '{min(both)}', are on both sides (if they are different people, rename them)"
        )
        splits = [
            Split(0, s.fold, s.train[source[s.train]], s.test[target[s.test]])
            for s in deal(rows, "subject", 5, 1, seed)
            if target[s.test].any()
        ]
    return _run(model, X, rows, splits, protocol)


def shuffle_labels(rows: pd.DataFrame, rng: np.random.Generator) -> NDArray:
    """Deal the labels out again by ``group``, keeping each recording's segments together.

    Where a subject has several labels, subjects with equally many recordings swap whole blocks.
    Half the blocks are laid down backwards; otherwise, if everyone had "before" and then "after",
    no swap would change anything.
    """
    item = rows.groupby(["group", "recording", "label"]).ngroup().to_numpy()
    first = np.unique(item, return_index=True)[1]  # sorted, so each subject's items are adjacent
    labels, subject = rows["label"].to_numpy()[first], codes(rows["group"])[first]
    sizes = np.bincount(subject)
    starts = np.cumsum(sizes) - sizes
    if (labels == labels[starts][subject]).all():
        return rng.permutation(labels[starts])[subject][item]
    donor = np.arange(len(sizes))
    for size in np.unique(sizes):
        donor[sizes == size] = rng.permutation(donor[sizes == size])
    place = np.arange(len(labels)) - starts[subject]
    place = np.where((rng.random(len(sizes)) < 0.5)[subject], sizes[subject] - 1 - place, place)
    return labels[starts[donor][subject] + place][item]


class Permutations(NamedTuple):
    """A score, the scores under shuffled labels, and the share of all these that reach it."""

    observed: float
    null: Floats
    p_value: float


def permutation_test(
    model: Any,
    X: Any,
    rows: pd.DataFrame,
    *,
    permutations: int = 199,
    metric: str = "auc",
    folds: int = 5,
    seed: int = 0,
) -> Permutations:
    """Could labels that have nothing to do with the sound score as well? (Chapter 6.)

    Labels are shuffled between subjects, and folds and models are made anew each time. The
    smallest p-value is 1 / (``permutations`` + 1).
    """
    X, rows, _ = _prepare(X, rows)
    rng = np.random.default_rng(seed)

    def score(labels: NDArray) -> float:
        table = rows.assign(label=labels)
        splits = deal(table, "subject", folds, 1, seed)
        return _run(model, X, table, splits, "subject").value(metric)

    observed = score(rows["label"].to_numpy())
    shuffles = [shuffle_labels(rows, rng) for _ in range(permutations)]
    null = np.array(parallel_map(score, shuffles, label="Permutations"))
    return Permutations(observed, null, float(1 + (null >= observed).sum()) / (permutations + 1))
