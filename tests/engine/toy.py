"""A small analysis that can be told to go wrong, for testing the engine. As a program it is `dasknet` with `toy`."""

import hashlib
import os
import signal
import sys
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any
from uuid import uuid4

import pandas as pd

from dasknet import InputError, cli
from dasknet.analyses import ANALYSES
from dasknet.engine.order import Step
from dasknet.engine.task import task
from dasknet.guards.notes import note
from dasknet.job import driver
from dasknet.numerics.arrays import Axes, Floats, blocks
from dasknet.numerics.streams import stream
from dasknet.settings.base import AnalysisSettings, Execution, Input
from dasknet.store.records import joined
from dasknet.store.results import Result


class ToySettings(AnalysisSettings):
    rows: int = 40
    power: int = 2
    offset: Input | None = None
    orders: str | None = None
    """A folder whose files tell the second block what to do. Each attempt at that block leaves a file there."""


def _obey(orders):
    (orders / f"attempt-{uuid4().hex}").write_text(str(os.getpid()))
    attempts = len(list(orders.glob("attempt-*")))
    if (orders / "fail").exists() and attempts <= int((orders / "fail").read_text()):
        raise ZeroDivisionError(f"as ordered, with {os.environ.get('AWS_SECRET_ACCESS_KEY')}")
    if (orders / "die").exists() and attempts <= int((orders / "die").read_text()):
        os.kill(os.getpid(), signal.SIGKILL)
    if (orders / "reject").exists():
        raise InputError("numbers.tsv: bad as ordered.")
    if (orders / "compute").exists():
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # Minutes without the GIL, as in a kernel.
    while (orders / "wait").exists():
        time.sleep(0.01)


@dataclass(frozen=True)
class Numbers:
    values: Annotated[Floats, Axes("row", "column")]


@dataclass(frozen=True)
class Value:
    value: Any = None


@dataclass(frozen=True)
class Sums:
    table: pd.DataFrame


@task("Reading")
def read_offset(source) -> Value:
    with source.open() as file:
        return Value(float(file.read()))


@task("Raising")
def raise_block(numbers, block, power, orders) -> Numbers:
    if orders and block.start == 10:
        _obey(Path(orders))
    note("Numbers were raised.")
    return Numbers(numbers.read(block).values ** power)


@task("Adding")
def add_up(parts, offset) -> Sums:
    totals = joined(parts, lambda part: part.values).sum(axis=1)
    return Sums(pd.DataFrame({"total": totals + (offset.read().value if offset else 0)}))


def analyse(run, settings):
    offset = run.submit(read_offset(settings.offset)) if settings.offset else None
    numbers = run.put(Numbers(stream(settings.seed).normal(size=(settings.rows, 3))))
    parts = run.submit(
        raise_block(numbers, block, settings.power, settings.orders) for block in blocks(settings.rows, 10)
    )
    return Result(
        tables={"sums": run.submit(add_up(parts, offset)).read().table},
        files={f"extra/power{settings.power}.txt": lambda path: path.write_text("raised")},
        findings=["Added."],
    )


def top(run, _):
    """An analysis that reads the toy's table."""
    return Result(tables={"top": run.earlier("sums").head(3)})


def run_steps(out, *steps, **execution):
    return driver.run(Execution.parse({"out": out, "workers": 2, **execution}), steps, quiet=True)


def run_toy(out, scheduler=None, **settings):
    """Run the toy and the analysis that follows it, and return the files of their results."""
    steps = Step("toy", analyse, ToySettings.parse(settings)), Step("later", top, ToySettings(), ("toy",))
    run_steps(out, *steps, scheduler=scheduler)
    return outputs(out)


def outputs(out):
    files = [*Path(out).glob("tables/[!.]*"), *Path(out).glob("extra/[!.]*")]
    return {path.name: path.read_bytes() for path in files}


def run_until_killed(out, moment, **settings):
    """Run the toy, and be killed just before the `moment`-th change to a file. Else exit with how many there were."""
    changes = count()

    def watch(event, arguments):
        if event in ("os.rename", "os.remove", "os.rmdir") and next(changes) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    run_toy(out, **settings)
    os._exit(next(changes))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return outcome


def main():
    ANALYSES["toy"] = SimpleNamespace(summary="Add numbers.", settings=ToySettings, stage=analyse)
    cli.main()


COMMAND = [sys.executable, "-c", "from tests.engine.toy import main; main()", "toy"]
