"""What the many tasks of a stage all need, loaded once in each worker process and not once in each task."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

KEPT = 2
"""A process keeps this many values: those of the stage that fills it, and of one that cuts in."""

_finding = threading.Lock()


@dataclass(frozen=True)
class Shared:
    """An argument that reaches the task as `load(*arguments)`. Tasks must not change that value.

    `load` is a module-level function. `arguments` are bundles, tuples of them and small settings.
    """

    load: Callable[..., Any]
    arguments: tuple[Any, ...]


def shared(load: Callable[..., Any], *arguments: Any) -> Shared:
    return Shared(load, arguments)


@lru_cache(maxsize=KEPT)
def _slot(_: Shared) -> tuple[threading.Lock, list[Any]]:
    return threading.Lock(), []


def loaded(argument: Any) -> Any:
    """An argument as its task gets it. Only the threads that need the same value wait while it is loaded."""
    if not isinstance(argument, Shared):
        return argument
    with _finding:
        loading, slot = _slot(argument)
    with loading:
        if not slot:
            slot.append(argument.load(*argument.arguments))
    return slot[0]


def forget_shared() -> None:
    _slot.cache_clear()
