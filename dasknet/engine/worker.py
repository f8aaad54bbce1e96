"""What runs on a worker: checking that it can serve the study, and one task at a time in each thread."""

import pickle
import socket
import traceback
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import uuid4

import psutil

import dasknet
from dasknet.engine.memory import Budget, estimate
from dasknet.engine.task import Call, code_version
from dasknet.engine.threads import single_threaded
from dasknet.errors import InputError, RunError
from dasknet.guards import memory
from dasknet.guards.secrets import redacted
from dasknet.sources.source import locate
from dasknet.store.bundle import Bundle, Damaged
from dasknet.store.files import explained, refresh, remove, replace_bytes

ATTEMPTS = 3
_SHARE = 0.9  # Dask restarts a worker at 95% of its limit.
_budget = Budget()


class Failure(Exception):
    """A message, and the summary and traceback of each failed attempt. Text crosses machines; an error may not."""


@dataclass(frozen=True)
class Requirements:
    """What the driver asks of its workers. `probe` is a file that it wrote in the study, if they are remote."""

    version: str
    probe: str | None
    memory_limit: int | None


def version() -> str:
    return f"{dasknet.__version__} (code {code_version()})"


def _name() -> str:
    return f"the worker on {socket.gethostname()}"


@cache
def admit(required: Requirements) -> None:
    """Refuse to work with other code than the driver's, or without access to its study."""
    if version() != (wanted := required.version):
        raise InputError(f"This is dasknet {wanted}, but {_name()} has {version()}. Install the same on both.")
    if required.probe is None:
        return
    memory.reuse_freed_memory()
    probe = locate(required.probe)
    try:
        with explained():
            refresh(str(probe.parent))
            probe.read_bytes()
            replace_bytes(reply := probe.with_name(f"{probe.name}-{uuid4().hex}"), b"")
            remove(reply)
    except RunError:
        raise
    except Exception as error:
        raise InputError(
            f"{probe.parent.parent}: {_name()} cannot read and write this study ({type(error).__name__}). "
            "Put --out on a disk that every worker has at the same path, or on S3 with credentials on every worker."
        ) from None


@cache
def _memory(required: Requirements) -> tuple[int, int]:
    """This worker's limit, and the part of it that tasks may have."""
    limit = memory.machine_limit(required.memory_limit)
    if required.probe:
        from distributed import get_worker

        limit = min(get_worker().memory_manager.memory_limit or limit, limit)
    return limit, int(min(_SHARE * limit - memory.PROCESS_BYTES, psutil.virtual_memory().available))


def _attempt(call: Call[Any], bundle: Bundle, required: Requirements, failures: list[tuple[str, str]]) -> None:
    limit, free = _memory(required)
    with memory.within(limit, _name() if required.probe else "this run"), explained():
        need = estimate(call)
        memory.require(need.certain, f"{call.task.label}: one task")
        with _budget.reserve(need.likely, free), single_threaded():
            call.execute(bundle, failures=failures)


def execute(packed: bytes, required: Requirements, *_inputs: object) -> None:
    """Run a task. It comes packed, so that the scheduler neither looks into its arguments nor imports its code.

    `_inputs` are the results of the tasks that it depends on, whose records are in the study.
    """
    admit(required)
    call, bundle = pickle.loads(packed)
    name = f"{call.task.label}: task {bundle.key}"
    failures: list[tuple[str, str]] = []
    outcome: Exception | None = None
    while outcome is None:
        try:
            if required.probe and bundle.read_record():  # Dask runs a finished task again if its worker is lost.
                return None
            return _attempt(call, bundle, required, failures)
        except (InputError, RunError) as error:
            kind = Damaged if isinstance(error, Damaged) else InputError if isinstance(error, InputError) else RunError
            outcome = kind(error.args[0] if kind is Damaged else redacted(str(error)))
        except Exception as error:
            summary = redacted(f"{type(error).__name__}: {error}")
            failures.append((f"{name}, attempt {len(failures) + 1}: {summary}", redacted(traceback.format_exc())))
            if len(failures) == ATTEMPTS:
                outcome = Failure(f"{name} failed {ATTEMPTS} times: {summary}", failures)
    raise outcome  # Outside the handlers, so that the original error does not travel with it.
