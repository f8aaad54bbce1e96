"""What the many tasks of a stage all need, loaded once in each worker process and not once in each task."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

KEPT = 2
"""A process keeps this many values: those of the stage that fills it, and of one that cuts in."""

_values: dict["Shared", Any] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class Shared:
    """An argument that reaches the task as `load(*arguments)`. Tasks must not change that value.

    `load` is a module-level function. `arguments` are bundles, tuples of them and small settings.
    """

    load: Callable[..., Any]
    arguments: tuple[Any, ...]


def loaded(argument: Any) -> Any:
    """An argument as its task gets it."""
    if not isinstance(argument, Shared):
        return argument
    with _loading:
        if argument not in _values:
            if len(_values) == KEPT:
                del _values[next(iter(_values))]
            _values[argument] = argument.load(*argument.arguments)
        _values[argument] = _values.pop(argument)  # The most recently used come last.
        return _values[argument]


def shared(load: Callable[..., Any], *arguments: Any) -> Shared:
    return Shared(load, arguments)


def forget_shared() -> None:
    """Free the values, unless a task that outlived its run is loading one."""
    if _loading.acquire(blocking=False):
        _values.clear()
        _loading.release()
