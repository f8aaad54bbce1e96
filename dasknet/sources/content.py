"""Telling whether a file has changed, and whether another machine has the same one."""

import hashlib
import os
import time
from functools import lru_cache
from typing import Any, cast

from upath import UPath
from xxhash import xxh3_128

HASHED_BYTES = 1 << 29
"""A larger file is sampled."""
_SAMPLES, _SAMPLE_BYTES = 256, 1 << 16
_SETTLED_SECONDS = 2
"""File systems keep time no more coarsely than this, so a later write changes the time of a file that is this old."""


def is_remote(place: str | UPath) -> bool:
    return str(place).startswith("s3://")


def stamp(path: UPath) -> str | None:
    """Changes whenever the file is written, and is `None` if it is missing. The content is not read."""
    try:
        about = path.fs.info(path.path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{about['size']} {about.get('ETag') or about.get('mtime')}"


@lru_cache(maxsize=1024)
def _hashed(location: str, size: int, modified: int, *_status: Any) -> str:
    with open(location, "rb") as file:
        if size <= HASHED_BYTES:  # On a BAM file, SHA-256 would take half as long as reading the reads.
            return str(hashlib.file_digest(file, cast(Any, xxh3_128)).hexdigest())
        samples = (os.pread(file.fileno(), _SAMPLE_BYTES, size * n // _SAMPLES) for n in range(_SAMPLES))
        return xxh3_128(f"{size} {modified}".encode() + b"".join(samples)).hexdigest()


def digest(path: UPath) -> str:
    """What is the same on every machine that has this file: its hash, or on S3 its tag.

    A process hashes a file once, and again whenever the system's record of it changes.
    """
    if is_remote(path):
        return str(path.fs.ukey(path.path))
    about = os.stat(str(path))
    hashed = _hashed if time.time() - about.st_ctime > _SETTLED_SECONDS else _hashed.__wrapped__
    return hashed(str(path), about.st_size, int(about.st_mtime), about.st_ctime_ns, about.st_ino)
