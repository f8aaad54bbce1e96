"""What the many tasks of a stage all need, loaded once in each worker process and not once in each task."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from inspect import signature
from typing import Any, cast

KEPT = 2
"""A process keeps this many values: those of the stage that fills it, and of one that cuts in."""

_finding = threading.Lock()


@dataclass(frozen=True)
class Shared[T]:
    """An argument whose value a worker process works out once, for all its tasks. They must not change that value."""

    load: Callable[..., T]
    arguments: tuple[Any, ...]

    @cached_property
    def _value(self) -> T:
        """Only the threads that need the same value wait while it is loaded."""
        with _finding:
            loading, slot = _slot(self.load, self.arguments)
        with loading:
            if not slot:
                slot.append(self.load(*self.arguments))
        return cast(T, slot[0])

    def read(self) -> T:
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, (self.load, self.arguments)


def positional(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """A call's arguments in their order, however they were given."""
    if not keywords:
        return arguments
    bound = signature(function).bind(*arguments, **keywords)
    bound.apply_defaults()
    return bound.args


def shared[**P, T](load: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> Shared[T]:
    """`load` is a module-level function. Its `arguments` are handles, tuples of them and small settings."""
    return Shared(load, positional(load, arguments, keywords))


@lru_cache(maxsize=KEPT)
def _slot(*_: object) -> tuple[threading.Lock, list[Any]]:
    return threading.Lock(), []


def forget_shared() -> None:
    _slot.cache_clear()
