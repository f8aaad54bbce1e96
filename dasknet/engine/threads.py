"""One BLAS and OpenMP thread to a task: sums then come out the same on any number of cores."""

from importlib import import_module

from threadpoolctl import threadpool_limits


def single_threaded() -> threadpool_limits:
    """Limit the libraries from now on, or, used in `with`, until the block ends."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which can be limited only once it is loaded.
    return threadpool_limits(1)
