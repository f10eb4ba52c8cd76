"""Random forests that are grown only to be scored out of bag (chapter 9).

VSURF grows thousands of small trees in every training fold and keeps none of them. So the
columns are binned once, and one compiled loop grows each tree, scores it and drops it.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from helpers.bagging import draw_subjects

BINS = 32
BATCH = 100  # bags drawn at a time, so that memory does not grow with the number of trees
COLUMN, CUT, LEFT, START, STOP = range(5)  # a node; a leaf has COLUMN -1 and its class in CUT


def bin_columns(X: NDArray) -> NDArray[np.uint8]:
    """Replace each value by its quantile bin, from 1 up, and NaN by 0. Returns (d, n_rows)."""
    binned = np.zeros(X.shape[::-1], np.uint8)
    for row, values in zip(binned, X.T, strict=True):
        known = ~np.isnan(values)
        ordered = np.sort(values[known])
        edges = np.unique(ordered)[:-1]
        if len(edges) > BINS - 2:
            edges = np.unique(ordered[np.arange(1, BINS - 1) * len(ordered) // (BINS - 1)])
        row[known] = 1 + np.searchsorted(edges, values[known])
    return binned


def out_of_bag(
    binned: NDArray[np.uint8],
    label: NDArray[np.intp],
    subject: NDArray[np.intp],
    *,
    trees: int,
    tried: int,
    rng: np.random.Generator,
    group: NDArray[np.intp] | None = None,
) -> tuple[float, NDArray[np.float64]]:
    """Grow one forest on bootstrap samples of subjects, and score it on those left out.

    Parameters
    ----------
    binned : (d, n_rows), from `bin_columns`
    label, subject : (n_rows,) codes numbered from 0
    tried : columns drawn at each split
    group : (d,) codes. Columns with the same code are permuted together.

    Returns
    -------
    error : the forest's out-of-bag error, with every class counting equally
    importance : (n_groups,) mean rise in a tree's out-of-bag error when the group is permuted;
        empty without ``group``

    Examples
    --------
    >>> X = np.c_[np.repeat([0.0, 1.0], 20), np.tile([0.0, 1.0], 20)]
    >>> error, importance = out_of_bag(
    ...     bin_columns(X), np.repeat([0, 1], 20), np.arange(40),
    ...     trees=50, tried=2, rng=np.random.default_rng(0), group=np.arange(2))
    >>> error, importance.round(1).tolist()
    (0.0, [0.5, 0.0])
    """
    sizes = np.bincount(label)
    weight = 1 / sizes[label]
    group = np.zeros(0, np.intp) if group is None else group
    votes, rise = np.zeros((len(label), len(sizes))), np.zeros(group.max(initial=-1) + 1)
    for done in range(0, trees, BATCH):
        bags = draw_subjects(label, subject, bags=min(BATCH, trees - done), rng=rng)
        _score_trees(binned, label, weight, bags, tried, group, rng.integers(2**32), votes, rise)
    # Trees vote for a class about as often as it occurs; dividing makes the classes equal.
    wrong, scored = (votes / sizes).argmax(axis=1) != label, votes.any(axis=1)
    error = np.average(wrong[scored], weights=weight[scored]) if scored.any() else 1.0
    return float(error), rise / trees


@njit(cache=True, nogil=True)
def _score_trees(binned, label, weight, bags, tried, group, seed, votes, rise):  # type: ignore[no-untyped-def]
    """Add each tree's out-of-bag votes to ``votes`` and its permutation losses to ``rise``."""
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, private to the thread)
    tree = np.empty((2 * len(label), 5), np.intp)
    columns = np.arange(len(binned))
    for bag in bags:
        _grow(tree, binned, label, bag, columns, tried, votes.shape[1])
        unseen = np.flatnonzero(bag == 0)
        donors = np.random.permutation(unseen) if len(group) else unseen  # noqa: NPY002
        total = weight[unseen].sum()
        changed = np.full(len(rise), -1)
        for i, row in enumerate(unseen):
            node = 0
            while tree[node, COLUMN] >= 0:
                node = tree[node, LEFT] + (binned[tree[node, COLUMN], row] > tree[node, CUT])
            votes[row, tree[node, CUT]] += 1
            right = int(tree[node, CUT] == label[row])
            # Only a group that the row meets on its way down can change the tree's answer.
            node = 0
            while len(group) and tree[node, COLUMN] >= 0:
                g = group[tree[node, COLUMN]]
                if changed[g] != row:
                    changed[g], at = row, node
                    while tree[at, COLUMN] >= 0:
                        source = donors[i] if group[tree[at, COLUMN]] == g else row
                        at = tree[at, LEFT] + (binned[tree[at, COLUMN], source] > tree[at, CUT])
                    rise[g] += (right - int(tree[at, CUT] == label[row])) * weight[row] / total
                node = tree[node, LEFT] + (binned[tree[node, COLUMN], row] > tree[node, CUT])


@njit(inline="always")
def _lowest_bit(bits: int) -> np.int64:
    """The position of the lowest bit that is set, which is that bit's exponent as a float."""
    return (np.float64(bits & -bits).view(np.int64) >> 52) - 1023


@njit(cache=True, nogil=True, error_model="numpy")
def _grow(tree, binned, label, bag, columns, tried, n_classes):  # type: ignore[no-untyped-def]
    """Fill ``tree``, splitting by Gini impurity until each leaf is pure or cannot be split."""
    rows = np.flatnonzero(bag)
    histogram = np.zeros((BINS, n_classes), np.int32)
    counts, below = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64)
    tree[0, START], tree[0, STOP], node, nodes = 0, len(rows), 0, 1
    while node < nodes:
        start, stop = tree[node, START], tree[node, STOP]
        counts[:] = 0
        for i in range(start, stop):
            counts[label[rows[i]]] += bag[rows[i]]
        size, best, column, cut = counts.sum(), 0.0, -1, counts.argmax()
        for j in range(len(columns) if counts[cut] < size else 0):
            if j >= tried and column >= 0:
                break
            pick = j + int(np.random.random() * (len(columns) - j))  # noqa: NPY002
            columns[j], columns[pick] = columns[pick], columns[j]
            candidate, filled = columns[j], 0
            for i in range(start, stop):
                row = np.uintp(rows[np.uintp(i)])  # unsigned: no test for a negative index
                value = binned[np.uintp(candidate), row]
                histogram[value, np.uintp(label[row])] += bag[row]
                filled |= 1 << value
            below[:] = 0
            while filled != 0:
                value = _lowest_bit(filled)
                filled &= filled - 1
                n_left, left, right = 0, 0, 0
                for k in range(n_classes):
                    below[k] += histogram[value, k]
                    histogram[value, k] = 0
                    n_left += below[k]
                    left += below[k] ** 2
                    right += (counts[k] - below[k]) ** 2
                purity = left / n_left + right / (size - n_left)
                if filled != 0 and purity > best:
                    best, column, cut = purity, candidate, (value + _lowest_bit(filled)) // 2
        tree[node, COLUMN], tree[node, CUT], tree[node, LEFT] = column, cut, nodes
        if column >= 0:
            middle = start
            for i in range(start, stop):
                row = rows[i]
                rows[i], rows[middle] = rows[middle], row
                middle += binned[column, row] <= cut
            tree[nodes, START], tree[nodes, STOP] = start, middle
            tree[nodes + 1, START], tree[nodes + 1, STOP] = middle, stop
            nodes += 2
        node += 1
