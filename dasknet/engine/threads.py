"""The driver's threads, and one BLAS and OpenMP thread to a task: sums then come out the same on any machine."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import lru_cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController

POLL_SECONDS = 0.2


@lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding them takes 2 ms, and only an import can add one."""
    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[object]:
    """Limit the libraries from now on, or, used in `with`, until the block ends. OpenMP's limit is for this thread."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which can be limited only once it is loaded.
    limit: AbstractContextManager[object] = _libraries(len(sys.modules)).limit(limits=1)
    return limit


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
