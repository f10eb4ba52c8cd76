"""Turn whatever a user names (a corpus, a manifest or a folder) into a table of recordings."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path

import pandas as pd

from helpers.corpora.annotations import unit_table
from helpers.corpora.layouts import LAYOUTS, annotation_beside, audio_files
from helpers.corpora.loading import NAMES, load_corpus
from helpers.corpora.manifests import (
    KEYS,
    SPREADSHEETS,
    fold_text,
    one_label,
    one_spelling,
    read_manifest,
)
from helpers.corpora.tasks import TASKS, load_task
from helpers.errors import InputError

Source = str | PathLike[str]
Classes = Mapping[str, Sequence[str]]

#: Folders with these names hold a split that someone has made, not a class or a person.
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"}


def read_source(
    source: Source,
    *,
    classes: Classes | None = None,
    units: Sequence[str] = (),
    sound: str | None = None,
    subject_pattern: str | None = None,
    one_per_person: bool = False,
    labelled: bool = True,
) -> pd.DataFrame:
    """List and check the recordings of a source, without decoding any (chapter 16).

    Parameters
    ----------
    source
        The name of a corpus or task, a manifest, a folder of ``<label>/<subject>/<file>``, or the
        folder of a set that the studies appendix lists.
    classes
        Each class and the labels that it takes in, such as ``{"ill": ["asthma", "copd*"],
        "healthy": ["normal"]}``. Other labels are left out.
    units
        Use only the stretches with these marks in the annotation file beside each recording.
    sound
        The kind of recording to take from a set that has several, such as ``"vowel-a"``.
    subject_pattern
        A regular expression that finds the subject in a file's name: its first group, or all of it.
    one_per_person
        Where there is no subject, vouch that each recording comes from a different person.
    labelled
        Insist on subjects and labels, as a study must.

    Returns
    -------
    DataFrame
        ``path``, ``subject``, ``label`` and covariates. ``.attrs["notes"]`` says in words how the
        source was read and what was left out.

    Examples
    --------
    >>> table = read_source("simulated", units=["EXP"])
    >>> table.subject.nunique(), set(table.unit)
    (40, {'EXP'})
    """
    table, usual = _read(source, sound, labelled)
    if table.empty:
        raise InputError(f"Found no recordings in {source}.")
    notes = list(table.attrs.get("notes", []))
    if subject_pattern is not None:
        table["subject"] = _subjects_in_names(table["path"], subject_pattern)
        notes.append(f"Subjects were read from file names with the pattern {subject_pattern}")
    table = table.reindex(columns=pd.Index(KEYS).union(table.columns, sort=False))
    if one_per_person:
        names = pd.Series(pd.factorize(table["path"])[0] + 1, table.index).map(
            "recording {}".format
        )
        table["subject"] = names.where(table["subject"].isna(), table["subject"])
    if labelled:
        _require(table, source)
    if wanted := classes or (usual if labelled else None):
        table = _choose_classes(table, wanted, notes)
    if units:
        table = _cut_units(table, units, notes)
    elif "annotation" not in table and (marks := annotation_beside(table["path"].iloc[0])):
        notes.append(f"Files such as {marks.name} were not used. To cut by them, give --unit.")
    table = table.dropna(axis="columns", how="all").reset_index(drop=True)
    table.attrs = {"notes": notes, "units": list(units)}
    return table


def _read(source: Source, sound: str | None, labelled: bool) -> tuple[pd.DataFrame, Classes | None]:
    """The source's table, and the classes that are usual for it."""
    path = Path(source).expanduser().absolute()
    named = isinstance(source, str) and source in (*NAMES, *TASKS)
    if named and path.exists():
        raise InputError(
            f"'{source}' names both a corpus and something in this folder. "
            f"Write ./{source} for yours, or run the command elsewhere for the corpus."
        )
    for layout in LAYOUTS if path.is_dir() else ():
        if sounds := layout.sounds(path):
            if sound is not None and sound not in sounds:
                raise InputError(f"No sound '{sound}' here; choose from {', '.join(sounds)}.")
            table = layout.read(path, sound := sound or sounds[0])
            note = f"Read as {layout.name}; sound: {sound}."
            table.attrs["notes"] = [note, *table.attrs.get("notes", [])]
            return table, layout.classes
    if sound is not None:
        raise InputError("--sound applies only to Baby Chillanto, Coswara and Virufy folders.")
    if named:
        return (load_corpus if source in NAMES else load_task)(str(source)), None
    if path.is_dir():
        return _class_folders(path, labelled), None
    if not path.exists():
        raise InputError(
            f"There is no file or folder {path}, and no corpus or task of that name. "
            f"Those are: {', '.join([*NAMES, *TASKS])}."
        )
    if path.suffix.lower() in SPREADSHEETS:
        return read_manifest(path), None
    if labelled or path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is not a manifest. Give a folder, a .csv or an .xlsx file.")
    return pd.DataFrame({"path": [str(path)]}), None


def _class_folders(folder: Path, labelled: bool) -> pd.DataFrame:
    files = audio_files(folder)
    above = [(*file.relative_to(folder).parts[:-1], None, None)[:2] for file in files]
    table = pd.DataFrame(above, columns=["label", "subject"]).apply(one_spelling)
    table = table[["subject"]].assign(label=one_label(table["label"]))
    table.insert(0, "path", [str(file) for file in files])
    if splits := [
        name
        for name in pd.unique(table[["label", "subject"]].stack().dropna())
        if fold_text(name) in SPLITS
    ]:
        if not labelled:
            return table[["path"]]
        raise InputError(
            f"{folder} has a folder called '{splits[0]}', but a study makes its own split. "
            "Arrange the files as <label>/<subject>/<file>, or list them in a manifest."
        )
    if labelled and table["label"].isna().any():
        raise InputError(
            f"{table['path'][table['label'].isna()].iloc[0]} is in no class folder. Arrange the "
            "files as <label>/<subject>/<file>, or give a manifest (.csv or .xlsx) as the source."
        )
    table.attrs["notes"] = ["Folders were read as <label>/<subject>/<file>."] * labelled
    return table


def _subjects_in_names(paths: pd.Series, pattern: str) -> pd.Series:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"--subject-pattern is not a regular expression: {error}.") from error

    def subject(path: str) -> str:
        match = expression.search(Path(path).name)
        if not (found := match and match[min(expression.groups, 1)]):
            raise InputError(f"--subject-pattern finds no subject in the name of {path}.")
        return found

    return one_spelling(paths.map(subject))


def _require(table: pd.DataFrame, source: Source) -> None:
    others = ", ".join(table.columns[table.notna().any()])
    if table["label"].isna().all():
        raise InputError(f"{source} has no 'label' column (found: {others}). Add or rename one.")
    if (unknown := table["subject"].isna()).any():
        raise InputError(
            f"No subject is given for {unknown.sum():,} of {len(table):,} recordings, such as "
            f"{table['path'][unknown].iloc[0]} (columns found: {others}).\n"
            "A model that is tested on people it has already heard can score well by knowing "
            "their voices, so a study must know whose each recording is.\n"
            "Add a 'subject' column or a sub-folder per person, or give --subject-pattern. If "
            "every recording is from a different person, say so with --one-per-person."
        )


def _choose_classes(table: pd.DataFrame, classes: Classes, notes: list[str]) -> pd.DataFrame:
    labels = sorted(table["label"].dropna().unique())
    chosen: dict[str, str] = {}
    for name, patterns in classes.items():
        for pattern in map(fold_text, [patterns] if isinstance(patterns, str) else patterns):
            found = [label for label in labels if fold_text(label) == pattern]
            found = found or [label for label in labels if fnmatchcase(fold_text(label), pattern)]
            if not found:
                raise InputError(
                    f"No label matches '{pattern}', for class '{name}'. "
                    f"Choose with --class from: {', '.join(labels)}."
                )
            for label in found:
                if chosen.setdefault(label, name) != name:
                    raise InputError(f"'{label}' is in two classes: {chosen[label]} and {name}.")
        if (members := [label for label in chosen if chosen[label] == name]) != [name]:
            notes.append(f"Class '{name}' holds the labels: {', '.join(members)}.")
    kept = table["label"].isin(chosen)
    if others := table["label"][~kept].fillna("no label").value_counts().to_dict():
        notes.append(f"Left out recordings in no chosen class: {_counts(others)}.")
    return table[kept].assign(label=table["label"][kept].map(chosen))


def _cut_units(table: pd.DataFrame, units: Sequence[str], notes: list[str]) -> pd.DataFrame:
    if "start" in table:
        raise InputError("Give either start and end in the manifest, or --unit, but not both.")
    if "annotation" not in table:
        table = table.assign(annotation=table["path"].map(annotation_beside))
    if len(bare := table["path"][table["annotation"].isna()]):
        raise InputError(
            f"{len(bare):,} of {len(table):,} recordings, such as {bare.iloc[0]}, have no .lab, "
            ".TextGrid or .txt file of the same name beside them. --unit needs one for each."
        )
    cut = unit_table(table.astype({"annotation": str}), labels=units)
    notes.append(f"Cut {len(cut):,} units marked {' or '.join(units)}.")
    if unknown := cut.attrs["unknown_labels"]:
        notes.append(f"Left out units with other marks: {_counts(unknown)}.")
    if empty := sorted(set(table["path"]) - set(cut["path"])):
        names = ", ".join(Path(path).name for path in empty[:10]) + ", …" * (len(empty) > 10)
        notes.append(f"Left out {len(empty):,} recordings with no such unit: {names}")
    return cut


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name or 'blank'} ({count:,})" for name, count in counts.items())
