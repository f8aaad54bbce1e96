"""Whole-or-nothing writes to a local folder or an object store, and users' names as file names."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from upath import UPath

PARTIAL = ".partial"


def file_name(name: str) -> str:
    """A user's name as one path component. Different names stay different.

    >>> file_name("../x")
    '%2E.%2Fx'
    """
    quoted = quote(name, safe="+,=()")
    return f"%{ord(quoted[0]):02X}{quoted[1:]}" if quoted.startswith((".", "-")) else quoted


def replace(path: UPath, write: Callable[[Path], object]) -> None:
    """Let `write` fill a local file, then put it at `path` in one step."""
    if path.protocol:
        with tempfile.TemporaryDirectory() as folder:
            write(local := Path(folder, "file" + path.suffix))
            path.fs.put_file(str(local), path.path)
        return
    target = Path(str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    local = target.with_name(f".{uuid4().hex}{PARTIAL}{target.suffix}")
    try:
        write(local)
        os.replace(local, target)
    finally:
        local.unlink(missing_ok=True)


def replace_bytes(path: UPath, content: bytes) -> None:
    replace(path, lambda local: local.write_bytes(content))


def remove(path: UPath) -> None:
    """Remove a file or a whole folder, if it is there."""
    with suppress(FileNotFoundError):
        if path.protocol:
            path.fs.rm(path.path, recursive=True)
        elif path.is_dir():
            shutil.rmtree(str(path))
        else:
            path.unlink()


def children(path: UPath) -> list[UPath]:
    """What a folder holds, by name; nothing if there is no such folder."""
    path.fs.invalidate_cache()
    return sorted(path.iterdir(), key=lambda child: child.name) if path.is_dir() else []
