"""A whole study on a real kubelet, with the Dask operator, the project's image and its manifests."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from dasknet.submit.daskjob import name_of
from tests.conftest import ROOT
from tests.deploy.bed import (
    AWKWARD,
    BEDS,
    ENDPOINT,
    KEYS,
    TESTBED,
    assert_no_keys,
    assert_refused_without_key,
    results,
    started,
    wait_until,
)

CLUSTER = "--kubernetes", "--namespace=dasknet", "--context=biologist"
SIZES = "--workers=2", "--cores=1", "--memory=2Gi"


def kubectl(bed, *words, **options):
    return bed.run("kubectl", "--namespace=dasknet", *words, **options)


def install(bed, overlay, **more):
    """Apply an overlay as a site would, with its own image. Only workers ask for cores, so two fit on two."""
    site = bed.state / f"site-{overlay}"
    site.mkdir(exist_ok=True)
    free = [{"op": "replace", "path": "/template/spec/containers/0/resources/requests/cpu", "value": "0"}]
    kustomization = {
        "resources": [os.path.relpath(ROOT / "deploy/kubernetes" / overlay, site)],
        "images": [{"name": "registry.example.org/dasknet", "newName": "localhost/dasknet", "newTag": "test"}],
        "patches": [{"target": {"kind": "PodTemplate"}, "patch": json.dumps(free)}],
    }
    (site / "kustomization.yaml").write_text(json.dumps(kustomization | more))
    assert "Warning" not in kubectl(bed, "apply", "--kustomize", site)


@pytest.fixture(scope="module")
def bed(job):
    environment = os.environ | {"TESTBED": str(TESTBED), "PYTHON": sys.executable}
    subprocess.run(["unshare", "--mount", BEDS / "images.sh"], cwd=ROOT, env=environment, check=True)
    with started("kubernetes") as bed:
        shutil.copytree(job.parent, bed.state / "volume/inputs")
        os.chown(bed.state / "volume", 1000, 1000)
        spec = {"capacity": {"storage": "100Gi"}, "accessModes": ["ReadWriteMany"]}
        spec["hostPath"] = {"path": str(bed.state / "volume")}
        volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "data"}, "spec": spec}
        kubectl(bed, "create", "--filename=-", input=json.dumps(volume))
        install(bed, "volume")
        kubectl(bed, "create", "rolebinding", "biologist", "--role=dasknet-submitter", "--user=biologist")
        yield bed


@pytest.fixture
def submit(bed, job):
    return lambda *options, status=0: bed.run("dasknet", "submit", job, *CLUSTER, *SIZES, *options, status=status)


def has_only_the_runner(bed, out):
    pods = kubectl(bed, "get", "pods", f"--selector=dask.org/cluster-name={name_of(out)}", "--output=name")
    return pods.split() == [f"pod/{name_of(out)}-runner"]


def test_a_study_on_a_volume_is_cancelled_and_resumed(bed, submit, local):
    out = f"/data/{AWKWARD}"
    submit("--data=/data/inputs", "--out", out)
    wait_until(lambda: (now := bed.status(out, *CLUSTER))["state"] != "submitted" and now)
    assert "is using this study" in submit("--data=/data/inputs", "--out", out, status=2)
    assert "started as" in bed.run("dasknet", "status", out, *CLUSTER, "--logs")
    service = json.loads(kubectl(bed, "get", "service", f"{name_of(out)}-scheduler", "--output=json"))["spec"]
    assert_refused_without_key(bed, f"{service['clusterIP']}:8786")
    bed.run("dasknet", "status", out, *CLUSTER, "--cancel")
    assert bed.outcome(out, *CLUSTER)["state"] == "cancelled"
    wait_until(lambda: has_only_the_runner(bed, out))

    submit("--data=/data/inputs", "--out", out)
    assert bed.outcome(out, *CLUSTER)["state"] == "finished"
    assert results(bed.state / "volume" / AWKWARD) == local
    wait_until(lambda: has_only_the_runner(bed, out))


def test_cancelling_clears_away_the_cluster_of_a_lost_driver(bed, submit):
    submit("--data=/data/inputs", "--out=/data/lost", "--workers=1", "--cores=999")
    wait_until(lambda: bed.status("/data/lost", *CLUSTER)["state"] != "submitted")
    assert "Insufficient cpu" in bed.status("/data/lost", *CLUSTER)["message"]
    kubectl(bed, "delete", "pod", f"{name_of('/data/lost')}-runner")
    assert bed.status("/data/lost", *CLUSTER)["state"] == "dead"
    bed.run("dasknet", "status", "/data/lost", *CLUSTER, "--cancel")
    assert name_of("/data/lost") not in kubectl(bed, "get", "daskjobs,pods,secrets,services", "--output=name")


def test_a_study_that_would_go_with_its_pod_is_refused(submit):
    assert "under /data or on s3://" in submit("--data=/data", "--out=/tmp/study", status=2)


def test_a_missing_input_is_the_status(bed, submit):
    submit("--data=/data/absent", "--out=/data/failing", "--workers=1")
    status = bed.outcome("/data/failing", *CLUSTER)
    assert status["state"] == "failed"
    assert status["message"].endswith("expression.tsv: no such file.")


def test_a_job_that_no_node_has_room_for_says_so_and_is_cancelled(bed, submit):
    submit("--data=/data/inputs", "--out=/data/large", "--memory=100TB")
    wait_until(lambda: "Insufficient memory" in bed.status("/data/large", *CLUSTER)["message"])
    bed.run("dasknet", "status", "/data/large", *CLUSTER, "--cancel")
    assert name_of("/data/large") not in kubectl(bed, "get", "daskjobs,pods,secrets,services", "--output=name")


def test_a_scheduler_cannot_be_exposed(bed):
    assert "exceeded quota" in kubectl(bed, "create", "service", "nodeport", "open", "--tcp=8786", status=1)


def test_a_study_on_s3(bed, submit, job, local, tmp_path):
    endpoint = {"name": "dasknet-s3", "behavior": "merge", "literals": [f"AWS_ENDPOINT_URL={ENDPOINT}"]}
    install(bed, "s3", namespace="dasknet", configMapGenerator=[endpoint])
    kubectl(bed, "create", "secret", "generic", "dasknet-s3", *(f"--from-literal={k}={v}" for k, v in KEYS.items()))
    bed.copy(job.parent, "s3://studies/inputs")
    submit("--data=s3://studies/inputs", "--out=s3://studies/study")
    manifests = kubectl(bed, "get", "daskjobs,podtemplates,pods,configmaps", "--output=yaml")
    assert bed.outcome("s3://studies/study", *CLUSTER)["state"] == "finished"
    assert bed.status("s3://studies/study")["state"] == "finished"
    bed.copy("s3://studies/study", tmp_path)
    assert results(tmp_path) == local
    assert_no_keys(tmp_path, manifests, bed.run("dasknet", "status", "s3://studies/study", *CLUSTER, "--logs"))
