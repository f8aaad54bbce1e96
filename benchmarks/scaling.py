"""Scaling of `dasknet modules` on one-core worker processes: speed-up, scheduling, memory, and a projection.

python -m benchmarks.scaling          # 10,000 genes x 50 samples x 1,200 regulators, on one and on two workers
python -m benchmarks.scaling --long   # 60,000 x 1,000 x 1,500 on two workers, with a tenth of the permutations timed

The inputs are Parquet, or text with --text. Text is read by one task, which takes several seconds longer.
"""

import argparse
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from distributed import Client

from benchmarks.measure import WORKER_BYTES, Cost, dasknet, show, status_bytes, worker_processes
from benchmarks.replay import Span, finished_tasks, replaying, sample_permutations, working_seconds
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


def simulated(folder: Path, size: tuple[int, ...], is_text: bool = False) -> Inputs:
    study = simulate_expression(*size)
    if is_text:
        study.write(folder)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        study.expression.astype("float32").to_parquet(folder / "expression.parquet")
        study.binding.to_parquet(folder / "binding.parquet")
    return {name: folder / f"{name}.{'tsv' if is_text else 'parquet'}" for name in ("expression", "binding")}


def measured(out: Path, inputs: Inputs, workers: int, one_in: int = 1) -> Measured:
    """Run the command on workers that have loaded their code, as those of a long run have."""
    with worker_processes(workers) as address, Client(address) as client:
        small = simulated(out.with_name("small"), (600, 12, 12))
        dasknet("modules", **small, out=out.with_name(f"{out.name}-warm"), scheduler=address)
        client.run(sample_permutations, one_in)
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
    status = read_status(Study(str(out)))
    assert status
    return status


def scheduling(run: Measured) -> None:
    """On one worker: the time in which a stage was waiting for tasks and none was running."""
    tasks = [(task["started"], task["seconds"]) for task in finished_tasks(run.out).values() if "label" in task]
    waiting = covered((stage.started, stage.seconds) for stage in status_of(run.out).stages) - covered(tasks)
    share = waiting / run.cost.seconds
    show(f"Scheduling {len(tasks):,} tasks", f"{share:.1%} of the time", "under 5%", share < 0.05)


def timeline(spans: list[Span], started: float) -> None:
    for label in dict.fromkeys(span.label for span in spans):
        own = [span for span in spans if span.label == label]
        first, last = own[0].start - started, max(span.end for span in own) - started
        busy = sum(span.end - span.start for span in own)
        show(label, f"{first:.1f} to {last:.1f} s", f"{len(own)} tasks, {busy:.1f} s")


def project(run: Measured, inputs: Inputs, workers: int) -> None:
    """Efficiency is the share of the workers' time that goes to the tasks' own work."""
    work, spans = sum(map(working_seconds, finished_tasks(run.out).values())), list[Span]()
    with replaying(run.out, workers, spans) as address:
        started = time.time()
        seconds = dasknet("modules", **inputs, out=run.out.with_name(f"replay-{workers}"), scheduler=address).seconds
    timeline(spans, started)
    show("Work in the tasks", f"{work:.0f} s")
    efficiency = work / (workers * seconds)
    figure = f"{seconds:.0f} s, {efficiency:.0%} efficiency; {seconds - work / workers:.0f} s are not shared"
    show(f"Projection, not measured: {workers} workers", figure, "60% at 64", efficiency >= 0.6 or workers != 64)


def benchmark(folder: Path, options: argparse.Namespace) -> None:
    size = tuple(options.size or (LARGE if options.long else ORDINARY))
    inputs = simulated(folder / "inputs", size, options.text)
    two = measured(folder / "two", inputs, 2, options.one_in if options.long else 1)
    show("{:,} genes x {:,} samples x {:,} regulators".format(*size), "one condition")
    show("Two workers" + ", with permutations sampled" * options.long, f"{two.cost.seconds:.1f} s")
    show("Memory of a worker", f"{two.worker_bytes / 1e9:.2f} GB", "4 GB", two.worker_bytes < WORKER_BYTES)
    show("Memory of the driver", f"{two.cost.gigabytes:.2f} GB")
    if not options.long:
        one = measured(folder / "one", inputs, 1)
        ratio = one.cost.seconds / two.cost.seconds
        show("One worker", f"{one.cost.seconds:.1f} s: two are {ratio:.2f} times as fast", "1.8 times", ratio >= 1.8)
        scheduling(one)
    for workers in options.workers:
        project(two, inputs, workers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--text", action="store_true")
    parser.add_argument("--size", type=int, nargs=3, metavar=("GENES", "SAMPLES", "REGULATORS"))
    parser.add_argument(
        "--one-in", type=int, default=10, help="with --long, the share of permuting tasks to do in full"
    )
    parser.add_argument("--workers", type=int, nargs="+", default=[64], help="to project to")
    parser.add_argument("--keep", type=Path, help="a folder to work in and leave behind")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(chosen.keep or Path(scratch), chosen)
