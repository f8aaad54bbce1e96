"""The memory that this process may use, and refusing work that cannot fit in it."""

import ctypes
import platform
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import psutil

from dasknet.errors import InputError

PROCESS_BYTES = 400_000_000
"""What Python and the libraries take before any task runs."""

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENAS = -1, -3, -8  # The numbers of glibc's settings.
_limit: ContextVar[tuple[int, str] | None] = ContextVar("limit", default=None)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def container_limits(groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")) -> Iterator[int]:
    """The limits of this process's control group and of all above it, which is where Slurm and containers set them."""
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controllers, group = line.split(":", 2)
        file = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers)
        for folder in (Path(group), *Path(group).parents) if file else ():
            with suppress(OSError, ValueError):  # The group is hidden from a container, or its limit is "max".
                yield int((root / controllers / folder.relative_to("/") / str(file)).read_text())


def machine_limit(chosen: int | None) -> int:
    """The most that this process could ever have, within any limit that the user has `chosen`."""
    total = int(psutil.virtual_memory().total)
    return min(chosen or total, total, *container_limits())


@contextmanager
def within(limit: int, holder: str) -> Iterator[None]:
    """Hold this thread to `limit` bytes. `holder` is what messages say has them."""
    token = _limit.set((limit, holder))
    try:
        yield
    finally:
        _limit.reset(token)


def require(size: float, work: str, way_out: str = "analyse less at once") -> None:
    """Refuse `work` before it takes `size` bytes that are not there."""
    if (known := _limit.get()) and size + PROCESS_BYTES > known[0]:
        raise InputError(
            f"{work} needs about {gigabytes(size + PROCESS_BYTES)} of memory, and {known[1]} has "
            f"{gigabytes(known[0])}. Give it more memory, or {way_out}."
        )
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        import psutil

        if size > (left := address_space - psutil.Process().memory_info().vms):
            raise InputError(
                f"{work} needs about {gigabytes(size)} of memory, and ulimit -v leaves {gigabytes(left)}. "
                f"Raise that limit, or {way_out}."
            )


def reuse_freed_memory() -> None:
    """Have this process keep some freed memory for its next arrays, in heaps that its threads share.

    Dask's workers hand it all back at once. Faulting it in again for each array can take a third of a task's time.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting, value in {_TRIM_THRESHOLD: 1 << 26, _MMAP_THRESHOLD: 1 << 25, _ARENAS: 2}.items():
            ctypes.CDLL(None).mallopt(setting, value)
