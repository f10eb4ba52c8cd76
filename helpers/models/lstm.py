"""An LSTM classifier, for averaged vectors and for sequences of frames (chapter 11)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from helpers.errors import InputError
from helpers.folds import labels_and_subjects, subject_folds
from helpers.models.network import Batch, Network, train

#: The most rows in one step. A step's fixed cost outweighs its arithmetic below about this size.
BATCH_ROWS = 1024

#: Rows padded with zeros on the right, (rows, steps, features), and each row's true length.
Padded = tuple[NDArray[np.float64], NDArray[np.intp]]


class LSTMClassifier(ClassifierMixin, BaseEstimator):
    """A long short-term memory network that stops early on subjects it does not train on.

    ``X`` is a table of vectors (rows, features), or one (frames, features) array per row: in a
    list, or in the single column that the ``cepstral-frames`` set gives. Inputs are standardised
    and classes weigh the same. A fifth of the subjects is held out, and the weights of the epoch
    with the lowest loss on them are kept. If a class has one subject, nothing can be held out and
    the training loss is used. Chapter 11 derives the cell.

    Parameters
    ----------
    hidden_units, depth
        The size of each layer's state, and the number of layers.
    learning_rate
        Adam's step size.
    epochs, patience
        Train for at most ``epochs`` passes, and stop after ``patience`` with no gain.
    max_steps
        A longer sequence is averaged over this many equal stretches of time.
    device
        A torch device. None takes a CUDA GPU where there is one.
    random_state
        Seeds the weights and the held-out subjects. On a CPU a fit repeats exactly.

    Attributes
    ----------
    losses_ : ndarray of shape (epochs run, 2)
        Cross-entropy in nats: on the training rows during each epoch, and held out after it.
    best_epoch_ : int
        The row of ``losses_`` whose weights were kept.

    Examples
    --------
    >>> rising = [np.linspace(0, 1, n)[:, None] for n in range(4, 24)]
    >>> X, y = rising + [x[::-1] for x in rising], ["up"] * 20 + ["down"] * 20
    >>> LSTMClassifier(epochs=30).fit(X, y).predict([X[0], X[-1]]).tolist()
    ['up', 'down']
    """

    def __init__(
        self,
        *,
        hidden_units: int = 20,
        depth: int = 1,
        learning_rate: float = 0.03,
        epochs: int = 100,
        patience: int = 10,
        max_steps: int = 32,
        device: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.depth = depth
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.patience = patience
        self.max_steps = max_steps
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train on ``X``. ``groups`` names each row's subject; without it each row is one."""
        network = self._train(*self._prepare(X, y, groups))
        self.weights_ = {name: w.cpu().numpy() for name, w in network.state_dict().items()}
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Probabilities of shape (rows, classes), as if the classes were equally common."""
        check_is_fitted(self, "weights_")
        network = self._network()
        network.load_state_dict({name: torch.tensor(w) for name, w in self.weights_.items()})
        return self._probabilities(network, self._read(X, reset=False))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def trial_scorer(
        self, X_train: Any, y_train: ArrayLike, groups_train: ArrayLike | None, X_valid: Any
    ) -> Callable[[dict[str, Any]], NDArray[np.float64]]:
        """For ``tune``: pad, scale and split a fold once, then score any settings on it."""
        settings, prepared = self.get_params(), {}

        def score(params: dict[str, Any]) -> NDArray[np.float64]:
            chosen = settings | params
            key = chosen["max_steps"], chosen["device"], chosen["random_state"]
            if key not in prepared:
                model = type(self)(**chosen)
                batches = model._prepare(X_train, y_train, groups_train)
                prepared[key] = model, batches, model._read(X_valid, reset=False)
            model, batches, valid = prepared[key]
            model.set_params(**chosen)
            return model._probabilities(model._train(*batches), valid)

        return score

    def _read(self, X: Any, *, reset: bool) -> Padded:
        sequences = _sequences(X)
        if reset:
            self.recurrent_ = sequences is not None
        elif self.recurrent_ != (sequences is not None):
            kind = "sequences of frames" if self.recurrent_ else "one vector a row"
            raise InputError(f"This LSTM was fitted on {kind}; give it the same kind of input.")
        if sequences is None:
            vectors = validate_data(self, X, dtype=np.float64, reset=reset)
            return vectors[:, None], np.ones(len(vectors), np.intp)
        padded, lengths = _pad(sequences, self.max_steps)
        validate_data(self, padded[:, 0], reset=reset)
        return padded, lengths

    def _prepare(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None
    ) -> tuple[list[Batch], list[Batch]]:
        padded, lengths = self._read(X, reset=True)
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None)
        check_consistent_length(padded, labels, groups)
        self.classes_, target, _ = labels_and_subjects(labels, groups)
        try:
            fit, held = subject_folds(target, groups, folds=5, seed=self.random_state)[0]
        except InputError:
            fit = held = np.arange(len(target))
        steps = padded[np.arange(padded.shape[1]) < lengths[:, None]]
        self.mean_ = steps.mean(axis=0)
        self.scale_ = np.where(np.ptp(steps, axis=0) > 0, steps.std(axis=0), np.inf)

        def batches(rows: NDArray[np.intp]) -> list[Batch]:
            counts = np.bincount(target[rows], minlength=len(self.classes_))
            share = 1 / (np.count_nonzero(counts) * np.maximum(counts, 1))
            weight = torch.tensor(np.diag(share), dtype=torch.float32, device=self._device())
            rows = np.random.default_rng(self.random_state).permutation(rows)
            return [
                Batch(
                    *self._tensors(padded[part], lengths[part], torch.float32), weight[target[part]]
                )
                for part in _parts(rows)
            ]

        return batches(fit), batches(held)

    def _train(self, fit: list[Batch], held: list[Batch]) -> Network:
        for name in ("hidden_units", "depth", "learning_rate", "epochs", "patience"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}.")
        network = self._network()
        self.losses_, self.best_epoch_ = train(
            network, fit, held, rate=self.learning_rate, epochs=self.epochs, patience=self.patience
        )
        return network

    def _network(self) -> Network:
        sizes = self.n_features_in_, int(self.hidden_units), int(self.depth), len(self.classes_)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self.random_state))
            return Network(*sizes, recurrent=self.recurrent_).to(self._device())

    def _device(self) -> str:
        return self.device or ("cuda" if torch.cuda.is_available() else "cpu")

    def _tensors(
        self, padded: NDArray[np.float64], lengths: NDArray[np.intp], dtype: torch.dtype
    ) -> tuple[torch.Tensor, torch.Tensor]:
        device = self._device()
        x = torch.as_tensor((padded - self.mean_) / self.scale_, dtype=dtype, device=device)
        return x, torch.as_tensor(lengths - 1, device=device)

    @torch.no_grad()
    def _probabilities(self, network: Network, data: Padded) -> NDArray[np.float64]:
        # In double precision, so that not even rounding depends on a row's neighbours.
        network, (padded, lengths) = network.double(), data
        scores = [
            network(*self._tensors(padded[part], lengths[part], torch.float64))
            for part in _parts(np.arange(len(lengths)))
        ]
        return torch.cat(scores).exp().cpu().numpy()


def _parts(rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return np.array_split(rows, -(-len(rows) // BATCH_ROWS))


def _sequences(X: Any) -> list[Any] | None:
    """The (frames, features) array of each row, or None if ``X`` is a table of vectors."""
    cells = X.to_numpy() if hasattr(X, "iloc") else X
    if isinstance(cells, np.ndarray) and cells.dtype == object and cells.shape[1:] == (1,):
        cells = cells[:, 0]
    listed = isinstance(cells, list | tuple | np.ndarray) and len(cells) > 0
    return list(cells) if listed and np.ndim(cells[0]) == 2 else None


def _pad(sequences: list[Any], max_steps: int) -> Padded:
    """Average each sequence down to ``max_steps`` at most, and pad the shorter on the right."""
    if max_steps < 1:
        raise InputError(f"max_steps must be 1 or more, not {max_steps}.")
    lengths = np.minimum([len(frames) for frames in sequences], max_steps)
    padded = np.zeros((len(sequences), lengths.max(), np.shape(sequences[0])[1]))
    for row, (frames, n) in enumerate(zip(map(np.asarray, sequences), lengths, strict=True)):
        if n == 0 or frames.shape[1:] != padded.shape[2:]:
            raise InputError(
                f"Sequence {row} has shape {frames.shape}. Each needs one frame or more, "
                f"of {padded.shape[2]} features as in the first."
            )
        edges = np.arange(n + 1) * len(frames) // n
        padded[row, :n] = np.add.reduceat(frames, edges[:-1]) / np.diff(edges)[:, None]
        if not np.isfinite(padded[row]).all():
            raise InputError(f"Sequence {row} holds NaN or infinity. Drop or fill those frames.")
    return padded, lengths
