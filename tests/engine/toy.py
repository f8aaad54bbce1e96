"""A small analysis that can be told to go wrong, for testing the engine. As a program it is `dasknet` with `toy`."""

import hashlib
import os
import signal
import sys
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pandas as pd

from dasknet import InputError, cli
from dasknet.analyses import ANALYSES
from dasknet.engine.order import Step
from dasknet.engine.task import task
from dasknet.guards.notes import note
from dasknet.job import driver
from dasknet.numerics.arrays import blocks
from dasknet.numerics.streams import stream
from dasknet.settings.base import AnalysisSettings, Execution, Input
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


@task("Reading")
def read_offset(source):
    with source.open() as file:
        return {"offset": float(file.read())}


@task("Raising", raised=("row", "column"))
def raise_block(numbers, block, power, orders):
    if orders and block.start == 10:
        _obey(Path(orders))
    note("Numbers were raised.")
    return {"raised": numbers.array("values", block) ** power}


@task("Adding")
def add_up(parts, offset):
    totals = np.concatenate([part.array("raised") for part in parts]).sum(axis=1)
    return {"sums": pd.DataFrame({"total": totals + offset})}


def analyse(run, settings):
    offset = run.one(read_offset, settings.offset).value("offset") if settings.offset else 0
    numbers = run.put("numbers", {"values": stream(settings.seed).normal(size=(settings.rows, 3))})
    calls = [(numbers, block, settings.power, settings.orders) for block in blocks(settings.rows, 10)]
    return Result(
        tables={"sums": run.one(add_up, run.map(raise_block, calls), offset).table("sums")},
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
