"""The memory that this process may use, and refusing work that cannot fit in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dasknet.errors import InputError

PROCESS_BYTES = 400_000_000
"""What Python and the libraries take before any task runs."""

_limit: ContextVar[tuple[int, str] | None] = ContextVar("limit", default=None)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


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
