"""Scaling of `dasknet modules` on one-core worker processes: speed-up, scheduling, memory, and a projection.

python -m benchmarks.scaling                  # 10,000 genes x 50 samples x 1,200 regulators, on one and on two workers
python -m benchmarks.scaling --long           # 60,000 x 1,000 x 1,500, whole, on two workers: about 8 minutes
python -m benchmarks.scaling --long --conditions 10   # the same samples in ten conditions: about an hour
"""

import argparse
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from distributed import Client

from benchmarks.measure import WORKER_BYTES, Cost, dasknet, show, status_bytes, worker_processes
from benchmarks.replay import finished_tasks, replaying, working_seconds
from dasknet.simulate.expression import simulate_expression
from dasknet.store.status import Status, read_status
from dasknet.store.study import Study

ORDINARY, LARGE = (10_000, 50, 1200), (60_000, 1000, 1500)

type Inputs = dict[str, Path]


@dataclass(frozen=True)
class Measured:
    out: Path
    cost: Cost
    worker_bytes: int


def simulated(folder: Path, size: tuple[int, ...], conditions: int = 1) -> Inputs:
    study = simulate_expression(*size)
    study.samples["condition"] = [f"c{number}" for number in np.arange(size[1]) * conditions // size[1]]
    study.write(folder)
    return {name: folder / f"{name}.tsv" for name in ("expression", "binding", "samples")}


def measured(out: Path, inputs: Inputs, workers: int) -> Measured:
    """Run the command on workers that have loaded their code, as those of a long run have."""
    with worker_processes(workers) as address, Client(address) as client:
        small = simulated(out.with_name("small"), (1000, 20, 100))
        dasknet("modules", **small, out=out.with_name(f"{out.name}-warm"), scheduler=address)
        cost = dasknet("modules", **inputs, out=out, scheduler=address)
        return Measured(out, cost, max(client.run(status_bytes, "VmHWM").values()))


def covered(intervals: Iterable[tuple[float, float]]) -> float:
    """The seconds that lie within any of these starts and lengths."""
    total, reached = 0.0, 0.0
    for start, seconds in sorted(intervals):
        total += max(start + seconds - max(start, reached), 0)
        reached = max(reached, start + seconds)
    return total


def status_of(out: Path) -> Status:
    return read_status(Study(str(out)))


def scheduling(run: Measured) -> None:
    """On one worker: the time in which a stage was waiting for tasks and none was running."""
    tasks = [(task["started"], task["seconds"]) for task in finished_tasks(run.out).values() if "label" in task]
    waiting = covered((stage.started, stage.seconds) for stage in status_of(run.out).stages) - covered(tasks)
    share = waiting / run.cost.seconds
    show(f"Scheduling {len(tasks):,} tasks", f"{share:.1%} of the time", "under 5%", share < 0.05)


def project(run: Measured, inputs: Inputs) -> None:
    """Efficiency is the share of the workers' time that goes to the tasks' own work."""
    work = sum(map(working_seconds, finished_tasks(run.out).values()))
    show("Work in the tasks", f"{work:.0f} s, of which the two workers did {work / run.cost.seconds:.2f} a second")
    for workers in (64, 256):
        out = run.out.with_name(f"replay-{workers}")
        with replaying(run.out, workers) as address:
            seconds = dasknet("modules", **inputs, out=out, scheduler=address).seconds
        efficiency = work / (workers * seconds)
        figure = f"{seconds:.0f} s, {efficiency:.0%} efficiency; {seconds - work / workers:.0f} s are not shared"
        show(f"Projection, not measured: {workers} workers", figure, *(("80%", efficiency >= 0.8) * (workers == 64)))


def benchmark(folder: Path, is_long: bool, conditions: int) -> None:
    size = LARGE if is_long else ORDINARY
    inputs = simulated(folder / "inputs", size, conditions)
    two = measured(folder / "two", inputs, 2)
    show("{:,} genes x {:,} samples x {:,} regulators".format(*size), f"{conditions} condition(s)")
    show("Two workers", f"{two.cost.seconds:.1f} s")
    show("Memory of a worker", f"{two.worker_bytes / 1e9:.2f} GB", "4 GB", two.worker_bytes < WORKER_BYTES)
    show("Memory of the driver", f"{two.cost.gigabytes:.2f} GB")
    if not is_long:
        one = measured(folder / "one", inputs, 1)
        ratio = one.cost.seconds / two.cost.seconds
        show("One worker", f"{one.cost.seconds:.1f} s: two are {ratio:.2f} times as fast", "1.8 times", ratio >= 1.8)
        scheduling(one)
    project(two, inputs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--conditions", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder to work in and leave behind")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(options.keep or Path(scratch), options.long, options.conditions)
