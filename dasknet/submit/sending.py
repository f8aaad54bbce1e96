"""Checking a job, and handing it to the place that the user chose."""

import os
import shlex
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from dasknet.errors import InputError
from dasknet.job.file import read_job
from dasknet.job.steps import steps_of
from dasknet.settings.base import option
from dasknet.settings.submit import SubmitSettings
from dasknet.store.study import Study
from dasknet.submit import detached, slurm
from dasknet.submit.following import is_queued, latest
from dasknet.submit.kubernetes import KubernetesRun
from dasknet.submit.ticket import TLS_FILES, Ticket

_PACKAGES = {"slurm": ("dask_jobqueue", "cryptography"), "kubernetes": ("cryptography",)}


def _check_target(target: SubmitSettings, given: Mapping[str, Any], scheduler: str | None) -> None:
    chosen = next((name for name in _PACKAGES if getattr(target, name)), None)
    if chosen is None:
        if not scheduler:
            raise InputError("Say where the job goes: --scheduler, --slurm or --kubernetes. dasknet run runs it here.")
        return
    for name in ("scheduler", *TLS_FILES):
        if given.get(name):
            raise InputError(f"{option(name)} is for an existing cluster. With --{chosen} the job starts its own.")
    if not all(map(find_spec, _PACKAGES[chosen])):
        raise InputError(f"--{chosen} needs more packages. Run: pip install '.[{chosen}]' in dasknet's folder.")


def submit(path: str | os.PathLike[str], values: Mapping[str, Any]) -> str:
    """Submit a job file. Returns where it went and how to follow it, or the text of a dry run."""
    target = SubmitSettings.parse({key: value for key, value in values.items() if key in SubmitSettings.model_fields})
    job = read_job(path, {key: value for key, value in values.items() if key not in SubmitSettings.model_fields})
    _check_target(target, values, job.settings.scheduler)
    ticket, out = Ticket(job=job, target=target), job.settings.out
    following = ["dasknet", "status", out]
    if target.kubernetes:
        outcome = KubernetesRun(out, target).submit(ticket)
        following += [
            "--kubernetes",
            *(f"--{key}={values[key]}" for key in ("namespace", "context") if values.get(key)),
        ]
    else:
        if not job.simulate:
            steps_of(job, job.data)
        study = Study(out)
        if study.exists() and is_queued(latest(study)):
            raise InputError(f"{out}: a job for this study is in Slurm's queue. Wait for it, or cancel it.")
        outcome = (slurm if target.slurm else detached).submit(ticket, study)
    if target.dry_run:
        return outcome
    return f"{outcome} It goes on if this terminal closes.\nFollow it with: {shlex.join(following)}"
