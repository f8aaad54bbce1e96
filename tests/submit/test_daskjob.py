import json
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.settings.submit import SubmitSettings
from dasknet.submit.daskjob import check_reachable, daskjob, name_of, secret
from tests.conftest import ROOT

TARGET = SubmitSettings.parse({"kubernetes": True, "workers": 3, "cores": 2, "memory": "4Gi"})


def manifest(name):
    return yaml.safe_load((ROOT / "deploy/kubernetes/base" / name).read_text())


TEMPLATE = manifest("pod-template.yaml")


def pods(job):
    return [job["spec"]["job"], *job["spec"]["cluster"]["spec"].values()]


def assert_fits(value, schema):
    """Kubernetes drops the fields that a schema lacks."""
    if isinstance(value, dict):
        assert set(schema.get("required", ())) <= value.keys()
        for key, item in value.items():
            assert_fits(item, schema["properties"][key] if "properties" in schema else {})
    elif isinstance(value, list):
        for item in value:
            assert_fits(item, schema["items"])
    else:
        assert isinstance(value, {"string": str, "integer": int, "boolean": bool}.get(schema.get("type"), object))


def test_the_job_fits_the_operators_schema():
    chart = Path(find_spec("dask_kubernetes").origin).parent / "operator/deployment/helm/dask-kubernetes-operator"
    definition = yaml.load((chart / "crds/daskjob.yaml").read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    assert_fits(daskjob(TEMPLATE, "/data/study", TARGET)["spec"], schema["properties"]["spec"])


def test_every_pod_is_confined_and_the_scheduler_is_internal():
    job = daskjob(TEMPLATE, "/data/study", TARGET)
    for pod in pods(job):
        (container,) = pod["spec"]["containers"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert not pod["spec"]["automountServiceAccountToken"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert pod["metadata"]["labels"] == manifest("network-policy.yaml")["spec"]["podSelector"]["matchLabels"]
        assert container["envFrom"] == [{"secretRef": {"name": job["metadata"]["name"]}}]
    cluster = job["spec"]["cluster"]["spec"]
    assert cluster["scheduler"]["service"]["type"] == "ClusterIP"
    assert cluster["worker"]["replicas"] == 3
    assert cluster["worker"]["spec"]["containers"][0]["resources"]["limits"] == {"cpu": "2", "memory": "4096Mi"}


@given(st.text())
def test_any_study_has_a_valid_name_of_its_own_and_is_no_part_of_a_pod(text):
    job = daskjob(TEMPLATE, f"/data/{text}", TARGET)
    name, plain = job["metadata"]["name"], daskjob(TEMPLATE, "/other", TARGET)
    assert re.fullmatch("[a-z][a-z0-9-]{,61}[a-z0-9]", f"{name}-default-worker-0123456789")
    assert name != name_of(f"/other/{text}")
    assert json.dumps(job["spec"]).replace(name, name_of("/other")) == json.dumps(plain["spec"])


def test_only_lasting_places_are_reachable():
    template = manifest("pod-template.yaml")
    template["template"]["spec"]["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
    template["template"]["spec"]["containers"][0]["volumeMounts"].append({"name": "data", "mountPath": "/data"})
    for place in ("/data", "/data/study", "s3://bucket/study"):
        check_reachable(template, "--out", place)
    for place in ("/tmp/study", "/database", "/home/me/study"):
        with pytest.raises(InputError, match="under /data or on s3://"):
            check_reachable(template, "--out", place)


def test_deleting_a_job_waits_for_its_secret():
    job = daskjob(TEMPLATE, "/data/study", TARGET)
    job["metadata"]["uid"] = "1"
    (owner,) = secret(job, {})["metadata"]["ownerReferences"]
    assert (owner["uid"], owner["blockOwnerDeletion"]) == ("1", True)
