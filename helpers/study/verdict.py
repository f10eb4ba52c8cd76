"""Say in plain words what a study's numbers do and do not show."""

from collections.abc import Mapping
from math import isfinite, nan
from typing import Any, NamedTuple

from helpers.evaluation.metrics import Score

#: With fewer subjects in a class, the intervals are not known to hold.
FEW_SUBJECTS = 10
#: A baseline with this AUC, or a confound with this strength, all but gives the label away.
NEAR_PERFECT = 0.95


def title(column: str) -> str:
    """A column's name as it reads in a sentence."""
    return column.replace("_", " ")


def listing(words: list[str]) -> str:
    """Join as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def score(entry: Mapping[str, Any]) -> Score:
    """The score in an entry of ``metrics.json``."""
    return Score(entry["value"], entry["low"], entry["high"])


class Rival(NamedTuple):
    """A baseline, as another explanation of the score."""

    name: str
    auc: Score
    added: Score
    suspects: list[str]  # those of its inputs that were shown to predict the label
    strength: float  # of the strongest of them

    @property
    def works(self) -> bool:
        """Whether it, or any of its inputs, is shown to predict the label."""
        return self.auc.low > 0.5 or bool(self.suspects)

    @property
    def perfect(self) -> bool:
        """Whether it leaves too little unexplained for sound to be tested."""
        return self.works and max(self.auc.value, self.strength) >= NEAR_PERFECT

    def unbeaten(self, sound: Score) -> bool:
        """Whether sound is not shown to add to it.

        A baseline that shows no sign of working is chance plus noise, so a score above its whole
        interval beats it too.
        """
        return not self.added.low > 0 and (self.works or self.auc.high >= sound.value)

    @property
    def cause(self) -> str:
        """What to blame, in words."""
        return listing(self.suspects) or self.name


def _rivals(metrics: Mapping[str, Any]) -> dict[str, Rival]:
    columns = {title(name): metrics["covariates"][name] for name in metrics["distinct_confounds"]}
    made = {name: test for name, test in metrics["equipment_tests"].items() if test["confound"]}
    known = listing([title(name) for name in metrics["no_audio"]["columns"]])
    described = {
        "no_audio": (known, columns),
        "equipment": ("the way the recordings were made", made),
        "no_audio_and_equipment": (f"{known}, with the equipment", columns | made),
    }
    return {
        key: Rival(
            name,
            score(metrics[key]["auc"]),
            score(metrics[key]["added"]),
            list(tests),
            max((test["strength"] for test in tests.values()), default=0),
        )
        for key, (name, tests) in described.items()
        if metrics[key] and metrics[key]["columns"]
    }


def _headline(auc: Score, rivals: dict[str, Rival], fewest: int) -> tuple[str, str]:
    """The kind of verdict and its sentence. The first rule that applies decides."""
    if not auc.low > 0.5:
        where = "below" if auc.high < 0.5 else "consistent with"
        return "chance", f"No evidence of a signal: the score is {where} chance."
    single = [rival for key, rival in rivals.items() if key != "no_audio_and_equipment"]
    causes = listing([name for r in single if r.works for name in r.suspects or [r.name]])
    if any(rival.perfect for rival in rivals.values()):
        return "confounded", f"No signal shown: {causes} alone can tell the classes apart."
    for key, rival in rivals.items():
        if rival.works and rival.unbeaten(auc):
            kind = "baseline" if key == "no_audio" else "confounded"
            return (
                kind,
                f"No signal shown: above chance, but all of it may come from {rival.cause}.",
            )
    if fewest < FEW_SUBJECTS:
        return "uncertain", "Uncertain: the score is above chance, but there are too few people."
    if any(rival.unbeaten(auc) for rival in rivals.values()):
        return "uncertain", "Uncertain: above chance, but not clearly above the baselines."
    if causes:
        best = max(rival.auc.value for rival in rivals.values() if rival.works)
        return "partly", (
            f"The sound adds to the baselines, but part of the score may come from {causes}: "
            f"the best baseline scores {best:.2f}."
        )
    return "signal", "The sound predicts the label in people the model never heard."


def judge(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """The verdict on a study's ``metrics``: its ``kind``, a ``headline`` and the ``reasons``."""
    auc, rivals = score(metrics["scores"]["auc"]), _rivals(metrics)
    fewest = min(counts["subjects"] for counts in metrics["classes"].values())
    kind, headline = _headline(auc, rivals, fewest)
    tested = "new test " * (metrics["protocol"] != "cross-validation")
    reasons = [
        f"The AUC of '{metrics['system']}' is {auc}, where chance is 0.50, over "
        f"{metrics['n_recordings']:,} recordings of {metrics['n_subjects']:,} {tested}subjects, "
        "each person counting once."
    ]
    if "no_audio" not in rivals:
        reasons.append(
            "No column varies between the recordings, so the no-audio baseline is chance. "
            "Add age, sex, symptoms, device and date for a harder test."
        )
    reasons += [
        f"A model that knows only {rival.name} scores {rival.auc}. Adding the sound to it changes "
        f"that by {rival.added:+.2f}."
        for rival in rivals.values()
    ]
    reasons += [_confound(name, metrics) for name in metrics["distinct_confounds"]]
    if "equipment" in rivals and (made := rivals["equipment"].suspects):
        reasons.append(f"Confound: the classes differ in {listing(made)}.")
    reasons += _caveats(metrics, fewest)
    if metrics["simulated"]:
        headline = f"SIMULATED data. {headline}"
        reasons.append("Simulated sound tests the method. It is no evidence about people.")
    return {"kind": kind, "headline": headline, "reasons": reasons}


def _confound(name: str, metrics: Mapping[str, Any]) -> str:
    twins = metrics["distinct_confounds"][name]
    text = f"Confound: {title(name)}" + f" (and with it {listing([*map(title, twins)])})" * any(
        twins
    )
    if metrics["covariates"][name]["strength"] >= NEAR_PERFECT:
        text += " gives the label away, so no score can tell the two apart."
        if name in ("sample_rate", "codec"):
            return text
        return f"{text} If that column only restates the label, give --ignore '{name}'."
    if not (within := metrics["auc_within"][name]):
        return f"{text} predicts the label. Too few recordings are alike in it to be scored apart."
    text += f" predicts the label. Among recordings alike in it, the AUC is {score(within)}"
    groups = metrics["subgroups"].get(name, {})
    each = [f"{score(g)} for {level}" for level, g in groups.items() if isfinite(g["value"] or nan)]
    return f"{text}: {listing(each)}." if 1 < len(each) == len(groups) <= 3 else f"{text}."


def _caveats(metrics: Mapping[str, Any], fewest: int) -> list[str]:
    found = []
    if seen := metrics["seen"]["subjects"]:
        auc = metrics["seen"]["auc"]
        found.append(
            f"Test subjects who are in the training recordings too, by their id or their sound: "
            f"{len(seen):,}, such as '{seen[0]}'. They are left out of these scores"
            + (f"; on them the AUC is {score(auc)}." if auc else ".")
        )
    if n := metrics["equipment"]["without_pauses"]:
        found.append(
            f"The background could not be checked in {n:,} of {metrics['n_recordings']:,} "
            "recordings, which have no pauses."
        )
    if metrics["ignored"]:
        found.append(f"Ignored, as restating the label: {listing(metrics['ignored'])}.")
    if fewest < FEW_SUBJECTS:
        found.append(f"The smallest class has {fewest} subjects, so the intervals may not hold.")
    if metrics["n_subjects"] == metrics["n_recordings"] and metrics["protocol"] != "external":
        found.append(
            "Each recording counts as a different person. If anyone recorded twice, they may have "
            "been on both sides of a split, and the score is too high."
        )
    return found
