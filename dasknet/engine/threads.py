"""The driver's threads, and one BLAS and OpenMP thread to a task: sums then come out the same on any machine."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import copy_context
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

POLL_SECONDS = 0.2


class ProcessSetting:
    """A change to the whole process, which is undone when the last thread that needs it is done."""

    def __init__(self) -> None:
        self._lock, self._undoing, self._users, self._made = threading.Lock(), ExitStack(), 0, set[object]()

    @contextmanager
    def held(self, change: Callable[[], AbstractContextManager[object]]) -> Iterator[None]:
        with self._lock:
            if change not in self._made:
                self._undoing.enter_context(change())
                self._made.add(change)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._made.clear()
                    self._undoing.close()


_blas = ProcessSetting()


@contextmanager
def _one_thread(libraries: ThreadpoolController) -> Iterator[None]:
    """threadpoolctl lets only the thread that last limited OpenBLAS do so again, unless it is told to forget which."""
    forget = partial(OpenBLASController.clear_controlling_thread, force=True)
    forget()
    limit = libraries.limit(limits=1)
    try:
        yield
    finally:
        forget()
        limit.restore_original_limits()
        forget()


@lru_cache(maxsize=1)
def _limiters(modules_loaded: int) -> tuple[Callable[[], AbstractContextManager[None]], Callable[[], Any]]:
    """Finding the libraries takes 2 ms, and only an import can add one."""
    libraries = ThreadpoolController()
    return partial(_one_thread, libraries.select(user_api="blas")), partial(
        libraries.select(user_api="openmp").limit, limits=1
    )


@contextmanager
def single_threaded() -> Iterator[None]:
    """BLAS's limit is the process's, and OpenMP's this thread's."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which can be limited only once it is loaded.
    blas, openmp = _limiters(len(sys.modules))
    with _blas.held(blas), openmp():
        yield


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
