"""From margins to probabilities for equally common classes."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

#: With this many subjects the log-odds are halved; with three times as many they lose a tenth.
HALVED_AT = 16


def calibrate(
    logits: NDArray[np.float64], label: NDArray[np.intp], subject: NDArray[np.intp]
) -> tuple[float, NDArray[np.float64]]:
    """The scale and biases that turn held-out margins (n, classes) into balanced probabilities.

    The scale stays positive, so noise never reverses the model's ranking. The targets are softened
    by the number of subjects, so a few well-separated subjects do not produce certainty. With
    few subjects the margins also flatter the model that they chose, so the log-odds are shrunk.
    """
    present, code, counts = np.unique(label, return_inverse=True, return_counts=True)
    weight = 1 / (counts[code] * len(present))
    centre = weight @ logits
    spread = float(np.sqrt(weight @ (logits - centre) ** 2).mean()) or 1.0
    z = ((logits - centre) / spread)[:, present]
    doubt = len(present) / (len(set(subject)) + len(present))
    target = (1 - doubt) * np.eye(len(present))[code] + doubt / len(present)

    def loss(theta: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_p = log_softmax(theta[0] * z + theta[1:], axis=1)
        slope = weight[:, None] * (np.exp(log_p) - target)
        return -weight @ (target * log_p).sum(axis=1), np.r_[(slope * z).sum(), slope.sum(axis=0)]

    bounds = [(0.01, None)] + [(None, None)] * len(present)
    theta = minimize(loss, np.r_[0.5, np.zeros(len(present))], jac=True, bounds=bounds).x
    theta /= 1 + (HALVED_AT / len(set(subject))) ** 2
    bias = -theta[0] * centre / spread
    bias[present] += theta[1:]
    return float(theta[0] / spread), bias
