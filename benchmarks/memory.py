"""Each kind of task's peak memory beside its estimate, by which dasknet admits tasks and refuses runs. Linux only.

python -m benchmarks.memory
"""

import ctypes
import sys
import tempfile
from pathlib import Path
from typing import Any

from distributed import Client

from benchmarks.measure import dasknet, measure, show, status_bytes, worker_processes
from dasknet.engine import shared
from dasknet.engine.memory import estimate
from dasknet.engine.task import Call

STUDY = {"genes": 20_000, "samples": 300, "regulators": 120, "peaks": 20_000, "times": 5}
SLACK = 30e6
"""For the code that a task is the first to load, which counts as the process's."""

_seen: list[tuple[str, int, int]] = []


def watch_tasks() -> None:
    """From now on, record how far each task of this process raises its memory."""
    execute = Call.execute

    def watched(call: Call[Any], bundle: Any, **about: Any) -> None:
        shared.forget_shared()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = status_bytes("VmRSS")
        execute(call, bundle, **about)
        _seen.append((call.task.label, status_bytes("VmHWM") - before, estimate(call).likely))

    Call.execute = watched


def seen() -> list[tuple[str, int, int]]:
    return _seen


def run_job(folder: Path, scheduler: str, **sizes: int) -> None:
    dasknet("simulate", out=folder, **sizes)
    measure(sys.executable, "-m", "dasknet", "run", folder / "job.toml", "--scheduler", scheduler)


def report(tasks: list[tuple[str, int, int]]) -> None:
    for label in dict.fromkeys(label for label, *_ in tasks):
        peak, estimated = max((task[1:] for task in tasks if task[0] == label), key=lambda sizes: sizes[0] - sizes[1])
        show(label, f"{peak / 1e6:.0f} MB", f"estimated at {estimated / 1e6:.0f} MB", peak <= estimated + SLACK)


if __name__ == "__main__":
    from benchmarks import memory  # Workers know these functions by the module's name.

    with tempfile.TemporaryDirectory() as scratch, worker_processes(1) as address, Client(address) as client:
        run_job(Path(scratch, "warm"), address, genes=300, peaks=200)
        client.run(memory.watch_tasks)
        run_job(Path(scratch, "large"), address, **STUDY)
        report(*client.run(memory.seen).values())
