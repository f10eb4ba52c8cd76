"""Which covariates predict the label? A permutation test of each, on one row per subject."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from helpers.evaluation.covariates import FEW_VALUES, Reading, bin_numbers, binnings, readings
from helpers.folds import codes

#: A confound has a p-value below ALPHA, and a strength (Cramér's V) of at least WEAKEST.
ALPHA, WEAKEST = 0.05, 0.1
SHUFFLES = 999
#: Beyond this many values of a code, the rarest are pooled.
MOST_CODES = 100


def screen(
    rows: pd.DataFrame, table: pd.DataFrame, *, name: Callable[[str], str] = str
) -> pd.DataFrame:
    """Test every reading of every column of ``table`` against the labels of cleaned ``rows``.

    Columns to which ``name`` gives one name are reported as one covariate, by their clearest test.
    See `Audit.covariates` for the result.
    """
    # A hash is as good as a random draw, and does not depend on the order of the rows.
    draw = pd.util.hash_pandas_object(rows.filter(["digest", "start", "end"]), index=False)
    order = np.argsort(draw.to_numpy(), kind="stable")
    one = order[~rows["group"].iloc[order].duplicated().to_numpy()]
    label, classes = pd.factorize(rows["label"].iloc[one], sort=True)
    found = []
    for reading in readings(table):
        for level, describe in _levels(reading, table[reading.column]):
            used, level = np.unique(_pool_rare(level[one]), return_inverse=True)
            counts = np.zeros((len(used), len(classes)), int)
            np.add.at(counts, (level, label), 1)
            if min(counts.shape) > 1:
                part = reading.part if name(reading.column) == reading.column else reading.column
                table_of = pd.DataFrame(counts, used, classes)
                found.append(
                    (name(reading.column), *_association(counts), (table_of, part, describe))
                )
    tests = pd.DataFrame(found, columns=["covariate", "strength", "p_value", "contrast"])
    tests = tests.astype({"strength": float, "p_value": float})
    by_p = tests["p_value"].rank(method="first")
    tests["p_value"] = (tests["p_value"] * len(tests)).clip(upper=1)  # Bonferroni
    tests.insert(3, "confound", (tests["p_value"] < ALPHA) & (tests["strength"] >= WEAKEST))
    # Each covariate shows its clearest test, but is put in words by the plainest that found it.
    plainest = tests[tests["confound"]].groupby("covariate")["contrast"].first()
    tests = tests.assign(rank=by_p).sort_values(["confound", "rank"], ascending=[False, True])
    tests = tests.drop_duplicates("covariate").set_index("covariate").drop(columns="rank")
    tests["contrast"] = [plainest.get(name, own) for name, own in tests["contrast"].items()]
    tests["contrast"] = [_contrast(*what) for what in tests["contrast"]]
    return tests.sort_values(["confound", "strength"], ascending=False, kind="stable")


def same_split(a: pd.Series, b: pd.Series) -> bool:
    """Whether either column, of a few values, tells the other for 95% of the rows."""
    a, b = (pd.Series([*map(str, column)]) for column in (a, b))
    if max(a.nunique(), b.nunique()) > FEW_VALUES:
        return False
    shares = pd.crosstab(a, b, normalize=True)
    return min(shares.max(axis=0).sum(), shares.max(axis=1).sum()) >= 0.95


def _levels(reading: Reading, column: pd.Series) -> Iterator[tuple[np.ndarray, Callable]]:
    """Each way to bin a reading: a level for every row, and a function that words a level."""
    shown = column if reading.part in ("it", "its place in sorted order") else reading.values
    shown = pd.Series(np.asarray(shown, object))
    for edges in binnings(reading.values, code=reading.code):
        level = codes(bin_numbers(reading.values, edges, code=reading.code))

        def describe(k: int, level: np.ndarray = level) -> str:
            if k < 0:
                return "anything else"
            at = np.flatnonzero(level == k)
            ends = shown.iloc[at[np.argsort(reading.values[at])[[0, -1]]]].map(_text)
            return " to ".join(ends.unique())

        yield level, describe


def _pool_rare(level: np.ndarray) -> np.ndarray:
    """Put -1 for the levels that only one subject has, or that are not among the commonest."""
    sizes = np.bincount(level)
    common = np.argsort(-sizes, kind="stable")[:MOST_CODES]
    return np.where(np.isin(level, common) & (sizes[level] > 1), level, -1)


def _association(counts: np.ndarray) -> tuple[float, float]:
    """Cramér's V, corrected for chance, and how often shuffled labels give as large a χ²."""
    from scipy.special import gammaincc
    from scipy.stats import random_table

    margins = counts.sum(axis=1), counts.sum(axis=0)
    expected = np.outer(*margins) / counts.sum()
    shuffled = random_table(*margins, seed=0).rvs(SHUFFLES)
    chi2 = ((np.concatenate([[counts], shuffled]) - expected) ** 2 / expected).sum(axis=(1, 2))
    p_value = np.mean(chi2 >= chi2[0] - 1e-9)
    if (
        p_value < 0.01
    ):  # too few shuffles reach so far: use a gamma curve with their mean and spread
        mean, variance = chi2[1:].mean(), chi2[1:].var() + 1e-9
        p_value = gammaincc(mean**2 / variance, chi2[0] * mean / variance)
    usual, highest = chi2[1:].mean(), counts.sum() * (min(counts.shape) - 1)
    return float(np.sqrt(max(chi2[0] - usual, 0) / max(highest - usual, 1e-9))), float(p_value)


def _contrast(counts: pd.DataFrame, part: str, describe: Callable[[int], str]) -> str:
    """The label and the two levels that depart most from what no tie would give."""
    sizes = counts.sum(axis=1)
    expected = np.outer(sizes, counts.sum()) / sizes.sum()
    surprise = (counts - expected) / np.sqrt(expected)
    label = (surprise**2).sum().idxmax()
    part = "it" if part == "its place in sorted order" else part
    high, low = (
        f"{counts[label][level] / sizes[level]:.0%} of {count(sizes[level], 'subject')} "
        f"where {name} is {describe(level)}"
        for name, level in [(part, surprise[label].idxmax()), ("it", surprise[label].idxmin())]
    )
    return f"'{label}' for {high}, against {low}"


def _text(value: object) -> str:
    if pd.isna(value):
        return "not given"
    return f"{value:g}" if isinstance(value, float) else str(value)


def count(n: int, noun: str) -> str:
    """A number with its noun, such as "1 file" or "1,200 files"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
