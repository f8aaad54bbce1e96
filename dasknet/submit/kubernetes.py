"""A job on Kubernetes, through kubectl. The study is touched only from the pods: this machine may not have it."""

import json
import time
from dataclasses import dataclass
from datetime import datetime
from textwrap import indent
from typing import Any

from dasknet.errors import InputError
from dasknet.settings.submit import ClusterChoice
from dasknet.store.status import State, Status
from dasknet.submit.daskjob import Manifest, check_reachable, daskjob, name_of, secret
from dasknet.submit.programs import call
from dasknet.submit.ticket import Ticket

_BARE_TEMPLATE = {"template": {"spec": {"containers": [{"name": "dasknet", "image": "dasknet"}]}}}
_EXITS: dict[int, State] = {0: "finished", 1: "failed", 2: "failed", 130: "cancelled"}


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def _obstacles(pod: Manifest) -> list[str]:
    """Why a pod is not running: no node has room for it, its image cannot be pulled, or it keeps crashing."""
    reasons = [item for item in pod["status"].get("conditions", []) if item.get("reason") == "Unschedulable"]
    reasons += [item["state"].get("waiting") for item in pod["status"].get("containerStatuses", [])]
    kind = pod["metadata"]["labels"]["dask.org/component"]
    return [f"A {kind} pod waits: {why.get('message') or why.get('reason')}" for why in reasons if why]


@dataclass(frozen=True)
class KubernetesRun:
    """The DaskJob of the study at `out`."""

    out: str
    cluster: ClusterChoice

    @property
    def name(self) -> str:
        return name_of(self.out)

    @property
    def _runner(self) -> str:
        return f"{self.name}-runner"

    def _kubectl(self, *words: str, stdin: str = "") -> str:
        chosen = {"namespace": self.cluster.namespace, "context": self.cluster.context}
        return call(["kubectl", *(f"--{key}={value}" for key, value in chosen.items() if value), *words], stdin)

    def _get(self, kind: str, name: str) -> Any:
        return json.loads(self._kubectl("get", "--ignore-not-found", "--output=json", "--", kind, name) or "null")

    def _create(self, manifest: Manifest) -> Any:
        return json.loads(self._kubectl("create", "--filename=-", "--output=json", stdin=json.dumps(manifest)))

    def _delete(self) -> None:
        """Waits for the pods and the Secret too, whose names the study's next job needs."""
        self._kubectl("delete", "daskjob", self.name, "--ignore-not-found", "--cascade=foreground")

    def _in_runner(self, option: str) -> str | None:
        """What `dasknet status` says in the driver's pod, if that is running and has opened the study."""
        try:
            return self._kubectl("exec", self._runner, "--", "dasknet", "status", option, self.out)
        except InputError as error:
            if "(Forbidden)" in str(error):
                raise
            return None

    def _job(self) -> Manifest:
        if (job := self._get("daskjob", self.name)) is None:
            raise InputError(
                f"{self.out}: no DaskJob for this study. Give the --out and --namespace of dasknet submit."
            )
        return dict(job)

    def _template(self, name: str) -> Manifest:
        if (template := self._get("podtemplate", name)) is None:
            raise InputError(
                f"The namespace has no PodTemplate called {name}. "
                "Choose another --namespace, or apply deploy/kubernetes to this one (see docs/kubernetes.md)."
            )
        return dict(template)

    def _manifest(self, ticket: Ticket, template: Manifest) -> Manifest:
        check_reachable(template, "--out", self.out)
        if not ticket.job.simulate:
            check_reachable(template, "--data", ticket.job.data)
        return daskjob(template, self.out, ticket.target)

    def _dry_run(self, ticket: Ticket) -> str:
        import yaml

        try:
            template = self._template(ticket.target.template)
        except InputError as error:
            remark = f"Without the PodTemplate, these pods lack its image, volumes and confinement.\n{error}"
            manifest = daskjob(_BARE_TEMPLATE, self.out, ticket.target)
            return f"{indent(remark, '# ')}\n{yaml.safe_dump(manifest, sort_keys=False)}"
        return str(yaml.safe_dump(self._manifest(ticket, template), sort_keys=False))

    def submit(self, ticket: Ticket) -> str:
        from dasknet.engine.batch import private_environment

        if ticket.target.dry_run:
            return self._dry_run(ticket)
        manifest = self._manifest(ticket, self._template(ticket.target.template))
        variables = ticket.environment() | private_environment()
        if self._get("daskjob", self.name):
            if self.status().state in ("submitted", "running"):
                raise InputError(f"{self.out}: the DaskJob {self.name} is using this study. Wait for it, or cancel it.")
            self._delete()
        created = self._create(manifest)
        try:
            self._create(secret(created, variables))
        except BaseException:
            self._delete()
            raise
        return f"Submitted as DaskJob {self.name} in the namespace {created['metadata']['namespace']}."

    def status(self) -> Status:
        created = _seconds(self._job()["metadata"]["creationTimestamp"])
        known = Status(run=self.name, state="submitted", where=f"DaskJob {self.name}", started=created)
        told = self._in_runner("--json")
        listed = self._kubectl("get", "pods", f"--selector=dask.org/cluster-name={self.name}", "--output=json")
        pods = {pod["metadata"]["name"]: pod for pod in json.loads(listed)["items"]}
        runner = pods.get(self._runner, {}).get("status", {})
        if runner.get("phase") in ("Succeeded", "Failed"):
            return known.model_copy(update=_ending(runner))
        if not runner and self._job().get("status", {}).get("jobRunnerPodName"):  # The pod was evicted or deleted.
            return known.model_copy(update={"state": "dead"})
        # Until the driver has announced itself, the study's status is that of an earlier run.
        if told and (status := Status.model_validate_json(told)).started >= _seconds(runner["startTime"]):
            known = status.model_copy(update={"where": known.where})
        waits = [line for pod in pods.values() for line in _obstacles(pod)] if pods else ["Waiting for the operator."]
        return known.model_copy(update={"message": "\n".join(filter(None, dict.fromkeys([known.message, *waits])))})

    def logs(self) -> str:
        self._job()
        return self._in_runner("--logs") or self._kubectl("logs", self._runner)

    def cancel(self, status: Status) -> bool:
        """A driver that stops by itself leaves its pod, and so its log. The operator then removes the cluster."""
        if status.state == "running":
            self._in_runner("--cancel")
        if status.state != "running" or self.status().state == "running":
            self._delete()
        return True


def _ending(runner: Manifest) -> dict[str, Any]:
    """The fields of a status that a finished driver's pod gives."""
    ended: Manifest = next((item["state"].get("terminated", {}) for item in runner.get("containerStatuses", [])), {})
    state = _EXITS.get(ended.get("exitCode", -1), "dead")
    if state == "cancelled" and any(item["type"] == "DisruptionTarget" for item in runner.get("conditions", [])):
        state = "interrupted"
    message = ended.get("message", "").rpartition("dasknet: ")[2].partition("\nFinished work")[0].strip()
    updated = _seconds(ended["finishedAt"]) if ended.get("finishedAt") else time.time()
    return {"state": state, "message": message if state == "failed" else "", "updated": updated}
