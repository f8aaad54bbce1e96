"""The numba options of every kernel.

Kernels release the GIL and run one to a task: cached `parallel=True` and `guvectorize` functions crash Dask workers.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

# Everything but the flags that assume there is no NaN or infinity.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}
_IMPORT = re.compile(rb"^from (dasknet[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def _imported(module: Path) -> list[Path]:
    """The package's modules that this one imports."""
    root, names = Path(__file__).parents[2], []
    for parent, members in _IMPORT.findall(module.read_bytes()):
        names += [parent, *(b"%s.%s" % (parent, member) for member in re.findall(rb"\w+", members))]
    return [path for name in names if (path := root / f"{name.decode().replace('.', '/')}.py").is_file()]


@cache
def _code_digest(module: Path) -> str:
    """A hash of a module and of all the package's code that its kernels can reach."""
    reached = [module]
    for path in reached:
        reached += [other for other in dict.fromkeys(_imported(path)) if other not in reached]
    return hashlib.sha256(b"".join(path.read_bytes() for path in reached)).hexdigest()


class _KernelCache(FunctionCache):
    """numba's own cache looks only at a kernel's file, though its machine code holds the kernels that it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        stamp = _code_digest(Path(function.__code__.co_filename))
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)
        # numba unpickles an index before it compares the stamp, which fails if a type in it has since been renamed.
        self._cache_file._version = numba.__version__, stamp


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    jitted = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Neither the package nor the home folder is writable: compile in every process.
        jitted._cache = _KernelCache(function)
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
