"""Studies and inputs on S3, against a SeaweedFS server on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from uuid import uuid4

import numpy as np
import pytest
import xarray as xr

import dasknet
from dasknet import InputError
from dasknet.engine.order import Step
from dasknet.engine.threads import in_background
from dasknet.simulate.expression import simulate_expression
from dasknet.sources.source import Source, locate
from dasknet.store import lock
from dasknet.store.bundle import Bundle
from dasknet.store.status import cancel, read_log, read_status
from dasknet.store.study import Study
from tests.engine import toy
from tests.engine.toy import ToySettings, run_steps, wait_until

KEY, SECRET = "dummy-access-key", "dummy-secret-key"


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [own.getsockname()[1] for own in sockets]
    for own in sockets:
        own.close()
    return ports


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    weed = os.environ.get("WEED") or shutil.which("weed")
    assert weed, "SeaweedFS is needed: put weed on PATH, or name it in WEED"
    folder = tmp_path_factory.mktemp("s3")
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{server}.port{kind}" for server in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = (
        "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 "
        "-volume.max=100 -master.raftHashicorp -s3 -s3.config=s3.json -s3.port.iceberg=0 "
        "-filer.localSocket=filer.sock -s3.localSocket=s3.sock"
    )
    words = [weed, *options.split(), *(f"-{name}={port}" for name, port in ports.items())]
    environment = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
    }

    def answers():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", ports["s3.port"]))

    with (folder / "log").open("w") as log, pytest.MonkeyPatch.context() as patch:
        server = subprocess.Popen(words, cwd=folder, stdout=log, stderr=log)
        try:
            for name, value in environment.items():
                patch.setenv(name, value)
            wait_until(answers)
            (store := locate("s3://studies").fs).mkdir("studies")
            yield "s3://studies"
            store.clear_instance_cache()
        finally:
            server.kill()
            server.wait()


@pytest.fixture
def out(bucket):
    return f"{bucket}/{uuid4().hex}/my study"


def run_toy(out, scheduler=None, **settings):
    steps = Step("toy", toy.analyse, ToySettings.parse(settings)), Step("later", toy.top, ToySettings(), ("toy",))
    run_steps(out, *steps, scheduler=scheduler)
    return {path.name: path.read_bytes() for name in ("tables", "extra") for path in (locate(out) / name).iterdir()}


def test_a_study_is_made_changed_and_repaired_as_on_a_disk(out, tmp_path):
    neighbour = locate(f"{out}2/tables/sums.tsv")
    neighbour.write_text("mine")
    assert run_toy(out) == run_toy(tmp_path)
    assert run_toy(out, power=3) == run_toy(tmp_path, power=3)
    files = locate(out).fs
    for name in files.find(locate(out).path):
        if name.endswith(("total/c.0", "raised/c.0.0")):
            files.rm_file(name)
    assert run_toy(out, power=3) == run_toy(tmp_path, power=3)
    assert read_log(Study(out)).count("The run finished") == 3
    assert neighbour.read_text() == "mine"
    with pytest.raises(InputError, match="not a study"):
        run_toy(f"{out}2")


def test_arrays_of_several_chunks(out):
    values, bundle = np.arange(3e6).reshape(-1, 3), Bundle(out)
    bundle.complete(bundle.write([("values", values, [f"axis_{n}" for n in range(values.ndim)])]))
    np.testing.assert_array_equal(bundle.array("values", slice(170_000, 180_000)), values[170_000:180_000])
    (bundle.path / "values/c.1.0").unlink()
    assert not bundle.is_intact()
    with pytest.raises(dasknet.RunError, match="damaged"):
        bundle.array("values")


def test_a_job_with_its_file_inputs_and_study_on_s3_and_worker_processes(out, tmp_path):
    from distributed import LocalCluster

    simulate_expression(genes=300, samples=12, regulators=8).write(tmp_path / "data")
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/job.toml").write_text(
        'out = "../study"\n[modules]\nexpression = "../data/expression.tsv"\nbinding = "../data/binding.tsv"\n'
    )
    folder = locate(out)
    folder.fs.put(f"{tmp_path}/", folder.path, recursive=True)
    dasknet.run(tmp_path / "jobs/job.toml", quiet=True)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        results = dasknet.run(f"{out}/jobs/job.toml", scheduler=cluster.scheduler_address, quiet=True)
    for table in (tmp_path / "study/tables").iterdir():
        assert (folder / "study/tables" / table.name).read_bytes() == table.read_bytes()
    activity = xr.open_zarr(f"{out}/study/study.zarr/modules/activity", consolidated=False)["values"]
    np.testing.assert_array_equal(activity, results.activity)
    stored = folder.fs.cat(folder.fs.find(folder.path)).values()
    assert not any(secret.encode() in content for content in stored for secret in (KEY, SECRET))


def test_a_replaced_input_is_noticed_in_the_same_process(out):
    (offset := locate(f"{out}-offset.txt")).write_text("1")
    first = run_toy(out, offset=str(offset))
    subprocess.run([sys.executable, "-c", f"import upath; upath.UPath({str(offset)!r}).write_text('2')"], check=True)
    assert run_toy(out, offset=str(offset)) != first


def test_the_lease_refuses_a_second_run_and_cancelling_frees_it(out, tmp_path):
    (tmp_path / "wait").touch()
    running = in_background(run_toy, out, orders=str(tmp_path))
    wait_until(lambda: list(tmp_path.glob("attempt-*")))
    status = read_status(Study(out))
    assert status.state == "running"
    with pytest.raises(InputError, match="another run"):
        run_toy(out)
    cancel(Study(out), status.run)
    assert isinstance(running.exception(60), KeyboardInterrupt)
    (tmp_path / "wait").unlink()
    assert run_toy(out)


def test_the_lease_of_a_run_that_died_elsewhere_expires(out, tmp_path):
    lease = lock.Lease(token="t", host="node7", processes="node7", pid=1, expires=time.time() + 2)
    (locate(out) / lock.LEASE).write_text(lease.model_dump_json())
    assert run_toy(out) == run_toy(tmp_path)
    assert time.time() > lease.expires


def test_only_one_of_several_simultaneous_runs_gets_the_lease(out):
    rivals = [in_background(lock._write, locate(out), f"{n}", lambda lease: lease is None) for n in range(8)]
    assert sum(rival.result() for rival in rivals) == 1


def test_missing_things_are_named(bucket):
    with pytest.raises(InputError, match="no bucket called absent"):
        run_toy("s3://absent/study")
    with pytest.raises(InputError, match="no such file"):
        Source.file(f"{bucket}/absent.tsv")


@pytest.mark.parametrize("secret", ["wrong-dummy-secret", None])
def test_refused_credentials_are_explained_and_not_quoted(out, command, monkeypatch, secret):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secret) if secret else monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    for words in (["status", out], ["run", f"{out}/job.toml"]):
        said = command(*words, status=2).stderr
        assert "Check AWS_ACCESS_KEY_ID" in said
        assert "dummy" not in said
