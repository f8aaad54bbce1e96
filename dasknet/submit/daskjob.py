"""The DaskJob of a study. Its three kinds of pod are copies of the namespace's PodTemplate."""

import hashlib
import re
from copy import deepcopy
from pathlib import PurePosixPath
from typing import Any

from dasknet.errors import InputError
from dasknet.settings.submit import SubmitSettings
from dasknet.sources.content import is_remote
from dasknet.submit.ticket import driver_command

PORT = 8786
OUT_ANNOTATION = "dasknet/out"
_POD_IP = {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}
_TEMPORARY = {"emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI"}

type Manifest = dict[str, Any]


def name_of(out: str) -> str:
    """A study's DaskJob is found from its location. The operator adds 26 characters, and a name may have 63.

    >>> name_of("s3://lab/Heat shock #2")
    'dasknet-heat-shock-2-3eca934be5'
    """
    words = re.findall("[a-z0-9]+", PurePosixPath(out).name.lower()[:16])
    return "-".join(["dasknet", *words, hashlib.sha256(out.encode()).hexdigest()[:10]])


def check_reachable(template: Manifest, option: str, location: str) -> None:
    """Refuse a place that the pods do not share, or that goes when they go."""
    pod = template["template"]["spec"]
    kept = {volume["name"] for volume in pod.get("volumes", []) if not _TEMPORARY & volume.keys()}
    mounts = [mount["mountPath"] for mount in pod["containers"][0].get("volumeMounts", []) if mount["name"] in kept]
    if not is_remote(location) and not any(map(PurePosixPath(location).is_relative_to, mounts)):
        places = " or ".join([*(f"under {mount}" for mount in mounts), "on s3://"])
        raise InputError(f"{location}: the pods do not have this folder. Give {option} as they see it, {places}.")


def _pod(template: Manifest, name: str, command: list[str], **resources: str) -> Manifest:
    pod = deepcopy(template["template"])
    pod["metadata"] = {key: value for key, value in pod.get("metadata", {}).items() if key in ("labels", "annotations")}
    pod["spec"]["restartPolicy"] = "Always"
    container = pod["spec"]["containers"][0]
    container |= {"command": command, "args": []}
    container.setdefault("envFrom", []).append({"secretRef": {"name": name}})
    container.setdefault("env", []).append(
        {"name": "DASK_SCHEDULER_ADDRESS", "value": f"tls://{name}-scheduler:{PORT}"}
    )
    for bound in ("requests", "limits"):
        container.setdefault("resources", {}).setdefault(bound, {}).update(resources)
    return dict(pod)


def daskjob(template: Manifest, out: str, target: SubmitSettings) -> Manifest:
    """The job and the cluster's key are not in it: its pods take them from the Secret of the same name."""
    from dasknet.engine.batch import NO_DASHBOARD

    name, memory = name_of(out), f"{target.mebibytes}Mi"
    driver = _pod(template, name, driver_command("python"), memory=memory)
    driver["spec"]["restartPolicy"] = "Never"
    driver["spec"]["containers"][0]["terminationMessagePolicy"] = "FallbackToLogsOnError"
    # The operator's own default commands, dask-scheduler and dask-worker, no longer exist.
    listening = ["--protocol=tls", "--host=$(POD_IP)", f"--port={PORT}"]
    scheduler = _pod(template, name, ["dask", "scheduler", *listening, *NO_DASHBOARD])
    scheduler["spec"]["containers"][0]["env"].append(_POD_IP)
    working = ["dask", "worker", f"--nthreads={target.cores}", f"--memory-limit={memory}B", *NO_DASHBOARD]
    worker = _pod(template, name, working, cpu=str(target.cores), memory=memory)
    service = {
        "type": "ClusterIP",
        "selector": {"dask.org/cluster-name": name, "dask.org/component": "scheduler"},
        "ports": [{"name": "tcp-comm", "protocol": "TCP", "port": PORT}],
    }
    cluster = {"scheduler": scheduler | {"service": service}, "worker": worker | {"replicas": target.workers}}
    return {
        "apiVersion": "kubernetes.dask.org/v1",
        "kind": "DaskJob",
        "metadata": {"name": name, "annotations": {OUT_ANNOTATION: out}},
        "spec": {"job": driver, "cluster": {"spec": cluster}},
    }


def secret(job: Manifest, variables: dict[str, str]) -> Manifest:
    """The Secret of a DaskJob that has been created, which Kubernetes deletes with it."""
    name = job["metadata"]["name"]
    owner = {"apiVersion": job["apiVersion"], "kind": job["kind"], "name": name, "uid": job["metadata"]["uid"]}
    # Otherwise deleting the DaskJob would not wait for the Secret, whose name the study's next job needs.
    metadata = {"name": name, "ownerReferences": [owner | {"blockOwnerDeletion": True}]}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "immutable": True, "stringData": variables}
