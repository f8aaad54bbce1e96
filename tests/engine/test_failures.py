"""Real processes are killed, interrupted and starved of disk. The tables must come out the same."""

import argparse
import json
import multiprocessing
import os
import pty
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import dasknet
from dasknet import InputError, RunError, open_study
from dasknet.cli import status as status_command
from dasknet.engine.session import Cancelled
from dasknet.engine.threads import in_background
from dasknet.store import lock
from dasknet.store.status import RUN_VARIABLE, announce, cancel, read_log, read_status
from dasknet.store.study import Study
from tests.engine import toy
from tests.engine.toy import outputs, run_toy, wait_until

PIPED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def attempts(orders):
    return list(orders.glob("attempt-*"))


def status(capsys, out, **options):
    status_command.configure(parser := argparse.ArgumentParser())
    status_command.main(vars(parser.parse_args([str(out)])) | options)
    return capsys.readouterr().out


@pytest.mark.slow
def test_the_driver_is_killed_at_twenty_random_moments(tmp_path, whole):
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(
        ["tests.engine.toy", "dasknet.engine.steps", "dasknet.engine.clients", "polars", "scipy.linalg"]
    )

    def killed(out, moment):
        (process := forks.Process(target=toy.run_until_killed, args=(out, moment))).start()
        process.join()
        return process.exitcode

    earlier = run_toy(tmp_path / "earlier", power=3)
    changes = killed(shutil.copytree(tmp_path / "earlier", tmp_path / "counted"), None)
    moments = random.Random(0).sample(range(changes - 5), 17)
    for is_new, moment in [*((False, moment) for moment in moments), (True, 0), (True, 1), (True, 9)]:
        out = tmp_path / f"{is_new}-{moment}"
        assert killed(out if is_new else shutil.copytree(tmp_path / "earlier", out), moment) == -signal.SIGKILL
        assert outputs(out).items() <= earlier.items() or outputs(out).items() <= whole.items()
        if not is_new and "top" in (left := open_study(out)):
            assert left.top.equals(left.sums.head(3))
        assert run_toy(out) == whole
        assert not list(out.glob("tables/.*"))


def test_a_passing_fault_is_retried(out, orders, whole):
    (orders / "fail").write_text("2")
    assert run_toy(out, orders=str(orders)) == whole
    assert len(read_status(Study(str(out))).failures) == 2


def test_a_task_that_always_fails_is_named_once_and_quotes_no_secret(out, orders, start, capsys):
    (orders / "fail").write_text("99")
    environment = os.environ | {"AWS_SECRET_ACCESS_KEY": "dummy-secret"}
    process = start(*toy.COMMAND, "--out", out, "--orders", orders, env=environment, **PIPED)
    said = process.communicate()[1].removeprefix("Numbers were raised.\n")
    assert process.returncode == 1
    assert re.fullmatch(r"dasknet: Raising: task raise_block-\w+ failed 3 times: ZeroDivisionError.*\n.*kept.*\n", said)
    assert len(attempts(orders)) == 3
    assert re.match(r"failed.*attempt 3: ZeroDivisionError", status(capsys, out), re.DOTALL)
    assert "in _obey" in status(capsys, out, logs=True)
    assert "dummy-secret" not in said
    assert not any(b"dummy-secret" in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_a_live_run_holds_the_study_and_a_dead_one_does_not(out, orders, start, whole, capsys):
    (orders / "wait").touch()
    process = start(*toy.COMMAND, "--out", out, "--orders", orders, "--workers", 2, **PIPED)
    wait_until(lambda: attempts(orders) and "Raising: 3/4 tasks, 0:00:" in status(capsys, out))
    assert json.loads(status(capsys, out, json=True))["state"] == "running"
    with pytest.raises(InputError, match=f"another run.*process {process.pid}"):
        run_toy(out)
    process.kill()
    wait_until(lambda: status(capsys, out).startswith("dead"))
    (orders / "wait").unlink()
    assert run_toy(out, orders=str(orders)) == whole
    assert read_status(Study(str(out))).stages[0].reused == 3


def test_a_lease_from_another_machine_holds_while_it_is_renewed(out, whole, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.5)
    run_toy(out)

    def renew(*_):
        lease = lock.Lease(token="t", host="node7", processes="node7", pid=1, expires=time.time() + 60)
        (out / lock.LEASE).write_text(lease.model_dump_json())

    renew()
    with pytest.raises(InputError, match="node7"), Study(str(out)).writing(say=renew):
        pass
    assert run_toy(out) == whole


def test_a_run_that_loses_its_lease_stops(out, orders, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.5)
    (orders / "wait").touch()
    running = in_background(run_toy, out, orders=str(orders))
    wait_until(lambda: attempts(orders))
    wait_until(lambda: (out / lock.LEASE).unlink(missing_ok=True) or running.done())
    (orders / "wait").unlink()
    assert "took this study over" in str(running.exception())


def test_cancelling_from_another_shell(out, orders, start, capsys):
    (orders / "compute").touch()
    process = start(*toy.COMMAND, "--out", out, "--orders", orders, **PIPED)
    wait_until(lambda: attempts(orders))
    assert "has stopped" in status(capsys, out, cancel=True)
    assert process.wait(60) == 130
    assert status(capsys, out).startswith("cancelled")
    assert "Nothing to cancel" in status(capsys, out, cancel=True)


def test_a_job_cancelled_in_the_queue_does_not_start_or_hinder_later_runs(out, whole, monkeypatch):
    study = Study(str(out))
    cancel(study, queued := announce(study, "a queue"))
    with monkeypatch.context() as patch:
        patch.setenv(RUN_VARIABLE, queued)
        with pytest.raises(Cancelled):
            run_toy(out)
    assert run_toy(out) == whole
    assert read_log(study).count("started as") == 2


def test_bars_and_ctrl_c_on_a_terminal(out, orders, start):
    (orders / "compute").touch()
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    words = "--out", out, "--orders", orders, "--workers", 2
    process = start(*toy.COMMAND, *words, stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    while b"3/4" not in shown:
        shown += os.read(screen, 1 << 16)
    process.send_signal(signal.SIGINT)
    with suppress(OSError):
        while more := os.read(screen, 1 << 16):
            shown += more
    assert process.wait(60) == 130
    assert "━" in shown.decode()
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # The cursor is back.
    assert b"Traceback" not in shown
    assert read_status(Study(str(out))).state == "interrupted"


def test_ctrl_c_in_python_frees_the_study_and_lets_python_exit(out, orders, start, whole):
    (orders / "compute").touch()
    script = (
        "import sys; from tests.engine.toy import run_toy\n"
        "try: run_toy(sys.argv[1], orders=sys.argv[2])\n"
        "except KeyboardInterrupt: run_toy(sys.argv[1])"
    )
    process = start(sys.executable, "-W", "error", "-c", script, out, orders, **PIPED)
    wait_until(lambda: attempts(orders))
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60) == ("", "")
    assert outputs(out) == whole


def test_a_file_size_limit_is_reported_and_the_earlier_result_stays(out, whole):
    run_toy(out)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
    try:
        with pytest.raises(RunError, match="disk is full"):
            run_toy(out, rows=1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert outputs(out) == whole


FILLING = """
import shutil, subprocess, sys
from pathlib import Path
from dasknet import RunError, open_study
from tests.engine.toy import run_toy
disk = Path(sys.argv[1])
whole = run_toy(disk.parent / "whole")
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], check=True)
failures = 0
for pages in range(0, 32, 3):
    run_toy(disk / "study", power=3)
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 4096 * pages))
    try:
        run_toy(disk / "study")
    except RunError as error:
        assert "disk is full" in str(error), error
        failures += 1
    (disk / "filler").unlink()
    assert len(open_study(disk / "study").sums) == 40
    assert run_toy(disk / "study") == whole
assert failures > 5, failures
"""


def test_a_full_disk_is_reported_and_cleared(tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    (tmp_path / "disk").mkdir()
    if (
        not shutil.which("unshare")
        or subprocess.run([*private, "mount", "-t", "tmpfs", "x", tmp_path / "disk"]).returncode
    ):
        pytest.skip("a small disk needs a mount namespace")
    done = subprocess.run([*private, sys.executable, "-c", FILLING, tmp_path / "disk"], **PIPED)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_read_only_install_runs_and_prints_only_its_own_lines(tmp_path, out, whole):
    """Permissions do not bind root, so a file stands wherever a cache folder would go."""
    site = tmp_path / "site"
    for package in (Path(dasknet.__file__).parent, Path(__file__).parents[1]):
        shutil.copytree(package, site / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    (site / "doubling.py").write_text(
        "from dasknet.numerics.compiled import kernel\n@kernel\ndef double(x): return 2 * x"
    )
    for folder in [site, *filter(Path.is_dir, site.rglob("*"))]:
        (folder / "__pycache__").touch()
    before = sorted(site.rglob("*"))
    script = "import doubling, tests.engine.toy as toy; assert doubling.double(2) == 4; toy.main()"
    environment = {"HOME": os.devnull, "PATH": os.environ["PATH"]}
    done = subprocess.run([sys.executable, "-c", script, "toy", "--out", out], cwd=site, env=environment, **PIPED)
    assert re.fullmatch(r"((Raising: .*|Adding: .*|Numbers were raised.)\n)+", done.stderr)
    assert outputs(out)["sums.tsv"] == whole["sums.tsv"]
    assert sorted(site.rglob("*")) == before
