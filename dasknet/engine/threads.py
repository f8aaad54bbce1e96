"""The driver's threads, and one BLAS and OpenMP thread to a task: sums then come out the same on any machine."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextvars import copy_context
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

POLL_SECONDS = 0.2


def single_threaded() -> threadpool_limits:
    """Limit the libraries from now on, or, used in `with`, until the block ends."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which can be limited only once it is loaded.
    return threadpool_limits(1)


def in_background[T](function: Callable[..., T], *arguments: Any, **keywords: Any) -> Future[T]:
    """Call a function in a thread that, unlike those of a pool, does not keep Python from exiting."""
    future: Future[T] = Future()

    def call() -> None:
        try:
            future.set_result(function(*arguments, **keywords))
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=copy_context().run, args=[call], daemon=True).start()
    return future


def gather[T](futures: Sequence[Future[T]], check: Callable[[], None]) -> list[T]:
    """Every result, or the first failure as soon as it happens. `check` raises to give up waiting."""
    while True:
        done, pending = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
        results = [future.result() for future in futures if future in done]
        if not pending:
            return results
        check()
