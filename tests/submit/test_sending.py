import shlex

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import dasknet
from dasknet import InputError
from dasknet.job.file import read_job
from dasknet.settings.submit import SubmitSettings
from dasknet.submit import slurm
from dasknet.submit.programs import call
from dasknet.submit.ticket import VARIABLE, Ticket


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say where the job goes"),
        ({"slurm": True, "kubernetes": True}, "not both"),
        ({"slurm": True, "scheduler": "tcp://127.0.0.1:1"}, "--scheduler is for an existing cluster"),
        ({"kubernetes": True, "partition": "long"}, "--partition goes with --slurm"),
        ({"scheduler": "absent.json", "dry_run": True}, "--dry-run goes with --slurm or --kubernetes"),
        ({"scheduler": "absent.json"}, "neither a file nor an address"),
        ({"slurm": True, "memory": "8000"}, "with its unit"),
        ({"slurm": True, "data": "absent"}, "sets.gmt: no such file"),
        ({"slurm": True}, "sbatch is not on PATH"),
        ({"kubernetes": True}, "kubectl is not on PATH"),
    ],
)
def test_mistakes_are_named_before_anything_is_made(job, options, message, monkeypatch):
    monkeypatch.setenv("PATH", str(job.parent))
    with pytest.raises(InputError, match=message):
        dasknet.submit_job(job, **options)
    assert not (job.parent / "study").exists()


@pytest.mark.parametrize(("memory", "mebibytes"), [("8Gi", 8192), ("8 GiB", 8192), ("8G", 7630), ("1500mb", 1431)])
def test_memory_is_read_as_either_system_writes_it(memory, mebibytes):
    assert SubmitSettings.parse({"slurm": True, "memory": memory}).mebibytes == mebibytes


def test_the_driver_gets_the_job_as_it_was_read(job, monkeypatch):
    read = read_job(job, {"seed": 3, "memory_limit": "2GB", "scheduler": "tls://mine:1", "tls_cert": "mine.pem"})
    ticket = Ticket(job=read, target=SubmitSettings.parse({"slurm": True, "sbatch": "qos=long"}))
    monkeypatch.setenv(VARIABLE, ticket.environment()[VARIABLE])
    taken = Ticket.take()
    assert taken == ticket
    moved = taken.job_on("tls://its-own:1").settings
    assert (moved.scheduler, moved.tls_cert, moved.seed) == ("tls://its-own:1", None, 3)


@given(st.text(min_size=1))
def test_any_text_is_one_argument_of_sbatch_and_no_part_of_its_script(text):
    driver, worker = slurm.commands(SubmitSettings(slurm=True, account=text, sbatch=(f"comment={text}",)), text, "1")
    for command in (driver, worker):
        assert {f"--account={text}", f"--comment={text}"} <= set(command)
    assert driver[-1] == slurm.commands(SubmitSettings(), "", "1")[0][-1]


def test_a_dry_run_prints_the_commands_and_submits_nothing(job):
    driver, worker = dasknet.submit_job(job, slurm=True, cores=6, memory="2GiB", dry_run=True).splitlines()
    assert {"--cpus-per-task=1", "--mem=2048M"} <= set(shlex.split(driver))
    assert {"--cpus-per-task=6", "--mem=2048M"} <= set(shlex.split(worker))
    assert not (job.parent / "study").exists()


@pytest.mark.parametrize(
    ("sbatch", "memory", "cores", "mebibytes"),
    [
        ("mem-per-cpu=2G", ["--mem-per-cpu=2G"], 3, 6144),
        ("mem=3000", ["--mem=3000"], 1, 3000),
        ("mem=", [], 1, 7630),
        ("mem-bind=local", ["--mem-bind=local", "--mem=7630M"], 1, 7630),
    ],
)
def test_memory_is_asked_for_in_one_way(sbatch, memory, cores, mebibytes):
    target = SubmitSettings.parse({"slurm": True, "cores": "3", "sbatch": sbatch})
    driver, worker = slurm.commands(target, "", "1")
    for command in (driver, worker):
        assert [word for word in command if word.startswith("--mem")] == memory
    assert f"--cpus-per-task={cores}" in driver
    assert target.mebibytes == mebibytes


def test_the_shells_filters_do_not_reach_slurms_programs(monkeypatch):
    for name in ("SQUEUE_STATES", "SCANCEL_PARTITION", "SLURM_CONF"):
        monkeypatch.setenv(name, "chosen")
    assert [line for line in call(["env"]).splitlines() if line.endswith("=chosen")] == ["SLURM_CONF=chosen"]


def test_a_dry_run_needs_no_kubernetes(job, monkeypatch):
    monkeypatch.setenv("PATH", str(job.parent))
    text = dasknet.submit_job(job, kubernetes=True, workers=7, dry_run=True)
    assert "# kubectl is not on PATH" in text
    assert yaml.safe_load(text)["spec"]["cluster"]["spec"]["worker"]["replicas"] == 7
