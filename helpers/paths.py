"""Where the book's own files are, in a checkout and in an installed package."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent

#: The folder that holds ``book/``, ``data/``, ``_config.yml`` and ``_toc.yml``.
BUNDLE = PACKAGE / "_bundle" if (PACKAGE / "_bundle").is_dir() else PACKAGE.parent


def find_book() -> Path | None:
    """The folder, here or above, that holds the book. The runner names it to its kernels."""
    here = Path(os.environ.get("CRYBOOK_BOOK", ".")).resolve()
    holds_book = (p for p in (here, *here.parents) if (p / "_toc.yml").is_file())
    return next((folder for folder in holds_book if (folder / "book").is_dir()), None)
