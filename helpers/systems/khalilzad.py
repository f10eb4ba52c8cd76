"""Khalilzad and Tadj 2023: CCA-fused cepstra into an SVM or an LSTM (chapters 7, 10 and 11).

Each row of the table, a whole recording or an annotated unit, is averaged into one vector.
"""

from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers.errors import InputError
from helpers.selection.cca import CCAFusion
from helpers.systems.base import Effort, System
from helpers.tuning.searches import Range
from helpers.tuning.tuned import Tuned, tune

FEATURE_SETS = ("mfcc", "gfcc", "concatenation", "cca")
#: Columns in each half of the ``cepstral`` set: MFCC first, then GFCC.
VIEW = 39

#: The paper gives no ranges for its SVM. These suit 39 to 78 standardised columns.
SVM_SPACE = {"svm__C": Range(0.01, 1000.0, log=True), "svm__gamma": Range(1e-4, 1.0, log=True)}
#: The paper's Table 3.
LSTM_SPACE = {
    "lstm__learning_rate": Range(0.001, 1.0, log=True),
    "lstm__hidden_units": Range(2, 39),
    "lstm__epochs": Range(100, 500),
    "lstm__depth": Range(1, 3),
}


def front_end(name: str) -> list[tuple[str, Any]]:
    """The pipeline steps that turn the ``cepstral`` set into one of the paper's four.

    Every column comes out with mean 0 and variance 1 on the training rows.

    Parameters
    ----------
    name
        ``"mfcc"`` or ``"gfcc"`` (39 columns), ``"concatenation"`` (78) or ``"cca"`` (60).

    Examples
    --------
    >>> front_end("cca")
    [('fuse', CCAFusion(split=39))]
    """
    if name not in FEATURE_SETS:
        raise InputError(f"Unknown feature set {name!r}; choose from {', '.join(FEATURE_SETS)}.")
    if name == "cca":
        return [("fuse", CCAFusion(n_components=30, split=VIEW))]
    if name == "concatenation":
        return [("scale", StandardScaler())]
    first = VIEW * (name == "gfcc")
    columns = list(range(first, first + VIEW))
    return [("scale", ColumnTransformer([(name, StandardScaler(), columns)]))]


def cca_svm(effort: Effort, seed: int) -> Tuned:
    """Fused cepstra into an RBF SVM, with a Bayesian search over C and γ."""
    budget, folds = {"quick": (3, 2), "book": (15, 3), "paper": (30, 5)}[effort]
    model = Pipeline([*front_end("cca"), ("svm", SVC(class_weight="balanced"))])
    return tune(model, SVM_SPACE, search="bayes", budget=budget, folds=folds, seed=seed)


def cca_lstm(effort: Effort, seed: int, *, features: str = "cca", search: str = "bayes") -> Tuned:
    """Fused cepstra, or another of the four sets, into an LSTM with a search over its settings.

    Below ``effort="paper"`` only the learning rate and the hidden units are searched. The depth
    stays at 1, which the paper found best.
    """
    from helpers.models.lstm import LSTMClassifier

    budget, folds, epochs = {"quick": (2, 2, 10), "book": (9, 2, 100), "paper": (30, 5, 100)}[
        effort
    ]
    space = LSTM_SPACE if effort == "paper" else dict(list(LSTM_SPACE.items())[:2])
    lstm = LSTMClassifier(epochs=epochs, random_state=seed)
    model = Pipeline([*front_end(features), ("lstm", lstm)])
    return tune(model, space, search=search, budget=budget, folds=folds, seed=seed)


_AFTER = "after Khalilzad and Tadj (2023)"
SYSTEMS = (
    System(
        name="cca-svm",
        features="cepstral",
        model=cca_svm,
        description=f"CCA fusion and an RBF SVM, {_AFTER}",
        libraries=("optuna",),
        kernels=3,
    ),
    System(
        name="cca-lstm",
        features="cepstral",
        model=cca_lstm,
        description=f"CCA fusion and an LSTM, {_AFTER}",
        libraries=("optuna", "torch"),
    ),
)
