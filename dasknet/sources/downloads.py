"""A published collection as a source: downloaded once into the user's cache, by the driver alone."""

import csv
import hashlib
import logging
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from platformdirs import user_cache_path

from dasknet.errors import InputError, suggestion
from dasknet.sources.published import Collection
from dasknet.sources.source import Source, locate

CACHE_VARIABLE = "DASKNET_CACHE"
MIRROR_VARIABLE = "DASKNET_MIRROR"
TIMEOUT_SECONDS = (15, 120)
"""To connect, and to wait for a reply: OmniPath takes its time over a query."""


@dataclass(frozen=True)
class Downloaded(Source):
    """A file in the driver's cache, which workers may not see."""

    credit: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Its title, version, address, SHA-256, licence and citation."""


def _is_complete(collection: Collection, content: bytes) -> bool:
    return content.endswith(b"\n") or hashlib.sha256(content).hexdigest() == collection.sha256


def _plain(collection: Collection, content: bytes) -> bytes:
    """The download as a file that the readers take. Raises `ValueError` unless it is whole."""
    try:
        rows = ["\t".join(map(str, row)) for row in collection.rows(content.decode("utf-8-sig").splitlines())]
    except (KeyError, TypeError, AttributeError, ValueError, csv.Error):
        rows = []
    if len(rows) < collection.least_rows or (collection.sha256 and not _is_complete(collection, content)):
        raise ValueError(f"it is cut off, or is not {collection.title}'s file")
    return "\n".join([*rows, ""]).encode()


def _download(collection: Collection, path: Path) -> None:
    """Nothing enters the cache until it has passed its checks."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    mirror = os.environ.get(MIRROR_VARIABLE)
    url = f"{mirror.rstrip('/')}/{collection.file}" if mirror else collection.url
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, str(fetched := Path(folder, path.name)), None)
            if collection.sha256 not in (None, pooch.file_hash(str(fetched))):
                raise ValueError("the reply is not the published file")
            _plain(collection, fetched.read_bytes())
            os.replace(fetched, path)
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:  # The disk's fault, not the network's.
            raise
        # The library's own words may quote a proxy's or a mirror's password.
        reply = getattr(error, "response", None)
        cause = f"HTTP {reply.status_code}" if reply is not None else type(error).__name__
        raise InputError(
            f"{collection.name} could not be downloaded ({cause if isinstance(error, OSError) else error}). "
            f"Fetch {collection.url} on any machine, and save it as {path}"
        ) from None


def _cached(collection: Collection, folder: Path) -> Downloaded:
    path = folder / collection.file
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        _download(collection, path)
    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    plain = folder / digest[:16] / f"{collection.name}{collection.ending}"
    try:
        table = _plain(collection, content)
    except ValueError as error:
        raise InputError(f"{path}: {error}. Delete it, or save {collection.url} in its place.") from None
    if not plain.is_file() or plain.read_bytes() != table:
        plain.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as aside:
            Path(aside, plain.name).write_bytes(table)
            os.replace(Path(aside, plain.name), plain)
    version = collection.version
    if collection.sha256 is None:
        version += f", saved on {date.fromtimestamp(path.stat().st_mtime)}"
    elif digest != collection.sha256:
        version = f"unknown: a copy that differs from the published {version}"
    about = {name: getattr(collection, name) for name in ("title", "url", "licence", "citation")}
    return Downloaded(collection.name, str(plain), credit=about | {"version": version, "sha256": digest})


def file_or_collection(text: str | os.PathLike[str], base: str, collections: Sequence[Collection]) -> Source:
    """A user's file, or else the collection of that name."""
    named = {collection.name: collection for collection in collections}
    word = str(text).lower()
    if not word.replace("_", "").replace("-", "").isalnum() or locate(text, base).is_file():
        return Source.file(text, base)
    if word not in named:
        raise InputError(f"{text}: no such file, nor one of the names {', '.join(named)}.{suggestion(word, named)}")
    folder = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("dasknet") / "downloads").expanduser().absolute()
    try:
        return _cached(named[word], folder)
    except OSError as error:
        raise InputError(
            f"{word} cannot be kept in {folder} ({error.strerror}). Set {CACHE_VARIABLE} to another folder."
        ) from None
