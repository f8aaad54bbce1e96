"""Scaling of `dasknet modules` on one-core worker processes: speed-up, scheduling, memory, and a projection.

python -m benchmarks.scaling            # 10,000 genes x 50 samples x 1,200 regulators, on one and on two workers
python -m benchmarks.scaling --long     # and 60,000 x 1,000 x 1,500, whole, on one worker: about half an hour
"""

import argparse
import heapq
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from distributed import Client, LocalCluster

from benchmarks.measure import Cost, dasknet, show
from dasknet.simulate.expression import simulate_expression
from dasknet.store.bundle import Bundle, read_records
from dasknet.store.status import read_status
from dasknet.store.study import Study

WORKER_BYTES = 4e9
LARGE = 60_000, 1000, 1500

type Interval = tuple[float, float]


@dataclass(frozen=True)
class Timeline:
    """A run: its cost, when each stage was open, each stage's label and tasks, and its largest worker's peak."""

    cost: Cost
    open: list[Interval]
    stages: list[tuple[str, list[Interval]]]
    worker_gigabytes: float

    @property
    def tasks(self) -> list[Interval]:
        return [task for _, tasks in self.stages for task in tasks]

    @property
    def scheduling(self) -> float:
        """Seconds in which a stage was waiting for tasks and none was running."""
        return covered(self.open) - covered(self.tasks)

    @property
    def serial(self) -> float:
        """Seconds in which no stage was open: start-up, the driver's own work, and writing the results."""
        return self.cost.seconds - covered(self.open)


def covered(intervals: Iterable[Interval]) -> float:
    total, reached = 0.0, 0.0
    for start, end in sorted(intervals):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def peak_gigabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def simulated(folder: Path, size: tuple[int, ...]) -> dict[str, Path]:
    simulate_expression(*size).write(folder)
    return {name: folder / f"{name}.tsv" for name in ("expression", "binding")}


def timeline(out: Path, inputs: dict[str, Path], workers: int) -> Timeline:
    """Run the command on workers that have loaded their code, as those of a long run have."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": WORKER_BYTES}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        small = simulated(out.with_name("small"), (1000, 20, 100))
        dasknet("modules", **small, out=out.with_name(f"{out.name}-warm"), scheduler=cluster.scheduler_address)
        cost = dasknet("modules", **inputs, out=out, scheduler=cluster.scheduler_address)
        peak = max(client.run(peak_gigabytes).values())
    status = read_status(Study(str(out)))
    records = read_records([Bundle(str(path)) for path in out.glob("study.zarr/work/modules/*-*")])
    tasks = {(r["started"], r["started"] + r["seconds"]): r["label"] for r in records if "label" in r}
    stages = []
    for stage in sorted(status.stages, key=lambda stage: -stage.started):
        own = sorted(task for task, label in tasks.items() if label == stage.label and task[0] >= stage.started)
        stages.append((stage.label, own))
        tasks = {task: label for task, label in tasks.items() if task not in own}
    return Timeline(cost, [(stage.started, stage.started + stage.seconds) for stage in status.stages], stages, peak)


def makespan(tasks: list[Interval], workers: int, overhead: float) -> float:
    """Each task goes to the first free worker. The one scheduler hands them out `overhead` seconds apart."""
    free = [0.0] * workers
    for number, (start, end) in enumerate(tasks, 1):
        heapq.heapreplace(free, max(free[0], number * overhead) + end - start)
    return max(free)


def project(run: Timeline) -> None:
    """From a run on one worker. Stages are taken in turn, though some overlap, and the store is taken to keep up."""
    overhead = run.scheduling / len(run.tasks)
    for workers in (64, 256):
        spans: dict[str, float] = {"the driver": run.serial}
        for label, tasks in run.stages:
            spans[label] = spans.get(label, 0) + makespan(tasks, workers, overhead)
        seconds = sum(spans.values())
        efficiency = run.cost.seconds / (workers * seconds)
        longest = "; ".join(f"{name} {spans[name]:.1f} s" for name in sorted(spans, key=spans.get, reverse=True)[:5])
        figure = f"{seconds:.0f} s, {efficiency:.0%} efficiency ({longest})"
        show(f"Projection, not measured: {workers} workers", figure, *(("80%", efficiency >= 0.8) * (workers == 64)))


def describe(size: tuple[int, ...], run: Timeline) -> None:
    show("{:,} genes x {:,} samples x {:,} regulators, one worker".format(*size), f"{run.cost.seconds:.1f} s")
    share = run.scheduling / run.cost.seconds
    show(f"Scheduling {len(run.tasks):,} tasks", f"{share:.1%} of the time", "under 5%", share < 0.05)
    show("The driver alone", f"{run.serial / run.cost.seconds:.1%} of the time")
    show("Memory of the worker", f"{run.worker_gigabytes:.2f} GB", "4 GB", run.worker_gigabytes < 4)
    show("Memory of the driver", f"{run.cost.gigabytes:.2f} GB")
    project(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--size", type=int, nargs=3, default=(10_000, 50, 1200), metavar="N")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = simulated(folder / "inputs", arguments.size)
        describe(arguments.size, one := timeline(folder / "one", inputs, 1))
        two = timeline(folder / "two", inputs, 2).cost.seconds
        ratio = one.cost.seconds / two
        show("Two workers", f"{two:.1f} s, {ratio:.2f} times as fast", "1.8 times", ratio >= 1.8)
        if arguments.long:
            describe(LARGE, timeline(folder / "large", simulated(folder / "inputs", LARGE), 1))


if __name__ == "__main__":
    main()
