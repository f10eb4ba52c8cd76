"""The book's own two systems (chapter 15). They differ only in their features."""

from helpers.features.encoder import DEFAULT_MODEL
from helpers.models.fusion import LateFusion
from helpers.systems.base import Effort, System


def _model(effort: Effort, seed: int) -> LateFusion:
    return LateFusion(seed=seed)  # quick enough to be the same at every effort


SYSTEMS = (
    System(name="auto", features="summary", model=_model, repeats=5),
    System(
        name="encoder",
        features="encoder",
        options={"model": DEFAULT_MODEL},
        model=_model,
        repeats=5,
    ),
)
