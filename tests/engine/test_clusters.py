"""Existing schedulers, with workers in processes of their own."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import dasknet
from dasknet import InputError, RunError
from dasknet.engine import clients
from dasknet.engine.order import Step
from dasknet.engine.threads import in_background
from dasknet.engine.worker import Requirements, admit, version
from dasknet.store.status import read_status
from dasknet.store.study import Study
from tests.engine import toy
from tests.engine.toy import run_steps, run_toy, wait_until

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "scheduler.json"


@pytest.fixture
def start_scheduler(start, file):
    def start_scheduler(*words, **options):
        process = start(
            *DASK, "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file, *words, **SILENT, **options
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        return process

    return start_scheduler


@pytest.fixture
def start_worker(start, file):
    words = *DASK, "worker", *LOOPBACK, "--no-nanny", "--nthreads", 1, "--scheduler-file", file
    return lambda *more, **options: start(*words, *more, **SILENT, **options)


def is_waiting(out):
    status = read_status(Study(str(out)))
    return status and "Waiting for workers" in status.message


def test_workers_come_late_and_are_killed_and_then_the_scheduler_is(
    out, orders, file, whole, start_scheduler, start_worker
):
    scheduler = start_scheduler()
    (orders / "die").write_text("1")
    running = in_background(run_toy, out, str(file), orders=str(orders))
    wait_until(lambda: is_waiting(out))
    workers = start_worker(), start_worker()
    assert running.result(120) == whole
    assert sum(worker.poll() is not None for worker in workers) == 1

    (orders / "wait").touch()
    running = in_background(run_toy, again := out.with_name("again"), str(file), orders=str(orders))
    wait_until(lambda: len(list(orders.glob("attempt-*"))) == 3)
    scheduler.kill()
    with pytest.raises(RunError, match="scheduler was lost"):
        running.result(120)
    (orders / "wait").unlink()
    assert run_toy(again, orders=str(orders)) == whole


def test_a_task_that_kills_its_workers_is_named(out, orders, file, start_scheduler, start_worker):
    start_scheduler(env=os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"})
    start_worker()
    (orders / "die").write_text("99")
    with pytest.raises(RunError, match=r"Raising: task raise_block-\w+ lost .* more memory"):
        run_toy(out, str(file), orders=str(orders))


def test_a_worker_with_other_code_is_refused_over_tls(tmp_path, out, file, start_scheduler, start_worker):
    from distributed import Security

    pem, temporary = tmp_path / "cluster.pem", Security.temporary()
    pem.write_text(temporary.tls_client_cert + temporary.tls_client_key)
    tls = "--protocol", "tls", "--tls-ca-file", pem, "--tls-cert", pem
    shutil.copytree(Path(dasknet.__file__).parent, tmp_path / "other/dasknet")
    (tmp_path / "other/dasknet/later.py").write_text("LATER = True")
    start_scheduler(*tls)
    start_worker(*tls, cwd=tmp_path / "other")
    step, address = Step("toy", toy.analyse, toy.ToySettings()), json.loads(file.read_text())["address"]
    with pytest.raises(InputError, match="needs --tls-ca-file"):
        run_steps(out, step, scheduler=address)
    with pytest.raises(InputError, match="Install the same on both"):
        run_steps(out, step, scheduler=address, tls_ca_file=pem, tls_cert=pem)
    assert not list(out.glob("study.zarr/work/toy/raise_block-*"))


def test_a_worker_that_cannot_see_the_study_is_refused(out):
    with pytest.raises(InputError, match="cannot read and write this study"):
        admit(Requirements(version(), str(out / "run/probe"), None))
    assert not out.exists()


def test_schedulers_that_are_not_there(out, file, monkeypatch):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 0.1)
    with pytest.raises(InputError, match="neither a file nor an address"):
        run_toy(out, str(file))
    file.write_text("{}")
    with pytest.raises(InputError, match="not a file that dask scheduler"):
        run_toy(out, str(file))
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            run_toy(out, f"tcp://127.0.0.1:{own.getsockname()[1]}")
