"""Where a job is sent, and what it asks for there."""

import re
from typing import Any, Self

from pydantic import ByteSize, Field, field_validator, model_validator

from dasknet.errors import InputError
from dasknet.settings.base import Names, Settings, option, to_list

CORES = 4
_WORKERS = {"workers", "cores", "memory", "dry_run"}
_APPLICABLE = {
    "slurm": _WORKERS | {"time", "partition", "account", "interface", "sbatch"},
    "kubernetes": _WORKERS | {"namespace", "context", "template"},
}


class ClusterChoice(Settings):
    """Which Kubernetes cluster, if any."""

    kubernetes: bool = False
    """The job runs on Kubernetes, as a DaskJob of the Dask operator."""
    namespace: str | None = None
    """Kubernetes namespace. The default is kubectl's."""
    context: str | None = None
    """Context of the kubeconfig file. The default is kubectl's."""


class SubmitSettings(ClusterChoice):
    slurm: bool = False
    """The job runs on Slurm: one Slurm job drives it, and starts one more for each worker."""
    workers: int = Field(4, ge=1)
    """Workers to start, each a Slurm job or a pod."""
    cores: int = Field(CORES, ge=1)
    """Cores of each worker."""
    memory: ByteSize = Field("8GB", validate_default=True)
    """Memory of each worker, and of the process that drives them."""
    time: str = "12:00:00"
    """Slurm time limit, in any form that sbatch --time takes."""
    partition: str | None = None
    """Slurm partition."""
    account: str | None = None
    """Slurm account."""
    interface: str | None = None
    """Network interface that the Slurm nodes talk over, such as ib0."""
    sbatch: Names = ()
    """More long options of sbatch, without their dashes, such as qos=long. mem= leaves out --mem."""
    template: str = "dasknet"
    """The namespace's PodTemplate that the pods are made from."""
    dry_run: bool = False
    """Print the sbatch commands or the DaskJob, and submit nothing."""

    @model_validator(mode="before")
    @classmethod
    def _memory_as_slurm_grants_it(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Workers must stay within what `--sbatch mem-per-cpu=2G` gives them. Slurm's default unit is the mebibyte."""
        for word in to_list(values.get("sbatch", ())):
            asked = re.fullmatch(r"-*mem(-per-cpu)?=([1-9]\d*)([KMGT]?)B?", str(word), re.I)
            if asked and "memory" not in values and (cores := str(values.get("cores", CORES))).isdecimal():
                return values | {"memory": f"{int(asked[2]) * (int(cores) if asked[1] else 1)}{asked[3] or 'M'}iB"}
        return values

    @field_validator("memory", mode="before")
    @classmethod
    def _as_kubernetes_writes_it(cls, value: Any) -> Any:
        return re.sub(r"i$", "iB", value) if isinstance(value, str) else value

    @field_validator("memory")
    @classmethod
    def _is_enough(cls, value: ByteSize) -> ByteSize:
        if value < 10**9:
            raise ValueError("should be at least 1GB, written with its unit")
        return value

    @model_validator(mode="after")
    def _fits_its_target(self) -> Self:
        if self.slurm and self.kubernetes:
            raise InputError("Give either --slurm or --kubernetes, not both.")
        for name in sorted(self.model_fields_set):
            targets = [target for target, names in _APPLICABLE.items() if name in names]
            if targets and getattr(self, name) and not any(getattr(self, target) for target in targets):
                raise InputError(f"{option(name)} goes with {' or '.join(map(option, targets))}.")
        return self

    @property
    def mebibytes(self) -> int:
        """`memory`, rounded up."""
        return -(-self.memory // 2**20)
