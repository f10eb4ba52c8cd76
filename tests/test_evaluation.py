import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import binomtest, norm
from sklearn import metrics as sk
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import InputError, evaluate, permutation_test, transfer
from helpers.evaluation.metrics import auc, confusion_metrics, fold_auc
from helpers.evaluation.protocols import shuffle_labels
from helpers.evaluation.tables import compare
from helpers.folds import subject_folds
from helpers.models.late_fusion import LateFusion


def people(n=60, each=4, effect=0.0, voice=2.0, classes=("healthy", "covid"), seed=0):
    """Rows that share a voice per subject, with `effect` added to a column per class."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(n), each)
    y = rng.permutation(np.arange(n) % len(classes))[subject]
    X = voice * rng.normal(size=(n, 8))[subject] + rng.normal(size=(len(y), 8))
    X[np.arange(len(y)), y] += effect
    return X, pd.DataFrame({"subject": subject, "label": np.array(classes)[y]})


@pytest.mark.parametrize("k", [2, 3, 5])
def test_weighted_measures_match_scikit_learn(k):
    rng = np.random.default_rng(k)
    y, w = rng.integers(k, size=200), rng.integers(4, size=200).astype(float)
    scores = rng.integers(1, 5, size=(200, k)) + 2.0 * np.eye(k)[y]  # with many ties
    scores /= scores.sum(axis=1, keepdims=True)
    called = scores.argmax(axis=1)
    counts = sk.confusion_matrix(y, called, sample_weight=w)[None]
    found = confusion_metrics(counts, 1 if k == 2 else None)
    options = {"average": "binary" if k == 2 else "macro", "sample_weight": w}
    rest = [(y != c, called != c) for c in ([1] if k == 2 else range(k))]
    expected = {
        "accuracy": sk.accuracy_score(y, called, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, called, sample_weight=w),
        "recall": sk.recall_score(y, called, **options),
        "precision": sk.precision_score(y, called, **options),
        "f1": sk.f1_score(y, called, **options),
        "f2": sk.fbeta_score(y, called, beta=2, **options),
        "mcc": sk.matthews_corrcoef(y, called, sample_weight=w),
        "specificity": np.mean([sk.recall_score(*pair, sample_weight=w) for pair in rest]),
        "npv": np.mean([sk.precision_score(*pair, sample_weight=w) for pair in rest]),
    }
    assert {name: value[0] for name, value in found.items()} == pytest.approx(expected)
    area = sk.roc_auc_score(
        y, scores[:, 1] if k == 2 else scores, multi_class="ovr", sample_weight=w
    )
    assert fold_auc(y, scores, np.zeros(200), w[None])[0] == pytest.approx(area)


def test_auc_ignores_the_scale_of_each_folds_model():
    y, score = np.array([0, 1, 0, 1]), np.array([0.1, 0.2, 0.8, 0.9])
    assert auc(y, score) == 0.75
    assert fold_auc(y, np.c_[-score, score], np.array([0, 0, 1, 1]), np.ones((1, 4))) == 1


@pytest.mark.parametrize("seed", range(20))
def test_folds_hold_subjects_apart_and_share_out_the_classes(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1, 2], rng.integers(2, 15, size=3))
    subject = np.repeat(np.arange(len(labels)), rng.integers(1, 6, size=len(labels)))
    folds = subject_folds(labels[subject], subject, seed=seed)
    assert len(folds) == min(5, np.bincount(labels).min())
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(subject)))
    assert all(not set(subject[train]) & set(subject[test]) for train, test in folds)
    held = np.array([np.bincount(labels[np.unique(subject[test])]) for _, test in folds])
    assert np.ptp(held, axis=0).max() <= 1
    once = subject_folds(labels, np.arange(len(labels)), seed=seed)
    assert [set(subject[test]) for _, test in folds] == [set(test) for _, test in once]


def test_random_labels_are_at_chance_by_subject_and_far_above_it_by_segment():
    X, rows = people(n=200, each=6)
    honest = evaluate(KNeighborsClassifier(), X, rows, repeats=1).auc
    leaky = evaluate(KNeighborsClassifier(), X, rows, repeats=1, split="leaky-random").auc
    assert honest.low < 0.5 < honest.high
    assert leaky.low > 0.8


def test_interval_resamples_subjects_and_has_the_width_that_theory_gives():
    X, rows = people(n=300, each=1, effect=1, voice=0)
    single = evaluate(GaussianNB(), X, rows, repeats=1).score("accuracy")
    copies = np.repeat(np.arange(300), 5)
    repeated = evaluate(GaussianNB(), X[copies], rows.iloc[copies], repeats=1).score("accuracy")
    assert repeated == pytest.approx(single)
    binomial = 2 * 1.96 * np.sqrt(single.value * (1 - single.value) / 300)
    assert binomial < single.high - single.low < np.sqrt(2) * binomial


def test_a_model_that_was_trained_once_gets_wilsons_interval():
    X, rows = people(n=400, each=1, effect=2, voice=0)
    found = transfer(GaussianNB(), X, rows, train=rows.index < 200, test=rows.index >= 200)
    accuracy = found.score("accuracy")
    wilson = binomtest(round(200 * accuracy.value), 200).proportion_ci(method="wilson")
    assert accuracy[1:] == pytest.approx(wilson, abs=0.004)


class NearestMean(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.w_ = np.unique(y), X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
        return self

    def decision_function(self, X):
        return X @ self.w_


@pytest.mark.parametrize(("repeats", "gap"), [(1, 0), (3, 0), (1, 1.5)])
def test_intervals_hold_the_truth(repeats, gap, monkeypatch):
    monkeypatch.setattr("helpers.evaluation.intervals.DRAWS", 250)
    rng, n, studies = np.random.default_rng(0), 100, 200
    rows = pd.DataFrame({"subject": range(n), "label": np.arange(n) % 2})
    shift, held, paired, last = np.full(20, gap / 20**0.5), 0, 0, None

    def true_auc(model):
        return norm.cdf(model.w_ @ shift / np.sqrt(2 * model.w_ @ model.w_))

    for _ in range(studies):
        X = rng.normal(size=(n, 20)) + np.outer(rows.label, shift)
        result = evaluate(NearestMean(), X, rows, repeats=repeats, keep=true_auc)
        held += result.auc.low <= np.mean(result.kept) <= result.auc.high
        difference = result.minus(last := last or result)
        paired += difference.low <= np.mean(result.kept) - np.mean(last.kept) <= difference.high
        last = result
    # At a true 95%, a share outside these bounds has a chance of 0.3%.
    assert 0.91 <= held / studies < 1 and 0.91 <= paired / studies < 1


def test_calibration_slope_and_brier_score_match_scikit_learn():
    X, rows = people(n=300, each=1, effect=1, voice=0)
    result = evaluate(GaussianNB(), X, rows, repeats=1)
    held = result.predictions
    truth, p = held.label == "covid", held.p_covid.to_numpy()
    fit = LogisticRegression(C=1e6).fit(logit(p)[:, None], truth)
    assert result.brier.value == pytest.approx(sk.brier_score_loss(truth, p))
    slope = result.calibration_slope
    assert slope.value == pytest.approx(fit.coef_[0, 0], abs=0.005)
    assert slope.low < slope.value < slope.high


def test_probabilities_from_twenty_subjects_are_not_far_too_sure():
    odds, truths = [], []
    for seed in range(60):
        X, rows = people(n=216, each=1, effect=1, voice=0, seed=seed)
        p = LateFusion().fit(X[:16], rows.label[:16]).predict_proba(X[16:])[:, 0]
        odds, truths = [*odds, *logit(p)], [*truths, *(rows.label[16:] == "covid")]
    assert 0.7 < LogisticRegression().fit(np.c_[odds], truths).coef_[0, 0] < 1.5


def test_identical_audio_never_straddles_a_split_and_conflicts_are_left_out():
    X, rows = people(n=40, each=1)
    rows["digest"] = [f"sound{i}" for i in range(40)]
    twins = rows.assign(subject=rows.subject + 100)
    twins.loc[0, "label"] = ({"healthy", "covid"} - {rows.label[0]}).pop()
    result = evaluate(GaussianNB(), np.r_[X, X], pd.concat([rows, twins]))
    assert set(result.rows.digest) == set(rows.digest) - {"sound0"}
    assert result.predictions.groupby(["repeat", "digest"]).fold.nunique().max() == 1


class Witness(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.classes_, self.mean_, self.groups_ = np.unique(y), X.mean(), groups
        return self

    def decision_function(self, X):
        return X[:, 0]


def test_pipelines_are_fitted_on_the_training_fold_and_told_its_subjects():
    X, rows = people()
    result = evaluate(make_pipeline(StandardScaler(), Witness()), X, rows, keep=lambda m: m[-1])
    for fit in result.fits:
        assert fit.kept.mean_ == pytest.approx(0)
        assert list(fit.kept.groups_) == list(rows.subject[fit.split.train])


def test_scores_are_averaged_within_the_unit_that_they_name():
    X, rows = people(effect=2)
    rows["path"] = np.arange(len(rows)) // 2
    result = evaluate(GaussianNB(), X, rows, repeats=1)
    segments = result.by("segment").predictions
    for unit, column, count in [("recording", "path", 120), ("subject", "subject", 60)]:
        pooled = result.by(unit)
        means = segments.groupby(column).p_covid.mean().to_numpy()
        assert pooled.predictions.p_covid.to_numpy() == pytest.approx(means)
        assert pooled.confusion().to_numpy().sum() == count
        assert f"{unit}s" in repr(pooled) and f"{unit}s" in pooled.scores.index.name
        assert compare({"model": pooled}).counts.item() == f"{unit}s"
    table = result.predictions
    recall = sk.recall_score(table.label, table.predicted, pos_label="covid")
    assert result.value("recall") == pytest.approx(recall)


def test_baselines_know_the_majority_and_the_covariates_only():
    X, rows = people(n=90, each=1, classes=("healthy", "healthy", "covid"))
    rows = rows.assign(diagnosis=rows.label, restates_label="diagnosis")
    result = evaluate(GaussianNB(), X, rows, repeats=1)
    assert result.majority().value("accuracy") == pytest.approx(2 / 3)
    assert result.no_audio().auc == (0.5, 0.5, 0.5)
    rows["age"] = np.where(rows.label == "covid", 70.0, 30.0)
    rows["sex"] = ["female", "male", None] * 30
    result = evaluate(GaussianNB(), X, rows, repeats=1)
    assert result.no_audio().value() == 1
    assert result.minus(result.no_audio()).high < 0
    assert result.subgroups("sex").subjects.to_dict() == {"female": 30, "male": 30}


def test_paired_interval_cancels_what_two_models_share():
    X, rows = people(effect=2)
    a, b = (evaluate(RidgeClassifier(alpha), X, rows) for alpha in (1, 30))
    gap = a.minus(b)
    assert gap.value == pytest.approx(a.value() - b.value())
    assert gap.high - gap.low < (a.auc.high - a.auc.low) / 4
    assert a.minus(a.where(rows.subject < 30)) == (0, 0, 0)


def test_the_interval_of_a_difference_holds_only_possible_values():
    X, rows = people(n=8, each=1, effect=50)
    perfect = evaluate(GaussianNB(), X, rows, repeats=1)
    blind = evaluate(GaussianNB(), people(n=8, each=1, seed=1)[0], rows, repeats=1)
    assert perfect.minus(blind).high == 1 and blind.minus(perfect).low == -1


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_curves_agree_with_the_scores(classes):
    X, rows = people(n=900, each=1, effect=1, voice=0, classes=classes)
    result = evaluate(GaussianNB(), X, rows, repeats=1)
    areas = [sk.auc(curve.fpr, curve.tpr) for _, curve in result.roc().groupby("label")]
    assert np.mean(areas) == pytest.approx(result.value(), abs=0.005)
    assert result.fold_scores().mean() == pytest.approx(result.value(), abs=0.005)
    bins = result.calibration()
    assert (bins.predicted - bins.observed).abs().mean() < 0.05


def test_transfer_holds_shared_subjects_apart():
    X, rows = people(n=200, each=2, voice=5)
    first = np.arange(len(rows)) % 2 == 0
    result = transfer(KNeighborsClassifier(1), X, rows, train=first, test=~first)
    assert result.auc.low < 0.5 < result.auc.high
    assert set(result.predictions.recording) == set(np.flatnonzero(~first))


def test_shuffling_moves_whole_blocks_between_subjects_of_equal_size():
    blocks = ["ab", "aa", "bb", "abc", "ccc", "c"]
    rows = pd.DataFrame(
        [(s, f"{s}-{i}", label) for s, b in enumerate(blocks) for i, label in enumerate(b)] * 2,
        columns=["group", "recording", "label"],
    )
    seen = set()
    for seed in range(30):
        dealt = rows.assign(label=shuffle_labels(rows, np.random.default_rng(seed)))
        new = dealt.drop_duplicates().groupby("group").label.agg("".join).tolist()
        assert sorted(min(block, block[::-1]) for block in new) == sorted(blocks)
        assert list(map(len, new)) == list(map(len, blocks))
        seen.add(tuple(new))
    assert len(seen) > 5


def test_permutation_test_tells_a_signal_from_none():
    real = permutation_test(GaussianNB(), *people(effect=5), permutations=19)
    assert real.p_value == 1 / 20
    assert real.null.mean() == pytest.approx(0.5, abs=0.06)
    assert permutation_test(GaussianNB(), *people(), permutations=19).p_value > 1 / 20


def test_permutation_test_has_power_when_everyone_has_both_labels():
    rows = pd.DataFrame({"subject": np.repeat(range(12), 2), "label": ["after", "before"] * 12})
    X = np.random.default_rng(0).normal(size=(24, 1)) + 9 * (np.arange(24)[:, None] % 2)
    assert permutation_test(GaussianNB(), X, rows, permutations=19).p_value == 1 / 20


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda r: r.drop(columns="subject"), {}, "subject"),
        (lambda r: r.assign(label="a"), {}, "one class"),
        (lambda r: r.assign(label=np.where(r.subject == 0, "rare", "a")), {}, "'rare' has one"),
        (lambda r: r[:-1], {}, "must match"),
        (lambda r: r, {"split": "random"}, "leaky-random"),
        (lambda r: r, {"positive": "flu"}, "flu"),
    ],
)
def test_mistakes_are_named(change, options, message):
    X, rows = people()
    with pytest.raises(InputError, match=message):
        evaluate(GaussianNB(), X, change(rows), **options)
