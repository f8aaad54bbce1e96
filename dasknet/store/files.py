"""Whole-or-nothing writes to a local folder or an object store, and users' names as file names."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from upath import UPath

from dasknet.errors import RunError
from dasknet.sources.content import is_remote
from dasknet.sources.source import locate

PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial.*")
"""The name of a file that is still being written."""
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def file_name(name: str, most_bytes: int = 200) -> str:
    """A user's name as one path component, with room for endings within the usual 255 bytes.

    Different names stay different: one that is cut short ends in its hash.

    >>> file_name("../x"), file_name("проба 1"), file_name("проба 1", most_bytes=12)
    ('%2E.%2Fx', 'проба%201', 'п~a0382f26')
    """
    quoted = "".join(letter if letter.isalnum() else quote(letter, safe="+,=()") for letter in name)
    quoted = f"%{ord(quoted[0]):02X}{quoted[1:]}" if quoted.startswith((".", "-")) else quoted
    if len(quoted.encode()) <= most_bytes:
        return quoted
    return f"{quoted.encode()[: most_bytes - 9].decode(errors='ignore')}~{sha256(name.encode()).hexdigest()[:8]}"


@contextmanager
def _beside(target: str) -> Iterator[str]:
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    local = os.path.join(folder, f".{uuid4().hex}.partial{os.path.splitext(target)[1]}")
    try:
        yield local
    finally:
        with suppress(OSError):
            os.unlink(local)


@contextmanager
def staging(path: UPath) -> Iterator[Path]:
    """A local name for a file that `put` can then move to `path` in one step. Nothing is left under it."""
    place = tempfile.TemporaryDirectory() if is_remote(path) else nullcontext(str(path.parent))
    with place as folder, _beside(os.path.join(folder, path.name)) as local:
        yield Path(local)


def put(local: Path, path: UPath) -> None:
    if is_remote(path):
        path.fs.put_file(str(local), path.path)
    else:
        os.replace(local, str(path))


def replace(path: UPath, write: Callable[[Path], object]) -> None:
    """Let `write` fill a local file, then put it at `path` in one step."""
    with staging(path) as local:
        write(local)
        put(local, path)


def replace_bytes(path: UPath, content: bytes) -> None:
    write_files({str(path): content})


def write_files(contents: Mapping[str, bytes]) -> None:
    """Write files of one store, each in one step. On S3 the requests overlap."""
    for location, content in contents.items():
        if is_remote(location):
            locate(location).fs.pipe(dict(contents))
            return
        with _beside(location) as partial:
            with open(partial, "wb") as file:
                file.write(content)
            os.replace(partial, location)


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


def _remove_objects(path: UPath) -> None:
    """A recursive `rm` would take any [ or * in the study's name for a pattern, and ignores what S3 did not delete."""
    bucket = path.path.partition("/")[0]
    keys = [{"Key": name.partition("/")[2]} for name in path.fs.find(path.path)]
    for start in range(0, len(keys), 1000):
        reply = path.fs.call_s3("delete_objects", Bucket=bucket, Delete={"Objects": keys[start : start + 1000]})
        for error in reply.get("Errors", ()):
            if error.get("Code") != "NoSuchKey":
                raise RunError(
                    f"S3 did not delete s3://{bucket}/{error.get('Key')} ({error.get('Code')}). "
                    "Check that you may delete in this bucket (s3:DeleteObject), and run again."
                )


def remove(path: UPath) -> None:
    """Remove a file or a whole folder, if it is there."""
    with suppress(FileNotFoundError):
        if is_remote(path):
            _remove_objects(path)
        elif path.is_dir():
            shutil.rmtree(str(path))
        else:
            path.unlink()


def names_in(path: UPath) -> list[str]:
    """The sorted names of what a folder holds; nothing if there is no such folder."""
    try:
        if not is_remote(path):
            return sorted(os.listdir(str(path)))
        inside = path.path.rstrip("/") + "/"
        names = {name.removeprefix(inside).strip("/") for name in path.fs.ls(inside) if name.startswith(inside)}
        return sorted(names - {""})
    except (FileNotFoundError, NotADirectoryError):
        return []


def refresh(location: str) -> None:
    """Have NFS forget that files in a folder were missing, which it would otherwise go on saying for up to a minute.

    Opening a folder makes the client ask the server whether it has changed.
    """
    if not is_remote(location):
        names_in(locate(location).parent)
        for _ in os.walk(location):
            pass


def _is_full(error: Exception) -> bool:
    """Whether a write failed for want of space. Polars gives the system's reason only as text."""
    return isinstance(error, OSError) and any(error.errno == code or os.strerror(code) in str(error) for code in _FULL)


@contextmanager
def explained(study: str | None = None) -> Iterator[None]:
    """Put a full disk in plain words, and the loss of S3 too if the `study` is given."""
    try:
        yield
    except Exception as error:
        if _is_full(error):
            raise RunError("The study's disk is full, or its quota is used up. Free some space.") from error
        if study and type(error).__module__.startswith(("botocore", "aiohttp")):
            raise RunError(f"{study}: the connection to S3 was lost ({type(error).__name__}).") from None
        raise
