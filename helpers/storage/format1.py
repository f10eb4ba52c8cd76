"""The migration from study format 1, which stored a model's live objects with skops.

The file is read as data. Each object becomes a record of its attributes, and no class is imported.
"""

import io
import json
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from helpers.storage.freezing import freeze, linear_model
from helpers.storage.frozen import Step


def migrate(folder: Path) -> list[Step]:
    """The model of a format 1 study, as the steps of format 2. The folder is not changed."""
    if (folder / "model.npz").is_file():
        with np.load(folder / "model.npz", allow_pickle=False) as arrays:
            return linear_model(SimpleNamespace(**arrays))
    with zipfile.ZipFile(folder / "model.skops") as archive:
        return freeze(_value(json.loads(archive.read("schema.json")), archive))


def _value(node: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    kind, content = node["__loader__"], node.get("content", {})
    if kind == "JsonNode":
        return json.loads(content)
    if kind == "NdArrayNode" and node["type"] == "numpy":
        return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)[()]
    if kind in ("ListNode", "TupleNode"):
        return [_value(item, archive) for item in content]
    if kind == "DictNode":
        return {name: _value(item, archive) for name, item in content.items()}
    if kind == "ObjectNode":
        return type(node["__class__"], (SimpleNamespace,), {})(**_value(content, archive))
    return None  # types and arrays of names, which prediction does not use
