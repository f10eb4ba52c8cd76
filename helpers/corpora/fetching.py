"""Download a corpus, check every file, and put it in the cache whole or not at all."""

import lzma
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from helpers.cache import atomic, lock, offline, remember_folder
from helpers.corpora.registry import Corpus, checksum, get_corpus
from helpers.errors import DataUnavailable
from helpers.parallel import progress

#: No file of any corpus has this many bytes, so larger members of an archive are not read.
LARGEST_FILE = 50_000_000

#: What a failed connection or a damaged archive raises.
_DAMAGE = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def fetch(name: str, *, verify: bool = False) -> Path:
    """The folder that holds a corpus, downloaded first if it is not in the cache.

    ``CRYBOOK_MIRROR`` names a folder or URL of ``<corpus>.tar.xz`` files to use in place of the
    publishers' addresses. ``CRYBOOK_OFFLINE=1`` forbids downloads; a mirror folder still works.

    Parameters
    ----------
    name
        A corpus of ``data/corpora.toml``.
    verify
        Check a cached copy again, and replace it if any file has changed.
    """
    corpus = get_corpus(name)
    folder = corpus.folder
    if verify and folder.is_dir() and _files(folder).keys() != corpus.checksums:
        fresh = remember_folder(folder.with_name(f"{folder.name}-new"), partial(_assemble, corpus))
        with lock(folder):  # only now that there is a good copy is the changed one given up
            shutil.rmtree(folder.replace(folder.with_name(f".partial-old-{folder.name}")))
            fresh.replace(folder)
    return remember_folder(folder, partial(_assemble, corpus))


def write_mirror(name: str, mirror: Path) -> Path:
    """Pack a checked copy of a corpus as ``mirror/<name>.tar.xz``, for ``CRYBOOK_MIRROR``."""
    folder = fetch(name, verify=True)
    target = mirror / f"{name}.tar.xz"
    with atomic(target) as draft, tarfile.open(draft, "w:xz", preset=1) as archive:
        for file in progress(_files(folder).values(), f"Packing {name}"):
            archive.add(folder / file, arcname=file)
    return target


def _files(folder: Path) -> dict[str, str]:
    """The name of each file under ``folder``, by checksum."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    names = [path.relative_to(folder).as_posix() for path in paths]
    return {checksum(name, (folder / name).read_bytes()): name for name in names}


def _assemble(corpus: Corpus, folder: Path) -> None:
    """Fill ``folder`` with exactly the files that the registry lists.

    A member is kept under the tail of its path that gives a listed checksum. That strips any
    wrapping folders, and no name that the registry does not know is ever written.
    """
    downloads = folder / ".downloads"
    mirror = os.environ.get("CRYBOOK_MIRROR")
    sources = [f"{mirror.rstrip('/')}/{corpus.name}.tar.xz"] if mirror else corpus.addresses
    missing = corpus.checksums
    for source in progress(sources, corpus.name if len(sources) > 2 else None, unit="file"):
        try:
            for member, content in _members(_download(source, downloads)):
                parts = PurePosixPath(member).parts
                for name in ("/".join(parts[i:]) for i in range(len(parts))):
                    if (found := checksum(name, content)) in missing:
                        missing.remove(found)
                        (folder / name).parent.mkdir(parents=True, exist_ok=True)
                        (folder / name).write_bytes(content)
        except _DAMAGE as error:
            cause = error if isinstance(error, OSError) else "the archive is damaged or cut short"
            raise DataUnavailable(
                f"Could not get '{corpus.name}' from {source}: {cause}. Nothing was kept. Try "
                "again, or set CRYBOOK_MIRROR to a folder written by `crybook fetch --mirror`."
            ) from error
    shutil.rmtree(downloads, ignore_errors=True)
    if missing:
        raise DataUnavailable(
            f"{len(missing)} of the {len(corpus.checksums)} files of '{corpus.name}' from "
            f"{sources[0]} are missing or fail their checksums. Nothing was kept. Try again, or "
            "set CRYBOOK_MIRROR to another copy."
        )


def _download(source: str, scratch: Path) -> Path:
    if not source.startswith(("http://", "https://")):
        return Path(source).expanduser()
    if offline():
        raise DataUnavailable(
            f"CRYBOOK_OFFLINE forbids downloading {source}. Unset it, or set CRYBOOK_MIRROR to a "
            "folder written by `crybook fetch --mirror`."
        )
    import pooch

    target = scratch / source.rsplit("/", 1)[1]
    scratch.mkdir(exist_ok=True)
    bar = os.environ.get("CRYBOOK_PROGRESS") != "0" and target.suffix in ("", ".gz", ".xz")
    pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16)(source, str(target), None)
    return target


def _members(file: Path) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each plain file in a tar or zip archive, or of the file itself."""
    if file.suffix in (".gz", ".xz"):
        with tarfile.open(file) as tar:
            for member in tar:
                if member.isfile() and member.size < LARGEST_FILE:
                    yield member.name, tar.extractfile(member).read()  # type: ignore[union-attr]
    elif file.suffix in ("", ".zip"):
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                if not entry.is_dir() and entry.file_size < LARGEST_FILE:
                    yield entry.filename, archive.read(entry)
    else:
        yield file.name, file.read_bytes()
