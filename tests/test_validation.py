"""Fixed splits, external validation, thresholds, and what the report says of them."""

import html
import io
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

import helpers
from helpers import InputError, System, load_audio, load_study, run_study, simulate, validate


def people(subjects=24, **dials):
    dials = {"recordings": 2, "effect": 1, "seconds": 1.2, "sr": 8000} | dials
    return simulate(subjects=subjects, **dials).drop(columns=["annotation", "channel"])


def page(done):
    return html.unescape((done.folder / "report.html").read_text(encoding="utf-8"))


def held(done):
    return pd.read_csv(done.folder / "predictions.csv", dtype={"subject": str})


@pytest.fixture(scope="module")
def train():
    return people()


@pytest.fixture(scope="module")
def other():
    return people(20, seed=1)


@pytest.fixture(scope="module")
def stored(train, tmp_path_factory):
    return run_study(train, tmp_path_factory.mktemp("study") / "s", repeats=1)


def test_every_route_to_a_fixed_test_gives_the_training_models_answers(
    train, other, stored, crybook, tmp_path
):
    expected = stored.predict(other.path.tolist()).p_pathological
    sides = np.resize(["Train", "train", "dev", "validation"], len(train))
    both = pd.concat([other.assign(split="TEST"), train.assign(split=sides)])
    for name, table in {"train": train, "other": other, "both": both}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    for row in both.itertuples():
        folder = tmp_path / "tree" / row.split.lower() / row.label / row.subject
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(row.path, folder)
    for k, arguments in enumerate(
        [
            ["study", tmp_path / "both.csv"],
            ["study", tmp_path / "tree"],
            ["study", tmp_path / "train.csv", "--test", tmp_path / "other.csv"],
            ["validate", stored.folder, tmp_path / "other.csv"],
        ]
    ):
        assert not crybook(*arguments, "-o", tmp_path / f"out{k}").error
        done = helpers.study.Report(tmp_path / f"out{k}")
        table = held(done)
        table = table.set_index(table.path.map(lambda path: Path(path).name))
        found = table.p_pathological[[Path(path).name for path in other.path]]
        np.testing.assert_allclose(found, expected, atol=1e-4)
        assert (len(table), done.metrics["n_subjects"]) == (40, 20)
        assert done.metrics["auc"] == pytest.approx(roc_auc_score(other.label, expected))
        if arguments[0] == "study":  # the stored model never saw the test people
            again = load_study(done.folder).predict(other.path.tolist()).p_pathological
            np.testing.assert_allclose(again, expected, atol=1e-4)


def test_a_person_on_both_sides_of_a_split_is_reported_and_left_out(train, other, tmp_path):
    again = people(recordings=3)[2::3][:4]  # other recordings of four training people
    test = pd.concat([other, again]).assign(split="test")
    done = run_study(pd.concat([train.assign(split="train"), test]), tmp_path / "s")
    assert done.metrics["seen"]["subjects"] == sorted(again.subject)
    table = held(done)
    assert set(table.subject[~table.new_person]) == set(again.subject)
    new = table[table.new_person]
    assert done.metrics["auc"] == pytest.approx(roc_auc_score(new.label, new.p_pathological))
    assert done.metrics["n_subjects"] == 20 and "training recordings too" in page(done)


def test_across_sources_people_are_one_by_their_audio_or_on_request(train, other, stored, tmp_path):
    y, sr = load_audio(train.path[2])
    soundfile.write(tmp_path / "trimmed.wav", y[999:] / 3, sr)
    other = other.assign(subject=other.subject.str.replace("sim1", "sim0"))  # the same ids
    copies = train.iloc[[0, 2]].assign(subject=["exact", "near"])
    copies["path"] = [train.path[0], str(tmp_path / "trimmed.wav")]
    fresh = people(8, seed=2)
    table = pd.concat([other, copies, fresh])
    for done in (
        validate(stored, table, tmp_path / "v"),
        run_study(train, tmp_path / "s", test=table),
    ):
        assert done.metrics["seen"]["subjects"] == ["exact", "near"]
        assert done.metrics["n_subjects"] == 28 and "training source has too: 20" in page(done)
        assert set(held(done).subject) == set(table.subject)
    assert validate(stored, table, tmp_path / "w", same_ids=True).metrics["n_subjects"] == 8
    with pytest.raises(InputError, match="24 are in the training recordings"):
        validate(stored, train, tmp_path / "x")


def test_other_class_names_are_explained_and_mapped(train, other, stored, crybook, tmp_path):
    other.replace({"label": {"pathological": "sick", "healthy": "Healthy"}}).to_csv(
        manifest := tmp_path / "other.csv", index=False
    )
    train.to_csv(tmp_path / "train.csv", index=False)
    for command, classes in [
        (["validate", stored.folder, manifest], ["--class", "pathological=sick"]),
        (
            ["study", tmp_path / "train.csv", "--test", manifest],
            ["--class", "pathological=sick", "--class", "healthy"],
        ),
    ]:
        error = crybook(*command, "-o", tmp_path / command[0]).error
        assert "also have sick" in error and "--class" in error
        assert not crybook(*command, *classes, "-o", tmp_path / command[0]).error
        assert helpers.study.Report(tmp_path / command[0]).metrics["n_subjects"] == 20


def test_validation_scores_what_predict_would_decline(other, stored, tmp_path):
    soundfile.write(tmp_path / "narrow.wav", load_audio(other.path[0], sr=4000)[0], 4000)
    table = other.assign(path=[str(tmp_path / "narrow.wav"), *other.path[1:]])
    assert "bandwidth" in stored.predict(table.path[0]).reason.item()
    done = validate(stored.folder, table, tmp_path / "v")
    assert (done.metrics["n_recordings"], done.metrics["skipped"]) == (40, [])
    with pytest.raises(InputError, match="holds a study"):
        validate(stored, table, stored.folder, overwrite=True)
    assert validate(stored, other, tmp_path / "v", overwrite=True).metrics["n_subjects"] == 20


def test_a_study_from_the_first_release_can_be_validated(other, tmp_path):
    done = validate(Path(__file__).with_name("stored_studies") / "pca-svm", other, tmp_path / "v")
    assert done.metrics["n_subjects"] == 20 and "overlap could not be checked" in page(done)


def test_a_split_that_cannot_be_read_is_refused(train, tmp_path):
    table = train.assign(split=["train"] * 47 + ["later"])
    with pytest.raises(InputError, match="is 'later'"):
        run_study(table, tmp_path / "s")
    done = run_study(table, tmp_path / "s", ignore=["split"], repeats=1)
    assert done.metrics["protocol"] == "cross-validation"


def test_another_column_can_be_the_label(train, crybook, tmp_path):
    train.drop(columns="label").assign(sex=train.label.str[0]).to_csv(
        tmp_path / "m.csv", index=False
    )
    assert not crybook("study", tmp_path / "m.csv", "--label", "Sex", "-o", tmp_path / "s").error
    assert list(load_study(tmp_path / "s").metrics["classes"]) == ["h", "p"]
    done = run_study(train, tmp_path / "t", label="sex", repeats=1)
    assert list(done.metrics["classes"]) == ["female", "male"]
    assert "original label" in done.metrics["no_audio"]["columns"]
    with pytest.raises(InputError, match="no column 'ward'"):
        run_study(train, tmp_path / "u", label="ward")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """A study of a table in which one family of features holds all of the signal."""
    table, rng = people(300, recordings=1, effect=0, sr=4000), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)), table.path, ["a_1", "a_2", "b_1", "b_2"])
    frame["b_1"] += 1.5 * (table.label == "pathological").to_numpy()
    system = System(name="mine", features=frame, model=GaussianNB(), repeats=2)
    folder = tmp_path_factory.mktemp("planted") / "s"
    return run_study(table, folder, systems=system, sensitivity=0.9), table


def test_a_threshold_is_chosen_in_training_reported_on_test_and_used_by_predict(planted):
    done, table = planted
    scores, threshold = done.metrics["scores"], done.settings["threshold"]["value"]
    assert scores["recall"]["value"] == pytest.approx(0.9, abs=0.03)
    # With unit variances 1.5 apart, 90% of cases lie above a point that 59% of controls lie below.
    assert scores["specificity"]["low"] < 0.59 < scores["specificity"]["high"]
    answers = done.predict(table.path.tolist())
    assert threshold < 0.4 and "90% of “pathological”" in page(done)
    assert ((answers.label == "pathological") == (answers.p_pathological >= threshold)).all()


def test_a_test_sets_labels_cannot_move_the_threshold(train, other, tmp_path):
    values = [
        run_study(train, tmp_path / str(k), test=test, sensitivity=0.8).settings["threshold"]
        for k, test in enumerate([other, other.assign(label=other.label[::-1].to_numpy())])
    ]
    assert values[0] == values[1]


def test_importance_and_the_learning_curve(planted):
    metrics = planted[0].metrics
    (first, most), (_, least) = metrics["importance"].items()
    assert first == "b" and most["value"] == pytest.approx(metrics["auc"] - 0.5, abs=0.06)
    assert least["low"] <= 0 <= least["high"]
    assert [point["subjects"] for point in metrics["learning_curve"]] == [60, 120, 240]
    assert metrics["learning_curve"][-1]["value"] == pytest.approx(metrics["auc_by_repeat"][0])
    assert set(metrics["subgroups"]) == {"age", "sex"}


def test_the_most_confident_mistakes_link_to_their_files(planted):
    done, table = planted[0], held(planted[0])
    mistakes = pd.read_csv(done.folder / "mistakes.csv")
    assert set(mistakes.path) == set(table.path[table.label != table.predicted])
    assert mistakes.confidence.is_monotonic_decreasing
    links = re.findall(r'<audio[^>]* src="([^"]*)"', page(done))
    assert [(done.folder / unquote(link)).resolve() for link in links] == [
        Path(path).resolve() for path in mistakes.path[:6]
    ]
    assert "data:audio" not in page(done)


def test_skipped_files_are_grouped_and_a_copy_names_its_twin(train, stored, tmp_path):
    paths = [str(tmp_path / f"{k}.wav") for k in range(31)]
    for path in paths[:30]:
        Path(path).touch()
    shutil.copy(train.path[0], paths[30])
    extra = train.iloc[[0] * 31].assign(path=paths)
    done = run_study(pd.concat([train, extra]), tmp_path / "s", repeats=1)
    skipped = pd.read_csv(done.folder / "skipped.csv")
    assert len(skipped) == 31 and skipped.twin.dropna().tolist() == [train.path[0]]
    assert "Empty file: 30." in page(done) and "17.wav" not in page(done)
    assert f"30.wav, the same as {Path(train.path[0]).name}" in page(done)
    shuffled = run_study(train.sample(frac=1, random_state=0), tmp_path / "t", repeats=1)
    assert stored.metrics["checksum"] == shuffled.metrics["checksum"] != done.metrics["checksum"]
    assert stored.metrics["checksum"] in page(stored)


def test_predict_gives_one_decision_for_each_person_of_a_manifest(other, stored, crybook, tmp_path):
    (tmp_path / "empty.wav").touch()
    table = other[:6].assign(path=[*other.path[:3], *[str(tmp_path / "empty.wav")] * 3])
    table[["path", "subject"]].to_csv(tmp_path / "m.csv", index=False)
    each = stored.predict(tmp_path / "m.csv", score_by="recording")
    found = pd.read_csv(io.StringIO(crybook("predict", stored.folder, tmp_path / "m.csv").out))
    assert found.recordings.tolist() == [2, 1, 0] and found.reason.dropna().tolist() == [
        "empty file"
    ]
    np.testing.assert_allclose(found.p_healthy, each.groupby("subject").p_healthy.mean())
    assert found.label.notna().tolist() == [True, True, False]
