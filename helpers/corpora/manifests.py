"""Read a user's spreadsheet of recordings, as people type and save it."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from helpers.errors import InputError

SPREADSHEETS = (".csv", ".tsv", ".txt", ".xlsx")
KEYS = ("path", "subject", "label")
UNITS = {"age": "years", "start": "seconds", "end": "seconds"}
UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "-", "?"}
SEXES = {"f": "female", "m": "male"}
#: Columns that the package fills in itself. A user's column of such a name is renamed.
RESERVED = (
    *("group", "digest", "fault", "seconds", "codec", "sample_rate", "unit"),
    *(
        "recording",
        "repeat",
        "fold",
        "predicted",
        "person_weight",
        "stretch_start",
        "stretch_end",
        "held_out",
        "source_row",
    ),
)
BROKEN = ['"']

Sheet = list[list[str]]


def read_manifest(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a CSV or Excel list of recordings (chapter 16).

    Parameters
    ----------
    path
        A UTF-8 text file with commas, semicolons or tabs, or an ``.xlsx`` workbook. The header is
        the row that holds ``path``; rows above it and blank rows are ignored.

    Returns
    -------
    DataFrame
        One row per recording, with lower-case column names and absolute paths. ``subject`` and
        ``label`` stay text. ``age`` is in years, ``start`` and ``end`` are in seconds.

    Raises
    ------
    InputError
        Naming each faulty row as a spreadsheet numbers it.
    """
    path = Path(path).absolute()
    separator, sheet, top = _find_table(path)
    header = [fold_text(cell) for cell in sheet[top]]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{path}: two columns are called '{twice[0]}'. Rename or delete one.")
    if ("start" in header) != ("end" in header):
        raise InputError(f"{path}: 'start' and 'end' go together. Add the other or rename this.")

    rows, faults = [], []
    for number, cells in enumerate(sheet[top + 1 :], start=top + 2):
        if any(cell.strip() for cell in cells):
            try:
                rows.append(_read_row(header, cells, path.parent, decimal_comma=separator == ";"))
            except InputError as fault:
                faults.append(f"row {number}: {fault}")
    if faults:
        more = [f"and {len(faults) - 10} more rows"] * (len(faults) > 10)
        raise InputError("\n  ".join([f"{path} needs mending:", *faults[:10], *more]))
    if not rows:
        raise InputError(f"{path} has a header but lists no recordings.")

    table = pd.DataFrame(rows)
    for name in table.columns.difference(["path", "annotation", *UNITS]):
        column = table[name]
        table[name] = one_spelling(column) if name in KEYS else _covariate(column, separator == ";")
    if "label" in table:
        table["label"] = one_label(table["label"])
    if "sex" in table and not pd.api.types.is_numeric_dtype(table.sex):
        table["sex"] = table.sex.str.casefold().replace(SEXES)
    if "simulated" in table:
        table["simulated"] = table["simulated"].map(str).map(fold_text).isin(["true", "yes", "1.0"])
        table = table if table["simulated"].any() else table.drop(columns="simulated")
    table = table.rename(columns={name: f"{name} (manifest)" for name in RESERVED})
    return table[table.filter(KEYS).columns.union(table.columns, sort=False)]


def fold_text(text: str) -> str:
    """What is left of ``text`` when case, spacing, letter forms and a full stop do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def one_spelling(values: pd.Series) -> pd.Series:
    """Give values that differ only in case or spacing the commonest of their spellings."""
    counts = Counter(values.dropna())
    best = {fold_text(text): text for text in sorted(counts, key=lambda t: (counts[t], t))}
    return values.map(
        {text: unicodedata.normalize("NFC", best[fold_text(text)]) for text in counts}
    )


def one_label(labels: pd.Series) -> pd.Series:
    """`one_spelling`, for labels: invisible characters and a spreadsheet's ``.0`` do not count."""
    text = labels.map(str, na_action="ignore")
    seen = {t: "".join(c for c in t if unicodedata.category(c) != "Cf") for t in set(text.dropna())}
    whole = {t: re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain) for t, plain in seen.items()}
    merged = Counter(whole.values())
    return one_spelling(text.map({t: w if merged[w] > 1 else seen[t] for t, w in whole.items()}))


def _readings(path: Path) -> dict[str, Sheet]:
    """The cells of each sheet of a workbook, or of a text file under each separator."""
    if path.suffix.lower() == ".xlsx":
        try:
            book = pd.read_excel(
                path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
            )
        except (BadZipFile, KeyError) as error:
            raise InputError(f"{path} is not an Excel workbook. Save it again as .xlsx.") from error
        return {name: sheet.fillna("").to_numpy().tolist() for name, sheet in book.items()}
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.") from error
    return {mark: list(_split(text, mark)) for mark in ",;\t"}


def _split(text: str, mark: str) -> Iterator[list[str]]:
    """Rows of cells. A row whose quotes do not pair up, and would swallow others, is `BROKEN`."""
    reader = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, strict=True)
    while True:
        try:
            yield from reader
            return
        except csv.Error:
            yield BROKEN


def _find_table(path: Path) -> tuple[str, Sheet, int]:
    """The separator or sheet name, the cells, and the index of the header row."""
    readings = _readings(path)
    # How many of the key columns each row names. The earliest of the best rows is the header.
    headers = {
        name: max(
            ((len(set(KEYS) & set(map(fold_text, row))), -i) for i, row in enumerate(sheet[:100])),
            default=(0, 0),
        )
        for name, sheet in readings.items()
    }
    best = max(headers, key=headers.__getitem__)
    keys, top = headers[best][0], -headers[best][1]
    if not keys or "path" not in map(fold_text, readings[best][top]):
        rows = [list(filter(None, row)) for sheet in readings.values() for row in sheet[:10]]
        found = readings[best][top] if keys else max(rows, key=len, default=[])
        raise InputError(
            f"{path} has no column called 'path' (found: {', '.join(found)[:200] or 'nothing'}). "
            "Name the columns path (the audio file), subject (the person) and label (the class)."
        )
    rivals = [name for name, (count, _) in headers.items() if count == keys]
    if path.suffix.lower() == ".xlsx" and len(rivals) > 1:
        raise InputError(f"{path}: sheets {rivals} all list recordings. Put them on one sheet.")
    return best, readings[best], top


def _read_row(
    header: list[str], cells: list[str], folder: Path, *, decimal_comma: bool
) -> dict[str, Any]:
    if cells is BROKEN:
        raise InputError('its quotes (") do not enclose a whole value. Remove or pair them.')
    if extra := [cell for cell in cells[len(header) :] if cell.strip()]:
        raise InputError(
            f"more cells than the header has names ({extra[0]!r} is left over). "
            "Name the column, or put quotes round a value that holds the separator."
        )
    padded = [*cells, *[""] * len(header)]
    row: dict[str, Any] = {n: cell.strip() for n, cell in zip(header, padded, strict=False) if n}
    for name in filter(row.__contains__, KEYS):
        if not row[name]:
            raise InputError(f"the {name} is blank. Fill it in or delete the row.")
        if re.search(r"[\x00-\x1f\x7f]", row[name]):
            raise InputError(f"the {name} {row[name]!r} holds a line break or control character.")
    for name in ("path", "annotation"):
        if row.get(name):
            row[name] = _locate(row[name], folder)
    for name in filter(row.__contains__, UNITS):
        value = _number(row[name], decimal_comma)
        if value is None or value < 0:
            raise InputError(f"{name} is {row[name]!r}. Write a number of {UNITS[name]}, like 1.5.")
        row[name] = value
    if "start" in row and not row["start"] < row["end"]:
        raise InputError("start and end must both be given, with start before end.")
    return row


def _locate(typed: str, folder: Path) -> str:
    name = typed.replace("\\", "/")
    # macOS stores an accent as a character of its own; spreadsheets do not.
    for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if (folder / spelling).is_file():
            return str(folder / spelling)
    raise InputError(f"there is no file {folder / name}")


def _number(text: str, decimal_comma: bool) -> float | None:
    """The value, NaN for one that is left unknown, or None if ``text`` is not a number."""
    if (text := fold_text(text)) in UNKNOWN:
        return math.nan
    try:
        value = float(text.replace(",", ".") if decimal_comma else text)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in text else None


def _covariate(column: pd.Series, decimal_comma: bool) -> pd.Series:
    """Numbers if every cell is one, else text. A leading zero marks a code such as ``007``."""
    numbers = [_number(text, decimal_comma) for text in column]
    if None in numbers or column.str.match(r"0\d").any():
        return one_spelling(column.mask(column == ""))
    return pd.Series(numbers, index=column.index, dtype=float)
