"""The ``column_groups`` parameter that the selectors share."""

from typing import Any

import numpy as np

from helpers.errors import InputError
from helpers.features.families import feature_groups


def group_of_columns(selector: Any, alone: Any) -> np.ndarray:
    """For each column that ``selector`` is being fitted on, the name under which it is chosen.

    Without groups that is its own name, or ``alone`` if the columns have no names.
    """
    groups, names = selector.column_groups, getattr(selector, "feature_names_in_", None)
    if groups is None:
        return np.array(alone if names is None else names, object)
    if isinstance(groups, str) and groups == "names" and names is not None:
        return np.array(feature_groups(names), object)
    if not isinstance(groups, str) and len(groups) == len(alone):
        return np.array(groups, object)
    raise InputError(
        f"column_groups must list a group for each of the {len(alone)} columns, "
        "or be 'names' when X is a DataFrame with named columns."
    )
