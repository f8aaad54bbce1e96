"""One writer to a study at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from upath import UPath

from dasknet.errors import InputError

LOCK = ".lock"


@contextmanager
def locked(folder: UPath) -> Iterator[None]:
    """Hold the study's lock. The system releases it when the process ends, however it ends."""
    lock = FileLock(str(folder / LOCK), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another run is using this study. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()
