"""Studies that must not be believed, and signals that must survive. All sound is simulated."""

import io

import av
import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.naive_bayes import GaussianNB

from helpers import InputError, evaluate, load_audio, run_study, simulate, transfer
from helpers.audio import resample
from helpers.evaluation.metrics import positive_class
from helpers.evaluation.tables import compare
from helpers.models.late_fusion import LateFusion

CLAIMS = ("signal", "partly")
SR = 16000


def people(subjects=60, kind="cough", **dials):
    """By default, one short recording each, whose sound says nothing about the label."""
    dials = {"recordings": 1, "effect": 0, "seconds": 1.5, "sr": SR} | dials
    table = simulate(kind, subjects=subjects, **dials)
    return table[["path", "subject", "label", "simulated"]]


def ill(table):
    return (table.label == "pathological").to_numpy()


def hiss(y, seed, level=0.03):
    return y + np.random.default_rng(seed).normal(0, level, len(y))


def mp3(y, kbps, sr=SR):
    file = io.BytesIO()
    with av.open(file, "w", "mp3") as container:
        stream = container.add_stream("mp3", sr, bit_rate=1000 * kbps, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32(y)[None], "fltp", "mono")
        frame.sample_rate = sr
        container.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def through_mp3(y, kbps=24):
    return soundfile.read(io.BytesIO(mp3(y, kbps)))[0][1105 : 1105 + len(y)]


@pytest.fixture
def rewrite(tmp_path):
    """Save the rows of a table again, each changed by ``change(y, row number)``."""

    def run(table, change, only=None, sr=SR):
        paths = []
        for i, path in enumerate(table.path):
            y = load_audio(path)[0]
            y = change(y, i) if only is None or only[i] else y
            paths.append(tmp_path / f"{len(list(tmp_path.iterdir()))}.audio")
            if isinstance(y, bytes):
                paths[-1].write_bytes(y)
            else:
                soundfile.write(paths[-1], y, sr, format="WAV")
        return table.assign(path=[*map(str, paths)])

    return run


@pytest.fixture
def study(tmp_path):
    def run(table, **options):
        """The metrics of a default study of the table, saved as a manifest."""
        name = f"study-{len(list(tmp_path.iterdir()))}"
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        done = run_study(tmp_path / f"{name}.csv", tmp_path / name, **options)
        return done.metrics | {
            "predictions": pd.read_csv(done.folder / "predictions.csv", dtype={"subject": str}),
            "page": (done.folder / "report.html").read_text(encoding="utf-8"),
            "sr": done.settings["sr"],
        }

    return run


def joined(table, file, tmp_path):
    """The same rows as stretches of longer files; ``file`` says which each goes into."""
    table = table.assign(start=0.0, end=0.0)
    for name, part in table.groupby(file):
        sounds = [load_audio(path)[0] for path in part.path]
        ends = np.cumsum([len(y) for y in sounds]) / SR
        soundfile.write(tmp_path / f"long-{name}.wav", np.concatenate(sounds), SR)
        table.loc[part.index, "path"] = str(tmp_path / f"long-{name}.wav")
        table.loc[part.index, ["start", "end"]] = np.c_[np.r_[0, ends[:-1]], ends]
    return table


# What is scored


@pytest.mark.parametrize("to_a_file", [8, 40])
def test_people_who_share_a_file_score_as_from_their_own_files(study, tmp_path, to_a_file):
    table = people(40, effect=0.5)
    apart, together = study(table), study(joined(table, table.index // to_a_file, tmp_path))
    for key in ("n_subjects", "n_recordings", "auc", "auc_low", "auc_high"):
        assert together[key] == pytest.approx(apart[key])
    assert together["verdict"]["kind"] == apart["verdict"]["kind"]


@pytest.mark.parametrize("system", ["auto", "pca-svm"])
def test_windows_with_different_labels_in_a_file_are_scored_alone(study, tmp_path, system):
    table = people(80, effect=0.4, seconds=2.2)
    table = joined(table.assign(subject=table.index // 4), table.index // 4, tmp_path)
    found = study(table, systems=system, effort="quick", repeats=1)
    held = found["predictions"]
    assert found["unit"] == "stretch" and "stretches were scored" in found["notes"][-1]
    assert sorted(zip(held.path, held.start.round(3), held.end.round(3), strict=True)) == sorted(
        zip(table.path, table.start.round(3), table.end.round(3), strict=True)
    )
    pairs = held[ill(held)].merge(held[~ill(held)], on="fold")
    in_order = (np.sign(pairs.p_pathological_x - pairs.p_pathological_y).mean() + 1) / 2
    assert found["auc"] == pytest.approx(in_order)


@pytest.mark.parametrize(("unit", "items"), [("segment", 72), ("recording", 36), ("subject", 12)])
def test_score_by_chooses_what_gets_a_prediction(study, unit, items):
    table = people(12, recordings=3, seconds=2.2)
    found = study(table, systems="pca-svm", effort="quick", score_by=unit)
    held = found["predictions"]
    assert (found["unit"], len(held), found["n_recordings"]) == (unit, items, 36)
    assert held.groupby("subject").person_weight.sum().tolist() == pytest.approx([1] * 12)
    assert ("start" in held, "path" in held) == (unit == "segment", unit != "subject")


def test_a_few_people_with_many_recordings_count_once(study, rewrite):
    many, few = people(12, recordings=25, seconds=1.2, seed=1), people(60, seconds=1.2)
    table = pd.concat([many, few], ignore_index=True)
    phone = np.r_[ill(many), np.arange(60) // 2 % 2 == 0]
    table = rewrite(table, hiss, only=phone).assign(device=np.where(phone, "phone", "recorder"))
    found = study(table, repeats=1)
    assert found["verdict"]["kind"] not in CLAIMS
    held = found["predictions"]
    pairs = held[ill(held)].merge(held[~ill(held)], on="fold")
    right = pairs.p_pathological_x > pairs.p_pathological_y
    assert right.mean() > 0.8  # what counting every recording would report
    assert found["auc"] == pytest.approx(
        np.average(right, weights=pairs.person_weight_x * pairs.person_weight_y)
    )


def gaussian(n, gap, seed=0, columns=20):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"subject": range(n), "label": np.resize(["healthy", "ill"], n)})
    return rng.normal(size=(n, columns)) + np.arange(n)[:, None] % 2 * gap / columns**0.5, rows


def test_features_are_matched_to_rows_by_their_index_or_refused():
    X, rows = gaussian(60, 3)
    rows = rows.assign(path=[f"{i}.wav" for i in range(60)])
    truth = evaluate(GaussianNB(), X, rows).value()
    named = pd.DataFrame(X, index=rows.path).sample(frac=1, random_state=0)
    for table in (rows, rows.set_index("path")):
        assert evaluate(GaussianNB(), named, table).value() == truth > 0.9
    for features, table in [
        (pd.DataFrame(X), rows.sample(frac=1, random_state=0)),
        (pd.DataFrame(X).sample(frac=1, random_state=0), rows),
        (named.rename("other/{}".format), rows.set_index("path")),
        (named.rename("other/{}".format), rows),
    ]:
        with pytest.raises(InputError, match="indexed differently"):
            evaluate(GaussianNB(), features, table)


def test_transfer_says_which_protocol_ran():
    X, rows = gaussian(80, 2)
    sides = {"train": rows.index < 40, "test": rows.index >= 40}
    assert "trained once" in repr(transfer(GaussianNB(), X, rows, **sides))
    alike = transfer(GaussianNB(), X, rows.assign(subject=rows.subject % 40), **sides)
    assert "five folds" in repr(alike) and "40 of the subjects" in alike.split


@pytest.mark.parametrize(
    ("case", "control"),
    [
        *(
            ("covid", name)
            for name in ("non-covid", "no covid", "noncovid", "covid-free", "COVID-")
        ),
        *(("asthma", name) for name in ("healthy control", "controls", "HC", "well", "Normal")),
        *[("cry", "not_cry"), ("Cry", "NotCry"), ("COVID+", "COVID-"), ("COVID +ve", "COVID -ve")],
        *[("not healthy", "healthy"), ("abnormal", "normal"), ("unwell", "well"), ("1", "0")],
        *[("Y", "N"), ("yes", "no"), ("disease", "negative control"), ("cough", "other")],
    ],
)
def test_the_case_is_the_positive_class(case, control):
    classes = sorted([case, control])
    assert classes[positive_class(classes)] == case


def test_every_one_sided_measure_names_its_class(study):
    X, rows = gaussian(20, 1)
    result = evaluate(GaussianNB(), X, rows)
    assert "'ill'" in result.scores.index.name
    assert compare({"model": result}, ["recall"]).case.item() == "ill"
    table = people(20).replace({"label": {"pathological": "covid", "healthy": "non-covid"}})
    assert study(table)["page"].count(" for “covid”") == 6


def test_a_few_narrow_files_are_left_out_and_named(study, rewrite):
    table = people(40)
    narrow = rewrite(table[:1], lambda y, _: resample(y, sr=SR, to=2000), sr=2000)
    found = study(pd.concat([narrow, table[1:]]))
    assert found["sr"] == SR
    assert [entry["path"] for entry in found["skipped"]] == narrow.path.tolist()
    assert "2,000 Hz" in found["skipped"][0]["reason"]


# Leaks


def test_near_copies_are_reported_in_pairs_and_stay_on_one_side(study, rewrite):
    table = people(48, "cry", seconds=2.5)
    changes = [
        lambda y: y / 5,
        lambda y: y[3111:-2345],
        through_mp3,
        lambda y: mp3(y[777:] / 3, 32),
    ]
    again = rewrite(table[:16], lambda y, i: changes[i % 4](y))
    found = study(pd.concat([table, again.assign(subject="again " + again.subject)]))
    pairs = {frozenset([pair["path"], pair["twin_path"]]) for pair in found["near_copies"]}
    assert pairs == set(map(frozenset, zip(table.path, again.path, strict=False)))
    held = found["predictions"]
    assert held.groupby(held.subject.str.removeprefix("again ")).fold.nunique().max() == 1
    assert found["verdict"]["kind"] not in CLAIMS


def test_one_person_under_two_spellings_stays_on_one_side(study):
    table = people(24, recordings=2)
    forms = [("{}", "{}.0"), ("P{:02}", "P-{:02}"), ("P{:02}", "P {:02}"), ("Q{}", "Q\u200b{}")]
    table["subject"] = [forms[i // 2 % 4][i % 2].format(i // 2) for i in range(48)]
    table["label"] = np.where(ill(table), np.resize(["1", "1.0"], 48), "0")
    found = study(table)
    held = found["predictions"].set_index("path").loc[table.path]
    assert held.subject.tolist() == table.subject.tolist()
    assert (held.fold.to_numpy()[::2] == held.fold.to_numpy()[1::2]).all()
    assert (found["n_subjects"], list(found["classes"])) == (24, ["0", "1"])
    assert any("one person in 24 cases" in line for line in found["findings"])


# Confounds in the manifest


def columns_that_show(case):
    rng, n = np.random.default_rng(0), len(case)
    days = pd.Series(pd.to_datetime(rng.integers(90, size=n) + 181 * case, unit="D"))
    code = 2 * rng.integers(6, size=n) + 1 + case
    return {
        "site": code,
        "channel": code,
        "date": days.dt.strftime("%Y-%m-%d"),
        "day": days.dt.strftime("%d/%m/%Y"),
        "when": days.dt.strftime("%d %B %Y, %H:%M"),
        "asymptomatic": case,
        "sound": np.where(case, "wet", "dry"),
        "diagnosis": np.where(case, "flu", "none found"),
        "temperature": np.where(case, rng.normal(38, 1, n), np.nan),
        "weight in kg": rng.normal(60, 3, n) + 20 * case,
        "note": [f"{rng.integers(10**6)} on the {'ward' if c else 'phone'}" for c in case],
    }


@pytest.mark.parametrize("name", columns_that_show(np.zeros(1, bool)))
def test_no_column_is_skipped_for_its_name_type_or_number_of_values(name):
    X, rows = gaussian(60, 0)
    rows[name] = columns_that_show((rows.label == "ill").to_numpy())[name]
    rows["idle"] = np.random.default_rng(1).normal(size=60)
    assert evaluate(GaussianNB(), X, rows, repeats=1).no_audio().value() > 0.95


@pytest.mark.parametrize("name", ["site", "date", "diagnosis"])
def test_a_column_that_shows_the_confound_is_named(study, rewrite, name):
    table = rewrite(people(), hiss, only=ill(people()))
    found = study(table.assign(**{name: columns_that_show(ill(table))[name]}))
    assert found["auc"] > 0.95 and found["verdict"]["kind"] == "confounded"
    assert name in found["verdict"]["headline"] and name in found["no_audio"]["columns"]


def test_a_column_that_restates_the_label_can_be_ignored(study):
    table = people(40, effect=2)
    table["Diagnosis"] = table.label.str.upper()
    found = study(table)
    assert found["verdict"]["kind"] == "confounded"
    assert "--ignore 'diagnosis'" in " ".join(found["verdict"]["reasons"])
    for found in (
        study(table, ignore=["Diagnosis"]),
        study(table.assign(restates_label="diagnosis")),
    ):
        assert found["verdict"]["kind"] == "signal" and found["ignored"] == ["diagnosis"]
        assert "except diagnosis" in found["page"]
    with pytest.raises(InputError, match="no column 'ward'"):
        study(table, ignore=["ward"])


def test_the_length_of_a_stretch_is_tested(study):
    table = people(seconds=3)
    found = study(table.assign(start=0, end=np.where(ill(table), 0.5, 3)))
    assert found["verdict"]["kind"] == "confounded" and "length" in found["verdict"]["headline"]


# Confounds in the sound


def hum(y, i):
    return y + 0.01 * np.sin(2 * np.pi * 50 * np.arange(len(y)) / SR + i)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda y, _: resample(resample(y, sr=SR, to=8000), sr=8000, to=SR), "bandwidth"),
        (lambda y, i: hiss(y, i, 10 ** (-50 / 20)), "background noise"),
        (lambda y, _: hiss(y, 0, 10 ** (-50 / 20)), "background noise"),  # the very same noise
        (hum, "mains hum"),
        (lambda y, _: through_mp3(y), "lossy compression"),
        (lambda y, _: np.r_[np.zeros(4800), y[:-4800]], "digital silence"),
    ],
)
def test_a_difference_in_the_equipment_is_named(study, rewrite, change, cause):
    found = study(rewrite(people(), change, only=ill(people())))
    assert found["auc_low"] > 0.5 and not found["near_copies"]
    assert found["verdict"]["kind"] == "confounded" and cause in found["verdict"]["headline"]


def test_a_lower_bit_rate_is_named(study, rewrite):
    found = study(rewrite(people(), lambda y, i: mp3(y, 24 if i % 2 else 96)))
    assert found["verdict"]["kind"] == "confounded" and "bit rate" in found["verdict"]["headline"]


def test_a_channel_that_no_column_records_is_found(study):
    found = study(people(160, channel=1, confound=0.7, seconds=1.2))
    assert found["auc_low"] > 0.5 and found["equipment"]["auc"]["value"] < 0.95
    assert found["verdict"]["kind"] == "confounded"
    assert "background noise" in found["verdict"]["headline"]


# Signals that must survive


@pytest.mark.parametrize("kind", ["cry", "cough"])
def test_an_effect_with_no_difference_in_channel_is_a_signal(study, kind):
    assert study(simulate(kind, recordings=1))["verdict"]["kind"] == "signal"


def test_an_effect_beside_a_partial_confound_is_partly_a_signal(study):
    found = study(people(120, effect=1.5, channel=1, confound=0.5, seconds=1.2))
    assert found["verdict"]["kind"] == "partly"
    assert f"{found['equipment']['auc']['value']:.2f}" in found["verdict"]["headline"]


def test_a_sound_with_no_pauses_says_that_its_background_was_not_checked(study, rewrite):
    def vowel(y, i):
        t = np.arange(len(y)) / SR
        return hiss(
            sum(np.sin(2 * np.pi * k * (120 + 30 * (i % 2)) * t) / k for k in range(1, 9)), i
        )

    found = study(rewrite(people(24), lambda y, i: vowel(y, i) / 4))
    assert found["verdict"]["kind"] == "signal"
    assert not found["near_copies"]  # though each class holds one steady vowel
    assert "could not be checked in 24 of 24" in " ".join(found["verdict"]["reasons"])


def test_sound_adds_to_an_independent_age_that_is_nearly_as_good():
    adds = beats = 0
    for seed in range(12):
        X, rows = gaussian(200, 1.3, seed, columns=4)  # an AUC of 0.81; age has 0.78
        rows["age"] = 50 + 10 * gaussian(200, 1.09, 100 + seed, columns=1)[0]
        sound = evaluate(LateFusion(), X, rows, repeats=2)
        age = sound.no_audio()
        adds += sound.plus(age).minus(age).low > 0
        beats += sound.minus(age).low > 0
    assert adds >= 10 and beats <= 3
