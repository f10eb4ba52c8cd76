"""The SVM against LIBSVM and closed forms."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from helpers.errors import InputError
from helpers.models.svm import (
    check_kernel_fits,
    margins,
    rbf,
    squared_distances,
    svc_scores,
    svc_trials,
    svm_path,
)
from helpers.tuning import tune


def margin(X, y, new, **settings):
    """The margins of two classes, as a search's trial gives them."""
    return np.diff(np.log(svc_trials(SVC(**settings), X, y, new)({})))[:, 0]


def problem(seed=0, classes=2):
    shares = [0.7, 0.3] if classes == 2 else [0.5, 0.3, 0.2]
    X, y = make_classification(
        200, 8, n_informative=4, n_classes=classes, weights=shares, flip_y=0.2, random_state=seed
    )
    return X[:140], y[:140], X[140:]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"C": 100, "gamma": 0.01, "class_weight": "balanced"},
        {"C": 3, "gamma": "auto", "class_weight": {0: 1, 1: 4}},
        {"kernel": "poly", "degree": 2, "gamma": 1.0, "coef0": 1.0, "C": 0.01},
        {"kernel": "poly", "degree": 4},
        {"kernel": "linear", "C": 0.5},
    ],
)
def test_margins_match_libsvm(settings, seed):
    X, y, new = problem(seed)
    expected = SVC(tol=1e-6, **settings).fit(X, y).decision_function(new)
    slack = 0.05 if settings.get("kernel") == "linear" else 0.01  # a linear optimum is nearly flat
    np.testing.assert_allclose(margin(X, y, new, **settings), expected, atol=slack, rtol=0.01)


@pytest.mark.parametrize("C", [0.01, 0.5, 50])
def test_solutions_meet_the_optimality_conditions(C):
    X, y, _ = problem(2)
    for kernel in (rbf(squared_distances(X, X), 0.1), np.float32(X @ X.T)):
        machines, sign = svm_path(kernel, y, C=[C], n_classes=2)[0], 2 * y - 1
        alpha, margin = 2 * machines[:-1, 1] * sign, sign * np.diff(margins(kernel, machines))[:, 0]
        assert alpha.min() >= 0 and alpha.max() <= C * (1 + 1e-12) and abs(alpha @ sign) < 1e-9
        assert margin[alpha < C * (1 - 1e-6)].min() > 1 - 0.002
        assert margin[alpha > 0].max() < 1 + 0.002


def test_three_classes_sum_libsvms_pairwise_margins():
    X, y, new = problem(classes=3)
    model = SVC(C=5, class_weight="balanced", decision_function_shape="ovo")
    ab, ac, bc = model.fit(X, y).decision_function(new).T
    expected = softmax(np.c_[ab + ac, bc - ab, -ac - bc] / 3, axis=1)
    np.testing.assert_allclose(svc_trials(model, X, y, new)({}), expected, atol=0.002)
    np.testing.assert_allclose(svc_scores(model, new), expected)


def test_two_points_have_the_closed_form():
    found = margin([[1.0], [5.0]], ["a", "b"], [[1], [3], [7]], kernel="linear", C=100)
    np.testing.assert_allclose(found, [-1, 0, 2], atol=1e-6)


def test_a_search_ends_with_scikit_learns_own_fit():
    X, y, new = problem(classes=3)
    search = tune(SVC(), {"C": [0.1, 10], "gamma": [0.01, 0.3]}).fit(X, y)
    assert type(search.best_estimator_) is SVC
    theirs = SVC(**search.best_params_).fit(X, y)
    np.testing.assert_array_equal(search.best_estimator_.predict(new), theirs.predict(new))


def test_a_fit_that_stops_at_its_step_limit_warns():
    X, y, new = problem()
    with pytest.warns(ConvergenceWarning, match="C = 1e"):
        margin(100 * X, y, new, kernel="linear", C=1e7)


def test_path_in_any_order_with_counts_equals_fits_on_repeated_rows():
    X, y, new = problem()
    counts, C = np.random.default_rng(0).integers(1, 4, len(y)), [0.1, 1, 30, 1e4, 1e5, 2]
    machines = svm_path(rbf(squared_distances(X, X), 0.2), y, C=C, weights=counts, n_classes=2)
    for c, found in zip(C, margins(rbf(squared_distances(new, X), 0.2), machines), strict=True):
        theirs = SVC(C=c, gamma=0.2).fit(X.repeat(counts, axis=0), y.repeat(counts))
        np.testing.assert_allclose(np.diff(found)[:, 0], theirs.decision_function(new), atol=0.01)


@pytest.mark.parametrize("n", range(100, 110))
def test_a_tiny_C_with_balanced_weights_still_answers_both_classes(n):
    y = np.arange(n) % 3 == 0
    X = np.random.default_rng(n).normal(size=(n, 2)) + 4 * y[:, None]
    assert np.mean((margin(X, y, X, C=1e-3, gamma=0.01, class_weight="balanced") > 0) == y) > 0.85


def test_distances_keep_their_precision_far_from_the_origin():
    A = np.random.default_rng(0).normal(size=(1100, 3)) + 1e7
    expected = cdist(A, A[:9], "sqeuclidean")
    np.testing.assert_allclose(squared_distances(A, A[:9]), expected, atol=1e-5)


def test_identical_rows_with_different_labels_give_no_preference():
    assert abs(margin(np.ones((5, 2)), [0, 0, 0, 1, 1], [[1, 1]], class_weight="balanced")) < 1e-6


def test_a_kernel_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="3,000,000 rows needs"):
        check_kernel_fits(3_000_000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": 0}, "C must"),
        ({"gamma": -1}, "gamma must"),
        ({"kernel": "poly", "degree": 2.5}, "degree must"),
        ({"kernel": "poly", "gamma": 1e20}, "overflows"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        margin(*problem(), **settings)
