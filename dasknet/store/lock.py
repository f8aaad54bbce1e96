"""One writer to a study at a time.

On a disk the writer holds an OS lock, which ends with its process. S3 has no such lock, and some network disks do
not share theirs between machines, so the writer also keeps renewing a lease.
"""

import errno
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast
from uuid import uuid4

import psutil
from pydantic import BaseModel, ValidationError
from upath import UPath

from dasknet.errors import InputError
from dasknet.sources.content import is_remote
from dasknet.store.files import remove, replace_bytes

LOCK = ".lock"
LEASE = ".lease"
LEASE_SECONDS = 30.0
RENEWALS = 10
_DYING_SECONDS = 5  # A killed process keeps its locks until its last thread has ended.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, 524)
"""How disks refuse locks. 524 is the Linux kernel's own ENOTSUPP, which Cray DVS passes on."""


def _processes() -> str:
    """Names the set of process numbers that this process can see: a container has its own."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {os.readlink(namespace) if namespace.is_symlink() else ''}"


class Lease(BaseModel):
    token: str
    host: str
    processes: str
    pid: int
    expires: float

    @property
    def is_from_here(self) -> bool:
        return self.processes == _processes()

    @property
    def is_live(self) -> bool:
        try:
            has_ended = self.is_from_here and psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            has_ended = True
        return not has_ended and time.time() < self.expires


def _read(folder: UPath) -> Lease | None:
    try:
        return Lease.model_validate_json(folder.fs.cat_file((folder / LEASE).path))
    except (FileNotFoundError, ValidationError):
        return None


def holder(folder: UPath) -> Lease | None:
    """The lease of the run that is using the study, if one is."""
    lease = _read(folder)
    return lease if lease and lease.is_live else None


def _in_use(folder: UPath) -> InputError:
    who = f" (process {lease.pid} on {lease.host})" if (lease := _read(folder)) else ""
    return InputError(
        f"{folder}: another run is using this study{who}. "
        "Wait for it, stop it with dasknet status --cancel, or choose another --out."
    )


def _write(folder: UPath, token: str, may_replace: Callable[[Lease | None], bool]) -> bool:
    """Write the lease if `may_replace` the present one. S3 refuses the write if another came in between."""
    path = folder / LEASE
    condition = {"IfNoneMatch": "*"}
    if is_remote(path):
        with suppress(FileNotFoundError):
            condition = {"IfMatch": path.fs.info(path.path)["ETag"]}
    if not may_replace(_read(folder)):
        return False
    expires = time.time() + LEASE_SECONDS
    lease = Lease(token=token, host=socket.gethostname(), processes=_processes(), pid=os.getpid(), expires=expires)
    if not is_remote(path):
        replace_bytes(path, lease.model_dump_json().encode())
        return True
    bucket, _, key = path.path.partition("/")
    try:
        cast(Any, path.fs).call_s3("put_object", Bucket=bucket, Key=key, Body=lease.model_dump_json(), **condition)
    except OSError:
        if may_replace(_read(folder)):
            raise
        return False
    return True


def _outwait(folder: UPath, say: Callable[[str], None]) -> None:
    """Wait while an unexpired lease goes without renewal: its run may have died on another machine."""
    lease = holder(folder)
    if lease is None or (lease.is_from_here and not is_remote(folder)):  # The OS lock has settled that case.
        return
    say(f"A run on {lease.host} holds this study. Waiting up to {LEASE_SECONDS:.0f} s to see if it is still alive.")
    deadline = time.monotonic() + LEASE_SECONDS
    while time.monotonic() < deadline and (now := holder(folder)):
        if now != lease:
            raise _in_use(folder)
        time.sleep(LEASE_SECONDS / 60)


@contextmanager
def _os_lock(folder: UPath) -> Iterator[None]:
    if is_remote(folder):
        yield
        return
    from filelock import FileLock, Timeout

    lock = FileLock(str(folder / LOCK), thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(timeout=0 if holder(folder) else _DYING_SECONDS)
    except Timeout:
        raise _in_use(folder) from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        if (lease := holder(folder)) and lease.is_from_here:  # This disk has no locks: the lease must do.
            raise _in_use(folder) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def locked(folder: UPath, say: Callable[[str], None]) -> Iterator[threading.Event]:
    """Hold the study. What this yields is set if another run takes it over, as after a long suspension."""
    token, lost, ended = uuid4().hex, threading.Event(), threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE_SECONDS / RENEWALS) and not lost.is_set():
            with suppress(Exception):  # A full disk or a lost connection is for the run's own writes to report.
                if not _write(folder, token, lambda lease: lease is not None and lease.token == token):
                    lost.set()

    with _os_lock(folder):
        before = _read(folder)
        _outwait(folder, say)
        if not _write(folder, token, lambda lease: lease in (None, before)):
            raise _in_use(folder)
        (renewing := threading.Thread(target=renew, daemon=True)).start()
        try:
            yield lost
        finally:
            ended.set()
            renewing.join(LEASE_SECONDS / RENEWALS)
            with suppress(Exception):  # A lease that cannot be removed expires.
                if (lease := _read(folder)) and lease.token == token:
                    remove(folder / LEASE)
