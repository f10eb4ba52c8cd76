"""Cleaning and auditing, on tables with planted faults."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.stats import chi2_contingency
from scipy.stats.contingency import association

from helpers.corpora.auditing import audit
from helpers.errors import InputError
from helpers.evaluation import screening
from helpers.evaluation.covariates import covariates
from helpers.recordings import clean, link_subjects
from helpers.recordings.inspection import conflicting


def screen(rows):
    return screening.screen(rows, covariates(rows))


@pytest.fixture
def record(tmp_path):
    def write(name, sound, sr=8000):
        y = np.random.default_rng(sound).integers(-9999, 9999, sr // 10, dtype=np.int16)
        soundfile.write(tmp_path / name, y, sr)
        return str(tmp_path / name)

    return write


@pytest.fixture
def faulty(record, tmp_path):
    for name in ("empty.wav", "empty too.wav"):
        (tmp_path / name).touch()
    rows = [
        (record("0.wav", 0), "a", "ill"),
        (record("1.flac", 0), "b", "well"),  # the same sound in other bytes
        (record("2.wav", 1), "a", "ill"),
        (record("3.wav", 2), "b", "well"),
        (record("4.wav", 3), "c", None),
        (record("5.wav", 3), "c", "well"),
        (record("6.wav", 3), "d", "well"),
        (record("7.wav", 4), "d", "ill"),
        (str(tmp_path / "empty.wav"), "e", "ill"),
        (str(tmp_path / "empty too.wav"), "f", "well"),
        (record("10.wav", 5), "e", "ill"),
        (record("11.wav", 6), "f", "well"),
    ]
    return pd.DataFrame(rows, columns=["path", "subject", "label"], index=[0] * len(rows))


def test_clean_drops_faults_but_remembers_who_shared_audio(faulty):
    kept, skipped = clean(faulty)
    assert kept.path.tolist() == faulty.path.iloc[[2, 3, 5, 7, 10, 11]].tolist()
    assert "".join(kept.subject) == "abcdef" and "".join(kept.group) == "aaccef"
    assert skipped.reason.tolist() == [
        *["identical audio has another label"] * 2,
        "no label",
        "a copy of another recording",
        *["empty file"] * 2,
    ]
    again, none = clean(kept)
    assert again.equals(kept) and none.empty


def test_the_audit_finds_what_was_planted(faulty):
    found = audit(faulty)
    assert found.copies.set.tolist() == [1, 1, 2, 2, 2]
    assert found.conflicts.subject.tolist() == ["a", "b"]
    assert found.unreadable.reason.tolist() == ["empty file"] * 2
    assert found.mixed_subjects.to_dict("index") == {"d": {"ill": 1, "well": 1}}
    assert len(found.findings) == 5 and found.confounds == []
    assert "12 recordings of 6 subjects; 6 usable" in repr(found)


def test_stretches_of_one_file_are_not_copies(record):
    ward, copy = record("ward.wav", 0), record("copy.wav", 0)
    table = pd.DataFrame({"path": ward, "subject": ["a", "b"], "label": ["ill", "well"]})
    table = table.assign(start=[0, 0.05], end=[0.05, 0.1])
    assert clean(table)[0].group.tolist() == ["a", "b"]
    assert clean(table.assign(path=[ward, copy]))[0].group.tolist() == ["a", "a"]
    assert clean(table.assign(start=0.0, end=0.1))[0].empty


def test_links_match_a_plain_search():
    rng = np.random.default_rng(0)
    for _ in range(30):
        subject, digest = rng.integers(15, size=20), rng.integers(25, size=20)
        reach = (subject == subject[:, None]) | (digest == digest[:, None])
        for _ in range(5):
            reach = reach @ reach
        table = pd.DataFrame({"subject": subject, "digest": digest.astype(str)})
        assert link_subjects(table).tolist() == [subject[row].min() for row in reach]


def test_a_table_without_digests_has_only_its_subjects():
    table = pd.DataFrame({"subject": ["7", "007", "7"], "label": list("aab")})
    assert link_subjects(table).tolist() == ["7", "007", "7"] and not conflicting(table).any()


def test_incomplete_tables_are_refused(faulty):
    for column in faulty:
        with pytest.raises(InputError, match=column):
            audit(faulty.drop(columns=column))
    with pytest.raises(InputError, match="no subject"):
        audit(faulty.assign(subject=None))
    with pytest.raises(InputError, match="no recordings"):
        audit(faulty[:0])


def test_every_column_is_tested_unless_it_is_declared_to_restate_the_label(record):
    label = ["ill", "well"] * 10
    paths = [record(f"{i}.wav", i, [8000, 16000][i % 2]) for i in range(20)]
    table = pd.DataFrame({"path": paths, "subject": range(20), "label": label, "diagnosis": label})
    table = table.assign(ward=label, sex=["female"] * 10 + ["male"] * 10)
    assert set(audit(table).confounds) == {"diagnosis", "ward", "sample_rate"}
    found = audit(table.assign(restates_label="diagnosis"))
    assert found.distinct_confounds == {"ward": ["sample_rate"]}
    assert "100% of 10 subjects where it is ill, against 0% of 10" in found.findings[0]


def people(rng, n):
    table = pd.DataFrame({"group": range(n), "label": rng.choice(["ill", "well"], n)})
    table["age"], table["sex"] = rng.uniform(0, 90, n), rng.choice(["female", "male"], n)
    return table.assign(digest=rng.random(n))


def test_many_recordings_of_few_subjects_raise_no_false_alarms(monkeypatch):
    monkeypatch.setattr(screening, "SHUFFLES", 399)
    rng, alarms, by_row = np.random.default_rng(0), 0, 0
    for _ in range(60):
        rows = people(rng, 24).loc[np.repeat(range(24), 20)].reset_index(drop=True)
        alarms += screen(rows).confound.any()
        by_row += chi2_contingency(pd.crosstab(rows.sex, rows.label)).pvalue < 0.05
    assert alarms <= 8 and by_row > 20  # at a rate of 5%, more than 8 has a chance of 0.3%


def test_the_test_agrees_with_scipy_on_a_large_table():
    rows = people(np.random.default_rng(0), 3000).drop(columns="age")
    counts, found = pd.crosstab(rows.sex, rows.label), screen(rows).loc["sex"]
    rows.loc[:500, ["sex", "label"]] = ["male", "ill"]
    tied = pd.crosstab(rows.sex, rows.label)
    assert screen(rows).strength["sex"] == pytest.approx(association(tied), abs=0.005)
    assert found.p_value == pytest.approx(chi2_contingency(counts).pvalue, abs=0.03)


def test_bends_and_missing_values_can_predict_the_label():
    rows = people(np.random.default_rng(0), 90)
    rows["label"] = np.where(rows.age.between(30, 60), "ill", "well")
    rows["sex"] = rows.sex.where(rows.label == "ill")
    assert screen(rows).confound.to_dict() == {"sex": True, "age": True}
