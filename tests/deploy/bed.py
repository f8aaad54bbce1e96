"""Real servers in private namespaces, and commands run beside them."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.conftest import ROOT

BEDS = Path(__file__).parent / "beds"
TESTBED = Path(os.environ.get("TESTBED", ROOT / ".testbed")).absolute()
KEYS = {"AWS_ACCESS_KEY_ID": "dummy-access-key", "AWS_SECRET_ACCESS_KEY": "dummy-secret-key"}
ENDPOINT = "http://10.88.0.1:8333"
AWKWARD = "it's a $(study) $HOME; 100%j #1"
"""A folder's name that a shell, sbatch or Kubernetes would each change."""


def wait_until(condition, seconds=1200):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(2)
    return outcome


def results(folder):
    """The content of each table and peak file of a study."""
    files = [*folder.glob("tables/*"), *folder.glob("peaks/*")]
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


@dataclass
class Bed:
    pid: int
    state: Path
    environment: dict

    def run(self, *words, status=0, **options):
        """What a command prints, to either stream."""
        inside = ["nsenter", f"--target={self.pid}", "--net", "--mount", "--uts", "--pid", f"--wdns={self.state}"]
        done = subprocess.run(
            [*inside, *map(str, words)], env=self.environment, capture_output=True, text=True, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def status(self, *study):
        return json.loads(self.run("dasknet", "status", *study, "--json"))

    def outcome(self, *study):
        """The status of a submitted job, once it has ended."""
        return wait_until(lambda: (now := self.status(*study))["state"] not in ("submitted", "running") and now)

    def copy(self, source, target):
        """Copy a folder's content to or from S3."""
        code = "import sys, s3fs; getattr(s3fs.S3FileSystem(), sys.argv[1])(*sys.argv[2:], recursive=True)"
        self.run("python", "-c", code, "get" if str(source).startswith("s3://") else "put", f"{source}/", f"{target}/")


@contextmanager
def started(name):
    """The bed of beds/NAME.sh. Its logs stay in $TESTBED/state/NAME/log until it is next started."""
    state = TESTBED / "state" / name
    shutil.rmtree(state, ignore_errors=True)
    state.mkdir(parents=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "DASK_"))} | {
        **KEYS,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": ENDPOINT,
        "KUBECONFIG": f"{state}/kubeconfig",
        "PATH": f"{Path(sys.executable).parent}:{TESTBED}/kubernetes/bin:{os.environ['PATH']}",
        "SLURM_CONF": f"{state}/slurm.conf",
        "STATE": str(state),
        "TESTBED": str(TESTBED),
    }
    private = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with subprocess.Popen(["setpriv", "--pdeathsig=KILL", *private, BEDS / f"{name}.sh"], env=environment) as process:
        try:
            wait_until(lambda: (state / "ready").exists() or process.poll() is not None)
            assert process.poll() is None, f"see {state}/log"
            yield Bed(psutil.Process(process.pid).children()[0].pid, state, environment)
        finally:
            process.kill()


def assert_no_keys(folder, *texts):
    contents = [file.read_bytes() for file in folder.rglob("*") if file.is_file()] + [text.encode() for text in texts]
    for secret in (*KEYS.values(), "PRIVATE KEY"):
        assert not any(secret.encode() in content for content in contents)


def assert_refused_without_key(bed, address):
    """Neither a plain client nor one with a key of its own can use the scheduler at this host and port."""
    for protocol, security in (("tcp", "None"), ("tls", "Security.temporary()")):
        client = f"Client('{protocol}://{address}', security={security}, timeout=3)"
        said = bed.run("python", "-c", f"from distributed import Client, Security; {client}", status=1)
        assert "CommClosedError" in said.splitlines()[-1]
