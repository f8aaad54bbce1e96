"""A whole study on real Slurm, and the ways in which its jobs end early."""

import re

import pytest

from tests.conftest import ROOT
from tests.deploy.bed import AWKWARD, assert_no_keys, assert_refused_without_key, results, started, wait_until

PROLOGUE = "DASK_JOBQUEUE__SLURM__JOB_SCRIPT_PROLOGUE"


@pytest.fixture(scope="module")
def bed():
    with started("slurm") as bed:
        yield bed


@pytest.fixture
def out(tmp_path):
    return tmp_path / AWKWARD


@pytest.fixture
def submit(bed, job, out):
    def submit(*options, status=0):
        sizes = "--workers=2", "--cores=1", "--memory=2GB", "--interface=bridge0"
        return bed.run(ROOT / "deploy/slurm/many-nodes.sh", job, "--out", out, *sizes, *options, status=status)

    yield submit
    bed.run("scancel", "--partition=open")
    await_empty_queue(bed)


def await_empty_queue(bed):
    wait_until(lambda: not bed.run("squeue", "--noheader"), 120)


def running_workers(bed):
    return re.findall(r"(\d+) \S+-worker", bed.run("squeue", "--noheader", "--states=running", "--format=%i %j"))


@pytest.fixture
def stalled(bed, monkeypatch):
    """Workers' jobs start, but never join, so the run cannot finish."""
    monkeypatch.setitem(bed.environment, PROLOGUE, "['sleep 1d']")


def test_a_study_survives_the_loss_of_its_workers(bed, submit, local, out):
    submit()
    wait_until(lambda: any(stage["done"] for stage in bed.status(out)["stages"] if stage["label"] == "Sorting reads"))
    bed.run("scancel", *running_workers(bed))
    assert bed.outcome(out)["state"] == "finished"
    assert results(out) == local
    await_empty_queue(bed)
    logs = bed.run("dasknet", "status", out, "--logs")
    assert logs.count("-worker-") > 2
    assert_no_keys(out, logs)


def test_a_running_job_keeps_others_out_until_it_is_cancelled(bed, submit, out, stalled):
    submit(f"--sbatch=comment={AWKWARD}")
    wait_until(lambda: len(running_workers(bed)) == 2 and bed.status(out)["state"] == "running")
    assert bed.run("squeue", "--noheader", "--format=%k").splitlines() == [AWKWARD] * 3
    script = bed.run("scontrol", "write", "batch_script", running_workers(bed)[0], "-")
    assert_refused_without_key(bed, re.search(r"tls://(\S+)", script)[1])
    assert_no_keys(out, script)
    assert "another run" in submit(status=2)
    bed.run("dasknet", "status", out, "--cancel")
    assert bed.outcome(out)["state"] == "cancelled"
    await_empty_queue(bed)


def test_cancelling_clears_away_the_workers_of_a_killed_driver(bed, submit, out, stalled):
    submit()
    wait_until(lambda: running_workers(bed) and bed.status(out)["state"] == "running")
    bed.run("kill", "-KILL", re.search(r"process (\d+)", bed.status(out)["where"])[1])
    assert bed.outcome(out)["state"] == "dead"
    bed.run("dasknet", "status", out, "--cancel")
    await_empty_queue(bed)


def test_a_driver_that_slurm_ends_takes_its_workers_with_it(bed, submit, out, stalled):
    driver = re.search(r"Slurm job (\d+)", submit())[1]
    wait_until(lambda: running_workers(bed) and bed.status(out)["state"] == "running")
    bed.run("scancel", driver)
    assert bed.outcome(out)["state"] == "interrupted"
    await_empty_queue(bed)


def test_a_queued_job_is_shown_and_cancelled(bed, submit, out):
    submit("--sbatch=begin=now+1hour")
    assert "is pending (begintime)" in bed.run("dasknet", "status", out)
    assert "in Slurm's queue" in submit(status=2)
    bed.run("dasknet", "status", out, "--cancel")
    assert bed.status(out)["state"] == "cancelled"
    await_empty_queue(bed)


def test_a_job_that_left_the_queue_without_starting_is_dead(bed, submit, out):
    bed.run("scancel", re.search(r"Slurm job (\d+)", submit("--sbatch=hold"))[1])
    assert bed.status(out)["state"] == "dead"


@pytest.mark.parametrize(("option", "cause"), [("--partition=absent", "partition"), ("--cores=999", "configuration")])
def test_what_slurm_would_refuse_a_worker_is_said_at_once(submit, out, option, cause):
    assert cause in submit(option, status=2)
    assert not out.exists()


def test_workers_that_cannot_start_end_the_run(bed, submit, tmp_path, monkeypatch):
    out = tmp_path / "back\\slash 100%j"
    monkeypatch.setitem(bed.environment, PROLOGUE, "['echo no such module; exit 1']")
    submit("--workers=1", "--out", out)
    wait_until(lambda: "jobs ended early" in bed.outcome(out)["message"], 300)
    assert bed.status(out)["state"] == "failed"
    assert bed.run("dasknet", "status", out, "--logs").count("no such module") == 3


def test_the_example_for_one_node(bed, job, local, out):
    script = ROOT / "deploy/slurm/one-node.sbatch"
    bed.run("sbatch", "--wait", "--cpus-per-task=2", "--mem=4G", script, job, "--out", out)
    assert results(out) == local
