"""Khalilzad and Tadj's four feature sets and two systems."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.pipeline import Pipeline

from helpers.corpora.annotations import unit_table
from helpers.corpora.simulated import simulate
from helpers.errors import InputError
from helpers.features.sets import extract
from helpers.systems import get_system, run_system
from helpers.systems.khalilzad import front_end

NAMES = ["cca-svm", "cca-lstm"]


def cepstra(n):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        rng.normal(size=(n, 78)), columns=extract(rng.normal(size=800), sr=8000).index
    )


@pytest.mark.parametrize(
    ("name", "width", "stem"),
    [("mfcc", 39, "mfcc"), ("gfcc", 39, "gfcc"), ("concatenation", 78, "fcc"), ("cca", 60, "cca")],
)
def test_feature_sets_have_the_papers_columns(name, width, stem):
    Z = Pipeline(front_end(name)).set_output(transform="pandas").fit_transform(5 * cepstra(200))
    assert Z.shape[1] == width and all(stem in column.split("__")[-1] for column in Z)
    np.testing.assert_allclose(Z.std(), 1, atol=0.01)


def test_an_unknown_feature_set_lists_the_four():
    with pytest.raises(InputError, match="mfcc, gfcc, concatenation, cca"):
        front_end("lpc")


@pytest.mark.parametrize("name", NAMES)
def test_systems_find_a_strong_effect_in_annotated_units(name):
    units = unit_table(simulate(subjects=150, recordings=1, effect=3, sr=8000), labels=["EXP"])
    result = run_system(name, units, effort="book", folds=3, unit="subject")
    assert len(result.rows) == len(units) and result.auc.low > 0.9


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("classes", "subjects"), [(2, 1), (2, 2), (3, 2), (5, 4)])
def test_tiny_studies_give_probabilities(name, classes, subjects):
    X, y = cepstra(classes * subjects), np.arange(classes * subjects) % classes
    found = get_system(name).model("quick", 0).fit(X, y, np.arange(len(y))).predict_proba(X)
    assert found.shape == (len(y), classes)
    np.testing.assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize("name", NAMES)
def test_systems_are_stored_without_pickle(name):
    X = cepstra(60)
    model = get_system(name).model("quick", 0).fit(X, np.arange(60) % 2)
    stored = skops.io.dumps(model)
    types = skops.io.get_untrusted_types(data=stored)
    assert all(kind.startswith(("helpers.", "numpy.")) for kind in types)
    again = skops.io.loads(stored, trusted=types)
    np.testing.assert_array_equal(again.predict_proba(X), model.predict_proba(X))
