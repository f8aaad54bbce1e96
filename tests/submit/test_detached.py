import os
import pty
import shlex
import signal
import subprocess
import sys

import pytest

import dasknet
from dasknet import InputError
from dasknet.store.study import Study
from dasknet.submit import detached
from dasknet.submit.following import StudyRun
from tests.engine.toy import wait_until


@pytest.fixture
def idle():
    """A cluster that has no workers yet."""
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


def test_the_job_outlives_its_terminal_and_its_file(job, idle, tmp_path):
    local = dasknet.run(job, out=tmp_path / "local", quiet=True)
    words = [sys.executable, "-m", "dasknet", "submit", str(job), "--scheduler", idle.scheduler_address]
    screen, terminal = pty.openpty()
    shell = subprocess.Popen(
        ["sh", "-c", f"{shlex.join(words)}; echo exit $?; read line"],
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        start_new_session=True,
    )
    with open(screen) as shown:
        os.close(terminal)
        assert next(line for line in shown if line.startswith("exit")) == "exit 0\n"
        os.killpg(shell.pid, signal.SIGHUP)
    shell.wait()
    job.write_text("[changed]")
    run = StudyRun(Study(str(tmp_path / "study")))
    wait_until(lambda: "Waiting for workers" in run.status().message)
    idle.scale(1)
    wait_until(lambda: run.status().state != "running")
    assert run.status().state == "finished"
    assert dasknet.open_study(tmp_path / "study")["enrichment"].equals(local["enrichment"])


def test_a_submitted_job_holds_its_study_until_it_is_cancelled(job, idle, command, tmp_path):
    out = tmp_path / "it's $(mine)"
    said = dasknet.submit_job(job, out=out, scheduler=idle.scheduler_address)
    following = shlex.split(said.rpartition("Follow it with: dasknet ")[2])
    with pytest.raises(InputError, match="another run"):
        dasknet.submit_job(job, out=out, scheduler=idle.scheduler_address)
    assert "has stopped" in command(*following, "--cancel").stdout
    assert "The run was cancelled" in StudyRun(Study(str(out))).logs()


def test_a_driver_that_cannot_start_is_reported_and_recorded(job, idle, monkeypatch):
    monkeypatch.setattr(detached, "driver_command", lambda: ["sh", "-c", "echo broken install; exit 1"])
    with pytest.raises(dasknet.RunError, match="broken install"):
        dasknet.submit_job(job, scheduler=idle.scheduler_address)
    assert StudyRun(Study(str(job.parent / "study"))).status().state == "failed"
