"""The LSTM search beside a plain torch loop for each trial."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crybook.bench.harness import Case, Race

TRIALS, FOLDS = 30, 3
#: How far our mean AUC may fall below the peer's before it counts as worse.
AUC_TOLERANCE = 0.01


def _plain_loop(X: NDArray, y: NDArray, groups: NDArray, new: NDArray, trial: dict) -> NDArray:
    """As in torch's tutorials: a DataLoader, ``nn.LSTM`` and Adam. It stops early as ours does."""
    import torch
    from torch import nn
    from torch.utils.data import DataLoader, TensorDataset

    from helpers.folds import subject_folds
    from helpers.models.network import MIN_GAIN

    def sequences(rows: NDArray) -> torch.Tensor:
        return torch.tensor((rows - X.mean(axis=0)) / X.std(axis=0), dtype=torch.float32)[:, None]

    def forward(batch: torch.Tensor) -> torch.Tensor:
        return head(lstm(batch)[0][:, -1])

    torch.manual_seed(0)
    x, target = sequences(X), torch.tensor(y)
    fit, held = subject_folds(y, groups)[0]
    lstm = nn.LSTM(X.shape[1], trial["hidden_units"], trial["depth"], batch_first=True)
    head = nn.Linear(trial["hidden_units"], 2)
    model = nn.ModuleList([lstm, head])
    optimiser = torch.optim.Adam(model.parameters(), lr=trial["learning_rate"])
    loss = nn.CrossEntropyLoss(weight=1 / torch.bincount(target))
    loader = DataLoader(TensorDataset(x[fit], target[fit]), batch_size=64, shuffle=True)
    lowest, best, kept = np.inf, 0, {}
    for epoch in range(trial["epochs"]):
        for batch, labels in loader:
            optimiser.zero_grad()
            loss(forward(batch), labels).backward()
            optimiser.step()
        with torch.no_grad():
            held_loss = loss(forward(x[held]), target[held]).item()
        if held_loss < lowest - MIN_GAIN:
            lowest, best, kept = held_loss, epoch, copy.deepcopy(model.state_dict())
        if epoch - best >= 10:
            break
    model.load_state_dict(kept)
    with torch.no_grad():
        return forward(sequences(new)).softmax(dim=1)[:, 1].numpy()


def _search() -> Race:
    from sklearn.metrics import roc_auc_score

    from helpers.corpora.tasks import load_task
    from helpers.features.table import extract_table
    from helpers.folds import codes, subject_folds
    from helpers.models.lstm import LSTMClassifier
    from helpers.systems.khalilzad import LSTM_SPACE
    from helpers.tuning import tune
    from helpers.tuning.searches import random_trials

    data = extract_table(load_task("covid-call-centre"), "cepstral")
    X, y, groups = data.X.to_numpy(), codes(data.rows["label"]), codes(data.rows["subject"])
    space = {name.removeprefix("lstm__"): values for name, values in LSTM_SPACE.items()}

    def ours() -> Any:
        model = LSTMClassifier(device="cpu")
        search = tune(model, space, search="random", budget=TRIALS, folds=FOLDS)
        return search.fit(X, y, groups).history_["auc"].to_numpy()

    def theirs() -> Any:
        trials, folds = (
            random_trials(space, budget=TRIALS, seed=0),
            subject_folds(y, groups, folds=FOLDS),
        )
        scores = [
            [roc_auc_score(y[b], _plain_loop(X[a], y[a], groups[a], X[b], trial)) for a, b in folds]
            for trial in trials
        ]
        aucs = np.mean(scores, axis=1)
        _plain_loop(X, y, groups, X, trials[aucs.argmax()])
        return aucs

    def agree(our_aucs: NDArray, their_aucs: NDArray) -> str:
        a, b = our_aucs.mean(), their_aucs.mean()
        assert a >= b - AUC_TOLERANCE, f"mean AUC {a:.3f} is below the peer's {b:.3f}"
        best = f"{our_aucs.max():.3f} against {their_aucs.max():.3f}"
        return f"inner AUC over the same trials: mean {a:.3f} against {b:.3f}, best {best}"

    return Race(ours, theirs, agree)


CASES = (Case("LSTM search", "A plain torch loop for each trial", _search),)
