"""Keeping the tasks that run at once within the memory at hand."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from dasknet.engine.shared import Shared
from dasknet.engine.task import Call, found_in
from dasknet.sources.source import Source
from dasknet.store.bundle import read_records
from dasknet.store.records import Stored

_WORKING_BYTES = 50_000_000
_BLOCK_BYTES = 500_000_000
_COPIES = 2
_SHARED_COPIES = 4
_FILE_COPIES, _MOST_FOR_COPIES = 4, 1_000_000_000


class Need(NamedTuple):
    """A task's peak in bytes. `likely` adds a guess for its files, whose readers learn the truth as they go."""

    certain: int
    likely: int


def _stored_bytes(arguments: Any) -> int:
    bundles = {handle.bundle for handle in found_in(Stored, arguments)}
    read_records(list(bundles))
    return sum(bundle.nbytes for bundle in bundles)


@lru_cache(maxsize=64)
def _shared_bytes(arguments: tuple[Any, ...]) -> int:
    return _SHARED_COPIES * _stored_bytes(arguments)


def estimate(call: Call[Any]) -> Need:
    """Unless a task declares its cost, its need follows from its inputs, of which a block is only a part."""
    own, cost = [argument for argument in call.arguments if not isinstance(argument, Shared)], call.task.cost
    if stated := cost(*call.arguments) if callable(cost) else cost:
        certain = int(stated.memory)
    else:
        inputs, is_block = _COPIES * _stored_bytes(own), any(isinstance(argument, slice) for argument in own)
        certain = _WORKING_BYTES + (min(inputs, _BLOCK_BYTES) if is_block else inputs)
    certain += sum(_shared_bytes(one.arguments) for one in call.arguments if isinstance(one, Shared))
    files = 0 if stated and stated.streams else sum(source.size for source in found_in(Source, own))
    return Need(certain, certain + files + min(_FILE_COPIES * files, _MOST_FOR_COPIES))


class Budget:
    """Admits the tasks of one process, in turn, while their estimates fit. One task may always run."""

    def __init__(self) -> None:
        self._taken, self._queue, self._freed = 0, threading.Lock(), threading.Condition()

    @contextmanager
    def reserve(self, need: int, available: int) -> Iterator[None]:
        with self._queue, self._freed:
            self._freed.wait_for(lambda: not self._taken or self._taken + need <= available)
            self._taken += need
        try:
            yield
        finally:
            with self._freed:
                self._taken -= need
                self._freed.notify_all()
