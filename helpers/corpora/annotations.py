"""Read the files in which people mark where each cry or cough starts and ends."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from helpers.errors import InputError

Interval = tuple[float, float, str]


def read_annotations(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The marked stretches in a WaveSurfer ``.lab``, Audacity ``.txt`` or Praat ``.TextGrid``.

    Point marks are left out, as are a TextGrid's gaps (blank, or ``-``). All of a TextGrid's
    interval tiers are read. Taught in chapter 2.

    Returns
    -------
    DataFrame
        ``start`` and ``end`` in seconds and ``label`` ("" if none was typed), in order of time.

    Examples
    --------
    >>> from helpers.corpora.simulated import simulate
    >>> read_annotations(simulate(subjects=2).annotation[0]).label.tolist()[:3]
    ['EXP', 'INSV', 'EXP']
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such annotation file.")
    marks = _textgrid(path) if path.suffix.lower() == ".textgrid" else _label_lines(path)
    stretches = sorted(mark for mark in marks if mark[1] > mark[0])
    table = pd.DataFrame(stretches, columns=["start", "end", "label"])
    return table.astype({"start": float, "end": float, "label": str})


def _label_lines(path: Path) -> Iterator[Interval]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    for number, line in enumerate(lines, start=1):
        # Audacity follows a label with its frequency range, on a line that starts with \.
        if not line.strip() or line.startswith(("\\", "#")):
            continue
        fields = line.split(maxsplit=2)
        try:
            start, end = (float(field.replace(",", ".")) for field in fields[:2])
        except ValueError:
            start = end = math.nan
        if not 0 <= start <= end < math.inf:
            raise InputError(
                f"{path}, line {number}: expected a start and a later end in seconds, then a "
                f"label, but found {line.strip()[:60]!r}."
            )
        yield start, end, "".join(fields[2:]).strip()


def _textgrid(path: Path) -> Iterator[Interval]:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError) as error:
        raise InputError(
            f"{path} cannot be read as a TextGrid ({error}). Save it from Praat as a text file."
        ) from error
    for tier in grid.tiers:
        if isinstance(tier, textgrid.IntervalTier):
            yield from (mark for mark in tier.entries if mark.label not in ("", "-"))


def unit_table(table: pd.DataFrame, *, labels: Sequence[str] | None = None) -> pd.DataFrame:
    """One row per marked unit, from the files in a table's ``annotation`` column (chapter 2).

    Parameters
    ----------
    table
        A table of recordings.
    labels
        The marks to keep, such as ``["EXP"]``, in any case. All of them by default.

    Returns
    -------
    DataFrame
        The recording's columns, ``start`` and ``end`` in seconds, and the mark as ``unit``.

    Examples
    --------
    >>> from helpers.corpora.simulated import simulate
    >>> units = unit_table(simulate(subjects=2), labels=["EXP"])
    >>> set(units.unit)
    {'EXP'}
    """
    if "annotation" not in table or table.empty or table["annotation"].isna().any():
        raise InputError("Every row needs an 'annotation': the path of its file of marked units.")
    marks = pd.concat(dict(enumerate(map(read_annotations, table["annotation"]))))
    if marks.empty:
        raise InputError("No unit is marked in these annotation files.")
    marks = marks.droplevel(1).rename(columns={"label": "unit"})
    units = table.iloc[marks.index].reset_index(drop=True).assign(**marks.reset_index(drop=True))
    return (units if labels is None else keep_units(units, labels)).reset_index(drop=True)


def keep_units(units: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """The rows of a `unit_table` that have one of these marks, in any case, spelt as given."""
    unit = units["unit"].str.casefold().map({label.strip().casefold(): label for label in labels})
    if unit.isna().all():
        found = units["unit"].value_counts().to_dict()
        raise InputError(f"No unit is marked {list(labels)}. The marks found: {found}.")
    return units.assign(unit=unit)[unit.notna()]
