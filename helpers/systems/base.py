"""What a system is: a way to turn recordings into features, and a model for those features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from helpers.features.table import FeatureTable, extract_table

Effort = Literal["quick", "book", "paper"]


@dataclass(frozen=True, kw_only=True)
class System:
    """One recipe, the same for every corpus, chapter and command.

    Attributes
    ----------
    features, segment, options
        The arguments of ``extract_table``.
    model
        Makes the unfitted classifier from an effort and a seed. It weighs classes equally, so its
        probabilities are those for equally common classes.
    repeats
        How often the folds are dealt by default. A system that is cheap to fit asks for more.
    """

    name: str
    features: str
    model: Callable[[Effort, int], Any]
    segment: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)
    repeats: int = 1

    def extract(self, table: pd.DataFrame, **overrides: Any) -> FeatureTable:
        """This system's features for a table of recordings."""
        options = {**self.options, **overrides}
        return extract_table(table, self.features, segment=self.segment, **options)
