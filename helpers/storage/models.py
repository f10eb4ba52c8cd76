"""Store a fitted model, and open it again without running anything that the file names."""

import zipfile
import zlib
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from helpers.errors import InputError
from helpers.storage.format1 import migrate
from helpers.storage.freezing import CannotFreeze, freeze
from helpers.storage.frozen import FrozenModel

#: A user's model may hold the classes of these packages, and the functions of these modules.
TRUSTED_PACKAGES = ("sklearn", "lightgbm", "xgboost", "helpers")
TRUSTED_FUNCTIONS = ("sklearn.metrics.", "sklearn.feature_selection.")
_PLAIN_TYPES = ("numpy.dtype", "collections.OrderedDict", "collections.defaultdict")

_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, ImportError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


def _trusted(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    if name in _PLAIN_TYPES or (package := module.split(".")[0]) not in TRUSTED_PACKAGES:
        return name in _PLAIN_TYPES
    found = getattr(import_module(module), attribute)
    own = getattr(found, "__module__", "").split(".")[0] == package  # not merely imported there
    return own and (isinstance(found, type) or name.startswith(TRUSTED_FUNCTIONS))


def why_not_storable(model: Any) -> str:
    """What stops skops from storing ``model`` so that it opens safely; "" if nothing does."""
    import skops.io

    try:
        types = skops.io.get_untrusted_types(data=skops.io.dumps(model))
    except (TypeError, RecursionError) as error:
        return f"skops cannot write it ({error})"
    foreign = [name for name in types if not _trusted(name)]
    return f"it holds {', '.join(foreign)}, which a study may not run" * bool(foreign)


def write_model(folder: Path, model: Any, *, as_arrays: bool) -> dict[str, Any]:
    """Store a model, and say how: ``form`` is "arrays", "skops", or "none" with a ``reason``."""
    if as_arrays:
        try:
            FrozenModel(freeze(model), model.classes_).write(folder)
            return {"form": "arrays"}
        except CannotFreeze:
            pass
    if reason := why_not_storable(model):
        return {"form": "none", "reason": reason}
    import skops.io

    skops.io.dump(model, folder / "model.skops", compression=zipfile.ZIP_DEFLATED)
    return {"form": "skops", "scikit-learn": version("scikit-learn")}


def read_model(folder: Path, settings: dict[str, Any]) -> Any:
    """The stored model of the study whose ``study.json`` holds ``settings``."""
    stored = settings.get("model", {})
    if stored.get("form") == "none":
        raise InputError(f"The model of {folder} could not be stored: {stored['reason']}.")
    if stored.get("form") == "skops" and _minor(version("scikit-learn")) != _minor(
        stored["scikit-learn"]
    ):
        raise InputError(
            f"{folder} holds your own model, made with scikit-learn {stored['scikit-learn']}. "
            "Install that version, or run the study again."
        )
    try:
        if settings["format"] == 1:
            return FrozenModel(migrate(folder), np.array(settings["classes"]))
        if stored["form"] == "arrays":
            return FrozenModel.read(folder, settings["classes"])
        import skops.io

        types = skops.io.get_untrusted_types(file=folder / "model.skops")
        return skops.io.load(folder / "model.skops", trusted=list(filter(_trusted, types)))
    except _DAMAGE as error:
        raise InputError(f"The model in {folder} is damaged or not trusted: {error}") from error


def _minor(release: str) -> list[str]:
    return release.split(".")[:2]
