"""A user's own features and classifiers, through the same study as ours."""

import logging
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import helpers
from helpers import InputError, System, evaluate, extract_table, load_study, run_study, simulate
from helpers.features.precomputed import read_features


def bands(y, *, sr):
    power = np.array([part.mean() for part in np.array_split(abs(np.fft.rfft(y)) ** 2, 12)])
    return pd.Series(np.log(power / power.sum())).add_prefix("band_")


@pytest.fixture(scope="module")
def table():
    return simulate(subjects=24, recordings=2, effect=3, seconds=1.2, sr=8000)


def test_a_function_gives_what_it_gives_alone_and_is_never_served_stale(table):
    found = extract_table(table[:3], bands)
    y, sr = helpers.load_audio(table.path[1])
    np.testing.assert_allclose(found.X.iloc[1], bands(y, sr=sr), rtol=1e-6)
    assert helpers.extract(y, sr=sr, features=bands).equals(found.X.iloc[1].rename(None))
    setting = {"value": 1}

    def changing(y, *, sr):
        return pd.Series({"x": setting["value"]})

    first = extract_table(table[:2], changing, segment=0.5).X
    setting["value"] = 2
    assert (
        first.x.tolist() == [1] * 4 and extract_table(table[:2], changing).X.x.tolist() == [2] * 2
    )
    with pytest.raises(InputError, match="Series"):
        extract_table(table[:2], lambda y, sr: y[:3])


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), SVC()),
        RandomForestClassifier(10, random_state=0),
        GridSearchCV(
            LogisticRegression(), {"C": [0.1, 1]}, cv=StratifiedGroupKFold(2), scoring="roc_auc"
        ),
        helpers.tune(SVC(), {"C": [0.1, 1]}, folds=2),
    ],
)
def test_a_study_of_your_own_system_shares_the_folds_and_is_stored(table, tmp_path, model, caplog):
    mine = System(name="mine", features=bands, model=model)
    with caplog.at_level(logging.INFO, "crybook"):
        study = run_study(table, tmp_path / "s", systems=[mine, "auto"], folds=3, repeats=1)
    assert "cannot be stored" in caplog.messages[0] and "features of 'mine'" in caplog.messages[0]
    assert study.metrics["auc"] > 0.8 and list(study.metrics["other_systems"]) == ["auto"]
    folds = pd.read_csv(study.folder / "predictions.csv").groupby("subject").fold
    assert folds.nunique().max() == 1
    assert type(study.model) is type(model) and hasattr(study.model, "classes_")
    assert not hasattr(model, "classes_")

    answers = study.predict(table.path[:4].tolist())
    assert answers.label.tolist() == table.label[:4].tolist()
    opened = load_study(study.folder, features=bands)
    assert type(opened.model) is type(model)
    pd.testing.assert_frame_equal(opened.predict(table.path[:4].tolist()), answers)
    with pytest.raises(InputError, match="Give it again"):
        load_study(study.folder).predict(table.path[0])
    with pytest.raises(InputError, match="features have changed"):
        load_study(study.folder, features=lambda y, sr: 2 * bands(y, sr=sr)).predict(table.path[0])


def test_a_model_that_cannot_be_stored_is_said_first_and_still_predicts(table, tmp_path, caplog):
    model = make_pipeline(FunctionTransformer(lambda X: X / 10), LogisticRegression())
    study = run_study(
        table, tmp_path / "s", systems=System(name="m", features="cepstral", model=model)
    )
    assert "The model of 'm' cannot be stored" in caplog.messages[0]
    assert study.predict(table.path[0]).label.item() == table.label[0]
    with pytest.raises(InputError, match="could not be stored"):
        load_study(study.folder).predict(table.path[0])


def test_precomputed_features_are_joined_by_path_in_any_form(table):
    truth = extract_table(table, bands).X
    names = table.path.str.replace(r".*[/\\]", "", regex=True)
    smile = pd.MultiIndex.from_arrays(
        [table.path, *[pd.to_timedelta(table.index * 0 + t, "s") for t in (0, 1)]],
        names=["file", "start", "end"],
    )
    leaky = {"label": table.label == "healthy", "age": table.age, "Unnamed: 0": table.index}
    for frame in (
        truth.set_axis(table.path),
        truth.set_axis(smile),
        truth.assign(File=names, **leaky),
    ):
        found = extract_table(table, frame.sample(frac=1, random_state=0))
        pd.testing.assert_frame_equal(found.X, truth)
    found = extract_table(table, truth.assign(path=table.path)[1:])
    assert found.skipped.to_numpy().tolist() == [[table.path[0], "no row in the table of features"]]
    with pytest.raises(InputError, match="'y' is the label"):
        extract_table(table, truth.assign(path=table.path, y=leaky["label"] * 1))
    with pytest.raises(InputError, match="No path in the features"):
        extract_table(table, truth.assign(path="elsewhere/" + names))


def test_the_command_takes_a_table_of_features(table, crybook, tmp_path):
    table.to_csv(manifest := tmp_path / "m.csv", index=False)
    crybook("features", manifest, "-o", tmp_path / "f.csv")
    pd.read_csv(tmp_path / "f.csv")[2:].to_csv(tmp_path / "f.csv", sep=";", decimal=",")
    own = ["--features", tmp_path / "f.csv"]
    assert not crybook("study", manifest, *own, "--system", "auto", "-o", tmp_path / "s").error
    study = load_study(tmp_path / "s")
    assert len(study.settings["features"]["columns"]) == 78 and study.metrics["n_subjects"] == 23
    held = pd.read_csv(study.folder / "predictions.csv")
    assert held.groupby("subject").fold.nunique().max() == 1  # though one system lacks a person
    assert "--features f.csv --system auto" in (study.folder / "report.html").read_text("utf-8")
    assert "--features" in crybook("predict", study.folder, table.path[5]).error
    assert f",{table.label[5]}," in crybook("predict", study.folder, table.path[5], *own).out


@pytest.mark.filterwarnings("error")
def test_thousands_of_columns_are_read_without_a_warning(table, tmp_path):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(len(table), 3000)), index=table.path)
    wide.add_prefix("f").to_csv(tmp_path / "f.csv")
    np.testing.assert_allclose(extract_table(table, read_features(tmp_path / "f.csv")).X, wide)


class Spy(ClassifierMixin, BaseEstimator):
    """Fails if it is asked about anyone whom it was fitted on. Column 0 is the subject."""

    def __init__(self, dial=0):
        self.dial = dial

    def fit(self, X, y):
        self.classes_, self.heard_ = np.unique(y), set(X[:, 0])
        return self

    def decision_function(self, X):
        assert not self.heard_ & set(X[:, 0])
        return X[:, 1]

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3), KFold(3, shuffle=True, random_state=0)])
@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: make_pipeline(None, model)])
def test_a_search_inside_evaluate_is_split_by_subject(cv, wrap):
    subject = np.tile(np.arange(30), 4)
    X = np.c_[subject, np.random.default_rng(0).normal(size=120)]
    rows = pd.DataFrame({"subject": subject, "label": subject % 2})
    for model in (
        GridSearchCV(Spy(), {"dial": [1, 2]}, cv=cv, error_score="raise"),
        CalibratedClassifierCV(Spy(), cv=cv),
    ):
        assert evaluate(wrap(model), X, rows, repeats=1).n_subjects == 30
    with pytest.raises(AssertionError):  # the spy does notice a leak
        GridSearchCV(Spy(), {"dial": [1]}, cv=3, error_score="raise").fit(X, rows.label)


def test_a_function_that_cannot_be_sent_to_a_worker_runs_here(table, monkeypatch):
    monkeypatch.setattr("helpers.parallel.WORTH_STARTING", 0)
    lock = threading.Lock()

    def locked(y, *, sr):
        with lock:
            return bands(y, sr=sr)

    assert len(extract_table(table[:6], locked).X) == 6


def test_run_system_takes_the_object(table):
    mine = System(name="mine", features="cepstral", model=KNeighborsClassifier())
    data = extract_table(table)
    expected = evaluate(KNeighborsClassifier(), data.X, data.rows, repeats=1)
    assert helpers.run_system(mine, table).auc == expected.auc
