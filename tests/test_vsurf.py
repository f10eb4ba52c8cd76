import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from helpers.bagging import draw_subjects
from helpers.errors import InputError
from helpers.selection import forest
from helpers.selection.vsurf import VSURF


def grow(X, y, subject=None, **options):
    subject = np.arange(len(y)) if subject is None else subject
    options = {"trees": 200, "tried": 2, "rng": np.random.default_rng(0)} | options
    return forest.out_of_bag(forest.bin_columns(X), y, subject, **options)


def planted(n=400):
    """Two columns that decide the label, a close copy of each, and twenty of noise."""
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(n, 2))
    values = np.c_[signal, signal + 0.05 * rng.normal(size=(n, 2)), rng.normal(size=(n, 20))]
    names = ["a", "b", "a_copy", "b_copy", *(f"noise{j}" for j in range(20))]
    return pd.DataFrame(values, columns=names), np.where(signal.sum(axis=1) > 0, "ill", "well")


def test_bags_hold_whole_subjects_and_every_class():
    subject = np.repeat(np.arange(40), 3)
    label = (subject < 2).astype(int)
    bags = draw_subjects(label, subject, bags=2000, rng=np.random.default_rng(0))
    assert (bags == bags[:, ::3].repeat(3, axis=1)).all()
    assert (bags[:, label == 1].sum(axis=1) == 6).all()
    assert (bags[:, label == 0] == 0).mean() == pytest.approx((1 - 1 / 38) ** 38, abs=0.01)


def test_bins_keep_order_and_set_nan_apart():
    X = np.random.default_rng(0).normal(size=(620, 2))
    X[:, 1] = np.nan
    X[:5, 1] = [3, 1, 1, 2, np.nan]
    full, sparse = forest.bin_columns(X)
    assert (np.diff(full[np.argsort(X[:, 0])].astype(int)) >= 0).all()
    assert np.ptp(np.bincount(full)[1:]) <= 2 and full.max() == forest.BINS - 1
    assert sparse[:6].tolist() == [3, 1, 1, 2, 0, 0]


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_splits_where_scikit_learn_does(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(25, size=(3000, 4))
    y = np.digitize(X @ rng.normal(size=4) / 25 + rng.normal(size=3000) / 4, [-0.3, 0.3])
    bag = draw_subjects(y, np.arange(3000), bags=1, rng=rng)[0]
    tree = np.empty((6000, 5), np.intp)
    forest._grow(tree, forest.bin_columns(X), y, bag, np.arange(4), 4, 3)
    theirs = DecisionTreeClassifier(max_depth=2).fit(X, y, sample_weight=bag).tree_
    top = [0, theirs.children_left[0], theirs.children_right[0]]
    assert tree[:3, forest.COLUMN].tolist() == theirs.feature[top].tolist()
    assert tree[:3, forest.CUT].tolist() == np.ceil(theirs.threshold[top]).tolist()


def test_error_and_importance_match_a_scikit_learn_forest():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    score = 2 * X[:, 0] + X[:, 1] + rng.normal(size=600)
    y = (score > np.median(score)).astype(int)
    theirs = RandomForestClassifier(100, max_features=2, oob_score=True, random_state=0).fit(X, y)
    rise = np.zeros(5)
    for tree, drawn in zip(theirs.estimators_, theirs.estimators_samples_, strict=True):
        out = np.setdiff1d(np.arange(600), drawn)
        for j in range(5):
            mixed = X[out]
            mixed[:, j] = rng.permutation(mixed[:, j])
            rise[j] += np.mean(tree.predict(X[out]) == y[out]) / 100
            rise[j] -= np.mean(tree.predict(mixed) == y[out]) / 100
    error, importance = grow(X, y, group=np.arange(5))
    assert error == pytest.approx(1 - theirs.oob_score_, abs=0.03)
    assert importance == pytest.approx(rise, abs=0.015)


def test_out_of_bag_error_leaks_by_row_but_not_by_subject():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(200), 4)
    X = rng.normal(size=(200, 6))[subject] + 0.05 * rng.normal(size=(800, 6))
    y = rng.integers(2, size=200)[subject]
    assert grow(X, y)[0] < 0.1
    assert grow(X, y, subject)[0] == pytest.approx(0.5, abs=0.1)


def test_a_rare_class_counts_as_much_as_a_common_one():
    rng = np.random.default_rng(0)
    y = (np.arange(1000) < 100).astype(int)
    X = rng.normal(size=(1000, 4))
    assert grow(X, y)[0] == pytest.approx(0.5, abs=0.08)
    assert grow(X + 0.6 * y[:, None], y)[0] < 0.38  # the best possible is 0.27


def test_steps_drop_noise_then_copies():
    X, y = planted()
    fitted = VSURF().set_output(transform="pandas").fit(X, y)
    first, second, third = (set(names) for names in fitted.selected_.values())
    assert set(fitted.ranking_[:4]) == {"a", "b", "a_copy", "b_copy"} <= first
    assert len(first) < 12 and third <= second <= first
    assert {name[0] for name in third} == {"a", "b"}
    pd.testing.assert_frame_equal(fitted.transform(X), X[[c for c in X if c in third]])
    assert set(VSURF(step="threshold").fit(X, y).get_feature_names_out()) == first


def test_the_last_step_removes_most_copies():
    fits = [VSURF(random_state=seed).fit(*planted()) for seed in range(5)]
    assert np.median([len(fit.selected_["interpret"]) for fit in fits]) == 4
    assert np.median([len(fit.selected_["predict"]) for fit in fits]) == 2


def test_groups_are_kept_whole_and_copies_do_not_hide_their_group():
    X, y = planted()
    names = ["a", "b", "a", "b", *(f"noise{j // 4}" for j in range(20))]
    fitted = VSURF(column_groups=names).fit(X, y)
    assert fitted.get_feature_names_out().tolist() == ["a", "b", "a_copy", "b_copy"]
    assert fitted.importance_[1] > VSURF(step="threshold").fit(X, y).importance_[0]


def test_constant_columns_do_not_lower_the_threshold():
    X, y = planted()
    padded = VSURF(step="threshold").fit(np.c_[X, np.zeros((len(X), 30))], y)
    assert padded.threshold_ > 0 and not padded.support_[24:].any()


def test_missing_values_can_carry_the_label():
    X = np.random.default_rng(0).normal(size=(100, 5))
    y = np.arange(100) % 2
    X[y == 1, 3] = np.nan
    assert VSURF().fit(X, y).get_support(indices=True).tolist() == [3]


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        ({"step": "last"}, None, "step must be"),
        ({"forests": 1}, None, "two or more forests"),
        ({"column_groups": ["a"]}, None, "a group for each"),
        ({"column_groups": "names"}, None, "named columns"),
        ({}, ["a", None, "b", "c"], "no subject"),
    ],
)
def test_mistakes_are_named(options, groups, message):
    with pytest.raises(InputError, match=message):
        VSURF(**options).fit(np.eye(4), [0, 0, 1, 1], groups)


def test_scikit_learn_conventions():
    check_estimator(VSURF(trees=10, forests=2), on_skip=None)
