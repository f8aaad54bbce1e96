"""The numba options of every kernel.

Kernels release the GIL and run one to a task: cached `parallel=True` and `guvectorize` functions crash Dask workers.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba

# Everything but the flags that assume there is no NaN or infinity.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    jitted = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # Neither the package nor the home folder is writable: compile in every process.
        jitted.enable_caching()
    return cast(F, jitted)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function, with floating-point operations in the order written."""
    return _compile(function)


def vector_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function whose floating-point sums may be reordered into vector lanes."""
    return _compile(function, fastmath=_REORDERING)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a small function into each kernel that calls it."""
    return _compile(function, inline="always", fastmath=_REORDERING)
