"""What the benchmarks share: measuring a command, installing a peer apart from dasknet, and printing a result."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("DASKNET_DATA", ROOT.parent / "shared" / "data"))
PEERS = Path(os.environ.get("DASKNET_PEERS", ROOT / ".peers"))
WORKER_BYTES = 4e9

# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[2:]).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
open(sys.argv[1], "w").write(f"{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.gigabytes:.2f} GB"


def measure(*words: object) -> Cost:
    """Run a command to its end. Memory is the peak of its largest process."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-c", _MEASURER, usage.name, *map(str, words)], capture_output=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr.decode()[-2000:]}")
        cpu_seconds, kilobytes = map(float, usage.read().split())
    return Cost(seconds, cpu_seconds, kilobytes * 1024 / 1e9)


def dasknet(command: str, **options: object) -> Cost:
    """Measure a dasknet command, start-up included."""
    words = [word for name, value in options.items() for word in ("--" + name.replace("_", "-"), value)]
    return measure(sys.executable, "-m", "dasknet", command, *words)


@contextmanager
def worker_processes(count: int) -> Iterator[str]:
    """The address of a scheduler with this many one-core workers."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "env": {"POLARS_MAX_THREADS": "1"}}
    with LocalCluster(n_workers=count, threads_per_worker=1, memory_limit=WORKER_BYTES, **options) as cluster:
        yield cluster.scheduler_address


def status_bytes(field: str) -> int:
    """This process's memory: `VmRSS` now, or `VmHWM` at its peak."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def best_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peer(name: str, *packages: str) -> Path:
    """The `bin` folder of an environment that holds `packages`, made on first use."""
    folder = PEERS / name
    if not (folder / "installed").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", folder / "bin" / "python", *packages]
        subprocess.run([*uv, *install], check=True)
        (folder / "installed").touch()
    return folder / "bin"


def show(label: str, figure: object, goal: str = "", met: bool | None = None) -> None:
    """Print one row of a Markdown table."""
    print(f"| {label} | {figure} | {goal}{'' if met in (None, True) else ' (not met)'} |", flush=True)
