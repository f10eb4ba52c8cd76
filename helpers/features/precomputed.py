"""Features that another tool computed, such as openSMILE, joined to recordings by path."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError

PATH_COLUMNS = ("path", "file", "filename", "name")
#: Never features: they say which row is which, or give the answer.
NOT_FEATURES = (
    r"(?i)subject|id|index|label|class|target|start|end|frametime|analysis_rate|unnamed: \d+"
)


def read_features(file: str | os.PathLike[str]) -> pd.DataFrame:
    """A table of features from CSV or Parquet. A relative path in it may start at its folder."""
    file = Path(file).absolute()
    try:
        if file.suffix.lower() == ".parquet":
            frame = pd.read_parquet(file)
        else:
            with file.open(encoding="utf-8-sig") as text:
                mark = max(",;\t", key=text.readline().count)
            frame = pd.read_csv(file, sep=mark, encoding="utf-8-sig")
            if mark == ";":  # spreadsheets that use semicolons may use decimal commas too
                other = pd.read_csv(file, sep=mark, encoding="utf-8-sig", decimal=",")
                frame = max(frame, other, key=lambda f: f.select_dtypes("number").shape[1])
    except ValueError as error:
        raise InputError(f"{file} is not a table in UTF-8 CSV or Parquet: {error}") from error
    frame = _with_path(frame)
    beside = [file.parent / typed.replace("\\", "/") for typed in frame["path"]]
    return frame.assign(path=frame["path"].mask([p.is_file() for p in beside], [*map(str, beside)]))


def _with_path(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with its file names, from a column or the index, in a column called ``path``."""
    frame = frame.copy()  # joins the columns in memory: pandas warns if thousands lie apart
    if not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.rename_axis("path") if frame.index.names == [None] else frame
        frame = frame.drop(columns=frame.index.names, errors="ignore").reset_index()
    frame = frame.rename(columns=str).reset_index(drop=True)
    names = {name.strip().casefold(): name for name in frame}
    if not (found := [names[name] for name in PATH_COLUMNS if name in names]):
        raise InputError("A table of features needs a 'path' or 'file' column, or paths as index.")
    return frame.drop(columns=found).assign(path=[str(p).strip("'") for p in frame[found[0]]])


def _owners(typed: pd.Series, paths: pd.Series) -> pd.Series:
    """The recording that each typed path names: the same file, or the only one that ends so."""
    endings: dict[tuple[str, ...], set[str]] = {}
    for path in set(paths):
        for parts in {Path(path).absolute().parts, Path(path).resolve().parts}:
            for k in range(len(parts)):
                endings.setdefault(parts[k:], set()).add(path)

    def owner(name: str) -> str | None:
        path = Path(name.replace("\\", "/"))
        found = endings.get(path.resolve().parts) or endings.get(path.parts, set())
        if len(found) > 1:
            raise InputError(f"'{name}' in the features fits {len(found)} recordings. Add folders.")
        return next(iter(found), None)

    return typed.map(owner)


def _seconds(times: pd.Series) -> pd.Series:
    numeric = pd.api.types.is_numeric_dtype(times)
    return (times if numeric else pd.to_timedelta(times).dt.total_seconds()).astype(float).round(3)


def join_features(table: pd.DataFrame, frame: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The numeric columns of ``frame``, and the position in ``table`` that each row describes.

    Rows are matched by path, and by ``start`` too if the table lists stretches. Several rows for
    one recording are its segments. The table's own columns are never taken for features.
    """
    frame = _with_path(frame)
    keys = pd.DataFrame({"path": _owners(frame["path"], table["path"])}, dtype=object)
    wanted = pd.DataFrame({"path": table["path"].to_numpy()}, dtype=object)
    if "start" in table and "start" in frame:
        keys["start"], wanted["start"] = _seconds(frame["start"]), _seconds(table["start"]).values
    elif wanted["path"].duplicated().any():
        raise InputError(
            "Some files hold several stretches, so the features need a 'start' column."
        )
    pairs = wanted.reset_index(names="row").merge(keys.reset_index(names="source"))
    if pairs.empty:
        raise InputError(
            f"No path in the features, such as '{frame['path'].iloc[0]}', names a recording, such "
            f"as {table['path'].iloc[0]}."
        )
    own = {str(name).casefold() for name in table}
    X = frame.select_dtypes(["number", "bool"], exclude="timedelta").iloc[pairs["source"]]
    X = X.loc[:, ~X.columns.str.fullmatch(NOT_FEATURES) & ~X.columns.str.casefold().isin(own)]
    if X.empty:
        raise InputError("The table of features has no column of numbers.")
    if "label" in table and len(X) > 2 * table["label"].nunique():
        within = X.astype(float).groupby(table["label"].to_numpy()[pairs["row"]])
        answers = (within.max() == within.min()).all() & (within.max().nunique() > 1)
        if answers.any():
            raise InputError(
                f"The feature '{answers.idxmax()}' is the label in numbers. Delete it."
            )
    return X.reset_index(drop=True), pairs["row"].to_numpy()
