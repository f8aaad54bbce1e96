"""Whole-or-nothing writes to a local folder or an object store, and users' names as file names."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from upath import UPath

from dasknet.sources.source import locate

PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial.*")
"""The name of a file that is still being written."""


def file_name(name: str) -> str:
    """A user's name as one path component. Different names stay different.

    >>> file_name("../x")
    '%2E.%2Fx'
    """
    quoted = quote(name, safe="+,=()")
    return f"%{ord(quoted[0]):02X}{quoted[1:]}" if quoted.startswith((".", "-")) else quoted


def is_remote(location: str) -> bool:
    return location.startswith("s3://")


@contextmanager
def _replacing(target: str) -> Iterator[str]:
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    local = os.path.join(folder, f".{uuid4().hex}.partial{os.path.splitext(target)[1]}")
    try:
        yield local
        os.replace(local, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(local)
        raise


def replace(path: UPath, write: Callable[[Path], object]) -> None:
    """Let `write` fill a local file, then put it at `path` in one step."""
    if path.protocol:
        with tempfile.TemporaryDirectory() as folder:
            write(local := Path(folder, "file" + path.suffix))
            path.fs.put_file(str(local), path.path)
        return
    with _replacing(str(path)) as partial:
        write(Path(partial))


def replace_bytes(path: UPath, content: bytes) -> None:
    write_files({str(path): content})


def write_files(contents: Mapping[str, bytes]) -> None:
    """Write files of one store, each in one step. On S3 the requests overlap."""
    for location, content in contents.items():
        if is_remote(location):
            locate(location).fs.pipe(dict(contents))
            return
        with _replacing(location) as partial, open(partial, "wb") as file:
            file.write(content)


def _read_local(location: str) -> bytes | None:
    try:
        with open(location, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_files(locations: Sequence[str]) -> list[bytes | None]:
    """The contents of files of one store, with `None` for those that are missing. On S3 the requests overlap."""
    if not locations or not is_remote(locations[0]):
        return [_read_local(location) for location in locations]
    store = locate(locations[0]).fs  # Without `max_concurrency`, it would first ask for each file's size.
    contents = store.cat_ranges(list(locations), None, None, on_error="return", max_concurrency=1)
    for content in contents:
        if isinstance(content, Exception) and not isinstance(content, FileNotFoundError):
            raise content
    return [None if isinstance(content, Exception) else content for content in contents]


def remove(path: UPath) -> None:
    """Remove a file or a whole folder, if it is there."""
    with suppress(FileNotFoundError):
        if path.protocol:  # A recursive `rm` would take any [ or * in the study's name for a pattern.
            bucket = path.path.partition("/")[0]
            keys = [{"Key": name.partition("/")[2]} for name in path.fs.find(path.path)]
            for start in range(0, len(keys), 1000):
                path.fs.call_s3("delete_objects", Bucket=bucket, Delete={"Objects": keys[start : start + 1000]})
        elif path.is_dir():
            shutil.rmtree(str(path))
        else:
            path.unlink()


def names_in(path: UPath) -> list[str]:
    """The sorted names of what a folder holds; nothing if there is no such folder."""
    try:
        if not path.protocol:
            return sorted(os.listdir(str(path)))
        inside = path.path.rstrip("/") + "/"
        names = {name.removeprefix(inside).strip("/") for name in path.fs.ls(inside) if name.startswith(inside)}
        return sorted(names - {""})
    except (FileNotFoundError, NotADirectoryError):
        return []


def stamp(path: UPath) -> str | None:
    """Changes whenever the file is written, and is `None` if it is missing. The content is not read."""
    try:
        about = path.fs.info(path.path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{about['size']} {about.get('ETag') or about.get('mtime')}"
